// Schedules: what the optimizer's learning rate is multiplied by at each step, counting from 0.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "lockstep/core/error.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep {

using Schedule = std::function<double(Index step)>;

struct ConstantRate {
  double operator()(Index /*step*/) const { return 1; }
};

/// Multiplies by `factor` after every `steps` steps.
struct StaircaseDecay {
  double factor = 0.1;
  Index steps = 1000;

  double operator()(Index step) const {
    if (steps < 1) throw Error("StaircaseDecay needs at least 1 step, not {}", steps);
    return std::pow(factor, step / steps);
  }
};

/// Half a cosine wave from 1 to `floor` over `steps` steps, then `floor`.
struct CosineDecay {
  Index steps = 1000;
  double floor = 0;

  double operator()(Index step) const {
    if (steps < 1) throw Error("CosineDecay needs at least 1 step, not {}", steps);
    const double progress = static_cast<double>(std::min(step, steps)) / static_cast<double>(steps);
    return floor + (1 - floor) * (1 + std::cos(std::numbers::pi * progress)) / 2;
  }
};

/// Rises in a line to 1 over `steps` steps. `then` takes over, counting from 0.
struct WarmUp {
  Index steps = 100;
  Schedule then = ConstantRate{};

  double operator()(Index step) const {
    if (steps < 0 || !then) throw Error("WarmUp needs 0 or more steps and a schedule to follow it");
    return step < steps ? static_cast<double>(step + 1) / static_cast<double>(steps) : then(step - steps);
  }
};

}  // namespace lockstep
