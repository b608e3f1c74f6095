// The built-in losses on rows.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "lockstep/core/error.hpp"
#include "lockstep/core/type_list.hpp"
#include "lockstep/loss/loss.hpp"
#include "lockstep/ops/activation.hpp"

namespace lockstep {

namespace detail {

/// What the losses on class numbers share.
struct LabelRule {
  const float* class_weights;  // null for all ones
  int classes, ignored;

  constexpr float weight(int label) const {
    if (label == ignored) return 0;
    if (label < 0 || label >= classes) return NAN;  // labels in a GPU's memory escape `check`
    return class_weights ? class_weights[label] : 1;
  }

  void check(std::span<const int> labels, const std::vector<float>& weights) const {
    if (!weights.empty() && std::ssize(weights) != classes) {
      throw Error("the loss has {} class weights, but the network has {} classes", weights.size(), classes);
    }
    for (const float each : weights) {
      if (!(each >= 0 && std::isfinite(each))) throw Error("a class weight cannot be {}", each);
    }
    for (Index i = 0; const int label : labels) {
      if (label != ignored && (label < 0 || label >= classes)) {
        throw Error("label {} at index {} is out of range: the network has classes 0 to {}", label, i, classes - 1);
      }
      ++i;
    }
  }

  /// Scores a row that counts for nothing, or whose label is out of range.
  template <class Row>
  static constexpr Score<typename Row::Real> leave_out(const Row& row, float weight) {
    row.clear_gradients();
    return {weight};
  }
};

inline std::string label_settings(const std::vector<float>& class_weights, int ignored) {
  std::string text = fmt::format("ignored={}, class_weights=", ignored);
  for (const float weight : class_weights) text += fmt::format("{} ", weight);
  return text;
}

/// log(1 + e^x)
template <class Value>
constexpr Value softplus(const Value& x) {
  using namespace ops;
  const Value zero(0.0F);
  return select(x < zero, zero, x) + log(Value(1.0F) + exp(zero - abs(x)));
}

}  // namespace detail

/// Takes logits and a class number. The mean is weighted as PyTorch's is, and is 0 if no row counts.
struct SoftmaxCrossEntropy {
  using Target = int;
  static constexpr std::string_view name = "SoftmaxCrossEntropy";

  double label_smoothing = 0;
  std::vector<float> class_weights{};
  int ignored = -100;  ///< rows with this label count in neither the loss nor the accuracy

  struct Rule : detail::LabelRule {
    float smoothing;

    template <class Row, class Real = typename Row::Real, class Value = typename Row::Value>
    constexpr Score<Real> operator()(const Row& row, int label) const {
      using ops::exp;
      if (!(weight(label) > 0) && !(weight(label) == 0 && label != ignored && smoothing > 0))
        return leave_out(row, weight(label));
      const Real top = row.largest(), total = row.add_up([&](const Value& x) { return exp(x - Value(top)); });
      const Real own = (1 - Real{smoothing}) * weight(label), log_total = ops::log(total);
      const auto spread = [&](int k) {
        return Real{smoothing} / Real(classes) * (class_weights ? class_weights[k] : 1);
      };
      Real mass = own, loss = own * (log_total - (row[label] - top));
      for (int k = 0; smoothing > 0 && k < classes; ++k)
        mass += spread(k), loss += spread(k) * (log_total - (row[k] - top));
      const auto gradient = [&](int k) { return exp(row[k] - top) * (mass / total) - spread(k); };
      if (smoothing == 0) row.set_gradients([&](const Value& x) { return exp(x - Value(top)) * Value(mass / total); });
      for (int k = 0; smoothing > 0 && k < classes; ++k) row.set_gradient(k, gradient(k));
      row.set_gradient(label, gradient(label) - own);
      return {loss, weight(label) > 0 && row.is_first(label, top)};
    }
  };

  std::span<const float> table() const { return class_weights; }
  Rule rule(const float* table, int size) const {
    return {{table, size, ignored}, static_cast<float>(label_smoothing)};
  }
  void check(std::span<const int> labels, int size) const {
    if (!(label_smoothing >= 0 && label_smoothing <= 1)) throw Error("label smoothing cannot be {}", label_smoothing);
    rule(nullptr, size).check(labels, class_weights);
  }
  std::string settings() const {
    return fmt::format("label_smoothing={}, {}", label_smoothing, detail::label_settings(class_weights, ignored));
  }
};

/// Takes logits and a class number, and treats each channel as its own yes or no. One channel stands for class 1.
struct BinaryCrossEntropy {
  using Target = int;
  static constexpr std::string_view name = "BinaryCrossEntropy";

  std::vector<float> class_weights{};
  int ignored = -100;

  struct Rule : detail::LabelRule {
    template <class Row, class Real = typename Row::Real, class Value = typename Row::Value>
    constexpr Score<Real> operator()(const Row& row, int label) const {
      if (!(weight(label) > 0)) return leave_out(row, weight(label));
      const Real each = weight(label) / Real(row.size);
      const int yes = row.size == 1 ? label - 1 : label;
      Real loss = row.add_up([](const Value& x) { return detail::softplus(x); });
      row.set_gradients([&](const Value& x) { return ops::sigmoid(x) * Value(each); });
      if (yes >= 0) loss -= row[yes], row.set_gradient(yes, -ops::sigmoid(-row[yes]) * each);
      return {loss * each, row.size == 1 ? (row[0] > 0) == (label == 1) : row.is_first(label, row.largest())};
    }
  };

  std::span<const float> table() const { return class_weights; }
  Rule rule(const float* table, int size) const { return {{table, std::max(size, 2), ignored}}; }
  void check(std::span<const int> labels, int size) const { rule(nullptr, size).check(labels, class_weights); }
  std::string settings() const { return detail::label_settings(class_weights, ignored); }
};

/// Takes logits, and a probability for each: binary cross-entropy where several classes can hold at once.
struct MultiLabelCrossEntropy {
  using Target = float;
  static constexpr std::string_view name = "MultiLabelCrossEntropy";
  static constexpr bool per_element = true;

  static void check(std::span<const float> targets, int /*size*/) {
    for (const float target : targets) {
      if (!(target >= 0 && target <= 1)) throw Error("a target must be a probability from 0 to 1, not {}", target);
    }
  }
  template <class Row, class Real = typename Row::Real>
  constexpr Score<Real> operator()(const Row& row, float target) const {
    row.set_gradient(0, ops::sigmoid(row[0]) - target);
    return {detail::softplus(row[0]) - target * row[0], (row[0] > 0) == (target > 0.5F)};
  }
};

struct MeanSquaredError {
  using Target = float;
  static constexpr std::string_view name = "MeanSquaredError";
  static constexpr bool per_element = true;

  template <class Row, class Real = typename Row::Real>
  constexpr Score<Real> operator()(const Row& row, float target) const {
    const Real error = row[0] - target;
    row.set_gradient(0, 2 * error);
    return {error * error};
  }
};

/// The mean absolute error.
struct L1Loss {
  using Target = float;
  static constexpr std::string_view name = "L1Loss";
  static constexpr bool per_element = true;

  template <class Row, class Real = typename Row::Real>
  constexpr Score<Real> operator()(const Row& row, float target) const {
    const Real error = row[0] - target;
    row.set_gradient(0, error > 0 ? 1 : error < 0 ? -1 : 0);
    return {ops::abs(error)};
  }
};

/// The softmax cross-entropy times (1 - p)^gamma, where p is the label's probability, so that easy rows count for less
/// (Lin and others, 2017).
struct FocalLoss {
  using Target = int;
  static constexpr std::string_view name = "FocalLoss";

  double gamma = 2;
  std::vector<float> class_weights{};
  int ignored = -100;

  struct Rule : detail::LabelRule {
    float gamma;

    template <class Row, class Real = typename Row::Real, class Value = typename Row::Value>
    constexpr Score<Real> operator()(const Row& row, int label) const {
      using ops::exp;
      if (!(weight(label) > 0)) return leave_out(row, weight(label));
      const Real top = row.largest(), total = row.add_up([&](const Value& x) { return exp(x - Value(top)); });
      const Real entropy = ops::log(total) - (row[label] - top), p = exp(-entropy), miss = -std::expm1(-entropy);
      const Real focus = weight(label) * std::pow(miss, Real{gamma});
      // The gradient is the cross-entropy's, times the loss's slope along the cross-entropy.
      const Real slope = focus * (1 + (miss > 0 ? gamma * p * entropy / miss : 0));
      row.set_gradients([&](const Value& x) { return exp(x - Value(top)) * Value(slope / total); });
      row.set_gradient(label, -slope * miss);
      return {focus * entropy, row.is_first(label, top)};
    }
  };

  std::span<const float> table() const { return class_weights; }
  Rule rule(const float* table, int size) const { return {{table, size, ignored}, static_cast<float>(gamma)}; }
  void check(std::span<const int> labels, int size) const {
    if (!(gamma >= 0 && gamma < 100)) throw Error("the focal loss cannot have a gamma of {}", gamma);
    rule(nullptr, size).check(labels, class_weights);
  }
  std::string settings() const {
    return fmt::format("gamma={}, {}", gamma, detail::label_settings(class_weights, ignored));
  }
};

namespace detail {
/// Scores what a function loss has computed.
struct MeanOfValues {
  struct Target {};
  static constexpr bool per_element = true;

  template <class Row>
  constexpr Score<typename Row::Real> operator()(const Row& row, Target /*none*/) const {
    row.set_gradient(0, 1);
    return {row[0]};
  }
};
}  // namespace detail

using BuiltInLosses = TypeList<SoftmaxCrossEntropy, BinaryCrossEntropy, MultiLabelCrossEntropy, MeanSquaredError,
                               L1Loss, FocalLoss, detail::MeanOfValues>;

}  // namespace lockstep
