// What tells the programs of one network apart.
#pragma once

#include <string>

#include "lockstep/ops/step_state.hpp"

namespace lockstep {

enum class Mode {
  inference,
  training,
  differentiation,  ///< training, with the gradients of the inputs too
};

struct ProgramKey {
  Index batch = 0;
  Array<Dims, ops::max_inputs> shapes{};
  Mode mode = Mode::inference;
  unsigned padded = 0;   ///< a bit for each input that has lengths
  std::string output{};  ///< a layer's name, or empty for the network's outputs
  bool synchronises_norms = false;
  Index shared_batch = 0;  ///< the samples of all replicas, if a loss sees them all

  bool operator==(const ProgramKey&) const = default;
};

}  // namespace lockstep
