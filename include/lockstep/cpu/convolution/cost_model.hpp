// Estimates the cycles that a schedule takes, summed over cores. It describes one typical processor, whatever the
// real one is and however many threads there are, so that the choice it leads to depends on the sizes alone.
#pragma once

#include "lockstep/cpu/convolution/blocking.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

class CostModel {
 public:
  CostModel(const Product& product, const Schedule& schedule) : product_(product), s_(schedule) {}

  /// What no blocking of a product can go below.
  static double least_cycles(const Product& product) {
    double total = real(product.points() * product.rows() * ceil_div(product.columns(), panel) *
                        (product.depth() + tile_overhead));
    for (const Product::Side* side : {&product.left, &product.right, &product.result}) {
      if (side->operand.tiling().matrix_stride()) continue;
      total += moving(side->operand, side->operand.tiling().columns(), false);
    }
    return total;
  }

  double cycles() const {
    const Index stores = s_.slices();
    const Index left_loads = s_.share_left || s_.sweeps_columns() ? 1 : s_.column_blocks();
    const Index right_loads = s_.share_right ? 1 : s_.row_blocks();
    const Index steps = s_.row_blocks() * s_.column_blocks() * s_.all_depth.pieces(s_.depth);

    const Index working_set = s_.left.size + s_.right.size + s_.result.size;
    const Index shared = s_.shared_left_size() + s_.shared_right_size();
    const double near = working_set <= level_2 ? 0 : line_cycles(cores * working_set);
    const double far = shared + working_set <= level_2 ? 0 : line_cycles(shared + cores * s_.worker_size());
    const double left_line = s_.share_left ? far : near, right_line = s_.share_right ? far : near;

    const double moves = transfer(product_.left, s_.left, s_.rows, s_.depth, left_loads, left_line) +
                         transfer(product_.right, s_.right, s_.depth, s_.columns, right_loads, right_line) +
                         transfer(product_.result, s_.result, s_.rows, s_.columns, stores, near);
    const double traffic = real(steps) * (lines(s_.left.size) * left_line + lines(s_.right.size) * right_line +
                                          lines(s_.result.size) * near);
    const double copies =
        2 * real(s_.concurrent_slices() - 1) * lines(product_.result.operand.tiling().span()) * level_3_cycles;
    const double work = std::max(arithmetic(), traffic) + exposed * std::min(arithmetic(), traffic) + moves + copies +
                        real(steps) * (step_overhead + point_overhead * real(product_.points()));

    const double idle = 1 / real(s_.tasks_in_slice() * s_.concurrent_slices());
    return work * (1 + idle) + real(s_.slices_take_turns() ? 2 * s_.slices() : 1) * barrier_cycles;
  }

 private:
  // Capacities, in floats: the part of each cache that can be counted on.
  static constexpr Index level_1 = (24 << 10) / 4, level_2 = (384 << 10) / 4, level_3 = (14 << 20) / 4;
  static constexpr Index cores = 2;  ///< That share the level-3 cache.

  static constexpr double level_3_cycles = 3, memory_cycles = 19;  ///< For a cache line.
  static constexpr double exposed = 0.3;     ///< The part of prefetched traffic that arithmetic fails to hide.
  static constexpr Index tile_overhead = 4;  ///< Starting and storing a register tile, in steps of its loop.
  static constexpr double step_overhead = 500, point_overhead = 40, row_overhead = 60, run_overhead = 25;
  static constexpr double copy_cycles = 3, transpose_cycles = 6;  ///< For a panel.
  static constexpr double barrier_cycles = 10'000;

  static double real(Index count) { return static_cast<double>(count); }
  static double lines(Index floats) { return real(floats) / cache_line; }

  /// For a line that was last used `distance` floats ago.
  static double line_cycles(Index distance) {
    return level_3_cycles + (memory_cycles - level_3_cycles) * std::max(0.0, 1 - real(level_3) / real(distance));
  }

  /// A step of the micro-kernel takes a cycle for each row.
  double arithmetic() const {
    const Index last = s_.all_rows.piece(s_.row_blocks() - 1, s_.rows).size();
    const Index rows =
        (s_.row_blocks() - 1) * std::max<Index>(s_.rows, fewest_busy_rows) + std::max<Index>(last, fewest_busy_rows);
    const Index steps = product_.depth() + tile_overhead * s_.all_depth.pieces(s_.depth);
    const Index right = s_.depth * s_.columns;
    const double slowdown = right <= level_1 ? 1 : right <= level_2 / 3 ? 1.03 : 1.3;
    return real(product_.points() * rows * s_.all_columns.pieces(panel) * steps) * slowdown;
  }

  /// Gathering and transforming a whole operand, `width` columns at a time, with all of it in the cache.
  static double moving(const Operand& operand, Index width, bool transposed) {
    const Tiling& tiling = operand.tiling();
    const Range columns{0, tiling.columns()};
    const Index run = tiling.channels * (tiling.folds_adjoin() ? tiling.axes[2].folds : 1);
    const double elements = real(volume(operand.transform().values()));
    const double runs = real(std::max(columns.pieces(run), columns.pieces(width)));
    const double panels = real(columns.pieces(panel));

    double row = real(columns.pieces(width)) * row_overhead + runs * run_overhead;
    if (transposed || operand.transform().is_identity() || run < columns.size())
      row += elements * (panels + runs) * copy_cycles;
    if (transposed) row += elements * panels * transpose_cycles;
    if (transposed || !operand.transform().is_identity()) row += panels * operand.transform().cycles();
    return row * real(transposed ? round_up(tiling.rows(), panel) : tiling.rows());
  }

  /// Moving an operand between its tensor and its blocks, `times` over.
  static double transfer(const Product::Side& side, const BlockLayout& layout, Index first, Index second, Index times,
                         double block_line_cycles) {
    const Tiling& tiling = side.operand.tiling();
    const Index width = side.turned ? first : second;
    // Memory is slow to deliver short pieces.
    const double scatter = width < tiling.channels ? 1 + 2 / lines(width) : 1;
    const double tensor =
        lines(tiling.span()) * scatter * (times == 1 ? memory_cycles : line_cycles(2 * tiling.span()));
    if (layout.in_place) return real(times) * tensor * exposed;
    const double blocks =
        lines(volume(side.operand.transform().points()) * tiling.rows() * round_up(tiling.columns(), panel));
    return real(times) * (tensor + moving(side.operand, width, layout.transposed) + blocks * block_line_cycles);
  }

  const Product& product_;
  const Schedule& s_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
