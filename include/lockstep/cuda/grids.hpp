// The shapes of our kernels. A grid is called as `grid(phase, block, thread, shared)`, with a barrier across the block
// between phases, and keeps nothing else between them. So a loop on the host can run the same code as the GPU does.
#pragma once

#include <algorithm>
#include <bit>

#include "lockstep/cuda/pack.hpp"
#include "lockstep/ops/operation.hpp"

namespace lockstep::cuda {

inline constexpr int block_threads = 256;

struct NothingShared {};

template <class Body>
struct ForEachGrid {
  using Shared = NothingShared;
  Body body;
  Index count;

  Index blocks() const { return ceil_div(count, block_threads); }
  static constexpr int phases() { return 1; }

  constexpr void operator()(int /*phase*/, int block, int thread, Shared& /*shared*/) const {
    const Index i = Index{block} * block_threads + thread;
    if (i < count) body(i);
  }
};

/// A block for each group, and a phase for each step. Groups of one step need no barrier, and share blocks.
template <class Body>
struct SweepGrid {
  using Shared = NothingShared;
  Body body;
  ops::Sweep sweep;

  Index blocks() const { return sweep.steps == 1 ? ceil_div(sweep.groups * sweep.lanes, block_threads) : sweep.groups; }
  constexpr int phases() const { return sweep.steps; }

  constexpr void operator()(int step, int block, int thread, Shared& /*shared*/) const {
    const Index item = Index{block} * block_threads + thread;
    const Index group = sweep.steps == 1 ? item / sweep.lanes : block;
    const int first = sweep.steps == 1 ? static_cast<int>(item % sweep.lanes) : thread;
    const int end = sweep.steps == 1 ? first + 1 : sweep.lanes;
    for (int lane = first; lane < end && group < sweep.groups; lane += block_threads) body(group, step, lane);
  }
};

/// How a `reduce` is spread: a block is `columns` registers of channels by as many positions as fill it, and `runs`
/// blocks take turns at the positions of each slab of columns.
struct ReduceLayout {
  static constexpr int max_columns = 32, max_blocks = 2048;

  int positions = 0, channels = 0, columns = 1, slabs = 1, runs = 1;

  ReduceLayout(int positions, int channels, int width, int resident_blocks) : positions(positions), channels(channels) {
    const auto registers = static_cast<unsigned>(ceil_div(channels, width));
    columns = static_cast<int>(std::min<unsigned>(std::bit_ceil(registers), max_columns));
    // With few positions, narrow blocks see them all, and so can finish their channels without a second kernel.
    const bool one_run = positions <= block_threads;
    while (one_run && positions > rows()) columns /= 2;
    slabs = static_cast<int>(ceil_div(registers, columns));
    const int room = std::max(1, std::min(resident_blocks, int{max_blocks}) / slabs);
    runs = one_run ? 1 : static_cast<int>(std::min<Index>(ceil_div(positions, rows()), room));
  }

  constexpr int rows() const { return block_threads / columns; }
};

using ops::Summing;

/// Phase 0 does the work, phases 1 and 2 add up the block's sums, and with one run phase 3 finishes the channels.
template <class Body>
struct ReduceGrid {
  using Lanes = typename Body::Lanes;
  static constexpr int width = Lanes::width, pitch = block_threads + ReduceLayout::max_columns;
  using Shared = Array<float, Summing<Body> ? 2 * width * pitch : 1>;  // [sum][lane][thread]

  Body body;
  ReduceLayout layout;
  bool sums;
  float* partials;  // [run][sum][channel]

  Index blocks() const { return Index{layout.slabs} * layout.runs; }
  constexpr int phases() const { return !Summing<Body> || !sums ? 1 : layout.runs == 1 ? 4 : 3; }

  constexpr void operator()(int phase, int block, int thread, Shared& shared) const {
    const int run = block / layout.slabs, first_channel = block % layout.slabs * layout.columns * width;
    if (phase == 0) work(run, first_channel, thread, shared);
    if constexpr (Summing<Body>) {
      const int slab_channels = layout.columns * width;
      // First `parts` threads share each column of each line, then one adds up their totals.
      const int parts = std::clamp(block_threads / (2 * slab_channels), 1, 16), span = parts * layout.columns;
      for (int k = thread; phase == 1 && k < 2 * width * span; k += block_threads) {
        shared[at(k / span, k % span)] = add(shared, k / span, k % span, span, block_threads);
      }
      for (int k = thread; phase == 2 && k < 2 * slab_channels; k += block_threads) {
        const int line = k / layout.columns, column = k % layout.columns;
        const int channel = first_channel + column * width + line % width;
        if (channel >= layout.channels) continue;
        partials[(Index{run} * 2 + line / width) * layout.channels + channel] =
            add(shared, line, column, layout.columns, span);
      }
      const int channel = first_channel + thread;
      if (phase == 3 && thread < slab_channels && channel < layout.channels) {
        body.finish(channel, partials[channel], partials[layout.channels + channel]);
      }
    }
  }

 private:
  constexpr int at(int line, int thread) const { return line * (block_threads + layout.columns) + thread; }
  constexpr float add(const Shared& shared, int line, int first, int step, int end) const {
    float total = 0;
    for (int thread = first; thread < end; thread += step) total += shared[at(line, thread)];
    return total;
  }
  static constexpr float lane(float value, int /*only*/) { return value; }
  static constexpr float lane(const Pack& value, int k) { return value[k]; }

  constexpr void work(int run, int first_channel, int thread, Shared& shared) const {
    const int channel = first_channel + thread % layout.columns * width, stride = layout.runs * layout.rows();
    for (int line = 0; Summing<Body> && line < 2 * width; ++line) shared[at(line, thread)] = 0;
    if (channel >= layout.channels) return;
    const auto constants = body.prepare(channel);
    for (Index position = run * layout.rows() + thread / layout.columns; position < layout.positions;) {
      ops::Sums<typename Lanes::Value> own;
      const Index stop = std::min<Index>(position + Index{ops::terms_per_float_sum} * stride, layout.positions);
      for (; position < stop; position += stride) body(constants, body.locate(static_cast<int>(position)), own);
      for (int k = 0; Summing<Body> && k < width; ++k) {
        shared[at(k, thread)] += lane(own.first, k);
        shared[at(width + k, thread)] += lane(own.second, k);
      }
    }
  }
};

/// Adds up the runs' sums in a fixed order, and finishes each channel.
template <class Body>
struct FinishGrid {
  static constexpr int columns = 4, rows = block_threads / columns, groups = 8;
  using Shared = Array<Array<double, 2>, block_threads>;

  Body body;
  int channels, runs;
  const float* partials;

  Index blocks() const { return ceil_div(channels, columns); }
  static constexpr int phases() { return 3; }

  constexpr void operator()(int phase, int block, int thread, Shared& shared) const {
    const int channel = block * columns + thread % columns, row = thread / columns;
    if (channel >= channels || (phase == 1 && row >= groups) || (phase == 2 && row > 0)) return;
    Array<double, 2> totals{};
    if (phase == 0) {
      for (Index run = row; run < runs; run += rows) {
        for (int k = 0; k < 2; ++k) totals[k] += partials[(run * 2 + k) * channels + channel];
      }
    } else {
      const int step = phase == 1 ? groups : 1, end = phase == 1 ? rows : groups;
      for (int r = row; r < end; r += step) {
        for (int k = 0; k < 2; ++k) totals[k] += shared[r * columns + thread % columns][k];
      }
    }
    shared[thread] = totals;
    if (phase == 2) body.finish(channel, totals[0], totals[1]);
  }
};

}  // namespace lockstep::cuda
