// States each pass of a convolution as matrix products of tiled tensors, one product for each Winograd point:
//
//   forward           Y[t][k] = sum over c of X[t][c] W[k][c]        t counts tiles
//   input gradient    X[t][c] = sum over k of Y[t][k] W[k][c]        k and c count output and input channels,
//   weight gradient   W[k][c] = sum over t of Y[t][k] X[t][c]        with any positions folded into them
#pragma once

#include "lockstep/cpu/convolution/pass_kernel.hpp"
#include "lockstep/cpu/convolution/product.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Turns a strided axis into one of stride 1. With g = gcd(stride, dilation) and tap = phase + q * stride / g,
/// output o reads the input (o + q * dilation / g) * stride + phase * dilation - before. So each phase is a channel
/// of a coarser input, which a shorter filter crosses at stride 1.
struct Phases {
  Index period;    ///< stride / g
  Index count;     ///< Fewer than `period` if the filter is shorter.
  Index taps;      ///< Of the shorter filter,
  Index dilation;  ///< and its dilation.

  explicit Phases(const ops::Axis& axis)
      : period(axis.period()),
        count(std::min<Index>(period, axis.size)),
        taps(axis.phase_taps()),
        dilation(axis.dilation * period / axis.stride) {}
};

/// One axis of the tensor that the filter crosses, of the filter, and of the tensor that results.
struct TiledAxes {
  TiledAxis source, filter, target;

  /// Cuts `positions` outputs into the tiles of `form`.
  void cut(const Form& form, Index positions, Index dilation) {
    source.size = form.points();
    filter.size = form.taps();
    target.size = form.outputs();
    source.advance = target.advance = form.outputs();
    source.interleave = target.interleave = form.points() == 1 ? 1 : dilation;
    source.tiles = target.tiles = ceil_div(positions, target.size * target.interleave) * target.interleave;
  }
};

/// A direct axis folds all its taps into the channels. A Winograd axis folds only its phases.
inline TiledAxes tile_forward(const ops::Axis& axis, const Form& form) {
  const Phases phases(axis);
  const Index folds = form.points() == 1 ? axis.size : phases.count;
  TiledAxes axes{
      .source = {.extent = axis.input, .origin = -axis.before, .scale = axis.stride, .folds = folds},
      .filter = {.extent = axis.size, .scale = phases.period, .folds = folds},
      .target = {.extent = axis.output},
  };
  axes.source.fold_step = axis.dilation;
  axes.cut(form, axis.output, phases.dilation);
  return axes;
}

/// The output gradient is crossed by the reversed filter of each phase, and the phases unfold into the input.
inline TiledAxes tile_backward(const ops::Axis& axis, const Form& form) {
  const Phases phases(axis);
  const Index folds = form.points() == 1 ? phases.taps : 1, last_tap = phases.taps - 1;
  // The coarse positions that reach the input. Rounding towards zero can only add one that does not.
  const Index lead = axis.before - (phases.count - 1) * axis.dilation;
  const Index first = lead > 0 ? ceil_div(lead, axis.stride) : lead / axis.stride;
  const Index last = std::max<Index>(first, (axis.input - 1 + axis.before) / axis.stride);
  TiledAxes axes{
      .source = {.extent = axis.output, .origin = first - last_tap * phases.dilation, .folds = folds},
      .filter = {.extent = axis.size, .origin = last_tap * phases.period, .scale = -phases.period, .tiles = folds},
      .target = {.extent = axis.input, .origin = first * axis.stride - axis.before, .scale = axis.stride},
  };
  axes.source.fold_step = phases.dilation;
  axes.filter.folds = axes.target.folds = phases.count;
  axes.target.fold_step = axis.dilation;
  axes.cut(form, last - first + 1, phases.dilation);
  return axes;
}

/// Whether the phases of the input gradient leave positions out, because no output reads them.
inline bool skips_inputs(const ops::Window& window) {
  return std::ranges::any_of(window, [](const ops::Axis& axis) { return Phases(axis).count < axis.stride; });
}

using Forms = Array<const Form*, 3>;

/// One group's product. Its operands are those of `Tensors`.
inline Product lower(const ops::ConvolutionSizes& sizes, Pass pass, const Forms& forms) {
  const bool backward = pass == Pass::input_gradient;
  const Index inputs = sizes.input_channels / sizes.groups, outputs = sizes.output_channels / sizes.groups;
  const Tiling input{.samples = sizes.batch, .channels = inputs, .position_stride = sizes.input_channels};
  const Tiling output{.samples = sizes.batch, .channels = outputs, .position_stride = sizes.output_channels};
  const Tiling weights{.samples = outputs, .channels = inputs, .position_stride = inputs, .samples_fastest = backward};

  const auto operand = [&](Tiling tiling, TiledAxis TiledAxes::*role, LineTransform Form::*matrix) {
    TileTransform transform;
    for (int axis = 0; axis < 3; ++axis) {
      tiling.axes[axis] = (backward ? tile_backward : tile_forward)(sizes.window[axis], *forms[axis]).*role;
      transform[axis] = forms[axis]->*matrix;
    }
    return Operand{tiling, transform};
  };
  const Operand source = operand(backward ? output : input, &TiledAxes::source, &Form::input);
  const Operand filter = operand(weights, &TiledAxes::filter, &Form::filter);
  const Operand target = operand(backward ? input : output, &TiledAxes::target, &Form::output);

  if (pass == Pass::weight_gradient) return {target.transpose(), source, filter};
  return {source, backward ? filter : filter.transpose(), target};
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
