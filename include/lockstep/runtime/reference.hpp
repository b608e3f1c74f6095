// The plain back end that the others are tested against: float64, one thread, every operation's own bodies.
#pragma once

#include "lockstep/graph/fusion.hpp"
#include "lockstep/ops/matmul.hpp"
#include "lockstep/ops/row_passes.hpp"
#include "lockstep/runtime/host_backend.hpp"
#include "lockstep/runtime/kernels/plain_attention.hpp"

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
  using Attention = PlainAttention<ReferenceBackend>;
  static constexpr bool repeats_outputs = false;
  using HostLanes = Lanes;
  static constexpr graph::FusionRules fusion{};
  static constexpr int tile_registers = 1;

  explicit ReferenceBackend(ReferenceDevice /*device*/) {}

  static void for_each(Index count, const auto& body, Index /*cost*/ = 1) {
    for (Index i = 0; i < count; ++i) body(i);
  }

  static void sweep(const ops::Sweep& sweep, const auto& body) {
    for (Index group = 0; group < sweep.groups; ++group) sweep.run(group, body);
  }

  static void for_each_row(Index rows, Index /*length*/, const auto& body) {
    for (Index row = 0; row < rows; ++row) ops::run_row<double>(body, row);
  }

  static Index multiply_bytes() { return 0; }
  static void multiply(const ops::MatrixProduct& product, const double* left, const double* right, double* result,
                       std::byte* /*scratch*/) {
    for (Index number = 0; number < product.matrices(); ++number) {
      const auto a = product.matrix(product.left, left, number), b = product.matrix(product.right, right, number);
      const auto c = product.matrix(product.result, result, number);
      for (Index i = 0; i < product.rows() * product.columns(); ++i) {
        const Index row = i / product.columns(), column = i % product.columns();
        double& total = *c.at(row, column) = 0;
        for (Index k = 0; k < product.depth(); ++k) total += *a.at(row, k) * *b.at(k, column);
      }
    }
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
