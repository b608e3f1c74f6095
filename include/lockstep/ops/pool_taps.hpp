// A small pooling window as a table of offsets, so that fused passes walk it with little arithmetic.
#pragma once

#include <cstdint>

#include "lockstep/core/divisor.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::ops {

class PoolTaps {
 public:
  static constexpr int capacity = 32;

  /// Where one window lies.
  struct Place {
    int corner = 0;            ///< the position of its first tap, which may be padding
    int anchor = 0;            ///< the position of one tap that is not
    std::uint32_t inside = 0;  ///< a bit for each tap that is not
    constexpr bool has(int tap) const { return (inside >> tap & 1U) != 0; }
  };

  constexpr PoolTaps() = default;
  constexpr explicit PoolTaps(const Window& window) : window_(window) {
    for (int a = 0; a < 3; ++a) {
      by_input_[a] = Divisor(window[a].input);
      by_output_[a] = Divisor(window[a].output);
      by_stride_[a] = Divisor(window[a].stride);
    }
    each_tap([&](int tap, int t, int r, int s) { offsets_[tap] = input_position(0, t, r, s); });
    count_ = static_cast<int>(window.taps());
  }

  constexpr int count() const { return count_; }
  constexpr int offset(int tap) const { return offsets_[tap]; }

  /// Whether each input lies in exactly one window.
  constexpr bool tiles() const {
    return std::ranges::all_of(window_, [](const Axis& axis) {
      return axis.size == axis.stride && axis.output * axis.size - axis.before >= axis.input;
    });
  }

  constexpr Place locate(int output_position) const {
    int row = output_position;
    const int x = start(2, by_output_[2].peel(row)), y = start(1, by_output_[1].peel(row));
    const int z = start(0, by_output_[0].peel(row));
    const int corner = input_position(row, z, y, x);
    if (fits(0, z) && fits(1, y) && fits(2, x)) return {corner, corner, ~0U >> (capacity - count_)};
    Place place{corner, input_position(row, std::max(z, 0), std::max(y, 0), std::max(x, 0))};
    each_tap([&](int tap, int t, int r, int s) {
      if (holds(0, z + t) && holds(1, y + r) && holds(2, x + s)) place.inside |= 1U << tap;
    });
    return place;
  }

  /// The windows that hold one input: a range of outputs along each axis.
  struct Readers {
    int row = 0;
    Array<int, 3> padded{}, first{}, last{};
  };

  constexpr Readers readers(int input_position) const {
    Readers found{.row = input_position};
    for (int a = 2; a >= 0; --a) {
      const Axis& axis = window_[a];
      found.padded[a] = by_input_[a].peel(found.row) + axis.before;
      found.first[a] = by_stride_[a].divide(std::max(found.padded[a] - axis.size + axis.stride, 0));
      found.last[a] = std::min(by_stride_[a].divide(found.padded[a]), axis.output - 1);
    }
    return found;
  }

  /// Calls `visit(tap, output_position)` for each of them.
  constexpr void for_each(const Readers& readers, auto visit) const {
    const auto tap = [&](int a, int o) { return readers.padded[a] - o * window_[a].stride; };
    for (int z = readers.first[0]; z <= readers.last[0]; ++z) {
      for (int y = readers.first[1]; y <= readers.last[1]; ++y) {
        for (int x = readers.first[2]; x <= readers.last[2]; ++x) {
          visit((tap(0, z) * window_[1].size + tap(1, y)) * window_[2].size + tap(2, x),
                ((readers.row * window_[0].output + z) * window_[1].output + y) * window_[2].output + x);
        }
      }
    }
  }

  /// The same windows spelt out, which pays if many registers go through them.
  struct ReaderList {
    int count = 0;
    Array<int, capacity> taps, outputs;
  };

  constexpr ReaderList list(const Readers& readers) const {
    ReaderList all;
    for_each(readers, [&all](int tap, int output) { all.taps[all.count] = tap, all.outputs[all.count++] = output; });
    return all;
  }
  static constexpr void for_each(const ReaderList& all, auto visit) {
    for (int k = 0; k < all.count; ++k) visit(all.taps[k], all.outputs[k]);
  }

 private:
  constexpr int start(int a, int output) const { return output * window_[a].stride - window_[a].before; }
  constexpr bool holds(int a, int i) const { return i >= 0 && i < window_[a].input; }
  constexpr bool fits(int a, int first) const { return first >= 0 && first + window_[a].size <= window_[a].input; }
  constexpr int input_position(int row, int z, int y, int x) const {
    return ((row * window_[0].input + z) * window_[1].input + y) * window_[2].input + x;
  }
  constexpr void each_tap(auto visit) const {
    for (int t = 0, tap = 0; t < window_[0].size; ++t) {
      for (int r = 0; r < window_[1].size; ++r) {
        for (int s = 0; s < window_[2].size; ++s) visit(tap++, t, r, s);
      }
    }
  }

  Window window_{};
  Array<Divisor, 3> by_input_{}, by_output_{}, by_stride_{};
  Array<int, capacity> offsets_{};
  int count_ = 1;
};

}  // namespace lockstep::ops
