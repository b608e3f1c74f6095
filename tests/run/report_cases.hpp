// Scores, progress lines, TensorBoard's records, and users' names in them.
#pragma once

#include <protozero/pbf_reader.hpp>

#include "lockstep/io/event_file.hpp"
#include "lockstep/io/text.hpp"
#include "lockstep/train/video_votes.hpp"
#include "run/fixtures.hpp"

namespace lockstep::test {

TEST_CASE("a confusion matrix gives scikit-learn's scores") {
  ConfusionMatrix matrix({"a", "b", "never predicted", "never true", "absent"});
  const std::array truths{0, 0, 0, 0, 1, 1, 1, 2, 2}, predictions{0, 0, 0, 1, 1, 1, 3, 0, 1};
  for (std::size_t i = 0; i < truths.size(); ++i) matrix.add(truths[i], predictions[i]);
  CHECK(matrix.accuracy() == doctest::Approx(5.0 / 9));
  CHECK(matrix.scores(1).precision == doctest::Approx(0.5));
  CHECK(matrix.scores(1).recall == doctest::Approx(2.0 / 3));
  CHECK(matrix.macro().precision == doctest::Approx(0.3125));
  CHECK(matrix.macro().recall == doctest::Approx(0.354167));
  CHECK(matrix.macro().f1 == doctest::Approx(0.330357));
  CHECK(matrix.macro().iou == doctest::Approx(0.25));
  CHECK(matrix.text().find("\n    1 0 2 0 1 0\n") != std::string::npos);
  CHECK_THROWS_AS(matrix.add(0, 5), Error);
}

TEST_CASE_FIXTURE(MovingSquares, "a video is scored by its clips' mean probabilities") {
  VideoSet set;
  for (const int label : {0, 5}) set.add(videos.test.video(0), label);
  detail::VideoVotes votes(set, {"0", "1", "2", "3", "4", "5"});
  votes.add_clip(0, std::array<float, 6>{9, 0, 0, 0, 0, 0}.data());
  votes.add_clip(0, std::array<float, 6>{0, 0.1F, 0, 0, 0, 0}.data());
  votes.add_clip(0, std::array<float, 6>{-1, 0.1F, 0, 0, 0, 0}.data());
  votes.add_clip(1, std::array<float, 6>{}.data());  // a tie favours no label
  const Evaluation scores = votes.result();
  CHECK(scores.accuracy == 0.5);
  CHECK(scores.numbers ==
        decltype(scores.numbers){{"top5_accuracy", 0.5}, {"clip_accuracy", 0.25}, {"clip_top5_accuracy", 0.5}});
}

TEST_CASE("an empty list reads as either kind") {
  const Settings read{{"empty", std::vector<std::string>{}}, {"names", std::vector<std::string>{"a"}}};
  CHECK(read.numbers("empty").empty());
  CHECK_THROWS_AS(read.numbers("names"), Error);
}

TEST_CASE("names stay text") {
  CHECK(printable("a\x1b[2J\n\xc2\x9b\x9b") == R"(a\x1b[2J\x0a\xc2\x9b\x9b)");
  CHECK(printable("Ünï—cödé 動画") == "Ünï—cödé 動画");
  CHECK(csv_field(" =1+1") == R"("' =1+1")");
  CHECK(csv_field("a,\"b\"") == R"("a,""b""")");
}

TEST_CASE_FIXTURE(Runs, "a run resumes with names that are not UTF-8, and shows plain lines off a terminal") {
  videos.class_names = {"caf\xe9", "\x1b[31m"};
  options.progress = std::fopen((folder / "log").c_str(), "w");
  for (const int epochs : {1, 2}) options.epochs = epochs, fit();
  std::fclose(options.progress);
  const std::string log = contents(folder / "log");
  CHECK(log.find("resuming after step 5 of 10\nepoch 2/2 [##########] loss") != std::string::npos);
  CHECK((log + contents(options.out / "confusion.txt")).find_first_of("\r\x1b") == std::string::npos);
  CHECK(metrics()["classes"][1]["name"] == "\x1b[31m");
}

/// Each tag's steps, as TensorBoard keeps them.
inline std::map<std::string, std::vector<Index>> logged_steps(const Runs& runs) {
  std::map<std::string, std::vector<Index>> steps;
  for (const auto& [path, bytes] : runs.files()) {
    if (!path.filename().string().starts_with("events.out.tfevents")) continue;
    std::string_view rest = bytes;
    const auto take = [&](std::size_t size) {
      const std::string_view part = rest.substr(0, size);
      const std::uint32_t checksum = detail::masked_crc(part);
      REQUIRE(rest.substr(size, 4) == std::string_view(reinterpret_cast<const char*>(&checksum), 4));
      rest.remove_prefix(size + 4);
      return part;
    };
    while (!rest.empty()) {
      std::uint64_t length = 0;
      std::memcpy(&length, take(8).data(), 8);
      const std::string_view record = take(length);
      protozero::pbf_reader event(record.data(), record.size());
      REQUIRE(event.next(2));
      const Index step = event.get_int64();
      REQUIRE(event.next());
      const auto field = event.tag();
      if (field == 7) {
        for (auto& curve : steps) std::erase_if(curve.second, [&](Index old) { return old >= step; });
      }
      for (auto summary = event.get_message(); field == 5 && summary.next(1);) {
        if (auto value = summary.get_message(); value.next(1)) steps[value.get_string()].push_back(step);
      }
    }
  }
  return steps;
}

TEST_CASE_FIXTURE(Runs, "a resumed run draws one curve") {
  CHECK(detail::masked_crc("123456789") == std::rotr(0xe3069283U, 15) + 0xa282ead8);  // CRC-32C's check value
  options.checkpoints.every_steps = 7;
  EachStep crash([](RunState& run) {
    if (run.step == 12) throw Error("a crash");
  });
  options.callbacks = {&crash};
  CHECK_THROWS_AS(fit(), Error);
  options.callbacks.clear();
  fit();
  auto steps = logged_steps(*this);
  std::vector<Index> all(20);
  std::iota(all.begin(), all.end(), 1);
  for (const char* tag : {"loss/total", "loss/regularisation", "train/learning_rate"}) CHECK(steps[tag] == all);
  CHECK(steps["validation/accuracy"] == std::vector<Index>{5, 10, 15, 20});
  for (const char* tag : {"weights/0.weight", "gradients/0.weight", "activations/3",
                          "class, prediction and augmented clip", "test/confusion"}) {
    CHECK_MESSAGE(std::ranges::count(steps[tag], 20) == 1, std::string(tag));
  }
}

}  // namespace lockstep::test
