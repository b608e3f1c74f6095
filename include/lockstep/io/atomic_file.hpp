// Replaces a file whole or not at all.
#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <random>
#include <system_error>

#include "lockstep/core/error.hpp"

namespace lockstep {

namespace detail {
inline bool sync_to_disk(const std::filesystem::path& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const bool synced = ::fsync(file) == 0;
  ::close(file);
  return synced;
}
}  // namespace detail

/// Calls `write(std::ostream&)` on a hidden file beside `path`, syncs it and renames it to `path`.
/// On any failure, what `path` held before is untouched.
void write_atomically(const std::filesystem::path& path, auto write) {
  const std::filesystem::path folder = path.has_parent_path() ? path.parent_path() : ".";
  const auto temporary = folder / fmt::format(".{:08x}{:08x}.part", ::getpid(), std::random_device{}());
  const auto check = [&](bool succeeded) {
    if (!succeeded) throw Error("cannot write {}: {}", path.string(), std::generic_category().message(errno));
  };
  try {
    std::ofstream out(temporary, std::ios::binary);
    check(out.is_open());
    write(out);
    out.close();
    check(out.good() && detail::sync_to_disk(temporary) && ::rename(temporary.c_str(), path.c_str()) == 0);
  } catch (...) {
    ::unlink(temporary.c_str());
    throw;
  }
  detail::sync_to_disk(folder);  // some file systems cannot sync a folder; the file is in place either way
}

}  // namespace lockstep
