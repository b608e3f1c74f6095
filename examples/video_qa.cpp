// Trains a network to answer typed questions about videos, or asks a finished run one question.
#include "lockstep/io/text.hpp"
#include "support/failure.hpp"
#include "support/question_sets.hpp"
#include "support/run.hpp"
#include "support/temporary_folder.hpp"

using namespace lockstep;
using std::filesystem::path;

Questions open_data(const example::Flags& flags, bool from_labels) {
  const VideoOptions options = flags.applied_to({});
  if (from_labels) return example::questions_from_labels(open_videos(flags.data, options));
  if (!flags.data.empty()) return open_questions(flags.data, options);
  example::write_question_videos(example::temporary_folder(), flags.limit > 0 ? 5 * flags.limit : 1000);
  return open_questions(example::temporary_folder(), options);
}

template <class Net>
FitResult train(const example::Flags& flags, const Questions& questions, const QuestionTaskOptions& options,
                const std::vector<Callback*>& callbacks = {}) {
  QuestionTask task(questions, options);
  Net net{task.settings().network(flags.seed)};
  auto trainer = flags.trainer(net, SoftmaxCrossEntropy{},
                               Optimizers{Adam{.learning_rate = flags.learning_rate.value_or(3e-3)}}.clip_norm(5));
  FitResult result = example::fit(trainer, task, flags, "video_qa",
                                  {.epochs = 8, .batch = 32, .out = options.run, .callbacks = callbacks});
  for (const auto& [name, score] : result.held_out.numbers)
    example::say(fmt::format("{:.3f} {}", score, printable(name)));
  return result;
}

/// Puts a copy of the backbone into the run's folder, once `fit` has accepted the folder and before it has a model.
struct KeepBackbone : Callback {
  models::VideoQaBackbone backbone;
  path file;
  void on_start(RunState& /*run*/) override { backbone.save(file); }
};

/// The backbone runs once for each frame, and the rest trains on its features.
FitResult train_on_features(const example::Flags& flags, const Questions& questions, QuestionTaskOptions options,
                            const path& weights) {
  KeepBackbone keep;
  keep.file = options.run / "backbone.safetensors";
  if (exists(keep.file) && !exists(options.run / "run.json"))
    throw Error("{} is not a run's file: choose another folder", keep.file.string());
  models::VideoQaBackbone& backbone = keep.backbone;
  backbone.load(weights, {.skip = {"fc"}});
  backbone.set_normalisation(models::InceptionV3Backbone::normalisation);
  auto device = flags.trainer(backbone, SoftmaxCrossEntropy{}, SGD{});
  options.encoder = frame_encoder(backbone, [&](const auto& frames) { return device.predict(frames); });
  options.sampling.size = options.encoder->size;
  options.sampling.normalisation = models::InceptionV3Backbone::normalisation;
  example::say("each frame's features are computed before the first step");
  return train<models::VideoQaOnFeatures>(flags, questions, options, {&keep});
}

void answer(const path& run, const path& file, const std::string& question) {
  const auto settings = QuestionSettings::read(read_run(run).settings);
  const auto video = open_video(file);
  for (const std::string& word : split_words(question)) {
    if (settings.vocabulary.id(word) == Vocabulary::unknown) std::cerr << "unknown word: " << printable(word) << '\n';
  }
  std::vector<RankedAnswer> answers;
  if (settings.encoder.empty()) {
    models::VideoQaSmall net{settings.network()};
    net.load(run / "model.safetensors");
    answers = ask(net, settings, video, question);
  } else {
    models::VideoQa net{settings.network()};
    net.load(run / "backbone.safetensors", {.rename = {{"", "frames"}}, .only = {"frames"}});
    net.load(run / "model.safetensors", {.skip = {"frames"}});
    answers = ask(net, settings, video, question);
  }
  answers.resize(std::min<std::size_t>(answers.size(), 3));
  for (const auto& [text, probability] : answers) fmt::print("{:.3f} {}\n", probability, printable(text));
}

int main(int argc, char** argv) try {
  CLI::App app("Trains a network to answer questions about videos. DATA is a CSV file of video,question,answer.");
  example::Flags flags(app);
  QuestionTaskOptions options{.sampling = {.size = {models::video_qa::small_side, models::video_qa::small_side}}};
  path weights, run, video, folder;
  std::string question;
  bool from_labels = false;
  app.add_option("--weights", weights, "InceptionV3's, as safetensors; without them a small CNN learns from scratch");
  app.add_option("--cache", options.cache.folder, "A folder that keeps features or frames for later runs");
  app.add_option("--fps", options.sampling.fps, "Frames taken from each second");
  app.add_option("--frames", options.sampling.most_frames, "The most frames taken from one video");
  app.add_flag("--from-labels", from_labels, "DATA is a set of labelled videos: make questions from it")->needs("DATA");
  app.add_flag("--ablations", options.ablations, "Also score with videos, questions and frames shuffled");
  CLI::App* ask = app.add_subcommand("ask", "Print the likeliest answers of a finished run");
  ask->add_option("RUN", run)->required();
  ask->add_option("VIDEO", video)->required();
  ask->add_option("QUESTION", question)->required();
  app.add_subcommand("generate", "Write the generated data set")->add_option("FOLDER", folder)->required();
  CLI11_PARSE(app, argc, argv);
  av_log_set_level(AV_LOG_QUIET);  // lockstep's errors name the cause

  if (flags.flip) throw Error("--flip does not apply: an answer may depend on left and right");
  if (flags.skip_unreadable && !app.get_subcommands().empty())
    throw Error("--skip-unreadable applies only to training");
  bool stopped = false;
  if (*ask) {
    answer(run, video, question);
  } else if (!folder.empty()) {
    example::write_question_videos(folder, 1000);
  } else {
    if (flags.original()) throw Error("there is no original recipe for this example");
    const Questions questions = open_data(flags, from_labels);
    example::say(questions.summary());
    options.run = flags.out_folder("video_qa");
    stopped = weights.empty() ? train<models::VideoQaSmall>(flags, questions, options).stopped
                              : train_on_features(flags, questions, options, weights).stopped;
  }
  return example::exit_status(stopped);
} catch (const std::exception& error) {
  return example::fail("video_qa", error);
}
