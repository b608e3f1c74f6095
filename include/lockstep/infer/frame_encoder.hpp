// Makes a frozen network into the `FrameEncoder` that a `FeatureCache` takes.
#pragma once

#include "lockstep/data/feature_cache.hpp"
#include "lockstep/runtime/network.hpp"

namespace lockstep {

/// Differs whenever the values of a network's variables do.
inline std::string weights_digest(const Model& model) {
  detail::Digest digest;
  const float* values = model.weights->read();
  for (const graph::Variable& variable : model.weights->variables()) {
    for (const float value : std::span(values + variable.offset, detail::to_size(variable.size()))) {
      digest.add(Index{std::bit_cast<std::int32_t>(value)});
    }
  }
  return digest.hex();
}

/// `net` turns one frame into a vector, and `predict(batch)` runs it: it is `net` itself, or a trainer's `predict`.
template <class Net>
FrameEncoder frame_encoder(const Net& net, auto predict) {
  constexpr Dims frame = graph::census_of<typename Net::Root>.inputs[0];
  static_assert(frame.rank() == 3 && frame.size() != Dynamic && Net::Output::dims.rank() == 1,
                "lockstep: a frame encoder needs Input<height, width, 3> and an output of one axis");
  using Frames = TensorView<const float, Dynamic, static_cast<int>(frame[0]), static_cast<int>(frame[1]), 3>;
  return {PictureSize::checked(frame[1], frame[0]), Net::Output::dims[0], weights_digest(net.model()),
          [predict](const float* pixels, Index frames, float* features) {
            std::ranges::copy(predict(Frames(pixels, frames)), features);
          }};
}

}  // namespace lockstep
