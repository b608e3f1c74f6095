// Multiplies blocks that lie in the cache, a register tile at a time.
#pragma once

#include <utility>

#include "lockstep/cpu/convolution/block.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// A register tile is one panel wide and this high. It leaves registers for a row of `right` and a value of `left`.
inline constexpr int register_rows = native::registers == 32 ? 8 : 6;

/// result[i][j] = sum over l of left[i][l] * right[l][j]. Values of `left` are broadcast, so it may lie either way.
struct MatrixProduct {
  const float* left;
  const float* right;
  float* result;
  Index left_row_stride, left_depth_stride, right_stride, result_stride;
  Index rows, panels, depth;
  bool accumulate;
};

/// Asks for memory that will be needed next, in equal instalments, so that it arrives behind the arithmetic.
class Prefetcher {
 public:
  Prefetcher(const float* first, Index floats, Index instalments)
      : next_(first), end_(first + floats), instalment_(round_up(ceil_div(floats, instalments), cache_line)) {}

  void advance() {
    for (const float* stop = next_ + std::min(instalment_, end_ - next_); next_ < stop; next_ += cache_line) {
      __builtin_prefetch(next_, 0, 2);
    }
  }

 private:
  const float* next_;
  const float* end_;
  Index instalment_;
};

/// Computes `Rows` rows of the result, from `row` on.
template <int Rows>
void multiply_rows(const MatrixProduct& product, Index row, Prefetcher& left_ahead, Prefetcher& right_ahead) {
  const MatrixProduct p = product;  // A copy, which no store can alias.
  for (Index column = 0; column < p.panels * panel; column += panel) {
    left_ahead.advance();
    right_ahead.advance();
    const float* left = p.left + row * p.left_row_stride;
    const float* right = p.right + column;
    Vector sums[Rows][panel_vectors] = {};
#pragma GCC unroll 2
    for (Index step = p.depth; step > 0; --step, left += p.left_depth_stride, right += p.right_stride) {
#pragma GCC unroll 8
      for (Index i = 0; i < Rows; ++i) {
#pragma GCC unroll 2
        for (Index j = 0; j < panel_vectors; ++j) {
          sums[i][j] = multiply_add(left[i * p.left_row_stride], Vector::load(right + j * Vector::width), sums[i][j]);
        }
      }
    }
    float* result = p.result + row * p.result_stride + column;
#pragma GCC unroll 8
    for (Index i = 0; i < Rows; ++i, result += p.result_stride) {
#pragma GCC unroll 2
      for (Index j = 0; j < panel_vectors; ++j) {
        if (p.accumulate) sums[i][j] += Vector::load(result + j * Vector::width);
        sums[i][j].store(result + j * Vector::width);
      }
    }
  }
}

/// With fewer rows than this, a register tile waits for its own sums.
inline constexpr int fewest_busy_rows = 4;

inline void multiply(const MatrixProduct& product, Prefetcher left_ahead, Prefetcher right_ahead) {
  static constexpr auto kernels = []<int... Rows>(std::integer_sequence<int, Rows...>) {
    return Array<decltype(&multiply_rows<1>), register_rows>{{&multiply_rows<Rows + 1>...}};
  }(std::make_integer_sequence<int, register_rows>{});

  for (Index row = 0; row < product.rows;) {
    const Index left = product.rows - row;
    const Index height = left <= register_rows ? left : std::min<Index>(register_rows, left - fewest_busy_rows);
    kernels[height - 1](product, row, left_ahead, right_ahead);
    row += height;
  }
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
