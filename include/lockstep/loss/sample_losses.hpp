// The built-in losses that see a whole sample or batch. They are written as any user's can be.
#pragma once

#include "lockstep/layers/functions.hpp"
#include "lockstep/loss/losses.hpp"

namespace lockstep {

/// Takes logits and a class for each position. For each sample and class it is 1 - (2 overlap + smoothing) / (predicted
/// + true + smoothing), with the softmax's probabilities as the prediction. One channel stands for class 1.
struct DiceLoss {
  using Target = int;
  static constexpr std::string_view name = "DiceLoss";

  double smoothing = 1;  ///< in positions
  int ignored = -100;    ///< positions with this label count for nothing

  constexpr auto forward(auto logits, auto labels) const {
    const auto classes = logits.extent(-1);
    const auto scores = reshape(logits, {-1, classes});
    // A lone logit z has the probabilities of the two logits 0 and z. Both forms have the same operations.
    const int lone = classes.value() == 1 ? 1 : 0;
    const auto both = slice<1>(pad<1, 1, 0>(scores), 1 - lone, classes + 1);
    const auto truth = reshape(one_hot(labels, classes + lone), {scores.extent(0), classes + lone});
    const auto counts = unsqueeze<1>(sum<1>(truth));
    const auto predicted = softmax(both) * counts;
    // Means in place of sums, which float16 could not hold.
    const auto unpadded = sum<0>(detach(predicted) * 0 + 1 / scores.extent(0).real());  // their share of the positions
    const auto small = smoothing / scores.extent(0).real() / unpadded;
    const auto dice = (2 * mean<0>(predicted * truth) + small) / (mean<0>(predicted + truth) + small);
    const auto correct = mean(sum<1>(hardmax(both) * truth)) / maximum(mean(counts), 1e-6);
    return std::tuple{1 - slice<0>(dice, lone, classes + lone), correct};
  }

  void check(std::span<const int> labels, int size) const {
    if (!(smoothing > 0)) throw Error("the Dice loss needs a smoothing above 0, not {}", smoothing);
    if (ignored >= 0 && ignored < std::max(size, 2))
      throw Error("the Dice loss cannot ignore {}, which is a class", ignored);
    detail::LabelRule{nullptr, std::max(size, 2), ignored}.check(labels, {});
  }
  std::string settings() const { return fmt::format("smoothing={}, ignored={}", smoothing, ignored); }
};

/// Takes logits, and a probability for each class, as mixup and distillation give.
struct SoftLabelCrossEntropy {
  using Target = float;
  static constexpr std::string_view name = "SoftLabelCrossEntropy";
  static constexpr bool per_element = true;

  static constexpr auto forward(auto logits, auto probabilities) {
    return std::tuple{-sum<-1>(log_softmax(logits) * probabilities), sum<-1>(hardmax(logits) * hardmax(probabilities))};
  }

  static void check(std::span<const float> targets, int size) { MultiLabelCrossEntropy::check(targets, size); }
};

/// Takes two outputs, the vectors of a matching pair, and no targets. By cosine similarity, each vector must pick its
/// partner from those of the whole batch, over all replicas. This is the symmetric InfoNCE loss of CLIP.
struct ContrastiveLoss {
  static constexpr std::string_view name = "ContrastiveLoss";

  double temperature = 0.07;

  constexpr auto forward(auto first, auto second) const {
    const auto unit = [](auto x) { return x / sqrt(maximum(sum(x * x), 1e-24)); };
    const auto a = unit(first), b = unit(second), own = own_place(a);
    const auto a_to_b = matmul(whole_batch(b), a) / temperature, b_to_a = matmul(whole_batch(a), b) / temperature;
    return std::tuple{sum(own * (log_softmax(a_to_b) + log_softmax(b_to_a))) / -2, sum(own * hardmax(a_to_b))};
  }

  std::string settings() const {
    if (!(temperature > 0)) throw Error("the contrastive loss needs a temperature above 0, not {}", temperature);
    return fmt::format("temperature={}", temperature);
  }
};

}  // namespace lockstep
