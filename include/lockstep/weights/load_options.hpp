// Which of a weights file's tensors go where.
#pragma once

#include <string>
#include <vector>

namespace lockstep {

/// A name stands for all below it: `layer1` takes in `layer1.0.conv1.weight`, but not
/// `layer10.weight`. The empty name stands for everything.
struct LoadOptions {
  struct Rename {
    std::string from;  ///< in the file; a prefix that is found may be left out, and a converted name serves too
    std::string to;    ///< in the network
  };
  std::vector<Rename> rename{};  ///< the first that fits a tensor applies; `only` and `skip` see the new names
  /// If there are any, what lies outside them is left out: variables keep their values, and tensors are not read.
  std::vector<std::string> only{};
  std::vector<std::string> skip{};  ///< left out in the same way
};

}  // namespace lockstep
