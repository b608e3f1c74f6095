// Reads and writes safetensors files: an 8-byte length, a JSON index of that length, then the tensors' bytes.
#pragma once

#include <bit>
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
#include <span>
#include <vector>

#include "lockstep/core/bfloat16.hpp"
#include "lockstep/core/buffer.hpp"
#include "lockstep/io/atomic_file.hpp"

namespace lockstep::safetensors {

static_assert(std::endian::native == std::endian::little, "safetensors files are little-endian");

using Metadata = std::map<std::string, std::string>;

/// A tensor to write. It is stored as float32, or rounded to int64.
struct Source {
  std::string name;
  Dims shape;
  bool integer = false;
  std::function<void(float*)> fill;
};

inline void write(const std::filesystem::path& path, const std::vector<Source>& tensors, const Metadata& metadata) {
  std::vector<const Source*> order;  // wider elements first, so that all are aligned
  order.reserve(tensors.size());
  for (const Source& tensor : tensors) order.push_back(&tensor);
  std::ranges::stable_partition(order, &Source::integer);

  nlohmann::json index{{"__metadata__", metadata}};
  Index end = 0;
  for (const Source* tensor : order) {
    const Index begin = std::exchange(end, end + tensor->shape.size() * (tensor->integer ? 8 : 4));
    index[tensor->name] = {{"dtype", tensor->integer ? "I64" : "F32"},
                           {"shape", std::vector(tensor->shape.begin(), tensor->shape.end())},
                           {"data_offsets", {begin, end}}};
  }
  std::string header = index.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  header.append(-header.size() % 8, ' ');

  write_atomically(path, [&](std::ostream& out) {
    const auto put = [&]<class T>(const T* data, Index count) {
      out.write(reinterpret_cast<const char*>(data), bytes_of<T>(count));
    };
    const std::uint64_t length = header.size();
    put(&length, 1);
    out << header;
    std::vector<float> values;
    for (const Source* tensor : order) {
      values.resize(static_cast<std::size_t>(tensor->shape.size()));
      tensor->fill(values.data());
      if (!tensor->integer) put(values.data(), std::ssize(values));
      for (std::size_t i = 0; tensor->integer && i < values.size(); ++i) {
        const std::int64_t rounded = std::llround(values[i]);
        put(&rounded, 1);
      }
    }
  });
}

/// Opens a file and checks its index. Tensors are read on request.
class Reader {
 public:
  struct Entry {
    std::string type;
    Dims shape;
    Index begin = 0, end = 0;
  };

  explicit Reader(const std::filesystem::path& path) : name_(path.string()), in_(path, std::ios::binary) {
    std::error_code failure;
    const auto size = std::filesystem::file_size(path, failure);
    if (!failure && !in_) failure.assign(errno, std::generic_category());
    if (failure) throw Error("cannot read {}: {}", name_, failure.message());
    std::uint64_t length = 0;
    in_.read(reinterpret_cast<char*>(&length), sizeof length);
    if (!in_ || length > std::min(size - sizeof length, max_header_bytes)) refuse("it has no index of that format");
    std::string header(length, ' ');
    in_.read(header.data(), std::ssize(header));
    data_start_ = static_cast<Index>(sizeof length + length);
    try {
      parse(nlohmann::json::parse(header), static_cast<Index>(size) - data_start_);
    } catch (const nlohmann::json::exception& error) {
      refuse(error.what());
    }
  }

  const std::string& name() const { return name_; }
  const Metadata& metadata() const { return metadata_; }
  const std::map<std::string, Entry>& entries() const { return entries_; }

  /// Converts from float64, float32, float16, bfloat16 or int64.
  std::vector<float> read(const std::string& tensor) {
    const Entry& entry = entries_.at(tensor);
    if (entry.type == "F32") return read_as<float>(tensor, std::identity{});
    if (entry.type == "F64") return read_as<double>(tensor, std::identity{});
    if (entry.type == "I64") return read_as<std::int64_t>(tensor, std::identity{});
    if (entry.type == "F16") return read_as<std::uint16_t>(tensor, from_half);
    if (entry.type == "BF16") return read_as<std::uint16_t>(tensor, from_bfloat16);
    throw Error("{}: tensor {} has the type {}, which lockstep does not read", name_, tensor, entry.type);
  }

 private:
  static constexpr std::uintmax_t max_header_bytes = 100'000'000;  // the format's own limit

  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error("{} is not a whole safetensors file: {}", name_, cause);
  }

  void parse(const nlohmann::json& index, Index data_bytes) {
    if (!index.is_object()) refuse("its index is not an object");
    for (const auto& [key, item] : index.items()) {
      if (key == "__metadata__") {
        if (!item.is_null()) item.get_to(metadata_);
        continue;
      }
      const auto offsets = item.at("data_offsets").get<std::array<Index, 2>>();
      Entry entry{item.at("dtype").get<std::string>(), {}, offsets[0], offsets[1]};
      if (entry.begin < 0 || entry.end < entry.begin || entry.end > data_bytes) refuse("it ends before tensor " + key);
      double elements = 1;
      for (const Index extent : item.at("shape").get<std::vector<Index>>()) {
        elements *= static_cast<double>(std::max(extent, Index{1}));
        if (extent < 0 || elements > 1e15 || entry.shape.rank() == Dims::max_rank) refuse(key + " has a bad shape");
        entry.shape.push_back(extent);
      }
      entries_.emplace(key, std::move(entry));
    }
  }

  template <class Stored>
  std::vector<float> read_as(const std::string& tensor, auto convert) {
    const Entry& entry = entries_.at(tensor);
    if (entry.end - entry.begin != bytes_of<Stored>(entry.shape.size())) refuse(tensor + " does not fill its shape");
    std::vector<Stored> stored(static_cast<std::size_t>(entry.shape.size()));
    in_.seekg(data_start_ + entry.begin).read(reinterpret_cast<char*>(stored.data()), entry.end - entry.begin);
    if (!in_) refuse("it ends before tensor " + tensor);
    if constexpr (std::same_as<Stored, float>) {
      return stored;
    } else {
      std::vector<float> values(stored.size());
      std::ranges::transform(stored, values.begin(), [&](Stored x) { return static_cast<float>(convert(x)); });
      return values;
    }
  }

  static float from_half(std::uint16_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    float value = std::ldexp(static_cast<float>(exponent > 0 ? fraction + 1024 : fraction), std::max(exponent, 1) - 25);
    if (exponent == 31) value = fraction == 0 ? INFINITY : NAN;
    return bits >> 15 != 0 ? -value : value;
  }

  std::string name_;
  std::ifstream in_;
  Index data_start_ = 0;
  Metadata metadata_;
  std::map<std::string, Entry> entries_;
};

}  // namespace lockstep::safetensors
