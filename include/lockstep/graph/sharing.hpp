// Notices when a `forward` uses a name again, and so shares that layer's variables.
#pragma once

#include "lockstep/core/list.hpp"
#include "lockstep/ops/variable.hpp"

namespace lockstep::graph {

class SharedNames {
 public:
  /// What `close` needs to know of a scope.
  struct Mark {
    int first_name, size, entry;
    std::uint64_t digest;
    bool repeats;
  };

  /// Whether the variables that are declared now have been declared before.
  constexpr bool repeating() const { return repeats_ > 0; }

  constexpr void declare(const ops::VariableSpec& variable, bool frozen) {
    std::uint64_t own = 1 + variable.name.size() + (frozen ? 1000 : 0);
    for (const Index extent : variable.shape) own = own * 1'000'003 + static_cast<std::uint64_t>(extent);
    digest_ += own * own * own + own;  // a sum, since the order of calls differs between compilers
  }

  /// Enters a scope. One without a name shares nothing.
  constexpr Mark open(std::string_view name = {}) {
    int entry = name.empty() ? -1 : first_name_;
    while (entry >= 0 && entry < names_.size() && names_[entry].name != name) ++entry;
    const bool repeats = entry >= 0 && entry < names_.size();
    if (entry == names_.size()) names_.push_back({name});
    repeats_ += repeats ? 1 : 0;
    return {std::exchange(first_name_, names_.size()), names_.size(), entry, digest_, repeats};
  }

  /// Whether the scope has declared any variable.
  constexpr bool has_variables(const Mark& mark) const { return digest_ != mark.digest; }

  /// Returns false if the scope's name stood for other variables before.
  constexpr bool close(const Mark& mark) {
    first_name_ = mark.first_name;
    names_.truncate(mark.size);
    if (mark.entry < 0) return true;
    if (mark.repeats) return --repeats_, names_[mark.entry].digest == digest_ - mark.digest;
    names_[mark.entry].digest = digest_ - mark.digest;
    return true;
  }

 private:
  struct Entry {
    std::string_view name{};
    std::uint64_t digest = 0;  // of the shapes of its variables
  };

  List<Entry> names_;   // that have been used in the open scopes
  int first_name_ = 0;  // of the innermost scope
  int repeats_ = 0;
  std::uint64_t digest_ = 0;
};

}  // namespace lockstep::graph
