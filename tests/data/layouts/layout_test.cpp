// The layouts of data sets, on folders of frames, in a unit that has its own stb_image after lockstep's.
#include <set>

#include "data/layouts/accounting_cases.hpp"
#include "data/layouts/published_cases.hpp"
#include "data/layouts/split_cases.hpp"

#define STB_IMAGE_STATIC
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_BMP
#pragma GCC diagnostic ignored "-Wunused-function"
#include <stb/stb_image.h>

using namespace lockstep;
using namespace lockstep::test;

TEST_CASE_FIXTURE(ScratchDirectory,
                  "class folders under train, val and test are read, without hidden and stray files") {
  write_clips({"Train/jump/a", "Train/class 10/b", "Train/class 9/2024/c", "valid/jump/d", "TEST/class 9/e",
               "Train/.ipynb_checkpoints/f", "Train/__MACOSX/jump/g", "Train/jump/.h"});
  for (const char* stray : {"Train/jump/._a.mp4", "Train/jump/notes.txt", "Train/README.md", "scores.csv"}) {
    write_file(fs::path("data") / stray, "stray");
  }
  CHECK(listed() == "c=class 9 b=class 10 a=jump |d=jump |e=class 9 |");
  CHECK(open_frame_folders("data").class_names == std::vector<std::string>{"class 9", "class 10", "jump"});
  fs::copy("data", "moved", fs::copy_options::recursive);
  CHECK(open_frame_folders("moved").fingerprint() == open_frame_folders("data").fingerprint());
  CHECK(open_frame_folders("moved", {.limit = 2}).fingerprint() != open_frame_folders("data").fingerprint());
  write_clips({"TEST/jumps/i"});
  check_refused([] { listed(); }, {"jumps/i", "has no training videos"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "a seeded split is stratified and keeps groups together") {
  for (const auto& [name, groups] : {std::pair{"Bowl", 10}, {"Dive", 20}}) {
    for (int i = 0; i < 2 * groups; ++i) write_clips({fmt::format("{0}/v_{0}_g{1:02}_c{2:02}", name, i / 2, i % 2)});
  }
  const Videos videos = open_frame_folders("data", {.validation_fraction = 0.25});
  std::set<std::string> groups;
  for (const auto& [set, bowls] : {std::pair{&videos.train, 12}, {&videos.validation, 4}, {&videos.test, 4}}) {
    REQUIRE(set->size() == 3 * bowls);
    for (Index i = 0; i < set->size(); ++i) {
      CHECK(set->label(i) == (i < bowls ? 0 : 1));
      CHECK(groups.insert(set->name(i).substr(0, set->name(i).size() - 4)).second == (i % 2 == 0));
    }
  }
  CHECK(listed() == listed("data/"));
  check_refused([] { listed("."); }, {"data would be the only class"});
  CHECK(listed() != listed("data", {.split_seed = 1}));
  CHECK(listed("data", {.limit = 3, .test_fraction = 0}) ==
        "v_Bowl_g00_c00=Bowl v_Bowl_g00_c01=Bowl v_Dive_g00_c00=Dive |||");
}

TEST_CASE_FIXTURE(ScratchDirectory, "videos of one name in many folders are held out one by one, wherever they lie") {
  for (int i = 0; i < 20; ++i) write_clips({fmt::format("{}/take {}/rgb", i < 10 ? "sit" : "run", i)});
  fs::copy("data", "move", fs::copy_options::recursive);
  const Videos videos = open_frame_folders("data"), moved = open_frame_folders("move");
  REQUIRE(videos.summary().starts_with("2 classes: 16 training, 0 validation and 4 test videos\n"));
  for (Index i = 0; i < 4; ++i) CHECK(videos.test.name(i).substr(4) == moved.test.name(i).substr(4));
}

TEST_CASE_FIXTURE(ScratchDirectory, "a class named train is refused by its cause") {
  write_clips({"car/a", "train/b"});
  check_refused([] { listed(); }, {"train is taken for the training set", "CSV manifest"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "UCF101's lists give one split at a time") {
  write_clips({"UCF-101/Bowl/a", "UCF-101/Bowl/b c", "UCF-101/Dive/d", "UCF-101/Dive/e"});
  write_file("data/ucfTrainTestlist/classInd.txt", "2 Bowl\r\n1 Dive\r\n");
  write_file("data/ucfTrainTestlist/trainlist01.txt", "Bowl/a 2\r\nDive/d 1\r\n\r\n");
  write_file("data/ucfTrainTestlist/testlist01.txt", "Bowl/b c\r\nDive/e\r\n");
  write_file("data/ucfTrainTestlist/trainlist02.txt",
             "\xef\xbb\xbf"
             "Bowl\\b c\t2 \nDive/e");
  write_file("data/ucfTrainTestlist/TestList02.TXT", "Bowl/a\rDive/d");
  CHECK(listed() == "a=Bowl d=Dive ||b c=Bowl e=Dive |");
  CHECK(listed("data/UCF-101/") == listed());
  CHECK(open_frame_folders("data").train.label(0) == 1);
  CHECK(listed("data", {.split = 2}) == "b c=Bowl e=Dive ||a=Bowl d=Dive |");
  check_refused([] { listed("data", {.split = 3}); }, {"trainlist03.txt"});
  const fs::path list = "ucfTrainTestlist/trainlist01.txt";
  check_list_refused(list, "Bowl/a 2\n\nDive/d 3", {"trainlist01.txt, line 3", "label 3 is out of range"});
  check_list_refused(list, "Bowl/a 1", {"line 1", "gives Bowl the number 2"});
  check_list_refused(list, "Swim/a 1", {"line 1", "Swim/a"});
  check_list_refused(list, "Bowl/a 2\nBowl/b c 2\nDive/d 1", {"b c is in both the training and the test set"});
  check_list_refused("ucfTrainTestlist/classInd.txt", "1 Bowl\n1 Dive", {"classInd.txt, line 2"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "lists of FOLDER LABEL COUNT are read with their names and rate") {
  write_clips({"take 1", "été", "c"});
  write_file("data/label.txt", "sit down\r\nstand\r\n\r\n");
  write_file("data/fps.txt", "12.5\n");
  write_file("data/val.txt", fs::absolute("data/c/").string() + " 0 1");
  for (const char* list : {"take 1 1 1\nété 0 1\n", "\"take 1\"\t1\t1\r\n  ./été;0;1;\r\n"}) {
    write_file("data/train.txt", list);
    CHECK(listed() == "take 1=stand été=sit down |c=sit down ||");
  }
  CHECK(open_frame_folders("data").held_out().video(0)->info().timeline.seconds() == doctest::Approx(0.08));
  check_list_refused("train.txt", "été 2 1", {"été: label 2 is out of range"});
  check_list_refused("train.txt", "take 1 1 1\nété 0", {"line 2", "as many values after the path as on line 1"});
  check_list_refused("train.txt", "take 1 1 1\nété 0 5", {"été", "has 1 frames, but its list says 5"});
  check_list_refused("train.txt", std::string(70'000, 'x'), {"line 1", "limit of 65536 bytes"});
  check_list_refused("train.txt", "\xe9t\xe9 0 1", {"train.txt", "not UTF-8"});
  write_file("data/train.txt", "take 1 1 1\nété 0 1");
  check_list_refused("label.txt", "\n", {"label.txt", "empty"});
  check_list_refused("label.txt", "sit\nsit", {"label.txt, line 2", "twice"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "a manifest reads the same however it was saved") {
  write_clips({"in/é, 1", "in/b", "in/c"});
  for (const char* manifest : {
           "path,label,split\n\"in/é, 1\",\"say \"\"hi\"\"\",train\nin/b,run,train\nin/c,run,test",
           "\xef\xbb\xbfPATH;Label;Split;\r\nin/é, 1;\"say\u00a0\"\"hi\"\"\";Train;\r\n\r\nin\\b; run "
           ";TRAIN;\r\n;;;\r\nin/c;run;test;\r\n",
           "My clips\n\nSet\tnote\tClass\tFile name\ntrain\t\"two\nlines\"\t\"say \"\"hi\"\"\"\tin/é, "
           "1\ntrain\t\trun\tin/b\ntest\t\trun\tin/c\n",
       }) {
    write_file("data/Clips.CSV", manifest);
    CHECK(listed() == "é, 1=say \"hi\" b=run ||c=run |");
    CHECK(listed("data/Clips.CSV") == listed());
  }
  check_list_refused("Clips.CSV", "path,label\nin/é, 1,run", {"Clips.CSV, line 2", "quote a cell"});
  check_list_refused("Clips.CSV", "path,label\n\"in/b,run\nin/c,run", {"line 2", "never closed"});
  check_list_refused("Clips.CSV", "path,label\nin/b", {"line 2", "label", "missing"});
  check_list_refused("Clips.CSV", "path,label\nin/b,NaN", {"line 2", "label", "missing"});
  check_list_refused("Clips.CSV", "path,label,note\nin/b,run,\"Big\" dog\nin/c,run,7\"", {"line 2", "never closed"});
  check_list_refused("Clips.CSV", "path,notes\nin/b,run", {"Clips.CSV"});
  check_list_refused("Clips.CSV", "path,label,set\nin/b,run,spare", {"line 2", "spare"});
  check_list_refused("Clips.CSV", "path,label\nin/b,run\nin/c,Run", {"differ only in letter case"});
  write_file("data/Clips.CSV", "path,label,set\n\"in/e\u0301, 1\",x,train\nin/b,\u00e9,train\nin/c,e\u0301,test\n");
  CHECK(listed() == "é, 1=x b=é ||c=é |");
  check_list_refused("Clips.CSV", contents("data/Clips.CSV") + "in/b,x,train", {"in/b is labelled both"});
  check_list_refused("other.csv", "path,label\nin/b,run", {"Clips.CSV", "other.csv"});
  write_file("data/train.csv", "path,label\nin/b,run\n\"in/é, 1\",sit");
  write_file("data/test.csv", "label,path\nrun,in/c");
  check_data_refused({"Clips.CSV, other.csv may hold"});
  write_file("data/.lockstepignore", "*.CSV\nother.*");
  CHECK(listed() == "b=run é, 1=sit ||c=run |");
  fs::create_directory_symlink("b", "data/in/link");
  check_list_refused("test.csv", "path,label\nin/c,run\nin/link,run",
                     {"link", "in/b", "both the training and the test set"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "damaged lists end in a data set or an Error") {
  constexpr std::string_view letters = "\"\",,;\t \r\n-019a\xff";
  for (const auto& [name, clean] : {std::pair{"clips.csv", "path,label,group\n\"Bowl/a\",x,1\nDive/b,y,2\n"},
                                    {"train.txt", "Bowl/a 0 1\nDive/b 1 1\n"},
                                    {"train.json", R"([{"id":"a","template":"x"},{"id":"b","template":"y"}])"},
                                    {"Bowl_test_split1.txt", "a 1\n"}}) {
    fs::remove_all("data");
    write_clips({"Bowl/a", "Dive/b"});
    if (says(name, "split")) write_file("data/Dive_test_split1.txt", "b 1");
    Index refused = 0;
    for (Index seed = 0; seed < 200; ++seed) {
      const Random random = Random(1).fork(seed);
      std::string text = clean;
      for (Index i = 0; i <= seed % 4; ++i) {
        const auto draw = [&](Index which, std::size_t bound) { return random.fork(which).bits(i) % bound; };
        text.replace(draw(0, text.size() + 1), draw(1, 3), draw(2, 3), letters[draw(3, letters.size())]);
      }
      write_file(fs::path("data") / name, text);
      try {
        const Videos videos = open_frame_folders("data");
        CHECK(!videos.train.empty());
      } catch (const Error&) {
        ++refused;
      }
    }
    write_file(fs::path("data") / name, clean);
    CHECK(refused > 0);
    CHECK(open_frame_folders("data").class_count() == 2);
  }
}

TEST_CASE_FIXTURE(ScratchDirectory, "all unreadable videos are listed at once, or skipped and counted") {
  write_clips({"train/x/a", "train/x/b", "train/y/f", "test/x/c", "test/x/d"});
  fs::resize_file("data/train/x/b/1.png", 30);
  write_file("data/test/x/c/1.png", "");
  write_file("data/test/x/e.mp4", "");
  check_refused([] { listed(); }, {"3 of the 6", "x/b: 1.png: truncated", "x/c: 1.png: the file is empty", "e.mp4"});
  CHECK(open_frame_folders("data", {.skip_unreadable = true})
            .summary()
            .starts_with("2 classes: 2 training, 0 validation and 1 test videos; 3 skipped as unreadable\n"));
  check_refused([] { listed("gone"); }, {"gone: no such folder"});
  check_refused([] { listed("data/train/x/a"); }, {"x/a", "no videos"});
  check_refused([] { listed("data", {.split = 2}); }, {"split 2", "UCF101"});
}

TEST_CASE("the host's stb_image keeps its own choice of formats") {
  const std::string png = png_file(card(0));
  int ignored = 0;
  CHECK(stbi_info_from_memory(reinterpret_cast<const stbi_uc*>(png.data()), static_cast<int>(png.size()), &ignored,
                              &ignored, &ignored) == 0);
}
