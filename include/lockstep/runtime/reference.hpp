// The plain back end that the others are tested against: float64, one thread, every operation's own bodies.
#pragma once

#include "lockstep/ops/operation.hpp"
#include "lockstep/runtime/host_backend.hpp"

namespace lockstep {

class ReferenceBackend;

struct ReferenceDevice {
  using Backend = ReferenceBackend;
};

class ReferenceBackend : public HostBackend {
 public:
  using Real = double;
  using Activation = double;
  using Lanes = ops::OneLane<double>;
  static constexpr bool fuses = false;

  explicit ReferenceBackend(ReferenceDevice /*device*/) {}

  static void for_each(Index count, const auto& body) {
    for (Index i = 0; i < count; ++i) body(i);
  }

  static void sweep(const ops::Sweep& sweep, const auto& body) {
    for (Index group = 0; group < sweep.groups; ++group) sweep.run(group, body);
  }

  static Index reduce_bytes(int /*positions*/, int /*channels*/) { return 0; }

  static void reduce(int positions, int channels, const auto& body, std::byte* /*scratch*/) {
    for (int channel = 0; channel < channels; ++channel) {
      ops::Sums<double> sums;
      for (int position = 0; position < positions; ++position) body(body.prepare(channel), body.locate(position), sums);
      body.finish(channel, sums.first, sums.second);
    }
  }
};

}  // namespace lockstep
