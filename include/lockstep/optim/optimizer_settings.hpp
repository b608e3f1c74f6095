// Which optimizer changes which layers, and what is done to gradients before and to weights after.
#pragma once

#include <any>
#include <string>
#include <vector>

#include "lockstep/optim/optimizers.hpp"

namespace lockstep {

/// `lstm` stands for all variables below it, such as `lstm.peephole`. An empty list stands for all.
using LayerNames = std::vector<std::string>;

/// `Optimizers` without its types.
struct OptimizerSettings {
  struct Group {
    LayerNames layers;
    std::any optimizer;
    std::string_view name;
    std::string settings;
    int slots;
    double learning_rate, l2;
  };
  struct Clip {
    LayerNames layers;
    double limit;
  };

  std::vector<Group> groups{};  ///< the last that fits a variable applies, as with `clips`
  std::vector<Clip> clips{};
  double max_norm = 0;
  double average_decay = 0;
  Index accumulate = 1;

  template <class Optimizer>
  void add(LayerNames layers, const Optimizer& optimizer) {
    if constexpr (requires { optimizer.check(); }) optimizer.check();
    if (!(optimizer.l2 >= 0)) throw Error("{} needs an l2 of 0 or more, not {}", Optimizer::name, optimizer.l2);
    std::string settings;
    if constexpr (requires { optimizer.settings(); }) settings = optimizer.settings();
    groups.push_back({std::move(layers), optimizer, Optimizer::name, std::move(settings), Optimizer::slots,
                      optimizer.learning_rate, optimizer.l2});
  }
};

/// Goes wherever an optimizer goes: `Optimizers{Adam{}}.on({"lstm"}, AdaGrad{}).clip_norm(5).average(0.999)`.
template <class... Kinds>
struct Optimizers {
  using Types = TypeList<Kinds...>;
  OptimizerSettings settings;

  explicit Optimizers(OptimizerSettings whole) : settings(std::move(whole)) {}
  explicit Optimizers(const Kinds&... every_layer)
    requires(sizeof...(Kinds) == 1)
  {
    settings.add({}, every_layer...);
  }

  /// Gives these layers their own optimizer, with its own rate and decay. If that is of a kind that is there already,
  /// the result has the same type, so a loop can say `optimizers = optimizers.on(...)`.
  template <class Optimizer>
  [[nodiscard]] auto on(LayerNames layers, const Optimizer& optimizer) const {
    if (layers.empty()) throw Error("Optimizers::on needs at least one layer's name");
    std::conditional_t<Types::template has<Optimizer>, Optimizers, Optimizers<Kinds..., Optimizer>> result{settings};
    result.settings.add(std::move(layers), optimizer);
    return result;
  }

  /// Updates once in so many steps, from the mean gradient of all their samples.
  [[nodiscard]] Optimizers accumulate(Index steps) const {
    if (steps < 1) throw Error("gradients cannot be accumulated over {} steps", steps);
    Optimizers result = *this;
    result.settings.accumulate = steps;
    return result;
  }

  /// Scales the whole gradient down to this L2 norm if it is longer.
  [[nodiscard]] Optimizers clip_norm(double limit) const {
    Optimizers result = *this;
    result.settings.max_norm = positive(limit);
    return result;
  }

  /// Then limits each element of these layers' gradients. The `l2` term is added afterwards.
  [[nodiscard]] Optimizers clip_values(double limit, LayerNames layers = {}) const {
    Optimizers result = *this;
    result.settings.clips.push_back({std::move(layers), positive(limit)});
    return result;
  }

  /// Keeps a moving average of the parameters. After n updates its decay is at most (1 + n) / (10 + n).
  [[nodiscard]] Optimizers average(double decay) const {
    if (!(decay > 0 && decay < 1)) throw Error("a moving average needs a decay between 0 and 1, not {}", decay);
    Optimizers result = *this;
    result.settings.average_decay = decay;
    return result;
  }

 private:
  static double positive(double limit) {
    if (!(limit >= 1e-37 && limit <= 1e37)) throw Error("gradients cannot be clipped to {}", limit);
    return limit;
  }
};

}  // namespace lockstep
