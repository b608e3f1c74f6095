// Where generated data sets go.
#pragma once

#include <filesystem>
#include <random>

#include "lockstep/core/format.hpp"

namespace example {

/// A path for this process alone. What is there is removed when it ends.
inline const std::filesystem::path& temporary_folder() {
  static const struct Folder {
    std::filesystem::path path =
        std::filesystem::temp_directory_path() / fmt::format("lockstep-{:x}", std::random_device{}());
    ~Folder() {
      std::error_code ignored;
      remove_all(path, ignored);
    }
  } folder;
  return folder.path;
}

}  // namespace example
