// finetune tells each of its backbones from a file.
#include "../../examples/support/backbones.hpp"

#include <doctest/doctest.h>

#include "lockstep/io/json.hpp"
#include "support/scratch_folder.hpp"

using namespace lockstep;
using doctest::Contains;

namespace {

/// Writes a file of zeros as a hole, which takes neither time nor room.
void write_zeros(const std::filesystem::path& path, std::span<const graph::Variable> variables,
                 const std::string& prefix) {
  detail::Json index;
  Index end = 0;
  for (const graph::Variable& variable : variables) {
    const Dims shape = stored_shape(variable);
    const Index begin = std::exchange(end, end + bytes_of<float>(shape.size()));
    index[prefix + variable.name] = {
        {"dtype", "F32"}, {"shape", std::vector(shape.begin(), shape.end())}, {"data_offsets", {begin, end}}};
  }
  const std::string text = index.dump();
  const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{text.size()});
  std::ofstream(path, std::ios::binary) << std::string_view(length.data(), 8) << text;
  resize_file(path, 8 + text.size() + static_cast<std::size_t>(end));
}

}  // namespace

TEST_CASE("each backbone is told from its file, and takes its own clips") {
  const test::ScratchFolder folder;
  for (const example::Backbone& backbone : example::backbones()) {
    CAPTURE(backbone.name);
    const graph::Graph graph = backbone.plain.unfrozen.build({.classes = 7, .inputs = {&backbone.clip, 1}});
    CHECK(graph.output().sample_shape() == Dims{7});
    write_zeros(folder / "weights", graph.variables, "model.");
    std::string found;
    for (const example::Backbone* each : example::backbones_of(folder / "weights")) found += each->name + " ";
    const bool has_twins = backbone.name.starts_with("x3d") && backbone.name != "x3d-l";
    CHECK(found == (has_twins ? "x3d-s x3d-xs x3d-m " : backbone.name + " "));
  }
}

TEST_CASE("a file that fits no backbone is compared with the nearest") {
  const test::ScratchFolder folder;
  const auto variables = example::backbones()[1].plain.frozen.build({.classes = 7}).variables;
  write_zeros(folder / "weights", std::span(variables).subspan(1), "");
  CHECK_THROWS_WITH_AS(example::backbones_of(folder / "weights"),
                       Contains("The nearest is resnet50:\n  it looks like torchvision's or timm's ResNet-50\n"
                                "  conv1.weight (64x3x7x7) is missing"),
                       Error);
  CHECK_THROWS_WITH_AS(example::backbones_of(folder / "weights", "x3d-m"), Contains("does not fit x3d-m"), Error);
}
