// Optimizers, with PyTorch's formulas and defaults.
//
// Each has a `name`, a `learning_rate`, an `l2`, a number of `slots` of state for each parameter, and
// `rule(rate, update)`, which gives the function that makes update number `update` (from 1) to a register of
// parameters. `l2` adds `l2 / 2` times the squared weights to the loss; biases and norms are exempt.
// Optional: `check()`, `settings()` by which a resumed run notices a change, and a decoupled `weight_decay`.
#pragma once

#include <string>
#include <string_view>

#include "lockstep/core/error.hpp"
#include "lockstep/core/type_list.hpp"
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
    if (!(momentum >= 0 && momentum < 1)) throw Error("SGD needs a momentum from 0 to below 1, not {}", momentum);
  }
  std::string settings() const { return fmt::format("momentum={}", momentum); }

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
    if (beta1 >= 0 && beta1 < 1 && beta2 >= 0 && beta2 < 1 && epsilon >= 1e-37) return;
    throw Error("Adam needs betas from 0 to below 1 and an epsilon above 0, not {}", settings());
  }
  std::string settings() const { return fmt::format("beta1={}, beta2={}, epsilon={}", beta1, beta2, epsilon); }

  constexpr Rule rule(double rate, Index update) const {
    const auto t = static_cast<double>(update);
    return {static_cast<float>(1 - beta1), static_cast<float>(1 - beta2),
            static_cast<float>(rate / (1 - std::pow(beta1, t))),
            static_cast<float>(1 / std::sqrt(1 - std::pow(beta2, t))), static_cast<float>(epsilon)};
  }
};

/// Adam with decoupled decay: each update first shrinks the weights by `rate * weight_decay`.
struct AdamW {
  static constexpr std::string_view name = "AdamW";
  static constexpr int slots = Adam::slots;

  double learning_rate = 1e-3;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;
  double weight_decay = 0.01;
  double l2 = 0;

  constexpr Adam adam() const { return {learning_rate, beta1, beta2, epsilon}; }
  void check() const {
    adam().check();
    if (!(weight_decay >= 0)) throw Error("AdamW needs a weight decay of 0 or more, not {}", weight_decay);
  }
  std::string settings() const { return fmt::format("{}, weight_decay={}", adam().settings(), weight_decay); }
  constexpr Adam::Rule rule(double rate, Index update) const { return adam().rule(rate, update); }
};

struct AdaGrad {
  static constexpr std::string_view name = "AdaGrad";
  static constexpr int slots = 1;

  double learning_rate = 0.01;
  double initial_sum = 0;  ///< of each parameter's squared gradients
  double epsilon = 1e-10;
  double l2 = 0;

  struct Rule {
    float rate, initial_sum, epsilon;

    template <class Value>
    constexpr void operator()(Value& weight, const Value& gradient, Array<Value, slots>& state) const {
      using std::sqrt;
      state[0] = state[0] + gradient * gradient;
      weight = weight - Value(rate) * gradient / (sqrt(state[0] + Value(initial_sum)) + Value(epsilon));
    }
  };

  void check() const {
    if (initial_sum >= 0 && epsilon >= 1e-37) return;
    throw Error("AdaGrad needs an initial sum of 0 or more and an epsilon above 0, not {}", settings());
  }
  std::string settings() const { return fmt::format("initial_sum={}, epsilon={}", initial_sum, epsilon); }

  constexpr Rule rule(double rate, Index /*update*/) const {
    return {static_cast<float>(rate), static_cast<float>(initial_sum), static_cast<float>(epsilon)};
  }
};

using BuiltInOptimizers = TypeList<SGD, Adam, AdamW, AdaGrad>;

}  // namespace lockstep
