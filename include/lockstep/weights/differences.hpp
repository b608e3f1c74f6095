// How a file differs from a network, in a few lines: the first examples of each kind, and the counts.
#pragma once

#include "lockstep/core/format.hpp"
#include "lockstep/core/printable.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep::detail {

class Differences {
 public:
  enum Kind { missing, misshapen, extra, clashing, unknown_name, kinds };

  template <class... Arguments>
  void add(Kind kind, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    if (counts_[kind]++ < examples)
      lines_ += "\n  " + printable(fmt::format(format, std::forward<Arguments>(arguments)...));
  }

  bool empty() const { return lines_.empty(); }

  Index count() const {
    Index total = 0;
    for (const Index each : counts_) total += each;
    return total;
  }

  /// Each line begins with a line break and an indent.
  std::string text() const {
    constexpr Array<const char*, kinds> labels{
        {"missing", "of another shape", "not in the network", "with clashing names", "unknown names in the options"}};
    std::string totals;
    bool is_cut = false;
    for (int kind = 0; kind < kinds; ++kind) {
      is_cut |= counts_[kind] > examples;
      if (counts_[kind] > 0) totals += fmt::format("{}{} {}", totals.empty() ? "" : ", ", counts_[kind], labels[kind]);
    }
    return is_cut ? fmt::format("{}\n  and more; in all, {}", lines_, totals) : lines_;
  }

 private:
  static constexpr Index examples = 3;

  Array<Index, kinds> counts_{};
  std::string lines_;
};

}  // namespace lockstep::detail
