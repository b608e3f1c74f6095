// Notices that an image file no longer holds what it held when its data set was opened.
#pragma once

#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <string_view>

#include "lockstep/core/digest.hpp"
#include "lockstep/media/file.hpp"

namespace lockstep::detail {

/// Goes by all of the file's bytes, so a file that was only touched, or copied anew, still passes.
/// Its errors give the cause alone: use it inside `naming`.
class ImageStamp {
 public:
  ImageStamp() = default;
  ImageStamp(const LocalFile& file, std::string_view bytes) : status_(file.status()), contents_(digest_of(bytes)) {}

  std::uint64_t contents() const { return contents_; }

  /// The file's bytes, which must be those that were stamped.
  std::string read(const std::filesystem::path& path) const {
    std::string bytes = LocalFile(path).contents();
    if (digest_of(bytes) != contents_) refuse_changed_file();
    return bytes;
  }

  /// Reads the file only if the file system says that something has happened to it.
  void check(const std::filesystem::path& path) const {
    if (LocalFile::status_of(path) != status_) read(path);
  }

 private:
  static std::uint64_t digest_of(std::string_view bytes) {
    const auto block = [&](Index offset, Index count) { return bytes.substr(to_size(offset), to_size(count)); };
    return Digest().add_samples(std::ssize(bytes), std::numeric_limits<Index>::max(), block).bits();
  }

  std::uint64_t status_ = 0, contents_ = 0;
};

}  // namespace lockstep::detail
