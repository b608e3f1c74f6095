// Decides whether the run that is asked for may go on from the one in a folder.
#pragma once

#include "lockstep/run/identity.hpp"
#include "lockstep/run/run_folder.hpp"
#include "lockstep/run/sample_record.hpp"

namespace lockstep::detail {

/// What a folder is to say about its run.
struct RunRecord {
  RunSpan span;
  Json description{};  ///< run.json, but for "skipped"
  SampleRecord samples{};
  bool same_length_and_format = true;  ///< as the run.json that is there

  /// Of a run that starts now.
  static RunRecord begin(const Session& session, const TaskDescription& data, const FitOptions& options) {
    RunRecord record{RunSpan::of(session.steps, data.steps_per_epoch, options)};
    record.description = describe_run(session, data, options.batch, record.span);
    record.samples.begin(data.samples);
    return record;
  }

  /// Of the run whose run.json is `then`. Throws, naming the first difference, unless it is the same run.
  static RunRecord resume(const RunFolder& folder, const Json& then, const Session& session,
                          const TaskDescription& data, const FitOptions& options) {
    const RunDescription stored = description_of(then, folder.description);
    const auto count = [&](const char* key, Index least, double most) {
      const Json& number = then.at(key);
      if (!number.is_number_unsigned() || number < least || number > most) folder.refuse("has a damaged run.json");
      return number.get<Index>();
    };
    const auto refuse_if = [&](std::string_view what, const std::string& difference) {
      if (!difference.empty()) folder.refuse(fmt::format("holds a run with {} ({})", what, difference));
    };
    const RunSpan old_span{count("first_step", 0, 1e15), count("steps", 1, 1e15)};

    RunRecord record;
    if (RunFolder::holds(folder.samples)) record.samples.samples = read_samples(folder.samples);
    const bool has_list = stored.format > 1 && !record.samples.samples.empty() && !data.samples.readable.empty();
    if (stored.format > 1) record.samples.skip_log = then.at("skipped").get<Json::array_t>();
    if (has_list) {
      refuse_if("another data set", record.samples.compare(data.samples));
    } else {
      record.samples.begin(data.samples);
    }
    const bool list_decides = has_list && record.samples.has_gaps();
    const Index steps_per_epoch = list_decides ? count("steps_per_epoch", 1, 1e9) : data.steps_per_epoch;
    record.span = RunSpan::of(old_span.first_step, steps_per_epoch, options);
    Json& now = record.description = describe_run(session, data, options.batch, record.span);

    refuse_if("another setting", setting_difference(then, now));
    if (!list_decides && !has_fingerprint(then, now.at("data_fingerprint"))) {
      const bool needs_list = !has_list && !data.samples.skipped.empty();
      refuse_if("another data set",
                needs_list ? "it has no samples.json, so it cannot leave out " + data.samples.skipped[0].sample.name
                           : "its fingerprint differs");
    }
    refuse_if("another model", network_difference(then, stored, session.model));
    if (session.steps == old_span.first_step && then.at("first_weights_norm") != now.at("first_weights_norm")) {
      folder.refuse("holds a run with other first weights");
    }
    if (!has_schedule(then, session, old_span)) folder.refuse("holds a run with another schedule");
    now["first_weights_norm"] = then.at("first_weights_norm");
    record.same_length_and_format = old_span.steps == record.span.steps && stored.format == run_format;
    return record;
  }
};

}  // namespace lockstep::detail
