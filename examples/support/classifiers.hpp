// Opens a finished run of any of the examples that classify videos. To open a network of your own, add its type.
#pragma once

#include "lockstep/lockstep.hpp"
#include "lockstep/models/models.hpp"
#include "lockstep/train/predictor.hpp"

namespace example {
using namespace lockstep;

inline Predictor open_classifier(const std::filesystem::path& folder) {
  using namespace models;
  return Predictor::open<C3dSmall<Dynamic, Dynamic>, C3d<Dynamic>, C3d<Dynamic, 10>, ConvLstm<Dynamic>,
                         Classifier<ResNet18Backbone>, Classifier<ResNet50Backbone>, Classifier<InceptionV3Backbone>,
                         Classifier<R3d18Backbone>, Classifier<R2Plus1d18Backbone>>(folder);
}

}  // namespace example
