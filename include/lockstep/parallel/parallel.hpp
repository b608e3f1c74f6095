// Turns any network into a synchronous data-parallel trainer.
#pragma once

#include "lockstep/parallel/start_job.hpp"
#include "lockstep/train/trainer.hpp"

namespace lockstep {

namespace detail {
/// One replica's view of its process's policy.
template <class Policy, class B>
class PolicyExchange final : public Exchange {
 public:
  PolicyExchange(std::shared_ptr<Policy> policy, int replica, B& backend)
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
    return {net, make_job(net.model(), Recipe::of(loss, optimizer),
                          Built::template of<typename Net::Root, Loss, Optimizer>(), options)};
  }

  /// The same without types.
  template <class B>
  static std::unique_ptr<Learner> make_job(const Model& shared, const Recipe& recipe, const Makers<B>& makers,
                                           const ParallelOptions& options) {
    const int count = Replicas == Dynamic ? options.replicas : Replicas;
    detail::check(options, count);
    const auto policy = std::make_shared<Policy>(count, options);
    const Combining& how = options.combining;

    std::vector<LocalReplica> replicas;
    for (int r = 0; r < count; ++r) {
      Model model = shared;
      if (r > 0) model.weights = std::make_shared<Weights>(model.weights->variables(), model.weights->layout());
      const Reporting reporting = r == 0                  ? Reporting::all
                                  : how.average_every > 0 ? Reporting::own_gradients
                                                          : Reporting::none;
      const auto membership = [&](B& backend) {
        return Membership{std::make_unique<detail::PolicyExchange<Policy, B>>(policy, r, backend), how,
                          options.synchronise_norms, count * policy->ranks(), reporting};
      };
      replicas.push_back({model.weights, make_member(policy->device(r), model, recipe, makers, membership)});
    }
    return detail::start_job(std::move(replicas), policy->rank(), policy->ranks(), shared, recipe, options,
                             [policy](const std::string& cause) { policy->abort(cause); });
  }
};

}  // namespace lockstep
