// Searches for the Winograd forms, and the way round, that make the cheapest product.
#pragma once

#include <map>
#include <vector>

#include "lockstep/cpu/convolution/blocking_search.hpp"
#include "lockstep/cpu/convolution/lowering.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

struct PassPlan {
  Forms forms{};
  bool mirrored = false;
  bool keeps_weights = false;
  Blocking blocking{};
  VectorUnit unit{};

  Product product(const ops::ConvolutionSizes& sizes, Pass pass) const {
    Product plain = lower(sizes, pass, forms);
    plain.right.kept = keeps_weights;
    plain.unit = unit;
    return mirrored ? plain.mirrored() : plain;
  }
};

/// The forms that an axis can take.
inline std::vector<const Form*> forms_for(const ops::Axis& axis, const FormTable& table) {
  std::vector<const Form*> forms(1, &direct_form);
  for (const std::span<const Form> some : table) {
    for (const Form& form : some) {
      if (form.taps() == axis.phase_taps()) forms.push_back(&form);
    }
  }
  return forms;
}

/// Limits on a tile's rounding error, relative to that of a direct sum. The first keeps it near 1e-5. The second is for
/// training's forward pass, where an error can flip a ReLU or a max-pool, and so change the gradient by far more.
inline constexpr double most_amplification = 35, deciding_amplification = 12;

/// Every choice of forms within a limit.
inline std::vector<Forms> accurate_forms(const ops::Window& window, const FormTable& table,
                                         double amplification = most_amplification) {
  const double max_error_variance = amplification * amplification;
  std::vector<Forms> all;
  for (const Form* depth : forms_for(window[0], table)) {
    for (const Form* height : forms_for(window[1], table)) {
      for (const Form* width : forms_for(window[2], table)) {
        if (depth->error_variance * height->error_variance * width->error_variance > max_error_variance) continue;
        if (Index{depth->points()} * height->points() * width->points() <= max_tile_points)
          all.push_back({{depth, height, width}});
      }
    }
  }
  return all;
}

/// The threads affect only how the result is shared out.
inline PassPlan choose_plan(const ops::ConvolutionSizes& sizes, Pass pass, int threads, Use use, const FormTable& table,
                            VectorUnit unit = {}) {
  const bool decides = use == Use::training && pass == Pass::forward;
  std::multimap<double, PassPlan> candidates;
  for (const Forms& forms :
       accurate_forms(sizes.window, table, decides ? deciding_amplification : most_amplification)) {
    for (const bool mirrored : {false, true}) {
      for (const bool keeps_weights : {false, true}) {
        const PassPlan plan{forms, mirrored, keeps_weights, {}, unit};
        if (keeps_weights && use != Use::inference) continue;
        const Product product = plan.product(sizes, pass);
        if (BlockingSearch::can_keep(product)) candidates.emplace(CostModel::least_cycles(product), plan);
      }
    }
  }

  constexpr int most_searches = 16;  // with the weights kept, and as many without
  PassPlan best;
  double best_cycles = BlockingSearch::impossible;
  for (Array<int, 2> searches{}; const auto& [least_cycles, plan] : candidates) {
    if (least_cycles >= best_cycles) break;
    if (++searches[plan.keeps_weights] > most_searches && best_cycles != BlockingSearch::impossible) continue;
    const auto [blocking, cycles] = BlockingSearch(plan.product(sizes, pass), pass).best();
    if (cycles >= best_cycles) continue;
    best = {plan.forms, plan.mirrored, plan.keeps_weights, blocking, unit};
    best_cycles = cycles;
  }
  best.blocking = BlockingSearch(best.product(sizes, pass), pass).for_workers(best.blocking, threads);
  return best;
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
