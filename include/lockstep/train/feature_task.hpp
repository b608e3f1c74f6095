// Trains the layers behind a frozen backbone on its features of fixed clips, each of which is computed once.
#pragma once

#include "lockstep/data/clip_features.hpp"
#include "lockstep/train/clip_task.hpp"
#include "lockstep/train/frozen_front.hpp"
#include "lockstep/train/video_votes.hpp"

namespace lockstep::detail {

/// An epoch has all `windows` clips of each training video. The learner's model must come from `taking_features`.
class FeatureTask final : public ClipTask {
 public:
  FeatureTask(const Videos& videos, const Dims& clip, Index windows, const FitOptions& options, Learner& learner)
      : ClipTask(videos, clip, options.frames, options.test_windows),
        training_windows_(windows),
        out_(options.out),
        learner_(learner) {
    if (windows < 1) throw Error("a run needs at least 1 clip of each training video, not {}", windows);
    if (videos.options.flip || videos.options.crop != Crop::centre)
      throw Error("features that are computed once cannot be augmented: set Crop::centre, and do not flip");
  }

  TaskDescription prepare(const TaskSetup& setup) override {
    // Whole clips never train, so they need no room for a batch.
    TaskDescription description = ClipTask::prepare({setup.model, setup.batch, setup.seed, setup.rank, setup.ranks});
    const graph::Graph graph = setup.model.graph({&sample_, 1});
    if (!graph.named.contains(frozen_output))
      throw Error("features can be computed once only if the network's first layers are Frozen, up to one output");
    features_ = graph::output_named(graph, frozen_output).sample_shape();
    model_ = &setup.model;
    order_ = EpochOrder(data_.train.size() * training_windows_, loading_);
    description.settings["feature_windows"] = static_cast<double>(training_windows_);
    description.steps_per_epoch = order_.steps();
    return description;
  }

  void start(Index epoch, Index step) override {
    order_.set_epoch(epoch);
    step_ = step;
  }

  TaskBatch next() override {
    const BatchPart part = order_.part(step_);
    std::vector<Index> clips;
    labels_.clear();
    for (Index place = 0; place < part.size; ++place) {
      clips.push_back(order_.sample(step_, place));
      labels_.push_back(data_.train.label(clips.back() / training_windows_));
    }
    ++step_;
    values_ = features_of(data_.train, training_windows_).read(clips);
    return {inputs_of(values_), labels_.data(), {part.size}, {part.first, part.total}};
  }

  Evaluation evaluate(HeldOut which, Learner& learner) override {
    const VideoSet& set = held_out_set(data_, which);
    if (set.empty()) return {};
    VideoVotes votes(set, names_);
    const Index end = share_start(set.size(), loading_.rank + 1, loading_.ranks) * windows_;
    for (Index next = share_start(set.size(), loading_.rank, loading_.ranks) * windows_; next < end;) {
      std::vector<Index> clips;
      while (next < end && std::ssize(clips) < loading_.batch) clips.push_back(next++);
      const std::vector<float> values = features_of(set, windows_).read(clips);
      const std::vector<float> scores = predict(learner.predictions(), inputs_of(values));
      for (std::size_t k = 0; k < clips.size(); ++k) votes.add_clip(clips[k] / windows_, row_of(scores, k).data());
    }
    learner.sum_over_ranks(votes.totals());
    return votes.result();
  }

 private:
  Inputs inputs_of(const std::vector<float>& values) const {
    Inputs inputs;
    inputs.add(values.data(), features_.with_front(std::ssize(values) / features_.size()));
    return inputs;
  }

  /// Nothing is made before its first use, by when the run has accepted its folder and has read its checkpoint.
  ClipFeatures& features_of(const VideoSet& set, Index windows) {
    if (sets_.empty()) {
      CacheOptions cache = data_.options.cache;
      if (cache.folder.empty() && !out_.empty() && loading_.rank == 0) cache.folder = out_ / "features";
      disk_ = open_disk_cache(cache);
      if (disk_) identity_ = frozen_digest();
    }
    const auto encode = [this](const std::uint8_t* pixels, std::span<const Affine> normalisation, float* features) {
      Inputs inputs;
      inputs.add(pixels, sample_.with_front(1), normalisation);
      learner_.predictions().predict(inputs, frozen_output, features);
    };
    LoaderOptions options = loading_;
    options.windows = windows;
    return sets_.try_emplace(&set, data_, set, options, ClipEncoder{features_.size(), identity_, encode}, disk_.get())
        .first->second;
  }

  std::string frozen_digest() const {
    Digest digest = Digest().add(model_->type);
    const float* values = model_->weights->read();
    for (const graph::Variable& variable : model_->weights->variables()) {
      for (Index i = 0; variable.frozen && i < variable.size(); ++i)
        digest.add(Index{std::bit_cast<std::int32_t>(values[variable.offset + i])});
    }
    return digest.hex();
  }

  Index training_windows_;
  std::filesystem::path out_;
  Learner& learner_;
  const Model* model_ = nullptr;
  Dims features_;  // of one clip
  std::string identity_;
  std::unique_ptr<DiskCache> disk_;
  std::map<const VideoSet*, ClipFeatures> sets_;

  EpochOrder order_{0, {}};
  Index step_ = 0;
  std::vector<float> values_;  // of the last batch for training
  std::vector<int> labels_;
};

}  // namespace lockstep::detail
