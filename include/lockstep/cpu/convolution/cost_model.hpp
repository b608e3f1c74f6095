// Estimates the cycles that a loop nest takes, summed over cores. It describes one typical processor, whatever the
// real one is, so that the choice it leads to depends on the sizes alone.
#pragma once

#include <numeric>

#include "lockstep/cpu/convolution/loop_nest.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class CostModel {
 public:
  /// The cores that share the typical processor's level-3 cache.
  static constexpr int typical_cores = 2;

  CostModel(const Product& product, const LoopNest& nest) : product_(product), s_(nest) {}

  /// A lower bound on `cycles`: every operand moves once, and all but the kept weights fit the cache. Those come from
  /// memory and grow with the tile, so a bound without them would rank the largest tiles first.
  static double least_cycles(const Product& product) {
    const double tiles =
        real(product.points() * std::max<Index>(product.rows(), fewest_busy_rows)) * panels_of(product);
    const double kept = lines(product.kept_size());
    double total = overlapped(tiles * real(product.depth() + tile_overhead), kept * (memory_cycles - level_3_cycles)) +
                   kept * kept_cycles;
    for (const Operand* operand : {&product.left, &product.right, &product.result}) {
      const bool transposed = operand->transposed && operand != &product.left;
      if (!operand->kept && (transposed || operand->tiling.matrix_stride() == 0))
        total += moving(*operand, operand->tiling.columns(), transposed, product.unit);
    }
    return total;
  }

  double cycles(int workers) const {
    const Index working_set = s_.left.size + s_.right.size + s_.result.size, shared = s_.shared_size() + s_.kept_size();
    const double own_line = working_set <= level_2 ? 0 : line_cycles(typical_cores * working_set);
    const double shared_line =
        shared + working_set <= level_2 ? 0 : line_cycles(shared + typical_cores * s_.worker_size());
    const double left_line = s_.share_left ? shared_line : own_line,
                 right_line = s_.share_right ? shared_line : own_line;

    const double iterations = real(s_.row_blocks() * s_.column_blocks() * s_.all_depth.pieces(s_.depth));
    const double traffic = iterations * (lines(s_.left.size) * left_line + lines(s_.right.size) * right_line +
                                         lines(s_.result.size) * own_line) +
                           lines(s_.kept_size()) * (memory_cycles - level_3_cycles);
    const double sums = arithmetic() + iterations * (iteration_overhead + point_overhead * real(product_.points()));
    const double multiplying = overlapped(sums, traffic);

    const Index left_loads = s_.share_left || s_.sweeps_columns() ? 1 : s_.column_blocks();
    const Index right_loads = s_.share_right ? 1 : s_.row_blocks();
    const double transfers =
        transfer(product_.left, s_.left, {s_.rows, s_.depth}, left_loads, s_.share_left, left_line) +
        transfer(product_.right, s_.right, {s_.depth, s_.columns}, right_loads, s_.share_right, right_line) +
        transfer(product_.result, s_.result, {s_.rows, s_.columns}, s_.slices(), false, own_line);
    const double copies = real(s_.concurrent_slices() - 1) * lines(product_.result.tiling.span()) * memory_cycles;

    // At the end of a run, a worker waits half a task on average.
    const double idle = 0.5 * workers / real(s_.tasks_in_slice() * s_.concurrent_slices());
    const double barriers = real(s_.slices_take_turns() ? 2 * s_.slices() : 1) * barrier_cycles;
    return (multiplying + transfers + copies) * (1 + idle) + barriers + lines(s_.kept_size()) * kept_cycles;
  }

 private:
  // The floats that each cache can be counted on to hold.
  static constexpr Index level_1 = (30 << 10) / 4, level_2 = (384 << 10) / 4, level_3 = (15 << 20) / 4;

  // Cycles to bring a cache line from the level-3 cache, from memory, and from the core that wrote it.
  static constexpr double level_3_cycles = 4.5, memory_cycles = 16, handover_cycles = 10;
  // Cycles to move on to a tensor's next row when only a piece of each is read: by a copy, or by the micro-kernel.
  static constexpr double jump_cycles = 15, jump_in_place_cycles = 60;
  // The parts of the traffic in blocks and in tensors that prefetching fails to hide.
  static constexpr double blocks_exposed = 0.2, tensors_exposed = 0.45;
  /// Rows that the processor can stream at once.
  static constexpr Index streams = 16;

  // Cycles to start each loop, from the innermost out. A register tile's are for each of its rows.
  static constexpr Index tile_overhead = 4;
  static constexpr double sweep_overhead = 15, span_overhead = 20, point_overhead = 25, row_overhead = 35;
  static constexpr double iteration_overhead = 1000, barrier_cycles = 20'000;

  /// What a line of kept weights must save, to be worth its memory.
  static constexpr double kept_cycles = 4;

  // Cycles for a panel.
  static constexpr double copy_cycles = 4.5, transpose_cycles = 10;

  struct Extents {
    Index rows, columns;
  };

  static double real(Index count) { return static_cast<double>(count); }
  static double lines(Index floats) { return real(floats) / cache_line; }

  /// The columns in panels, rounded up to whole vectors. A lone vector keeps too few sums in flight to save half.
  static double panels_of(const Product& product) {
    return std::max(0.8, real(ceil_div(product.columns() * panel_vectors, product.unit.panel())) / panel_vectors);
  }

  /// Blocks are prefetched during the arithmetic, so most of the shorter of the two is hidden.
  static double overlapped(double sums, double traffic) {
    return std::max(sums, traffic) + blocks_exposed * std::min(sums, traffic);
  }

  /// For a line that was last used `distance` floats ago.
  static double line_cycles(Index distance) {
    return level_3_cycles + (memory_cycles - level_3_cycles) * std::max(0.0, 1 - real(level_3) / real(distance));
  }

  /// A step of the micro-kernel takes a cycle for each row, and a little more if it reads from afar.
  double arithmetic() const {
    const Index last = s_.all_rows.piece(s_.row_blocks() - 1, s_.rows).size();
    const Index rows =
        (s_.row_blocks() - 1) * std::max<Index>(s_.rows, fewest_busy_rows) + std::max<Index>(last, fewest_busy_rows);
    const Index steps = product_.depth() + tile_overhead * s_.all_depth.pieces(s_.depth);
    const Index reread = s_.depth * (s_.columns + (product_.left.transposed ? s_.rows : 0));
    double slowdown = reread <= level_1 ? 1 : reread <= level_2 / 3 ? 1.1 : 1.3;
    if (s_.right.in_place() && !LoopNest::is_narrow(product_.right)) slowdown = s_.depth <= streams ? 1 : 4;
    return real(product_.points() * rows * steps) * panels_of(product_) * slowdown;
  }

  /// One panel of one tile. Both directions cost about the same.
  static double transforming(const TileTransform& transform) {
    double total = 0;
    Index elements = volume(transform.values());
    for (const LineTransform& line : transform) {
      if (line.points == 1) continue;
      const Index count = elements / line.values;
      total += sweep_overhead + real(count) * (4.5 + 0.22 * line.points * (line.points + line.values));
      elements = count * line.points;
    }
    return total;
  }

  /// Gathering and transforming a whole operand, `width` columns at a time, with all of it in the cache.
  static double moving(const Operand& operand, Index width, bool transposed, VectorUnit unit) {
    const Tiling& tiling = operand.tiling;
    const Range columns{0, tiling.columns()};
    const Index span = tiling.channels * (tiling.folds_adjoin() ? tiling.axes[2].folds : 1);
    const Index spans = columns.pieces(span) + columns.pieces(width) - columns.pieces(std::lcm(span, width));
    const double elements = real(volume(operand.transform.values())), panels = real(columns.pieces(unit.panel()));

    double row = elements * (panels + real(spans)) * copy_cycles + panels * transforming(operand.transform);
    if (tiling.matrix_stride() == 0) row += real(columns.pieces(width)) * row_overhead + real(spans) * span_overhead;
    if (transposed) row += elements * panels * transpose_cycles;
    return row * real(transposed ? round_up(tiling.rows(), unit.panel()) : tiling.rows());
  }

  /// Moving an operand between its tensor and its blocks, `times` over.
  double transfer(const Operand& operand, const BlockLayout& layout, Extents block, Index times, bool shared,
                  double block_line) const {
    if (operand.kept) return 0;
    const Tiling& tiling = operand.tiling;
    const Index width = operand.transposed ? block.rows : block.columns;
    const double jumps = width < tiling.channels ? real(tiling.span()) / real(width) : 0;
    const double tensor =
        tensors_exposed * lines(tiling.span()) * (times == 1 ? memory_cycles : line_cycles(2 * tiling.span()));
    if (layout.in_place()) return real(times) * (tensor + jumps * jump_in_place_cycles);

    const Index points =
        volume(operand.transform.points()) * tiling.rows() * round_up(tiling.columns(), product_.unit.panel());
    const double blocks = lines(points) * (block_line + (shared ? handover_cycles : 0));
    return real(times) *
           (tensor + jumps * jump_cycles + moving(operand, width, layout.transposed(), product_.unit) + blocks);
  }

  const Product& product_;
  const LoopNest& s_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
