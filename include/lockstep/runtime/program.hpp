// A network made ready to run on one back end, for one shape of batch and one mode.
#pragma once

#include <chrono>
#include <limits>

#include "lockstep/graph/padding.hpp"
#include "lockstep/runtime/kernel_makers.hpp"
#include "lockstep/runtime/profile.hpp"
#include "lockstep/runtime/program_key.hpp"

namespace lockstep {

template <class B>
class Program {
  using Stored = typename B::Activation;
  using Real = typename B::Real;
  using Launch = graph::Launch;

 public:
  Program(B& backend, const KernelMakers<B>& makers, graph::Graph graph, ProgramKey key)
      : backend_(backend),
        graph_(std::move(graph)),
        key_(std::move(key)),
        padding_(graph::follow_lengths(graph_, key_.padded)),
        groups_(graph::group_nodes(graph_, key_.batch, B::fusion)),
        seconds_(groups_.size()) {
    const bool training = key_.mode != Mode::inference;
    if (key_.mode == Mode::training && padding_.has_output_with_several)
      throw Error("a loss cannot take the mean over several padded axes: reduce them in a loss written as a function");
    if (training) gradients_ = graph::values_with_gradients(graph_, key_.mode == Mode::differentiation);
    std::vector<graph::Needs> needs;
    for (const graph::NodeGroup& group : groups_) {
      check_size(group.first());
      kernels_.push_back(makers.make(
          backend, {graph_, group, key_.batch, training, key_.synchronises_norms, key_.shared_batch > 0, gradients_}));
      needs.push_back(kernels_.back()->needs());
    }
    plan_ = graph::plan_memory(graph_, groups_, needs, {key_.batch, sizeof(Stored), sizeof(Real), gradients_, B::lag});
  }

  const ProgramKey& key() const { return key_; }
  Index arena_bytes() const { return plan_.bytes; }

  /// Sets where the arena and the flat buffers lie. A recording of other addresses is forgotten.
  /// `ran_last` says that no other program has used the arena since this one.
  void bind(std::byte* arena, const Addresses<B>& flat, bool ran_last) {
    if (arena != arena_ || flat.gradients != flat_.gradients) recordings = {};
    const bool kept_is_current = flat_.kept_is_current && ran_last && flat.version == flat_.version;
    arena_ = arena;
    flat_ = flat;
    flat_.kept_is_current = kept_is_current;
  }

  struct Output {
    Dims dims;  ///< with the batch in front
    Stored* values;
    Stored* gradient;  ///< in training, for a loss to write
    float* floats;     ///< in inference, room for the values as floats
    ops::PaddedAxis padding;
  };

  std::size_t output_count() const { return graph_.outputs.size(); }
  Dims output_dims(std::size_t k = 0) const { return graph_.outputs.at(k).sample_shape().with_front(key_.batch); }
  Output output(std::size_t k = 0) const {
    return {output_dims(k), at(plan_.outputs[k]), at(plan_.heads[k]), at<float>(plan_.heads[k]), padding_.outputs[k]};
  }

  void forward() {
    forward([](const graph::NodeGroup& /*group*/, const Addresses<B>& /*at*/) {});
  }

  void forward(auto done) {
    for (const Launch& launch : plan_.forward) {
      const bool borrowed = borrow_input(launch);
      const Addresses<B> here = addresses(launch);
      const auto start = Clock::now();
      if (!borrowed) kernels_[launch.group]->forward(here);
      seconds_[launch.group].forward += since(start);
      done(groups_[launch.group], here);
    }
    flat_.kept_is_current = true;
    ++runs_;
  }

  /// Calls `done(launch, group, addresses)` once the work of each group's backward pass has been issued.
  void backward(auto done) {
    add_up(plan_.head_accumulations);
    for (const Launch& launch : plan_.backward) {
      backend_.advance();
      const Addresses<B> here = addresses(launch);
      const auto start = Clock::now();
      Kernel<B>& kernel = *kernels_[launch.group];
      if (launch.kind == Launch::Kind::forward) kernel.forward(here);
      if (launch.kind == Launch::Kind::repeat_output) kernel.repeat_output(here);
      if (launch.kind == Launch::Kind::backward) differentiate(kernel, launch, here);
      seconds_[launch.group].backward += since(start);
      if (launch.kind == Launch::Kind::backward) done(launch, groups_[launch.group], here);
    }
    backend_.join();
  }

  /// Covers the runs since the last call.
  Profile take_profile() {
    Profile profile{key_.batch, key_.mode != Mode::inference, std::exchange(runs_, 0), arena_bytes()};
    const auto runs = static_cast<double>(std::max<Index>(profile.runs, 1));
    for (std::size_t g = 0; g < groups_.size(); ++g) {
      KernelProfile& line = profile.kernels.emplace_back(describe(groups_[g], key_.batch, gradients_));
      const graph::Needs needs = kernels_[g]->needs();
      line.algorithm = groups_[g].is_alias ? "no copy" : kernels_[g]->name();
      line.bytes = groups_[g].is_alias ? 0
                                       : bytes_of<Stored>(groups_[g].output().elements(key_.batch)) +
                                             needs.saved_bytes + needs.kept_bytes;
      line.forward_seconds = std::exchange(seconds_[g].forward, 0) / runs;
      line.backward_seconds = std::exchange(seconds_[g].backward, 0) / runs;
    }
    return profile;
  }

  const graph::MemoryPlan& plan() const { return plan_; }

 private:
  using Clock = std::chrono::steady_clock;
  struct Seconds {
    double forward = 0, backward = 0;
  };
  struct Borrowed {
    graph::Arena::Slot slot;
    Stored* data;  // null if the input is not borrowed
  };

  /// An asynchronous back end has only issued its work by now.
  static double since(Clock::time_point start) {
    return B::synchronous ? std::chrono::duration<double>(Clock::now() - start).count() : 0;
  }

  /// Where it can, the back end reads a caller's floats where they lie. No kernel writes to its inputs.
  bool borrow_input([[maybe_unused]] const Launch& launch) {
    if constexpr (B::shares_host_memory && std::same_as<Stored, float>) {
      const auto* input = groups_[launch.group].first().template as<ops::Input>();
      if (!input || input->slot >= ops::max_inputs) return false;
      const ops::InputSource& source = flat_.state->inputs[input->slot];
      const bool is_floats = !source.is_bytes && input->element == ops::Element::real;
      borrowed_[input->slot] = {launch.output,
                                is_floats ? static_cast<float*>(const_cast<void*>(source.data)) : nullptr};
      return is_floats;
    } else {
      return false;
    }
  }

  /// Kernels count positions and registers in `int`.
  void check_size(const graph::Node& node) const {
    const Index positions = node.output.rows(key_.batch) * node.output.shape.positions();
    if (positions >= std::numeric_limits<int>::max()) {
      throw Error("layer {}: a batch of {} has {} positions, but the limit is 2^31", node.name, key_.batch, positions);
    }
  }

  template <class T = Stored>
  T* at(graph::Arena::Slot slot) const {
    for (const Borrowed& input : borrowed_) {
      if (input.data && input.slot == slot) return reinterpret_cast<T*>(input.data);
    }
    return as<T>(plan_.arena.address(arena_, slot));
  }

  /// Valid until the next call.
  Addresses<B> addresses(const Launch& launch) {
    inputs_.clear(), partial_gradients_.clear();
    input_gradients_.assign(launch.inputs.size(), nullptr);
    for (const graph::Arena::Slot slot : launch.inputs) inputs_.push_back(at(slot));
    for (std::size_t k = 0; k < launch.input_gradients.size(); ++k) input_gradients_[k] = at(launch.input_gradients[k]);
    for (const auto& each : launch.partial_gradients)
      partial_gradients_.push_back({&graph_.variable(each.variable), at<Real>(each.part)});
    Addresses<B> result = flat_;
    result.inputs = inputs_.data();
    result.input_gradients = input_gradients_.data();
    result.partial_gradients = partial_gradients_;
    result.output = at(launch.output);
    result.output_gradient = at(launch.output_gradient);
    result.saved = plan_.arena.address(arena_, launch.saved);
    result.scratch = plan_.arena.address(arena_, launch.scratch);
    result.kept = plan_.arena.address(arena_, launch.kept);
    result.adds_to_input_gradient = launch.adds_to_input_gradient;
    return result;
  }

  void add_up(const std::vector<Launch::Accumulation>& sums) {
    for (const auto& sum : sums) accumulate(backend_, at(sum.part), at(sum.total), sum.size);
  }

  void differentiate(Kernel<B>& kernel, const Launch& launch, const Addresses<B>& here) {
    for (const graph::Arena::Slot slot : launch.cleared)
      clear(backend_, at<Real>(slot), plan_.arena[slot].bytes / bytes_of<Real>(1));
    kernel.backward(here);
    add_up(launch.accumulations);
    if (!launch.partial_gradients.empty()) backend_.join();  // a weight's gradient may be under way on another stream
    for (const auto& [v, part, factor] : launch.partial_gradients) {
      accumulate(backend_, at<Real>(part), flat_.gradients + graph_.variable(v).offset, graph_.variable(v).size(),
                 factor);
    }
  }

  B& backend_;
  graph::Graph graph_;
  ProgramKey key_;
  graph::Padding padding_;
  std::vector<graph::NodeGroup> groups_;
  std::vector<Seconds> seconds_;
  std::vector<bool> gradients_;
  std::vector<KernelPointer<B>> kernels_;
  graph::MemoryPlan plan_;
  std::byte* arena_ = nullptr;
  Addresses<B> flat_{};
  Array<Borrowed, ops::max_inputs> borrowed_{};
  // What `addresses` points into.
  std::vector<const Stored*> inputs_;
  std::vector<Stored*> input_gradients_;
  std::vector<typename Addresses<B>::PartialGradient> partial_gradients_;
  Index runs_ = 0;

 public:
  /// One for a step that updates the weights, and one for a step that only accumulates. Last, so that they end before
  /// the kernels that they replay.
  Array<typename B::Recording, 2> recordings{};
};

}  // namespace lockstep
