// Opens a finished run of any of the examples that classify videos. To open a network of your own, add its type.
#pragma once

#include "backbones.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/models/c3d.hpp"
#include "lockstep/models/conv_lstm.hpp"
#include "lockstep/models/video_transformer.hpp"
#include "lockstep/train/predictor.hpp"

namespace example {
using namespace lockstep;

inline Predictor open_classifier(const std::filesystem::path& folder) {
  using namespace models;
  std::vector<NetworkType> tuned;
  for (const Backbone& backbone : backbones()) {
    tuned.insert(tuned.end(), {backbone.plain.frozen, backbone.plain.unfrozen});
    if (backbone.is_for_images()) tuned.insert(tuned.end(), {backbone.temporal.frozen, backbone.temporal.unfrozen});
  }
  return Predictor::open_among<C3dSmall<Dynamic, Dynamic>, C3d<Dynamic>, C3d<Dynamic, 10>, ConvLstm<Dynamic>,
                               VideoTransformerSmall<Dynamic, Dynamic>>(folder, tuned);
}

}  // namespace example
