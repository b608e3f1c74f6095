// A learner made of replicas. It shares out each batch, and keeps their weights the same.
#pragma once

#include <numeric>
#include <optional>

#include "lockstep/data/digest.hpp"
#include "lockstep/parallel/start_job.hpp"
#include "lockstep/parallel/team.hpp"
#include "lockstep/runtime/summary.hpp"

namespace lockstep {

class Job final : public Learner, Predictions {
 public:
  Job(std::vector<LocalReplica> replicas, int rank, int ranks, Index period,
      const std::function<void(const std::string&)>& abort)
      : replicas_(std::move(replicas)),
        rank_(rank),
        ranks_(ranks),
        period_(period),
        abort_(abort),
        team_(size(), [this](int replica, const std::exception& error) {
          if (collective_) stop(fmt::format("replica {} of rank {} failed: {}", replica, rank_, error.what()));
        }) {}

  /// The other processes cannot know of an exception that ends this one's training.
  ~Job() override {
    if (ranks_ == 1 || std::uncaught_exceptions() == exceptions_) return;
    replicas_.clear();  // first, so that the network gets its weights back from a device that still works
    stop("this process is ending with an error");
  }

  StepResult step(const StepRequest& given) override {
    StepRequest request = given;
    try {
      lead().check(request);
    } catch (const Error& error) {
      if (ranks_ > 1) stop(error.what());  // the other processes have begun this step
      throw;
    }
    for (int r = 0; r < size(); ++r) member(r).reserve();
    hold_average(false);
    if (request.share.total == 0) request.share = find_share(request.inputs.batch);
    if (request.share.total == 0) throw Error("the batch is empty");
    period_samples_ += request.share.total;
    const bool closes = ++position_ == period_ || request.share.ends_run;
    const Index period_samples = period_samples_;
    if (closes) position_ = period_samples_ = 0;
    if (request.inputs.batch < size()) make_zeros(request);

    std::optional<StepResult> result;
    together([&](int r) {
      const StepResult own = member(r).issue(turn(request, r, closes, period_samples));
      if (r == 0) result = own;
    });
    own_version_ = weights().version();
    for (int r = 0; r < size(); ++r) member(r).settle();
    return result.value();  // NOLINT(bugprone-unchecked-optional-access)
  }

  void finish() override {
    for (int r = 0; r < size(); ++r) member(r).finish();
  }
  Predictions& predictions() override { return *this; }

  /// For this process's batch: on each GPU, or on the host for all replicas.
  Index memory_bytes(Index batch, const Array<Dims, ops::max_inputs>& shapes) override {
    return lead().memory_bytes(ceil_div(batch, size()), shapes) * (lead().on_host() ? size() : 1);
  }

  Index steps_left_in_period() const override { return position_ == 0 ? 0 : period_ - position_; }
  OptimizerState optimizer_state() override { return lead().optimizer_state(); }
  void restore(const OptimizerState& state) override {
    position_ = period_samples_ = 0;
    for (int r = 0; r < size(); ++r) member(r).restore(state);
  }

  void hold_average(bool held) override {
    const bool shared = weights().version() == own_version_;
    if (!shared && held_) copy_weights({weights().read(), weights().read() + weights().layout().size}, 1);
    for (int r = 0; r < size(); ++r) member(r).hold_average(held);
    if (shared) own_version_ = weights().version();
    held_ = held;
  }
  std::vector<float> gradients() override { return lead().gradients(); }
  std::string description() const override { return lead().description(); }
  double learning_rate() const override { return lead().learning_rate(); }

  int rank() const override { return rank_; }
  int ranks() const override { return ranks_; }
  void sum_over_ranks(std::span<double> numbers) override { sum(numbers, Message::Type::float64); }

  void agree(std::string_view what, const std::string& value) override {
    compare(what, value);
    gather(0);
  }

  /// `agree`, without touching the weights.
  void compare(std::string_view what, const std::string& value) {
    std::vector<double> digests(static_cast<std::size_t>(ranks_));
    digests.data()[rank_] = static_cast<double>(detail::Digest().add(value).bits() >> 11);
    sum_over_ranks(digests);
    const auto other = std::ranges::find_if(digests, [&](double digest) { return digest != digests[0]; });
    if (other != digests.end()) throw Error("ranks 0 and {} disagree on {}", other - digests.begin(), what);
  }

 private:
  int size() const { return static_cast<int>(replicas_.size()); }
  Member& member(int r) const { return *replicas_.data()[r].member; }
  Member& lead() const { return member(0); }
  Weights& weights() const { return *replicas_[0].weights; }
  /// Where replica r's samples start among this process's.
  Index start(int r, Index batch) const { return share_start(batch, r, size()); }

  void stop(const std::string& cause) {
    if (stopped_.empty()) abort_(stopped_ = cause);
  }

  /// Runs work in which the replicas wait for each other, so that a failure of one ends the job.
  void together(const auto& task) {
    if (!stopped_.empty()) throw Error("the job has ended: {}", stopped_);
    collective_ = true;
    team_.run(task);
  }

  template <class T>
  void sum(std::span<T> numbers, Message::Type type) {
    if (ranks_ == 1) return;
    together([&](int r) {
      std::vector<T> zeros(r == 0 ? 0 : numbers.size());
      member(r).sum({r == 0 ? numbers.data() : zeros.data(), std::ssize(numbers), type});
    });
  }

  void copy_weights(const std::vector<float>& values, int first) {
    for (int r = first; r < size(); ++r) replicas_.data()[r].weights->replace(values);
  }

  /// Each process's number. If any has changed its weights since the last step, all take the first one's.
  std::vector<double> gather(double own) {
    std::vector<double> numbers(static_cast<std::size_t>(ranks_) + 1);
    numbers.data()[rank_] = own;
    numbers.back() = weights().version() != own_version_ ? 1 : 0;
    sum_over_ranks(numbers);
    if (numbers.back() > 0) {
      const bool held = held_;
      hold_average(false);
      std::vector<float> values(static_cast<std::size_t>(weights().layout().size));
      if (rank_ == 0) std::copy_n(weights().read(), values.size(), values.begin());
      sum(std::span(values), Message::Type::float32);
      copy_weights(values, 0);
      own_version_ = weights().version();
      hold_average(held);
    }
    numbers.pop_back();
    return numbers;
  }

  BatchShare find_share(Index batch) {
    if (ranks_ == 1 && weights().version() == own_version_) return {0, batch};
    const std::vector<double> sizes = gather(static_cast<double>(batch));
    return {static_cast<Index>(std::accumulate(sizes.begin(), sizes.begin() + rank_, 0.0)),
            static_cast<Index>(std::accumulate(sizes.begin(), sizes.end(), 0.0))};
  }

  void make_zeros(const StepRequest& request) {
    Index bytes = request.target_dims.without_front().size() * lead().target_bytes();
    for (int k = 0; k < request.inputs.count; ++k)
      bytes = std::max(bytes, bytes_of<float>(request.inputs.shapes[k].size()));
    if (zeros_.bytes() < bytes) zeros_ = allocate_host(bytes);
  }

  Turn turn(const StepRequest& whole, int r, bool closes, Index period_samples) const {
    const Index first = start(r, whole.inputs.batch), count = start(r + 1, whole.inputs.batch) - first;
    Turn result{whole, count == 0, closes, period_samples};
    StepRequest& part = result.request;
    part.share.first += first;
    part.target_dims[0] = std::max(count, Index{1});
    if (count > 0) {
      part.inputs = whole.inputs.slice(first, count);
      part.targets = static_cast<const std::byte*>(whole.targets) +
                     first * whole.target_dims.without_front().size() * lead().target_bytes();
      return result;
    }
    part.inputs.batch = 1;
    part.inputs.state = nullptr;
    for (int k = 0; k < part.inputs.count; ++k)
      part.inputs.sources[k] = {zeros_.data(), false, nullptr, part.inputs.shapes[k].size()};
    part.targets = zeros_.data();
    return result;
  }

  Dims output_dims(const Inputs& inputs, std::string_view layer) override {
    Dims dims = lead().predictions().output_dims(inputs.slice(0, start(1, inputs.batch)), layer);
    dims[0] = inputs.batch;
    return dims;
  }

  void activations(const Inputs& inputs, const Visitor& visit) override {
    lead().predictions().activations(inputs.slice(0, start(1, inputs.batch)), visit);
  }

  /// The other replicas help only while their weights are the network's.
  std::vector<Profile> take_profiles() override { return lead().predictions().take_profiles(); }
  void predict(const Inputs& inputs, std::string_view layer, float* output) override {
    if (weights().version() != own_version_ || position_ != 0)
      return lead().predictions().predict(inputs, layer, output);
    const Index row = output_dims(inputs, layer).without_front().size();
    collective_ = false;
    team_.run([&](int r) {
      const Index first = start(r, inputs.batch), count = start(r + 1, inputs.batch) - first;
      if (count > 0) member(r).predictions().predict(inputs.slice(first, count), layer, output + first * row);
    });
  }

  std::vector<LocalReplica> replicas_;
  int rank_, ranks_;
  Index period_, position_ = 0, period_samples_ = 0;
  std::function<void(const std::string&)> abort_;
  std::string stopped_;  // the cause, once the job has ended
  bool collective_ = false, held_ = false;
  int exceptions_ = std::uncaught_exceptions();
  std::uint64_t own_version_ = 0;  // of the network's weights when the replicas last all had them
  Buffer zeros_;
  Team team_;
};

namespace detail {
LOCKSTEP_COMPILED void check(const ParallelOptions& options, int replicas) {
  const Combining& how = options.combining;
  if (replicas < 1) throw Error("a process needs at least 1 replica, not {}: set ParallelOptions::replicas", replicas);
  if (options.replicas != 0 && options.replicas != replicas) {
    throw Error("the options ask for {} replicas, but the type for {}", options.replicas, replicas);
  }
  if (how.accumulate < 1 || how.average_every < 0) {
    throw Error("cannot accumulate over {} steps and average every {}", how.accumulate, how.average_every);
  }
  if (how.average_every > 0 && (how.accumulate > 1 || how.bfloat16_wire || options.synchronise_norms)) {
    throw Error("replicas that average their weights cannot also accumulate, send bfloat16 or synchronise norms");
  }
}

LOCKSTEP_COMPILED std::unique_ptr<Learner> start_job(std::vector<LocalReplica> replicas, int rank, int ranks,
                                                     const Model& shared, const Recipe& recipe,
                                                     const ParallelOptions& options,
                                                     const std::function<void(const std::string&)>& abort) {
  const Combining& how = options.combining;
  const std::size_t count = replicas.size();
  auto job = std::make_unique<Job>(std::move(replicas), rank, ranks, how.period(), abort);
  // `agree` sends the weights, so their shapes must be known to match by then.
  job->compare("the model", summarise(shared.graph()) + shared.type);
  job->agree("the seed, the loss, the optimizer or the parallel options",
             fmt::format("{} {} {} {} {} {} {} {}", shared.seed, recipe.description(), count, options.synchronise_norms,
                         how.bfloat16_wire, how.accumulate, how.average_every, how.bucket_bytes));
  return job;
}
}  // namespace detail

}  // namespace lockstep
