// The CPU back end: float32, vectorised and threaded. Its results do not depend on the number of threads.
#pragma once

#include "lockstep/core/cores.hpp"
#include "lockstep/cpu/attention.hpp"
#include "lockstep/cpu/direct_convolution.hpp"
#include "lockstep/cpu/matrix_product.hpp"
#include "lockstep/cpu/reduce.hpp"
#include "lockstep/ops/row_passes.hpp"
#include "lockstep/ops/upsample.hpp"
#include "lockstep/runtime/host_backend.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

class Backend;

struct Device {
  using Backend = cpu::Backend;
  int threads = 0;  ///< 0 for all the cores that this process may use
};

class Backend : public HostBackend {
 public:
  using Real = float;
  using Activation = float;
  using Lanes = VectorLanes;
  using Attention = TiledAttention<Backend>;
  using HostLanes = VectorLanes;
  static constexpr graph::FusionRules fusion{.convolutions = true, .shortcuts = true, .elementwise = true};
  static constexpr bool repeats_outputs = true;
  static constexpr int tile_registers = 512 / Lanes::width;

  explicit Backend(const Device& device) : threads_(device.threads > 0 ? device.threads : usable_cores()) {}

  template <class Body>
  void for_each(Index count, const Body& body, Index cost = 1) {
    if (count == 0) return;
    const Index share = std::max(ceil_div(count, max_tasks), ceil_div(smallest_task, cost));
    threads_.run(ceil_div(count, share), [&](Index task, int /*worker*/) {
      run_range(body, task * share, std::min(count, (task + 1) * share));
    });
  }

  void sweep(const ops::Sweep& sweep, const auto& body) {
    const Index share = ceil_div(sweep.groups, max_tasks);
    threads_.run(ceil_div(sweep.groups, share), [&](Index task, int /*worker*/) {
      run_range([&sweep, body](Index group) { sweep.run(group, body); }, task * share,
                std::min(sweep.groups, (task + 1) * share));
    });
  }

  void for_each_row(Index rows, Index length, const auto& body) {
    for_each(
        rows, [body](Index row) { ops::run_row<float>(body, row); }, ceil_div(length, Lanes::width) + 1);
  }

  Index multiply_bytes() const { return bytes_of<float>(threads_.count() * packed_depth * packed_columns); }
  template <class Float>
  void multiply(const ops::MatrixProduct& product, const Float* left, const Float* right, Float* result,
                std::byte* scratch) {
    multiply_matrices(threads_, product, left, right, result, as<Float>(scratch));
  }

  static Index reduce_bytes(int positions, int channels) { return Reduction::bytes(positions, channels); }
  void reduce(int positions, int channels, const auto& body, std::byte* scratch) {
    Reduction(positions, channels).run(threads_, body, as<float>(scratch));
  }

  using Convolution = ConvolutionPasses;
  template <graph::Repertoire Uses, class Self = Backend>
  KernelPointer<Self> make_fused_kernel(const KernelContext& context) {
    std::optional<Convolution> passes;
    if (context.group.fused.convolution)
      passes.emplace(threads_, context, convolution::choose_kernel<Uses.taps, Uses.groups>);
    if (passes && DirectConvolutionKernel<Self>::suits(context)) {
      return std::make_unique<DirectConvolutionKernel<Self>>(*this, context, std::move(*passes));
    }
    return std::make_unique<FusedConvolutionKernel<Self, Uses>>(*this, context, std::move(passes));
  }

  Threads& threads() { return threads_; }

 private:
  static constexpr Index max_tasks = 256, smallest_task = 512;  // in registers

  // The body is copied, so that the compiler knows that no store changes it.
  template <class Body>
  [[gnu::flatten]] static void run_range(const Body& shared, Index begin, Index end) {
    const Body body = shared;
    for (Index i = begin; i < end; ++i) body(i);
  }

  Threads threads_;
};

// These take the place of the operations' own bodies.
using OwnKernel = std::unique_ptr<Kernel<Backend>>;
LOCKSTEP_COMPILED OwnKernel own_kernel(Backend& backend, const KernelContext& context, const ops::AveragePool& pool);
LOCKSTEP_COMPILED OwnKernel own_kernel(Backend& backend, const KernelContext& context, const ops::Upsample& upsample);
LOCKSTEP_COMPILED OwnKernel own_kernel(Backend& backend, const KernelContext& context, const ops::GlobalAverage& op);

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA

#ifdef LOCKSTEP_PREBUILT  // cmake/prebuilt/ has these
#include "lockstep/step/device_replica.hpp"

namespace lockstep {
template <>
inline constexpr bool is_prebuilt<cpu::Backend> = true;
extern template std::unique_ptr<Kernel<cpu::Backend>> make_fused_kernel(cpu::Backend&, const KernelContext&);
extern template std::unique_ptr<Kernel<cpu::Backend>> make_built_in_kernel(cpu::Backend&, const KernelContext&);
extern template std::unique_ptr<Predictions> make_predictions(const cpu::Device&, const Model&,
                                                              const KernelMakers<cpu::Backend>&);
extern template std::unique_ptr<Replica> make_replica(const cpu::Device&, const Model&, const Recipe&,
                                                      Makers<cpu::Backend>,
                                                      const std::function<ReplicaOptions(cpu::Backend&)>&);
}  // namespace lockstep
#else
#include "lockstep/cpu/device-inl.hpp"
#endif
