// The recurrent half of an LSTM. Its input, [time][4 * units], is the dense projection of each step's features.
#pragma once

#include "lockstep/ops/lstm_memory.hpp"
#include "lockstep/ops/matmul.hpp"
#include "lockstep/ops/register_tile.hpp"

namespace lockstep::ops {

struct LstmRecurrence {
  static constexpr std::string_view name = "LstmRecurrence";
  static constexpr bool linear = true;  // it saves what it needs
  static constexpr bool multiplies = true;

  int units = 1;
  int truncation = 0;  ///< if above 0, no gradient flows back past a multiple of so many steps
  bool softsign = false;
  bool peepholes = false;
  bool second_bias = true;
  bool last_state = false;
  Initializer initializer{};

  constexpr Dims declare(Declaration& declaration) const {
    const Index rows = Index{gate_count} * units;
    declaration.require(truncation >= 0, problem::sizes_must_be_positive);
    declaration.add(
        {second_bias ? "weight_hh_l0" : "recurrent.weight", {rows, units}, Role::weight, initializer, units, rows});
    if (second_bias) declaration.add({"bias_hh_l0", {rows}, Role::bias, initializer.for_bias(), units});
    if (peepholes) declaration.add({"peephole", {3, units}, Role::bias, Initializer::constant(0)});
    declaration.carried = Index{2} * units;  // the cell, then the hidden state
    return last_state ? Dims{units} : declaration.inputs[0].with_channels(units);
  }

  template <class Context>
  constexpr Index saved_size(const Context& c) const {
    return LstmMemory<Context>{c, units}.size();
  }

  struct PackForward {};
  struct PackBackward {};
  struct Begin {};
  struct Advance {};
  struct Retreat {};
  struct SumBiases {};

  template <class Context>
  void forward(const Context& c, auto run) const {
    const LstmMemory<Context> m{c, units};
    run(PackForward{}, {.groups = m.lanes(), .lanes = gate_count * units});
    run(Begin{}, {.groups = c.rows, .lanes = m.lanes()});
    run(Advance{}, {m.groups(), m.steps, m.lanes()});
  }

  template <class Context>
  void backward(const Context& c, auto run) const {
    const LstmMemory<Context> m{c, units};
    run(PackBackward{}, {.groups = Index{gate_count} * units, .lanes = m.lanes()});
    run(Retreat{}, {m.groups(), m.steps, m.lanes(m.tile_columns)});
    if (!c.results.variable_gradients[0]) return;
    // For each gate, the gradients of each record meet the hidden state of the record before it.
    const Index pairs = m.records() - 1;
    run.multiply(MatrixProduct{{{gate_count, units, pairs}, {m.padded, 1, m.record}},
                               {{gate_count, pairs, units}, {0, m.record, 1}}},
                 m.at(0, 0, m.gradients), m.at(0, -1, m.hidden), c.results.variable_gradients[0]);
    if (second_bias || peepholes) run(SumBiases{}, {.groups = gate_count, .lanes = m.lanes()});
  }

  /// Here a line is an earlier unit and a gate.
  template <class Context, class M = LstmMemory<Context>>
  constexpr void step(const Context& c, PackForward /*stage*/, Index group, int /*step*/, int line) const {
    const M m{c, units};
    const int u = static_cast<int>(group) * m.width;
    const auto* from = c.variables[0] + (Index{line % gate_count} * units + u) * units + line / gate_count;
    auto* to = m.packed(m.forward_panel, line, u);
    for (Index k = 0; k < m.width; ++k) to[k] = k < m.count(u) ? from[k * units] : 0;
  }

  /// Here a line is a row of the variable.
  template <class Context, class M = LstmMemory<Context>>
  constexpr void step(const Context& c, PackBackward /*stage*/, Index line, int /*step*/, int lane) const {
    const M m{c, units};
    const int u = lane * m.width;
    M::Lanes::store(m.packed(m.backward_panel, line, u), M::Lanes::load(c.variables[0] + line * units + u, m.count(u)));
  }

  template <class Context, class M = LstmMemory<Context>>
  constexpr void step(const Context& c, Begin /*stage*/, Index row, int /*step*/, int lane) const {
    const M m{c, units};
    const int u = lane * m.width;
    const typename M::Value zero(0.0F);
    const float* carried = c.carried(row);
    m.store(row, -1, M::cell, u, carried ? M::Lanes::load(carried + u, m.count(u)) : zero);
    m.store(row, -1, M::hidden, u, carried ? M::Lanes::load(carried + units + u, m.count(u)) : zero);
    for (int gate = 0; gate < gate_count; ++gate) m.store(row, -1, M::gradients + gate, u, zero);
  }

  template <class Context, class M = LstmMemory<Context>>
  constexpr void step(const Context& c, Advance /*stage*/, Index group, int time, int lane) const {
    const M m{c, units};
    const int u = lane * m.width;
    m.for_each_tile(group, [&](auto row_of, Index rows) {
      RegisterTile<typename M::Lanes, M::tile_rows, gate_count> tile;
      tile.add_product(
          units, [&](int r) { return m.at(row_of(r), time - 1, M::hidden); }, 1, m.packed(m.forward_panel, 0, u),
          gate_count * m.forward_panel, m.forward_panel);
      for (int r = 0; r < rows; ++r) advance(m, row_of(r), time, u, tile.sums[r]);
    });
  }

  template <class Context, class M = LstmMemory<Context>>
  constexpr void step(const Context& c, Retreat /*stage*/, Index group, int step, int lane) const {
    const M m{c, units};
    const int time = m.steps - 1 - step, first = lane * m.tile_columns * m.width;
    const bool linked = step > 0 && (truncation == 0 || (time + 1) % truncation != 0);
    m.for_each_tile(group, [&](auto row_of, Index rows) {
      RegisterTile<typename M::Lanes, M::tile_rows, M::tile_columns> tile;
      for (int gate = 0; linked && gate < gate_count; ++gate) {
        tile.add_product(
            units, [&](int r) { return m.at(row_of(r), time + 1, M::gradients + gate); }, 1,
            m.packed(m.backward_panel, Index{gate} * units, first), m.backward_panel, m.width);
      }
      for (int r = 0; r < rows; ++r) {
        for (int k = 0, u = first; k < m.tile_columns && u < units; ++k, u += m.width) {
          retreat(m, row_of(r), time, u, tile.sums[r][k], linked);
        }
      }
    });
  }

  template <class Context, class M = LstmMemory<Context>>
  constexpr void step(const Context& c, SumBiases /*stage*/, Index which, int /*step*/, int lane) const {
    const M m{c, units};
    const int gate = static_cast<int>(which), u = lane * m.width;
    Sums<typename M::Value> sums;
    for (Index row = 0; row < c.rows; ++row) {
      for (int time = 0; time < m.steps; ++time) {
        const auto gradient = m.load(row, time, M::gradients + gate, u);
        sums.first += gradient;
        sums.second += gradient * m.load(row, gate == output_gate ? time : time - 1, M::cell, u);
      }
    }
    const auto& to = c.results.variable_gradients;
    if (second_bias) M::Lanes::store(to[1] + which * units + u, sums.first, m.count(u));
    if (peepholes && gate != candidate) {
      M::Lanes::store(to[peephole_variable()] + Index{std::min(gate, 2)} * units + u, sums.second, m.count(u));
    }
  }

 private:
  constexpr int peephole_variable() const { return second_bias ? 2 : 1; }

  template <class M>
  constexpr LstmCell<typename M::Value> cell_at(const M& m, int u) const {
    LstmCell<typename M::Value> cell{softsign, {}};
    for (Index k = 0; peepholes && k < 3; ++k) {
      cell.peepholes[k] = M::Lanes::load(m.c.variables[peephole_variable()] + k * units + u, m.count(u));
    }
    return cell;
  }

  /// Past its length a row keeps its state, and its output is zero.
  template <class M, class Lanes = typename M::Lanes, class Value = typename M::Value>
  constexpr void advance(const M& m, Index row, int time, int u, Array<Value, gate_count> gates) const {
    const Index moment = row * m.steps + time;
    const int count = m.count(u);
    const bool live = time < m.c.length(row, m.steps);
    Value cell = m.load(row, time - 1, M::cell, u), hidden = m.load(row, time - 1, M::hidden, u);
    if (live) {
      for (Index gate = 0; gate < gate_count; ++gate) {
        gates[gate] += Lanes::load(m.c.inputs[0].data + (moment * gate_count + gate) * units + u, count);
        if (second_bias) gates[gate] += Lanes::load(m.c.variables[1] + gate * units + u, count);
      }
      hidden = cell_at(m, u).forward(gates, cell);
      for (int gate = 0; gate < gate_count; ++gate) m.store(row, time, M::values + gate, u, gates[gate]);
    }
    m.store(row, time, M::cell, u, cell);
    m.store(row, time, M::hidden, u, hidden);
    if (!last_state) Lanes::store(m.c.results.output + moment * units + u, live ? hidden : Value(0.0F), count);
    if (time + 1 < m.steps) return;
    if (last_state) Lanes::store(m.c.results.output + row * units + u, hidden, count);
    if (float* carried = m.c.carried(row)) {
      Lanes::store(carried + u, cell, count);
      Lanes::store(carried + units + u, hidden, count);
    }
  }

  template <class M, class Lanes = typename M::Lanes, class Value = typename M::Value>
  constexpr void retreat(const M& m, Index row, int time, int u, Value hidden_gradient, bool linked) const {
    const Index moment = row * m.steps + time, length = m.c.length(row, m.steps);
    Value cell_gradient = linked ? m.load(row, time + 1, M::cell_gradient, u) : Value(0.0F);
    Array<Value, gate_count> gates{};
    if (time < length) {
      if (!last_state || time + 1 == length) {
        hidden_gradient += Lanes::load(m.c.output_gradient.data + (last_state ? row : moment) * units + u, m.count(u));
      }
      for (int gate = 0; gate < gate_count; ++gate) gates[gate] = m.load(row, time, M::values + gate, u);
      gates = cell_at(m, u).backward(gates, m.load(row, time - 1, M::cell, u), m.load(row, time, M::cell, u),
                                     hidden_gradient, cell_gradient);
    }
    m.store(row, time, M::cell_gradient, u, cell_gradient);
    for (int gate = 0; gate < gate_count; ++gate) {
      m.store(row, time, M::gradients + gate, u, gates[gate]);
      if (auto* to = m.c.results.input_gradients[0]) {
        Lanes::store(to + (moment * gate_count + gate) * units + u, gates[gate], m.count(u));
      }
    }
  }
};

}  // namespace lockstep::ops
