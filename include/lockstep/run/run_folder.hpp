// Claims the folder of a run, and knows where its files lie.
#pragma once

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <vector>

#include "lockstep/core/error.hpp"
#include "lockstep/core/shape.hpp"
#include "lockstep/io/text.hpp"

namespace lockstep::detail {

/// The claim ends with this object or with its process.
class RunFolder {
  using Path = std::filesystem::path;

 public:
  explicit RunFolder(Path folder) : path(std::move(folder)) {
    make(path);
    lock_ = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (::flock(lock_, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) return;  // some file systems have no locks
    ::close(lock_);
    throw Error("{} is in use by another run: choose another folder", path.string());
  }
  ~RunFolder() { ::close(lock_); }
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;

  const Path path;
  const Path model = path / "model.safetensors", description = path / "run.json", samples = path / "samples.json";
  const Path metrics = path / "metrics.json", confusion_text = path / "confusion.txt",
             confusion_picture = path / "confusion.png";
  const Path checkpoints = path / "checkpoints", best = checkpoints / "best.safetensors";

  Path checkpoint(Index step) const { return checkpoints / fmt::format("step-{:09}.safetensors", step); }

  /// The newest first.
  std::vector<Path> step_checkpoints() const {
    std::vector<Path> found = files(checkpoints, "step-", 9, ".safetensors");
    std::ranges::sort(found, std::greater{});
    return found;
  }

  bool holds_weights() const { return holds(model) || holds(best) || !step_checkpoints().empty(); }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error("{} {}: choose another folder", path.string(), printable(cause));
  }

  /// Throws if the folder or its run.json has been deleted or moved, since what is written then is not a whole run.
  void check_in_place() const {
    struct stat claimed {
    }, named{};
    const bool is_same = ::fstat(lock_, &claimed) == 0 && ::stat(path.c_str(), &named) == 0 &&
                         claimed.st_dev == named.st_dev && claimed.st_ino == named.st_ino;
    if (is_same && holds(description)) return;
    throw Error("{} was deleted or moved while the run was using it", (is_same ? description : path).string());
  }

  /// Removes the temporary files that a killed run left half written.
  void tidy() const {
    for (const Path& folder : {path, checkpoints}) {
      for (const Path& part : files(folder, ".", 16, ".part")) ::unlink(part.c_str());
    }
  }

  static bool holds(const Path& file) { return ::access(file.c_str(), F_OK) == 0; }

  static void make(const Path& folder) {
    std::error_code failure;
    create_directories(folder, failure);
    if (!failure && ::access(folder.c_str(), W_OK) != 0) failure.assign(errno, std::generic_category());
    if (failure) throw Error("cannot write to {}: {}", folder.string(), failure.message());
  }

 private:
  /// Those named `start`, then so many hexadecimal digits, then `end`.
  static std::vector<Path> files(const Path& folder, std::string_view start, std::size_t digits, std::string_view end) {
    std::vector<Path> found;
    std::error_code failure;
    for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
      const std::string name = entry.path().filename();
      const std::size_t rest = name.find_first_not_of("0123456789abcdef", start.size());
      if (name.starts_with(start) && rest == start.size() + digits && name.substr(rest) == end) found.push_back(entry);
    }
    if (failure && holds(folder)) throw Error("cannot read {}: {}", folder.string(), failure.message());
    return found;
  }

  int lock_ = -1;
};

}  // namespace lockstep::detail
