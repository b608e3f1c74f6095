// Searches for the blocking of a product that the cost model likes best.
#pragma once

#include <limits>
#include <vector>

#include "lockstep/cpu/convolution/cost_model.hpp"
#include "lockstep/cpu/convolution/pass_kernel.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// The ways to cut one product, by the lengths of its blocks and slices and by what is shared.
class BlockingSearch {
 public:
  static constexpr double impossible = std::numeric_limits<double>::max();

  struct Found {
    Blocking blocking;
    double cycles = impossible;
  };

  // Rows come in whole panels if some operand holds them in lanes.
  BlockingSearch(const Product& product, Pass pass)
      : rows(lengths(
            product.rows(),
            product.left.transposed || product.result.transposed ? product.unit.panel() : product.unit.register_rows(),
            512)),
        columns(lengths(product.columns(), product.unit.panel(), 2048)),
        depths(lengths(product.depth(), product.unit.panel(), 512)),
        product_(product),
        pass_(pass) {}

  /// Only a weight gradient is small enough, and dense enough, to be summed from copies. What is kept is kept whole.
  bool allows(const Blocking& blocking) const {
    if (product_.left.kept) return blocking.share_left && blocking.slice >= product_.depth();
    if (product_.right.kept) return blocking.share_right && blocking.slice >= product_.depth();
    return blocking.slices_take_turns() || blocking.slice >= product_.depth() || pass_ == Pass::weight_gradient;
  }

  /// Whether what the product keeps, if anything, is small enough before it is padded.
  static bool can_keep(const Product& product) { return product.kept_size() <= max_kept_size; }

  /// The blocking with this depth and about this many slices.
  Blocking sliced(Blocking blocking, Index depth, Index slices) const {
    blocking.depth = depth;
    blocking.slice = round_up(ceil_div(product_.depth(), slices), depth);
    return blocking;
  }

  /// Descends from small blocks and from middling ones, for each way of sharing.
  Found best() const {
    Found best;
    for (const std::size_t rank : {1U, 4U}) {
      const Index height = rows[std::min(rank, rows.size() - 1)], width = columns[std::min(rank, columns.size() - 1)];
      for (const bool left : {false, true}) {
        for (const bool right : {false, true}) {
          const Found found = descend({.rows = height, .columns = width, .share_left = left, .share_right = right});
          if (found.cycles < best.cycles) best = found;
        }
      }
    }
    return best;
  }

  /// Cuts the result for this many workers. No sum changes.
  Blocking for_workers(const Blocking& blocking, int workers) const {
    Found found{blocking, estimate(blocking, workers)};
    improve_tasks(found, workers);
    return found.blocking;
  }

  const std::vector<Index> rows, columns, depths;

 private:
  /// Limits on scratch, in floats.
  static constexpr Index max_common_size = (56 << 20) / 4, max_worker_size = (12 << 20) / 4;
  static constexpr Index max_kept_size = (18 << 20) / 4;
  static constexpr Index max_slices = 128;

  /// Lengths up to `most` that cut `extent` evenly: multiples of `unit`, each about a third more than the last.
  static std::vector<Index> lengths(Index extent, Index unit, Index most) {
    std::vector<Index> all;
    for (Index limit = unit; limit <= most; limit += round_up(limit / 3, unit)) {
      const Index length = std::min(extent, round_up(ceil_div(extent, ceil_div(extent, limit)), unit));
      if (all.empty() || length != all.back()) all.push_back(length);
    }
    return all;
  }

  double estimate(const Blocking& blocking, int workers) const {
    if (!allows(blocking)) return impossible;
    const LoopNest s(product_, blocking);
    const Index common = s.shared_size() + (s.concurrent_slices() - 1) * product_.result.tiling.span();
    if (common > max_common_size || s.worker_size() > max_worker_size || s.kept_size() > max_kept_size)
      return impossible;
    if ((s.share_left && s.left.in_place()) || (s.share_right && s.right.in_place())) return impossible;
    return CostModel(product_, s).cycles(workers);
  }

  void consider(Found& found, const Blocking& blocking, int workers) const {
    if (const double cycles = estimate(blocking, workers); cycles < found.cycles) found = {blocking, cycles};
  }

  /// Improves one length at a time until none gains.
  Found descend(const Blocking& start) const {
    Found found{start};
    improve_sums(found);
    for (double before = impossible; found.cycles < before;) {
      before = found.cycles;
      improve_tasks(found, CostModel::typical_cores);
      improve_sums(found);
    }
    return found;
  }

  void improve_sums(Found& found) const {
    for (const Index depth : depths) {
      for (Index slices = 1; slices < 2 * ceil_div(product_.depth(), depth) && slices <= max_slices; slices *= 2) {
        consider(found, sliced(found.blocking, depth, slices), CostModel::typical_cores);
      }
    }
  }

  void improve_tasks(Found& found, int workers) const {
    for (const auto length : {&Blocking::rows, &Blocking::columns}) {
      Blocking blocking = found.blocking;
      for (const Index choice : length == &Blocking::rows ? rows : columns) {
        blocking.*length = choice;
        consider(found, blocking, workers);
      }
    }
  }

  Product product_;
  Pass pass_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
