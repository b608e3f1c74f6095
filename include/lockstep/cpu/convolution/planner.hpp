// Searches for the forms and the blocking that the cost model likes best.
#pragma once

#include <limits>
#include <vector>

#include "lockstep/cpu/convolution/cost_model.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

struct Plan {
  Forms forms{};
  bool mirrored = false;
  Blocking blocking;
  double cycles = std::numeric_limits<double>::infinity();

  Product product(const ops::ConvolutionSizes& sizes, Pass pass) const {
    const Product plain = lower(sizes, pass, forms);
    return mirrored ? plain.mirrored() : plain;
  }
};

/// A tile's rounding error may be 35 times that of a direct sum, which keeps it near 1e-5.
inline constexpr double max_error_variance = 35 * 35;

/// Limits on scratch, in floats.
inline constexpr Index max_common_size = (64 << 20) / 4, max_worker_size = (12 << 20) / 4;

/// The forms that an axis can take.
inline std::vector<const Form*> forms_for(const ops::Axis& axis) {
  std::vector<const Form*> forms{&direct_form};
  for (const Form& form : winograd_forms) {
    if (form.taps() == Phases(axis).taps) forms.push_back(&form);
  }
  return forms;
}

inline bool is_usable(const Forms& forms) {
  return forms[0]->points() * forms[1]->points() * forms[2]->points() <= TileTransform::max_tile_points &&
         forms[0]->error_variance * forms[1]->error_variance * forms[2]->error_variance <= max_error_variance;
}

/// Block lengths up to `most` that cut `extent` evenly: multiples of `unit`, about half as long again each time.
inline std::vector<Index> block_lengths(Index extent, Index unit, Index most) {
  std::vector<Index> lengths;
  for (Index limit = unit; limit <= most; limit += round_up(limit / 3, unit)) {
    const Index length = std::min(extent, round_up(ceil_div(extent, ceil_div(extent, limit)), unit));
    if (lengths.empty() || length != lengths.back()) lengths.push_back(length);
  }
  return lengths;
}

/// Rows come in whole panels if some operand holds them in lanes.
inline Index row_unit(const Product& product) {
  return product.left.turned || product.result.turned ? panel : register_rows;
}

/// Calls `visit(blocking)` for each blocking worth considering. Only a weight gradient is small enough, and dense
/// enough, to be summed from copies.
inline void for_each_blocking(const Product& product, Pass pass, auto visit) {
  const auto all_columns = block_lengths(product.columns(), panel, 2048);
  const auto all_depths = block_lengths(product.depth(), panel, 512);
  for (const Index rows : block_lengths(product.rows(), row_unit(product), 512)) {
    for (const Index columns : all_columns) {
      for (const Index depth : all_depths) {
        const Index blocks = ceil_div(product.depth(), depth);
        for (Index slices = 1; slices < 2 * blocks && slices <= 64; slices *= 2) {
          const Index slice = ceil_div(blocks, slices) * depth;
          if (slices == 1 || pass == Pass::weight_gradient) visit(Blocking{rows, columns, depth, slice, false, false});
          visit(Blocking{rows, columns, depth, slice, true, false});
          visit(Blocking{rows, columns, depth, slice, false, true});
          visit(Blocking{rows, columns, depth, slice, true, true});
        }
      }
    }
  }
}

/// Infinite for a blocking that needs too much scratch, or shares what needs no loading.
inline double estimate(const Product& product, const Blocking& blocking) {
  const Schedule s(product, blocking);
  const Index copies = (s.concurrent_slices() - 1) * product.result.operand.tiling().span();
  if (s.shared_left_size() + s.shared_right_size() + copies > max_common_size || s.worker_size() > max_worker_size ||
      (s.share_left && s.left.in_place) || (s.share_right && s.right.in_place)) {
    return std::numeric_limits<double>::infinity();
  }
  return CostModel(product, s).cycles();
}

/// Every usable choice of forms, either way round, the most promising first. `cycles` is a lower bound.
inline std::vector<Plan> candidates(const ops::ConvolutionSizes& sizes, Pass pass) {
  std::vector<Plan> plans;
  for (const Form* depth : forms_for(sizes.window[0])) {
    for (const Form* height : forms_for(sizes.window[1])) {
      for (const Form* width : forms_for(sizes.window[2])) {
        const Forms forms{{depth, height, width}};
        if (!is_usable(forms)) continue;
        const Product product = lower(sizes, pass, forms);
        plans.push_back({.forms = forms, .cycles = CostModel::least_cycles(product)});
        plans.push_back({.forms = forms, .mirrored = true, .cycles = CostModel::least_cycles(product.mirrored())});
      }
    }
  }
  std::ranges::stable_sort(plans, {}, &Plan::cycles);
  return plans;
}

inline Plan choose_plan(const ops::ConvolutionSizes& sizes, Pass pass) {
  Plan best;
  for (const Plan& candidate : candidates(sizes, pass)) {
    if (candidate.cycles >= best.cycles) break;
    const Product product = candidate.product(sizes, pass);
    for_each_blocking(product, pass, [&](const Blocking& blocking) {
      const double cycles = estimate(product, blocking);
      if (cycles < best.cycles) best = {candidate.forms, candidate.mirrored, blocking, cycles};
    });
  }
  return best;
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
