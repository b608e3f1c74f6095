// What tasks have in common when one of lockstep's loaders feeds pixels to a network that scores classes.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "lockstep/data/epoch_order.hpp"
#include "lockstep/infer/probabilities.hpp"
#include "lockstep/train/fit.hpp"

namespace lockstep::detail {

/// `Data` is `Videos` or `Images`, and `DataLoader` is its loader.
template <class Data, class DataLoader>
class LoadedTask : public Task {
 public:
  void start(Index epoch, Index step) override {
    if (!loader_) loader_ = std::make_unique<DataLoader>(data_, data_.train, loading_);
    loader_->start(epoch, step);
  }

 protected:
  using Batch = typename DataLoader::Batch;

  /// A `sample` is [height][width][3] or [frames][height][width][3].
  LoadedTask(const Data& data, const Dims& sample) : data_(data), sample_(sample) {}

  /// Checks that the network suits the data, and returns the steps of an epoch.
  Index set_up(const TaskSetup& setup) {
    output_ = setup.model.graph({&sample_, 1}).output().shape;
    if (data_.class_count() < 2)
      throw Error("training needs two classes or more, but the data set has {}", data_.class_count());
    if (output_.channels() != data_.class_count()) {
      throw Error(
          "the data set has {0} classes, but the network scores {1}: give its last layer {0} outputs, or make that "
          "Dynamic and pass {{.classes = {0}}}",
          data_.class_count(), output_.channels());
    }
    data_.options.check(size());
    setup.require_memory(
        ceil_div(std::clamp<Index>(static_cast<Index>(data_.train.size()), 1, setup.batch), setup.ranks), sample_);
    names_ = data_.class_names;
    loading_ = LoaderOptions{.frames = sample_.rank() == 4 ? sample_[0] : 1,
                             .height = size().height,
                             .width = size().width,
                             .batch = setup.batch,
                             .seed = setup.seed,
                             .rank = setup.rank,
                             .ranks = setup.ranks};
    loader_.reset();
    return ceil_div(static_cast<Index>(data_.train.size()), setup.batch);
  }

  PictureSize size() const { return PictureSize::checked(sample_[sample_.rank() - 2], sample_[sample_.rank() - 3]); }

  Inputs inputs(const Batch& batch) const {
    Inputs result;
    result.add(batch.pixels.data(), sample_.with_front(batch.size), batch.normalisation);
    return result;
  }

  /// The next batch, with one of `labels` for each row of the output.
  TaskBatch next_with(std::vector<int> Batch::*labels) {
    batch_ = loader_->next();
    return {inputs(*batch_),
            (batch_->*labels).data(),
            output_.without_back().with_front(batch_->size),
            {batch_->first, batch_->total}};
  }

  std::vector<float> predict(Predictions& predictions, const Inputs& batch) const {
    std::vector<float> scores(to_size(batch.batch * output_.size()));
    predictions.predict(batch, {}, scores.data());
    return scores;
  }

  /// Calls `take(batch, scores)` for this process's share of a set, with `windows` clips from each video.
  void predict_all(const auto& set, Index windows, Learner& learner, auto take) const {
    LoaderOptions options = loading_;
    options.training = false;
    options.windows = windows;
    DataLoader loader(data_, set, options);
    loader.start(0);
    while (const Batch* batch = loader.next()) {
      if (batch->size > 0) take(*batch, predict(learner.predictions(), inputs(*batch)));
    }
  }

  /// The scores of one row of a batch's output.
  std::span<const float> row_of(const std::vector<float>& scores, std::size_t row) const {
    return std::span(scores).subspan(row * names_.size(), names_.size());
  }

  /// Counts the rows that have one of `labels`. `name(batch, place)` is for errors.
  ConfusionMatrix count_rows(const auto& set, Index windows, Learner& learner, std::vector<int> Batch::*labels,
                             auto name) const {
    ConfusionMatrix counts(names_);
    predict_all(set, windows, learner, [&](const Batch& batch, const std::vector<float>& scores) {
      for (std::size_t row = 0; row < (batch.*labels).size(); ++row) {
        const int label = (batch.*labels)[row];
        if (label == unlabelled) continue;
        counts.add(label, best_class(row_of(scores, row), name(batch, row / to_size(output_.positions()))));
      }
    });
    return counts;
  }

  /// Adds up the counts of all processes.
  static Evaluation evaluation(Index samples, ConfusionMatrix counts, Learner& learner) {
    counts.sum_over_ranks(learner);
    const double accuracy = counts.accuracy();
    return {.samples = samples, .accuracy = accuracy, .confusion = std::move(counts)};
  }

  const Data& data_;
  Dims sample_, output_;
  std::vector<std::string> names_;
  LoaderOptions loading_;
  const Batch* batch_ = nullptr;  // the last for training

 private:
  std::unique_ptr<DataLoader> loader_;
};

}  // namespace lockstep::detail
