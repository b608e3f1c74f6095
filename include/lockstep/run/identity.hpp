// What makes a run the same run: the contents of run.json, and how a stored one differs from the one asked for.
#pragma once

#include <numeric>

#include "lockstep/core/digest.hpp"
#include "lockstep/run/run_description-inl.hpp"
#include "lockstep/run/task_data.hpp"

namespace lockstep::detail {

/// The run's own steps are the session's from `first_step` on.
struct RunSpan {
  Index first_step = 0;
  Index steps = 0;
  Index steps_per_epoch = 0;  ///< when the run began; leaving out a sample later does not shorten the run

  static RunSpan of(Index first_step, Index steps_per_epoch, const FitOptions& options) {
    const Index most = options.epochs * steps_per_epoch;
    return {first_step, options.max_steps > 0 ? std::min(most, options.max_steps) : most, steps_per_epoch};
  }
};

/// Without a schedule, a warm-up and a cosine over the whole run as it is now asked for.
inline Schedule schedule_of(const Session& session, const RunSpan& span) {
  if (session.schedule) return session.schedule;
  const auto rising = static_cast<Index>(session.warm_up * static_cast<double>(span.steps));
  return [span, own = WarmUp{rising, CosineDecay{.steps = span.steps - rising}}](Index step) {
    return own(step - span.first_step);
  };
}

/// The schedule's factors at evenly spaced steps. Reals are rounded, since their last bits differ between machines.
inline std::vector<std::string> sample_schedule(const Session& session, const RunSpan& span, Index points) {
  const Schedule schedule = schedule_of(session, span);
  std::vector<std::string> factors(to_size(points));
  for (Index k = 0; k < points; ++k) {
    factors[to_size(k)] = fmt::format("{:.6g}", schedule(span.first_step + spread(k, points, span.steps - 1)));
  }
  return factors;
}

/// A few factors for a reader, and a digest of many more.
inline Json describe_schedule(const Session& session, const RunSpan& span) {
  Digest digest;
  for (const std::string& factor : sample_schedule(session, span, std::min<Index>(span.steps, 4096)))
    digest.add(factor);
  return {{"schedule", sample_schedule(session, span, 9)}, {"schedule_digest", digest.hex()}};
}

inline Json describe_run(const Session& session, const TaskDescription& data, Index batch, const RunSpan& span) {
  const Model& model = session.model;
  const float* values = model.weights->read();
  const double squares = std::accumulate(values, values + model.weights->layout().size, 0.0,
                                         [](double sum, double x) { return sum + x * x; });
  const std::string recipe = session.learner->description();  // it begins with the loss's name
  Json run{
      {"lockstep_run", run_format},
      {"network", json_of(model.graph())},
      {"network_type", Digest().add(model.type).hex()},
      {"data", json_of(data.settings)},
      {"data_fingerprint", data.fingerprint},
      {"loss", {{"name", recipe.substr(0, recipe.find_first_of(",;"))}, {"per_element", session.loss_is_per_element}}},
      {"training", {{"batch", batch}, {"seed", session.seed}, {"optimizer", recipe}}},
      {"first_step", span.first_step},
      {"first_weights_norm", fmt::format("{:.6g}", std::sqrt(squares))},
      {"steps", span.steps},
      {"steps_per_epoch", span.steps_per_epoch}};
  run.update(describe_schedule(session, span));
  return Json::parse(json_text(run));  // as it will be read back
}

/// Format 1 stored fingerprints without the `+CONTENTS` that `detail::fingerprint` gives them.
inline bool has_fingerprint(const Json& run, std::string fingerprint) {
  constexpr std::size_t digits = 16;
  if (run.at("data_fingerprint") == fingerprint) return true;
  for (std::size_t plus = 0; (plus = fingerprint.find('+', plus)) != std::string::npos;) {
    const std::size_t end = std::min(fingerprint.find_first_not_of("0123456789abcdef", plus + 1), fingerprint.size());
    end > plus + digits ? void(fingerprint.erase(plus, 1 + digits)) : void(++plus);
  }
  return run.at("lockstep_run") == 1 && run.at("data_fingerprint") == fingerprint;
}

// Each of these gives the first difference between the stored run `then` and the present one, or nothing.

inline std::string setting_difference(const Json& then, const Json& now) {
  for (const char* group : {"data", "training"}) {
    Json names = then.at(group);
    names.update(now.at(group));
    for (const auto& item : names.items()) {
      const Json before = then[group].value(item.key(), Json()), after = now[group].value(item.key(), Json());
      if (before == after) continue;
      return fmt::format("'{}' was {:.400}, not {:.400}", item.key(), json_text(before), json_text(after));
    }
  }
  return "";
}

inline std::string network_difference(const Json& then, const RunDescription& stored, const Model& model) {
  const graph::Graph graph = model.graph();
  if (std::string other = stored.difference(graph, model.type); !other.empty()) return other;
  const Json layers = json_of(graph);
  for (std::size_t k = 0; k < layers.size(); ++k) {
    const Json& layer = then.at("network").at(k);
    const graph::Node& node = graph.nodes[k];
    if (layer.at("variables") != layers[k].at("variables"))
      return fmt::format("layer '{}' has other variables", node.name);
    if (stored.format == 1) continue;
    const std::string other =
        option_difference(layer.at("training_options").get<LayerOptions>(), training_options(node));
    if (!other.empty()) return fmt::format("layer '{}' has {}", node.name, other);
  }
  // Format 1 has no options, so only the same type shows that they are the same.
  return stored.format == 1 && !stored.has_type(model.type) ? "its type has another name" : "";
}

/// The present schedule is sampled over the stored run's `span`, so that a change shows whatever the new length is.
inline bool has_schedule(const Json& run, const Session& session, const RunSpan& span) {
  const Json now = describe_schedule(session, span);
  return run.at("schedule") == now.at("schedule") &&
         (run.at("lockstep_run") == 1 || run.at("schedule_digest") == now.at("schedule_digest"));
}

}  // namespace lockstep::detail
