// lockstep as a guest: it borrows the host's memory, and leaves the host's state and streams alone.
#include <doctest/doctest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cfenv>
#include <clocale>
#include <csignal>
#include <limits>
#include <locale>

extern "C" {
#include <libavutil/log.h>
}

#include "lockstep/eigen.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/video.hpp"
#include "support/scratch_folder.hpp"

using namespace lockstep;

namespace {

std::string process_state() {
  std::string state;
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  for (int signal = 1; signal <= SIGSYS; ++signal) {
    struct sigaction action {};
    sigaction(signal, nullptr, &action);
    state += fmt::format("{}/{} ", reinterpret_cast<void*>(action.sa_handler), sigismember(&blocked, signal));
  }
  const mode_t mask = umask(0);
  umask(mask);
  const volatile float smallest = std::numeric_limits<float>::min();
  return state + fmt::format("locale {} {}, rounding {}, denormals {}, log {}, cores {} {}, mask {}, in {}",
                             std::setlocale(LC_ALL, nullptr), std::locale().name(), std::fegetround(), smallest / 2 > 0,
                             av_log_get_level(), usable_cores(), Eigen::nbThreads(), mask,
                             std::filesystem::current_path().string());
}

/// What `action` writes to standard output and standard error.
std::string printed_by(const std::filesystem::path& file, auto action) {
  std::fflush(nullptr);
  const int out = dup(1), error = dup(2);
  std::FILE* log = std::fopen(file.c_str(), "w");
  dup2(fileno(log), 1);
  dup2(fileno(log), 2);
  try {
    action();
  } catch (const std::exception& failure) {
    std::puts(failure.what());
  }
  std::fflush(nullptr);
  dup2(out, 1);
  dup2(error, 2);
  close(out);
  close(error);
  std::fclose(log);
  return test::contents(file);
}

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
  char do_thousands_sep() const override { return '.'; }
  std::string do_grouping() const override { return "\1"; }
};

}  // namespace

TEST_CASE("a whole run changes none of the host's state, prints nothing, and ignores the host's locale") {
  const test::ScratchFolder folder;
  std::string command = "ffmpeg -v error -f lavfi -i testsrc=32x32:d=0.4";
  for (const char* name : {"train/a/1.mp4", "train/b/2.avi", "test/a/3.avi", "test/b/4.mp4"}) {
    const std::filesystem::path path = folder / "videos" / name;
    std::filesystem::create_directories(path.parent_path());
    command += fmt::format(" -vf noise=alls=30:all_seed={} -c:v mpeg4 '{}'", command.size(), path.string());
  }
  REQUIRE(std::system(command.c_str()) == 0);

  av_log_set_level(AV_LOG_WARNING);
  std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  const std::string before = process_state();
  FitResult result;
  const std::string printed = printed_by(folder / "printed", [&] {
    const Videos videos = open_videos(folder / "videos", {.fps = 12.5, .short_side = 8});
    Network<Input<2, 8, 8, 3>, Conv3d<3, 3, 3, 4>, ReLU, GlobalAvgPool, Dense<2>> net;
    Trainer trainer{net, SoftmaxCrossEntropy{}, Adam{}, CpuDevice{.threads = 2}};
    result = trainer.fit(videos, {.epochs = 12, .batch = 2, .out = folder / "run", .progress = nullptr});
    net.load(folder / "run" / "model.safetensors");
    net(Tensor<float, Dynamic, 2, 8, 8, 3>(1));
  });
  CHECK(process_state() == before);
  std::locale::global(std::locale::classic());
  CHECK(printed.empty());
  CHECK(result.held_out.samples == 2);
  CHECK(test::contents(folder / "run" / "metrics.json").find("\"steps\": 12") != std::string::npos);
}

TEST_CASE("a view borrows a span or a matrix, and a matrix borrows a tensor") {
  Network<Input<4>, Dense<2, NoBias>> net;
  net.set_variable("0.weight", std::vector<float>{1, 0, 0, 0, 0, 0, 0, 1});
  std::vector<float> memory{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11};

  const TensorView<const float, Dynamic, 4> from_span(memory);
  CHECK(from_span.data() == memory.data());
  CHECK(from_span.dims() == Dims{3, 4});

  const Eigen::Map<Eigen::MatrixXf> columns(memory.data(), 4, 3);
  const auto from_matrix = view_of<Dynamic, 4>(columns.transpose());
  CHECK(from_matrix.data() == memory.data());

  const auto output = net(from_matrix);
  const auto matrix = matrix_of(output);
  CHECK(matrix.data() == output.data());
  CHECK(matrix.col(0) == columns.row(0).transpose());
  CHECK(matrix.col(1) == columns.row(3).transpose());
}

TEST_CASE("a view refuses memory of another size or layout") {
  Eigen::Matrix<float, 4, 6, Eigen::RowMajor> matrix;
  matrix.setZero();
  CHECK_THROWS_WITH_AS((view_of<Dynamic, 5>(matrix)), "24 elements do not make a tensor of ?x5", Error);
  CHECK_THROWS_WITH_AS((view_of<Dynamic, 4>(matrix)), "a tensor of 6x4 cannot borrow a matrix of 4x6", Error);
  CHECK_THROWS_WITH_AS((view_of<Dynamic, 4>(matrix.leftCols(4))), doctest::Contains("gaps"), Error);
  CHECK_THROWS_WITH_AS((view_of<Dynamic>(matrix.col(0))), doctest::Contains("gaps"), Error);
  CHECK(view_of<Dynamic, 2, 3>(matrix).dims() == Dims{4, 2, 3});
}
