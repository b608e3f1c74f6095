// Times each pass of each convolution and dense layer of a reference model: `convolution c3d [--threads 2]`.
#include "lockstep/cpu/convolution.hpp"

#include <sys/mman.h>

#include <CLI/CLI.hpp>
#include <chrono>
#include <cstdlib>
#include <map>
#include <memory>
#include <vector>

#include "lockstep/core/error.hpp"
#include "lockstep/core/random.hpp"

using namespace lockstep;

namespace {

using Pass = cpu::Convolution::Pass;
using Layers = std::vector<ops::ConvolutionSizes>;

ops::Axis same(int extent, int size = 3) {
  return {.input = extent, .output = extent, .size = size, .before = size / 2};
}
ops::Axis valid(int extent, int size, int stride) {
  return {.input = extent, .output = (extent - size) / stride + 1, .size = size, .stride = stride};
}
ops::Window clip(int frames, int side) { return {same(frames), same(side), same(side)}; }
ops::Window image(int side, int size = 3) { return {{}, same(side, size), same(side, size)}; }
ops::Window strided(int height, int width, int size, int stride) {
  return {{}, valid(height, size, stride), valid(width, size, stride)};
}

Layers unet(Index batch) {
  Layers layers;
  const auto block = [&](int level, Index inputs) {
    layers.push_back({image(224 >> level), batch, inputs, 32 << level});
    layers.push_back({image(224 >> level), batch, 32 << level, 32 << level});
  };
  for (int level = 0; level < 5; ++level) block(level, level == 0 ? 3 : 16 << level);
  for (int level = 3; level >= 0; --level) block(level, 96 << level);
  layers.push_back({image(224, 1), batch, 32, 2});
  return layers;
}

const std::map<std::string, Layers> models{
    {"c3d",
     {{clip(16, 112), 4, 3, 64},
      {clip(16, 56), 4, 64, 128},
      {clip(8, 28), 4, 128, 256},
      {clip(8, 28), 4, 256, 256},
      {clip(4, 14), 4, 256, 512},
      {clip(4, 14), 4, 512, 512},
      {clip(2, 7), 4, 512, 512},
      {clip(2, 7), 4, 512, 512},
      {{}, 4, 8192, 4096},
      {{}, 4, 4096, 4096},
      {{}, 4, 4096, 101}}},
    {"c3d-small",
     {{clip(16, 56), 16, 3, 16},
      {clip(16, 28), 16, 16, 32},
      {clip(8, 14), 16, 32, 64},
      {clip(4, 7), 16, 64, 128},
      {{}, 16, 128, 6}}},
    {"unet", unet(4)},
    {"cifar10",
     {{image(24, 5), 128, 3, 64},
      {image(12, 5), 128, 64, 64},
      {{}, 128, 2304, 384},
      {{}, 128, 384, 192},
      {{}, 128, 192, 10}}},
    {"conv-lstm",
     {{strided(240, 320, 10, 4), 160, 3, 30},
      {strided(28, 38, 3, 2), 160, 30, 10},
      {{}, 160, 2340, 50},
      {{}, 160, 50, 200},
      {{}, 160, 50, 9}}},
};

/// Random floats on huge pages, as in a trainer's arena.
auto allocate(Index count) {
  constexpr Index huge_page = 2 << 20;
  const auto bytes = static_cast<std::size_t>(round_up(count * Index{sizeof(float)} + 1, huge_page));
  std::unique_ptr<float, decltype(&std::free)> memory(static_cast<float*>(std::aligned_alloc(huge_page, bytes)),
                                                      std::free);
  if (!memory) throw Error("cannot allocate {} bytes", bytes);
#ifdef MADV_HUGEPAGE
  madvise(memory.get(), bytes, MADV_HUGEPAGE);
#endif
  for (Index i = 0; i < count; ++i) memory.get()[i] = static_cast<float>(Random(1).uniform(i) - 0.5);
  return memory;
}

/// A layer with its tensors.
class Layer {
 public:
  Layer(const ops::ConvolutionSizes& sizes, int threads)
      : convolution(sizes, threads),
        x_(allocate(sizes.input_size())),
        dx_(allocate(sizes.input_size())),
        w_(allocate(sizes.weight_size())),
        dw_(allocate(sizes.weight_size())),
        y_(allocate(sizes.output_size())) {}

  double milliseconds(Pass pass, cpu::Threads& threads, std::byte* scratch) const {
    const auto start = std::chrono::steady_clock::now();
    if (pass == Pass::forward) convolution.forward(threads, x_.get(), w_.get(), y_.get(), scratch);
    if (pass == Pass::input_gradient) convolution.input_gradient(threads, y_.get(), w_.get(), dx_.get(), scratch);
    if (pass == Pass::weight_gradient) convolution.weight_gradient(threads, x_.get(), y_.get(), dw_.get(), scratch);
    return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start).count();
  }

  cpu::Convolution convolution;

 private:
  decltype(allocate(0)) x_, dx_, w_, dw_, y_;
};

struct Row {
  std::size_t layer;
  Pass pass;
  double milliseconds = std::numeric_limits<double>::infinity();
};

/// Runs the passes in a training step's order, so that each finds the caches as it would there.
void time_model(const Layers& model, int thread_count, int repeats) {
  std::vector<Layer> layers;
  std::vector<Row> rows;
  for (std::size_t i = 0; i < model.size(); ++i) {
    layers.emplace_back(model[i], thread_count);
    rows.push_back({i, Pass::forward});
  }
  for (std::size_t i = model.size(); i-- > 0;) {
    rows.push_back({i, Pass::weight_gradient});
    if (i > 0) rows.push_back({i, Pass::input_gradient});
  }
  const auto scratch_bytes = [&](const Row& row) { return layers[row.layer].convolution.scratch_bytes(row.pass); };
  const auto scratch = allocate(scratch_bytes(std::ranges::max(rows, {}, scratch_bytes)) / Index{sizeof(float)});

  cpu::Threads threads(thread_count);
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (Row& row : rows) {
      const double time =
          layers[row.layer].milliseconds(row.pass, threads, reinterpret_cast<std::byte*>(scratch.get()));
      row.milliseconds = std::min(row.milliseconds, time);
    }
  }

  constexpr Array<const char*, 3> pass_names{{"forward", "input gradient", "weight gradient"}};
  std::ranges::sort(rows, {}, [](const Row& row) { return std::pair(row.layer, row.pass); });
  fmt::print("{:<22} {:<16} {:>8} {:>11}  {}\n", "layer", "pass", "best ms", "scratch MB", "algorithm");
  double total = 0;
  for (const Row& row : rows) {
    const ops::ConvolutionSizes& sizes = model[row.layer];
    const Dims input{sizes.window[0].input, sizes.window[1].input, sizes.window[2].input, sizes.input_channels};
    fmt::print("{:<22} {:<16} {:8.2f} {:11.1f}  {}\n", fmt::format("{} -> {}", to_string(input), sizes.output_channels),
               pass_names[static_cast<Index>(row.pass)], row.milliseconds,
               static_cast<double>(scratch_bytes(row)) / 1e6, layers[row.layer].convolution.algorithm(row.pass));
    total += row.milliseconds;
  }
  fmt::print("{:<39} {:8.2f}\n", "total", total);
}

}  // namespace

int main(int argc, char** argv) try {
  CLI::App app("Times the convolutions and dense layers of a reference model");
  std::string model;
  auto threads = static_cast<int>(std::thread::hardware_concurrency());
  int repeats = 5;
  app.add_option("model", model)->required()->check(CLI::IsMember(models));
  app.add_option("--threads", threads)->check(CLI::PositiveNumber);
  app.add_option("--repeats", repeats)->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  time_model(models.at(model), threads, repeats);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
