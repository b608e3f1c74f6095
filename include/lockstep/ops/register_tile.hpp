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

  /// Calls `visit(sum, row, column)` for each register.
  constexpr void for_each(auto visit) {
    unrolled<Rows>([&](int r) { unrolled<Columns>([&](int c) { visit(sums[r][c], r, c); }); });
  }

  /// Adds `left(r) * right[c * column_step]` to sum (r, c).
  constexpr void add_outer_product(auto left, const auto* right, Index column_step = Lanes::width) {
    for_each([&](Value& sum, int r, int c) {
      sum = multiply_add(Value(left(r)), Lanes::load(right + c * column_step), sum);
    });
  }

  /// For each k below `count`, adds `left(r)[k * left_step] * right[k * right_step + c * column_step]` to sum (r, c).
  template <class Real>
  constexpr void add_product(Index count, auto left, Index left_step, const Real* right, Index right_step,
                             Index column_step = Lanes::width) {
    Array<const Real*, Rows> rows{};
    unrolled<Rows>([&](int r) { rows[r] = left(r); });
    RegisterTile own;  // a local one stays in registers
    for (Index k = 0; k < count; ++k) {
      own.add_outer_product([&](int r) { return rows[r][k * left_step]; }, right + k * right_step, column_step);
    }
    for_each([&](Value& sum, int r, int c) { sum += own.sums[r][c]; });
  }
};

}  // namespace lockstep::ops
