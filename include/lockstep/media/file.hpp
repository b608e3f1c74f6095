// An open local file.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "lockstep/core/digest.hpp"
#include "lockstep/media/picture.hpp"

namespace lockstep::detail {

/// Runs `work`, and puts the path in front of the message of any failure that does not start with it.
decltype(auto) naming(const std::filesystem::path& path, auto work) {
  try {
    return work();
  } catch (const Error& error) {
    for (const std::string& start : {(path / "").string(), path.string() + ":", path.string() + ","}) {
      if (std::string_view(error.what()).starts_with(start)) throw;
    }
    throw Error("{}: {}", path.string(), error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    throw Error("{}: {}", (error.path1().empty() ? path : error.path1()).string(), error.code().message());
  }
}

[[noreturn]] inline void refuse_changed_file() {
  throw Error("the file has changed since it was opened: restore it, or open the data again");
}

/// Its errors give the cause alone: use it inside `naming`.
class LocalFile {
 public:
  // O_NONBLOCK: opening a named pipe would otherwise wait for a writer.
  explicit LocalFile(const std::filesystem::path& path, int flags = O_RDONLY)
      : descriptor_(::open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK, 0666)) {
    if (descriptor_ < 0) throw Error("{}", std::generic_category().message(errno));
    if (::fstat(descriptor_, &status_) == 0 && S_ISREG(status_.st_mode)) return;
    ::close(descriptor_);
    throw Error("not a regular file");
  }
  LocalFile(const LocalFile&) = delete;
  LocalFile& operator=(const LocalFile&) = delete;
  ~LocalFile() { ::close(descriptor_); }

  int descriptor() const { return descriptor_; }
  Index size() const { return status_.st_size; }

  /// Changes when the file is written to or replaced.
  std::string version() const {
    return fmt::format("{} {} {}.{}", status_.st_ino, size(), status_.st_mtim.tv_sec, status_.st_mtim.tv_nsec);
  }

  /// Changes when `version` does, and also on a write that restores the file's time, or a change of owner or mode.
  std::uint64_t status() const { return digest_of(status_); }

  /// The same without opening the file.
  static std::uint64_t status_of(const std::filesystem::path& path) {
    struct stat status {};
    if (::stat(path.c_str(), &status) != 0) throw Error("{}", std::generic_category().message(errno));
    return digest_of(status);
  }

  /// Whether there is nothing but zeros from `offset` on, as where a recorder reserved more room than it used.
  bool is_padding_from(Index offset) const {
    constexpr Index block = 65'536;
    for (; offset < size(); offset += block) {
      if (peek(offset, std::min(block, size() - offset)).find_first_not_of('\0') != std::string::npos) return false;
    }
    return true;
  }

  /// Whether all `count` bytes could be read.
  bool read(Index offset, void* out, Index count) const {
    return ::pread(descriptor_, out, to_size(count), offset) == count;
  }

  /// `count` bytes from `offset`, with zeros past the file's end.
  std::string peek(Index offset, Index count = 16) const {
    std::string bytes(to_size(count), '\0');
    read(offset, bytes.data(), count);
    return bytes;
  }

  std::string contents() const {
    if (size() > limits::file_bytes) throw Error("{} bytes are more than the limit of {}", size(), limits::file_bytes);
    std::string bytes(to_size(size()), '\0');
    if (!read(0, bytes.data(), size())) throw Error("it could not be read to its end");
    return bytes;
  }

 private:
  static std::uint64_t digest_of(const struct stat& status) {
    Digest digest;
    for (const timespec& time : {status.st_mtim, status.st_ctim}) digest.add(time.tv_sec).add(time.tv_nsec);
    return digest.add(static_cast<Index>(status.st_ino)).add(status.st_size).bits();
  }

  int descriptor_;
  struct stat status_ {};
};

}  // namespace lockstep::detail
