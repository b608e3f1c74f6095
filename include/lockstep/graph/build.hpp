// Turns a tree of layer types into a `Graph`, once its dynamic extents are known.
#pragma once

#include "lockstep/core/error.hpp"
#include "lockstep/core/prebuilt.hpp"
#include "lockstep/graph/lowering.hpp"

namespace lockstep::graph {

/// A sink that records.
class Builder {
 public:
  template <class Op>
  void add(const Op& op, const ops::Declaration& declaration, std::span<const Value> inputs, const Value& output,
           const Path& path, bool frozen) {
    record(op, Op::name, declaration, inputs, output, path, frozen);
    if constexpr (requires { op.settings(); }) {
      graph_.nodes.back().settings = op.settings();
    } else if constexpr (std::is_empty_v<Op>) {
      graph_.nodes.back().settings = "";
    }
  }

  LOCKSTEP_COMPILED void name(std::string_view name, const Value& value);

  LOCKSTEP_COMPILED Graph finish(const Value& output, const Refusal& refusal);

 private:
  LOCKSTEP_COMPILED void record(std::any op, std::string_view kind, const ops::Declaration& declaration,
                                std::span<const Value> inputs, const Value& output, const Path& path, bool frozen);

  /// Gives each variable its offset.
  LOCKSTEP_COMPILED void lay_out();

  Graph graph_;
};

template <class Root>
Graph build(const Extents& extents) {
  Builder builder;
  Lowering lowering(builder, extents);
  const Value output = lowering.template inside<Root>({});
  return builder.finish(output, lowering.refusal());
}

}  // namespace lockstep::graph

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/graph/build_body.hpp"
#endif
