// A block's convolution on a GPU: repack what needs it, then let the driver's libraries multiply.
#pragma once

#include "lockstep/cuda/options.hpp"
#include "lockstep/cuda/repack.hpp"
#include "lockstep/runtime/kernel.hpp"

namespace lockstep::cuda {

template <class B>
class Convolution {
  using T = typename B::Activation;

 public:
  Convolution(B& backend, const ops::ConvolutionSizes& sizes, bool input_has_gradient)
      : backend_(backend),
        r_(sizes, input_has_gradient),
        // Enough for the engines that split a sum into parts, and never much beside the tensors themselves.
        workspace_(
            std::clamp(std::max(bytes_of<T>(r_.packed.output_size()) / 2, 4 * bytes_of<float>(sizes.weight_size())),
                       Index{4} << 20, Index{128} << 20)),
        library_(backend, r_.packed, workspace_) {
    const auto packed_bytes = [](const Folding& f) { return f.is_identity() ? 0 : bytes_of<T>(f.packed_size()); };
    input_ = saved_.take(packed_bytes(r_.input));
    weights_ = saved_.take(packed_bytes(r_.weights));
    weight_workspace_ = scratch_.take(workspace_);
    weight_gradient_ =
        scratch_.take(writes_float_gradient() ? packed_bytes(r_.weights) / bytes_of<T>(1) * bytes_of<float>(1)
                                              : bytes_of<T>(r_.weights.packed_size()));
    input_workspace_ = scratch_.take(input_has_gradient ? workspace_ : 0);
    input_gradient_ = scratch_.take(input_has_gradient ? packed_bytes(r_.input) : 0);
  }

  int pitch() const { return static_cast<int>(r_.packed.output_channels); }
  graph::Needs needs() const { return {saved_.bytes(), workspace_, scratch_.bytes(), r_.input.is_identity()}; }

  void forward(const ConvolutionAddresses<T>& at) {
    fold(r_.input, at.input, as<T>(at.saved, input_));
    fold(r_.weights, at.rounded_weights, as<T>(at.saved, weights_));
    library_.run(Pass::forward, input(at), weights(at), at.output, at.scratch);
  }

  /// Nothing waits for the weight gradient before the update, so it runs beside the rest of the backward pass.
  void backward(const ConvolutionAddresses<T>& at) {
    if (at.weight_gradient) {
      backend_.beside([this, at] { writes_float_gradient() ? weight_gradient<float>(at) : weight_gradient<T>(at); });
    }
    if (!at.input_gradient) return;
    T* packed = r_.input.is_identity() ? at.input_gradient : as<T>(at.scratch, input_gradient_);
    library_.run(Pass::input_gradient, packed, weights(at), at.output, at.scratch + input_workspace_);
    if (!r_.input.is_identity()) backend_.for_each(r_.input.size(), Unfold<T, T>{r_.input, packed, at.input_gradient});
  }

 private:
  /// cuBLASLt writes float32 from any type. cuDNN writes the type that it reads.
  bool writes_float_gradient() const { return is_dense(r_.packed) || std::same_as<T, float>; }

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

  template <class Written>
  void weight_gradient(const ConvolutionAddresses<T>& at) {
    const bool direct = std::same_as<Written, float> && r_.weights.is_identity();
    Written* packed =
        direct ? reinterpret_cast<Written*>(at.weight_gradient) : as<Written>(at.scratch, weight_gradient_);
    library_.run(Pass::weight_gradient, input(at), packed, at.output, at.scratch + weight_workspace_);
    if (!r_.weights.is_identity()) {
      backend_.for_each(r_.weights.size(), Unfold<Written, float>{r_.weights, packed, at.weight_gradient});
    } else if (!direct) {
      convert(backend_, packed, at.weight_gradient, r_.weights.size());
    }
  }

  B& backend_;
  Repacking r_;
  Index workspace_;
  typename B::template Library<T> library_;
  Partition saved_, scratch_;
  Index input_, weights_;                                                        // offsets in what is saved
  Index weight_workspace_, weight_gradient_, input_workspace_, input_gradient_;  // and in the backward scratch
};

}  // namespace lockstep::cuda
