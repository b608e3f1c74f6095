// A network made ready to run on one back end, for one shape of batch and one mode.
#pragma once

#include <limits>

#include "lockstep/runtime/kernel_makers.hpp"

namespace lockstep {

enum class Mode {
  inference,
  training,
  differentiation,  ///< training, with the gradients of the inputs too
};

struct ProgramKey {
  Index batch = 0;
  Array<Dims, ops::max_inputs> shapes{};
  Mode mode = Mode::inference;
  std::string_view output{};  ///< a layer's name, or empty for the network's output
  bool shares_norms = false;

  bool operator==(const ProgramKey&) const = default;
};

namespace bodies {
template <class Lanes, class Stored>
struct Accumulate {
  Stored* total;
  const Stored* part;
  Index size;

  constexpr void operator()(Index item) const {
    const Index first = item * Lanes::width;
    const int count = ops::lanes_at<Lanes>(first, size);
    Lanes::store(total + first, Lanes::load(total + first, count) + Lanes::load(part + first, count), count);
  }
};
}  // namespace bodies

template <class B>
class Program {
  using Stored = typename B::Activation;

 public:
  Program(B& backend, const KernelMakers<B>& makers, graph::Graph graph, const ProgramKey& key)
      : backend_(backend), graph_(std::move(graph)), key_(key) {
    result_ = key.output.empty() ? graph_.output : graph_.named.find(key.output)->second;
    steps_ = graph::make_steps(graph_, result_, B::fuses);
    const bool training = key.mode != Mode::inference;
    graph::Plan::Request request{key.batch, sizeof(Stored), training ? 0 : bytes_of<float>(output_size()),
                                 std::vector(graph_.nodes.size(), training), B::lag};
    if (key.mode == Mode::training) request.gradients = graph::values_with_gradients(graph_);

    std::vector<graph::Needs> needs;
    for (const graph::Step& step : steps_) {
      check_positions(*step.first);
      const bool has_gradient = !step.first->inputs.empty() && request.gradients.begin()[step.first->inputs[0].id];
      kernels_.push_back(makers.make(backend, {graph_, step, key.batch, training, key.shares_norms, has_gradient}));
      needs.push_back(kernels_.back()->needs());
    }
    plan_ = graph::Plan(steps_, needs, request);
  }

  const ProgramKey& key() const { return key_; }
  Index arena_bytes() const { return plan_.bytes; }
  Dims output_dims() const { return result_.sample_shape().with_front(key_.batch); }
  Index output_size() const { return key_.batch * result_.size(); }

  /// Sets where the arena and the flat buffers lie. A recording of other addresses is forgotten.
  void bind(std::byte* arena, const Addresses<B>& flat) {
    if (arena != arena_ || flat.gradients != flat_.gradients) recordings = {};
    arena_ = arena;
    flat_ = flat;
  }

  Stored* output() const { return at(plan_.output); }
  Stored* output_gradient() const { return at(plan_.output_gradient); }
  /// Room for the output as floats, in inference.
  float* head() const { return as<float>(plan_.arena.address(arena_, plan_.head)); }

  void forward() {
    forward([](const graph::Step& /*step*/, const Addresses<B>& /*at*/) {});
  }

  void forward(auto done) {
    for (std::size_t s = 0; s < steps_.size(); ++s) {
      const Addresses<B> here = addresses(s, &Placement::forward_scratch);
      kernels_[s]->forward(here);
      done(steps_[s], here);
    }
  }

  /// Calls `done(step, addresses)` once each step's work has been issued.
  void backward(auto done) {
    for (std::size_t s = steps_.size(); s-- > 0;) {
      backend_.advance();
      if (!plan_.placements[s].runs_backward()) continue;
      const Addresses<B> here = addresses(s, &Placement::backward_scratch);
      kernels_[s]->backward(here);
      for (const auto& sum : plan_.placements[s].accumulations) {
        backend_.for_each(ceil_div(sum.size, B::Lanes::width),
                          bodies::Accumulate<typename B::Lanes, Stored>{at(sum.total), at(sum.part), sum.size});
      }
      done(steps_[s], here);
    }
    backend_.join();
  }

 private:
  using Placement = graph::Plan::Placement;

  void check_positions(const graph::Node& node) const {
    const Index positions = key_.batch * node.output.folded.size() * node.output.shape.positions();
    if (positions >= std::numeric_limits<int>::max()) {
      throw Error("layer {}: a batch of {} has {} positions, but the limit is 2^31", node.name, key_.batch, positions);
    }
  }

  Stored* at(graph::Arena::Handle handle) const { return as<Stored>(plan_.arena.address(arena_, handle)); }

  Addresses<B> addresses(std::size_t s, graph::Arena::Handle Placement::*scratch) const {
    const Placement& place = plan_.placements[s];
    Addresses<B> result = flat_;
    for (int k = 0; k < ops::max_inputs; ++k) {
      result.inputs[k] = at(place.inputs[k]);
      result.input_gradients[k] = at(place.input_gradients[k]);
    }
    result.output = at(place.output);
    result.output_gradient = at(place.output_gradient);
    result.saved = plan_.arena.address(arena_, place.saved);
    result.scratch = plan_.arena.address(arena_, place.*scratch);
    return result;
  }

  B& backend_;
  graph::Graph graph_;
  ProgramKey key_;
  graph::Value result_;
  std::vector<graph::Step> steps_;
  std::vector<std::unique_ptr<Kernel<B>>> kernels_;
  graph::Plan plan_;
  std::byte* arena_ = nullptr;
  Addresses<B> flat_{};

 public:
  /// For the two kinds of step that a trainer may take. Last, so that they end before the kernels that they replay.
  Array<typename B::Recording, 2> recordings{};
};

}  // namespace lockstep
