// Writes the scores of a finished run.
#pragma once

#include "lockstep/io/png.hpp"
#include "lockstep/run/run_store.hpp"

namespace lockstep::detail {

inline Json json_of(const ClassScores& scores) {
  return {{"precision", scores.precision},
          {"recall", scores.recall},
          {"f1", scores.f1},
          {"iou", scores.iou},
          {"samples", std::llround(scores.samples)}};
}

/// Writes the files that are missing. Any that are there describe this very model, as `RunStore` has set others aside.
inline void write_results(const RunStore& store, const FitResult& result) {
  const RunFolder& folder = store.folder;
  folder.check_in_place();
  const Evaluation& scores = result.held_out;
  Json metrics = scores.numbers;
  metrics.update({{"steps", result.steps},
                  {"loss", result.loss},
                  {"seconds", result.seconds},
                  {"held_out_samples", scores.samples}});
  if (scores.samples > 0) metrics["accuracy"] = scores.accuracy;
  if (!store.skip_log.empty()) metrics["skipped"] = store.skip_log;
  if (store.best_accuracy >= 0)
    metrics["best"] = {{"step", store.best_step}, {"validation_accuracy", store.best_accuracy}};
  if (const ConfusionMatrix& confusion = scores.confusion; confusion.classes() > 0) {
    metrics["macro"] = json_of(confusion.macro());
    for (Index k = 0; k < confusion.classes(); ++k) {
      Json row = json_of(confusion.scores(k));
      row["name"] = confusion.class_names()[to_size(k)];
      metrics["classes"].push_back(row);
    }
    if (!RunFolder::holds(folder.confusion_text)) {
      write_atomically(folder.confusion_text, [&](std::ostream& out) { out << confusion.text(); });
    }
    if (!RunFolder::holds(folder.confusion_picture)) {
      const Picture picture = confusion.picture();
      write_png(folder.confusion_picture, picture.rgb.data(), picture.size.width, picture.size.height);
    }
  }
  if (!RunFolder::holds(folder.metrics)) write_json(folder.metrics, metrics);
}

}  // namespace lockstep::detail
