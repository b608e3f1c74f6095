// Runs a loss on a back end.
#pragma once

#include <any>

#include "lockstep/runtime/inputs.hpp"
#include "lockstep/runtime/kernel.hpp"
#include "lockstep/train/loss.hpp"
#include "lockstep/train/row.hpp"
#include "lockstep/train/step_memory.hpp"
#include "lockstep/train/target_pointer.hpp"

namespace lockstep {

template <class Stored, class Real>
struct ScoreAddresses {
  const Stored* outputs;
  Stored* gradients;
  Real* metrics;
  const ops::StepState* step;
  const UpdateCounters* counters;
};

template <class B>
class Scorer {
 public:
  using At = ScoreAddresses<typename B::Activation, typename B::Real>;

  virtual ~Scorer() = default;
  virtual Index target_bytes() const = 0;
  /// Throws unless the targets have the loss's type and fit an output of these extents.
  virtual void check(const TargetPointer& targets, const Dims& given, const Dims& output) const = 0;
  /// Sets the output's gradient and the metrics. The update divides both by the rows' mean weight.
  virtual void score(const Dims& output, const At& at, std::byte* scratch) = 0;
};

namespace bodies {

template <class Rule, class Target, class Stored, class Real>
struct OverRows : OverItems<Real>, ScoreAddresses<Stored, Real> {
  Rule rule;
  int rows, size;

  constexpr Target target(int row) const { return static_cast<const Target*>(this->step->targets)[row]; }
  constexpr void set(Metric metric, double total, double share) const {
    this->metrics[metric] = static_cast<Real>(total * share / rows);
  }
  constexpr void set_weights(double weights, double counted) const {
    set(gradient_weight, weights, this->step->share);
    set(loss_weight, weights, this->step->metric_share);
    set(counted_rows, counted, this->step->metric_share);
  }
};

template <class Rows, class Real>
struct WeighRows : Rows {
  constexpr void operator()(int /*channel*/, int row, ops::Sums<Real>& sums) const {
    const auto weight = static_cast<Real>(this->rule.weight(this->target(row)));
    sums.first += weight;
    sums.second += static_cast<Real>(weight > 0);
  }
  constexpr void finish(int /*channel*/, double weights, double counted) const { this->set_weights(weights, counted); }
};

template <class Rows, class Row, bool Weighs, class Real = typename Row::Real>
struct ScoreRows : Rows {
  constexpr void operator()(int /*channel*/, int row, ops::Sums<Real>& sums) const {
    const Real gain = static_cast<Real>(this->step->share) / static_cast<Real>(this->rows) * this->counters->loss_scale;
    const Index first = Index{row} * this->size;
    const auto score =
        this->rule(Row{this->size, this->outputs + first, this->gradients + first, gain}, this->target(row));
    sums.first += score.loss;
    sums.second += static_cast<Real>(score.correct);
  }
  constexpr void finish(int /*channel*/, double losses, double correct) const {
    this->set(weighted_loss, losses, this->step->metric_share);
    this->set(correct_rows, correct, this->step->metric_share);
    if (!Weighs) this->set_weights(this->rows, this->rows);
  }
};

}  // namespace bodies

template <class B, class Loss>
class LossScorer final : public Scorer<B> {
  using Target = typename Loss::Target;
  using Stored = typename B::Activation;
  using Real = typename B::Real;

 public:
  LossScorer(B& backend, Loss loss) : backend_(backend), loss_(std::move(loss)) {
    if constexpr (requires { loss_.table(); }) {
      const std::span<const float> table = loss_.table();
      if (table.empty()) return;
      table_ = backend.allocate(bytes_of<float>(std::ssize(table)));
      backend.copy(table_.data(), table.data(), table_.bytes());
    }
  }

  Index target_bytes() const override { return sizeof(Target); }

  void check(const TargetPointer& targets, const Dims& given, const Dims& output) const override {
    const Target* first = targets.for_loss<Loss>();
    detail::check_extents("the targets", given, target_dims<Loss>(output));
    if (!first && given.size() > 0) throw Error("the batch has no targets");
    if (given.size() >= std::numeric_limits<int>::max()) throw Error("a batch can have at most 2^31 targets");
    const auto readable = static_cast<std::size_t>(backend_.host_can_read(first) ? given.size() : 0);
    const std::span<const Target> all(first, readable);
    if constexpr (requires { loss_.check(all, 1); }) loss_.check(all, row_size(output));
  }

  void score(const Dims& output, const typename Scorer<B>::At& at, std::byte* scratch) override {
    const int size = row_size(output), rows = static_cast<int>(output.size() / size);
    auto rule = rule_of(loss_, table_.data<float>(), size);
    using Rule = decltype(rule);
    using Rows = bodies::OverRows<Rule, Target, Stored, Real>;
    constexpr bool weighs = requires(Rule each, Target target) { each.weight(target); };
    const Rows shared{{}, at, rule, rows, size};
    if constexpr (weighs) backend_.reduce(rows, 1, bodies::WeighRows<Rows, Real>{shared}, scratch);
    backend_.reduce(rows, 1, bodies::ScoreRows<Rows, Row<HostLanes<B>, Stored, Real>, weighs>{shared}, scratch);
  }

 private:
  static int row_size(const Dims& output) {
    return target_dims<Loss>(output) == output ? 1 : static_cast<int>(output.channels());
  }

  B& backend_;
  Loss loss_;
  Buffer table_;
};

}  // namespace lockstep
