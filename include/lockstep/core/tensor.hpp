// Dense arrays whose extents are part of their type: `Tensor` owns its elements and `TensorView` borrows them.
#pragma once

#include <concepts>
#include <span>
#include <type_traits>
#include <vector>

#include "lockstep/core/error.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep {

namespace detail {
/// Fills the `Dynamic` extents in order.
template <int... Extents, std::integral... Given>
Dims resolve_extents(Given... given) {
  static_assert(sizeof...(Given) == ((Extents == Dynamic ? 1U : 0U) + ... + 0U),
                "lockstep: give one size for each Dynamic extent of a tensor");
  const Dims sizes{static_cast<Index>(given)...};
  Dims dims{Extents...};
  for (int axis = 0, next = 0; axis < dims.rank(); ++axis) {
    if (dims[axis] == Dynamic) dims[axis] = sizes[next++];
    if (dims[axis] < 0) throw Error("axis {} of a tensor cannot have the extent {}", axis, dims[axis]);
  }
  return dims;
}

/// Finds the one `Dynamic` extent, if there is one, from the number of elements.
inline Dims extents_holding(const Dims& declared, Index count) {
  Dims dims = declared;
  Index others = 1;
  for (const Index extent : declared) others *= extent == Dynamic ? 1 : extent;
  for (int axis = 0; axis < dims.rank(); ++axis) {
    if (dims[axis] == Dynamic) dims[axis] = others == 0 ? 0 : count / others;
  }
  if (dims.size() != count) throw Error("{} elements do not make a tensor of {}", count, to_string(declared));
  return dims;
}

template <std::integral... Indices>
Index offset_of(const Dims& dims, Indices... indices) {
  Index offset = 0;
  int axis = 0;
  ((offset = offset * dims[axis++] + static_cast<Index>(indices)), ...);
  return offset;
}
}  // namespace detail

/// Borrowed elements, last axis fastest. They may lie in a GPU's memory if only a trainer on that GPU reads them.
template <class T, int... Extents>
class TensorView {
 public:
  using value_type = std::remove_const_t<T>;
  using StaticShape = Shape<Extents...>;

  /// Takes one size for each `Dynamic` extent.
  explicit TensorView(T* data, std::integral auto... sizes)
      : data_(data), dims_(detail::resolve_extents<Extents...>(sizes...)) {}

  /// Borrows a span, a vector or an array. Its size gives the `Dynamic` extent.
  explicit TensorView(std::span<T> elements)
      : data_(elements.data()), dims_(detail::extents_holding(StaticShape::dims, std::ssize(elements))) {
    static_assert(((Extents == Dynamic ? 1 : 0) + ... + 0) <= 1,
                  "lockstep: a size cannot give two Dynamic extents, so pass a pointer and the extents");
  }

  /// Takes all the extents, and checks the static ones.
  TensorView(T* data, const Dims& dims) : data_(data), dims_(dims) {
    if (!dims.agrees_with(StaticShape::dims)) {
      throw Error("a tensor of {} cannot hold {}", to_string(StaticShape::dims), to_string(dims));
    }
  }

  T* data() const { return data_; }
  Index size() const { return dims_.size(); }
  const Dims& dims() const { return dims_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size(); }
  T& operator[](Index offset) const { return data_[offset]; }

  template <std::integral... Indices>
    requires(sizeof...(Indices) == sizeof...(Extents))
  T& operator()(Indices... indices) const {
    return data_[detail::offset_of(dims_, indices...)];
  }

 private:
  T* data_;
  Dims dims_;
};

/// Owned elements, last axis fastest, zero at first.
template <class T, int... Extents>
class Tensor {
 public:
  using value_type = T;
  using StaticShape = Shape<Extents...>;

  /// Takes one size for each `Dynamic` extent.
  explicit Tensor(std::integral auto... sizes) : Tensor(detail::resolve_extents<Extents...>(sizes...)) {}

  /// Takes all the extents, and checks the static ones.
  explicit Tensor(const Dims& dims)
      : dims_(TensorView<T, Extents...>(nullptr, dims).dims()), elements_(static_cast<std::size_t>(dims.size())) {}

  T* data() { return elements_.data(); }
  const T* data() const { return elements_.data(); }
  Index size() const { return std::ssize(elements_); }
  const Dims& dims() const { return dims_; }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T& operator[](Index offset) { return data()[offset]; }
  const T& operator[](Index offset) const { return data()[offset]; }
  T& operator()(std::integral auto... indices) { return view()(indices...); }
  const T& operator()(std::integral auto... indices) const { return view()(indices...); }
  TensorView<T, Extents...> view() { return {data(), dims_}; }
  TensorView<const T, Extents...> view() const { return {data(), dims_}; }

 private:
  Dims dims_;
  std::vector<T> elements_;
};

}  // namespace lockstep
