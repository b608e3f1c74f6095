// The processes of a job, and the collectives by which their hosts exchange numbers.
#pragma once

#include <cstring>
#include <span>
#include <vector>

#include "lockstep/core/digest.hpp"
#include "lockstep/core/error.hpp"

namespace lockstep {

/// By default there is one process. All processes make the same calls in the same order, with equally many elements.
class ProcessGroup {
 public:
  virtual ~ProcessGroup() = default;

  virtual int rank() const { return 0; }
  virtual int ranks() const { return 1; }

  /// Replaces each number by its sum over the processes.
  virtual void sum_over_ranks(std::span<double> /*numbers*/) {}

  /// Every process's numbers, one process after another.
  std::vector<double> gather(std::span<const double> own) {
    std::vector<double> all(own.size() * static_cast<std::size_t>(ranks()));
    std::ranges::copy(own, all.begin() + rank() * std::ssize(own));
    sum_over_ranks(all);
    return all;
  }

  /// Gives every process the first one's elements, bit for bit. A policy promises only sums, so the first process adds
  /// them as 48-bit integers, which a double holds exactly, and the others add zeros.
  template <class T>
    requires std::is_trivially_copyable_v<T>
  void broadcast(std::span<T> elements) {
    constexpr std::size_t word = 6, chunk = word << 20;
    for (auto rest = std::as_writable_bytes(elements); ranks() > 1 && !rest.empty();
         rest = rest.subspan(std::min(chunk, rest.size()))) {
      std::vector<double> words((std::min(chunk, rest.size()) + word - 1) / word);
      const auto for_each_word = [&](auto visit) {
        for (std::size_t k = 0; k < words.size(); ++k)
          visit(words[k], rest.data() + k * word, std::min(word, rest.size() - k * word));
      };
      for_each_word([&](double& number, const std::byte* bytes, std::size_t size) {
        std::uint64_t bits = 0;
        if (rank() == 0) std::memcpy(&bits, bytes, size);
        number = static_cast<double>(bits);
      });
      sum_over_ranks(words);
      for_each_word([](double number, std::byte* bytes, std::size_t size) {
        const auto bits = static_cast<std::uint64_t>(number);
        std::memcpy(bytes, &bits, size);
      });
    }
  }

  /// The first process's value.
  template <class T>
  T from_first(T value) {
    broadcast(std::span(&value, 1));
    return value;
  }

  /// Returns once all processes have called it.
  void barrier() { gather(std::array{0.0}); }

  /// Throws unless `value` is the same in every process.
  void require_same(std::string_view what, std::string_view value) {
    const auto digest =
        static_cast<double>(detail::Digest().add(value).bits() >> 11);  // the 53 bits that a double holds
    const std::vector<double> all = gather({&digest, 1});
    for (std::size_t other = 1; other < all.size(); ++other) {
      if (all[other] != all[0]) throw Error("ranks 0 and {} disagree on {}", other, what);
    }
  }

  /// Runs `action` in the first process, while the others wait. If it throws an `Error`, they all do.
  void in_first_process(auto action) {
    std::string failure;
    try {
      if (rank() == 0) action();
    } catch (const Error& error) {
      failure = error.what();
    }
    failure.resize(from_first(failure.size()));
    broadcast(std::span<char>(failure));
    if (!failure.empty()) throw Error("{}", failure);
  }
};

}  // namespace lockstep
