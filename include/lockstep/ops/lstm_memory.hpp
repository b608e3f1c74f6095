// What an LSTM saves, and how its work is cut: a CPU takes tiles of rows and registers, a GPU's thread one of each.
#pragma once

#include "lockstep/ops/lstm_cell.hpp"

namespace lockstep::ops {

template <class Context>
struct LstmMemory {
  using Lanes = typename Context::HostLanes;
  using Value = typename Lanes::Value;
  using Real = typename Context::Real;
  static constexpr int width = Lanes::width, tile_rows = width > 1 ? 3 : 1, tile_columns = width > 1 ? 4 : 1;
  // The units of one panel of packed weights.
  static constexpr int forward_panel = width > 1 ? width : 32, backward_panel = width > 1 ? tile_columns *width : 32;

  /// The record of one row and time step, in multiples of the padded units.
  enum Part { values = 0, gradients = gate_count, cell = 2 * gate_count, hidden, cell_gradient, parts };

  const Context& c;
  int units;
  int steps = static_cast<int>(c.input_shapes[0][0]);
  Index padded = round_up(units, width);
  Index record = parts * padded + 16;  // off a power of two, so that records fall into different cache sets
  Index group_rows = width > 1 ? std::clamp<Index>(round_up(c.rows / 8, tile_rows), tile_rows, 12) : 1;

  constexpr Index records() const { return c.rows * (steps + 1); }
  constexpr Index panel_units() const { return round_up(units, backward_panel); }
  constexpr Index size() const { return records() * record + gate_count * units * panel_units(); }
  constexpr Index groups() const { return ceil_div(c.rows, group_rows); }
  constexpr int lanes(int registers = 1) const { return static_cast<int>(ceil_div(units, Index{registers} * width)); }
  /// How many lanes of the register that starts at unit `u` are units.
  constexpr int count(int u) const { return lanes_at<Lanes>(u, units); }

  /// Time -1 holds the first state, and gradients of zero.
  constexpr Real* at(Index row, int time, int part, Index u = 0) const {
    return c.saved + (row * (steps + 1) + time + 1) * record + part * padded + u;
  }
  constexpr Value load(Index row, int time, int part, int u) const { return Lanes::load(at(row, time, part, u)); }
  constexpr void store(Index row, int time, int part, int u, const Value& x) const {
    Lanes::store(at(row, time, part, u), x);
  }

  /// The recurrent weights as [panel][line][unit], where each pass lays out `gate_count * units` lines in its order.
  constexpr Real* packed(int panel, Index line, int u) const {
    return c.saved + records() * record + (Index{u} / panel * gate_count * units + line) * panel + u % panel;
  }

  /// Calls `visit(row_of, rows)` for each tile of a group. `row_of(r)` repeats the last row beyond `rows`.
  constexpr void for_each_tile(Index group, auto visit) const {
    const Index end = std::min((group + 1) * group_rows, c.rows);
    for (Index first = group * group_rows; first < end; first += tile_rows) {
      visit([=](int r) { return std::min(first + r, end - 1); }, std::min(Index{tile_rows}, end - first));
    }
  }
};

}  // namespace lockstep::ops
