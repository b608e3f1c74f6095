// A network as JSON, and the reading of run.json.
#pragma once

#include "lockstep/io/json.hpp"
#include "lockstep/runtime/summary.hpp"
#include "lockstep/train/run_description.hpp"

namespace lockstep {

namespace detail {
inline constexpr int run_format = 1;

inline void check_run_format(const Json& run, const std::filesystem::path& path) {
  if (run.at("lockstep_run") == run_format) return;
  throw Error("{} has format {}, but this lockstep reads {}", path.string(), json_text(run["lockstep_run"]),
              run_format);
}

/// A `Dynamic` extent is -1.
inline Json json_of(const graph::Graph& graph) {
  const auto extents = [](const Dims& dims) { return std::vector(dims.begin(), dims.end()); };
  Json layers = Json::array();
  for (const graph::Node& node : graph.nodes) {
    Json inputs = Json::array(), variables = Json::object();
    for (const graph::Value& input : node.inputs) inputs.push_back(input.id);
    for (const int v : node.variables) variables[graph.variable(v).name] = extents(graph.variable(v).spec.shape);
    layers.push_back({{"name", node.name},
                      {"kind", layer_kind(node)},
                      {"inputs", inputs},
                      {"output", extents(node.output.sample_shape())},
                      {"variables", variables}});
  }
  return layers;
}
}  // namespace detail

LOCKSTEP_COMPILED bool RunDescription::describes(const graph::Graph& graph) const {
  return std::equal(layers.begin(), layers.end(), graph.nodes.begin(), graph.nodes.end(),
                    [](const Layer& layer, const graph::Node& node) {
                      return layer.name == node.name && layer.kind == layer_kind(node) &&
                             layer.output.agrees_with(node.output.sample_shape());
                    });
}

LOCKSTEP_COMPILED RunDescription read_run(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / "run.json";
  return detail::read_json(path, [&](const detail::Json& run) {
    detail::check_run_format(run, path);
    RunDescription result{detail::settings_of(run.at("data")), {}};
    for (const detail::Json& layer : run.at("network")) {
      Dims output;
      for (const detail::Json& extent : layer.at("output")) {
        if (output.rank() == Dims::max_rank || !extent.is_number_integer()) {
          throw Error("{} is damaged: a layer's output is not a shape", path.string());
        }
        output.push_back(extent.get<Index>());
      }
      result.layers.push_back({layer.at("name").get<std::string>(), layer.at("kind").get<std::string>(), output});
    }
    return result;
  });
}

}  // namespace lockstep
