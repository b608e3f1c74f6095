// Operations whose output is not computed from another layer's: trained tensors, labels and samples' places.
#pragma once

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

/// A variable as a value. All samples share it.
struct Parameter {
  static constexpr std::string_view name = "Parameter";
  static constexpr bool linear = true;

  Dims shape{};
  Initializer initializer{};
  Role role = Role::weight;

  constexpr Dims declare(Declaration& declaration) const {
    for (const Index extent : shape) declaration.require(extent != Dynamic, problem::needs_static_extents);
    for (const Index extent : shape) declaration.require(extent > 0, problem::sizes_must_be_positive);
    declaration.add({"", shape, role, initializer, shape.channels(), shape.positions()});
    return shape;
  }

  constexpr auto output(const auto& c, Index i) const { return c.variables[0][i]; }
  constexpr float input_gradient(const auto& /*c*/, int /*input*/, Index /*i*/) const { return 0; }  // it has no input
  constexpr auto variable_gradient(const auto& c, int /*variable*/, Index i) const { return c.output_gradient[i]; }
};

/// Adds an axis of `classes`, with a 1 at each label. A label that is no class gives zeros. It reads the caller's
/// integers, which a 16-bit activation could not hold.
struct OneHot {
  static constexpr std::string_view name = "OneHot";
  static constexpr bool constant = true, takes_ids = true;

  Index classes = 1;

  constexpr Dims declare(Declaration& declaration) const {
    declaration.require(classes > 0 || classes == Dynamic, problem::sizes_must_be_positive);
    return declaration.inputs[0].with_axis(declaration.inputs[0].rank(), classes);
  }

  constexpr float output(const auto& c, Index i) const {
    return static_cast<const int*>(c.step->inputs[c.origin].data)[i / classes] == i % classes ? 1 : 0;
  }
};

/// Its input, through which no gradient flows back.
struct Detach {
  static constexpr std::string_view name = "Detach";
  static constexpr bool constant = true, channelwise = true, elementwise = true;

  constexpr Dims declare(Declaration& declaration) const { return declaration.inputs[0]; }
  constexpr auto output(const auto& c, Index i) const { return c.inputs[0][i]; }
};

/// The samples of the whole batch, over all replicas, along a new first axis. All samples share the result.
/// runtime/kernels/whole_batch.hpp runs it.
struct WholeBatch {
  static constexpr std::string_view name = "WholeBatch";

  Index samples = Dynamic;

  constexpr Dims declare(Declaration& declaration) const { return declaration.inputs[0].with_front(samples); }
};

/// For each sample, a 1 at its own place among the samples of `WholeBatch`.
struct OwnPlace {
  static constexpr std::string_view name = "OwnPlace";
  static constexpr bool constant = true;

  Index samples = Dynamic;

  constexpr Dims declare(Declaration& /*declaration*/) const { return {samples}; }
  constexpr float output(const auto& c, Index i) const {
    return (samples > c.rows ? c.step->first_sample : 0) + i / samples == i % samples ? 1 : 0;
  }
};

}  // namespace lockstep::ops
