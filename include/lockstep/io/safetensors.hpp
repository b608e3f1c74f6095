// Reads and writes safetensors files: an 8-byte length, a JSON index of that length, then the tensors' bytes.
#pragma once

#include <bit>
#include <cmath>
#include <functional>
#include <map>
#include <nlohmann/json.hpp>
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
  const auto for_each_tensor = [&](auto visit) {
    for (const bool integer : {true, false}) {  // wider elements first, so that all are aligned
      for (const Source& tensor : tensors) {
        if (tensor.integer == integer) visit(tensor);
      }
    }
  };

  nlohmann::json index;
  nlohmann::json& notes = index["__metadata__"] = nlohmann::json::value_t::object;
  for (const auto& [key, text] : metadata) notes[key] = text;
  Index end = 0;
  for_each_tensor([&](const Source& tensor) {
    nlohmann::json& item = index[tensor.name];
    item["dtype"] = std::string(tensor.integer ? "I64" : "F32");
    item["shape"] = nlohmann::json::value_t::array;
    for (const Index extent : tensor.shape) item["shape"].push_back(extent);
    item["data_offsets"].push_back(end);
    item["data_offsets"].push_back(end += tensor.shape.size() * (tensor.integer ? 8 : 4));
  });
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
    for_each_tensor([&](const Source& tensor) {
      values.resize(std::max(values.size(), static_cast<std::size_t>(tensor.shape.size())));
      tensor.fill(values.data());
      if (!tensor.integer) put(values.data(), tensor.shape.size());
      for (Index i = 0; tensor.integer && i < tensor.shape.size(); ++i) {
        const std::int64_t rounded = std::llround(values.data()[i]);
        put(&rounded, 1);
      }
    });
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

  /// Converts from float64, float32, float16, bfloat16, int64 or int32. `values` has room for the tensor's shape.
  void read(const std::string& tensor, float* values) {
    const std::string& type = entries_.at(tensor).type;
    if (type == "F32") return read_bytes(tensor, values, seek<float>(tensor));
    if (type == "F64") return read_as<double>(tensor, values, std::identity{});
    if (type == "I64") return read_as<std::int64_t>(tensor, values, std::identity{});
    if (type == "I32") return read_as<std::int32_t>(tensor, values, std::identity{});
    if (type == "F16") return read_as<std::uint16_t>(tensor, values, from_half);
    if (type == "BF16") return read_as<std::uint16_t>(tensor, values, from_bfloat16);
    throw Error("{}: tensor {} has the type {}, which lockstep does not read", name_, tensor, type);
  }

  std::vector<float> read(const std::string& tensor) {
    const Entry& entry = entries_.at(tensor);
    if (entry.shape.size() > entry.end - entry.begin) refuse(tensor + " does not fill its shape");
    std::vector<float> values(static_cast<std::size_t>(entry.shape.size()));
    read(tensor, values.data());
    return values;
  }

 private:
  static constexpr std::uintmax_t max_header_bytes = 100'000'000;  // the format's own limit

  [[noreturn]] void refuse(std::string_view cause) const {
    throw Error("{} is not a whole safetensors file: {}", name_, cause);
  }

  void parse(const nlohmann::json& index, Index data_bytes) {
    using Json = nlohmann::json;
    if (!index.is_object()) refuse("its index is not an object");
    for (const auto& [key, item] : index.get_ref<const Json::object_t&>()) {
      if (key == "__metadata__") {
        if (item.is_null()) continue;
        for (const auto& [name, text] : item.get_ref<const Json::object_t&>()) text.get_to(metadata_[name]);
        continue;
      }
      const auto integer = [&, &key = key](const Json& number) {
        if (!number.is_number_integer()) refuse(key + " has an offset or extent that is no integer");
        return number.get<Index>();
      };
      Entry& entry = entries_[key];
      item.at("dtype").get_to(entry.type);
      entry.begin = integer(item.at("data_offsets").at(0));
      entry.end = integer(item.at("data_offsets").at(1));
      if (entry.begin < 0 || entry.end < entry.begin || entry.end > data_bytes) refuse("it ends before tensor " + key);
      double elements = 1;
      for (const Json& number : item.at("shape").get_ref<const Json::array_t&>()) {
        const Index extent = integer(number);
        elements *= static_cast<double>(std::max(extent, Index{1}));
        if (extent < 0 || elements > 1e15 || entry.shape.rank() == Dims::max_rank) refuse(key + " has a bad shape");
        entry.shape.push_back(extent);
      }
    }
    check_coverage(data_bytes);
  }

  /// The format wants each byte after the index to belong to exactly one tensor.
  void check_coverage(Index data_bytes) const {
    std::multimap<std::pair<Index, Index>, std::string_view> by_place;
    for (const auto& [key, entry] : entries_) by_place.emplace(std::pair(entry.begin, entry.end), key);
    Index covered = 0;
    std::string_view previous;
    for (const auto& [place, key] : by_place) {
      if (place.first < covered) refuse(fmt::format("tensor {} overlaps tensor {}", key, previous));
      if (place.first > covered)
        refuse(fmt::format("a hole of {} bytes lies before tensor {}", place.first - covered, key));
      covered = place.second;
      previous = key;
    }
    if (covered < data_bytes) refuse(fmt::format("{} bytes follow its last tensor", data_bytes - covered));
  }

  /// Goes to the start of a tensor, and returns its bytes.
  template <class Stored>
  Index seek(const std::string& tensor) {
    const Entry& entry = entries_.at(tensor);
    if (entry.end - entry.begin != bytes_of<Stored>(entry.shape.size())) refuse(tensor + " does not fill its shape");
    in_.seekg(data_start_ + entry.begin);
    return entry.end - entry.begin;
  }

  void read_bytes(const std::string& tensor, void* to, Index bytes) {
    if (!in_.read(static_cast<char*>(to), bytes)) refuse("it ends before tensor " + tensor);
  }

  template <class Stored>
  void read_as(const std::string& tensor, float* values, auto convert) {
    Array<Stored, 4096> part;
    for (Index left = seek<Stored>(tensor) / bytes_of<Stored>(1); left > 0; left -= std::ssize(part)) {
      const Index count = std::min<Index>(left, std::ssize(part));
      read_bytes(tensor, part.data(), bytes_of<Stored>(count));
      for (Index i = 0; i < count; ++i) *values++ = static_cast<float>(convert(part[i]));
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
