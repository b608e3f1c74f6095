// Looks each id of an input up in a table. It reads the caller's ids, which a 16-bit activation could not hold.
#pragma once

#include "lockstep/ops/operation.hpp"

namespace lockstep::ops {

struct Embedding {
  static constexpr std::string_view name = "Embedding";
  static constexpr bool linear = true;
  static constexpr bool takes_ids = true;

  Index entries = 1;
  int width = 1;
  Initializer initializer = Initializer::normal(1);

  constexpr Dims declare(Declaration& declaration) const {
    declaration.require(width > 0 && (entries > 0 || entries == Dynamic), problem::sizes_must_be_positive);
    declaration.add({"weight", {entries, width}, Role::weight, initializer, width, entries});
    return declaration.inputs[0].with_axis(declaration.inputs[0].rank(), width);
  }

  struct Gather {};
  struct Clear {};
  struct Scatter {};

  void forward(const auto& c, auto run) const { run(Gather{}, {.groups = ids(c), .lanes = c.lanes(registers(c))}); }

  /// One thread adds all that falls into its columns, in order, so the sums repeat.
  template <class Context>
  void backward(const Context& c, auto run) const {
    if (!c.results.variable_gradients[0]) return;
    run(Clear{}, {.groups = entries, .lanes = c.lanes(registers(c))});
    run(Scatter{}, {.groups = ceil_div(width, span<Context>)});
  }

  template <class Context, class Lanes = typename Context::HostLanes>
  constexpr void step(const Context& c, Gather /*stage*/, Index i, int /*step*/, int lane) const {
    const Index id = id_at(c, i);
    write(c, lane, c.results.output + i * width, [&](Index first, int count) {
      return id < 0 ? typename Lanes::Value(NAN) : Lanes::load(c.variables[0] + id * width + first, count);
    });
  }

  template <class Context, class Value = typename Context::HostLanes::Value>
  constexpr void step(const Context& c, Clear /*stage*/, Index id, int /*step*/, int lane) const {
    write(c, lane, c.results.variable_gradients[0] + id * width,
          [](Index /*first*/, int /*count*/) { return Value(0.0F); });
  }

  template <class Context, class Lanes = typename Context::HostLanes>
  constexpr void step(const Context& c, Scatter /*stage*/, Index group, int /*step*/, int /*lane*/) const {
    const Index begin = group * span<Context>, end = std::min<Index>(begin + span<Context>, width);
    for (Index i = 0, all = ids(c); i < all; ++i) {
      const Index id = id_at(c, i);
      for (Index first = begin; id >= 0 && first < end; first += Lanes::width) {
        auto* total = c.results.variable_gradients[0] + id * width + first;
        const int count = lanes_at<Lanes>(first, end);
        Lanes::store(total, Lanes::load(total, count) + Lanes::load(c.output_gradient.data + i * width + first, count),
                     count);
      }
    }
  }

 private:
  /// The columns of one thread: a few cache lines on a CPU.
  template <class Context>
  static constexpr int span = Context::HostLanes::width > 1 ? 64 : 1;

  static constexpr Index ids(const auto& c) { return c.rows * c.input_shapes[0].size(); }
  template <class Context>
  constexpr int registers(const Context& /*c*/) const {
    return static_cast<int>(ceil_div(width, Context::HostLanes::width));
  }
  /// Fills a lane's part of a row with `value(first column, count)`.
  template <class Context, class Lanes = typename Context::HostLanes>
  constexpr void write(const Context& c, int lane, auto* row, auto value) const {
    const Index end = c.lane_end(lane, registers(c)) * Lanes::width,
                whole = std::min<Index>(end, width - Lanes::width + 1);
    Index first = Index{lane} * Lanes::width;
    for (; first < whole; first += Lanes::width) Lanes::store(row + first, value(first, Lanes::width));
    const int rest = lanes_at<Lanes>(first, width);
    if (first < end) Lanes::store(row + first, value(first, rest), rest);
  }
  /// -1 if it is out of range, as ids in a GPU's memory escape the host's check.
  constexpr Index id_at(const auto& c, Index i) const {
    const int id = static_cast<const int*>(c.step->inputs[c.origin].data)[i];
    return id >= 0 && id < entries ? id : -1;
  }
};

}  // namespace lockstep::ops
