// All that networks, trainers and jobs do on the host, whatever their layers and back end.
#include "lockstep/graph/build-inl.hpp"
#include "lockstep/graph/fusion-inl.hpp"
#include "lockstep/graph/memory_plan-inl.hpp"
#include "lockstep/graph/padding-inl.hpp"
#include "lockstep/loss/term-inl.hpp"
#include "lockstep/optim/update-inl.hpp"
#include "lockstep/parallel/data_parallel-inl.hpp"
#include "lockstep/runtime/inference_pool-inl.hpp"
#include "lockstep/runtime/input_rules-inl.hpp"
#include "lockstep/runtime/inputs-inl.hpp"
#include "lockstep/runtime/model-inl.hpp"
#include "lockstep/runtime/profile-inl.hpp"
#include "lockstep/runtime/summary-inl.hpp"
#include "lockstep/step/recipe-inl.hpp"
#include "lockstep/weights/weights-inl.hpp"

namespace lockstep::detail {
template std::unique_ptr<Learner> make_data_parallel(std::vector<std::unique_ptr<Replica>>, const Process&,
                                                     const Model&, const Recipe&, const ParallelOptions&);
}  // namespace lockstep::detail
