// The maths of one LSTM step, for one register of units. Gates are in PyTorch's order.
#pragma once

#include "lockstep/ops/activation.hpp"

namespace lockstep::ops {

enum Gate { input_gate, forget_gate, candidate, output_gate, gate_count };

template <class Value>
struct LstmCell {
  using Gates = Array<Value, gate_count>;

  bool softsign;
  Array<Value, 3> peepholes;  ///< of the input, forget and output gates; zero if there are none

  /// Turns the gates' sums into their values, advances `cell`, and returns the hidden state.
  constexpr Value forward(Gates& gates, Value& cell) const {
    const Value i = gates[input_gate] = sigmoid(gates[input_gate] + peepholes[0] * cell);
    const Value f = gates[forget_gate] = sigmoid(gates[forget_gate] + peepholes[1] * cell);
    const Value g = gates[candidate] = squash(gates[candidate]);
    cell = f * cell + i * g;
    const Value o = gates[output_gate] = sigmoid(gates[output_gate] + peepholes[2] * cell);
    return o * squash(cell);
  }

  /// Returns the gradients of the gates' sums, and moves `cell_gradient` from the cell `after` to the one `before`.
  constexpr Gates backward(const Gates& gates, const Value& before, const Value& after, const Value& hidden_gradient,
                           Value& cell_gradient) const {
    const Value one(1.0F), i = gates[input_gate], f = gates[forget_gate], g = gates[candidate], o = gates[output_gate];
    const Value squashed = squash(after), to_output = hidden_gradient * squashed * o * (one - o);
    const Value to_cell = cell_gradient + hidden_gradient * o * slope(squashed) + to_output * peepholes[2];
    const Value to_input = to_cell * g * i * (one - i), to_forget = to_cell * before * f * (one - f);
    cell_gradient = to_cell * f + to_input * peepholes[0] + to_forget * peepholes[1];
    return {{to_input, to_forget, to_cell * i * slope(g), to_output}};
  }

 private:
  constexpr Value squash(const Value& x) const { return softsign ? x / (Value(1.0F) + abs(x)) : tanh(x); }
  /// The slope of `squash` where its value is `y`.
  constexpr Value slope(const Value& y) const {
    const Value one(1.0F);
    return softsign ? (one - abs(y)) * (one - abs(y)) : one - y * y;
  }
};

}  // namespace lockstep::ops
