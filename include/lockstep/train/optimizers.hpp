// Optimizers, with PyTorch's formulas and defaults.
//
// Each has a `name`, a `learning_rate`, an `l2`, a number of `slots` of state for each parameter, and
// `rule(rate, update)`, which gives the function that makes update number `update` (from 1) to a register of
// parameters. `l2` adds `l2 / 2` times the squared weights to the loss; biases and norms are exempt.
#pragma once

#include <string_view>

#include "lockstep/core/error.hpp"
#include "lockstep/ops/lanes.hpp"

namespace lockstep {

struct SGD {
  static constexpr std::string_view name = "SGD";
  static constexpr int slots = 1;
  double learning_rate = 0.01;
  double momentum = 0;
  double l2 = 0;

  struct Rule {
    float rate, momentum;

    template <class Value>
    constexpr void operator()(Value& weight, const Value& gradient, Array<Value, slots>& state) const {
      state[0] = state[0] * Value(momentum) + gradient;
      weight = weight - Value(rate) * state[0];
    }
  };

  void check() const {
    if (!(momentum >= 0 && momentum < 1 && l2 >= 0)) {
      throw Error("SGD needs a momentum from 0 to below 1 and an l2 of 0 or more, not {} and {}", momentum, l2);
    }
  }

  constexpr Rule rule(double rate, Index /*update*/) const {
    return {static_cast<float>(rate), static_cast<float>(momentum)};
  }
};

struct Adam {
  static constexpr std::string_view name = "Adam";
  static constexpr int slots = 2;
  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double l2 = 0;

  struct Rule {
    float first_gain, second_gain, step, root_correction, epsilon;

    template <class Value>
    constexpr void operator()(Value& weight, const Value& gradient, Array<Value, slots>& state) const {
      using std::sqrt;
      Value &mean = state[0], &square = state[1];
      mean = mean + Value(first_gain) * (gradient - mean);
      square = square + Value(second_gain) * (gradient * gradient - square);
      weight = weight - Value(step) * mean / (sqrt(square) * Value(root_correction) + Value(epsilon));
    }
  };

  void check() const {
    if (!(beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1 && epsilon >= 1e-37 && l2 >= 0)) {
      throw Error(
          "Adam needs betas from 0 to below 1, an epsilon above 0 and an l2 of 0 or more, not {}, {}, {} and {}", beta1,
          beta2, epsilon, l2);
    }
  }

  constexpr Rule rule(double rate, Index update) const {
    const auto t = static_cast<double>(update);
    return {static_cast<float>(1 - beta1), static_cast<float>(1 - beta2),
            static_cast<float>(rate / (1 - std::pow(beta1, t))),
            static_cast<float>(1 / std::sqrt(1 - std::pow(beta2, t))), static_cast<float>(epsilon)};
  }
};

}  // namespace lockstep
