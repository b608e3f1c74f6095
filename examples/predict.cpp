// Classifies videos with a finished run of any of the video classifiers.
#include <CLI/CLI.hpp>

#include "lockstep/io/atomic_file.hpp"
#include "lockstep/io/text.hpp"
#include "lockstep/video.hpp"
#include "support/classifiers.hpp"
#include "support/failure.hpp"

using namespace lockstep;

struct Answer {
  std::string file;
  std::vector<ClassProbability> top;
};

void write_csv(const std::filesystem::path& path, std::vector<Answer> rows, std::size_t top) {
  std::ranges::stable_sort(rows, {}, [](const Answer& row) { return row.top[0].probability; });
  write_atomically(path, [&](std::ostream& out) {
    out << "file";
    for (std::size_t k = 1; k <= top; ++k) out << fmt::format(",class_{0},probability_{0}", k);
    for (const Answer& row : rows) {
      out << '\n' << csv_field(row.file);
      for (const ClassProbability& each : row.top)
        out << fmt::format(",{},{:.6f}", csv_field(each.name), each.probability);
    }
    out << '\n';
  });
}

int main(int argc, char** argv) try {
  CLI::App app("Prints the most probable classes of each video.");
  std::filesystem::path folder, csv;
  std::vector<std::string> files;
  std::size_t top = 3;
  app.add_option("DIR", folder, "The folder of a finished run")->required();
  app.add_option("FILE", files, "Videos, or folders of frames")->required();
  app.add_option("--top", top, "How many classes to give")->check(CLI::Range(1, 1'000'000));
  app.add_option("--csv", csv, "Also write this new file, with the least confident videos first")
      ->check(CLI::NonexistentPath);
  CLI11_PARSE(app, argc, argv);

  av_log_set_level(AV_LOG_QUIET);  // lockstep's errors name the cause
  Predictor predictor = example::open_classifier(folder);
  top = std::min(top, predictor.clip().class_names.size());
  std::vector<Answer> rows;
  for (const std::string& file : files) {
    try {
      rows.push_back({file, predictor.classify(*open_video(file, predictor.clip().options)).classes});
    } catch (const Error& error) {  // one bad file does not lose the others
      fmt::print(stderr, "predict: {}\n", printable(error.what()));
      continue;
    }
    rows.back().top.resize(top);
    fmt::print("{}:", printable(file));
    for (const ClassProbability& each : rows.back().top)
      fmt::print("  {} {:.3f}", printable(each.name), each.probability);
    fmt::print("\n");
  }
  if (!csv.empty()) write_csv(csv, rows, top);
  example::flush_output();
  return rows.size() == files.size() ? 0 : 1;
} catch (const std::exception& error) {
  return example::fail("predict", error);
}
