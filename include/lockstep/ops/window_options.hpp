// How a window's size, stride and padding, as a layer states them, fit an input.
#pragma once

#include "lockstep/ops/operation.hpp"
#include "lockstep/ops/window.hpp"

namespace lockstep::ops {

enum class Padding {
  unnamed,
  same,      ///< ceil(input / stride) outputs; an odd element of padding goes after
  valid,     ///< none
  given,     ///< `pad` on both sides
  round_up,  ///< none before; the last window may hang over
};

struct WindowOptions {
  Dims size{};
  // One value for all axes, or one for each.
  Dims stride{1};
  Dims dilation{1};
  Dims pad{0};
  Padding padding = Padding::unnamed;

 private:  // first, since Clang evaluates only templates that it has already read
  static constexpr int at(const Dims& option, int a) { return static_cast<int>(option[option.rank() == 1 ? 0 : a]); }

  /// `extent(axis, a)` completes each axis and returns the output's extent along it.
  constexpr Dims fit_axes(Declaration& declaration, Window& window, auto extent) const {
    Dims shape = declaration.inputs[0];
    const int rank = size.rank();
    declaration.require(shape.rank() == rank + 1, problem::wrong_number_of_axes);
    for (const Dims& option : {stride, dilation, pad}) {
      declaration.require(option.rank() == 1 || option.rank() == rank, problem::option_needs_one_value_per_axis);
    }
    for (int a = 0; a < rank && !declaration.refused; ++a) {
      Axis& axis = window[3 - rank + a];
      axis = Axis{.input = static_cast<int>(shape[a]),
                  .size = at(size, a),
                  .stride = at(stride, a),
                  .dilation = at(dilation, a),
                  .before = padding == Padding::given ? at(pad, a) : 0};
      if (declaration.require(std::min({axis.size, axis.stride, axis.dilation, at(pad, a) + 1}) > 0,
                              problem::sizes_must_be_positive)) {
        shape[a] = extent(axis, a);
      }
    }
    return shape;
  }

  constexpr int place(Declaration& declaration, Axis& axis) const {
    if (padding == Padding::valid || padding == Padding::given) {
      const int room = axis.input + 2 * axis.before - axis.reach();
      declaration.require(room >= 0, problem::window_is_larger_than_input);
      axis.output = room / axis.stride + 1;
    } else {
      axis.output = static_cast<int>(ceil_div(axis.input, axis.stride));
      if (padding != Padding::round_up) axis.before = axis.after() / 2;
    }
    return axis.output;
  }

 public:
  /// Fills `window` and returns the output's shape, with the input's channels.
  constexpr Dims fit(Declaration& declaration, Window& window) const {
    return fit_axes(declaration, window, [&](Axis& axis, int /*a*/) {
      declaration.require(padding != Padding::unnamed || axis.stride == 1, problem::must_name_same_valid_or_pad);
      return axis.input == Dynamic ? Dynamic : place(declaration, axis);
    });
  }

  /// The same for a transposed convolution. `window` is that of the convolution from its output back to its input.
  constexpr Dims fit_transposed(Declaration& declaration, Window& window, const Dims& extra) const {
    declaration.require(extra.rank() == 1 || extra.rank() == size.rank(), problem::option_needs_one_value_per_axis);
    return fit_axes(declaration, window, [&](Axis& axis, int a) {
      const bool same = padding == Padding::same || padding == Padding::unnamed;
      declaration.require(padding != Padding::unnamed || axis.stride == 1 || axis.stride == axis.reach(),
                          problem::must_name_same_valid_or_pad);
      declaration.require(at(extra, a) >= 0 && at(extra, a) < (same ? 1 : std::max(axis.stride, axis.dilation)),
                          problem::option_does_not_apply);
      if (axis.input == Dynamic) return Dynamic;
      axis.output = axis.input;
      axis.input = same ? axis.output * axis.stride
                        : (axis.output - 1) * axis.stride + axis.reach() - 2 * axis.before + at(extra, a);
      if (same) axis.before = axis.after() / 2;
      declaration.require(axis.input > 0, problem::sizes_must_be_positive);
      return axis.input;
    });
  }
};

}  // namespace lockstep::ops
