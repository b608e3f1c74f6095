// Hands any bytes to the readers of weights, checkpoints, run descriptions and lists. They may throw only `Error`.
#pragma once

#include "lockstep/data/layouts/mask_lists.hpp"
#include "lockstep/data/layouts/question_lists.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/train/video_task.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {

class Readers {
 public:
  /// Each folder is a data set of its own.
  static constexpr std::array files{"weights",
                                    "checkpoint",
                                    "run.json",
                                    "manifest/data.csv",
                                    "lists/train.txt",
                                    "lists/label.txt",
                                    "lists/fps.txt",
                                    "ucf/trainlist01.txt",
                                    "ucf/classInd.txt",
                                    "masks/train.txt",
                                    "masks/palette.txt",
                                    "questions/questions.csv",
                                    "frames/a.labels",
                                    "hmdb51/a_test_split1.txt",
                                    "something/train.json",
                                    "kinetics/train.csv"};

  Readers() {
    for (const char* file : {"hmdb51/a/README", "hmdb51/b/README"}) write(file, "");
    write("hmdb51/b_test_split1.txt", "1.avi 1\n");
    for (std::size_t kind = 0; kind < files.size(); ++kind) write(files[kind], sample(kind));
    write("ucf/testlist01.txt", "b/v_b_g02_c01.avi\n");
  }

  /// Whether the bytes were accepted as `files[kind]`, among good files.
  bool read(std::size_t kind, std::string_view bytes) {
    write(files.at(kind), bytes);
    bool accepted = true;
    try {
      open(folder_ / files[kind]);
    } catch (const Error&) {
      accepted = false;
    }
    if (kind >= first_text) write(files[kind], sample(kind));
    return accepted;
  }

  /// A good file of that kind.
  std::string sample(std::size_t kind) {
    if (kind == 0) net_.save(folder_ / "sample");
    if (kind == 1) trainer_.save_checkpoint(folder_ / "sample");
    if (kind < first_text) return contents(folder_ / "sample");
    return std::array{
        R"({"lockstep_run":1,"network_type":"0","training":{"optimizer":"SoftmaxCrossEntropy; SGD"},
            "network":[{"name":"0","kind":"Dense","inputs":[0],"output":[-1,2]}],"data":{"classes":["a","b"],
            "frames":4,"width":8,"height":8,"fps":12.5,"stride":0,"folder_fps":25,"short_side":0,"stretch_width":0,
            "stretch_height":0,"random_crop":1,"flip":1,"mean":[0.4,0.4,0.4],"deviation":[1,1,1],"standardise_frames":0}})",
        "path,label,split\n\"a, 1.mp4\",cat,train\nb.mp4,dog,train\nc.mp4,dog,test\n",
        "a 0 12\nb 1 30\nc 1 9\n",
        "cat\ndog\n",
        "12.5\n",
        "a/v_a_g01_c01.avi 1\r\nb/v_b_g01_c01.avi 2\r\n",
        "1 a\r\n2 b\r\n",
        "a 1.jpg a 1.png\n\"b.png\",\"masks/b.png\"\n",
        "0 0 255 sky\n9,8,7\n",
        "video,question,answer,type,set\na.mp4,\"Red, or “blue”?\",red,colour,train\nb.mp4,Why?,no,,test\n",
        "cat\n-\ndog\n",
        "1.avi 1\n2.avi 2\n3.avi 0\n",
        R"([{"id":"1","template":"Lifting [it]"},{"id":"2","template":"Pushing [it]"}])",
        "label,youtube_id,time_start,time_end,group\ncat,a,0,10,1\ndog,b,5,15,2\n"}
        .at(kind - first_text);
  }

 private:
  using Net = Network<Input<2, 2, 1>, Conv2d<2, 2, 2>, BatchNorm>;
  static constexpr std::size_t first_text = 2;

  void write(const char* file, std::string_view bytes) const {
    const std::filesystem::path path = folder_ / file;
    create_directories(path.parent_path());
    remove(path);  // some file systems sync a file that is overwritten
    std::ofstream(path, std::ios::binary) << bytes;
  }

  /// It opens no video or image.
  void open(const std::filesystem::path& path) {
    const std::filesystem::path folder = path.parent_path(), name = path.filename();
    const auto is_readable = [](const std::filesystem::path& /*video*/) { return true; };
    if (name == "weights") {
      net_.load(path);
    } else if (name == "checkpoint") {
      trainer_.load_checkpoint(path);
    } else if (name == "run.json") {
      ClipSettings::read(read_run(folder).settings);
    } else if (folder.filename() == "masks") {
      detail::list_masked_images(folder, /*limit=*/1, is_readable);
      detail::read_palette(folder / "palette.txt");
    } else if (name == "questions.csv") {
      detail::list_questions(folder, {});
    } else if (name == "a.labels") {
      detail::read_frame_labels(folder / "a", 3, {"cat", "dog"});
    } else {
      detail::Listing listing = detail::list_videos(folder, {});
      detail::choose_videos(listing, {}, is_readable);
      detail::read_folder_fps(folder);
    }
  }

  ScratchFolder folder_;
  Net net_;
  Trainer<Net> trainer_{net_, SoftmaxCrossEntropy{}, Adam{}, CpuDevice{.threads = 1}};
};

}  // namespace lockstep::test
