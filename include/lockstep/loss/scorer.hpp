// Runs a loss on rows on a back end.
#pragma once

#include "lockstep/core/buffer.hpp"
#include "lockstep/loss/loss.hpp"
#include "lockstep/loss/metrics.hpp"
#include "lockstep/loss/row.hpp"

namespace lockstep {

/// Where one loss reads and writes. A total that is not wanted is null; loss/metrics.hpp says what they are.
template <class Stored, class Real>
struct ScoreAddresses {
  const Stored* outputs;
  Stored* gradients;
  ops::PaddedAxis padding;
  const ops::StepState* step;
  int targets;  ///< their place among the step's inputs
  const float* loss_scale;
  Real factor;          ///< the loss's weight among the losses
  const Real* divisor;  ///< of the gradients, unless the update divides them
  Real *gradient_weight, *weighted_loss, *loss_weight, *correct_rows, *counted_rows;
  bool has_dynamic_rows;  ///< a sample's rows may differ in number between steps and between processes
};

template <class B>
class Scorer {
 public:
  using At = ScoreAddresses<typename B::Activation, typename B::Real>;

  virtual ~Scorer() = default;
  /// Adds up what the rows count for. `output` has the batch in front.
  virtual void weigh(const Dims& output, const At& at, std::byte* scratch) = 0;
  /// Sets the output's gradient, and adds up the losses.
  virtual void score(const Dims& output, const At& at, std::byte* scratch) = 0;
};

namespace bodies {
template <class Rule, class Target, class Stored, class Real>
struct OverRows : OverItems<Real>, ScoreAddresses<Stored, Real> {
  Rule rule;
  int rows, size;
  /// Gradients and totals are all divided by this, which keeps them in range and cancels in the end. For a sample, it
  /// is the same in every step and on every replica, so all rows that are added up count alike.
  Index nominal_rows;

  constexpr Target target(int row) const {
    if constexpr (std::is_empty_v<Target>) {
      return {};
    } else {
      return static_cast<const Target*>(this->step->inputs[this->targets].data)[row];
    }
  }
  constexpr bool is_padding(int row) const { return this->padding.is_padding(*this->step, Index{row} * size); }
  constexpr void set(Real* metric, double total, double share) const {
    if (metric) *metric = static_cast<Real>(total * share / static_cast<double>(nominal_rows));
  }
};

/// Sums the rows' weights. If all weigh 1, so that `vary` is false, the sum is their number and one visit is enough.
template <class Rows, class Real>
struct WeighRows : Rows {
  bool vary;

  constexpr void operator()(int /*channel*/, int row, ops::Sums<Real>& sums) const {
    Real weight = 1;
    if constexpr (requires { this->rule.weight(this->target(row)); })
      weight = static_cast<Real>(this->rule.weight(this->target(row)));
    if (this->is_padding(row)) return;
    sums.first += weight;
    sums.second += static_cast<Real>(weight > 0);
  }
  constexpr void finish(int /*channel*/, double weights, double counted) const {
    if (!vary) weights = counted = this->rows;
    this->set(this->gradient_weight, weights, this->step->share);
    this->set(this->loss_weight, weights, this->step->metric_share);
    this->set(this->counted_rows, counted, this->step->metric_share);
  }
};

template <class Rows, class Row, class Real = typename Row::Real>
struct ScoreRows : Rows {
  constexpr void operator()(int /*channel*/, int row, ops::Sums<Real>& sums) const {
    Real gain =
        static_cast<Real>(this->step->share) / static_cast<Real>(this->nominal_rows) * *this->loss_scale * this->factor;
    if (this->divisor) gain = *this->divisor == 0 ? 0 : gain / *this->divisor;
    const Index first = Index{row} * this->size;
    const Row own{this->size, this->outputs + first, this->gradients + first, gain};
    if (this->is_padding(row)) return own.clear_gradients();
    const auto score = this->rule(own, this->target(row));
    sums.first += score.loss;
    sums.second += static_cast<Real>(score.correct);
  }
  constexpr void finish(int /*channel*/, double losses, double correct) const {
    this->set(this->weighted_loss, losses, this->step->metric_share);
    this->set(this->correct_rows, correct, this->step->metric_share);
  }
};
}  // namespace bodies

template <class B, class Loss>
class LossScorer final : public Scorer<B> {
  using At = typename Scorer<B>::At;
  using Target = typename Loss::Target;
  using Stored = typename B::Activation;
  using Real = typename B::Real;
  using Rule = decltype(rule_of(std::declval<Loss>(), nullptr, 1));
  using Rows = bodies::OverRows<Rule, Target, Stored, Real>;

 public:
  LossScorer(B& backend, Loss loss) : backend_(backend), loss_(std::move(loss)) {
    if constexpr (requires { loss_.table(); }) {
      const std::span<const float> table = loss_.table();
      if (table.empty()) return;
      table_ = backend.allocate(bytes_of<float>(std::ssize(table)));
      backend.copy(table_.data(), table.data(), table_.bytes());
    }
  }

  void weigh(const Dims& output, const At& at, std::byte* scratch) override {
    const bool vary = at.padding || requires(Rule rule, Target target) { rule.weight(target); };
    const Rows all = rows(output, at);
    backend_.reduce(vary ? all.rows : 1, 1, bodies::WeighRows<Rows, Real>{all, vary}, scratch);
  }

  void score(const Dims& output, const At& at, std::byte* scratch) override {
    const Rows all = rows(output, at);
    backend_.reduce(all.rows, 1, bodies::ScoreRows<Rows, Row<typename B::HostLanes, Stored, Real>>{all}, scratch);
  }

 private:
  Rows rows(const Dims& output, const At& at) const {
    const int size = PerElement<Loss> ? 1 : static_cast<int>(output.without_front().channels());
    if (at.padding && at.padding.stride < size) {
      throw Error(
          "the loss scores the output's last axis, along which input {} is padded: write the loss as a function, in "
          "which log_softmax and sum leave the padding out",
          at.padding.input);
    }
    constexpr Index typical_rows = 64;  // of a sample
    const Index rows = output.size() / size;
    return {{},
            at,
            rule_of(loss_, table_.data<float>(), size),
            static_cast<int>(rows),
            size,
            at.has_dynamic_rows ? output[0] * typical_rows : rows};
  }

  B& backend_;
  Loss loss_;
  Buffer table_;
};

}  // namespace lockstep
