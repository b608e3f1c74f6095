// The training step, written once for every back end, loss and optimizer.
#pragma once

#include "lockstep/runtime/executor.hpp"
#include "lockstep/train/member.hpp"
#include "lockstep/train/steps_in_flight.hpp"
#include "lockstep/train/update.hpp"

namespace lockstep {

template <class B>
class Replica final : public Member {
  using Real = typename B::Real;
  using Stored = typename B::Activation;

 public:
  Replica(const auto& device, const Model& model, const Recipe& recipe, const Makers<B>& makers)
      : executor_(device, model, makers.kernels),
        layout_(model.weights->layout()),
        description_(recipe.description()),
        scorer_(makers.scorer(backend_, recipe.loss)),
        update_(backend_, recipe.update, makers, *model.weights, parts_),
        gradients_(parts_.take(bytes_of<Real>(layout_.changing + bodies::metrics_size))),
        slots_(parts_.take(bytes_of<Real>(slots_size()))),
        decision_(parts_.take(sizeof(bodies::Decision))),
        sums_(parts_.take(backend_.reduce_bytes(std::numeric_limits<int>::max(), 1))) {}
  ~Replica() override { backend_.drain(); }

  /// Before the first step.
  void join(const std::function<Membership(B&)>& membership) {
    job_ = membership(backend_);
    in_flight_.reporting = job_.reporting;
    combiner_ = std::make_unique<Combiner<B>>(backend_, *job_.exchange, job_.combining, layout_, parts_);
  }

  void check(const StepRequest& request) override {
    update_.check(request.rate_factor, request.step);
    scorer_->check(request.targets, request.target_dims, executor_.admit(request.inputs));
  }

  void reserve() override { in_flight_.reserve(); }

  StepResult issue(const Turn& turn) override {
    const StepRequest& request = turn.request;
    const Index batch = request.inputs.batch, whole = std::max(request.share.total, batch);
    Program<B>& program = executor_.program(key(batch, request.inputs.shapes, whole), parts_.bytes(), memory_.bytes());
    const int slot = in_flight_.reserve();
    allocate();
    hold_average(false);
    const double share = turn.stands_in ? 0 : static_cast<double>(batch) / static_cast<double>(whole);
    const ops::StepState state{
        .targets = backend_.stage(slot, 0, request.targets.data(), target_bytes() * request.target_dims.size()),
        .random = Random(request.seed).fork(request.step),
        .first_sample = request.share.first,
        .whole_batch = whole,
        .period_samples = turn.period_samples,
        .metric_share = share,
        .share = updates_alone() ? std::ceil(share) : share,
        .rate_factor = request.rate_factor,
        .report = in_flight_.report(slot)};
    executor_.prepare(program, request.inputs, state, slot, part<Real>(gradients_), job_.exchange.get());

    backend_.replay(program.recordings[turn.closes], [&] {
      program.forward();
      scorer_->score(program.output_dims(),
                     {program.output(), program.output_gradient(), part<Real>(gradients_) + layout_.changing,
                      executor_.state(), counters()},
                     part<std::byte>(sums_));
      backward(program, turn.closes);
      update_.run(addresses(), memory_.data(), part<std::byte>(sums_), turn.closes || updates_alone());
      if (turn.closes && updates_alone()) average();
    });
    executor_.weights.changed();
    executor_.fetch_state(request.inputs);
    return in_flight_.launch(request.step);
  }

  void settle() override {
    if constexpr (B::on_host) in_flight_.finish();
  }

  void sum(const Message& message) override {
    if (message_.bytes() < message.bytes()) message_ = backend_.allocate(message.bytes());
    backend_.copy(message_.data(), message.data, message.bytes());
    job_.exchange->sum({message_.data(), message.count, message.type});
    backend_.copy(message.data, message_.data(), message.bytes());
    if (message_.bytes() > kept_message_bytes) message_ = {};
  }

  Index target_bytes() const override { return scorer_->target_bytes(); }
  bool on_host() const override { return B::on_host; }
  void finish() override { in_flight_.finish(); }
  Predictions& predictions() override { return executor_; }

  Index memory_bytes(Index batch, const Array<Dims, ops::max_inputs>& shapes) override {
    return executor_.memory_bytes(key(batch, shapes, batch * job_.replicas), parts_.bytes());
  }

  OptimizerState optimizer_state() override {
    allocate();
    OptimizerState state{update_.name(*executor_.model.weights), {}, update_.slots(), download(slots_, slots_size())};
    backend_.copy(&state.counters, counters(), sizeof state.counters);
    return state;
  }

  void restore(const OptimizerState& state) override {
    backend_.drain();
    held_version_ = 0;
    memory_ = {};  // with it go any gradients that were being accumulated
    allocate();
    UpdateCounters restored = state.counters;
    // A loss scale carries over only between devices that both use one.
    if (B::loss_scale == 1 || restored.loss_scale == 1) restored = {restored.updates, B::loss_scale};
    backend_.copy(counters(), &restored, sizeof restored);
    const std::vector<Real> slots(state.slots.begin(), state.slots.end());
    backend_.copy(part<Real>(slots_), slots.data(), bytes_of<Real>(slots_size()));
  }

  void hold_average(bool held) override {
    if (!update_.averages() || !memory_.data() || held == (held_version_ != 0)) return;
    const bool was_set = !held && held_version_ != executor_.model.weights->version();
    executor_.weights.refresh();
    update_.swap_average(addresses(), was_set);
    round_weights();
    executor_.weights.changed();
    held_version_ = held ? executor_.model.weights->version() : 0;
  }

  std::vector<float> gradients() override {
    allocate();
    std::vector<float> values = download(gradients_, layout_.trained);
    bodies::Decision decision{};
    backend_.copy(&decision, part<bodies::Decision>(decision_), sizeof decision);
    for (float& value : values) value *= decision.gain;
    return values;
  }

  std::string description() const override { return description_; }
  double learning_rate() const override { return update_.learning_rate(); }

 private:
  static constexpr Index kept_message_bytes = 1 << 16;

  Index slots_size() const { return update_.slots() * layout_.trained; }
  std::vector<float> download(Index offset, Index size) {
    return executor_.template download<float>(part<Real>(offset), size);
  }
  template <class T>
  T* part(Index offset) const {
    return as<T>(memory_.data(), offset);
  }
  UpdateCounters* counters() const { return &part<bodies::Decision>(decision_)->counters; }
  typename Update<B>::At addresses() const {
    return {layout_,
            executor_.weights.values(),
            executor_.weights.rounded(),
            part<Real>(gradients_),
            part<Real>(slots_),
            executor_.state(),
            part<bodies::Decision>(decision_)};
  }

  void allocate() {
    if (memory_.data()) return;
    memory_ = backend_.allocate(parts_.bytes());
    backend_.for_each(1, bodies::Assign<UpdateCounters>{counters(), {.loss_scale = B::loss_scale}});
  }

  bool updates_alone() const { return job_.combining.average_every > 0; }

  /// A whole batch of one sample has nothing to synchronise.
  ProgramKey key(Index batch, const Array<Dims, ops::max_inputs>& shapes, Index whole) const {
    return {batch, shapes, Mode::training, {}, job_.synchronises_norms && whole > 1};
  }

  void backward(Program<B>& program, bool closes) {
    if (combiner_) combiner_->begin(memory_.data(), part<Real>(gradients_), executor_.state(), closes);
    program.backward([&](const graph::Step& step, const Addresses<B>& /*at*/) {
      if (!combiner_) return;
      Index first = layout_.weights;
      for (const int v : step.variables) first = std::min(first, executor_.model.weights->variables().data()[v].offset);
      combiner_->ready_from(first);
    });
    if (combiner_) combiner_->finish();
  }

  void average() {
    combiner_->average(executor_.weights.values(), layout_.changing, job_.replicas);
    combiner_->average(part<Real>(slots_), slots_size(), job_.replicas);
    round_weights();
  }

  void round_weights() {
    if constexpr (!std::same_as<Stored, Real>) {
      convert(backend_, executor_.weights.values(), executor_.weights.rounded(), layout_.trained);
    }
  }

  Membership job_;  // first, so that the exchange outlives the work that uses it
  Executor<B> executor_;
  B& backend_ = executor_.backend;
  graph::FlatLayout layout_;
  std::string description_;
  Partition parts_;
  std::unique_ptr<Scorer<B>> scorer_;
  Update<B> update_;
  Index gradients_, slots_, decision_, sums_;  // offsets in `memory_`
  Buffer memory_, message_;
  std::uint64_t held_version_ = 0;  // of the weights when the average took their place; else 0
  std::unique_ptr<Combiner<B>> combiner_;
  StepsInFlight<B> in_flight_{backend_};
};

/// With a `membership`, the replica is one of a job's.
template <class Device>
std::unique_ptr<Member> make_member(const Device& device, const Model& model, const Recipe& recipe,
                                    Makers<typename Device::Backend> makers,
                                    const std::function<Membership(typename Device::Backend&)>& membership = {}) {
  using B = typename Device::Backend;
  if constexpr (is_prebuilt<B>) {
    if (!makers.scorer) makers.use_losses(BuiltInLosses{});
    if (!makers.updater) makers.use_optimizers(BuiltInOptimizers{});
  }
  auto replica = std::make_unique<Replica<B>>(device, model, recipe, makers);
  if (membership) replica->join(membership);
  return replica;
}

}  // namespace lockstep
