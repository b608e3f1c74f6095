// A folder of cached blocks with a size limit, shared by any number of threads and processes.
#pragma once

#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/data/file.hpp"
#include "lockstep/io/atomic_file.hpp"

namespace lockstep::detail {

/// Each block is a file that appears whole or not at all. A ledger, changed under a file lock, counts their bytes.
/// Room is made by removing blocks that nobody has used since this cache was opened, oldest first. Blocks in use
/// are never replaced: every epoch reads all videos alike, so one block is as good to keep as another.
class DiskCache {
 public:
  DiskCache(const std::filesystem::path& folder, Index limit)
      : folder_(made(folder / "lockstep-frames")),
        limit_(limit),
        users_(folder_ / "users", O_RDWR | O_CREAT),
        ledger_(folder_ / "ledger", O_RDWR | O_CREAT) {
    const Account account(*this);
    // Every user holds a shared lock for as long as it lives. One that is alone clears up after killed runs.
    const bool alone = ::flock(users_.descriptor(), LOCK_EX | LOCK_NB) == 0;
    ::flock(users_.descriptor(), LOCK_SH);
    Index bytes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      if (alone && entry.path().extension() == ".part") std::filesystem::remove(entry);
      if (entry.path().extension() != ".rgb") continue;
      unused_.emplace_back(entry.last_write_time(), entry.path().filename().string());
      bytes += static_cast<Index>(entry.file_size());
    }
    std::sort(unused_.rbegin(), unused_.rend());
    account.set(make_room(alone ? bytes : account.get(), 0));
  }

  /// Fills `out` from `offset` in a block of `bytes`, if the folder has that block.
  bool read(const std::string& name, Index bytes, Index offset, std::span<std::uint8_t> out) {
    if (::utimensat(AT_FDCWD, path_of(name).c_str(), nullptr, 0) != 0) return false;  // marks it as in use
    try {
      const LocalFile file(path_of(name));
      if (file.size() == bytes) return file.read(offset, out.data(), std::ssize(out));
      if (::unlink(path_of(name).c_str()) == 0) release(file.size());  // cut short, as by an interrupted copy
      return false;
    } catch (const Error&) {
      return false;  // another process has just removed it
    }
  }

  /// Sets `bytes` aside, if they fit. The caller then calls `write` or `release`.
  bool reserve(Index bytes) {
    const Account account(*this);
    const Index used = make_room(account.get(), bytes);
    const bool fits = used + bytes <= limit_;
    return account.set(fits ? used + bytes : used) && fits;
  }

  void release(Index bytes) {
    const Account account(*this);
    account.set(account.get() - bytes);
  }

  void write(const std::string& name, std::span<const std::uint8_t> block) {
    std::error_code missing;
    const auto replaced = std::filesystem::file_size(path_of(name), missing);  // another rank was quicker
    try {
      write_atomically(path_of(name), [&](std::ostream& out) {
        out.write(reinterpret_cast<const char*>(block.data()), std::ssize(block));
      });
    } catch (const Error&) {
      return release(std::ssize(block));  // a full disk slows a run, but does not end it
    }
    if (!missing) release(static_cast<Index>(replaced));
  }

 private:
  /// Sole access to the ledger. File locks keep out other processes, but not other threads.
  class Account {
   public:
    explicit Account(DiskCache& cache) : lock_(cache.mutex_), ledger_(cache.ledger_) {
      ::flock(ledger_.descriptor(), LOCK_EX);
    }
    ~Account() { ::flock(ledger_.descriptor(), LOCK_UN); }

    Index get() const {
      Index bytes = 0;
      return ledger_.read(0, &bytes, sizeof bytes) ? bytes : 0;
    }
    bool set(Index bytes) const { return ::pwrite(ledger_.descriptor(), &bytes, sizeof bytes, 0) == sizeof bytes; }

   private:
    std::lock_guard<std::mutex> lock_;
    const LocalFile& ledger_;
  };

  static std::filesystem::path made(const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    return std::filesystem::absolute(folder);
  }

  std::filesystem::path path_of(const std::string& name) const { return folder_ / (name + ".rgb"); }

  /// Returns the bytes in use afterwards.
  Index make_room(Index used, Index wanted) {
    for (; used + wanted > limit_ && !unused_.empty(); unused_.pop_back()) {
      const auto path = folder_ / unused_.back().second;
      std::error_code gone;
      const auto bytes = static_cast<Index>(std::filesystem::file_size(path, gone));
      const bool unused = std::filesystem::last_write_time(path, gone) == unused_.back().first;
      if (unused && std::filesystem::remove(path, gone)) used -= bytes;
    }
    return used;
  }

  std::filesystem::path folder_;
  Index limit_;
  LocalFile users_;
  LocalFile ledger_;
  std::mutex mutex_;
  std::vector<std::pair<std::filesystem::file_time_type, std::string>> unused_;  // oldest last
};

}  // namespace lockstep::detail
