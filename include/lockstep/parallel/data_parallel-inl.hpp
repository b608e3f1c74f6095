// Takes each step on all of a process's replicas at once, each on its own thread with its share of the batch.
#pragma once

#include <mutex>
#include <numeric>

#include "lockstep/core/thread_pool.hpp"
#include "lockstep/parallel/data_parallel.hpp"
#include "lockstep/runtime/summary.hpp"

namespace lockstep::detail {

template <class Options>
class DataParallel final : public Learner, Predictions {
 public:
  DataParallel(std::vector<std::unique_ptr<Replica>> replicas, Process process, Options options)
      : Learner(std::move(replicas)), process_(std::move(process)), options_(std::move(options)) {}

  /// The other processes cannot know of an exception that ends this one's training.
  ~DataParallel() override {
    if (ranks() == 1 || std::uncaught_exceptions() == exceptions_) return;
    replicas_.clear();  // first, so that the network gets its weights back from a device that still works
    end_job("this process is ending with an error");
  }

  StepResult step(const StepRequest& given) override {
    try {
      lead().check(given);
    } catch (const Error& error) {
      if (ranks() > 1) end_job(error.what());  // the other processes have begun this step
      throw;
    }
    for (const auto& replica : replicas_) replica->reserve();
    hold_average(false);
    StepRequest request = given;
    const Index smallest_share = place_in_job(request) / count();
    StepRole role = role_in_period(request.share.total, request.share.ends_run);
    role.synchronises_norms =
        options_.synchronise_norms.value_or(count() * ranks() > 1 && options_.combining.average_every == 0 &&
                                            smallest_share < Options::smallest_share_for_norms);
    if (request.inputs.batch < count()) make_room_for_blanks(request);

    const bool was_in_step = !weights_were_set();
    std::optional<StepResult> result;
    together([&](int r) {
      StepRole own = role;
      own.is_blank = share_size(r, request.inputs.batch) == 0;
      const StepResult issued = replica(r).issue(own.is_blank ? blank(request) : share_of(request, r), own);
      if (r == 0) result = issued;
    });
    advance(role);
    if (was_in_step) version_ = lead().weights().version();
    for (const auto& replica : replicas_) replica->poll();
    return result.value();  // NOLINT(bugprone-unchecked-optional-access)
  }

  Predictions& predictions() override { return *this; }

  /// Weights that were set while the average was held restart it, so every replica needs them first.
  void hold_average(bool held) override {
    const bool were_set = weights_were_set();
    if (were_set && holds_average_) copy_lead_weights();
    for (const auto& replica : replicas_) replica->hold_average(held);
    if (!were_set) version_ = lead().weights().version();
    holds_average_ = held;
  }

  void synchronise_weights() override { exchange_sizes(0); }

  int rank() const override { return process_.rank; }
  int ranks() const override { return process_.ranks; }

  void sum_over_ranks(std::span<double> numbers) override {
    if (ranks() == 1) return;
    together([&](int r) {
      std::vector<double> zeros(r == 0 ? 0 : numbers.size());
      replica(r).sum(r == 0 ? numbers : std::span(zeros));
    });
  }

 private:
  int count() const { return static_cast<int>(replicas_.size()); }
  Replica& replica(int r) const { return *replicas_.data()[r]; }

  /// Ends the job in every process. The first cause stands.
  void end_job(const std::string& cause) {
    const std::scoped_lock lock(mutex_);
    if (cause_.empty()) process_.abort(cause_ = cause);
  }

  /// Calls `task(r)` for all replicas at once, for work in which they wait for each other. So if one fails, the job
  /// ends, and the caller gets the exception that ended it.
  void together(const auto& task) {
    throw_if_ended(cause_);
    std::exception_ptr first;
    const auto fail = [&](int r, const char* cause) {
      const std::scoped_lock lock(mutex_);
      if (!first) first = std::current_exception();
      end_job(fmt::format("replica {} of rank {} failed: {}", r, rank(), cause));
    };
    threads_.run_on_each([&](int r) {
      try {
        task(r);
      } catch (const std::exception& error) {
        fail(r, error.what());
      } catch (...) {
        fail(r, "an exception of an unknown type");
      }
    });
    if (first) std::rethrow_exception(first);
  }

  // Keeping the replicas' weights the same, when the host sets the network's between steps.

  bool weights_were_set() const { return lead().weights().version() != version_; }

  void copy_lead_weights() {
    Weights& lead_weights = lead().weights();
    for (int r = 1; r < count(); ++r) {
      replica(r).weights().replace({lead_weights.read(), static_cast<std::size_t>(lead_weights.layout().size)});
      replica(r).weights().set_normalisation(lead_weights.normalisation());
    }
  }

  /// Gives each process's batch size. The same message says whether any has set its weights, which are then spread.
  std::vector<Index> exchange_sizes(Index own) {
    const std::vector<double> all = gather(std::array{static_cast<double>(own), weights_were_set() ? 1.0 : 0.0});
    std::vector<Index> sizes;
    bool any_were_set = false;
    for (std::size_t k = 0; k < all.size(); k += 2)
      sizes.push_back(static_cast<Index>(all[k])), any_were_set |= all[k + 1] > 0;
    if (!any_were_set) return sizes;
    const bool held = holds_average_;
    hold_average(false);
    Weights& weights = lead().weights();
    broadcast(std::span(weights.write(), static_cast<std::size_t>(weights.layout().size)));
    weights.set_normalisation(from_first(weights.normalisation()));
    copy_lead_weights();
    version_ = weights.version();
    hold_average(held);
    return sizes;
  }

  // Sharing a batch out.

  /// Finds the request's place in the job's batch, unless it is known. Returns the smallest batch of any process.
  Index place_in_job(StepRequest& request) {
    BatchShare& share = request.share;
    Index smallest = share.total / ranks();
    if (ranks() == 1) {
      if (weights_were_set()) synchronise_weights();
      if (share.total == 0) smallest = share.total = request.inputs.batch;
    } else if (share.total == 0) {
      const std::vector<Index> sizes = exchange_sizes(request.inputs.batch);
      share.first = std::accumulate(sizes.begin(), sizes.begin() + rank(), Index{0});
      share.total = std::accumulate(sizes.begin(), sizes.end(), Index{0});
      smallest = std::ranges::min(sizes);
    }
    if (share.total == 0) throw Error("the batch is empty");
    return smallest;
  }

  Index first_of(int r, Index batch) const { return share_start(batch, r, count()); }
  Index share_size(int r, Index batch) const { return first_of(r + 1, batch) - first_of(r, batch); }
  Inputs share_of(const Inputs& inputs, int r) const {
    return inputs.slice(first_of(r, inputs.batch), share_size(r, inputs.batch));
  }

  StepRequest share_of(StepRequest request, int r) const {
    const Index first = first_of(r, request.inputs.batch);
    request.inputs = share_of(request.inputs, r);
    request.share.first += first;
    for (int k = 0; k < request.target_count; ++k) {
      auto& [data, dims] = request.targets[k];
      data = data.advanced(first * dims.without_front().size());
      dims[0] = request.inputs.batch;
    }
    return request;
  }

  void make_room_for_blanks(const StepRequest& request) {
    Index bytes = 0;
    for (int k = 0; k < request.inputs.count; ++k)
      bytes = std::max(bytes, bytes_of<float>(request.inputs.shapes[k].size()));
    for (const auto& [data, dims] : request.targets)
      bytes = std::max(bytes, data.element_bytes() * dims.without_front().size());
    if (zeros_.bytes() < bytes) zeros_ = allocate_host(bytes);
  }

  /// One sample of zeros, so that a replica without samples still takes part in the sums.
  StepRequest blank(StepRequest request) const {
    Inputs& inputs = request.inputs;
    inputs.batch = 1, inputs.state = nullptr;
    for (int k = 0; k < inputs.count; ++k)
      inputs.sources[k] = ops::InputSource{zeros_.data(), false, nullptr, inputs.shapes[k].size()};
    for (auto& [data, dims] : request.targets) data = data.moved_to(zeros_.data()), dims[0] = 1;
    return request;
  }

  // Inference, in which the other replicas help while their weights are the network's.

  Dims output_dims(const Inputs& inputs, std::string_view layer, std::size_t output) override {
    Dims dims = lead().predictions().output_dims(share_of(inputs, 0), layer, output);
    dims[0] = inputs.batch;
    return dims;
  }

  void predict_all(const Inputs& inputs, std::string_view layer, std::span<float* const> outputs) override {
    if (weights_were_set() || steps_left_in_period() > 0)
      return lead().predictions().predict_all(inputs, layer, outputs);
    std::vector<Index> sizes(outputs.size());
    for (std::size_t k = 0; k < outputs.size(); ++k) sizes[k] = output_dims(inputs, layer, k).without_front().size();
    threads_.run_on_each([&](int r) {
      std::vector<float*> own;
      for (float* output : outputs) own.push_back(output + first_of(r, inputs.batch) * sizes[own.size()]);
      if (share_size(r, inputs.batch) > 0) replica(r).predictions().predict_all(share_of(inputs, r), layer, own);
    });
  }

  void activations(const Inputs& inputs, const Visitor& visit) override {
    lead().predictions().activations(share_of(inputs, 0), visit);
  }
  std::vector<Profile> take_profiles() override { return lead().predictions().take_profiles(); }

  Process process_;
  Options options_;
  std::uint64_t version_ = 0;  // of the network's weights when all replicas last had them
  bool holds_average_ = false;
  Buffer zeros_;
  std::recursive_mutex mutex_;
  std::string cause_;  // once the job has ended
  int exceptions_ = std::uncaught_exceptions();
  ThreadPool threads_{count()};
};

template <class Options>
std::unique_ptr<Learner> make_data_parallel(std::vector<std::unique_ptr<Replica>> replicas, const Process& process,
                                            const Model& model, const Recipe& recipe, const Options& options) {
  const Combining& how = options.combining;
  const std::size_t count = replicas.size();
  auto learner = std::make_unique<DataParallel<Options>>(std::move(replicas), process, options);
  learner->require_same("the model", summarise(model.graph()) + model.type);
  learner->require_same("the seed, the loss, the optimizer or the parallel options",
                        fmt::format("{} {} {} {} {} {} {} {}", model.seed, recipe.description(), count,
                                    options.synchronise_norms ? int{*options.synchronise_norms} : -1, how.bfloat16_wire,
                                    how.accumulate, how.average_every, how.bucket_bytes));
  learner->synchronise_weights();
  return learner;
}

}  // namespace lockstep::detail
