// What makes a run the same run: the contents of run.json, and how two of them differ.
#pragma once

#include <numeric>

#include "lockstep/data/digest.hpp"
#include "lockstep/train/run/description.hpp"
#include "lockstep/train/task.hpp"

namespace lockstep::detail {

/// The run's own steps are the session's from `first_step` on.
struct RunSpan {
  Index first_step = 0;
  Index steps = 0;
};

/// Without a schedule, a cosine over the whole run as it is now asked for.
inline Schedule schedule_of(const Session& session, const RunSpan& span) {
  if (session.schedule) return session.schedule;
  return [span](Index step) { return CosineDecay{.steps = span.steps}(step - span.first_step); };
}

/// Reals are rounded, since their last bits may differ from machine to machine.
inline Json describe_run(const Session& session, const TaskDescription& data, Index batch, const RunSpan& span) {
  const Model& model = session.model;
  const float* values = model.weights->read();
  const double squares = std::accumulate(values, values + model.weights->layout().size, 0.0,
                                         [](double sum, double x) { return sum + x * x; });
  const Schedule schedule = schedule_of(session, span);
  Json rates;
  for (Index k = 0; k <= 8; ++k)
    rates.push_back(fmt::format("{:.6g}", schedule(span.first_step + k * (span.steps - 1) / 8)));
  const Json run{
      {"lockstep_run", run_format},
      {"network", json_of(model.graph())},
      {"network_type", Digest().add(model.type).hex()},
      {"data", json_of(data.settings)},
      {"data_fingerprint", data.fingerprint},
      {"training", {{"batch", batch}, {"seed", session.seed}, {"optimizer", session.learner->description()}}},
      {"first_step", span.first_step},
      {"first_weights_norm", fmt::format("{:.6g}", std::sqrt(squares))},
      {"steps", span.steps},
      {"schedule", rates}};
  return Json::parse(json_text(run));  // as it will be read back
}

/// Empty if a run described by `now` may go on from one described by `then`. Their lengths may differ.
/// `at_start` says that the weights of `now` are those of the run's first step.
inline std::string difference(const Json& then, const Json& now, bool at_start) {
  const auto differ = [&](const char* key) { return then.at(key) != now.at(key); };
  if (differ("data_fingerprint")) return "another data set";
  for (const char* group : {"data", "training"}) {
    Json names = then.at(group);
    names.update(now.at(group));
    for (const auto& item : names.items()) {
      const Json before = then[group].value(item.key(), Json()), after = now[group].value(item.key(), Json());
      if (before == after) continue;
      return fmt::format("another setting: '{}' was {:.400}, not {:.400}", item.key(), json_text(before),
                         json_text(after));
    }
  }
  if (differ("network_type") || differ("network")) return "another model";
  if (at_start && differ("first_weights_norm")) return "other first weights";
  return !differ("steps") && differ("schedule") ? "another schedule" : "";
}

}  // namespace lockstep::detail
