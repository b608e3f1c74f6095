// What a file in a data set's folder may hold, as far as its name and first bytes tell.
#pragma once

#include <string>

#include "lockstep/data/layouts/set_names.hpp"
#include "lockstep/media/file.hpp"

namespace lockstep::detail {

enum class FileKind {
  video,
  picture,
  text,          ///< a list, or perhaps just prose
  text_table,    ///< CSV, JSON and the like
  binary_table,  ///< a spreadsheet, an array or a database
  archive,
  other  ///< documents, programs, sound and models, which hold neither samples nor labels
};

inline FileKind kind_of_file(const Path& path) {
  const auto ends_in = [extension = path.extension().string()](Words known) { return is_one_of(extension, known); };
  if (has_video_extension(path)) return FileKind::video;
  if (has_image_extension(path)) return FileKind::picture;
  const bool is_document =
      has_word(path.stem().string(), {"readme", "license", "licence", "copying", "copyright", "citation", "changelog",
                                      "author", "checksum", "sum", "requirement"}) &&
      ends_in({"", ".txt", ".cff"});
  if (is_document || is_one_of(path.filename().string(), {"thumbs.db"}) ||
      ends_in({".md", ".rst", ".pdf", ".html", ".htm", ".doc", ".docx", ".rtf", ".bib", ".tex", ".svg", ".log"}) ||
      ends_in({".py", ".pyc", ".ipynb", ".sh", ".bat", ".m", ".c", ".h", ".cpp", ".hpp", ".ini", ".url", ".lnk"}) ||
      ends_in({".wav", ".mp3", ".flac", ".aac", ".m4a", ".opus", ".thm", ".lrv", ".xmp"}) ||
      ends_in({".md5", ".sha1", ".sha256", ".safetensors", ".onnx", ".ckpt", ".pth"})) {
    return FileKind::other;
  }
  if (ends_in({".txt", ".list", ".lst", ".labels", ".srt", ".vtt"})) return FileKind::text;
  if (ends_in({".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".xml", ".yaml", ".yml", ".toml", ".eaf"})) {
    return FileKind::text_table;
  }
  if (ends_in({".xlsx", ".xls", ".ods", ".numbers", ".parquet", ".feather", ".arrow", ".pkl", ".pickle", ".npy", ".npz",
               ".mat", ".h5", ".hdf5", ".pt", ".db", ".sqlite", ".tfrecord"})) {
    return FileKind::binary_table;
  }
  if (ends_in({".zip", ".rar", ".7z", ".tar", ".tgz", ".gz", ".bz2", ".xz", ".zst"})) return FileKind::archive;
  if (std::error_code unseen; !std::filesystem::is_regular_file(path, unseen)) return FileKind::other;

  // Video has more extensions than any list. So a binary file of no known kind counts as one, and its decoder decides.
  if (::access(path.c_str(), R_OK) != 0) return FileKind::video;
  const LocalFile file(path);
  return file.peek(0, std::min<Index>(file.size(), 4096)).find('\0') == std::string::npos ? FileKind::text
                                                                                          : FileKind::video;
}

}  // namespace lockstep::detail
