// An open local file.
#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>

#include "lockstep/data/picture.hpp"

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
  int descriptor_;
  struct stat status_ {};
};

}  // namespace lockstep::detail
