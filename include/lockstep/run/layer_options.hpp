// A layer's options as text that no compiler and no `Dynamic` extent changes, so that a run can store them.
#pragma once

#include <cxxabi.h>

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "lockstep/graph/graph.hpp"
#include "lockstep/ops/built_in.hpp"

namespace lockstep::detail {

using LayerOptions = std::map<std::string, std::string>;

/// The value of an option that may depend on a `Dynamic` extent. It agrees with any other.
inline constexpr const char* any_option = "any";

/// One value for each axis, so that `Stride<2>` and `Stride<2, 2>` read alike. So do `Same` and `Pad<1>` wherever they
/// pad alike at every extent.
inline LayerOptions window_options(const ops::WindowOptions& window) {
  using ops::Padding;
  LayerOptions options;
  for (int axis = 0; axis < window.size.rank(); ++axis) {
    const auto along = [&](const Dims& option) { return option[option.rank() == 1 ? 0 : axis]; };
    const auto add = [&](const char* name, const auto& value) {
      options[name] += fmt::format("{}{}", axis == 0 ? "" : "x", value);
    };
    add("size", along(window.size));
    add("stride", along(window.stride));
    add("dilation", along(window.dilation));
    const Index overhang = (along(window.size) - 1) * along(window.dilation);
    if (window.padding == Padding::given || window.padding == Padding::valid) {
      add("padding", window.padding == Padding::given ? along(window.pad) : 0);
    } else if (window.padding == Padding::round_up) {
      add("padding", "round up");
    } else if (along(window.stride) == 1 && overhang % 2 == 0) {
      add("padding", overhang / 2);
    } else {
      add("padding", "same");
    }
  }
  return options;
}

/// Whether a user's operation is an instance of a template, whose arguments may be options.
inline bool is_users_template(const graph::Node& node) {
  const std::unique_ptr<char, decltype([](char* text) { std::free(text); })> name(
      abi::__cxa_demangle(node.operation.type().name(), nullptr, nullptr, nullptr));
  const std::string_view type = name ? name.get() : "";
  return type.ends_with('>') && !type.starts_with("lockstep::ops::");
}

/// The options that change what a layer computes in inference. Nothing if they cannot be known, which is so for an
/// operation that has data members or template arguments and no `settings()`.
inline std::optional<LayerOptions> inference_options(const graph::Node& node) {
  const auto text = [](const auto& value) { return fmt::format("{}", value); };
  const auto joined = [](LayerOptions first, LayerOptions second) { return first.merge(second), first; };
  if (node.settings && !node.settings->empty()) return LayerOptions{{"settings", *node.settings}};
  if (const auto* op = node.as<ops::Convolution>()) {
    return joined(window_options(op->options), {{"groups", text(op->sizes.groups)}, {"bias", text(op->has_bias)}});
  }
  if (const auto* op = node.as<ops::OverlapAdd>()) {
    return joined(window_options(op->options),
                  {{"output padding", to_string(op->extra)}, {"bias", text(op->has_bias)}});
  }
  if (const auto* op = node.as<ops::MaxPool>()) return window_options(op->options);
  if (const auto* op = node.as<ops::AveragePool>()) return window_options(op->options);
  if (const auto* op = node.as<ops::Upsample>()) return LayerOptions{{"factors", to_string(op->factors)}};
  if (const auto* op = node.as<ops::BatchNorm>()) return LayerOptions{{"epsilon", text(op->epsilon)}};
  if (const auto* op = node.as<ops::LayerNorm>()) return LayerOptions{{"epsilon", text(op->epsilon)}};
  if (const auto* op = node.as<ops::GroupNorm>()) {
    return LayerOptions{{"epsilon", text(op->epsilon)}, {"groups", text(op->groups)}};
  }
  if (const auto* op = node.as<ops::LocalResponseNorm>()) {
    return LayerOptions{
        {"size", text(op->size)}, {"alpha", text(op->alpha)}, {"beta", text(op->beta)}, {"bias", text(op->bias)}};
  }
  if (const auto* op = node.as<ops::LstmRecurrence>()) {
    return LayerOptions{
        {"softsign", text(op->softsign)}, {"peepholes", text(op->peepholes)}, {"second bias", text(op->second_bias)}};
  }
  if (const auto* op = node.as<ops::RmsNorm>()) return LayerOptions{{"epsilon", text(op->epsilon)}};
  if (const auto* op = node.as<ops::Activation>(); op && op->negative_slope != 0)
    return LayerOptions{{"slope", text(op->negative_slope)}};
  if (const auto* op = node.as<ops::Elementwise>(); op && node.inputs.size() == 1) {
    // A number that comes from a `Dynamic` extent cannot be known before the input is.
    const bool is_known = node.output.size() != Dynamic;
    return LayerOptions{{"number", is_known ? fmt::format("{:.7g}", op->formula.number) : any_option},
                        {"number first", text(op->formula.swapped)}};
  }
  if (const auto* op = node.as<ops::View>(); op && op->form == ops::View::Kind::permute) {
    return LayerOptions{{"order", to_string(op->order)}};
  }
  if (const auto* op = node.as<ops::View>(); op && op->slices()) {
    const bool is_known = op->bounds_are_known && op->input_extent != Dynamic;
    return LayerOptions{
        {"axis", text(op->axis)}, {"step", text(op->step)}, {"begin", is_known ? text(op->begin) : any_option}};
  }
  if (const auto* op = node.as<ops::Concatenate>())
    return LayerOptions{{"axis", text(op->axis)}, {"before", text(op->before)}};
  if (const auto* op = node.as<ops::Attention>())
    return LayerOptions{{"heads", text(op->heads)}, {"causal", text(op->causal)}, {"scale", text(op->scale)}};
  if (const auto* op = node.as<ops::Reduce>()) return LayerOptions{{"axes", text(op->mask)}};
  if (const auto* op = node.as<ops::Resample>()) return LayerOptions{{"axis", text(op->axis)}};
  // The kind and the shapes say all about the library's other operations.
  if ([&]<class... Ops>(TypeList<Ops...>) { return (node.as<Ops>() || ...); }(ops::BuiltIn{})) return LayerOptions{};
  if (node.settings && !is_users_template(node)) return LayerOptions{};
  return std::nullopt;
}

/// The options that change training alone. A resumed run compares them, and a predictor does not.
inline LayerOptions training_options(const graph::Node& node) {
  LayerOptions options;
  if (node.frozen) options["frozen"] = "true";
  if (const auto* op = node.as<ops::Dropout>()) options["rate"] = fmt::format("{}", op->rate);
  if (const auto* op = node.as<ops::DropRow>()) options["rate"] = fmt::format("{}", op->rate);
  if (const auto* op = node.as<ops::LstmRecurrence>()) options["truncation"] = fmt::format("{}", op->truncation);
  if (const auto* op = node.as<ops::BatchNorm>()) {
    options["momentum"] = fmt::format("{}", op->momentum);
    options["learns scale"] = fmt::format("{}", op->learns_scale);
  }
  return options;
}

/// Such as `dilation 1x1 in the run, and 2x2 here`. Empty if the options are the same.
inline std::string option_difference(LayerOptions stored, LayerOptions own) {
  for (const auto& option : stored) own.emplace(option.first, "unset");
  for (const auto& [name, value] : own) {
    const std::string& before = stored.emplace(name, "unset").first->second;
    if (before != value && before != any_option && value != any_option)
      return fmt::format("{} {} in the run, and {} here", name, before, value);
  }
  return "";
}

}  // namespace lockstep::detail
