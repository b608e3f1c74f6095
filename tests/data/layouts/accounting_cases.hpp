// Whatever may hold videos, labels, spans or a split is read, or refused by name.
#pragma once

#include "data/layouts/listed.hpp"

namespace lockstep::test {

struct TwoClasses : ScratchDirectory {
  TwoClasses() { write_videos({"sit/sit1.mp4", "sit/sit2.mp4", "run/run1.mp4", "run/run2.mp4"}); }
  const std::string as_folders = "run1=run sit1=sit ||run2=run sit2=sit |";

  /// With one more column, whose cells are `cells`.
  static std::string manifest(const std::string& column, const std::array<const char*, 4>& cells) {
    return fmt::format(
        "path,label,{}\nrun/run1.mp4,run,{}\nrun/run2.mp4,run,{}\nsit/sit1.mp4,sit,{}\nsit/sit2.mp4,sit,{}", column,
        cells[0], cells[1], cells[2], cells[3]);
  }
};

TEST_CASE_FIXTURE(TwoClasses, "a file that may hold labels or a split is refused by name") {
  using namespace std::string_literals;
  for (const auto& [name, text] :
       std::map<std::string, std::string>{{"info.json", R"([{"video": "sit1", "what": "x"}])"},
                                          {"INFO.XLSX", "PK"},
                                          {"people.tsv", "person\tsplit\nann\ttest\n"},
                                          {"meta/deep/er/clips.xml", "<clip name='run2.mp4'/>"},
                                          {"bad.txt", "sit1\nrun2\n"},
                                          {"windows.txt",
                                           "\xff\xfes\0i\0t\0"
                                           "1\0"s},
                                          {"test.txt", "anything"},
                                          {"folds.dat", "1 2 3"},
                                          {"sit/sit1.info.json", "{}"},
                                          {"annotations/first.txt", "0 12"},
                                          {"keep.txt", "run\n"},
                                          {"sit/more.zip", "PK"},
                                          {"loose.MP4", "x"},
                                          {"loose.unknown", "\0\1"s},
                                          {"unlabelled/a.mp4", "x"}}) {
    const std::string file = name;
    CAPTURE(file);
    check_list_refused(name, text, {name, ".lockstepignore"});
    write_file("data/.lockstepignore", "# not data\r\n" + name + "\r\n");
    CHECK(listed() == as_folders);
    CHECK(says(opened().summary(), "skipped: 1 files or folders in .lockstepignore"));
    fs::remove("data/.lockstepignore");
    fs::remove("data/" + name);
  }
}

TEST_CASE_FIXTURE(TwoClasses, "documents, thumbnails, unpacked archives, runs and the cache are not data") {
  for (const auto& [name, text] :
       std::map<std::string, std::string>{{"README.txt", "sit1.mp4 is in the test split"},
                                          {"LICENSE", "All classes of use"},
                                          {"notes.txt", "Filmed in May.\nsit1.mp4 is dark.\nAsk Ann.\n"},
                                          {"about.json", R"({"version": 2})"},
                                          {"classes.txt", "sit\nrun\n"},
                                          {"SHA256SUMS", "00 sit/sit1.mp4"},
                                          {"make_splits.py", "print()"},
                                          {"sit.tar.gz", "x"},
                                          {"sit/sit1.jpg", "x"},
                                          {"docs/figure1.png", "x"},
                                          {"runs/first/run.json", "{}"},
                                          {"runs/first/confusion.csv", "class,sit"},
                                          {"cache/block", std::string(4, '\0')}}) {
    write_file("data/" + name, text);
  }
  fs::create_directory_symlink("..", "data/sit/up");
  CHECK(listed("data", {.cache = {.folder = "data/cache"}}) == as_folders);
  fs::remove_all("data/cache");
  check_list_refused("classes.txt", "sit\nrun\nfly", {"classes.txt names 3 classes"});
  check_list_refused("classes.txt", "sit\nfly", {"classes.txt lacks the class \"run\""});
}

TEST_CASE_FIXTURE(TwoClasses, "no class is dropped for the format of its files") {
  write_videos({"wave/a.QT", "wave/b.unheard"});
  CHECK(says(listed(), "a=wave ||run2=run sit2=sit b=wave"));
  write_file("data/jump/clip/1.heic", "x");
  check_data_refused({"jump/clip"});
  fs::remove_all("data/jump");
  write_clips({"stills"}, 2);
  check_data_refused({"stills would be in no set"});
}

TEST_CASE_FIXTURE(TwoClasses, "folders that may be the real classes or a set are refused") {
  write_videos({"sit/day 1/a.mp4", "sit/day 1/b.mp4", "run/day 1/c.mp4", "run/day 2/d.mp4", "sit/day 2/e.mp4"});
  CHECK(opened().class_count() == 2);
  write_videos({"sit/test/f.mp4"});
  check_data_refused({"sit/test/f.mp4 lies in a folder of the test set"});
  fs::remove_all("data");
  write_videos({"ann/sit/1.mp4", "ann/run/1.mp4", "bob/sit/1.mp4", "bob/run/1.mp4"});
  check_data_refused({"ann/run and ann/sit", "either level"});
  fs::remove_all("data");
  write_videos({"learn/0/a.mp4", "learn/0/b.mp4", "learn/1/c.mp4", "learn/1/d.mp4", "check/0/e.mp4", "check/1/f.mp4"});
  check_data_refused({"check/0 and check/1", "either level"});
  fs::remove_all("data");
  write_videos({"sit/a.mp4", "run/b.mp4", "videos/c.mp4"});
  check_data_refused({"videos/c.mp4 would be in no set"});
  fs::remove_all("data");
  write_videos({"train/sit/a.mp4", "train/run/b.mp4", "extra/sit/c.mp4"});
  check_data_refused({"extra/sit/c.mp4 would be in no set"});
}

TEST_CASE_FIXTURE(TwoClasses, "a list must name every video of its folder, unless it is given by its own path") {
  check_list_refused("train.csv", "path,label\nsit/sit1.mp4,sit\nrun/run1.mp4,run\nrun/gone.mp4,run",
                     {"run/run2.mp4, sit/sit2.mp4 would be in no set", "gone.mp4 is listed"});
  write_file("data/train.csv", "path,label\nsit/sit1.mp4,sit\nrun/run1.mp4,run");
  write_file("data/classes.txt", "sit\nrun\nfly");
  CHECK(listed("data/train.csv") == "sit1=sit run1=run |||");
  CHECK(says(opened("data/train.csv").summary(), "skipped: 2 videos that the list does not name"));
  write_file("data/val.csv", "path,label\nsit/sit2.mp4,sit\nrun/run2.mp4,run");
  check_refused([] { listed("data/train.csv"); }, {"val.csv beside it may hold a split"});
}

TEST_CASE_FIXTURE(TwoClasses, "a column that may hold spans, a split or other labels is refused by name") {
  check_list_refused("all.csv", manifest("Start (s)", {"0", "1", "2", "3"}), {"\"Start (s)\"", "spans"});
  check_list_refused("all.csv", manifest("t0,t1", {"0,1", "0:01,0:02", "2,2.5", "3,9"}), {"\"t0\"", "spans"});
  check_list_refused("all.csv", manifest("fold", {"0", "1", "0", "1"}), {"\"fold\"", "a split"});
  check_list_refused("all.csv", manifest("isTest", {"0", "1", "0", "1"}), {"\"isTest\"", "a split"});
  check_list_refused("all.csv", manifest("use", {"", "PublicTest", "", ""}), {"\"use\"", "a split"});
  check_list_refused("all.csv", manifest("label2", {"a", "b", "c", ""}), {"\"label2\"", "labels"});
  check_list_refused("all.csv", manifest("checked", {"run", "sit", "sit", ""}), {"\"checked\"", "labels"});
  for (const std::string& text :
       {manifest("note", {"5\" screen", "test", "7\" screen", ""}), manifest("class_id", {"0", "0", "1", "1"}),
        manifest("end", {"", "", "", ""}), manifest("subject", {"ann", "ann", "ann", "ann"}),
        manifest("height,width", {"3,4", "3,4", "3,4", "3,4"})}) {
    write_file("data/all.csv", text);
    CHECK(listed() == as_folders);
  }
  for (const char* column : {"partition", "Phase"}) {
    write_file("data/all.csv", manifest(column, {"dev", "Train", "testing", "train"}));
    CHECK(listed() == "run2=run sit2=sit |run1=run |sit1=sit |");
  }
}

TEST_CASE_FIXTURE(TwoClasses, "labels that are not one class for each video are refused") {
  const auto refused = [](const std::array<const char*, 4>& labels, std::string_view cause) {
    check_list_refused("train.txt",
                       fmt::format("run/run1.mp4 {}\nrun/run2.mp4 {}\nsit/sit1.mp4 {}\nsit/sit2.mp4 {}", labels[0],
                                   labels[1], labels[2], labels[3]),
                       {cause});
  };
  refused({"a", "a", "a", "a"}, "a would be the only class");
  refused({"a", "b", "a|b", "a"}, "\"a|b\" is a list of classes");
  refused({"0.5", "1", "2", "3"}, "0.5 is a measurement");
  refused({"1", "1.0", "2", "2"}, "how the number is written");
  refused({"été", "ÉTÉ", "a", "a"}, "letter case");
  refused({"sit down", "sit_down.", "a", "a"}, "punctuation");
  refused({"train", "test", "train", "test"}, "the labels name sets");
  refused({"a train", "a test", "b train", "b test"}, "line 1: expected VIDEO LABEL");
  refused({"0 9 1", "0 9 1", "0 9 2", "0 9 2"}, "line 1: expected VIDEO LABEL");
  write_file("data/label.txt", "a\nb");
  refused({"1", "1", "1", "1"}, "all training videos have the class \"b\"");
  check_list_refused("label.txt", "1 b\n0 a", {"label.txt", "not in their order"});
}

}  // namespace lockstep::test
