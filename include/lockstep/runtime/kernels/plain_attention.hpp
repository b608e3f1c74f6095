// Attention that any back end can run: two matrix products with a softmax between them.
#pragma once

#include "lockstep/runtime/kernels/attention.hpp"
#include "lockstep/runtime/kernels/softmax.hpp"

namespace lockstep {

namespace bodies {
/// Turns one query's dot products into its weights, in place.
template <class Real, class Stored>
struct AttentionWeights {
  using Lanes = ops::OneLane<Real>;
  static constexpr int passes = 2;
  static constexpr bool takes_largest(int pass) { return pass == 0; }

  ops::AttentionLayout layout;
  const ops::StepState* step;
  const Stored* bias;
  Stored* scores;

  constexpr int length(Index /*row*/) const { return static_cast<int>(layout.keys()); }

  constexpr Real term(int pass, Index row, int key, int /*count*/, const auto& found) const {
    constexpr Real masked = -std::numeric_limits<Real>::infinity();
    const Index matrix = row / layout.queries(), query = row % layout.queries();
    Real score = Lanes::load(scores + row * layout.keys() + key) * static_cast<Real>(layout.scale);
    if (bias) score += Lanes::load(ops::MatrixProduct::matrix(layout.bias, bias, matrix).at(query, key));
    if ((layout.causal && key > query) || layout.is_padding(*step, matrix, key)) score = masked;
    return pass == 0 ? score : score == masked ? 0 : ops::exp(score - found[0]);
  }

  constexpr void write(Index row, int key, int count, const auto& found) const {
    Lanes::store(scores + row * layout.keys() + key, found[1] == 0 ? 0 : term(1, row, key, count, found) / found[1]);
  }
};

template <class Real>
struct Scaled {
  Real factor;

  constexpr auto operator()(auto load, const auto* from, const auto* to) const {
    return load(from) * decltype(load(to))(factor);
  }
};
}  // namespace bodies

/// Keeps every query's weight for every key, so its memory grows with the square of the tokens.
template <class B>
class PlainAttention {
  using Stored = typename B::Activation;
  using Real = typename B::Real;
  using Product = ops::MatrixProduct;
  static constexpr int query = ops::Attention::query, key = ops::Attention::key, value = ops::Attention::value;

 public:
  static constexpr std::string_view name = "products and a softmax";

  PlainAttention(B& backend, const ops::AttentionLayout& layout, bool /*training*/)
      : backend_(backend), l_(layout), scores_(TensorLayout::dense(layout.scores())) {}

  graph::Needs needs() const {
    return {.saved_bytes = bytes(),
            .forward_scratch_bytes = backend_.multiply_bytes(),
            .backward_scratch_bytes = bytes() + backend_.multiply_bytes()};
  }

  void forward(const AttentionAddresses<Stored>& at) {
    auto* weights = as<Stored>(at.saved);
    backend_.multiply({l_.inputs[query], Product::transposed(l_.inputs[key])}, at.inputs[query], at.inputs[key],
                      weights, at.scratch);
    backend_.for_each_row(rows(), l_.keys(), bodies::AttentionWeights<Real, Stored>{l_, at.step, at.bias, weights});
    backend_.multiply({scores_, l_.inputs[value], l_.output}, weights, at.inputs[value], at.output, at.scratch);
  }

  void backward(const AttentionAddresses<Stored>& at) {
    using Rows = bodies::SoftmaxRows<typename B::Lanes, Stored>;
    auto *weights = as<Stored>(at.saved), *gradient = as<Stored>(at.scratch);  // that of the weights, then the scores'
    const auto multiply = [&](const Product& product, const Stored* left, const Stored* right, Stored* result) {
      if (result) backend_.multiply(product, left, right, result, at.scratch + bytes());
    };
    const TensorLayout by_key = Product::transposed(scores_);
    multiply({by_key, l_.output, l_.gradients[value]}, weights, at.output_gradient, at.gradients[value]);
    multiply({l_.output, Product::transposed(l_.inputs[value])}, at.output_gradient, at.inputs[value], gradient);
    backend_.for_each_row(
        rows(), l_.keys(),
        bodies::SoftmaxBackward<Rows, Stored>{{static_cast<int>(l_.keys()), false, gradient, weights}, gradient});
    if (at.bias_gradient) convert(backend_, gradient, at.bias_gradient, scores_.extents.size());
    map_array(backend_, gradient, gradient, scores_.extents.size(), bodies::Scaled<Real>{static_cast<Real>(l_.scale)});
    multiply({scores_, l_.inputs[key], l_.gradients[query]}, gradient, at.inputs[key], at.gradients[query]);
    multiply({by_key, l_.inputs[query], l_.gradients[key]}, gradient, at.inputs[query], at.gradients[key]);
  }

 private:
  Index rows() const { return scores_.extents.positions(); }
  Index bytes() const { return round_up(bytes_of<Stored>(scores_.extents.size()), Partition::alignment); }

  B& backend_;
  ops::AttentionLayout l_;
  TensorLayout scores_;
};

}  // namespace lockstep
