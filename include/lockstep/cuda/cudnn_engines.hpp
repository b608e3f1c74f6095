// The cuDNN engines that may run one pass of a convolution.
#pragma once

#include <optional>

#include "lockstep/cuda/cudnn.hpp"

namespace lockstep::cuda::cudnn {

class Engines {
 public:
  Engines(const ops::ConvolutionSizes& sizes, Pass pass, cudnnDataType_t type, Target target, bool deterministic,
          Index workspace_bytes)
      : problem_(sizes, pass, type, target), target_(target), workspace_bytes_(workspace_bytes) {
    std::vector<Descriptor> last_resorts;
    for (const auto mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
      for (const Descriptor& config : suggestions(mode)) {
        const auto notes = notes_of(config);
        const auto has = [&](cudnnBackendNumericalNote_t note) { return std::ranges::count(notes, note) > 0; };
        const bool inexact = has(CUDNN_NUMERICAL_NOTE_TENSOR_CORE) || has(CUDNN_NUMERICAL_NOTE_FFT) ||
                             has(CUDNN_NUMERICAL_NOTE_WINOGRAD);
        if (has(CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS) || (type == CUDNN_DATA_FLOAT && inexact)) continue;
        if (deterministic && has(CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC)) continue;
        const bool good = mode == CUDNN_HEUR_MODE_A && !has(CUDNN_NUMERICAL_NOTE_REDUCED_PRECISION_REDUCTION);
        (good ? configs_ : last_resorts).push_back(config);
      }
    }
    preferred_ = count();
    configs_.insert(configs_.end(), last_resorts.begin(), last_resorts.end());
  }

  int count() const { return static_cast<int>(configs_.size()); }
  /// The engines from here on are slow or add up in 16 bits. They are for when no earlier one works.
  int preferred() const { return preferred_; }

  /// Makes an engine the one that `run` uses, if it can be built within the workspace.
  bool select(int engine) {
    Descriptor plan(CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR);
    target_.handle ? plan.set(CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE, target_.handle)
                   : plan.set(CUDNN_ATTR_EXECUTION_PLAN_DEVICEPROP, *target_.properties);
    if (!plan.set(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, configs_.data()[engine]).try_finalize()) return false;
    Index bytes = 0;
    plan.read(CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE, CUDNN_TYPE_INT64, 1, &bytes);
    if (bytes <= workspace_bytes_) plan_ = plan;
    return bytes <= workspace_bytes_;
  }

  /// Of the three tensors, the pass says which is written.
  void run(const void* input, const void* weights, const void* output, void* workspace) const {
    const std::array pointers{input, weights, output};
    Descriptor arguments(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR);
    arguments.set(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, Dims{input_id, weights_id, output_id})
        .set(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, std::ssize(pointers),
             static_cast<const void*>(pointers.data()))
        .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR, workspace)
        .finalize();
    check(cudnnBackendExecute(target_.handle, plan_ ? plan_->get() : nullptr, arguments.get()), "run a convolution");
  }

 private:
  std::vector<Descriptor> suggestions(cudnnBackendHeurMode_t mode) const {
    Descriptor heuristics(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
    heuristics.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, problem_.graph())
        .set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE, mode);
    if (target_.properties) heuristics.set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, *target_.properties);
    if (!heuristics.try_finalize()) return {};
    std::vector<Descriptor> configs;
    std::vector<cudnnBackendDescriptor_t> raw;
    const auto read = [&] {
      return heuristics.read(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_TYPE_BACKEND_DESCRIPTOR, std::ssize(raw),
                             static_cast<void*>(raw.data()));
    };
    for (Index n = read(); n > 0; --n) raw.push_back(configs.emplace_back(CUDNN_BACKEND_ENGINECFG_DESCRIPTOR).get());
    if (!configs.empty()) configs.erase(configs.begin() + read(), configs.end());
    return configs;
  }

  static std::vector<cudnnBackendNumericalNote_t> notes_of(const Descriptor& config) {
    const Descriptor engine(CUDNN_BACKEND_ENGINE_DESCRIPTOR);
    cudnnBackendDescriptor_t raw = engine.get();
    config.read(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, static_cast<void*>(&raw));
    std::vector<cudnnBackendNumericalNote_t> notes(CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
    notes.resize(static_cast<std::size_t>(
        engine.read(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE, CUDNN_TYPE_NUMERICAL_NOTE, std::ssize(notes), notes.data())));
    return notes;
  }

  Problem problem_;
  Target target_;
  Index workspace_bytes_;
  std::vector<Descriptor> configs_;
  int preferred_ = 0;
  std::optional<Descriptor> plan_;
};

}  // namespace lockstep::cuda::cudnn
