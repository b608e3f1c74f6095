// A small matrix product whose sums stay in registers.
#pragma once

#include <utility>

#include "lockstep/ops/lanes.hpp"

namespace lockstep::ops {

/// Calls `visit(0)` to `visit(Count - 1)` without a loop, which a compiler might leave rolled.
template <int Count>
constexpr void unrolled(auto visit) {
  [&]<int... K>(std::integer_sequence<int, K...>) { (visit(K), ...); }(std::make_integer_sequence<int, Count>{});
}

/// `Rows` by `Columns` registers of sums, zero at first.
template <class Lanes, int Rows, int Columns>
struct RegisterTile {
  using Value = typename Lanes::Value;
  Array<Array<Value, Columns>, Rows> sums{};

  /// For each k below `count`, adds `left(r)[k * left_step] * right[k * right_step + c * column_step]` to sum (r, c).
  template <class Real>
  constexpr void add_product(Index count, auto left, Index left_step, const Real* right, Index right_step,
                             Index column_step) {
    Array<const Real*, Rows> rows{};
    unrolled<Rows>([&](int r) { rows[r] = left(r); });
    Array<Value, Rows * Columns> own{};
    for (Index k = 0; k < count; ++k) {
      unrolled<Columns>([&](int c) {
        const Value column = Lanes::load(right + k * right_step + c * column_step);
        unrolled<Rows>([&](int r) {
          own[r * Columns + c] = multiply_add(Value(rows[r][k * left_step]), column, own[r * Columns + c]);
        });
      });
    }
    unrolled<Rows * Columns>([&](int i) { sums[i / Columns][i % Columns] += own[i]; });
  }
};

}  // namespace lockstep::ops
