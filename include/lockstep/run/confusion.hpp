// Counts which class was predicted for which, and gives the usual scores as scikit-learn defines them.
#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/media/picture.hpp"

namespace lockstep {

/// A score whose denominator is zero is zero.
struct ClassScores {
  double precision = 0, recall = 0, f1 = 0, iou = 0;
  double samples = 0;  ///< whose true class this is
};

class ProcessGroup;

/// With many classes it keeps only the pairs that occur, so its memory does not grow with their square.
class ConfusionMatrix {
 public:
  /// Up to so many classes, memory and `text` hold the whole square.
  static constexpr Index most_dense_classes = 1000;

  ConfusionMatrix() = default;
  explicit ConfusionMatrix(std::vector<std::string> class_names)
      : names_(std::move(class_names)),
        totals_(detail::to_size(classes() > most_dense_classes ? 2 * classes() : dense_size())) {}

  Index classes() const { return std::ssize(names_); }
  const std::vector<std::string>& class_names() const { return names_; }

  void add(Index truth, Index predicted, double times = 1) {
    if (truth < 0 || predicted < 0 || truth >= classes() || predicted >= classes()) {
      throw Error("cannot count class {} as {} among {} classes", truth, predicted, classes());
    }
    totals_.data()[truth] += times;
    totals_.data()[classes() + predicted] += times;
    const Index cell = truth * classes() + predicted;
    (is_dense() ? totals_.data()[2 * classes() + cell] : sparse_[cell]) += times;
  }
  LOCKSTEP_COMPILED double count(Index truth, Index predicted) const;

  /// Adds up the counts of all processes, each of which must call this.
  LOCKSTEP_COMPILED void sum_over_ranks(ProcessGroup& processes);
  /// The same numbers in every process, for `Learner::sum_over_ranks`. This allocates the whole square.
  LOCKSTEP_COMPILED std::span<double> totals();

  LOCKSTEP_COMPILED double accuracy() const;
  LOCKSTEP_COMPILED ClassScores scores(Index of_class) const;
  /// The plain mean over the classes that occur, as a truth or as a prediction. `samples` is the total.
  LOCKSTEP_COMPILED ClassScores macro() const;
  /// Each class's scores, then the counts, with a row for each true class. Beyond `most_dense_classes`, a line
  /// for each pair that occurs.
  LOCKSTEP_COMPILED std::string text() const;
  /// The same rows, numbered. Each cell shows its percentage of the row. With very many classes, neighbours share a
  /// cell.
  LOCKSTEP_COMPILED Picture picture() const;

 private:
  Index dense_size() const { return (2 + classes()) * classes(); }
  bool is_dense() const { return std::ssize(totals_) == dense_size(); }
  /// The counts above 0, by `truth * classes() + predicted`.
  LOCKSTEP_COMPILED std::map<Index, double> cells() const;

  std::vector<std::string> names_;
  std::vector<double> totals_;      // the sums of the rows, those of the columns, then if dense [truth][predicted]
  std::map<Index, double> sparse_;  // otherwise the cells
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/run/confusion-inl.hpp"
#endif
