// Overwrites the steps of a `Padded` batch that lie beyond each sample's length.
#pragma once

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

/// graph/padding.hpp puts it before the operations that would otherwise read the padding.
struct MaskPadding {
  static constexpr std::string_view name = "MaskPadding";
  static constexpr bool channelwise = true, linear = true;

  PaddedAxis axis{};
  float fill = 0;
  bool for_mean = false;  ///< scale the real steps, so that the mean over all steps is the mean over them

  constexpr Dims declare(Declaration& declaration) const { return declaration.inputs[0]; }

  constexpr auto output(const auto& c, Index i) const { return masked(c, i, c.inputs[0][i], fill); }
  constexpr auto input_gradient(const auto& c, int /*input*/, Index i) const {
    return masked(c, i, c.output_gradient[i], 0);
  }

 private:
  template <class Context, class Value, class Real = typename Context::Real>
  constexpr Value masked(const Context& c, Index i, const Value& x, float otherwise) const {
    const Index element = i * Context::Lanes::width;
    if (axis.is_padding(*c.step, element)) return Value(otherwise);
    if (!for_mean) return x;
    return x *
           Value(static_cast<Real>(axis.extent) / static_cast<Real>(axis.length(*c.step, element / axis.sample_size)));
  }
};

}  // namespace lockstep::ops
