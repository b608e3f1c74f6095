// The binary files of CIFAR-10 and CIFAR-100 (Krizhevsky, 2009).
#pragma once

#include <memory>
#include <string>

#include "lockstep/data/image_readers.hpp"
#include "lockstep/data/layouts/class_names.hpp"

namespace lockstep {

namespace detail {

inline constexpr PictureSize cifar_size{32, 32};

/// A record is its label bytes, then a red, a green and a blue plane. CIFAR-100's coarse label comes before its fine.
struct CifarFormat {
  Index label_bytes, label_at;
  int classes;
  const char* names_file;
};

inline void add_cifar_file(ImageSet& set, const Path& path, const CifarFormat& format, Index limit) {
  if (limit > 0 && std::ssize(set) == limit) return;
  const auto bytes = std::make_shared<const std::string>(naming(path, [&] { return LocalFile(path).contents(); }));
  const Index record = format.label_bytes + cifar_size.bytes(), records = std::ssize(*bytes) / record;
  if (records == 0 || records * record != std::ssize(*bytes)) {
    throw Error("{}: {} bytes are not whole records of {}: it is cut short, or not a binary CIFAR file", path.string(),
                bytes->size(), record);
  }
  for (Index i = 0; i < records && (limit == 0 || std::ssize(set) < limit); ++i) {
    const char* planes = bytes->data() + i * record + format.label_bytes;
    const int label = static_cast<unsigned char>(planes[format.label_at - format.label_bytes]);
    std::string name = fmt::format("{}, image {}", path.string(), i);
    if (label >= format.classes)
      throw Error("{}: label {} is out of range for {} classes", name, label, format.classes);
    const auto read = [bytes, planes, label] {  // `bytes` keeps `planes` alive
      Picture picture{cifar_size};
      for (Index at = 0; std::uint8_t & level : picture.rgb) {
        level = static_cast<std::uint8_t>(planes[at % 3 * cifar_size.pixels() + at / 3]);
        ++at;
      }
      return LabelledPicture{std::move(picture), {label}};
    };
    const auto block = [&](Index at, Index count) { return std::string_view(planes + at, to_size(count)); };
    set.push_back({std::move(name), read, Digest().add(label).add({planes, 16}).bits(),
                   Digest().add_samples(cifar_size.bytes(), 1, block).hex()});
  }
}

}  // namespace detail

LOCKSTEP_COMPILED Images open_cifar(const std::filesystem::path& path, ImageOptions options, CifarLabels labels) {
  using namespace detail;
  options.check();
  if (options.short_side == 0) options.short_side = cifar_size.width;
  return naming(path, [&] {
    const Path folder = find_entry(path, {"cifar-10-batches-bin", "cifar-100-binary"}).value_or(path);
    const auto hundred = find_entry(folder, {"train.bin"});
    if (!hundred && !find_entry(folder, {"data_batch_1.bin"})) {
      throw Error("neither data_batch_1.bin nor train.bin is there: the binary version of CIFAR is needed");
    }
    if (!hundred && labels == CifarLabels::coarse) throw Error("only CIFAR-100 has coarse labels");
    const CifarFormat format = !hundred                      ? CifarFormat{1, 0, 10, "batches.meta.txt"}
                               : labels == CifarLabels::fine ? CifarFormat{2, 1, 100, "fine_label_names.txt"}
                                                             : CifarFormat{2, 0, 20, "coarse_label_names.txt"};
    const auto names = find_entry(folder, {format.names_file});
    Images images{.class_names = names ? read_class_names(*names) : numbered_classes(format.classes),
                  .options = options};
    if (images.class_count() != format.classes) {
      throw Error("{} names {} classes, not {}", format.names_file, images.class_count(), format.classes);
    }
    if (hundred) add_cifar_file(images.train, *hundred, format, options.limit);
    for (int n = 1; n <= 5 && !hundred; ++n) {
      const auto file = find_entry(folder, {fmt::format("data_batch_{}.bin", n)});
      if (file) add_cifar_file(images.train, *file, format, options.limit);
    }
    const auto test = find_entry(folder, {hundred ? "test.bin" : "test_batch.bin"});
    if (test) add_cifar_file(images.test, *test, format, options.limit);
    return images;
  });
}

}  // namespace lockstep
