// The table of backbones. It is the only unit that compiles their layers.
#include "backbones.hpp"

#include "lockstep/models/frozen_norms.hpp"
#include "lockstep/models/models.hpp"

namespace example {
using namespace models;

namespace {
template <class Frozen, class Whole>
Stages stages() {
  return {NetworkType::of<Frozen>(), NetworkType::of<WithFrozenNorms<Whole>>()};
}

template <class Layer>
Backbone describe(const char* name) {
  double crop_fraction = 0.875, clip_fps = 15;  // torchvision's, unless the backbone names its own
  if constexpr (requires { Layer::crop_fraction; }) crop_fraction = Layer::crop_fraction;
  if constexpr (requires { Layer::fps; }) clip_fps = Layer::fps;
  Backbone backbone{.name = name,
                    .clip = Layer::sample,
                    .fps = clip_fps,
                    .short_side = static_cast<int>(classifier::side<Layer> / crop_fraction + 1e-6),
                    .normalisation = Layer::normalisation,
                    .head = std::string(classifier::head_name<Layer>().view()),
                    .plain = stages<FrozenClassifier<Layer>, Classifier<Layer>>()};
  if constexpr (Layer::sample.rank() == 3) {  // a backbone for images gains little from frames that are near each other
    backbone.clip = Layer::sample.with_front(4);
    backbone.fps = 2;
    backbone.temporal = stages<FrozenTemporalClassifier<Layer>, TemporalClassifier<Layer>>();
  }
  return backbone;
}

FileFit compare(const std::filesystem::path& weights, const Backbone& backbone) {
  LoadOptions options{.skip = {backbone.head}};
  if (backbone.is_for_images()) options.skip.emplace_back("temporal");
  const Stages& widest = backbone.is_for_images() ? backbone.temporal : backbone.plain;
  return compare_weights(weights, widest.frozen.build({.classes = 2}).variables, options);
}
}  // namespace

const std::vector<Backbone>& backbones() {
  // Of those that have the same keys and shapes, the first is the default.
  static const std::vector<Backbone> all{describe<ResNet18Backbone>("resnet18"),
                                         describe<ResNet50Backbone>("resnet50"),
                                         describe<InceptionV3Backbone>("inception-v3"),
                                         describe<ViTSmallBackbone>("vit-small"),
                                         describe<ViTBaseBackbone>("vit-base"),
                                         describe<DinoV2SmallBackbone>("dinov2-small"),
                                         describe<DinoV2BaseBackbone>("dinov2-base"),
                                         describe<ConvNeXtTinyBackbone>("convnext-tiny"),
                                         describe<MobileNetV3SmallBackbone>("mobilenetv3"),
                                         describe<R3d18Backbone>("r3d18"),
                                         describe<R2Plus1d18Backbone>("r2plus1d18"),
                                         describe<X3dSBackbone>("x3d-s"),
                                         describe<X3dXSBackbone>("x3d-xs"),
                                         describe<X3dMBackbone>("x3d-m"),
                                         describe<X3dLBackbone>("x3d-l"),
                                         describe<SlowFastR50Backbone>("slowfast-r50"),
                                         describe<MViTv2SBackbone>("mvit-v2-s"),
                                         describe<VideoMaeSmallBackbone>("videomae-small"),
                                         describe<VideoMaeBaseBackbone>("videomae-base")};
  return all;
}

std::vector<const Backbone*> backbones_of(const std::filesystem::path& weights, std::string_view name) {
  std::vector<const Backbone*> fitting;
  FileFit nearest;
  std::string nearest_name, names;
  for (const Backbone& backbone : backbones()) {
    names += (names.empty() ? "" : ", ") + backbone.name;
    if (!name.empty() && name != backbone.name) continue;
    FileFit fit = compare(weights, backbone);
    if (fit.fits) fitting.push_back(&backbone);
    if (nearest_name.empty() || fit.paired - fit.faults > nearest.paired - nearest.faults) {
      nearest = std::move(fit);
      nearest_name = backbone.name;
    }
  }
  if (!fitting.empty()) return fitting;
  if (nearest_name.empty()) throw Error("there is no model {}: choose from {}", name, names);
  if (!name.empty()) throw Error("{} does not fit {}:{}", weights.string(), name, nearest.differences);
  const std::string known = fmt::format("{} fits none of these models: {}", weights.string(), names);
  if (nearest.paired > 0) throw Error("{}\nThe nearest is {}:{}", known, nearest_name, nearest.differences);
  throw Error("{}{}{}", known, nearest.looks_like.empty() ? "" : "\nIt looks like ", nearest.looks_like);
}

}  // namespace example
