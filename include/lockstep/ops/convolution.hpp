// Cross-correlation of any rank. With no window it is a dense layer on the last axis.
#pragma once

#include "lockstep/ops/window_options.hpp"

namespace lockstep::ops {

struct Convolution {
  static constexpr std::string_view name = "Convolution";
  enum Variable { weight, bias };

  WindowOptions options{};
  ConvolutionSizes sizes{};  ///< `batch` counts the positions of one row that no window spans
  bool has_bias = true;
  Initializer initializer{};
  Index fan_in = 0;  ///< 0 for the filter's own
  std::string_view weight_name = "weight";
  std::string_view bias_name = "bias";
  Initializer bias_initializer{};  ///< if standard, what goes with `initializer`
  Dims spread{};  ///< for the dense half of a transposed convolution: its outputs, as the window's extents and channels

  constexpr std::string_view kind() const {
    return Array<std::string_view, 4>{{"Dense", "Conv1d", "Conv2d", "Conv3d"}}[options.size.rank()];
  }

  constexpr Dims declare(Declaration& declaration) {
    const Dims& input = declaration.inputs[0];
    const bool dense = options.size.rank() == 0;
    if (!declaration.require(input.rank() > 0, problem::wrong_number_of_axes)) return {};
    const Dims shape = dense ? input : options.fit(declaration, sizes.window);
    const Index outputs = sizes.output_channels, groups = sizes.groups;
    sizes.batch = dense ? input.positions() : 1;
    sizes.input_channels = input.channels();
    if (!declaration.require(groups > 0 && (outputs > 0 || outputs == Dynamic), problem::sizes_must_be_positive)) {
      return {};
    }
    declaration.require(input.channels() % groups == 0 && outputs % groups == 0, problem::groups_must_divide_channels);

    const bool spreads = spread.rank() > 0;
    Dims filter = spreads ? spread : options.size.with_front(outputs);
    filter.push_back(input.channels() / groups);
    const Index fan = fan_in > 0 ? fan_in : sizes.window.taps() * filter.channels();
    const Index fan_out = spreads ? spread.positions() * input.channels() : sizes.window.taps() * outputs;
    declaration.add({weight_name, filter, Role::weight, initializer, fan, fan_out,
                     spreads ? Storage::transposed_filter : Storage::filter});
    const bool own_bias = bias_initializer.kind != Initializer::Kind::standard;
    if (has_bias) {
      declaration.add({bias_name, {outputs}, Role::bias, own_bias ? bias_initializer : initializer.for_bias(), fan});
    }
    return shape.with_channels(outputs);
  }

  constexpr auto output(const auto& c, Index i) const {
    const Index k = i % sizes.output_channels, first = k / group_outputs() * group_inputs();
    auto total = has_bias ? c.variables[bias][k] : 0;
    sizes.window.for_each_source(i / sizes.output_channels, [&](int tap, Index source) {
      for (Index j = 0; j < group_inputs(); ++j) {
        total += c.inputs[0][source * sizes.input_channels + first + j] * c.variables[weight][weight_at(k, tap, j)];
      }
    });
    return total;
  }

  template <class Context>
  constexpr auto input_gradient(const Context& c, int /*input*/, Index i) const {
    const Index channel = i % sizes.input_channels, first = channel / group_inputs() * group_outputs();
    typename Context::Value total = 0;
    sizes.window.for_each_reader(i / sizes.input_channels, [&](int tap, Index reader) {
      for (Index k = first; k < first + group_outputs(); ++k) {
        total += c.output_gradient[reader * sizes.output_channels + k] *
                 c.variables[weight][weight_at(k, tap, channel % group_inputs())];
      }
    });
    return total;
  }

  template <class Context>
  constexpr auto variable_gradient(const Context& c, int variable, Index i) const {
    const Index k = variable == bias ? i : i / (sizes.window.taps() * group_inputs());
    const Index channel = k / group_outputs() * group_inputs() + i % group_inputs();
    const Index own_tap = i / group_inputs() % sizes.window.taps();
    typename Context::Value total = 0;
    for (Index position = 0; position < c.rows * c.output_shape.positions(); ++position) {
      const auto upstream = c.output_gradient[position * sizes.output_channels + k];
      if (variable == bias) {
        total += upstream;
        continue;
      }
      sizes.window.for_each_source(position, [&](int tap, Index source) {
        if (tap == own_tap) total += upstream * c.inputs[0][source * sizes.input_channels + channel];
      });
    }
    return total;
  }

 private:
  constexpr Index group_inputs() const { return sizes.input_channels / sizes.groups; }
  constexpr Index group_outputs() const { return sizes.output_channels / sizes.groups; }
  constexpr Index weight_at(Index k, int tap, Index j) const {
    return (k * sizes.window.taps() + tap) * group_inputs() + j;
  }
};

}  // namespace lockstep::ops
