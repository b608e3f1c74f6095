// What an operation says about each array that it learns or tracks.
#pragma once

#include <span>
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

  void fill(std::span<float> values, const Random& random, double fan_in, double fan_out) const {
    const auto each = [&](auto draw) {
      for (Index i = 0; float& element : values) element = static_cast<float>(draw(i++));
    };
    switch (kind) {
      case Kind::constant:
        return each([&](Index /*i*/) { return value; });
      case Kind::normal:
        return fill_normal(values, random, value);
      case Kind::truncated_normal:
        fill_normal(values, random, value);
        return each([&](Index i) {
          double x = values.data()[i];
          for (Index attempt = 0; std::abs(x) > 2 * std::abs(value); ++attempt)
            x = value * random.fork(attempt).normal(i);
          return x;
        });
      case Kind::he:
        return fill_normal(values, random, std::sqrt(2 / fan_in));
      case Kind::xavier:
        return each(
            [&, bound = std::sqrt(6 / (fan_in + fan_out))](Index i) { return bound * (2 * random.uniform(i) - 1); });
      default:
        return each([&, root = std::sqrt(fan_in)](Index i) { return (2 * random.uniform(i) - 1) / root; });
    }
  }

 private:
  /// Both results of the Box-Muller transform, in float32: large networks start much sooner than with `Random::normal`.
  static void fill_normal(std::span<float> values, const Random& random, double deviation) {
    for (std::size_t i = 0; i < values.size(); i += 2) {
      const std::uint64_t bits = random.bits(static_cast<Index>(i));
      const float radius =
          static_cast<float>(deviation) * std::sqrt(-2 * std::log(static_cast<float>((bits >> 32) + 1) * 0x1p-32F));
      const float angle = static_cast<float>(static_cast<std::int32_t>(bits)) * 0x1p-31F * std::numbers::pi_v<float>;
      values[i] = radius * std::cos(angle);
      if (i + 1 < values.size()) values[i + 1] = radius * std::sin(angle);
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
  std::string_view name;  ///< follows the layer's in its key
  Dims shape;
  Role role = Role::weight;
  Initializer initializer{};
  Index fan_in = 1;
  Index fan_out = 1;
  Storage storage = Storage::as_is;
  /// What remains of one change to a moving average after the next, if a shared layer makes several in a step.
  double retention = 1;

  constexpr bool is_parameter() const { return role == Role::weight || role == Role::bias; }
};

}  // namespace ops
}  // namespace lockstep
