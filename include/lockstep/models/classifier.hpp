// A video classifier on any of the pretrained backbones.
#pragma once

#include "lockstep/models/inception.hpp"
#include "lockstep/models/resnet.hpp"
#include "lockstep/models/video_resnet.hpp"

namespace lockstep::models {

namespace classifier {
/// A backbone for images sees each frame, and its features are averaged over the clip.
template <class Backbone>
using Features = std::conditional_t<Backbone::sample.rank() == 4, Backbone,
                                    Splice<Unnumbered<TimeDistributed<Backbone>>, GlobalAvgPool>>;

template <class Backbone>
inline constexpr int side = static_cast<int>(Backbone::sample[Backbone::sample.rank() - 2]);
}  // namespace classifier

/// It has the backbone's own keys, and a head named `fc`.
template <class Backbone, int Classes = Dynamic, int Side = classifier::side<Backbone>>
using Classifier = Network<Input<Dynamic, Side, Side, 3>, classifier::Features<Backbone>, Named<"fc", Dense<Classes>>>;

/// The same keys. Only the head learns.
template <class Backbone, int Classes = Dynamic, int Side = classifier::side<Backbone>>
using FrozenClassifier = Network<Input<Dynamic, Side, Side, 3>, Unnumbered<Frozen<classifier::Features<Backbone>>>,
                                 Named<"fc", Dense<Classes>>>;

/// Calls `use(std::type_identity<Backbone>{})` for the backbone whose keys a weights file has.
template <class Use>
decltype(auto) with_backbone_of(const std::filesystem::path& weights, Use use) {
  const std::vector<std::string> names = tensor_names(weights);
  const auto has = [&](std::string_view end) {
    return std::ranges::any_of(names, [&](const std::string& name) { return name.ends_with(end); });
  };
  if (has("Mixed_7c.branch1x1.conv.weight")) return use(std::type_identity<InceptionV3Backbone>{});
  if (has("layer4.1.conv1.0.3.weight")) return use(std::type_identity<R2Plus1d18Backbone>{});
  if (has("layer4.1.conv1.0.weight")) return use(std::type_identity<R3d18Backbone>{});
  if (has("layer4.1.conv3.weight")) return use(std::type_identity<ResNet50Backbone>{});
  if (has("layer4.1.conv2.weight")) return use(std::type_identity<ResNet18Backbone>{});
  throw Error("{} does not have torchvision's keys for ResNet-18, ResNet-50, InceptionV3, R3D-18 or R(2+1)D-18",
              weights.string());
}

}  // namespace lockstep::models
