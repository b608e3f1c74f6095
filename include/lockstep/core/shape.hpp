// Extents of tensors, as a type (`Shape`) and as a value (`Dims`).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>

namespace lockstep {

/// Counts and offsets of elements or bytes. A batch of clips can pass 2^31 of either.
using Index = std::int64_t;

/// Stands for an extent that is known only at run time.
inline constexpr int Dynamic = -1;

constexpr Index ceil_div(Index value, Index divisor) { return (value + divisor - 1) / divisor; }
constexpr Index round_up(Index value, Index multiple) { return ceil_div(value, multiple) * multiple; }

/// Where share `part` begins when `count` items are dealt into `parts` runs of nearly equal length.
constexpr Index share_start(Index count, Index part, Index parts) { return ceil_div(count * part, parts); }

/// A product that is `Dynamic` if either factor is.
constexpr Index extent_product(Index a, Index b) { return a == Dynamic || b == Dynamic ? Dynamic : a * b; }

/// A `std::array` that takes the signed indices used throughout lockstep.
template <class T, int Size>
struct Array : std::array<T, static_cast<std::size_t>(Size)> {
  constexpr T& operator[](Index i) { return this->data()[i]; }
  constexpr const T& operator[](Index i) const { return this->data()[i]; }
};

/// Extents, slowest axis first. The last axis holds the channels.
class Dims {
 public:
  static constexpr int max_rank = 10;

  constexpr Dims() = default;
  constexpr Dims(std::initializer_list<Index> extents) {
    for (const Index extent : extents) push_back(extent);
  }

  constexpr int rank() const { return rank_; }
  constexpr Index& operator[](int axis) { return extents_[axis]; }
  constexpr Index operator[](int axis) const { return extents_[axis]; }
  constexpr const Index* begin() const { return extents_.data(); }
  constexpr const Index* end() const { return begin() + rank_; }
  constexpr void push_back(Index extent) { extents_[rank_++] = extent; }
  constexpr Index channels() const { return rank_ == 0 ? 1 : extents_[rank_ - 1]; }

  /// The product of all extents, or `Dynamic`.
  constexpr Index size() const { return product(rank_); }
  /// The product of all extents but the channels, or `Dynamic`.
  constexpr Index positions() const { return product(rank_ - 1); }

  constexpr Dims with_channels(Index channels) const {
    Dims result = *this;
    result[rank_ - 1] = channels;
    return result;
  }
  /// With one more axis, before `axis`.
  constexpr Dims with_axis(int axis, Index extent) const {
    Dims result = *this;
    for (int moved = result.rank_++; moved > axis; --moved) result[moved] = extents_[moved - 1];
    result[axis] = extent;
    return result;
  }
  constexpr Dims with_front(Index first) const { return with_axis(0, first); }
  constexpr Dims without_front() const {
    Dims result;
    for (int axis = 1; axis < rank_; ++axis) result.push_back(extents_[axis]);
    return result;
  }

  constexpr Dims without_back() const {
    Dims result = *this;
    result.extents_[--result.rank_] = 0;
    return result;
  }

  /// Whether the two can be equal once their `Dynamic` extents are known.
  constexpr bool agrees_with(const Dims& other) const {
    if (rank_ != other.rank_) return false;
    for (int axis = 0; axis < rank_; ++axis) {
      if (extents_[axis] != other[axis] && extents_[axis] != Dynamic && other[axis] != Dynamic) return false;
    }
    return true;
  }

  constexpr bool operator==(const Dims&) const = default;

 private:
  constexpr Index product(int axes) const {
    Index result = 1;
    for (int axis = 0; axis < axes; ++axis) result = extent_product(result, extents_[axis]);
    return result;
  }

  int rank_ = 0;
  Array<Index, max_rank> extents_{};
};

/// `16x56x56x3`, with `?` for a dynamic extent.
inline std::string to_string(const Dims& dims) {
  std::string text;
  for (const Index extent : dims) {
    if (!text.empty()) text += 'x';
    text += extent == Dynamic ? "?" : std::to_string(extent);
  }
  return text.empty() ? "scalar" : text;
}

/// The extents of one sample, channels last.
template <int... Extents>
struct Shape {
  static constexpr Dims dims{Extents...};
};

namespace detail {
template <class Source, int... Axes>
auto shape_of(std::integer_sequence<int, Axes...>) -> Shape<static_cast<int>(Source::dims[Axes])...>;
}

/// The `Shape` with the extents of the constant `Source::dims`.
template <class Source>
using ShapeOf = decltype(detail::shape_of<Source>(std::make_integer_sequence<int, Source::dims.rank()>{}));

}  // namespace lockstep
