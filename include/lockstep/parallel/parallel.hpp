// Turns any network into a synchronous data-parallel trainer.
#pragma once

#include "lockstep/parallel/data_parallel.hpp"
#include "lockstep/parallel/launcher.hpp"
#include "lockstep/train/trainer.hpp"

namespace lockstep {

namespace detail {
/// One replica's view of its process's policy.
template <class Policy, class B>
class PolicyCollective final : public Collective {
 public:
  PolicyCollective(std::shared_ptr<Policy> policy, int replica, B& backend)
      : policy_(std::move(policy)), replica_(replica), backend_(backend) {}
  void start(const Message& message) override { policy_->start(replica_, backend_, message); }
  void finish() override { policy_->finish(replica_, backend_); }

 private:
  std::shared_ptr<Policy> policy_;
  int replica_;
  B& backend_;
};
}  // namespace detail

/// `Replicas` counts this process's, and may be `Dynamic`. The number of processes comes from the launcher.
template <class Policy, int Replicas>
struct Parallel {
  static_assert(AllReducePolicy<Policy>, "lockstep: this is not a policy; see AllReducePolicy");

  /// Every process calls this, and later the trainer's members, in the same order. `step` takes this process's whole
  /// batch, which may be empty.
  template <class Net, class Loss, class Optimizer>
  static Trainer<Net, Loss> wrap(Net& net, const Loss& loss, const Optimizer& optimizer,
                                 const ParallelOptions& options = {}) {
    using Built = Makers<typename DeviceOf<Policy>::Backend>;
    return {net, make_learner(net.model(), Recipe::of(loss, optimizer),
                              Built::template of<typename Net::Root, Loss, Optimizer>(), options)};
  }

  /// The same without types.
  template <class B>
  static std::unique_ptr<Learner> make_learner(const Model& shared, const Recipe& recipe, const Makers<B>& makers,
                                               const ParallelOptions& options) {
    check(options, recipe.optimizers.accumulate);
    const int count = replica_count(options);
    const auto policy = std::make_shared<Policy>(count, options);
    const Combining& how = options.combining;

    std::vector<std::unique_ptr<Replica>> replicas;
    for (int r = 0; r < count; ++r) {
      Model model = shared;
      if (r > 0) model.weights = std::make_shared<Weights>(model.weights->variables(), model.weights->layout());
      const Reporting reporting = r == 0                  ? Reporting::all
                                  : how.average_every > 0 ? Reporting::own_gradients
                                                          : Reporting::none;
      const auto own_options = [&](B& backend) {
        return ReplicaOptions{std::make_unique<detail::PolicyCollective<Policy, B>>(policy, r, backend),
                              how,
                              count * policy->ranks(),
                              {count, Launcher{}.local_ranks},
                              reporting};
      };
      replicas.push_back(make_replica(policy->device(r), model, recipe, makers, own_options));
    }
    const auto abort = [policy](const std::string& cause) { policy->abort(cause); };
    return detail::make_data_parallel(std::move(replicas), {policy->rank(), policy->ranks(), abort}, shared, recipe,
                                      options);
  }

 private:
  static int replica_count(const ParallelOptions& options) { return Replicas == Dynamic ? options.replicas : Replicas; }

  static void check(const ParallelOptions& options, Index optimizers_accumulate) {
    const Combining& how = options.combining;
    const int count = replica_count(options);
    if (count < 1) throw Error("a process needs at least 1 replica, not {}: set ParallelOptions::replicas", count);
    if (options.replicas != 0 && options.replicas != count) {
      throw Error("the options ask for {} replicas, but the type for {}", options.replicas, count);
    }
    if (how.accumulate < 1 || how.average_every < 0) {
      throw Error("cannot accumulate over {} steps and average every {}", how.accumulate, how.average_every);
    }
    if (std::min(how.accumulate, optimizers_accumulate) > 1 && how.accumulate != optimizers_accumulate) {
      throw Error("the options accumulate over {} steps, but the optimizers over {}", how.accumulate,
                  optimizers_accumulate);
    }
    const bool accumulates = std::max(how.accumulate, optimizers_accumulate) > 1;
    if (how.average_every > 0 && (accumulates || how.bfloat16_wire || options.synchronise_norms == true)) {
      throw Error("replicas that average their weights cannot also accumulate, send bfloat16 or synchronise norms");
    }
    if (!(options.deadline.count() > 0))
      throw Error("the deadline must be positive, not {} s", options.deadline.count());
  }
};

}  // namespace lockstep
