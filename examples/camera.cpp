// A `Predictor` in a host's own loop, without FFmpeg. Raw NV12 frames on standard input stand in for the camera.
#include <CLI/CLI.hpp>

#include "lockstep/io/text.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/models/c3d.hpp"
#include "lockstep/train/predictor.hpp"
#include "support/failure.hpp"

using namespace lockstep;

void show(std::string_view what, const Prediction& prediction) {
  const ClassProbability& best = prediction.classes[0];
  fmt::print("{} {:.2f}-{:.2f} s: {} {:.3f}\n", what, prediction.start, prediction.end, printable(best.name),
             best.probability);
  example::flush_output();
}

int main(int argc, char** argv) try {
  CLI::App app("Classifies raw NV12 frames from standard input as they come.");
  std::filesystem::path folder;
  PictureSize size;
  double fps = 25;
  app.add_option("DIR", folder, "The folder of a finished run of c3d --small")->required();
  app.add_option("WIDTH", size.width)->required()->check(CLI::Range(1, 8192));
  app.add_option("HEIGHT", size.height)->required()->check(CLI::Range(1, 8192));
  app.add_option("--fps", fps, "The camera's rate")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);

  Predictor predictor = Predictor::open<models::C3dSmall<Dynamic, Dynamic>>(folder);
  const Index bytes = size.pixels() + 2 * ceil_div(size.width, 2) * ceil_div(size.height, 2);
  std::vector<std::uint8_t> buffer(static_cast<std::size_t>(bytes));
  for (double number = 0;; ++number) {
    const std::size_t got = std::fread(buffer.data(), 1, buffer.size(), stdin);
    if (got == 0) break;
    if (got < buffer.size())
      throw Error("the input ends inside frame {}: is it {}x{} NV12?", number, size.width, size.height);
    const CameraFrame frame{
        .seconds = number / fps, .format = PixelFormat::nv12, .size = size, .pixels = buffer.data()};
    if (const auto prediction = predictor.push(frame)) show("window", *prediction);
  }
  show("overall", predictor.finish());
} catch (const std::exception& error) {
  return example::fail("camera", error);
}
