// What a graph asks of its inputs beyond their shapes: ids in range, and lengths that it can follow.
#pragma once

#include "lockstep/core/prebuilt.hpp"
#include "lockstep/runtime/inputs.hpp"

namespace lockstep {

class InputRules {
 public:
  InputRules() = default;

  LOCKSTEP_COMPILED explicit InputRules(graph::Graph graph, unsigned padded = 0);

  /// 0 unless the input holds ids.
  Index id_limit(int input) const { return id_limits_[input]; }

  /// Throws for what is wrong, and gives a new state its size. `readable(address)` says whether the host can look.
  void admit(const Inputs& inputs, auto readable) const {
    for (int k = 0; k < inputs.count; ++k) {
      const ops::InputSource& source = inputs.sources[k];
      if (id_limits_[k] > 0 && readable(source.data)) {
        check_ids(k, static_cast<const int*>(source.data), inputs.batch * inputs.shapes[k].size());
      }
    }
    for (const auto& [a, b] : joined_) {
      if (std::equal(inputs.sources[a].lengths, inputs.sources[a].lengths + inputs.batch, inputs.sources[b].lengths))
        continue;
      throw Error("the network combines the steps of inputs {} and {}, so they must have the same lengths", a, b);
    }
    if (!inputs.state) return;
    std::vector<float>& values = inputs.state->values;
    if (values.empty()) values.resize(static_cast<std::size_t>(inputs.state->batch * carried_));
    if (std::ssize(values) != inputs.state->batch * carried_) throw Error("the state belongs to another network");
  }

 private:
  void check_ids(int k, const int* ids, Index count) const {
    for (Index i = 0; i < count; ++i) {
      if (ids[i] >= 0 && ids[i] < id_limits_[k]) continue;
      throw Error("id {} at index {} of input {} is out of range: the network takes 0 to {}", ids[i], i, k,
                  id_limits_[k] - 1);
    }
  }

  Array<Index, ops::max_inputs> id_limits_{};
  std::vector<std::pair<int, int>> joined_;
  Index carried_ = 0;
};

}  // namespace lockstep

#ifndef LOCKSTEP_PREBUILT
#include "lockstep/runtime/input_rules-inl.hpp"
#endif
