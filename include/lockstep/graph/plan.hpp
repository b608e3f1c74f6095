// Derives the backward pass of a list of steps, and decides where in one arena everything lies.
#pragma once

#include <optional>
#include <span>

#include "lockstep/graph/arena.hpp"
#include "lockstep/graph/fusion.hpp"

namespace lockstep::graph {

/// The memory that a step's kernel asks for.
struct Needs {
  Index saved_bytes = 0;  ///< kept from its forward to its backward pass
  Index forward_scratch_bytes = 0;
  Index backward_scratch_bytes = 0;
  bool keeps_inputs = false;  ///< whether the backward pass reads them
  bool keeps_output = false;
  Index kept_bytes = 0;                 ///< kept from one run to the next
  bool adds_to_input_gradient = false;  ///< whether it can, for its first input
  bool repeats_output = false;          ///< whether it can write its output again, cheaply, from what it saves
};

/// For each value, whether any variable's gradient flows through it.
inline std::vector<bool> values_with_gradients(const Graph& graph) {
  std::vector<bool> result;
  result.reserve(graph.nodes.size());
  for (const Node& node : graph.nodes) {
    result.push_back(std::ranges::any_of(node.variables, [&](int v) { return graph.variable(v).changes(); }) ||
                     std::ranges::any_of(node.inputs, [&](const Value& x) { return bool(result.begin()[x.id]); }));
  }
  return result;
}

class Plan {
 public:
  using Handle = Arena::Handle;

  /// A value with several readers gets a gradient from each. All but the first are added to the first.
  struct Accumulation {
    Handle total, part;
    Index size;
  };

  /// A value that the backward pass makes again, which spares keeping it.
  struct Repetition {
    std::size_t step;
    Handle output;
  };

  struct Placement {
    Array<Handle, ops::max_inputs> inputs{{Arena::none, Arena::none, Arena::none, Arena::none}};
    Array<Handle, ops::max_inputs> input_gradients = inputs, backward_inputs = inputs;
    Handle output = Arena::none, output_gradient = Arena::none;
    Handle saved = Arena::none, forward_scratch = Arena::none, backward_scratch = Arena::none;
    Handle kept = Arena::none;
    bool adds_to_input_gradient = false;
    std::vector<Repetition> repetitions{};      ///< to do before the backward pass
    std::vector<Accumulation> accumulations{};  ///< to do after the backward pass

    bool runs_backward() const { return output_gradient != Arena::none; }
  };

  struct Request {
    Index batch = 1;
    Index element_bytes = 4;
    Index head_bytes = 0;           ///< scratch for whatever reads the output
    std::vector<bool> gradients{};  ///< which values have one; all false for inference
    int lag = 0;                    ///< for how many later steps a backward pass may go on reading and writing
  };

  Plan() = default;
  Plan(std::span<const Step> steps, std::span<const Needs> needs, const Request& request)
      : placements(steps.size()),
        values_(request.gradients.size(), Arena::none),
        gradients_(values_),
        repeaters_(values_.size()) {
    int time = 0;
    for (std::size_t s = 0; s < steps.size(); ++s) forward(steps[s], needs[s], request, placements[s], time++);
    for (std::size_t s = 0; s < steps.size(); ++s) {
      const int id = steps[s].last->output.id;
      if (needs[s].repeats_output && request.gradients.begin()[id]) repeaters_.data()[id] = s;
    }
    const Value& result = steps.back().last->output;
    output = values_.data()[result.id];
    arena.keep(output, time);
    head = arena.add(request.head_bytes, time);
    if (request.gradients.begin()[result.id]) {
      output_gradient = gradients_.data()[result.id] = arena.add(bytes_for(result, request), time);
    }
    for (std::size_t s = steps.size(); s-- > 0;) backward(steps[s], needs[s], request, placements[s], ++time);
    for (std::size_t s = 0; s < steps.size(); ++s) {
      if (needs[s].kept_bytes > 0) arena.keep(placements[s].kept = arena.add(needs[s].kept_bytes, 0), time);
    }
    bytes = arena.pack();
  }

  Arena arena;
  std::vector<Placement> placements;
  Handle output = Arena::none, output_gradient = Arena::none, head = Arena::none;
  Index bytes = 0;

 private:
  static Index bytes_for(const Value& value, const Request& request) {
    return request.batch * value.size() * request.element_bytes;
  }

  void forward(const Step& step, const Needs& needs, const Request& request, Placement& place, int time) {
    for (int k = 0; const Value& input : step.inputs) arena.keep(place.inputs[k++] = values_.data()[input.id], time);
    place.output = values_.data()[step.last->output.id] = arena.add(bytes_for(step.last->output, request), time);
    place.saved = arena.add(needs.saved_bytes, time);
    place.forward_scratch = arena.add(needs.forward_scratch_bytes, time);
  }

  void backward(const Step& step, const Needs& needs, const Request& request, Placement& place, int time) {
    place.output_gradient = gradients_.data()[step.last->output.id];
    if (!place.runs_backward()) return;
    const int end = step.block.convolution ? time + request.lag : time;
    arena.keep(place.output_gradient, time);
    arena.keep(place.saved, end);
    arena.keep(place.backward_scratch = arena.add(needs.backward_scratch_bytes, time), end);
    if (needs.keeps_output) arena.keep(place.output, time);
    for (int k = 0; k < std::ssize(step.inputs); ++k) {
      const Value& input = step.inputs.data()[k];
      const bool is_shortcut = step.block.add && k == 1;
      if (needs.keeps_inputs && !is_shortcut) {
        if (const auto repeater = std::exchange(repeaters_.data()[input.id], std::nullopt)) {
          place.repetitions.push_back(
              {*repeater, values_.data()[input.id] = arena.add(bytes_for(input, request), time)});
        }
        arena.keep(values_.data()[input.id], end);
      }
      place.backward_inputs[k] = values_.data()[input.id];
      if (!request.gradients.begin()[input.id]) continue;
      Handle& total = gradients_.data()[input.id];
      if (k == 0 && total != Arena::none && needs.adds_to_input_gradient) {
        place.input_gradients[k] = total;
        place.adds_to_input_gradient = true;
        continue;
      }
      // A block leaves its shortcut's gradient where the output's was.
      const Handle own = place.input_gradients[k] =
          is_shortcut ? place.output_gradient : arena.add(bytes_for(input, request), time);
      if (total == Arena::none) {
        total = own;
      } else {
        place.accumulations.push_back({total, own, request.batch * input.size()});
      }
    }
  }

  std::vector<Handle> values_, gradients_;             // by value
  std::vector<std::optional<std::size_t>> repeaters_;  // the step that can make a value again, until it has
};

}  // namespace lockstep::graph
