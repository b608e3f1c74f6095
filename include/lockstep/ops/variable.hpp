// What an operation says about each array that it learns or tracks.
#pragma once

#include <string_view>

#include "lockstep/core/random.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep {

/// How a variable's first values are drawn.
struct Initializer {
  enum class Kind {
    standard,          ///< PyTorch's: uniform within 1 / sqrt(fan in)
    constant,          ///< `value`
    normal,            ///< deviation `value`
    truncated_normal,  ///< deviation `value`, drawn again beyond two deviations
    he,                ///< normal, variance 2 / fan in
    xavier,            ///< uniform, variance 2 / (fan in + fan out)
  };
  Kind kind = Kind::standard;
  double value = 0;

  static constexpr Initializer constant(double value) { return {Kind::constant, value}; }
  static constexpr Initializer normal(double deviation) { return {Kind::normal, deviation}; }
  static constexpr Initializer truncated_normal(double deviation) { return {Kind::truncated_normal, deviation}; }

  /// What goes with this for a bias: PyTorch's own draw, or else zero.
  constexpr Initializer for_bias() const { return kind == Kind::standard ? *this : constant(0); }

  double draw(Random random, Index element, double fan_in, double fan_out) const {
    switch (kind) {
      case Kind::constant:
        return value;
      case Kind::normal:
        return value * random.normal(element);
      case Kind::truncated_normal:
        for (Index attempt = 0;; ++attempt) {
          const double normal = random.fork(attempt).normal(element);
          if (std::abs(normal) <= 2) return value * normal;
        }
      case Kind::he:
        return std::sqrt(2 / fan_in) * random.normal(element);
      case Kind::xavier:
        return std::sqrt(6 / (fan_in + fan_out)) * (2 * random.uniform(element) - 1);
      default:
        return (2 * random.uniform(element) - 1) / std::sqrt(fan_in);
    }
  }
};

namespace ops {

enum class Role {
  weight,     ///< trained, and subject to L2
  bias,       ///< trained: biases, and a norm's scale and shift
  statistic,  ///< its "gradient" is the change to make after a step
  counter,    ///< a statistic that is stored as an integer
  fixed,      ///< never changes
};

/// How files order a variable's axes, which is PyTorch's way.
enum class Storage {
  as_is,
  filter,             ///< [K][taps...][C] as [K][C][taps...]
  transposed_filter,  ///< [taps...][K][C] as [C][K][taps...]
};

struct VariableSpec {
  std::string_view name;
  Dims shape;
  Role role = Role::weight;
  Initializer initializer{};
  Index fan_in = 1;
  Index fan_out = 1;
  Storage storage = Storage::as_is;

  constexpr bool is_parameter() const { return role == Role::weight || role == Role::bias; }
};

}  // namespace ops
}  // namespace lockstep
