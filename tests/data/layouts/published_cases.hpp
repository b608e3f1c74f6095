// Data sets in the forms in which they are published.
#pragma once

#include "data/layouts/listed.hpp"

namespace lockstep::test {

TEST_CASE_FIXTURE(ScratchDirectory, "sets are known by their usual names, wherever in the path they stand") {
  for (const auto& [train, val] : {std::pair{"videos_train/{}/{}.mp4", "videos_val/{}/{}.mp4"},
                                   {"TrainSet/{}/{}.mp4", "eval/{}/{}.mp4"},
                                   {"k400_train/{}/{}.mp4", "k400_dev/{}/{}.mp4"},
                                   {"{}/train/{}.mp4", "{}/valid/{}.mp4"}}) {
    fs::remove_all("data");
    const auto path = [](const char* form, const char* label, const char* name) {
      return fmt::format(fmt::runtime(form), label, name);
    };
    write_videos({path(train, "run", "a"), path(train, "sit", "b"), path(val, "run", "c")});
    CHECK(listed() == "a=run b=sit |c=run ||");
  }
  fs::remove_all("data");
  write_videos({"training dog/a.mp4", "testifying/b.mp4"});
  CHECK(listed() == "b=testifying a=training dog |||");
}

TEST_CASE_FIXTURE(ScratchDirectory, "a test set without labels is reported as skipped") {
  write_videos({"train/run/a.mp4", "train/sit/b.mp4", "val/sit/c.mp4", "test/d.mp4"});
  const auto check_skipped = [] {
    CHECK(listed() == "a=run b=sit |c=sit ||");
    CHECK(says(opened().summary(), "skipped: 1 videos of the test set, which have no labels, such as data/test/d.mp4"));
  };
  check_skipped();
  write_file("data/train.csv", "id,label\na,run\nb,sit");
  write_file("data/val.csv", "id,label\nc,sit");
  for (const char* test : {"id\nd", "id,label\nd,", "test/d.mp4"}) {
    write_file("data/test.csv", test);
    check_skipped();
  }
}

TEST_CASE_FIXTURE(ScratchDirectory, "the lists of SlowFast and mmaction2 are read") {
  write_videos({"videos_train/a 1.mp4", "videos_train/b.mp4", "videos_val/b.mp4"});
  write_file("data/lists/k400_val_list.txt", "b.mp4 1");
  for (const char* train : {"a 1.mp4 0\nb.mp4 1", "videos_train/a 1.mp4,0\n\"videos_train/b.mp4\",1,\n,\n"}) {
    write_file("data/lists/k400_train_list.txt", train);
    CHECK(listed() == "a 1=0 b=1 |b=1 ||");
  }
  CHECK(opened().validation.name(0) == "data/videos_val/b.mp4");

  fs::remove_all("data");
  write_clips({"raw/a", "raw/b", "raw/c"}, 2);
  write_file("data/label.txt", "x\ny\nz");
  write_file("data/train.txt", "raw/a 2 0\nraw/b 2 1");
  write_file("data/test.txt", "raw/c 2 1");
  CHECK(listed() == "a=x b=y ||c=y |");
  check_list_refused("test.txt", "raw/c 2 2", {"raw/c", "\"z\" has no training videos"});
  check_list_refused("train.txt", "raw/a 2\nraw/b 2", {"train.txt", "count the folders' frames"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "lists of paths alone take their classes from the folders") {
  write_videos({"run/a.mp4", "sit/b.mp4", "sit/c.mp4"});
  write_file("data/train.txt", "run/a.mp4\nsit/b.mp4");
  write_file("data/test.txt", "sit/c.mp4");
  CHECK(listed() == "a=run b=sit ||c=sit |");
  write_file("data/train.txt", "run/a.mp4 7\nsit/b.mp4 3");
  CHECK(listed() == "a=7 b=3 ||c=3 |");
}

TEST_CASE_FIXTURE(ScratchDirectory, "UCF101 is read with its detection lists and archives beside it") {
  write_videos({"UCF-101/Bowl/v_Bowl_g08_c01.avi", "UCF-101/Dive/v_Dive_g08_c01.avi", "UCF-101/Dive/v_Dive_g01_c01.avi",
                "UCF101.rar", "UCF101TrainTestSplits-RecognitionTask.zip"});
  for (const char* folder : {"data/ucfTrainTestlist/", "data/UCF101_Action_detection_splits/"}) {
    write_file(folder + std::string("classInd.txt"), "1 Bowl\n2 Dive");
    write_file(folder + std::string("trainlist01.txt"), "Bowl/v_Bowl_g08_c01.avi 1\nDive/v_Dive_g08_c01.avi 2");
    write_file(folder + std::string("testlist01.txt"), "Dive/v_Dive_g01_c01.avi");
  }
  CHECK(opened().split_source == "UCF101's split 1");
  check_list_refused("ucfTrainTestlist/vallist01.txt", "Dive/v_Dive_g01_c01.avi", {"vallist01.txt"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "HMDB51's lists give one split at a time") {
  write_videos({"videos/run/a.avi", "videos/run/b.avi", "videos/run/c.avi", "videos/sit_up/a.avi"});
  write_file("data/splits/run_test_split1.txt", "a.avi 1 \nb.avi 2 \nc.avi 0 \n");
  write_file("data/splits/run_test_split2.txt", "a.avi 2 \nb.avi 1 \nc.avi 1 \n");
  write_file("data/splits/sit_up_test_split1.txt", "a.avi 1 \n");
  write_file("data/splits/sit_up_test_split2.txt", "a.avi 1 \n");
  CHECK(listed() == "a=run a=sit_up ||b=run |");
  CHECK(says(opened().summary(), "skipped: 1 videos that this split does not use"));
  CHECK(listed("data", {.split = 2}) == "b=run c=run a=sit_up ||a=run |");
  check_refused([] { listed("data", {.split = 3}); }, {"CLASS_test_split3.txt"});
  check_list_refused("splits/run_test_split1.txt", "a.avi 3", {"line 1", "0, 1 or 2"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "Kinetics' tables name files that are already cut to their spans") {
  write_videos({"train/-a_000000_000010.mp4", "train/b_000107_000117.mp4", "val/c_000005_000015.mp4"});
  const std::string header = "label,youtube_id,time_start,time_end,split,is_cc\n";
  write_file("data/annotations/train.csv", header + "\"air drumming\",-a,0,10,train,0\nyoga,b,107,117,train,1\n");
  write_file("data/annotations/val.csv", header + "yoga,c,5.0,15,val,0\n");
  CHECK(listed() == "-a_000000_000010=air drumming b_000107_000117=yoga |c_000005_000015=yoga ||");
  fs::rename("data/val/c_000005_000015.mp4", "data/val/c.mp4");
  check_data_refused({"val/c.mp4 would be in no set", "c_000005_000015 is listed"});
}

TEST_CASE_FIXTURE(ScratchDirectory, "Something-Something's classes are its templates") {
  write_videos({"videos/1.webm", "videos/2.webm", "videos/3.webm", "videos/4.webm"});
  write_file("data/labels/labels.json", R"({"Lifting it": "1", "Pushing it": "0"})");
  write_file(
      "data/labels/train.json",
      R"([{"id": "1", "label": "lifting a cup", "template": "Lifting [it]"}, {"id": "2", "template": "Pushing [it]"}])");
  write_file("data/labels/validation.json", R"([{"id": "3", "template": "Lifting [it]"}])");
  write_file("data/labels/test.json", R"([{"id": "4"}])");
  CHECK(listed() == "1=Lifting it 2=Pushing it |3=Lifting it ||");
  CHECK(opened().train.label(0) == 1);
  write_file("data/labels/test-answers.csv", "4;Pushing it\n");
  CHECK(listed() == "1=Lifting it 2=Pushing it |3=Lifting it |4=Pushing it |");
  check_list_refused("labels/validation.json", R"([{"id": "3"}])", {"validation.json", "an id and a template"});
}

}  // namespace lockstep::test
