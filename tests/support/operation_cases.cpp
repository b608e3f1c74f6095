#include "support/layer_cases.hpp"

namespace lockstep::test {

std::vector<LayerCase> operation_cases() {
  std::vector<LayerCase> cases;
  const auto run = [&](const char* name, auto... layers) { cases.push_back(case_of(name, layers...)); };
  using Rows = Input<5, 19>;
  using Image = Input<6, 7, 16>;
  using Clip = Input<3, 4, 5, 6>;

  run("conv", Clip{}, Conv3d<2, 3, 3, 8, Stride<1, 2, 1>, Dilation<1, 1, 2>, Pad<0, 1, 2>, Groups<2>>{});
  run("conv_transpose", Image{}, ConvTranspose2d<3, 4, 3, Stride<2>, Pad<1>, OutputPad<1, 0>>{});
  run("dense", Clip{}, Dense<7>{});
  run("max_pool", Image{}, MaxPool2d<3, 3, Stride<2>, Pad<1>>{});
  run("avg_pool", Image{}, AvgPool2d<3, 3, Stride<2>, Pad<1>>{});
  run("global_avg_pool", Clip{}, GlobalAvgPool{});
  run("adaptive_avg_pool", Image{}, AdaptiveAvgPool2d<4, 3>{});
  run("upsample", Image{}, Upsample2d<2, 3>{});
  run("linear_upsample", Clip{}, LinearUpsample3d<2, 1, 3>{});
  run("flatten", Clip{}, Flatten{});
  run("batch_norm", Image{}, BatchNorm{});
  run("group_norm", Image{}, GroupNorm<4>{});
  run("layer_norm", Rows{}, LayerNorm{});
  run("rms_norm", Rows{}, RMSNorm{});
  run("local_response_norm", Image{}, LocalResponseNorm<5, 0.5>{});
  run("lstm", Rows{}, LSTM<6>{});
  run("embedding", Ids<5>{}, Embedding<7, 9>{});

  const auto activation = [&](const char* name, auto kind) {
    run(name, Rows{}, as_layer([](auto x) { return 4 * x; }), kind);
  };
  activation("relu", ReLU{});
  activation("relu6", ReLU6{});
  activation("leaky_relu", LeakyReLU<0.2>{});
  activation("elu", ELU{});
  activation("sigmoid", Sigmoid{});
  activation("hard_sigmoid", HardSigmoid{});
  activation("tanh", Tanh{});
  activation("silu", SiLU{});
  activation("hard_swish", HardSwish{});
  activation("gelu", GELU{});
  activation("tanh_gelu", TanhGELU{});

  run("arithmetic", Image{}, Input<7, 1>{},
      as_layer([](auto a, auto b) { return (a + b) * a - a / (b * b + 1) + (2 - b) * (3 / (a * a + 2)); }));
  run("extremes", Image{}, Input<16>{},
      as_layer([](auto a, auto b) { return maximum(a, b) - 2 * minimum(a, 0.5) + greater(a, b) * a; }));
  run("unary", Rows{},
      as_layer([](auto x) { return exp(-x) + log(x * x + 1) + sqrt(abs(x) + 1) + pow(x * x + 1, 1.5); }));
  run("sum", Clip{}, as_layer([](auto x) { return sum<0, 2>(x) + sum(x); }));
  run("mean", Image{}, as_layer([](auto x) { return mean<-1>(x) * mean<0, 2>(x); }));
  run("max", Image{}, as_layer([](auto x) { return concat<1>(max<0>(x), unsqueeze<1>(max<0, 2>(x))); }));
  run("softmax", Rows{}, as_layer([](auto x) { return softmax(3 * x) + log_softmax(x) * hardmax(x); }));
  run("matmul", Input<2, 1, 5, 19>{}, Input<3, 19, 33>{}, as_layer([](auto a, auto b) { return matmul(a, b); }));
  run("matmul_views", Rows{}, Input<19>{},
      as_layer([](auto a, auto v) { return matmul(matmul(transpose(a), a), v) + matmul(matmul(a, v), a); }));
  run("permute", Clip{}, as_layer([](auto x) { return reshape<-1, 4>(permute<2, 3, 0, 1>(x)); }));
  run("slice", Image{}, as_layer([](auto x) {
        return slice<1, 1, -1, 2>(x) * slice<1, 0, 3>(flip<0>(x)) + select<0, -1>(slice<1, 4, ToEnd>(x));
      }));
  run("concat", Image{},
      as_layer([](auto x) { return concat<1>(x, roll<1, 2>(x), pad<1, 1, 2>(x), roll<0, -1>(x), x); }));
  run("interpolate", Image{}, as_layer([](auto x) { return interpolate<4, 12>(x); }));
  run("interpolate_cubic", Image{}, as_layer([](auto x) { return interpolate_cubic(x, {4, 17}); }));
  run("sinusoids", Input<70, 7>{}, as_layer([](auto x) { return x * sinusoids(x, 70, 7); }));
  run("one_hot_distances", Input<11, 4>{}, as_layer([](auto x) {
        return matmul(one_hot_distances(x, 6, 3), x) * transpose<0, 1>(matmul(one_hot_distances(x, 3, 6), x));
      }));
  run("one_hot_coordinates", Input<10, 5>{}, as_layer([](auto x) {
        return matmul(pad<1>(one_hot_coordinates(x, {2, 3, 4}), 1, 0), x);
      }));
  run("temporal_shift", Clip{}, TemporalShift<3>{});
  run("parameter", Rows{},
      as_layer([](auto x) { return concat<0>(parameter<"token", 1, 19>(x), x) + parameter<"places", 6, 19>(x); }));
  run("attention", Input<6, 16>{}, as_layer([](auto x) {
        const auto heads = permute<1, 2, 0, 3>(reshape<6, 3, 2, 8>(layer<"qkv", Dense<48>>(x)));
        const auto mixed =
            attention(select<0, 0>(heads), select<0, 1>(heads), select<0, 2>(heads), parameter<"bias", 6, 6>(x));
        return reshape<6, 16>(permute<1, 0, 2>(mixed));
      }));
  run("causal_attention", Input<2, 7, 12>{}, Input<1, 9, 12>{}, as_layer([](auto q, auto k) {
        return attention(q, k, slice<2, 2, 8>(k), {.heads = 3, .causal = true, .scale = 0.7});
      }));
  run("transformer_block", Input<5, 16>{}, Input<3, 6>{},
      TransformerBlock<16, 2, Causal, LayerScale<0.1>, Hidden<24>>{});
  run("windows", Input<2, 4, 4, 3>{}, as_layer([](auto x) {
        const auto windows = reshape<8, 4, 3>(permute<0, 2, 4, 1, 3, 5, 6>(reshape<2, 1, 2, 2, 2, 2, 3>(x)));
        return attention(windows, windows, windows);
      }));
  run("shared", Rows{}, as_layer([](auto x) {
        const auto once = layer<Tanh>(layer<"dense", Dense<19>>(x));
        return std::tuple{layer<"dense", Dense<19>>(once), once, layer<"dense", Dense<19>>(x * x)};
      }));
  return cases;
}

}  // namespace lockstep::test
