// The CPU's executor and training step, with every built-in loss and optimizer.
#include "lockstep/cpu/device.hpp"

namespace lockstep {
template std::unique_ptr<Predictions> make_predictions(const cpu::Device&, const Model&,
                                                       const KernelMakers<cpu::Backend>&);
template std::unique_ptr<Replica> make_replica(const cpu::Device&, const Model&, const Recipe&, Makers<cpu::Backend>,
                                               const std::function<ReplicaOptions(cpu::Backend&)>&);
}  // namespace lockstep
