// Claims the folder of a run, so that it finds out before training, not after, that its results have nowhere to go.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <filesystem>

#include "lockstep/core/error.hpp"

namespace lockstep {

/// The claim ends with this object or with its process.
class RunFolder {
 public:
  static constexpr const char* model = "model.safetensors";

  explicit RunFolder(const std::filesystem::path& path) {
    std::error_code failure;
    std::filesystem::create_directories(path, failure);
    if (!failure && ::access(path.c_str(), W_OK) != 0) failure.assign(errno, std::generic_category());
    if (failure) throw Error("cannot write to {}: {}", path.string(), failure.message());

    folder_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    const bool in_use =
        ::flock(folder_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;  // some file systems have no locks
    if (!in_use && !std::filesystem::exists(path / model, failure)) return;
    ::close(folder_);
    throw Error("{} {}: choose another folder", path.string(),
                in_use ? "is in use by another run" : "holds a trained model already");
  }
  ~RunFolder() { ::close(folder_); }
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

 private:
  int folder_ = -1;
};

}  // namespace lockstep
