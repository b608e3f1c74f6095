// The training step, written once for every back end, loss and optimizer.
#pragma once

#include "lockstep/runtime/executor.hpp"
#include "lockstep/train/learner.hpp"
#include "lockstep/train/steps_in_flight.hpp"

namespace lockstep {

template <class B, class Loss, class Optimizer>
class Replica final : public Learner {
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
    gradients_ = parts_.take(bytes_of<Real>(gradient_size()));
    slots_ = parts_.take(bytes_of<Real>(slots_size()));
    decision_ = parts_.take(sizeof(Decision));
    sums_ = parts_.take(backend_.reduce_bytes(std::numeric_limits<int>::max(), 1));
  }
  ~Replica() override { backend_.drain(); }

  StepResult step(const StepRequest& request) override {
    const double rate = optimizer_.learning_rate * request.rate_factor;
    if (!(rate >= 0 && rate <= std::numeric_limits<float>::max())) {
      throw Error("step {}: the learning rate cannot be {}", request.step + 1, rate);
    }
    Program<B>& program = executor_.program({request.inputs.batch, request.inputs.shapes, Mode::training},
                                            parts_.bytes(), memory_.bytes());
    check_targets(request, program.output_dims());
    const int slot = in_flight_.reserve();
    allocate();
    const ops::StepState state{
        .targets = backend_.stage(slot, 0, request.targets, bytes_of<Target>(request.target_dims.size())),
        .random = Random(request.seed).fork(request.step),
        .learning_rate = rate,
        .report = in_flight_.report(slot)};
    executor_.prepare(program, request.inputs, state, slot, part<Real>(gradients_));

    backend_.replay(program.recording, [&] {
      program.forward();
      score(program);
      program.backward([](const graph::Step&, const Addresses<B>&) {});
      update();
    });
    executor_.weights.changed();
    return in_flight_.launch(request.step);
  }

  void finish() override { in_flight_.finish(); }
  Predictions& predictions() override { return executor_; }

  Index memory_bytes(Index batch, const Array<Dims, ops::max_inputs>& shapes) override {
    return executor_.memory_bytes({batch, shapes, Mode::training}, parts_.bytes());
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

  void check_targets(const StepRequest& request, const Dims& output) const {
    Dims rows;
    for (int axis = 0; axis + 1 < output.rank(); ++axis) rows.push_back(output[axis]);
    detail::check_extents("the targets", request.target_dims, rows);
    if (!backend_.host_can_read(request.targets)) return;
    loss_.check({static_cast<const Target*>(request.targets), static_cast<std::size_t>(rows.size())},
                output.channels());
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

  void update() {
    using Lanes = typename B::Lanes;
    // A core does best on a long run of memory, and a GPU's threads on neighbouring registers.
    constexpr int item = B::on_host ? graph::FlatLayout::alignment : Lanes::width;
    Real *values = executor_.weights.values(), *gradients = part<Real>(gradients_);
    const bodies::Decide<Optimizer, Lanes, Real, item> decide{
        {}, optimizer_, layout_, B::loss_scale != 1, values, gradients, executor_.state(), part<Decision>(decision_)};
    backend_.reduce(static_cast<int>(gradient_size() / item), 1, decide, part<std::byte>(sums_));
    backend_.for_each(layout_.changing / Lanes::width,
                      bodies::Update<Optimizer, Lanes, Stored, Real>{layout_, static_cast<float>(optimizer_.l2), values,
                                                                     executor_.weights.rounded(), gradients,
                                                                     part<Real>(slots_), part<Decision>(decision_)});
  }

  Executor<B> executor_;
  B& backend_ = executor_.backend;
  graph::FlatLayout layout_;
  Loss loss_;
  Optimizer optimizer_;
  Partition parts_;
  Index gradients_, slots_, decision_, sums_;  // offsets in `memory_`
  Buffer memory_;
  StepsInFlight<B> in_flight_{backend_};
};

}  // namespace lockstep
