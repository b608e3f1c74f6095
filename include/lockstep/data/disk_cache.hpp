// A folder of cached chunks with a size limit, shared by any number of threads and processes.
#pragma once

#include <sys/file.h>

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <memory>
#include <mutex>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "lockstep/io/atomic_file.hpp"
#include "lockstep/media/file.hpp"
#include "lockstep/media/video_options.hpp"

namespace lockstep::detail {

/// Each chunk is a file that appears whole or not at all. A ledger counts the bytes of finished chunks only, and they
/// come and go under its lock, so neither a killed process nor a chunk that two have written holds any room.
/// Room is made by removing chunks that nobody has used since this cache was opened, oldest first. Chunks in use
/// are never replaced: every epoch reads all videos alike, so one chunk is as good to keep as another.
class DiskCache {
 public:
  DiskCache(const std::filesystem::path& folder, Index limit)
      : folder_(made(folder / "lockstep-frames")), limit_(limit), ledger_(folder_ / "ledger", O_RDWR | O_CREAT) {
    const Account account(*this);
    Index bytes = 0;
    for (const auto& entry : std::filesystem::directory_iterator(folder_)) {
      // Left by a killed run. If its writer is alive after all, that chunk is only cached an epoch later.
      if (entry.path().extension() == ".part") ::unlink(entry.path().c_str());
      if (entry.path().extension() != ".rgb") continue;
      unused_.emplace_back(entry.last_write_time(), entry.path().filename().string());
      bytes += static_cast<Index>(entry.file_size());
    }
    std::sort(unused_.rbegin(), unused_.rend());
    account.set(bytes);
    make_room(account, 0);
  }

  /// Fills `out` from `offset` in a chunk of `bytes`, if the folder has that chunk.
  bool read(const std::string& name, Index bytes, Index offset, std::span<std::uint8_t> out) {
    if (::utimensat(AT_FDCWD, path_of(name).c_str(), nullptr, 0) != 0) return false;  // marks it as in use
    try {
      const LocalFile file(path_of(name));
      if (file.size() == bytes) return file.read(offset, out.data(), std::ssize(out));
      remove(Account(*this), path_of(name));  // cut short, as by an interrupted copy
      return false;
    } catch (const Error&) {
      return false;  // another process has just removed it
    }
  }

  /// Whether `bytes` more fit beside the chunks that this process is making. If so, the caller then calls `write` or
  /// `release`.
  bool reserve(Index bytes) {
    const Account account(*this);
    if (!make_room(account, reserved_ + bytes)) return false;
    reserved_ += bytes;
    return true;
  }

  void release(Index bytes) { reserved_ -= bytes; }

  /// Drops the chunk if another process was quicker with it, or took the room.
  void write(const std::string& name, std::span<const std::uint8_t> chunk) {
    const auto staged = folder_ / fmt::format("{}.{:08x}.part", name, std::random_device{}());
    try {
      write_atomically(staged, [&](std::ostream& out) {
        out.write(reinterpret_cast<const char*>(chunk.data()), std::ssize(chunk));
      });
    } catch (const Error&) {
      return release(std::ssize(chunk));  // a full disk slows a run, but does not end it
    }
    const Account account(*this);
    release(std::ssize(chunk));
    // Counted first: a kill in between then errs on the safe side, until the next process opens the folder.
    if (::access(path_of(name).c_str(), F_OK) != 0 && make_room(account, std::ssize(chunk)) &&
        account.add(std::ssize(chunk))) {
      if (::rename(staged.c_str(), path_of(name).c_str()) == 0) return;
      account.add(-std::ssize(chunk));
    }
    ::unlink(staged.c_str());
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
    bool add(Index bytes) const { return set(get() + bytes); }

   private:
    std::lock_guard<std::mutex> lock_;
    const LocalFile& ledger_;
  };

  static std::filesystem::path made(const std::filesystem::path& folder) {
    std::filesystem::create_directories(folder);
    return std::filesystem::absolute(folder);
  }

  std::filesystem::path path_of(const std::string& name) const { return folder_ / (name + ".rgb"); }

  static void remove(const Account& account, const std::filesystem::path& chunk) {
    std::error_code gone;
    const auto bytes = static_cast<Index>(std::filesystem::file_size(chunk, gone));
    if (!gone && std::filesystem::remove(chunk, gone)) account.add(-bytes);
  }

  /// Whether `wanted` bytes fit afterwards.
  bool make_room(const Account& account, Index wanted) {
    for (; account.get() + wanted > limit_; unused_.pop_back()) {
      if (unused_.empty()) return false;
      const auto& [time, name] = unused_.back();
      std::error_code gone;
      if (std::filesystem::last_write_time(folder_ / name, gone) == time) remove(account, folder_ / name);
    }
    return true;
  }

  std::filesystem::path folder_;
  Index limit_;
  std::atomic<Index> reserved_ = 0;
  LocalFile ledger_;
  std::mutex mutex_;
  std::vector<std::pair<std::filesystem::file_time_type, std::string>> unused_;  // oldest last
};

/// Null if the options name no folder.
inline std::unique_ptr<DiskCache> open_disk_cache(const CacheOptions& options) {
  if (options.folder.empty()) return nullptr;
  return naming(options.folder, [&] { return std::make_unique<DiskCache>(options.folder, options.disk_bytes); });
}

}  // namespace lockstep::detail
