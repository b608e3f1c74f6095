// What runs one group of a graph's nodes, and what a back end must offer for kernels to be built on it.
#pragma once

#include <memory>

#include "lockstep/graph/memory_plan.hpp"
#include "lockstep/ops/convolution.hpp"
#include "lockstep/runtime/collective.hpp"

namespace lockstep {

/// Memory, and ways to run constexpr bodies. runtime/host_backend.hpp documents each member.
template <class B>
concept Backend = requires(B backend, Index count, int slot, void* address) {
  typename B::Real;
  typename B::Activation;
  typename B::Lanes;
  typename B::HostLanes;
  typename B::Recording;
  { B::fusion } -> std::convertible_to<graph::FusionRules>;
  { backend.allocate(count) } -> std::same_as<Buffer>;
  { backend.stage(slot, slot, address, count) } -> std::same_as<const void*>;
  backend.copy(address, address, count);
  backend.mark(slot);
  backend.wait(slot);
};

/// All that a kernel is made from.
struct KernelContext {
  const graph::Graph& graph;
  const graph::NodeGroup& group;
  Index batch;
  bool training;
  bool synchronises_norms;             ///< batch norms take their statistics over all replicas
  bool shares_batch;                   ///< a loss sees the samples of all replicas
  const std::vector<bool>& gradients;  ///< whether each node's output has one; empty in inference

  Index rows() const { return group.output().rows(batch); }
  bool has_gradient(std::size_t input) const {
    return training && input < group.inputs.size() && gradients.begin()[group.inputs[input].id];
  }
  /// Whether a backward pass has more to do here than pass a gradient on to a shortcut.
  bool differentiates() const {
    return has_gradient(0) ||
           (training && std::ranges::any_of(group.variables, [&](int v) { return graph.variable(v).changes(); }));
  }
  ops::ConvolutionSizes convolution_sizes() const {
    ops::ConvolutionSizes sizes = group.fused.convolution->as<ops::Convolution>()->sizes;
    sizes.batch *= rows();
    return sizes;
  }
};

/// What a back end's `Convolution` is given. In the backward pass `output` holds the output's gradient.
template <class Activation>
struct ConvolutionAddresses {
  const Activation* input;
  const float* weights;
  const Activation* rounded_weights;
  Activation* output;
  Activation* input_gradient;  ///< null if not wanted
  float* weight_gradient;      ///< null if not wanted
  std::byte* saved;
  std::byte* scratch;
  std::byte* kept = nullptr;
  bool kept_is_current = false;
  bool adds_to_input_gradient = false;
};

/// The memory of one launch, and the flat buffers. What a launch does not have is null.
template <class B>
struct Addresses {
  using Activation = typename B::Activation;
  using Real = typename B::Real;

  /// Where a reader of a shared variable writes its part of the gradient.
  struct PartialGradient {
    const graph::Variable* variable;
    Real* part;
  };

  const Activation* const* inputs = nullptr;  ///< one for each of the group's
  Activation* const* input_gradients = nullptr;
  Activation* output = nullptr;
  Activation* output_gradient = nullptr;  ///< no later launch reads it, so a kernel may change it
  std::byte* saved = nullptr;
  std::byte* scratch = nullptr;

  const Real* values = nullptr;
  const Activation* rounded_values = nullptr;  ///< the same variables in the activations' type
  std::uint64_t version = 0;                   ///< differs whenever the variables do
  Real* gradients = nullptr;
  std::span<const PartialGradient> partial_gradients{};
  const ops::StepState* state = nullptr;
  Collective* collective = nullptr;

  std::byte* kept = nullptr;
  bool kept_is_current = false;  ///< `kept` holds what the last run left there, and no variable has changed since
  bool adds_to_input_gradient = false;

  const Real* value(const graph::Variable& variable) const { return values + variable.offset; }
  Real* gradient(const graph::Variable& variable) const {
    for (const PartialGradient& each : partial_gradients) {
      if (each.variable == &variable) return each.part;
    }
    return gradients && variable.changes() ? gradients + variable.offset : nullptr;
  }

  ConvolutionAddresses<Activation> for_convolution(const graph::Variable& weight, Activation* raw,
                                                   Index saved_offset = 0) const {
    return {inputs[0],
            value(weight),
            rounded_values + weight.offset,
            raw,
            input_gradients[0],
            gradient(weight),
            saved + saved_offset,
            scratch,
            kept,
            kept_is_current,
            adds_to_input_gradient};
  }
};

/// Making a kernel allocates no device memory, so a program's size is known before it runs.
template <class B>
class Kernel {
 public:
  virtual ~Kernel() = default;
  virtual std::string name() const { return {}; }  ///< of the algorithm, if there is a choice
  virtual graph::Needs needs() const = 0;
  virtual void forward(const Addresses<B>& at) = 0;
  virtual void backward(const Addresses<B>& at) = 0;
  virtual void repeat_output(const Addresses<B>& /*at*/) {}  ///< if its `Needs` say that it can
};

template <class B>
using KernelPointer = std::unique_ptr<Kernel<B>>;

}  // namespace lockstep
