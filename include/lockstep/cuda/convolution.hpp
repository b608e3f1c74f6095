// A convolution on a GPU: restate it for tensor cores, then let the driver's libraries multiply.
#pragma once

#include "lockstep/cuda/options.hpp"
#include "lockstep/cuda/repack.hpp"
#include "lockstep/cuda/widen.hpp"
#include "lockstep/runtime/kernel.hpp"
#include "lockstep/runtime/kernels/arrays.hpp"

namespace lockstep::cuda {

/// The forward pass and the weight gradient are widened. The input gradient is not, since strides slow it.
template <class B>
class Convolution {
  using T = typename B::Activation;

 public:
  Convolution(B& backend, const ops::ConvolutionSizes& sizes, bool input_has_gradient)
      : backend_(backend),
        r_(sizes, input_has_gradient),
        w_(r_.packed),
        // Enough for the engines that split a sum into parts, and never much beside the tensors themselves.
        workspace_(
            std::clamp(std::max(bytes_of<T>(r_.packed.output_size()) / 2, 4 * bytes_of<float>(sizes.weight_size())),
                       Index{4} << 20, Index{128} << 20)),
        forward_(backend, w_.wide, Pass::forward, workspace_),
        to_weights_(backend, w_.wide, Pass::weight_gradient, workspace_),
        to_input_(backend, w_.narrow, Pass::input_gradient, workspace_) {
    const auto packed = [](const Folding& f) { return f.is_identity() ? 0 : f.packed_size(); };
    input_ = saved_.take(bytes_of<T>(packed(r_.input)));
    weights_ = saved_.take(bytes_of<T>(packed(r_.weights)));
    wide_weights_ = saved_.take(w_.copies > 1 ? bytes_of<T>(w_.wide.weight_size()) : 0);
    weight_workspace_ = scratch_.take(workspace_);
    rounded_gradient_ = scratch_.take(is_dense(r_.packed) ? 0 : bytes_of<T>(w_.wide.weight_size()));
    packed_gradient_ = scratch_.take(bytes_of<float>(packed(r_.weights)));
    input_workspace_ = scratch_.take(input_has_gradient ? workspace_ : 0);
    input_gradient_ = scratch_.take(input_has_gradient ? bytes_of<T>(packed(r_.input)) : 0);
  }

  static constexpr bool writes_anywhere = false;  ///< its raw output has a pitch of its own
  static std::string name() { return {}; }
  int pitch() const { return static_cast<int>(r_.packed.output_channels); }
  graph::Needs needs() const { return {saved_.bytes(), workspace_, scratch_.bytes(), r_.input.is_identity()}; }

  void forward(const ConvolutionAddresses<T>& at) {
    fold(r_.input, at.input, as<T>(at.saved, input_));
    fold(r_.weights, at.rounded_weights, as<T>(at.saved, weights_));
    T* wide = as<T>(at.saved, wide_weights_);
    if (w_.copies > 1) backend_.for_each(w_.wide.weight_size() / Pack::width, Spread<T>{w_, weights(at), wide});
    forward_.run(input(at), w_.copies > 1 ? wide : weights(at), at.output, at.scratch);
  }

  /// Nothing waits for the weight gradient before the update, so it runs beside the rest of the backward pass.
  void backward(const ConvolutionAddresses<T>& at) {
    if (at.weight_gradient) backend_.beside([this, at] { weight_gradient(at); });
    if (!at.input_gradient) return;
    T* packed = r_.input.is_identity() ? at.input_gradient : as<T>(at.scratch, input_gradient_);
    to_input_.run(packed, weights(at), at.output, at.scratch + input_workspace_);
    if (!r_.input.is_identity()) backend_.for_each(r_.input.size(), Unfold<T>{r_.input, packed, at.input_gradient});
  }

 private:
  const T* input(const ConvolutionAddresses<T>& at) const {
    return r_.input.is_identity() ? at.input : as<T>(at.saved, input_);
  }
  const T* weights(const ConvolutionAddresses<T>& at) const {
    return r_.weights.is_identity() ? at.rounded_weights : as<T>(at.saved, weights_);
  }

  void fold(const Folding& folding, const T* from, T* to) {
    if (folding.is_identity()) return;
    const Fold<T> body(folding, from, to);
    backend_.for_each(body.count(), body);
  }

  /// cuBLASLt writes float32 from any type. cuDNN writes the type that it reads.
  void weight_gradient(const ConvolutionAddresses<T>& at) {
    float* packed = r_.weights.is_identity() ? at.weight_gradient : as<float>(at.scratch, packed_gradient_);
    T* rounded = as<T>(at.scratch, rounded_gradient_);
    const bool dense = is_dense(r_.packed);
    to_weights_.run(input(at), dense ? static_cast<void*>(packed) : rounded, at.output, at.scratch + weight_workspace_);
    if (w_.copies > 1) {
      backend_.for_each(r_.packed.weight_size() / Pack::width, Collect<T>{w_, rounded, packed});
    } else if (!dense) {
      convert(backend_, rounded, packed, r_.packed.weight_size());
    }
    if (!r_.weights.is_identity())
      backend_.for_each(r_.weights.size(), Unfold<float>{r_.weights, packed, at.weight_gradient});
  }

  B& backend_;
  Repacking r_;
  Widening w_;
  Index workspace_;
  typename B::template Product<T> forward_, to_weights_, to_input_;
  Partition saved_, scratch_;
  // Offsets in what is saved, and in the scratch.
  Index input_, weights_, wide_weights_;
  Index weight_workspace_, rounded_gradient_, packed_gradient_, input_workspace_, input_gradient_;
};

}  // namespace lockstep::cuda
