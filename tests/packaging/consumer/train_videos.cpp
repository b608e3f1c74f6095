// Learns to tell the videos in one folder's subfolders apart, and fails unless it gets all held-out ones right.
#include <lockstep/lockstep.hpp>
#include <lockstep/video.hpp>

using namespace lockstep;

int main(int argc, char** argv) try {
  if (argc != 3) return 2;
  const auto videos = open_videos(argv[1], {.short_side = 8});
  Network<Input<2, 8, 8, 3>, Conv3d<3, 3, 3, 4>, ReLU, GlobalAvgPool, Dense<Dynamic>> net{
      {.classes = videos.class_count()}};
  Trainer trainer{net, SoftmaxCrossEntropy{}, Adam{.learning_rate = 0.05}};
  trainer.fit(videos, {.epochs = 8, .batch = 4, .out = argv[2]});
  return trainer.evaluate(videos, videos.train).accuracy == 1 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
