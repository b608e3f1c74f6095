// The bodies that take one tile through a chain of element-wise operations. The backward pass computes the chain again,
// so nothing between its links is ever stored.
#pragma once

#include <functional>

#include "lockstep/graph/fusion.hpp"
#include "lockstep/ops/elementwise.hpp"
#include "lockstep/ops/strided_loop.hpp"

namespace lockstep::bodies {

/// Input 0 goes through each link in turn. In `loop`, tensor 0 is the output and tensor k + 1 is input k.
template <class LaneType, class Stored, class Real, int Registers>
struct Chain {
  using Lanes = LaneType;
  using Value = typename Lanes::Value;
  using Values = Array<Value, Registers>;
  using Tile = ops::StridedLoop::Tile;
  static constexpr int longest = graph::NodeGroup::longest_chain, tile_registers = Registers;

  struct Link {
    ops::Formula formula{};
    int operand = 0;  ///< the input that is its other operand; 0 for none
  };

  ops::StridedLoop loop{};
  Array<Link, longest> links{};
  int length = 0;
  Array<const Stored*, longest + 1> inputs{};  ///< null if it need not be read

  constexpr void load(const Tile& tile, int tensor, const Stored* data, Values& values) const {
    const auto window = loop.window(tile, tensor, data);
    loop.for_each_register<Lanes>(tile, [&](int n, int row, int column, int count) {
      values[n] = window.template load<Lanes>(row, column, count);
    });
  }

  constexpr void store(const Tile& tile, Stored* data, const Values& values) const {
    const auto window = loop.window(tile, 0, data).dense();
    loop.for_each_register<Lanes>(tile, [&](int n, int row, int column, int count) {
      window.template store<Lanes>(row, column, count, values[n]);
    });
  }

  static constexpr int registers(const Tile& tile) {
    return tile.rows * static_cast<int>(ceil_div(tile.columns, Lanes::width));
  }

  /// Input `k`, or else `number` in every lane.
  constexpr void load_input(const Tile& tile, int k, double number, Values& values) const {
    if (k >= 0 && inputs[k]) return load(tile, k + 1, inputs[k], values);
    for (int n = 0; n < registers(tile); ++n) values[n] = Value(static_cast<Real>(number));
  }

  /// Calls `visit(formula, register)`.
  static constexpr void for_each_register(const Tile& tile, const Link& link, auto visit) {
    if constexpr (Registers == 1) {
      visit(link.formula, 0);
    } else {
      link.formula.specialise([&, count = registers(tile)](const ops::Formula formula) {
        for (int n = 0; n < count; ++n) visit(formula, n);
      });
    }
  }

  /// `from` may be `to`.
  constexpr void apply(const Tile& tile, const Link& link, const Values& from, Values& to) const {
    Values other;
    if (link.formula.function == ops::Formula::Function::activation)
      return for_each_register(
          tile, link, [&](const ops::Formula& formula, int n) { to[n] = formula.activation.forward(from[n]); });
    load_input(tile, link.operand > 0 ? link.operand : -1, link.formula.number, other);
    for_each_register(tile, link,
                      [&](const ops::Formula& formula, int n) { to[n] = formula.forward(from[n], other[n]); });
  }
};

template <class C, class Stored, class Lanes = typename C::Lanes>
struct ChainForward : C {
  using Tile = typename C::Tile;
  Stored* output;

  constexpr void operator()(Index number) const {
    const Tile tile = this->loop.locate(number);
    typename C::Values values;
    if (!starts_with_plain_arithmetic(tile)) {
      this->load(tile, 1, this->inputs[0], values);
      this->apply(tile, this->links[0], values, values);
    } else if (this->length > 1) {
      do_arithmetic(tile, [&](int n, int /*row*/, int /*column*/, int /*count*/, const auto& y) { values[n] = y; });
    } else {
      const auto to = this->loop.window(tile, 0, output).dense();
      return do_arithmetic(tile, [&](int /*n*/, int row, int column, int count, const auto& y) {
        to.template store<Lanes>(row, column, count, y);
      });
    }
    for (int k = 1; k < this->length; ++k) this->apply(tile, this->links[k], values, values);
    this->store(tile, output, values);
  }

 private:
  constexpr auto input(const Tile& tile, int k) const { return this->loop.window(tile, k + 1, this->inputs[k]); }

  /// Whether the first link adds, subtracts or multiplies two tensors that a CPU can read a register at a time.
  constexpr bool starts_with_plain_arithmetic(const Tile& tile) const {
    return C::tile_registers > 1 && this->links[0].operand == 1 &&
           this->links[0].formula.function <= ops::Formula::Function::multiply && input(tile, 0).is_dense() &&
           input(tile, 1).is_dense_or_repeated();
  }

  /// That link, straight from its inputs. Calls `put(register, row, column, lanes, result)`.
  constexpr void do_arithmetic(const Tile& tile, auto put) const {
    const auto run = [&, first = input(tile, 0).dense()](auto combine) {
      input(tile, 1).specialise([&](const auto second) {
        ops::StridedLoop::for_each_register<Lanes>(tile, [&](int n, int row, int column, int count) {
          put(n, row, column, count,
              combine(first.template load<Lanes>(row, column, count), second.template load<Lanes>(row, column, count)));
        });
      });
    };
    const ops::Formula::Function function = this->links[0].formula.function;
    if (function == ops::Formula::Function::add) return run(std::plus{});
    if (function == ops::Formula::Function::multiply) return run(std::multiplies{});
    run(std::minus{});
  }
};

template <class C, class Stored>
struct ChainBackward : C {
  const Stored* output_gradient;
  Array<Stored*, C::longest + 1> gradients;  ///< with the output's extents; null if not wanted

  constexpr void operator()(Index number) const {
    const auto tile = this->loop.locate(number);
    Array<typename C::Values, C::longest> before;  // what enters each link
    this->load_input(tile, 0, 0, before[0]);
    for (int k = 1; k < this->length; ++k) this->apply(tile, this->links[k - 1], before[k - 1], before[k]);
    typename C::Values gradient, other;
    this->load(tile, 0, output_gradient, gradient);
    for (int k = this->length - 1; k >= 0; --k) {
      const int operand = this->links[k].operand;
      this->load_input(tile, operand > 0 ? operand : -1, this->links[k].formula.number, other);
      C::for_each_register(tile, this->links[k], [&](const ops::Formula& formula, int n) {
        other[n] = formula.backward(before[k][n], other[n], gradient[n]);
      });
      if (operand > 0 && gradients[operand]) this->store(tile, gradients[operand], other);
    }
    if (gradients[0]) this->store(tile, gradients[0], gradient);
  }
};

}  // namespace lockstep::bodies
