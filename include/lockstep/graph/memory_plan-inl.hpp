// Lists the launches of both passes, and with them each allocation's lifetime. Time counts launches.
#pragma once

#include <ranges>

#include "lockstep/graph/memory_plan.hpp"

namespace lockstep::graph {

namespace detail {
class MemoryPlanner {
  using Slot = Arena::Slot;

 public:
  MemoryPlanner(const Graph& graph, std::span<const NodeGroup> groups, std::span<const Needs> needs,
                const MemoryPlan::Request& request)
      : graph_(graph),
        groups_(groups),
        needs_(needs),
        request_(request),
        states_(groups.size()),
        producers_(graph.nodes.size()),
        variable_writers_(graph.variables.size()) {}

  MemoryPlan run() {
    for (std::size_t g = 0; g < groups_.size(); ++g) forward(g);
    for (const Value& output : graph_.outputs) seed(output);
    for (std::size_t g = groups_.size(); trains() && g-- > 0;) backward(g);
    for (Launch& launch : plan_.forward) {
      if (const Index bytes = needs_[launch.group].kept_bytes; bytes > 0)
        launch.kept = arena_.keep(arena_.add(bytes, 0), time_);
    }
    Index unfinished = 0;
    for (Launch& launch : std::views::reverse(plan_.backward)) {
      launch.unfinished_weights = unfinished;
      if (launch.kind == Launch::Kind::backward) unfinished = std::max(unfinished, end_of_weights(launch.group));
    }
    plan_.bytes = arena_.pack();
    return std::move(plan_);
  }

 private:
  struct State {
    Slot output = Arena::none, saved = Arena::none, gradient = Arena::none;
    Slot output_again = Arena::none;  // once the backward pass has recomputed or repeated it
  };

  bool trains() const { return !request_.gradients.empty(); }
  bool has_gradient(const Value& value) const { return trains() && request_.gradients.begin()[value.id]; }
  Slot allocate(const Value& value) {
    return arena_.add(value.elements(request_.batch) * request_.element_bytes, time_);
  }
  State& state_of(const Value& value) { return states_[producers_.data()[value.id]]; }

  /// The group whose memory holds a value's elements.
  std::size_t owner_of(const Value& value) const {
    const std::size_t g = producers_.data()[value.id];
    return groups_[g].is_alias ? owner_of(groups_[g].inputs[0]) : g;
  }

  /// Which `Recompute` runs this group again, or 0. An LSTM never runs again, since its state would advance twice.
  int recomputed(std::size_t g) const {
    const Node& node = groups_[g].first();
    return node.inputs.empty() || node.carried > 0 ? 0 : node.recomputed;
  }

  Index end_of_weights(std::size_t g) const {
    Index end = 0;
    for (const int v : groups_[g].variables) {
      const Variable& variable = graph_.variable(v);
      if (variable.offset < graph_.layout.weights) end = std::max(end, variable.offset + variable.size());
    }
    return round_up(end, FlatLayout::alignment);
  }

  Launch launch_forward(std::size_t g, std::vector<Slot> inputs) {
    ++time_;
    for (const Slot input : inputs) arena_.keep(input, time_);
    Launch launch{Launch::Kind::forward, g, std::move(inputs)};
    launch.output = allocate(groups_[g].output());
    launch.saved = states_[g].saved = arena_.add(needs_[g].saved_bytes, time_);
    launch.scratch = arena_.add(needs_[g].forward_scratch_bytes, time_);
    return launch;
  }

  void forward(std::size_t g) {
    producers_.data()[groups_[g].output().id] = g;
    if (groups_[g].is_alias) return;
    std::vector<Slot> inputs;
    for (const Value& input : groups_[g].inputs) inputs.push_back(states_[owner_of(input)].output);
    states_[g].output = plan_.forward.emplace_back(launch_forward(g, std::move(inputs))).output;
  }

  void seed(const Value& output) {
    if (plan_.outputs.empty()) ++time_;
    State& state = state_of(output);
    plan_.outputs.push_back(arena_.keep(state.output, time_));
    const Index size = output.elements(request_.batch);
    const Slot head = plan_.heads.emplace_back(trains() ? allocate(output) : arena_.add(bytes_of<float>(size), time_));
    if (has_gradient(output)) add_gradient(state, head, size, plan_.head_accumulations);
  }

  void add_gradient(State& state, Slot part, Index size, std::vector<Launch::Accumulation>& accumulations) {
    if (state.gradient == Arena::none) {
      state.gradient = part;
    } else {
      accumulations.push_back({arena_.keep(state.gradient, time_), part, size});
    }
  }

  /// Where the backward pass finds an input of group `reader`: made again if that spares keeping it.
  Slot restore(const Value& value, std::size_t reader) {
    const std::size_t g = owner_of(value);
    State& state = states_[g];
    if (recomputed(g) > 0) return recomputed(g) == recomputed(reader) ? recompute(g) : state.output;
    if (needs_[g].runs_again && has_gradient(groups_[g].output())) return recompute(g);
    if (!needs_[g].repeats_output || !has_gradient(groups_[g].output())) return state.output;
    if (state.output_again == Arena::none) {
      ++time_;
      Launch& launch = plan_.backward.emplace_back(Launch{Launch::Kind::repeat_output, g});
      launch.inputs.assign(groups_[g].inputs.size(), Arena::none);
      launch.output = state.output_again = allocate(groups_[g].output());
      launch.saved = arena_.keep(state.saved, time_);
    }
    return state.output_again;
  }

  Slot recompute(std::size_t g) {
    if (states_[g].output_again != Arena::none) return states_[g].output_again;
    std::vector<Slot> inputs;
    for (const Value& input : groups_[g].inputs) inputs.push_back(restore(input, g));
    return states_[g].output_again = plan_.backward.emplace_back(launch_forward(g, std::move(inputs))).output;
  }

  /// Running statistics move in the backward pass, even those of a layer that no loss reaches.
  bool tracks_statistics(const NodeGroup& group) const {
    return std::ranges::any_of(group.variables, [&](int v) {
      return graph_.variable(v).changes() && !graph_.variable(v).spec.is_parameter();
    });
  }

  void backward(std::size_t g) {
    const NodeGroup& group = groups_[g];
    const Needs& needs = needs_[g];
    State& state = states_[g];
    if (state.gradient == Arena::none && !tracks_statistics(group)) return;
    Launch launch{Launch::Kind::backward, g};
    const bool recomputes = recomputed(g) > 0 && (needs.saved_bytes > 0 || needs.keeps_output);
    launch.output = recomputes ? recompute(g) : needs.keeps_output ? state.output : Arena::none;
    for (int k = 0; const Value& input : group.inputs) {
      launch.inputs.push_back(needs.keeps_inputs && k != needs.shortcut ? restore(input, g) : Arena::none);
      ++k;
    }

    ++time_;
    const int end = group.fused.convolution ? time_ + request_.lag : time_;
    if (state.gradient == Arena::none) launch.cleared.push_back(state.gradient = allocate(group.output()));
    if (!needs.keeps_output) launch.output = Arena::none;
    arena_.keep(launch.output, time_);
    for (const Slot input : launch.inputs) arena_.keep(input, end);
    launch.output_gradient = arena_.keep(state.gradient, time_);
    if (needs.saved_bytes > 0) launch.saved = arena_.keep(state.saved, end);
    launch.scratch = arena_.keep(arena_.add(needs.backward_scratch_bytes, time_), end);
    route_input_gradients(launch);
    route_variable_gradients(launch);
    plan_.backward.push_back(std::move(launch));
  }

  void route_input_gradients(Launch& launch) {
    const Needs& needs = needs_[launch.group];
    for (int k = -1; const Value& input : groups_[launch.group].inputs) {
      Slot& slot = launch.input_gradients.emplace_back(Arena::none);
      if (++k, !has_gradient(input)) continue;
      State& source = state_of(input);
      if (k == 0 && source.gradient != Arena::none && needs.adds_to_input_gradient) {
        slot = arena_.keep(source.gradient, time_);
        launch.adds_to_input_gradient = true;
      } else {
        slot = k == needs.shortcut ? launch.output_gradient : allocate(input);
        add_gradient(source, slot, input.elements(request_.batch), launch.accumulations);
      }
    }
  }

  /// The last reader of a variable writes its gradient in place.
  void route_variable_gradients(Launch& launch) {
    for (const int v : groups_[launch.group].variables) {
      const Variable& variable = graph_.variable(v);
      const int later = variable.changes() ? variable_writers_.data()[v]++ : 0;
      if (later == 0) continue;
      const Slot part = launch.cleared.emplace_back(arena_.add(variable.size() * request_.real_bytes, time_));
      launch.partial_gradients.push_back({v, part, std::pow(variable.spec.retention, later)});
    }
  }

  const Graph& graph_;
  std::span<const NodeGroup> groups_;
  std::span<const Needs> needs_;
  const MemoryPlan::Request& request_;
  MemoryPlan plan_;
  Arena& arena_ = plan_.arena;
  std::vector<State> states_;           // by group
  std::vector<std::size_t> producers_;  // the group of each node's output
  std::vector<int> variable_writers_;
  int time_ = 0;
};
}  // namespace detail

LOCKSTEP_COMPILED std::vector<bool> values_with_gradients(const Graph& graph, bool of_inputs) {
  std::vector<bool> result;
  for (const Node& node : graph.nodes) {
    const auto* source = node.as<ops::Input>();
    bool flows = of_inputs && source && source->element == ops::Element::real;
    for (const int v : node.variables) flows |= graph.variable(v).changes();
    for (const Value& input : node.inputs) flows |= result.begin()[input.id];
    result.push_back(flows && !node.constant);
  }
  return result;
}

LOCKSTEP_COMPILED MemoryPlan plan_memory(const Graph& graph, std::span<const NodeGroup> groups,
                                         std::span<const Needs> needs, const MemoryPlan::Request& request) {
  return detail::MemoryPlanner(graph, groups, needs, request).run();
}

}  // namespace lockstep::graph
