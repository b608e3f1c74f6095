// The training step, written once for every back end, loss and optimizer.
#pragma once

#include "lockstep/runtime/executor.hpp"
#include "lockstep/train/member.hpp"
#include "lockstep/train/steps_in_flight.hpp"

namespace lockstep {

template <class B, class Loss, class Optimizer>
class Replica final : public Member {
  using Real = typename B::Real;
  using Stored = typename B::Activation;
  using Target = typename Loss::Target;
  using Decision = bodies::Decision<Optimizer>;

 public:
  Replica(const auto& device, const Model& model, KernelMakers<B> makers, const Loss& loss, const Optimizer& optimizer)
      : executor_(device, model, std::move(makers)),
        layout_(model.weights->layout()),
        loss_(loss),
        optimizer_(optimizer) {
    if (layout_.trained == 0) throw Error("the network has no parameter to train");
    if constexpr (requires { optimizer.check(); }) optimizer.check();
    gradients_ = parts_.take(bytes_of<Real>(gradient_size()));
    slots_ = parts_.take(bytes_of<Real>(slots_size()));
    decision_ = parts_.take(sizeof(Decision));
    sums_ = parts_.take(backend_.reduce_bytes(std::numeric_limits<int>::max(), 1));
  }
  ~Replica() override { backend_.drain(); }

  B& backend() { return backend_; }

  /// Before the first step.
  void join(Membership membership) {
    job_ = std::move(membership);
    in_flight_.reporting = job_.reporting;
    combiner_.emplace(backend_, *job_.exchange, job_.combining, layout_, parts_);
  }

  void check(const StepRequest& request) override {
    if (!(rate(request) >= 0 && rate(request) <= std::numeric_limits<float>::max())) {
      throw Error("step {}: the learning rate cannot be {}", request.step + 1, rate(request));
    }
    const Dims output = executor_.sample_output(request.inputs.shapes).with_front(request.inputs.batch);
    Dims rows;
    for (int axis = 0; axis + 1 < output.rank(); ++axis) rows.push_back(output[axis]);
    detail::check_extents("the targets", request.target_dims, rows);
    if (backend_.host_can_read(request.targets)) {
      loss_.check({static_cast<const Target*>(request.targets), static_cast<std::size_t>(rows.size())},
                  output.channels());
    }
  }

  void reserve() override { in_flight_.reserve(); }

  StepResult issue(const Turn& turn) override {
    const StepRequest& request = turn.request;
    const Index batch = request.inputs.batch, whole = std::max(request.share.total, batch);
    Program<B>& program = executor_.program(key(batch, request.inputs.shapes, whole), parts_.bytes(), memory_.bytes());
    const int slot = in_flight_.reserve();
    allocate();
    const double share = turn.stands_in ? 0 : static_cast<double>(batch) / static_cast<double>(whole);
    const ops::StepState state{
        .targets = backend_.stage(slot, 0, request.targets, bytes_of<Target>(request.target_dims.size())),
        .random = Random(request.seed).fork(request.step),
        .first_sample = request.share.first,
        .whole_batch = whole,
        .period_samples = turn.period_samples,
        .metric_share = share,
        .share = updates_alone() ? std::ceil(share) : share,
        .learning_rate = rate(request),
        .report = in_flight_.report(slot)};
    executor_.prepare(program, request.inputs, state, slot, part<Real>(gradients_), job_.exchange.get());

    backend_.replay(program.recordings[turn.closes], [&] {
      program.forward();
      score(program);
      backward(program, turn.closes);
      update(turn.closes || updates_alone());
      if (turn.closes && updates_alone()) average();
    });
    executor_.weights.changed();
    return in_flight_.launch(request.step);
  }

  void settle() override {
    if constexpr (B::on_host) in_flight_.finish();
  }

  void sum(const Message& message) override {
    const Buffer copy = backend_.allocate(message.bytes());
    backend_.copy(copy.data(), message.data, message.bytes());
    job_.exchange->sum({copy.data(), message.count, message.type});
    backend_.copy(message.data, copy.data(), message.bytes());
  }

  Index target_bytes() const override { return sizeof(Target); }
  bool on_host() const override { return B::on_host; }
  void finish() override { in_flight_.finish(); }
  Predictions& predictions() override { return executor_; }

  Index memory_bytes(Index batch, const Array<Dims, ops::max_inputs>& shapes) override {
    return executor_.memory_bytes(key(batch, shapes, batch * job_.replicas), parts_.bytes());
  }

  OptimizerState optimizer_state() override {
    allocate();
    OptimizerState state{std::string(Optimizer::name), {}, Optimizer::slots};
    backend_.copy(&state.counters, counters(), sizeof state.counters);
    std::vector<Real> slots(static_cast<std::size_t>(slots_size()));
    backend_.copy(slots.data(), part<Real>(slots_), bytes_of<Real>(slots_size()));
    state.slots.assign(slots.begin(), slots.end());
    return state;
  }

  void restore(const OptimizerState& state) override {
    backend_.drain();
    memory_ = {};  // with it go any gradients that were being accumulated
    allocate();
    UpdateCounters restored = state.counters;
    // A loss scale carries over only between devices that both use one.
    if (B::loss_scale == 1 || restored.loss_scale == 1) restored = {restored.updates, B::loss_scale};
    backend_.copy(counters(), &restored, sizeof restored);
    const std::vector<Real> slots(state.slots.begin(), state.slots.end());
    backend_.copy(part<Real>(slots_), slots.data(), bytes_of<Real>(slots_size()));
  }

 private:
  Index gradient_size() const { return layout_.changing + bodies::metrics_size; }
  Index slots_size() const { return Optimizer::slots * layout_.trained; }
  template <class T>
  T* part(Index offset) const {
    return as<T>(memory_.data(), offset);
  }
  UpdateCounters* counters() const { return &part<Decision>(decision_)->counters; }

  void allocate() {
    if (memory_.data()) return;
    memory_ = backend_.allocate(parts_.bytes());
    backend_.for_each(1, bodies::Assign<UpdateCounters>{counters(), {.loss_scale = B::loss_scale}});
  }

  double rate(const StepRequest& request) const { return optimizer_.learning_rate * request.rate_factor; }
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
    if (!combiner_) return;
    Real* values = executor_.weights.values();
    combiner_->average(values, layout_.changing, job_.replicas);
    combiner_->average(part<Real>(slots_), slots_size(), job_.replicas);
    if constexpr (!std::same_as<Stored, Real>) convert(backend_, values, executor_.weights.rounded(), layout_.trained);
  }

  void score(const Program<B>& program) {
    const Dims output = program.output_dims();
    const auto rows = static_cast<int>(output.positions());
    const bodies::ScoreRows<Loss, Stored, Real> body{{},
                                                     loss_,
                                                     rows,
                                                     static_cast<int>(output.channels()),
                                                     program.output(),
                                                     program.output_gradient(),
                                                     part<Real>(gradients_) + layout_.changing,
                                                     executor_.state(),
                                                     counters()};
    backend_.reduce(rows, 1, body, part<std::byte>(sums_));
  }

  void update(bool updates) {
    using Lanes = typename B::Lanes;
    // A core does best on a long run of memory, and a GPU's threads on neighbouring registers.
    constexpr int item = B::on_host ? graph::FlatLayout::alignment : Lanes::width;
    Real *values = executor_.weights.values(), *gradients = part<Real>(gradients_);
    const bodies::Decide<Optimizer, Lanes, Real, item> decide{
        {},     optimizer_, layout_,           B::loss_scale != 1,       updates,
        values, gradients,  executor_.state(), part<Decision>(decision_)};
    backend_.reduce(static_cast<int>(gradient_size() / item), 1, decide, part<std::byte>(sums_));
    if (!updates) return;
    backend_.for_each(layout_.changing / Lanes::width,
                      bodies::Update<Optimizer, Lanes, Stored, Real>{layout_, static_cast<float>(optimizer_.l2), values,
                                                                     executor_.weights.rounded(), gradients,
                                                                     part<Real>(slots_), part<Decision>(decision_)});
  }

  Membership job_;  // first, so that the exchange outlives the work that uses it
  Executor<B> executor_;
  B& backend_ = executor_.backend;
  graph::FlatLayout layout_;
  Loss loss_;
  Optimizer optimizer_;
  Partition parts_;
  Index gradients_, slots_, decision_, sums_;  // offsets in `memory_`
  Buffer memory_;
  std::optional<Combiner<B>> combiner_;
  StepsInFlight<B> in_flight_{backend_};
};

}  // namespace lockstep
