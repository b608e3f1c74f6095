// Tells a published file's architecture and package from one of its keys, for error messages.
#pragma once

#include <algorithm>

#include "lockstep/io/safetensors.hpp"
#include "lockstep/weights/key_conversions.hpp"

namespace lockstep::detail {

struct KnownFile {
  std::string_view sign;  ///< the end of a key
  std::string_view name;
  std::string_view width{};  ///< the end of a key whose last extent tells the architecture's sizes apart
};

/// The first whose sign a file has applies. lockstep has no model for some of them.
inline constexpr auto known_files = std::to_array<KnownFile>({
    {"embeddings.register_tokens", "transformers' DINOv2 with registers", "cls_token"},
    {"layer_scale1.lambda1", "transformers' DINOv2", "cls_token"},
    {"embeddings.distillation_token", "transformers' distilled DeiT", "cls_token"},
    {"embeddings.time_embeddings", "transformers' TimeSformer", "cls_token"},
    {"embeddings.cls_token", "transformers' ViT", "cls_token"},
    {"encoder_to_decoder.weight", "transformers' VideoMAE for pretraining, which lacks the classifier's fc_norm"},
    {"videomae.embeddings.patch_embeddings.projection.bias", "transformers' VideoMAE", "projection.bias"},
    {"layer.2.convolution.weight", "transformers' ResNet-50, or a deeper one"},
    {"embedder.embedder.convolution.weight", "transformers' ResNet-18 or ResNet-34"},
    {"layer_scale_parameter", "transformers' ConvNeXt", "patch_embeddings.bias"},
    {"attn.rel_pos_t", "torchvision's MViTv2"},
    {"pos_encoding.spatial_pos", "torchvision's MViTv1"},
    {"encoder.pos_embedding", "torchvision's ViT", "class_token"},
    {"features.1.0.layer_scale", "torchvision's ConvNeXt", "features.0.0.bias"},
    {"block.1.fc1.weight", "torchvision's MobileNetV3 or EfficientNet"},
    {"block.2.fc1.weight", "torchvision's MobileNetV3 or EfficientNet"},
    {"attn.relative_position_bias_table", "a Swin transformer of torchvision or timm"},
    {"reg_token", "timm's DINOv2 with registers", "cls_token"},
    {"ls1.gamma", "timm's DINOv2, or another ViT with layer scales", "cls_token"},
    {"pos_embed", "timm's ViT", "pos_embed"},
    {"stages.0.blocks.0.conv_dw.weight", "timm's ConvNeXt", "stem.0.bias"},
    {"conv_head.bias", "timm's MobileNetV3"},
    {"conv_stem.weight", "timm's EfficientNet or MobileNetV2"},
    {"multipathway_fusion.conv_fast_to_slow.weight", "pytorchvideo's SlowFast"},
    {"blocks.0.conv.conv_xy.weight", "pytorchvideo's X3D"},
    {"res_blocks.0.branch2.conv_a.weight", "one of pytorchvideo's ResNets"},
    {"Mixed_7c.branch1x1.conv.weight", "torchvision's or timm's InceptionV3"},
    {"layer4.1.conv1.0.3.weight", "torchvision's R(2+1)D-18"},
    {"layer4.1.conv1.0.weight", "torchvision's R3D-18 or MC3-18"},
    {"layer3.6.conv3.weight", "torchvision's or timm's ResNet-101, or a deeper one"},
    {"layer4.1.conv3.weight", "torchvision's or timm's ResNet-50"},
    {"layer4.2.conv2.weight", "torchvision's or timm's ResNet-34"},
    {"layer4.1.conv2.weight", "torchvision's or timm's ResNet-18"},
});

/// Such as `transformers' ViT, 768 wide`. Empty for a file of no known kind.
inline std::string looks_like(const safetensors::Reader& file) {
  const auto find = [&](std::string_view end) {
    return std::ranges::find_if(file.entries(), [&](const auto& entry) { return ends_with_parts(entry.first, end); });
  };
  for (const KnownFile& known : known_files) {
    if (find(known.sign) == file.entries().end()) continue;
    const auto sized = known.width.empty() ? file.entries().end() : find(known.width);
    if (sized == file.entries().end()) return std::string(known.name);
    return fmt::format("{}, {} wide", known.name, sized->second.shape.channels());
  }
  return "";
}

}  // namespace lockstep::detail
