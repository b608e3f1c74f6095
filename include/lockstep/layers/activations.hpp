// Activations, norms and the layers that drop at random. They take any rank.
#pragma once

#include "lockstep/layers/apply.hpp"

namespace lockstep {

namespace detail {
template <ops::Activation::Kind Kind, Real NegativeSlope = 0.0>
struct Activate {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(ops::Activation{Kind, static_cast<float>(NegativeSlope.value)}, x);
  }
};

template <int Count>
struct GroupCount {
  static constexpr void set(ops::GroupNorm& op) { op.groups = Count; }
};
}  // namespace detail

struct ReLU : detail::Activate<ops::Activation::Kind::relu> {};
struct ReLU6 : detail::Activate<ops::Activation::Kind::relu6> {};
template <Real NegativeSlope = 0.01>
struct LeakyReLU : detail::Activate<ops::Activation::Kind::leaky_relu, NegativeSlope> {};
struct ELU : detail::Activate<ops::Activation::Kind::elu> {};
struct Sigmoid : detail::Activate<ops::Activation::Kind::sigmoid> {};
struct HardSigmoid : detail::Activate<ops::Activation::Kind::hard_sigmoid> {};
struct Tanh : detail::Activate<ops::Activation::Kind::tanh> {};
struct SiLU : detail::Activate<ops::Activation::Kind::silu> {};
struct HardSwish : detail::Activate<ops::Activation::Kind::hard_swish> {};
/// x times the normal distribution function.
struct GELU : detail::Activate<ops::Activation::Kind::gelu> {};
/// PyTorch's `GELU(approximate="tanh")`.
struct TanhGELU : detail::Activate<ops::Activation::Kind::tanh_gelu> {};

/// Takes `NoScale`, `Epsilon` and `Momentum`.
template <class... Options>
struct BatchNormWith : Apply<ops::BatchNorm, Options...> {};
struct BatchNorm : BatchNormWith<> {};

/// Normalises each sample's channels in `Count` groups. Takes `Epsilon`.
template <int Count, class... Options>
struct GroupNorm : Apply<ops::GroupNorm, detail::GroupCount<Count>, Options...> {};

/// Normalises the last axis. Takes `Epsilon`.
template <class... Options>
struct LayerNormWith : Apply<ops::LayerNorm, Options...> {};
struct LayerNorm : LayerNormWith<> {};

/// Divides the last axis by its root mean square, and scales it. Takes `Epsilon`, by default that of a float.
template <class... Options>
struct RMSNormWith : Apply<ops::RmsNorm, Epsilon<0x1p-23>, Options...> {};
struct RMSNorm : RMSNormWith<> {};

template <int Size, Real Alpha = 1e-4, Real Beta = 0.75, Real Bias = 1.0>
struct LocalResponseNorm {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(ops::LocalResponseNorm{Size, Alpha.value, Beta.value, Bias.value}, x);
  }
};

template <Real Rate>
struct Dropout {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    return lowering.apply(ops::Dropout{Rate.value}, x);
  }
};

/// While training, zeroes whole samples at this rate and scales the others. It ends a residual branch.
template <Real Rate>
struct StochasticDepth {
  static constexpr graph::Value lower(auto& lowering, const graph::Value& x) {
    if (Rate.value == 0) return x;
    const graph::Value factor = lowering.apply(ops::DropRow{Rate.value}, x);
    return lowering.apply(ops::Elementwise{{ops::Formula::Function::multiply}}, x, factor);
  }
};

}  // namespace lockstep
