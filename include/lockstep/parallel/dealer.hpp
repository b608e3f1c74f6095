// Deals a process's batch out to its replicas. One that gets no sample runs a sample of zeros, to take part in the
// sums.
#pragma once

#include "lockstep/parallel/crew.hpp"
#include "lockstep/train/member.hpp"

namespace lockstep::detail {

template <class Local>
class Dealer {
 public:
  explicit Dealer(const Crew<Local>& crew) : crew_(crew) {}

  /// Before the replicas ask for their parts.
  void prepare(const StepRequest& whole) {
    if (whole.inputs.batch >= crew_.size()) return;
    Index bytes = target_bytes(whole);
    for (int k = 0; k < whole.inputs.count; ++k)
      bytes = std::max(bytes, bytes_of<float>(whole.inputs.shapes[k].size()));
    if (zeros_.bytes() < bytes) zeros_ = allocate_host(bytes);
  }

  /// Replica r's part of the whole process's turn.
  Turn part(Turn turn, int r) const {
    StepRequest& request = turn.request;
    const Index first = crew_.start(r, request.inputs.batch), count = crew_.count(r, request.inputs.batch);
    turn.stands_in = count == 0;
    request.share.first += first;
    request.target_dims[0] = std::max(count, Index{1});
    if (count > 0) {
      request.inputs = request.inputs.slice(first, count);
      const auto* targets = static_cast<const std::byte*>(request.targets.data());
      request.targets = request.targets.moved_to(targets + first * target_bytes(request));
      return turn;
    }
    request.inputs.batch = 1;
    request.inputs.state = nullptr;
    for (int k = 0; k < request.inputs.count; ++k)
      request.inputs.sources[k] = ops::InputSource{zeros_.data(), false, nullptr, request.inputs.shapes[k].size()};
    request.targets = request.targets.moved_to(zeros_.data());
    return turn;
  }

 private:
  /// Of one sample.
  Index target_bytes(const StepRequest& request) const {
    return request.target_dims.without_front().size() * crew_.lead().target_bytes();
  }

  const Crew<Local>& crew_;
  Buffer zeros_;
};

}  // namespace lockstep::detail
