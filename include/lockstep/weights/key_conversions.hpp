// Tables that turn the keys of other packages' files into those of lockstep's models.
#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>

namespace lockstep::detail {

/// Replaces whole parts of a key, as the dots divide it.
struct KeyRule {
  static constexpr int whole = -1;

  std::string_view from;  ///< with a leading `^`, only at the key's start
  std::string_view to;
  int third = whole;  ///< 0, 1 or 2 if the tensor is the query's, key's or value's share of a fused one
};

struct KeyConversion {
  std::string_view package;
  std::string_view sign;           ///< the end of a key that every such file has
  std::span<const KeyRule> rules;  ///< each applies in turn
};

/// transformers' ViT and DINOv2 to timm's. Where two rules have one result, the first is for the hub's files and the
/// second for the state dicts of transformers 5.
inline constexpr auto transformers_vit = std::to_array<KeyRule>({
    {"^embeddings.cls_token", "cls_token"},
    {"^embeddings.position_embeddings", "pos_embed"},
    {"^embeddings.patch_embeddings.projection", "patch_embed.proj"},
    {"^encoder.layer", "blocks"},
    {"^layers", "blocks"},
    {"attention.attention.query", "attn.qkv", 0},
    {"attention.q_proj", "attn.qkv", 0},
    {"attention.attention.key", "attn.qkv", 1},
    {"attention.k_proj", "attn.qkv", 1},
    {"attention.attention.value", "attn.qkv", 2},
    {"attention.v_proj", "attn.qkv", 2},
    {"attention.output.dense", "attn.proj"},
    {"attention.o_proj", "attn.proj"},
    {"intermediate.dense", "mlp.fc1"},
    {"output.dense", "mlp.fc2"},
    {"layernorm_before", "norm1"},
    {"layernorm_after", "norm2"},
    {"layer_scale1.lambda1", "ls1.gamma"},
    {"layer_scale2.lambda1", "ls2.gamma"},
    {"^layernorm", "norm"},
    {"^classifier", "head"},
});

/// transformers' ResNet to torchvision's.
inline constexpr auto transformers_resnet = std::to_array<KeyRule>({
    {"^embedder.embedder.convolution", "conv1"},
    {"^embedder.embedder.normalization", "bn1"},
    {"^encoder.stages.0.layers", "layer1"},
    {"^encoder.stages.1.layers", "layer2"},
    {"^encoder.stages.2.layers", "layer3"},
    {"^encoder.stages.3.layers", "layer4"},
    {"layer.0.convolution", "conv1"},
    {"layer.0.normalization", "bn1"},
    {"layer.1.convolution", "conv2"},
    {"layer.1.normalization", "bn2"},
    {"layer.2.convolution", "conv3"},
    {"layer.2.normalization", "bn3"},
    {"shortcut.convolution", "downsample.0"},
    {"shortcut.normalization", "downsample.1"},
    {"^classifier.1", "fc"},
});

/// The hub's VideoMAE files to the state dict of transformers 5. Neither has a bias for the attention's keys.
inline constexpr auto hub_videomae = std::to_array<KeyRule>({
    {"attention.q_bias", "attention.query.bias"},
    {"attention.v_bias", "attention.value.bias"},
});

inline constexpr auto key_conversions = std::to_array<KeyConversion>({
    {"transformers", "embeddings.cls_token", transformers_vit},
    {"transformers", "embedder.embedder.convolution.weight", transformers_resnet},
    {"transformers 4", "attention.attention.q_bias", hub_videomae},
});

/// Published tensors that no classifier reads in inference, so a network need not have them: InceptionV3's auxiliary
/// head, the token that hides patches in pretraining, and the dense layer that transformers' bare ViT ends with.
/// A bias on the attention's keys adds the same to all scores of a query, which changes no softmax.
inline constexpr auto unused_in_inference =
    std::to_array<std::string_view>({"AuxLogits", "mask_token", "pooler.dense", "attention.attention.key.bias"});

/// Where `parts` starts in `key`, if it stands there between dots or the key's ends. Otherwise `npos`.
inline std::size_t find_parts(std::string_view key, std::string_view parts) {
  return ("." + std::string(key) + ".").find("." + std::string(parts) + ".");
}

inline bool ends_with_parts(std::string_view key, std::string_view parts) {
  return key.ends_with(parts) && (key.size() == parts.size() || key[key.size() - parts.size() - 1] == '.');
}

struct ConvertedKey {
  std::string name;
  int third = KeyRule::whole;
};

inline ConvertedKey convert_key(std::string_view key, std::span<const KeyRule> rules) {
  ConvertedKey result{std::string(key)};
  for (const KeyRule& rule : rules) {
    const bool is_anchored = rule.from.starts_with('^');
    const std::string_view from = rule.from.substr(is_anchored ? 1 : 0);
    const std::size_t at = find_parts(result.name, from);
    if (at == std::string::npos || (is_anchored && at > 0)) continue;
    result.name.replace(at, from.size(), rule.to);
    if (rule.third != KeyRule::whole) result.third = rule.third;
  }
  return result;
}

}  // namespace lockstep::detail
