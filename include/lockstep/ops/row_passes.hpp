// What a back end's `for_each_row` runs: a few reductions along each row, and then a pass that uses their results.
//
//   Lanes                              the body's registers
//   passes                             how many reductions, at most two
//   takes_largest(pass)                whether that one is a maximum, and not a sum
//   length(row)
//   term(pass, row, first, count, found)   what the `count` elements from `first` on contribute; `found` holds the
//                                          results of the earlier passes
//   write(row, first, count, found)    if the body writes each element,
//   finish(row, found)                 or else once for the row
//
// The same thread gets the same elements in every pass.
#pragma once

#include <limits>

#include "lockstep/ops/lanes.hpp"

namespace lockstep::ops {

template <class Real>
using RowResults = Array<Real, 2>;

/// A sum, or a maximum that passes NaN on.
struct Fold {
  bool takes_largest;

  constexpr float start() const { return takes_largest ? -std::numeric_limits<float>::infinity() : 0; }

  template <class Value>
  constexpr Value operator()(const Value& total, const Value& term) const {
    return takes_largest ? select(beats(term, total), term, total) : total + term;
  }
};

/// One pass over the registers of a row that start at `first`, `first + step` and so on.
template <class Body, class Real, class Lanes = typename Body::Lanes, class Value = typename Lanes::Value>
constexpr Real fold_row(const Body& body, int pass, Index row, int first, int step, const RowResults<Real>& found) {
  const Fold fold{body.takes_largest(pass)};
  const int length = body.length(row);
  Value total(fold.start());
  for (; first + Lanes::width <= length; first += step)
    total = fold(total, body.term(pass, row, first, Lanes::width, found));
  if (first < length) {
    alignas(64) Array<float, Lanes::width> lanes{};
    for (int k = 0; k < Lanes::width; ++k) lanes[k] = static_cast<float>(k);
    const auto used = Lanes::load(lanes.data()) < Value(static_cast<float>(length - first));
    total = select(used, fold(total, body.term(pass, row, first, length - first, found)), total);
  }
  return fold.takes_largest ? largest(total) : sum(total);
}

/// The last pass, over the same registers.
template <class Body, class Real, class Lanes = typename Body::Lanes>
constexpr void finish_row(const Body& body, Index row, int first, int step, const RowResults<Real>& found) {
  if constexpr (requires { body.finish(row, found); }) {
    if (first == 0) body.finish(row, found);
  } else {
    const int length = body.length(row);
    for (; first + Lanes::width <= length; first += step) body.write(row, first, Lanes::width, found);
    if (first < length) body.write(row, first, length - first, found);
  }
}

/// All of one row, on one thread.
template <class Real, class Body>
constexpr void run_row(const Body& body, Index row) {
  RowResults<Real> found{};
  found[0] = fold_row(body, 0, row, 0, Body::Lanes::width, found);
  if constexpr (Body::passes > 1) found[1] = fold_row(body, 1, row, 0, Body::Lanes::width, found);
  finish_row(body, row, 0, Body::Lanes::width, found);
}

}  // namespace lockstep::ops
