// Instantiates a back end's kernels for just those operations that a network uses.
#pragma once

#include <typeinfo>

#include "lockstep/graph/lowering.hpp"
#include "lockstep/runtime/block_kernel.hpp"
#include "lockstep/runtime/operation_kernel.hpp"

namespace lockstep {

/// A sink that is filled at compile time.
template <class B>
class KernelMakers {
 public:
  template <class Root>
  static KernelMakers of() {
    constexpr KernelMakers makers = collect<Root>();
    return makers;
  }

  template <class Op>
  constexpr void add(const Op& /*op*/, const auto&... /*unused*/) {
    constexpr bool always_in_a_block =
        std::same_as<Op, ops::Convolution> || std::same_as<Op, ops::BatchNorm> || std::same_as<Op, ops::Activation>;
    if constexpr (!(B::fuses && always_in_a_block)) {
      for (int k = 0; k < count_; ++k) {
        if (makers_[k].name == type_name<Op>()) return;
      }
      makers_[count_++] = {type_name<Op>(), &typeid(Op), make_operation_kernel<B, Op>};
    }
  }
  constexpr void name(const auto&... /*unused*/) {}

  std::unique_ptr<Kernel<B>> make(B& backend, const Site& site) const {
    if constexpr (B::fuses) {
      if (site.step.fused) return make_block_kernel(backend, site);
    }
    int k = 0;
    while (*makers_[k].type != site.step.first->operation.type()) ++k;
    return makers_[k].make(backend, site);
  }

 private:
  struct Maker {
    std::string_view name;
    const std::type_info* type;
    std::unique_ptr<Kernel<B>> (*make)(B&, const Site&);
  };

  template <class Root>
  static constexpr KernelMakers collect() {
    KernelMakers makers;
    graph::Lowering<KernelMakers> lowering(makers, {});
    lowering.template inside<Root>({});
    return makers;
  }

  /// Tells types apart where `typeid` cannot: in a constant expression.
  template <class Op>
  static constexpr std::string_view type_name() {
    return __PRETTY_FUNCTION__;
  }

  Array<Maker, 64> makers_{};
  int count_ = 0;
};

}  // namespace lockstep
