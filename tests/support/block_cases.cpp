#include "lockstep/models/models.hpp"
#include "support/layer_cases.hpp"

namespace lockstep::test {

std::vector<LayerCase> block_cases() {
  using namespace models;
  const auto pooling_block = as_layer([](auto patches) {
    const auto tokens = concat<0>(parameter<"token", 1, 8>(patches), reshape<-1, 8>(patches));
    return std::get<0>(layer<"block", mvit::Block<1, 2, 1, 3>>(tokens, slice<3, 0, 1>(patches)));
  });
  using ViT = vit::Backbone<4, 3, 16, TransformerBlock<16, 2, LayerScale<0.1>>>;
  using Pathways = slowfast::Pathways<slowfast::Block<1, 4, 2, true>, slowfast::Block<3, 2, 2, true>, 4>;
  return {case_of("X3D", Input<3, 6, 6, 3>{}, x3d::Stem{}, x3d::Block<16, true, 2>{}),
          case_of("MobileNetV3", Input<6, 6, 8>{}, mobilenet::Block<5, 24, 8, 8, HardSwish>{}),
          case_of("ConvNeXt", Input<8, 8, 4>{}, convnext::Stage<8, 1>{}),
          case_of("ViT", Input<8, 16, 3>{}, ViT{}),
          case_of("VideoMAE", Input<6, 16>{}, video_mae::Block<16, 2>{}),
          case_of("SlowFast", Input<2, 6, 6, 8>{}, Input<8, 6, 6, 3>{}, Pathways{}, slowfast::Pool{}),
          case_of("MViT", Input<2, 3, 2, 8>{}, pooling_block),
          case_of("TSM", Input<3, 4, 4, 16>{}, TimeDistributed<tsm::Bottleneck<4>>{}),
          case_of("3-D U-Net", Input<4, 4, 4, 2>{}, UNet3dFeatures<4, 2>{}),
          case_of("temporal head", Input<5, 12>{}, TemporalTransformer<16, 2, 1>{})};
}

}  // namespace lockstep::test
