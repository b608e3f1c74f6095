// The grid of `for_each_row`: several threads share each row.
#pragma once

#include "lockstep/cuda/grids.hpp"
#include "lockstep/ops/row_passes.hpp"

namespace lockstep::cuda {

/// Each reduction takes two phases: every thread folds its registers, then the row's first thread folds the threads'.
template <class Body>
struct RowGrid {
  static constexpr int width = Body::Lanes::width, most_sharers = 64;
  struct Shared {
    Array<float, block_threads> parts;
    Array<ops::RowResults<float>, block_threads> found;  // for each of the block's rows
  };

  Body body;
  Index rows;
  int sharers;  // threads for each row

  RowGrid(const Body& body, Index rows, Index length)
      : body(body),
        rows(rows),
        sharers(static_cast<int>(
            std::bit_ceil(static_cast<unsigned>(std::min<Index>(ceil_div(length, Index{2} * width), most_sharers))))) {}

  Index blocks() const { return ceil_div(rows * sharers, block_threads); }
  static constexpr int phases() { return 2 * Body::passes + 1; }

  constexpr void operator()(int phase, int block, int thread, Shared& shared) const {
    const Index row = (Index{block} * block_threads + thread) / sharers;
    const int own = thread % sharers, pass = phase / 2;
    if (row >= rows) return;
    ops::RowResults<float>& found = shared.found[thread / sharers];
    if (pass == Body::passes) return ops::finish_row(body, row, own * width, sharers * width, found);
    if (phase % 2 == 0) {
      shared.parts[thread] = ops::fold_row(body, pass, row, own * width, sharers * width, found);
    } else if (own == 0) {
      float total = shared.parts[thread];
      for (int other = 1; other < sharers; ++other)
        total = ops::Fold{body.takes_largest(pass)}(total, shared.parts[thread + other]);
      found[pass] = total;
    }
  }
};

}  // namespace lockstep::cuda
