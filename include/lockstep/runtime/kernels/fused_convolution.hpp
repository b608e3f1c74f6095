// Runs a `graph::FusedConvolution`: the back end's convolution, then the epilogue's passes.
// The convolution's raw output is private to the kernel, and its gradient later takes its place.
#pragma once

#include <optional>

#include "lockstep/graph/repertoire.hpp"
#include "lockstep/ops/epilogue_passes.hpp"
#include "lockstep/runtime/kernel.hpp"
#include "lockstep/runtime/kernels/arrays.hpp"

namespace lockstep {

namespace bodies {
struct ThroughRelu {
  constexpr auto operator()(auto load, const auto* output, const auto* gradient) const {
    return ops::Activation{ops::Activation::Kind::relu}.backward<true>(load(output), load(gradient));
  }
};
}  // namespace bodies

/// Takes the gradient of a kernel's output back through its last ReLU, in place.
template <class B>
void rectify_gradient(B& backend, const Addresses<B>& at, Index size) {
  map_array(backend, at.output, at.output_gradient, size, bodies::ThroughRelu{});
}

template <class B, graph::Repertoire Uses>
class FusedConvolutionKernel final : public Kernel<B> {
  using Stored = typename B::Activation;

 public:
  /// `convolution` is there if the group has one.
  FusedConvolutionKernel(B& backend, const KernelContext& context, std::optional<typename B::Convolution> convolution)
      : backend_(backend),
        graph_(context.graph),
        name_(context.group.first().name),
        fused_(context.group.fused),
        differentiates_(context.differentiates()),
        convolution_(std::move(convolution)) {
    const graph::Value& raw = context.group.first().output;
    const graph::Value& unpooled = fused_.pool ? fused_.pool->inputs[0] : raw;
    positions_ = static_cast<int>(context.rows() * unpooled.shape.positions());
    outputs_ = static_cast<int>(context.rows() * context.group.output().shape.positions());
    a_.channels = static_cast<int>(raw.shape.channels());
    a_.pitch = convolution_ ? convolution_->pitch() : a_.channels;
    if (fused_.before) a_.before = *fused_.before->as<ops::Activation>();
    if (fused_.pool) a_.taps = ops::PoolTaps(fused_.pool->as<ops::MaxPool>()->window);
    if (fused_.norm) {
      a_.norm = *fused_.norm->as<ops::BatchNorm>();
      const bool trains = context.training && !fused_.norm->frozen;
      if (trains && context.synchronises_norms) shared_ = saved_.take(bytes_of<double>(Index{2} * a_.channels + 1));
      if (shared_ != absent || ops::BatchNorm::uses_batch(trains, positions_)) a_.count = positions_;
      if (a_.count > 0) a_.padding = fused_.norm->padding.in_units_of(a_.channels);
    }

    const auto rows_of = [&](int positions) { return saved_.take(bytes_of<Stored>(Index{positions} * a_.pitch)); };
    const bool in_place = B::Convolution::writes_anywhere && !differentiates_ && !fused_.pool;
    if (convolution_) convolution_saved_ = saved_.take(convolution_->needs().saved_bytes);
    if (convolution_ && !in_place) raw_ = rows_of(positions_);
    if (context.training && fused_.pool && fused_.norm) picked_ = rows_of(outputs_);
    if (context.training && fused_.pool && !a_.taps.tiles()) winners_ = rows_of(outputs_);
    for (Index& table : tables_) table = saved_.take(bytes_of<float>(a_.channels));
  }

  std::string name() const override { return convolution_ ? convolution_->name() : std::string(); }

  graph::Needs needs() const override {
    graph::Needs needs = convolution_ ? convolution_->needs() : graph::Needs{.keeps_inputs = true};
    const Index sums = backend_.reduce_bytes(positions_, a_.channels);
    needs.saved_bytes = saved_.bytes();
    needs.forward_scratch_bytes = std::max(needs.forward_scratch_bytes, sums);
    needs.backward_scratch_bytes = std::max(needs.backward_scratch_bytes, sums);
    needs.keeps_output = fused_.add && fused_.after;
    needs.shortcut = fused_.add ? 1 : -1;
    needs.repeats_output = B::repeats_outputs && raw_ != absent && !fused_.add && !fused_.pool;
    return needs;
  }

  void forward(const Addresses<B>& at) override {
    bind(at);
    if (convolution_) convolution_->forward(convolution_addresses(at));
    const bool picks_first = a_.count > 0 && fused_.pool && a_.taps.tiles();
    if (picks_first) {
      run<ops::MeasureAndPick, Uses.norms && Uses.pools>(outputs_, at);
    } else if (a_.count > 0) {
      run<ops::Measure, Uses.norms>(positions_, at);
    }
    share(at, /*forward=*/true);
    fused_.pool && !picks_first ? run<ops::PickAndActivate, Uses.pools>(outputs_, at)
                                : run_unpooled<ops::Activate>(outputs_, at);
  }

  void backward(const Addresses<B>& at) override {
    bind(at);
    // The shortcut takes the same gradient as v.
    if (fused_.add && fused_.after) rectify_gradient(backend_, at, Index{outputs_} * a_.channels);
    if (fused_.add) a_.after = {};
    if (!differentiates_) return;
    if (fused_.norm && !fused_.norm->frozen) run_unpooled<ops::NormGradient, Uses.norms>(outputs_, at);
    if (!a_.raw_gradient) return;
    share(at, /*forward=*/false);
    if (!fused_.pool) {
      run_unpooled<ops::UnpooledGradient>(positions_, at);
    } else if (a_.taps.tiles()) {
      run<ops::TiledGradient, Uses.pools>(outputs_, at);
    } else {
      run<ops::GatheredGradient, Uses.overlaps>(positions_, at);
    }
    if (convolution_) convolution_->backward(convolution_addresses(at));
  }

  void repeat_output(const Addresses<B>& at) override {
    bind(at);
    run_unpooled<ops::Activate>(outputs_, at);
  }

 private:
  static constexpr Index absent = -1;

  const graph::Variable& variable(const graph::Node* node, int v) const {
    return graph_.variable(node->variables.data()[v]);
  }

  void bind(const Addresses<B>& at) {
    const auto saved = [&](Index offset) { return offset == absent ? nullptr : as<Stored>(at.saved, offset); };
    a_.raw_gradient = !convolution_ ? at.input_gradients[0] : raw_ == absent ? at.output : saved(raw_);
    a_.raw = convolution_ ? a_.raw_gradient : at.inputs[0];
    a_.addend = fused_.add ? at.inputs[1] : nullptr;
    if (fused_.after) a_.after = *fused_.after->as<ops::Activation>();
    a_.picked = saved(picked_);
    a_.winners = saved(winners_);
    a_.shared = shared_ == absent ? nullptr : as<double>(at.saved, shared_);
    a_.output = at.output;
    a_.output_gradient = at.output_gradient;
    a_.step = at.state;
    for (int t = 0; float** table : {&a_.mean, &a_.variance, &a_.slope, &a_.offset}) {
      *table = as<float>(at.saved, tables_[t++]);
    }
    if (convolution_ && fused_.convolution->variables.size() > ops::Convolution::bias) {
      a_.bias = at.value(variable(fused_.convolution, ops::Convolution::bias));
      a_.bias_gradient = at.gradient(variable(fused_.convolution, ops::Convolution::bias));
    }
    for (int v = 0; fused_.norm && v < ops::BatchNorm::variable_count; ++v) {
      a_.norm_variables[v] = at.value(variable(fused_.norm, v));
      a_.norm_gradients[v] = at.gradient(variable(fused_.norm, v));
    }
  }

  ConvolutionAddresses<Stored> convolution_addresses(const Addresses<B>& at) const {
    return at.for_convolution(variable(fused_.convolution, ops::Convolution::weight), a_.raw_gradient,
                              convolution_saved_);
  }

  void share(const Addresses<B>& at, bool forward) {
    if (!a_.shared) return;
    at.collective->sum(Message::of(a_.shared, Index{2} * a_.channels + (forward ? 1 : 0)));
    backend_.for_each(a_.channels, ops::AdoptShared<Stored>{a_, forward});
  }

  template <class Body>
  void reduce(int positions, const Addresses<B>& at) {
    Body body{};
    static_cast<ops::EpilogueArguments<Stored>&>(body) = a_;
    backend_.reduce(positions, a_.channels, body, at.scratch);
  }

  template <template <class> class Body, bool Compiled = true, bool Simple = true>
  void run([[maybe_unused]] int positions, [[maybe_unused]] const Addresses<B>& at) {
    using Lanes = typename B::Lanes;
    if constexpr (Compiled) {
      if (a_.channels % Lanes::width == 0)
        return reduce<Body<ops::Epilogue<Lanes, Stored, true, Simple>>>(positions, at);
      if constexpr (Uses.channels % Lanes::width != 0)
        return reduce<Body<ops::Epilogue<Lanes, Stored, false, Simple>>>(positions, at);
    }
    throw Error("layer {} has no kernel: the operations of a network must not depend on its Dynamic extents", name_);
  }

  /// For the passes that may meet any activation.
  template <template <class> class Body, bool Compiled = true>
  void run_unpooled(int positions, const Addresses<B>& at) {
    a_.after.is_simple() ? run<Body, Compiled>(positions, at)
                         : run<Body, Compiled && Uses.activations, false>(positions, at);
  }

  B& backend_;
  const graph::Graph& graph_;
  const std::string& name_;
  graph::FusedConvolution fused_;
  bool differentiates_;
  std::optional<typename B::Convolution> convolution_;
  ops::EpilogueArguments<Stored> a_{};
  int positions_ = 0, outputs_ = 0;  // before and after the pool
  Partition saved_;
  Index convolution_saved_ = 0, raw_ = absent, picked_ = absent, winners_ = absent, shared_ = absent;
  Array<Index, 4> tables_{};
};

}  // namespace lockstep
