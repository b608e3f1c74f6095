// Builds the graph that a job of the benchmark names or describes, so that one program serves every row.
#pragma once

#include <nlohmann/json.hpp>

#include "lockstep/models/models.hpp"

namespace bench {
using namespace lockstep;
using Json = nlohmann::json;

inline Dims dims_of(const Json& extents) {
  Dims dims;
  for (const Json& extent : extents) dims.push_back(extent);
  return dims;
}

/// A list of layers, each of which reads the one before it or those that it names. Variables are named by position.
class Description {
 public:
  static graph::Graph build(const Json& job) {
    Description sink;
    graph::Lowering lowering(sink, {});
    std::vector<graph::Value> values{
        lowering.input({}, dims_of(job.at("input")), job.contains("ids") ? ops::Element::id : ops::Element::real)};
    for (const Json& layer : job.at("layers")) {
      std::vector<graph::Value> x;
      for (const std::size_t source : layer.value("reads", Json::array())) x.push_back(values.at(source + 1));
      if (x.empty()) x.push_back(values.back());
      sink.path_.scopes[1].position = static_cast<int>(values.size()) - 1;
      values.push_back(lower(lowering, layer, x));
    }
    return sink.builder_.finish({&values.back(), 1}, lowering.refusal());
  }

  void add(const auto& op, const graph::Application& use) {
    builder_.add(op, {use.declaration, use.inputs, use.output, path_, use.frozen, use.shares, use.recomputed});
  }

 private:
  static graph::Value lower(graph::Lowering<Description>& lowering, const Json& layer,
                            const std::vector<graph::Value>& x) {
    const std::string kind = layer.at("kind");
    const auto window = [&] {
      if (layer.at("size").empty()) return ops::WindowOptions{};
      return ops::WindowOptions{dims_of(layer.at("size")), dims_of(layer.at("stride")), dims_of(layer.at("dilation")),
                                dims_of(layer.at("pad")), ops::Padding::given};
    };
    if (kind == "conv") {
      const ops::ConvolutionSizes sizes{.output_channels = layer.at("channels"), .groups = layer.at("groups")};
      return lowering.apply(ops::Convolution{.options = window(), .sizes = sizes, .has_bias = layer.at("bias")}, x[0]);
    }
    if (kind == "max_pool") return lowering.apply(ops::MaxPool{{window()}}, x[0]);
    if (kind == "average_pool") return lowering.apply(ops::AveragePool{{window()}}, x[0]);
    if (kind == "upsample") return lowering.apply(ops::Upsample{.factors = dims_of(layer.at("factors"))}, x[0]);
    if (kind == "local_response_norm") return lowering.apply(ops::LocalResponseNorm{.size = layer.at("size")}, x[0]);
    if (kind == "add") return lowering.apply(ops::residual_sum, x[0], x.at(1));
    if (kind == "concatenate") return lowering.apply(ops::Concatenate{}, x[0], x.at(1), x.at(2));
    if (kind == "global_average") return GlobalAvgPool::lower(lowering, x[0]);
    if (kind == "batch_norm") return BatchNorm::lower(lowering, x[0]);
    if (kind == "relu") return ReLU::lower(lowering, x[0]);
    if (kind == "elu") return ELU::lower(lowering, x[0]);
    if (kind == "sigmoid") return Sigmoid::lower(lowering, x[0]);
    if (kind == "tanh") return Tanh::lower(lowering, x[0]);
    if (kind == "silu") return SiLU::lower(lowering, x[0]);
    if (kind == "gelu") return GELU::lower(lowering, x[0]);
    if (kind == "layer_norm") return LayerNorm::lower(lowering, x[0]);
    // These take their sizes only as types.
    if (kind == "group_norm_8") return GroupNorm<8>::lower(lowering, x[0]);
    if (kind == "lstm_256") return LSTM<256>::lower(lowering, x[0]);
    if (kind == "embedding_20000_256") return Embedding<20'000, 256>::lower(lowering, x[0]);
    if (kind == "transposed_2x2_64") return ConvTranspose2d<2, 2, 64, Stride<2>, Valid>::lower(lowering, x[0]);
    if (kind == "transposed_4x4_64") return ConvTranspose2d<4, 4, 64, Stride<2>, Pad<1>>::lower(lowering, x[0]);
    return call(kind, functions::Handle<graph::Lowering<Description>>{&lowering, x[0]}).value;
  }

  /// The functions of a `forward`, on an input of three axes.
  template <class Handle>
  static Handle call(const std::string& kind, const Handle& x) {
    if (kind == "times_first_row") return x * select<0, 0>(x);
    if (kind == "minus_first_column") return x - slice<2, 0, 1>(x);
    if (kind == "sum_last") return sum<2>(x);
    if (kind == "mean_middle") return mean<1>(x);
    if (kind == "max_first") return max<0>(x);
    if (kind == "softmax") return softmax(x);
    if (kind == "swap_outer") return permute<1, 0, 2>(x);
    if (kind == "swap_inner") return permute<0, 2, 1>(x);
    if (kind == "matmul") return matmul(x, x);
    if (kind == "matmul_transposed") return matmul(x, transpose(x));
    if (kind == "attention") return attention(x, x, x);
    throw Error("cannot build the layer {}", kind);
  }

  graph::Builder builder_;
  graph::Path path_{.depth = 1};
};

inline graph::Graph build_model(const std::string& name) {
  const auto build = []<class Net>(std::type_identity<Net>) { return graph::build<typename Net::Root>({}); };
  if (name == "c3d") return build(std::type_identity<models::C3d<>>{});
  if (name == "c3d-small") return build(std::type_identity<models::C3dSmall<>>{});
  if (name == "cifar10") return build(std::type_identity<models::Cifar10<>>{});
  if (name == "conv-lstm") return build(std::type_identity<models::ConvLstm<9, 20>>{});
  if (name == "unet") return build(std::type_identity<models::UNet<>>{});
  if (name == "resnet18") return build(std::type_identity<models::ResNet18<>>{});
  if (name == "resnet50") return build(std::type_identity<models::ResNet50<>>{});
  if (name == "inception-v3") return build(std::type_identity<models::InceptionV3<>>{});
  if (name == "r3d18") return build(std::type_identity<models::R3d18<>>{});
  if (name == "r2plus1d18") return build(std::type_identity<models::R2Plus1d18<>>{});
  if (name == "x3d-s") return build(std::type_identity<models::X3dS<>>{});
  if (name == "slowfast-r50") return build(std::type_identity<models::SlowFastR50<>>{});
  if (name == "mobilenetv3") return build(std::type_identity<models::MobileNetV3Small<>>{});
  if (name == "convnext-tiny") return build(std::type_identity<models::ConvNeXtTiny<>>{});
  if (name == "vit-small") return build(std::type_identity<models::ViTSmall<>>{});
  if (name == "dinov2-small") return build(std::type_identity<models::DinoV2Small<>>{});
  if (name == "videomae-small") return build(std::type_identity<models::VideoMaeSmall<>>{});
  if (name == "mvit-v2-s") return build(std::type_identity<models::MViTv2S<>>{});
  throw Error("there is no model {}", name);
}

inline graph::Graph build_network(const Json& job) {
  return job.contains("model") ? build_model(job.at("model")) : Description::build(job);
}

}  // namespace bench
