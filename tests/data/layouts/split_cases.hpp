// The automatic split, what must stay in one set, and the summary.
#pragma once

#include <set>

#include "data/layouts/listed.hpp"

namespace lockstep::test {

/// Two classes, each with the videos 1 to 10.
struct TenEach : ScratchDirectory {
  TenEach() {
    for (int i = 1; i <= 10; ++i) write_videos({fmt::format("a/{}.mp4", i), fmt::format("b/{}.mp4", i)});
  }

  static std::string held_out(const VideoOptions& options = {}) {
    const std::string text = listed("data", options);
    return text.substr(text.find('|'));
  }

  /// Lists them backwards. `cells(label, number)` gives the rest of each row.
  static void write_manifest(const std::string& columns, auto cells) {
    std::string text = "path,label," + columns + '\n';
    for (const char label : {'a', 'b'}) {
      for (int i = 10; i >= 1; --i) text += fmt::format("{0}/{1}.mp4,{0},{2}\n", label, i, cells(label, i));
    }
    write_file("data/all.csv", text);
  }
};

TEST_CASE_FIXTURE(TenEach, "a contiguous stretch of each class is held out, and the seed moves it") {
  CHECK(held_out() == "||9=a 10=a 9=b 10=b |");
  CHECK(held_out({.validation_fraction = 0.125}) == "|8=a 8=b |9=a 10=a 9=b 10=b |");
  CHECK(held_out({.split_seed = 1}) == "||4=a 5=a 4=b 5=b |");
  CHECK(held_out({.split_seed = 2}) == "||7=a 8=a 7=b 8=b |");
  for (std::uint64_t seed = 0; seed < 30; ++seed) CHECK(opened("data", {.split_seed = seed}).test.size() == 4);
  write_manifest("note", [](char, int) { return ""; });
  CHECK(held_out() == "||10=a 9=a 10=b 9=b |");
}

TEST_CASE_FIXTURE(TenEach, "a group stays in one set, across classes too") {
  const auto person = [](char label, int i) { return (label == 'a' ? i - 1 : 10 - i) % 5; };
  for (const char* column : {"group", "Subject ID"}) {
    write_manifest(column, person);
    CHECK(held_out() == "||10=a 5=a 6=b 1=b |");
  }
  const auto parted = [](char /*label*/, int i) { return i > 9 ? "ann,test" : "ann,train"; };
  write_manifest("subject,split", parted);
  CHECK(held_out() == "||10=a 10=b |");
  write_manifest("group,split", parted);
  check_data_refused({"a/9.mp4 is in the training set, but shares the group \"ann\" with data/a/10.mp4"});
}

TEST_CASE_FIXTURE(TenEach, "equal contents stay in one set, but equal samples of them do not count") {
  fs::copy_file("data/a/1.mp4", "data/a/10.mp4", fs::copy_options::overwrite_existing);
  CHECK(held_out() == "||8=a 9=a 9=b 10=b |");
  write_manifest("split", [](char, int i) { return i > 9 ? "test" : "train"; });
  check_data_refused({"a/1.mp4 is in the training set, but is a copy of data/a/10.mp4"});

  std::string bytes(3 << 20, 'x');
  write_file("data/a/1.mp4", bytes);
  bytes[(2 << 20) - 100'000] = 'y';
  write_file("data/a/10.mp4", bytes);
  REQUIRE(detail::content_digest(fs::path("data/a/1.mp4")) == detail::content_digest(fs::path("data/a/10.mp4")));
  CHECK(held_out() == "||10=a 10=b |");
}

TEST_CASE_FIXTURE(TenEach, "a video and its own frames stay in one set") {
  write_clips({"a/9"});
  CHECK(held_out() == "||9=a 9=a 10=a 9=b 10=b |");
}

TEST_CASE_FIXTURE(ScratchDirectory, "folders that part copies of frames, or a recording, are refused") {
  write_clips({"train/a/v_g01_c01", "train/b/x", "test/b/v_g01_c01"}, 2);
  CHECK(opened().test.size() == 1);
  fs::copy("data/train/b/x", "data/test/b/y");
  check_data_refused({"test/b/y", "train/b/x", "is a copy of"});
  fs::remove_all("data/test/b/y");
  write_clips({"test/a/v_g01_c02"});
  check_data_refused({"v_g01_c02", "v_g01_c01", "the recording v_g01"});
}

TEST_CASE_FIXTURE(TenEach, "videos that become unreadable leave the split as it was") {
  for (const char* name : {"data/a/1.mp4", "data/a/10.mp4"}) write_file(name, "");
  for (const char* name : {"data/b/1.mp4", "data/b/9.mp4"}) {
    fs::remove(name);
    write_file(fs::path(name) / "1.png", "the same damage");
  }
  CHECK(held_out({.skip_unreadable = true}) == "||9=a 10=b |");
  const SkippedVideo last = opened("data", {.skip_unreadable = true}).skipped.at(3);
  CHECK((last.name == "data/b/9.mp4" && last.subset == Subset::test && last.label == 1));
}

TEST_CASE_FIXTURE(TenEach, "the summary names the classes, the split, what was skipped and the padding") {
  write_file("data/b/1.mp4", "");
  CHECK(opened("data", {.skip_unreadable = true}).summary(4) ==
        "2 classes: 15 training, 0 validation and 4 test videos; 1 skipped as unreadable\n"
        "  training  validation    test  class\n"
        "         8           0       2  a\n"
        "         7           0       2  b\n"
        "  split: the test set is a stretch of 20% of each class in name order (split_seed 0)\n"
        "  skipped from the training set: data/b/1.mp4: the file is empty\n"
        "  padding: 75.0% of training clips of 4 frames; 15 videos are shorter and repeat their last frame");
}

TEST_CASE_FIXTURE(TenEach, "the summary of 10,000 classes fits on a screen, and has no control characters") {
  Videos videos{.class_names = detail::numbered_classes(10'000)};
  videos.class_names[0] = "two\nlines";
  const auto video = open_any("data/a/1.mp4", {});
  for (int i = 0; i <= 10'000; ++i) videos.train.add(video, i == 777 || i == 10'000 ? 5000 : i);
  const std::string summary = videos.summary(1);
  CHECK(std::ranges::count(summary, '\n') == 15);
  CHECK(says(summary, "0           0       0  777 (the smallest)"));
  CHECK(says(summary, "3           0       0  5000 (the largest)"));
  CHECK(says(summary, "padding: none"));
}

}  // namespace lockstep::test
