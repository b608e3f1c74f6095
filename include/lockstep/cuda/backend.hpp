// The GPU back end, apart from what only a GPU can do. That is the `Driver`'s: memory, streams, launching a grid, and
// the libraries' products. The tests give it a driver that runs on the host.
#pragma once

#include "lockstep/cuda/convolution.hpp"
#include "lockstep/cuda/product_grid.hpp"
#include "lockstep/cuda/row_grid.hpp"
#include "lockstep/runtime/kernels/fused_convolution.hpp"
#include "lockstep/runtime/kernels/plain_attention.hpp"

namespace lockstep::cuda {

template <class Precision, class Driver>
class Backend : public Driver {
 public:
  using Real = float;
  using Activation = typename Precision::Stored;
  using Lanes = PackLanes;
  using Convolution = cuda::Convolution<Backend>;
  using Attention = PlainAttention<Backend>;
  using HostLanes = ops::OneLane<float>;
  static constexpr graph::FusionRules fusion{.convolutions = true, .elementwise = true};
  static constexpr bool synchronous = false, shares_host_memory = false, repeats_outputs = false;
  static constexpr int tile_registers = 1;
  static constexpr float loss_scale = Precision::loss_scale;

  explicit Backend(const auto& device)
      : Driver({device.index, device.deterministic, device.cache_folder, device.stream, device.reading,
                std::same_as<Precision, Bfloat16>}) {}

  // CUDA refuses a grid of no blocks.
  template <class Body>
  void for_each(Index count, const Body& body, Index /*cost*/ = 1) {
    if (count > 0) this->launch(ForEachGrid<Body>{body, count});
  }

  template <class Body>
  void sweep(const ops::Sweep& sweep, const Body& body) {
    if (sweep.groups > 0 && sweep.lanes > 0) this->launch(SweepGrid<Body>{body, sweep});
  }

  template <class Body>
  void for_each_row(Index rows, Index length, const Body& body) {
    this->launch(RowGrid<Body>(body, rows, length));
  }

  static Index multiply_bytes() { return 0; }
  template <class T>
  void multiply(const ops::MatrixProduct& product, const T* left, const T* right, T* result, std::byte* /*scratch*/) {
    this->launch(ProductGrid<T>{product, left, right, result});
  }

  /// Even a lone convolution has an epilogue here, so one kernel serves every network.
  template <graph::Repertoire /*Uses*/>
  KernelPointer<Backend> make_fused_kernel(const KernelContext& context) {
    std::optional<Convolution> convolution;
    if (context.group.fused.convolution)
      convolution.emplace(*this, context.convolution_sizes(), context.has_gradient(0));
    return std::make_unique<FusedConvolutionKernel<Backend, graph::Repertoire{}>>(*this, context,
                                                                                  std::move(convolution));
  }

  static Index reduce_bytes(int positions, int channels) {
    return bytes_of<float>(Index{2} * channels *
                           ReduceLayout(positions, channels, Lanes::width, ReduceLayout::max_blocks).runs);
  }

  template <class Body>
  void reduce(int positions, int channels, const Body& body, std::byte* scratch) {
    const ReduceLayout layout(positions, channels, Body::Lanes::width,
                              this->template resident_blocks<ReduceGrid<Body>>());
    bool sums = false;
    if constexpr (Summing<Body>) sums = body.wants_sums();
    this->launch(ReduceGrid<Body>{body, layout, sums, as<float>(scratch)});
    if constexpr (Summing<Body>) {
      if (sums && layout.runs > 1) this->launch(FinishGrid<Body>{body, channels, layout.runs, as<float>(scratch)});
    }
  }
};

}  // namespace lockstep::cuda
