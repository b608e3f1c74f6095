// Instantiates a back end's kernels for just those operations that a network uses.
#pragma once

#include <typeinfo>

#include "lockstep/graph/census.hpp"
#include "lockstep/runtime/kernels/attention.hpp"
#include "lockstep/runtime/kernels/elementwise.hpp"
#include "lockstep/runtime/kernels/input.hpp"
#include "lockstep/runtime/kernels/matmul.hpp"
#include "lockstep/runtime/kernels/operation.hpp"
#include "lockstep/runtime/kernels/reduce.hpp"
#include "lockstep/runtime/kernels/softmax.hpp"
#include "lockstep/runtime/kernels/whole_batch.hpp"

namespace lockstep {

/// Whether a library that the program links has this back end's kernels for all that is built in.
template <class B>
inline constexpr bool is_prebuilt = false;

template <class B>
KernelPointer<B> make_built_in_kernel(B& backend, const KernelContext& context);

template <class B, graph::Repertoire Uses>
KernelPointer<B> make_fused_kernel_for(B& backend, const KernelContext& context) {
  return backend.template make_fused_kernel<Uses>(context);
}

/// For any `FusedConvolution`.
template <class B>
KernelPointer<B> make_fused_kernel(B& backend, const KernelContext& context) {
  return make_fused_kernel_for<B, graph::Repertoire{}>(backend, context);
}

/// An overload of `own_kernel`, the library's or a back end's, takes the place of an operation's bodies.
template <class B, class Op, ops::Capacity Room>
KernelPointer<B> make_operation_kernel(B& backend, const KernelContext& context) {
  if constexpr (ops::BuiltIn::has<Op> && requires(Op op) { own_kernel(backend, context, op); }) {
    return own_kernel(backend, context, *context.group.first().as<Op>());
  } else {
    return make_body_kernel<Op, Room>(backend, context);
  }
}

/// A table from operations to the functions that make their kernels, filled at compile time. With a prebuilt back end
/// it lists only the user's own operations, and the library makes the rest.
template <class B>
class KernelMakers {
 public:
  /// For a network, and perhaps for its losses.
  template <class... Roots>
  static KernelMakers of() {
    if constexpr (is_prebuilt<B> && (graph::census_of<Roots>.built_in && ...)) {
      return {};
    } else {
      constexpr KernelMakers makers = collect<Roots...>();
      return makers;
    }
  }

  /// For graphs that are made at run time.
  static constexpr KernelMakers built_in() {
    KernelMakers makers;
    makers.complete_ = true;
    if constexpr (fuses) makers.make_fused_ = make_fused_kernel<B>;
    [&]<class... Ops>(TypeList<Ops...>) { (makers.template include<Ops>(), ...); }(ops::BuiltIn{});
    return makers;
  }

  template <class Op, ops::Capacity Room = ops::Capacity{}>
  constexpr void include() {
    if constexpr (!(fuses && TypeList<ops::Convolution, ops::BatchNorm>::has<Op>)) {
      add({type_name<Op>(), &typeid(Op), make_operation_kernel<B, Op, Room>});
    }
  }

  KernelPointer<B> make(B& backend, const KernelContext& context) const {
    const graph::Node& node = context.group.first();
    const bool is_fused = context.group.kind == graph::NodeGroup::Kind::convolution;
    if (is_fused && make_fused_) return make_fused_(backend, context);
    for (int k = 0; k < count_ && !is_fused; ++k) {
      if (*makers_[k].type == node.operation.type()) return makers_[k].make(backend, context);
    }
    if constexpr (is_prebuilt<B>) {
      if (!complete_) return make_built_in_kernel(backend, context);
    }
    throw Error("layer {}: this executor was built without {}", node.name, node.kind);
  }

 private:
  static constexpr bool fuses = B::fusion.convolutions;

  using Make = KernelPointer<B>(B&, const KernelContext&);
  struct Maker {
    std::string_view name;
    const std::type_info* type;
    Make* make;
  };

  /// The sink of a `Lowering` that fills the table.
  template <ops::Capacity Room>
  struct Collector {
    KernelMakers& makers;

    template <class Op>
    constexpr void add([[maybe_unused]] const Op& op, const graph::Application& /*application*/) {
      if constexpr (!ops::BuiltIn::has<Op>) {
        makers.template include<Op, Room>();
      } else if constexpr (fuses && std::same_as<Op, ops::MaxPool> && !is_prebuilt<B>) {
        if (!graph::FusedConvolution::can_take(op)) makers.template include<Op>();
      } else if constexpr (!is_prebuilt<B> && !(fuses && std::same_as<Op, ops::Activation>)) {
        makers.template include<Op>();
      }
    }
    constexpr void name(const auto&... /*unused*/) {}
  };

  constexpr void add(const Maker& maker) {
    for (int k = 0; k < count_; ++k) {
      if (makers_[k].name == maker.name) return;
    }
    if (count_ == std::ssize(makers_)) throw Error("a network can use at most {} kinds of operation", makers_.size());
    makers_[count_++] = maker;
  }

  template <class Root, ops::Capacity Room>
  constexpr void include_all_of() {
    Collector<Room> collector{*this};
    graph::Lowering lowering(collector, graph::extents_of<Root>);
    lowering.template inside<Root>({});
  }

  template <class... Roots>
  static constexpr KernelMakers collect() {
    KernelMakers makers;
    constexpr ops::Capacity room{std::max({graph::census_of<Roots>.capacity.inputs...}),
                                 std::max({graph::census_of<Roots>.capacity.variables...})};
    (makers.template include_all_of<Roots, room>(), ...);
    if constexpr (!is_prebuilt<B>) {
      constexpr graph::Repertoire uses = (graph::census_of<Roots>.repertoire | ...);
      makers.template include<ops::MaskPadding>();  // for `Padded` batches
      if constexpr (uses.activations || !fuses) makers.template include<ops::Activation>();
      if constexpr (fuses) makers.make_fused_ = make_fused_kernel_for<B, uses>;
    }
    return makers;
  }

  /// Tells types apart where `typeid` cannot: in a constant expression.
  template <class Op>
  static constexpr std::string_view type_name() {
    return __PRETTY_FUNCTION__;
  }

  Array<Maker, 128> makers_{};
  Make* make_fused_ = nullptr;
  int count_ = 0;
  bool complete_ = false;
};

template <class B>
KernelPointer<B> make_built_in_kernel(B& backend, const KernelContext& context) {
  static constexpr KernelMakers<B> makers = KernelMakers<B>::built_in();
  return makers.make(backend, context);
}

}  // namespace lockstep
