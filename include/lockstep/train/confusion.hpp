// Counts which class was predicted for which, and gives the usual scores as scikit-learn defines them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/data/picture.hpp"

namespace lockstep {

/// A score whose denominator is zero is zero.
struct ClassScores {
  double precision = 0, recall = 0, f1 = 0, iou = 0;
  double samples = 0;  ///< whose true class this is
};

class ConfusionMatrix {
 public:
  ConfusionMatrix() = default;
  explicit ConfusionMatrix(std::vector<std::string> class_names)
      : names_(std::move(class_names)), counts_(names_.size() * names_.size()) {}

  Index classes() const { return std::ssize(names_); }
  const std::vector<std::string>& class_names() const { return names_; }

  void add(Index truth, Index predicted) {
    if (truth < 0 || predicted < 0 || truth >= classes() || predicted >= classes()) {
      throw Error("cannot count class {} as {} among {} classes", truth, predicted, classes());
    }
    counts_.data()[truth * classes() + predicted] += 1;
  }
  double count(Index truth, Index predicted) const { return counts_.data()[truth * classes() + predicted]; }
  /// For `Learner::sum_over_ranks`.
  std::span<double> totals() { return counts_; }

  LOCKSTEP_COMPILED double accuracy() const;
  LOCKSTEP_COMPILED ClassScores scores(Index of_class) const;
  /// The plain mean over the classes that occur, as a truth or as a prediction. `samples` is the total.
  LOCKSTEP_COMPILED ClassScores macro() const;
  /// Each class's scores, then the counts, with a row for each true class.
  LOCKSTEP_COMPILED std::string text() const;
  /// The same rows, numbered. Each cell shows its percentage of the row.
  LOCKSTEP_COMPILED Picture picture() const;

 private:
  std::vector<std::string> names_;
  std::vector<double> counts_;  // [truth][predicted]
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/train/run/confusion.hpp"
#endif
