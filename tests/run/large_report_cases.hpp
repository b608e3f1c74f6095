// Reports stay small, and never end a run.
#pragma once

#include "run/report_cases.hpp"
#include "train/task_cases.hpp"
#ifdef LOCKSTEP_WITH_MPI
#include "lockstep/mpi.hpp"
#endif

namespace lockstep::test {

TEST_CASE_FIXTURE(Runs, "the reports on 10,000 classes are small") {
  while (videos.class_count() < 10'000) videos.class_names.push_back(std::to_string(videos.class_count()));
  options.max_steps = 1;
  const FitResult result = fit();
  CHECK(metrics()["classes"].size() == 10'000);
  CHECK(result.held_out.confusion.macro().samples == 16);
  for (const auto& [path, bytes] : files()) CHECK_MESSAGE(bytes.size() < 3'000'000, path.string());
}

TEST_CASE("a confusion matrix of many classes lists the pairs that occur") {
  ConfusionMatrix matrix(std::vector<std::string>(8192, "name"));
  for (const Index predicted : {8191, 8191, 7}) matrix.add(8191, predicted);
  CHECK(matrix.count(8191, 8191) == 2);
  CHECK(matrix.count(7, 8191) == 0);
  CHECK(matrix.scores(8191).recall == doctest::Approx(2.0 / 3));
  CHECK(matrix.macro().precision == 0.5);
  CHECK(matrix.text().ends_with(".\n8191 7 1\n8191 8191 2\n"));
  const Picture picture = matrix.picture();
  CHECK(picture.size.width <= 1600);
  CHECK(picture.rgb.end()[-3] == 85);  // the last cell's red, two thirds of the way from 240 to 8
}

TEST_CASE("TensorBoard gets thumbnails of clips of 1440x2560") {
  Runs runs;
  constexpr PictureSize size{2560, 1440};
  const std::vector<std::uint8_t> rgb(size.bytes());
  runs.videos = {.class_names = {"a", "b"}};
  for (int n = 0; n < 4; ++n)
    runs.videos.train.add(std::make_shared<MemoryVideo>(std::to_string(n), rgb, size, 25), n % 2);
  Network<Input<Dynamic, 1440, 2560, 3>, GlobalAvgPool, Dense<2>> net;
  runs.options = {.epochs = 1, .batch = 4, .out = runs.options.out, .frames = 5, .progress = nullptr};
  Trainer{net, SoftmaxCrossEntropy{}, SGD{}}.fit(runs.videos, runs.options);
  CHECK(logged_steps(runs)["class, prediction and augmented clip"] == std::vector<Index>{1});
}

TEST_CASE_FIXTURE(Runs, "a picture that fails is reported, and the run goes on") {
  struct Clumsy : BlankClips<float> {
    std::map<std::string, Picture> pictures(Predictions& /*predictions*/) override { throw Error("no ink"); }
  } task;
  Classifier net{{.classes = 2}};
  options.progress = std::fopen((folder / "log").c_str(), "w");
  CHECK(Trainer{net, MultiLabelCrossEntropy{}, SGD{}, one_thread}.fit(task, options).steps == 4);
  std::fclose(options.progress);
  CHECK(contents(folder / "log").find("are left out: no ink") != std::string::npos);
}

#ifdef LOCKSTEP_WITH_MPI
TEST_CASE("processes add up their scores" * doctest::test_suite("mpi")) {
  struct Counter : BlankClips<float> {
    Evaluation evaluate(HeldOut /*set*/, Learner& learner) override {
      ConfusionMatrix counts(std::vector<std::string>(2000, "name"));
      for (int n = 0; n <= learner.rank(); ++n) counts.add(1999, n);
      counts.sum_over_ranks(learner);
      return {.samples = 3, .confusion = counts};
    }
  } task;
  Runs runs;
  Classifier net{{.classes = 2}};
  auto job = Parallel<MPIAllReduce, 1>::wrap(net, MultiLabelCrossEntropy{}, SGD{});
  const ConfusionMatrix sum = job.fit(task, runs.options).held_out.confusion;
  CHECK(sum.count(1999, 0) == 2);
  CHECK(sum.count(1999, 1) == 1);

  if (job.rank() == 0) net.set_normalisation(Normalisation{.per_frame = true});
  const Evaluation shared = job.evaluate(runs.videos, runs.videos.train, runs.options);
  CHECK(net.normalisation() == Normalisation{.per_frame = true});
  const Evaluation alone =
      Trainer{net, SoftmaxCrossEntropy{}, SGD{}}.evaluate(runs.videos, runs.videos.train, runs.options);
  CHECK(shared.numbers == alone.numbers);
  CHECK(shared.confusion.text() == alone.confusion.text());
}
#endif

}  // namespace lockstep::test
