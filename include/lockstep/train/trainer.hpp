// Trains a network. The network holds the trained weights whenever it is read, on whatever device this runs.
#pragma once

#include <tuple>

#include "lockstep/loss/sample_losses.hpp"
#include "lockstep/run/session.hpp"
#include "lockstep/runtime/network.hpp"
#include "lockstep/step/device_replica.hpp"
#include "lockstep/train/target_checks.hpp"

namespace lockstep {

/// Its type names neither the optimizer nor the device, so a unit built by nvcc can hand one to a unit built by g++.
template <class Net, class Loss = SoftmaxCrossEntropy>
class Trainer {
  using Root = typename Net::Root;

 public:
  template <class Optimizer, class Device = CpuDevice>
  Trainer(Net& net, const Loss& loss, const Optimizer& optimizer, const Device& device = {})
      : Trainer(net, make_learner(device, net.model(), Recipe::of(loss, optimizer),
                                  Makers<typename Device::Backend>::template of<Root, Loss, Optimizer>())) {}

  Trainer(Net& net, std::unique_ptr<Learner> learner) : session_{net.model(), std::move(learner)} {
    session_.loss_is_per_element = PerElement<Loss> && !FunctionLoss<Loss>;
  }

  /// One update from one batch. For several inputs, or for the targets of several losses, pass `std::tie(a, b)`.
  /// If the loss or a gradient is not finite, nothing changes, and this call, the result or a later call throws.
  template <class Batch, class Given = std::tuple<>>
  StepResult step(const Batch& batch, const Given& targets = {}) {
    StepRequest request{std::apply([](const auto&... each) { return Net::inputs(each...); }, as_tuple(batch))};
    std::apply(
        [&]<class... Each>(const Each&... each) {
          detail::TargetCheck<detail::LossGraphOf<Root, Loss>, Each...>::check();
          (request.add({each.data(), each.dims()}), ...);
        },
        as_tuple(targets));
    return session_.step(request, session_.schedule);
  }

  /// Inference on this trainer's device.
  typename Net::OutputBatch predict(const detail::Batched auto&... batches) {
    return session_.learner->predictions().template predict_as<typename Net::OutputBatch>(Net::inputs(batches...));
  }

  /// A whole run: trains, then scores the held-out samples. It comes with train/fit.hpp.
  FitResult fit(Task& task, const FitOptions& options = {}) { return session_.fit(task, options); }

  /// The same on `videos.train`. It comes with image.hpp, video.hpp or train/video_task.hpp.
  FitResult fit(const Videos& videos, const FitOptions& options = {}) { return session_.fit(videos, clip(), options); }

  /// Scores one of the sets of `videos`. It takes `batch`, `test_windows` and `frames` from the options.
  Evaluation evaluate(const Videos& videos, const VideoSet& set, const FitOptions& options = {}) {
    return session_.evaluate(videos, set, clip(), options);
  }

  /// Without one, `step` keeps the rate constant and `fit` lowers it along a cosine.
  void set_schedule(Schedule schedule) { session_.schedule = std::move(schedule); }
  /// Puts the optimizers' moving average, if they keep one, in place of the network's weights, or the trained weights
  /// back. A step or a checkpoint puts them back too.
  void hold_average(bool held) { session_.learner->hold_average(held); }
  /// This process's number in its job. Only 0 writes files and shows progress.
  int rank() const { return session_.learner->rank(); }
  Index steps() const { return session_.steps; }

  /// All the device memory that training on this batch takes, variables included. It allocates none of it.
  /// Give each input's extents if it has `Dynamic` ones.
  Index memory_bytes(Index batch, std::same_as<Dims> auto... samples) {
    Array<Dims, ops::max_inputs> shapes = graph::census_of<Root>.inputs;
    if constexpr (sizeof...(samples) > 0) shapes = {{samples...}};
    for (int k = 0; k < graph::census_of<Root>.input_count; ++k) {
      detail::check_extents("a sample", shapes[k], graph::census_of<Root>.inputs[k]);
      if (shapes[k].size() < 1) throw Error("memory_bytes needs the extents of input {}, {}", k, to_string(shapes[k]));
    }
    if (batch < 1) throw Error("a batch needs at least 1 sample, not {}", batch);
    return session_.learner->memory_bytes(batch, shapes);
  }

  /// A table of each layer's time, GFLOP/s, memory and kernel, for training and inference since the last call.
  std::string profile() {
    std::string text;
    for (const Profile& each : session_.learner->predictions().take_profiles()) text += to_string(each);
    return text;
  }

  /// The weights, the optimizer's state, the step count and the seed. Any device can load them.
  void save_checkpoint(const std::filesystem::path& path) { session_.save_checkpoint(path); }
  /// A file that does not fit changes nothing.
  void load_checkpoint(const std::filesystem::path& path) { session_.load_checkpoint(path); }

 private:
  template <class T>
  static decltype(auto) as_tuple(const T& one_or_several) {
    if constexpr (detail::Batched<T>) {
      return std::tie(one_or_several);
    } else {
      return one_or_several;
    }
  }

  static Dims clip() {
    constexpr const graph::Census& census = graph::census_of<Root>;
    constexpr Dims clip = census.inputs[0];
    static_assert(census.refusal.happened ||
                      (census.input_count == 1 && clip.rank() == 4 && clip[3] == 3 && census.has_one_output_of_rank(1)),
                  "lockstep: videos need Input<frames, height, width, 3> and an output of one score for each class");
    return clip;
  }

  // A dependent type, so that nvcc asks for no definition of `fit` in a program that does not call it.
  std::conditional_t<true, detail::Session, Net> session_;
};

}  // namespace lockstep
