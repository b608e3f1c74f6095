// The training step, written once for every back end, loss and optimizer.
#pragma once

#include "lockstep/optim/update.hpp"
#include "lockstep/runtime/executor.hpp"
#include "lockstep/step/learner.hpp"
#include "lockstep/step/objective.hpp"
#include "lockstep/step/steps_in_flight.hpp"

namespace lockstep {

template <class B>
class DeviceReplica final : public Replica {
  using Real = typename B::Real;
  using Stored = typename B::Activation;

 public:
  /// `options(backend)` says how it takes part in a job.
  DeviceReplica(const auto& device, const Model& model, const Recipe& recipe, const Makers<B>& makers,
                const std::function<ReplicaOptions(B&)>& options)
      : executor_(device, model, makers.kernels),
        layout_(model.weights->layout()),
        description_(recipe.description()),
        objective_(backend_, recipe.losses, makers, model.graph()),
        first_outputs_(first_outputs(recipe.losses, model.graph().outputs.size())),
        update_(backend_, recipe.optimizers, makers.updater, *model.weights, parts_),
        gradients_(parts_.take(bytes_of<Real>(layout_.changing + bodies::metrics_size))),
        slots_(parts_.take(bytes_of<Real>(slots_size()))),
        decision_(parts_.take(sizeof(bodies::Decision))),
        sums_(parts_.take(backend_.reduce_bytes(std::numeric_limits<int>::max(), 1))) {
    if (options) options_ = options(backend_);
    options_.combining.accumulate = std::max(options_.combining.accumulate, recipe.optimizers.accumulate);
    if (options_.collective || period() > 1)
      reducer_.emplace(backend_, options_.collective.get(), options_.combining, layout_, parts_);
    executor_.sharers = options_.sharers;
    executor_.with_losses = [this](graph::Graph graph, Index whole, unsigned padded) {
      return add_losses(std::move(graph), objective_.terms(), whole, padded);
    };
    std::vector<std::string> names;
    for (const LossTerm& term : recipe.losses) {
      names.push_back(term.name), loss_weights_.push_back(static_cast<float>(term.weight));
      has_function_loss_ |= static_cast<bool>(term.lower);
    }
    in_flight_.reporting = options_.reporting;
    in_flight_.loss_names = std::make_shared<const std::vector<std::string>>(std::move(names));
  }

  ~DeviceReplica() override { backend_.drain(); }

  void check(const StepRequest& request) override {
    update_.check(request.rate_factor, request.step);
    const std::vector<Dims>& outputs = executor_.admit(request.inputs, Mode::training);
    for_each_targets(request, [&](int t, const LossTerm& term, const Targets& targets) {
      term.check(targets, outputs.data()[first_outputs_.data()[t]].with_front(request.inputs.batch),
                 backend_.host_can_read(targets.data.data()));
    });
  }

  void reserve() override { in_flight_.reserve(); }

  StepResult issue(const StepRequest& request, const StepRole& role) override {
    const Index batch = request.inputs.batch, whole = std::max(request.share.total, batch);
    ProgramKey own = key(batch, request.inputs.shapes, whole, role.synchronises_norms);
    own.padded = request.inputs.padded();
    Program<B>& program = executor_.program(own, parts_.bytes(), memory_.bytes());
    const int slot = in_flight_.reserve();
    allocate();
    hold_average(false);
    const double share = role.is_blank ? 0 : static_cast<double>(batch) / static_cast<double>(whole);
    ops::StepState state{.random = Random(request.seed).fork(request.step),
                         .first_sample = request.share.first,
                         .whole_batch = whole,
                         .period_samples = role.period_samples,
                         .metric_share = share,
                         .share = updates_alone() ? std::ceil(share) : share,
                         .rate_factor = request.rate_factor,
                         .report = in_flight_.report(slot)};
    for_each_targets(request, [&](int t, const LossTerm& term, const Targets& targets) {
      state.inputs[ops::max_inputs + t].data =
          backend_.stage(slot, t, targets.data.data(), term.target_bytes * targets.dims.size());
    });
    executor_.prepare(program, request.inputs, state, slot, part<Real>(gradients_), options_.collective.get());
    backend_.replay(program.recordings[role.ends_period], [&] {
      program.forward();
      objective_.run(program, part<Real>(gradients_) + layout_.changing, executor_.state(), &counters()->loss_scale,
                     updates_alone() ? nullptr : options_.collective.get(), part<std::byte>(sums_));
      backward(program, role.ends_period);
      update_.run(addresses(), memory_.data(), part<std::byte>(sums_), role.ends_period || updates_alone(),
                  loss_weights_);
      if (role.ends_period && updates_alone()) average();
    });
    executor_.weights.changed();
    executor_.fetch_state(request.inputs);
    return in_flight_.launch(request.step);
  }

  void poll() override {
    if constexpr (B::synchronous) in_flight_.finish();
  }
  void finish() override { in_flight_.finish(); }

  Index period() const override { return options_.combining.period(); }
  Weights& weights() override { return *executor_.model.weights; }
  Predictions& predictions() override { return executor_; }

  void sum(std::span<double> numbers) override {
    const Index bytes = bytes_of<double>(std::ssize(numbers));
    if (message_.bytes() < bytes) message_ = backend_.allocate(bytes);
    backend_.copy(message_.data(), numbers.data(), bytes);
    options_.collective->sum(Message::of(message_.data<double>(), std::ssize(numbers)));
    backend_.copy(numbers.data(), message_.data(), bytes);
    if (message_.bytes() > kept_message_bytes) message_ = {};
  }

  Index memory_bytes(Index batch, const Shapes& shapes) override {
    return executor_.memory_bytes(key(batch, shapes, batch * options_.replicas, false), parts_.bytes()) *
           (B::shares_host_memory ? options_.sharers.replicas : 1);
  }
  void require_memory(Index batch, const Shapes& shapes) override {
    executor_.program(key(batch, shapes, batch * options_.replicas, false), parts_.bytes(), memory_.bytes());
  }

  OptimizerState optimizer_state() override {
    allocate();
    OptimizerState state{update_.name(*executor_.model.weights),
                         {},
                         update_.slots(),
                         download<float>(backend_, part<Real>(slots_), slots_size())};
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
    std::vector<float> values = download<float>(backend_, part<Real>(gradients_), layout_.trained);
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

  bool updates_alone() const { return options_.combining.average_every > 0; }

  /// A whole batch of one sample has nothing to synchronise.
  ProgramKey key(Index batch, const Shapes& shapes, Index whole, bool synchronises_norms) const {
    const bool shares_batch = has_function_loss_ && options_.replicas > 1 && !updates_alone();
    return {.batch = batch,
            .shapes = shapes,
            .mode = Mode::training,
            .synchronises_norms = synchronises_norms && whole > 1,
            .shared_batch = shares_batch ? whole : 0};
  }

  /// Calls `visit(number, term, targets)` for each loss that takes targets.
  void for_each_targets(const StepRequest& request, auto visit) const {
    const auto wanted = std::ranges::count_if(objective_.terms(), &LossTerm::target_bytes);
    if (request.target_count != wanted && (request.target_count != 1 || wanted == 0)) {
      throw Error("the losses take {} batches of targets, not {}", wanted, request.target_count);
    }
    for (int t = 0, taken = 0; const LossTerm& term : objective_.terms()) {
      if (term.target_bytes > 0) visit(t, term, request.targets[taken++ % request.target_count]);
      ++t;
    }
  }

  void backward(Program<B>& program, bool ends_period) {
    if (reducer_) reducer_->begin(memory_.data(), part<Real>(gradients_), executor_.state(), ends_period);
    program.backward([&](const graph::Launch& launch, const graph::NodeGroup& /*group*/, const Addresses<B>& /*at*/) {
      if (reducer_) reducer_->ready_from(launch.unfinished_weights);
    });
    if (reducer_) reducer_->finish();
  }

  void average() {
    if (!reducer_) return;
    reducer_->average(executor_.weights.values(), layout_.changing, options_.replicas);
    reducer_->average(part<Real>(slots_), slots_size(), options_.replicas);
    round_weights();
  }

  void round_weights() {
    if constexpr (!std::same_as<Stored, Real>) {
      convert(backend_, executor_.weights.values(), executor_.weights.rounded(), layout_.trained);
    }
  }

  ReplicaOptions options_;  // first, so that the collective outlives the work that uses it
  Executor<B> executor_;
  B& backend_ = executor_.backend;
  graph::FlatLayout layout_;
  std::string description_;
  Partition parts_;
  Objective<B> objective_;
  std::vector<int> first_outputs_;  // that each loss reads
  std::vector<float> loss_weights_;
  bool has_function_loss_ = false;
  Update<B> update_;
  Index gradients_, slots_, decision_, sums_;  // offsets in `memory_`
  Buffer memory_, message_;
  std::uint64_t held_version_ = 0;  // of the weights when the average took their place; else 0
  std::optional<GradientReducer<B>> reducer_;
  StepsInFlight<B> in_flight_{backend_};
};

template <class Device>
std::unique_ptr<Replica> make_replica(const Device& device, const Model& model, const Recipe& recipe,
                                      Makers<typename Device::Backend> makers,
                                      const std::function<ReplicaOptions(typename Device::Backend&)>& options = {}) {
  using B = typename Device::Backend;
  if constexpr (is_prebuilt<B>) {
    if (!makers.scorer) makers.use_losses(BuiltInLosses{});
    if (!makers.updater) makers.use_optimizers(BuiltInOptimizers{});
  }
  return std::make_unique<DeviceReplica<B>>(device, model, recipe, makers, options);
}

/// Trains on one device.
template <class Device>
std::unique_ptr<Learner> make_learner(const Device& device, const Model& model, const Recipe& recipe,
                                      const Makers<typename Device::Backend>& makers) {
  return std::make_unique<Learner>(make_replica(device, model, recipe, makers));
}

}  // namespace lockstep
