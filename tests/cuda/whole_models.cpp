#include "cuda/whole_models.hpp"

#include "lockstep/lockstep.hpp"

namespace lockstep::test {

/// Every residual branch gets a scale of 0.2. At 1e-6 a branch would go untested, and at 1 a bottleneck would magnify
/// rounding until many ReLUs flip.
template <class Net>
static Model with_moderate_branches() {
  Model model = Net{}.model();
  for (const graph::Variable& variable : model.weights->variables()) {
    for (const char* key : {"gamma", "norm_c.weight", "bn3.weight"}) {
      if (variable.name.ends_with(key)) std::fill_n(model.weights->write() + variable.offset, variable.size(), 0.2F);
    }
  }
  return model;
}

std::vector<WholeModel> whole_models() {
  using namespace models;
  return {{"x3d-s", with_moderate_branches<X3dS<10, 4, 64, 64>>},
          {"slowfast-r50", with_moderate_branches<SlowFastR50<10, 8, 64, 64>>},
          {"mvit-v2-s", with_moderate_branches<MViTv2S<10, 4, 32, 32>>},
          {"videomae-small", with_moderate_branches<VideoMaeSmall<10, 4, 32, 32>>},
          {"vit-small", with_moderate_branches<ViTSmall<10, 32, 32>>},
          {"dinov2-small", with_moderate_branches<DinoV2Small<10, 28, 42>>},
          {"convnext-tiny", with_moderate_branches<ConvNeXtTiny<10, 32, 32>>},
          {"mobilenetv3", with_moderate_branches<MobileNetV3Small<10, 96, 96>>},
          {"tsm-resnet50", with_moderate_branches<TsmResNet50<10, 2, 64, 64>>},
          {"unet3d", with_moderate_branches<UNet3d<3, 2, 16, 16, 16>>}};
}

Derivatives training_pass_on_cpu(const Model& model) { return training_pass(model, CpuDevice{}); }

}  // namespace lockstep::test
