// Runs a trainer's losses on the outputs of a program.
#pragma once

#include "lockstep/runtime/program.hpp"
#include "lockstep/step/recipe.hpp"

namespace lockstep {

/// Each loss is a mean over weighted rows, on all replicas. With one loss, the total weight travels with the gradients
/// and the update divides by it. With several, the replicas first add up their weights, and each loss divides its own.
template <class B>
class Objective {
  using Real = typename B::Real;
  using At = typename Scorer<B>::At;

 public:
  Objective(B& backend, std::vector<LossTerm> terms, const Makers<B>& makers, const graph::Graph& network)
      : backend_(backend),
        terms_(std::move(terms)),
        has_dynamic_rows_(std::ranges::count(network.outputs, Dynamic, &graph::Value::size) > 0) {
    for (const LossTerm& term : terms_) scorers_.push_back(makers.scorer(backend, term.row_loss));
  }

  const std::vector<LossTerm>& terms() const { return terms_; }

  /// `collective` is null if the replica updates on its own.
  void run(const Program<B>& program, Real* metrics, const ops::StepState* step, const float* loss_scale,
           Collective* collective, std::byte* scratch) {
    const bool several = terms_.size() > 1;
    const auto for_each_scoring = [&](auto pass) {
      std::size_t k = 0;
      for (int t = 0; const LossTerm& term : terms_) {
        Scorer<B>& scorer = *scorers_.data()[t];
        Real *own = metrics + t * bodies::metrics_per_loss,
             *weight = metrics + (several ? bodies::mean_weights + t : bodies::gradient_weight);
        Real *correct = own + bodies::correct_rows, *counted = own + bodies::counted_rows;
        const auto output = program.output(k++);
        At at{output.values,
              output.gradient,
              output.padding,
              step,
              ops::max_inputs + t,
              loss_scale,
              static_cast<Real>(term.weight),
              several ? weight : nullptr,
              weight,
              own + bodies::weighted_loss,
              own + bodies::loss_weight,
              correct,
              counted,
              has_dynamic_rows_};
        if (term.gives_accuracy) at.correct_rows = at.counted_rows = nullptr;
        (scorer.*pass)(output.dims, at, scratch);
        if (term.gives_accuracy) {  // the same mean, of the second result
          const auto second = program.output(k++);
          (scorer.*pass)(second.dims,
                         {second.values, second.gradient, second.padding, step, -1, loss_scale, 0, nullptr, nullptr,
                          correct, counted, nullptr, nullptr, has_dynamic_rows_},
                         scratch);
        }
        ++t;
      }
    };
    for_each_scoring(&Scorer<B>::weigh);
    if (several && collective) collective->sum(Message::of(metrics + bodies::mean_weights, std::ssize(terms_)));
    if (several) backend_.for_each(1, CountShare{step, metrics + bodies::gradient_weight});
    for_each_scoring(&Scorer<B>::score);
  }

  /// Says that the gradients need no further division.
  struct CountShare {
    const ops::StepState* step;
    Real* weight;

    constexpr void operator()(Index /*only*/) const { *weight = static_cast<Real>(step->share); }
  };

 private:
  B& backend_;
  std::vector<LossTerm> terms_;
  bool has_dynamic_rows_;
  std::vector<std::unique_ptr<Scorer<B>>> scorers_;
};

}  // namespace lockstep
