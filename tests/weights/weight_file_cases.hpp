// What a weights file must be, and the normalisation that it carries.
#pragma once

#include "lockstep/io/safetensors.hpp"
#include "run/fixtures.hpp"

namespace lockstep::test {

/// Two clips of noise, whose frames differ in brightness.
struct ByteClips {
  static constexpr PictureSize size{12, 12};
  Tensor<std::uint8_t, Dynamic, 4, 12, 12, 3> bytes{2};

  ByteClips() {
    for (Index i = 0; std::uint8_t & byte : bytes) {
      byte = static_cast<std::uint8_t>(Random(5).below(i, 30 * (1 + i / size.bytes())));
      ++i;
    }
  }

  /// Normalised as a loader would.
  Tensor<float, Dynamic, 4, 12, 12, 3> floats(const Normalisation& normalisation) const {
    const std::vector<Affine> affines = clip_affines({bytes.begin(), bytes.end()}, size, normalisation);
    Tensor<float, Dynamic, 4, 12, 12, 3> result(2);
    for (Index i = 0; i < bytes.size(); ++i) {
      const Affine& affine = affines.data()[(normalisation.per_frame ? i / size.bytes() * 3 : 0) + i % 3];
      result[i] = static_cast<float>(bytes[i]) * affine.scale + affine.shift;
    }
    return result;
  }
};

inline void check_near(const auto& actual, const auto& expected) {
  for (Index i = 0; i < expected.size(); ++i) CHECK(actual[i] == doctest::Approx(expected[i]).epsilon(1e-4));
}

TEST_CASE_FIXTURE(Runs, "plain bytes get the run's normalisation, after fit and from any of its files") {
  Normalisation& normalisation = videos.options.normalisation;
  SUBCASE("fixed") { normalisation = {{0.1F, 0.3F, 0.6F}, {0.2F, 0.4F, 0.1F}}; }
  SUBCASE("for each frame") { normalisation = {.per_frame = true}; }
  const ByteClips clips;
  const auto floats = clips.floats(normalisation);
  Classifier net{{.classes = 2}};
  Trainer trainer{net, SoftmaxCrossEntropy{}, optimizer(), one_thread};
  trainer.fit(videos, options);
  check_near(net(clips.bytes), net(floats));
  check_near(trainer.predict(clips.bytes), net(floats));

  net.save(folder / "saved");
  for (const Path& file : {folder / "saved", options.out / "model.safetensors", checkpoint(20)}) {
    copy_file(file, folder / "alone", std::filesystem::copy_options::overwrite_existing);
    const auto first_loss = [&](const auto& batch) {
      Classifier loaded{{.classes = 2}};
      auto replicas = Parallel<ThreadAllReduce, 2>::wrap(loaded, SoftmaxCrossEntropy{}, SGD{});
      loaded.load(folder / "alone");
      CHECK(loaded.normalisation() == normalisation);
      check_near(loaded(clips.bytes), loaded(floats));
      return static_cast<float>(replicas.step(batch, Tensor<int, Dynamic>(2)));
    };
    CHECK(first_loss(clips.bytes) == doctest::Approx(first_loss(floats)).epsilon(1e-4));
  }
}

TEST_CASE("the normalisation is loaded with the first layer, and only with it") {
  const ScratchFolder folder;
  const Normalisation own{.per_frame = true};
  Classifier net{{.classes = 2}}, other{{.classes = 2}};
  net.save(folder / "plain");
  net.set_normalisation(own);
  net.save(folder / "normalised");

  other.load(folder / "normalised", {.only = {"5"}});
  CHECK(!other.normalisation());
  other.load(folder / "normalised", {.skip = {"5"}});
  CHECK(other.normalisation() == own);
  other.load(folder / "plain", {.only = {"5"}});
  CHECK(other.normalisation() == own);
  other.load(folder / "plain");
  const ByteClips clips;
  check_near(other(clips.bytes), other(clips.floats({{0, 0, 0}, {1, 1, 1}})));
}

TEST_CASE("a safetensors file's tensors cover its data exactly, and a counter may be int32") {
  const ScratchFolder folder;
  const auto open = [&](int second_begins, std::size_t data_bytes) {
    const std::string index = fmt::format(R"({{"a":{{"dtype":"I32","shape":[],"data_offsets":[0,4]}},
        "empty":{{"dtype":"F32","shape":[0],"data_offsets":[0,0]}},
        "b":{{"dtype":"F32","shape":[1],"data_offsets":[{},{}]}}}})",
                                          second_begins, second_begins + 4);
    const auto length = std::bit_cast<std::array<char, 8>>(std::uint64_t{index.size()});
    write_file(folder / "file", std::string(length.data(), 8) + index + '\7' + std::string(data_bytes - 1, '\0'));
    return safetensors::Reader(folder / "file");
  };
  CHECK(open(4, 8).read("a") == std::vector<float>{7});
  CHECK_THROWS_WITH_AS(open(8, 12), Contains("a hole of 4 bytes lies before tensor b"), Error);
  CHECK_THROWS_WITH_AS(open(2, 6), Contains("tensor b overlaps tensor a"), Error);
  CHECK_THROWS_WITH_AS(open(4, 11), Contains("3 bytes follow its last tensor"), Error);
}

}  // namespace lockstep::test
