// Hands any bytes to the readers of weights, checkpoints, run descriptions and lists. They may throw only `Error`.
#pragma once

#include "lockstep/data/layouts/open_data_set.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/train/video_task.hpp"
#include "support/scratch_folder.hpp"

namespace lockstep::test {

class Readers {
 public:
  static constexpr std::array files{"weights",   "checkpoint",          "run.json",        "data.csv",
                                    "train.txt", "ucf/trainlist01.txt", "ucf/classInd.txt"};

  /// Whether the bytes were accepted as `files[kind]`.
  bool read(std::size_t kind, std::string_view bytes) {
    const std::filesystem::path path = folder_ / std::to_string(kind) / files.at(kind), parent = path.parent_path();
    if (create_directories(parent)) {  // what the lists need beside them
      std::ofstream(parent / "label.txt") << "cat\ndog\n";
      for (std::size_t list = 5; kind >= 5 && list < 7; ++list)
        std::ofstream(parent / ".." / files[list]) << sample(list);
      if (kind >= 5) std::ofstream(parent / "testlist01.txt") << "b/v_b_g02_c01.avi\n";
    }
    remove(path);  // some file systems sync a file that is overwritten
    std::ofstream(path, std::ios::binary) << bytes;
    try {
      if (kind == 0) net_.load(path);
      if (kind == 1) trainer_.load_checkpoint(path);
      if (kind == 2) ClipSettings::read(read_run(parent).settings);
      if (kind < 3) return true;
      detail::Listing listing = detail::list_videos(parent, 1);  // it opens no video
      detail::choose_videos(listing, {});
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  /// A good file of that kind.
  std::string sample(std::size_t kind) {
    if (kind == 0) net_.save(folder_ / "sample");
    if (kind == 1) trainer_.save_checkpoint(folder_ / "sample");
    if (kind < 2) return contents(folder_ / "sample");
    return std::array{
        R"({"lockstep_run":1,"network":[{"name":"0","kind":"Dense","output":[-1,2]}],"data":{"classes":["a","b"],
            "frames":4,"width":8,"height":8,"fps":12.5,"stride":0,"folder_fps":25,"short_side":0,"stretch_width":0,
            "stretch_height":0,"random_crop":1,"flip":1,"mean":[0.4,0.4,0.4],"deviation":[1,1,1],"standardise_frames":0}})",
        "path,label,split\n\"a, 1.mp4\",cat,train\nb.mp4,dog,train\nc.mp4,dog,test\n", "a 0 12\nb 1 30\nc 1 9\n",
        "a/v_a_g01_c01.avi 1\r\nb/v_b_g01_c01.avi 2\r\n", "1 a\r\n2 b\r\n"}
        .at(kind - 2);
  }

 private:
  using Net = Network<Input<2, 2, 1>, Conv2d<2, 2, 2>, BatchNorm>;

  ScratchFolder folder_;
  Net net_;
  Trainer<Net> trainer_{net_, SoftmaxCrossEntropy{}, Adam{}, CpuDevice{.threads = 1}};
};

}  // namespace lockstep::test
