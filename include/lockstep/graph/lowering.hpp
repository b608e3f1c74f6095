// Walks a network's layer types and checks each operation's shapes. The same walk runs at compile time, to check and
// count, and at run time, to build the graph. Its `Sink` decides what becomes of the operations, through two members:
// `add(operation, application)` and `name(name, path, value)`.
#pragma once

#include <array>
#include <span>

#include "lockstep/graph/forward.hpp"
#include "lockstep/graph/refusal.hpp"
#include "lockstep/graph/sharing.hpp"
#include "lockstep/ops/input.hpp"

namespace lockstep::graph {

/// The run-time values of a network's `Dynamic` extents.
struct Extents {
  Index classes = Dynamic;
  std::span<const Dims> inputs{};  ///< empty to leave them as declared
  Index vocabulary = Dynamic;
  Index whole_batch = 0;  ///< the samples that a loss can see; 0 outside a loss
};

/// One use of an operation, as a sink is told of it.
struct Application {
  const ops::Declaration& declaration;
  std::span<const Value> inputs;
  const Value& output;
  const Path& path;
  bool frozen;
  bool shares;     ///< its variables are those of an earlier layer of the same name
  int recomputed;  ///< see `Node::recomputed`
};

template <class L>
concept TakesNoPosition = requires { L::takes_no_position; };

/// Which operations a layer applies must not depend on a `Dynamic` extent, since kernels are chosen at compile time.
template <class Sink>
class Lowering {
  /// A deep network has hundreds of layer types, so each costs only one small function.
  struct AnyLayer {
    const char* type;
    bool numbered;
    Value (*lower)(Lowering&, const Value&);
  };

  template <class L>
  [[gnu::cold]] static constexpr Value lower(Lowering& lowering, const Value& x) {
    if constexpr (requires { L::lower(lowering, x); }) {
      return L::lower(lowering, x);
    } else {
      return lowering.forward(L{}, x);
    }
  }
  template <class L>
  static constexpr AnyLayer erased{&Layer<L>::type, !TakesNoPosition<L>, lower<L>};
  template <class... Layers>
  static constexpr std::array<AnyLayer, sizeof...(Layers)> all_erased{erased<Layers>...};

 public:
  /// `nodes` have been made already, if this goes on from a finished graph.
  constexpr Lowering(Sink& sink, const Extents& extents, int nodes = 0)
      : sink_(sink), extents_(extents), nodes_(nodes) {}

  /// Lowers a layer that takes the next position among its container's children.
  template <class L>
  constexpr Value child(const Value& x) {
    return enter(erased<L>, erased<L>.numbered, x);
  }

  /// Lowers children that follow one another.
  template <class... Layers>
  constexpr Value children(const Value& x) {
    return enter_each(all_erased<Layers...>, x);
  }

  /// Lowers children of one type that follow one another.
  template <class L>
  constexpr Value copies(int count, const Value& x) {
    return enter_copies(erased<L>, count, x);
  }

  /// Lowers a layer that stands in its wrapper's position.
  template <class L>
  constexpr Value inside(const Value& x) {
    return enter(erased<L>, false, x);
  }

  /// Lowers a layer under a name, by which its variables are stored and its output is read.
  template <class L>
  constexpr Value named(std::string_view name, const Value& x) {
    return enter_named(erased<L>, name, x);
  }

  /// Lowers a layer that a `forward` calls, with or without a name.
  template <class L>
  constexpr Value called(std::string_view name, const Value& x) {
    return enter_called(erased<L>, name, x);
  }

  template <class L>
  constexpr Value frozen(const Value& x) {
    ++frozen_;
    const Value y = inside<L>(x);
    --frozen_;
    return y;
  }

  /// One inside another adds nothing.
  template <class L>
  constexpr Value recomputed(const Value& x) {
    const int outer = std::exchange(recomputed_, recomputed_ > 0 ? recomputed_ : ++recomputed_count_);
    const Value y = inside<L>(x);
    recomputed_ = outer;
    return y;
  }

  /// Calls the `forward` of a layer or a loss.
  template <class L>
  constexpr Value forward(const L& layer, const Value& x) {
    const Caller outer = caller_;
    caller_.within = &Layer<L>::type, caller_.is_within = true;
    const Value y = call_forward(layer, *this, x);
    caller_ = outer;
    return y;
  }

  /// Until `leave_function`, refusals name this function, unless another one has called it.
  constexpr Caller enter_function(Caller function, std::string_view name) {
    function.within = caller_.within, function.is_within = caller_.is_within, function.function = name;
    return caller_.function.empty() ? std::exchange(caller_, function) : caller_;
  }
  constexpr void leave_function(const Caller& outer) { caller_ = outer; }

  /// Runs `body()` one level down, under a name or under none.
  constexpr Value in_own_scope(std::string_view name, auto body) {
    const SharedNames::Mark mark = names_.open(name);
    path_.scopes[++path_.depth] = {Scope::unnumbered, name};
    const Value y = body();
    require(!name.empty() || !names_.has_variables(mark), problem::has_variables_so_give_it_a_name);
    require(names_.close(mark), problem::name_is_shared_with_other_variables);
    --path_.depth;
    return y;
  }

  /// A variable that has `name` for its key.
  template <class Op>
  constexpr Value parameter(std::string_view name, const Op& op) {
    return in_own_scope(name, [&] { return apply_to(op, {}, {.batched = false}); });
  }

  /// Adds an operation to the graph and returns its output.
  template <ops::Operation Op, std::same_as<Value>... Values>
  constexpr Value apply(const Op& op, const Values&... inputs) {
    const std::array<Value, sizeof...(Values)> values{inputs...};
    return apply_to(op, values, rows_of(values));
  }

  /// The output has the same rows as `like`.
  template <ops::Operation Op>
  [[gnu::cold, gnu::noinline]] constexpr Value apply_to(Op op, std::span<const Value> inputs, const Value& like) {
    ops::Declaration declaration = admit(
        inputs, requires { Op::takes_ids; });
    if (refusal_.happened) return {};
    const Value output = conclude(declaration, op.declare(declaration), like);
    if (refusal_.happened) return {};
    sink_.add(op, Application{declaration, inputs, output, path_, frozen_ > 0, names_.repeating(), recomputed_});
    return output;
  }

  /// The network's next input. One that directly follows others forms a tuple with them.
  constexpr Value input(const Value& earlier, const Dims& declared, ops::Element element) {
    require(!earlier.exists() || member(earlier, 0).id + earlier.count == nodes_, problem::input_must_come_first);
    require(!earlier.exists() || last_input_ + 1 == nodes_, problem::input_must_come_first);
    if (!require(inputs_ < ops::max_inputs, problem::too_many_inputs)) return {};
    const int slot = inputs_++;
    last_input_ = nodes_;
    const Value own = source({slot, extents_.inputs.empty() ? declared : extents_.inputs.data()[slot], element});
    return earlier.exists() ? append(earlier, own) : own;
  }

  /// An input, or a loss's targets.
  constexpr Value source(const ops::Input& input) {
    Value value = apply(input);
    value.element = input.element;
    return value;
  }

  // Several values pass from layer to layer as one `Value` with a `count`.
  constexpr Value tuple(std::span<const Value> values) {
    if (values.size() == 1) return values[0];
    const Value whole{.id = tuples_.size(), .count = static_cast<int>(values.size())};
    for (const Value& value : values) {
      require(value.count == 1, problem::wrong_number_of_values);
      tuples_.push_back(value);
    }
    return whole;
  }
  constexpr Value append(const Value& x, const Value& last) {
    const Value whole{.id = tuples_.size(), .count = x.count + 1};
    for (int k = 0; k < x.count; ++k) tuples_.push_back(member(x, k));
    tuples_.push_back(last);
    return whole;
  }
  /// Applies `change` to one value, or to each of several.
  constexpr Value map(const Value& x, auto change) {
    Value result = change(member(x, 0));
    for (int k = 1; k < x.count; ++k) result = append(result, change(member(x, k)));
    return result;
  }
  constexpr Value member(const Value& x, int k) const { return x.count == 1 ? x : tuples_[x.id + k]; }
  /// Valid until the next tuple is made.
  constexpr std::span<const Value> members(const Value& x) const {
    return {x.count == 1 ? &x : &tuples_[x.id], static_cast<std::size_t>(x.count)};
  }

  /// Refuses the current layer unless `condition` holds. Returns whether all is well so far.
  [[gnu::noinline]] constexpr bool require(bool condition, const Problem& otherwise) {
    if (!condition && !refusal_.happened) refusal_ = Refusal{true, &otherwise, caller_, path_};
    return !refusal_.happened;
  }

  /// The place of the innermost numbered layer in its container. It may change settings, but not operations or shapes.
  constexpr int position() const {
    int depth = path_.depth;
    while (depth > 0 && path_.scopes[depth].position == Scope::unnumbered) --depth;
    return path_.scopes[depth].position;
  }

  constexpr Index classes() const { return extents_.classes; }
  constexpr Index vocabulary() const { return extents_.vocabulary; }
  constexpr Index whole_batch() const { return extents_.whole_batch; }
  constexpr const Refusal& refusal() const { return refusal_; }

 private:
  [[gnu::noinline]] constexpr ops::Declaration admit(std::span<const Value> inputs, bool takes_ids) {
    shapes_.truncate(0);
    variables_.truncate(0);
    for (const Value& value : inputs) {
      const bool fits = value.element == ops::Element::label || (value.element == ops::Element::id) == takes_ids;
      if (!value.exists()) require(false, problem::no_input_comes_before_it);
      if (value.count > 1) require(false, problem::wrong_number_of_values);
      if (!fits) require(false, problem::ids_and_embedding_go_together);
      shapes_.push_back(value.shape);
    }
    return {shapes_.begin(), shapes_.size(), &variables_};
  }

  [[gnu::noinline]] constexpr Value conclude(const ops::Declaration& declaration, const Dims& shape,
                                             const Value& like) {
    if (declaration.refused) require(false, *declaration.problem);
    if (like.folded.rank() + shape.rank() > Value::max_rank) require(false, problem::too_many_axes);
    if (variables_.size() > 0 && extents_.whole_batch != 0) require(false, problem::a_loss_cannot_have_variables);
    for (const ops::VariableSpec& variable : variables_) names_.declare(variable, frozen_ > 0);
    return {nodes_++, shape, like.folded, like.batched};
  }

  constexpr Caller call(const AnyLayer& layer, const Value& x) {
    return std::exchange(caller_, {layer.type, member(x, 0).shape, member(x, x.count - 1).shape, x.count > 1,
                                   caller_.within, caller_.is_within});
  }

  [[gnu::noinline]] constexpr Value enter(const AnyLayer& layer, bool numbered, const Value& x) {
    if (refusal_.happened) return x;
    const SharedNames::Mark mark = numbered ? names_.open() : SharedNames::Mark{};
    if (numbered) {
      const int position = path_.scopes[path_.depth].children++;
      path_.scopes[++path_.depth] = {position};
    }
    const Caller outer = call(layer, x);
    const Value y = layer.lower(*this, x);
    caller_ = outer;
    if (numbered) --path_.depth, names_.close(mark);
    return y;
  }

  [[gnu::noinline]] constexpr Value enter_each(std::span<const AnyLayer> layers, const Value& x) {
    Value y = x;
    for (const AnyLayer& layer : layers) y = enter(layer, layer.numbered, y);
    return y;
  }

  /// Whether two values, or two tuples, differ in nothing but their ids.
  constexpr bool are_alike(const Value& a, const Value& b) const {
    for (int k = 0; k < a.count && a.count == b.count; ++k) {
      Value own = member(a, k);
      own.id = member(b, k).id;
      if (own != member(b, k)) return false;
    }
    return a.count == b.count;
  }

  /// Compilers limit the steps of a constant evaluation. So once a copy gives the shape that it was given, a sink that
  /// only counts is told that the remaining copies are the same.
  [[gnu::noinline]] constexpr Value enter_copies(const AnyLayer& layer, int count, Value x) {
    for (int left = count - 1; left >= 0; --left) {
      if constexpr (requires { sink_.count_again(sink_, left); }) {
        const Sink before = sink_;
        int& position = path_.scopes[path_.depth].children;
        const int first = position, recomputed = recomputed_count_;
        const Value given = std::exchange(x, enter(layer, layer.numbered, x));
        if (!are_alike(given, x) || recomputed != recomputed_count_ || !sink_.count_again(before, left)) continue;
        position += left * (position - first);
        break;
      } else {
        x = enter(layer, layer.numbered, x);
      }
    }
    return x;
  }

  [[gnu::noinline]] constexpr Value enter_named(const AnyLayer& layer, std::string_view name, const Value& x) {
    Scope& scope = path_.scopes[path_.depth];
    scope.name = name;
    const Value y = enter(layer, false, x);
    const std::string_view inner = std::exchange(scope.name, name);
    if (y.count == 1) sink_.name(scope.bare_name(), path_, y);
    scope.name = inner;
    return y;
  }

  [[gnu::noinline]] constexpr Value enter_called(const AnyLayer& layer, std::string_view name, const Value& x) {
    if (refusal_.happened) return x;
    const Caller outer = call(layer, x);
    const Value y =
        in_own_scope(name, [&] { return name.empty() ? enter(layer, false, x) : enter_named(layer, name, x); });
    caller_ = outer;
    return y;
  }

  Sink& sink_;
  Extents extents_;
  int nodes_;
  Path path_{};
  Refusal refusal_{};
  Caller caller_{};
  SharedNames names_;
  List<Value> tuples_;
  List<Dims> shapes_;                  // of the inputs of the operation that is being declared,
  List<ops::VariableSpec> variables_;  // and its variables
  int inputs_ = 0, last_input_ = Value::none;
  int frozen_ = 0, recomputed_ = 0, recomputed_count_ = 0;
};

}  // namespace lockstep::graph
