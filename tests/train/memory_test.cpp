// A program of its own, since it replaces operator new and measures the process.
#include <doctest/doctest.h>

#include <atomic>

#include <fstream>

#include "lockstep/lockstep.hpp"

using namespace lockstep;

namespace {
std::atomic<Index> allocations = 0;

Index resident_bytes() {
  Index size = 0, pages = 0;
  std::ifstream("/proc/self/statm") >> size >> pages;
  return pages * sysconf(_SC_PAGESIZE);
}
}  // namespace

[[gnu::noinline]] void* operator new(std::size_t bytes) {
  ++allocations;
  return std::malloc(bytes);
}
[[gnu::noinline]] void operator delete(void* data) noexcept { std::free(data); }
[[gnu::noinline]] void operator delete(void* data, std::size_t /*bytes*/) noexcept { std::free(data); }

TEST_CASE("memory_bytes is what training takes, and later steps allocate nothing") {
  const Tensor<float, Dynamic, 16, 56, 56, 3> clips(16);
  const Tensor<int, Dynamic> labels(16);
  models::C3dSmall<> net;
  const Index weights = bytes_of<float>(net.model().weights->layout().size);
  Trainer trainer{net, SoftmaxCrossEntropy{}, Adam{}, CpuDevice{.threads = 2}};

  const auto promised = static_cast<double>(trainer.memory_bytes(16));
  const Index before = resident_bytes();
  trainer.step(clips, labels);
  CHECK(static_cast<double>(resident_bytes() - before + weights) == doctest::Approx(promised).epsilon(0.1));

  const Index first = allocations;
  for (int step = 0; step < 3; ++step) trainer.step(clips, labels);
  CHECK(allocations == first);
}
