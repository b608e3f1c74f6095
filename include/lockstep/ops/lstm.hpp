// The recurrent half of an LSTM. Its input, [time][4 * units], is the dense projection of each step's features.
// Gates are in PyTorch's order: input, forget, candidate, output.
#pragma once

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

struct LstmRecurrence {
  static constexpr std::string_view name = "LstmRecurrence";
  enum Gate { input_gate, forget_gate, candidate, output_gate, gates };

  int units = 1;
  bool softsign = false;
  bool peepholes = false;
  bool second_bias = true;
  bool last_state = false;
  Initializer initializer{};

  constexpr Dims declare(Declaration& declaration) const {
    const Index rows = Index{gates} * units;
    declaration.add(
        {second_bias ? "weight_hh_l0" : "recurrent.weight", {rows, units}, Role::weight, initializer, units, rows});
    if (second_bias) declaration.add({"bias_hh_l0", {rows}, Role::bias, initializer.for_bias(), units});
    if (peepholes) declaration.add({"peephole", {3, units}, Role::bias, Initializer::constant(0)});
    return last_state ? Dims{units} : declaration.inputs[0].with_channels(units);
  }

  // What is saved for each row and time step, in multiples of `units`.
  enum Saved { values = 0, gradients = gates, cell = 2 * gates, hidden, cell_gradient, saved_count };
  constexpr Index saved_size(const auto& c) const { return c.rows * length(c) * saved_count * units; }

  /// Even steps sum each gate's inputs; odd steps update the cells.
  constexpr Sweep forward_sweep(const auto& c) const { return {c.rows, 2 * length(c), gates * units}; }

  template <class Context>
  constexpr void forward_step(const Context& c, Index row, int step, int lane) const {
    const Index moment = row * length(c) + step / 2;
    const bool first = step < 2;
    if (step % 2 == 0) {
      auto total = c.inputs[0][moment * gates * units + lane] + (second_bias ? c.variables[1][lane] : 0);
      const auto* weights = c.variables[0] + Index{lane} * units;
      for (int u = 0; !first && u < units; ++u) total += weights[u] * at(c, moment - 1, hidden, u);
      at(c, moment, values, lane) = total;
    } else if (lane < units) {
      const auto before = first ? 0 : at(c, moment - 1, cell, lane);
      auto &i = at(c, moment, input_gate, lane), &f = at(c, moment, forget_gate, lane);
      auto &g = at(c, moment, candidate, lane), &o = at(c, moment, output_gate, lane);
      i = sigmoid(i + peephole(c, 0, lane) * before);
      f = sigmoid(f + peephole(c, 1, lane) * before);
      g = squash(g);
      const auto now = at(c, moment, cell, lane) = f * before + i * g;
      o = sigmoid(o + peephole(c, 2, lane) * now);
      at(c, moment, hidden, lane) = o * squash(now);
    }
  }

  constexpr auto output(const auto& c, Index i) const {
    return at(c, last_state ? (i / units + 1) * length(c) - 1 : i / units, hidden, i % units);
  }

  constexpr Sweep backward_sweep(const auto& c) const { return {c.rows, length(c), units}; }

  template <class Context>
  constexpr void backward_step(const Context& c, Index row, int step, int u) const {
    const int time = length(c) - 1 - step;
    const Index moment = row * length(c) + time;
    typename Context::Real dh = 0, dc = 0;
    if (!last_state || step == 0) dh = c.output_gradient[(last_state ? row : moment) * units + u];
    if (step > 0) {
      for (Index j = 0; j < Index{gates} * units; ++j)
        dh += c.variables[0][j * units + u] * at(c, moment + 1, gradients, j);
      dc = at(c, moment + 1, cell_gradient, u);
    }
    const auto i = at(c, moment, input_gate, u), f = at(c, moment, forget_gate, u), g = at(c, moment, candidate, u);
    const auto o = at(c, moment, output_gate, u), squashed = squash(at(c, moment, cell, u));
    const auto before = time == 0 ? 0 : at(c, moment - 1, cell, u);
    const auto d_o = dh * squashed * o * (1 - o);
    dc += dh * o * slope(squashed) + d_o * peephole(c, 2, u);
    const auto di = dc * g * i * (1 - i), df = dc * before * f * (1 - f);
    gradient(c, moment, input_gate, u) = di;
    gradient(c, moment, forget_gate, u) = df;
    gradient(c, moment, candidate, u) = dc * i * slope(g);
    gradient(c, moment, output_gate, u) = d_o;
    at(c, moment, cell_gradient, u) = dc * f + di * peephole(c, 0, u) + df * peephole(c, 1, u);
  }

  constexpr auto input_gradient(const auto& c, int /*input*/, Index i) const {
    const Index width = Index{gates} * units;
    return at(c, i / width, gradients, i % width);
  }

  template <class Context>
  constexpr auto variable_gradient(const Context& c, int variable, Index i) const {
    const bool is_weight = variable == 0, is_bias = variable == 1 && second_bias;
    const Index line = i / units, u = i % units;
    // Each gradient sums a gate's gradient times a state, taken `lag` steps earlier.
    const Index gate = is_weight ? line : is_bias ? i : (line == 2 ? Index{output_gate} : line) * units + u;
    const int state = is_weight ? hidden : cell, lag = is_weight || (!is_bias && line < 2) ? 1 : 0;
    typename Context::Real total = 0;
    for (Index first = 0; first < c.rows * length(c); first += length(c)) {
      for (Index moment = first + lag; moment < first + length(c); ++moment) {
        total += at(c, moment, gradients, gate) * (is_bias ? 1 : at(c, moment - lag, state, u));
      }
    }
    return total;
  }

 private:
  static constexpr int length(const auto& c) { return static_cast<int>(c.input_shapes[0][0]); }
  constexpr auto& at(const auto& c, Index moment, int part, Index i) const {
    return c.saved[(moment * saved_count + part) * units + i];
  }
  constexpr auto& gradient(const auto& c, Index moment, int gate, int u) const {
    return at(c, moment, gradients + gate, u);
  }
  constexpr auto peephole(const auto& c, int line, int u) const {
    return peepholes ? c.variables[second_bias ? 2 : 1][line * units + u] : 0;
  }

  static constexpr auto sigmoid(auto x) { return 1 / (1 + exp(-x)); }
  constexpr auto squash(auto x) const { return softsign ? x / (1 + abs(x)) : tanh(x); }
  /// The slope of `squash` where its value is `y`.
  constexpr auto slope(auto y) const { return softsign ? (1 - abs(y)) * (1 - abs(y)) : 1 - y * y; }
};

}  // namespace lockstep::ops
