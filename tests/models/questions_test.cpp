// Questions about videos: words, CSV files, the feature cache, and a whole run.
#include <doctest/doctest.h>

#include "lockstep/data/layouts/question_lists.hpp"
#include "lockstep/infer/ask.hpp"
#include "lockstep/infer/frame_encoder.hpp"
#include "lockstep/lockstep.hpp"
#include "lockstep/models/video_qa.hpp"
#include "lockstep/train/question_task.hpp"
#include "support/scratch_folder.hpp"

using namespace lockstep;
using Texts = std::vector<std::string>;

namespace {

/// One pixel and one frame for each letter, which is `r`, `g` or `b`.
class Flashes final : public VideoSource {
 public:
  Flashes(const std::string& name, std::string colours)
      : VideoSource({name, {1, 1}, Timeline(std::ssize(colours), 4), name + colours}), colours_(std::move(colours)) {}

 private:
  void decode(std::span<const Index> frames, PictureSize /*size*/, const FrameSink& sink) const override {
    for (const Index frame : frames) {
      Picture picture{{1, 1}};
      picture.rgb[std::string_view("rgb").find(colours_.data()[frame])] = 255;
      sink(frame, picture.view());
    }
  }

  std::string colours_;
};

const WholeVideo pixel_sampling{.size = {1, 1}, .normalisation = {{0, 0, 0}, {1, 1, 1}}};

Questions open_text(const test::ScratchFolder& folder, const std::string& text, const VideoOptions& options = {}) {
  std::ofstream(folder / "questions.csv", std::ios::binary) << text;
  return detail::open_question_set(folder.path(), options, [](const std::filesystem::path& path, const VideoOptions&) {
    if (path.stem() == "broken") throw Error("{}: it is broken", path.string());
    return std::shared_ptr<const VideoSource>(new Flashes(path.string(), "r"));
  });
}

Texts rows(const std::vector<Question>& set) {
  Texts result;
  result.reserve(set.size());
  for (const auto& [video, text, answer, type] : set) {
    result.push_back(
        fmt::format("{}|{}|{}|{}", detail::Path(video->info().name).filename().string(), text, answer, type));
  }
  return result;
}

/// Two colours, one after the other.
std::vector<Question> flash_questions(Index videos, const Random& random) {
  std::vector<Question> questions;
  for (Index i = 0; i < videos; ++i) {
    const Random draws = random.fork(i);
    const Index colour = draws.below(0, 3);
    const std::string first(1, "rgb"[colour]), last(1, "rgb"[(colour + 1 + draws.below(1, 2)) % 3]);
    const std::string colours = std::string(detail::to_size(1 + draws.below(2, 2)), first[0]) +
                                std::string(detail::to_size(1 + draws.below(3, 2)), last[0]);
    const auto video = std::make_shared<Flashes>(std::to_string(i), colours);
    questions.push_back({video, "First colour?", first, "first"});
    questions.push_back({video, "Which colour is last?", last, "last"});
  }
  return questions;
}

}  // namespace

TEST_CASE("a question's words do not depend on how it was typed") {
  const Texts words{"what", "s", "the", "café", "2"};
  CHECK(split_words("What's the café 2?") == words);
  CHECK(split_words("  ¿WHAT’s\u00a0the\t“café” — 2？ ") == words);
  CHECK(split_words("What's the cafe\u0301 2?") == words);
  CHECK(Vocabulary({"cafe\u0301"}).encode("café") == std::vector{1});
  CHECK(split_words("?! \xe2\x80").empty());

  const Vocabulary vocabulary({"b", "a", "b"});
  CHECK(vocabulary.size() == 3);
  CHECK(vocabulary.encode("B, c a") == std::vector{2, Vocabulary::unknown, 1});
}

TEST_CASE("a few frames span the whole video") {
  const Flashes video("v", "rrrrggggbbbb");
  CHECK(WholeVideo{.fps = 2}.frames(video) == std::vector<Index>{1, 3, 5, 7, 9, 11});
  CHECK(WholeVideo{.fps = 2, .most_frames = 3}.frames(video) == std::vector<Index>{2, 6, 10});
  CHECK(WholeVideo{.fps = 0.01}.frames(video) == std::vector<Index>{6});
  WholeVideo fast = pixel_sampling;
  fast.fps = 8;
  CHECK(fast.read(std::make_shared<Flashes>("v", "rb")) == std::vector<float>{1, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 1});
}

TEST_CASE("a CSV file of questions") {
  const test::ScratchFolder folder;

  SUBCASE("is read as spreadsheets save it") {
    const Questions questions =
        open_text(folder,
                  "\xef\xbb\xbfMy questions\r\nAnswer;Split;Video;Question;Question type\r\n"
                  "red;train;.\\a.mp4;\"Red; or\r\nblue?\";colour\r\n;;;;\r\n2;Test;b.mp4;How many?\r\n");
    CHECK(rows(questions.train) == Texts{"a.mp4|Red; or\nblue?|red|colour"});
    CHECK(rows(questions.test) == Texts{"b.mp4|How many?|2|"});
  }
  SUBCASE("holds out whole videos, and its limit counts videos") {
    std::string text = "video,question,answer\n";
    for (int row = 0; row < 60; ++row) text += fmt::format("{}.mp4,Question {},yes\n", row % 20, row);
    const Questions questions = open_text(folder, text);
    CHECK(questions.summary() == "48 training, 0 validation and 12 test questions");
    for (const Question& question : questions.test)
      CHECK(std::ranges::count(questions.train, question.video, &Question::video) == 0);
    for (const Question& question : questions.test)
      CHECK(std::stoi(detail::Path(question.video->info().name).stem()) >= 16);
    CHECK(open_text(folder, text, {.limit = 2}).summary() == "6 training, 0 validation and 6 test questions");
  }
  SUBCASE("keeps a group in one set, has its accents in one form, and leaves no video unused") {
    const std::string text = "video,question,answer,group\na.mp4,A?,x,1\nb.mp4,The\u0301?,cafe\u0301,2\nc.mp4,C?,x,1";
    CHECK(rows(open_text(folder, text).test) == Texts{"b.mp4|Thé?|café|"});
    std::ofstream(folder / "d.mp4") << "video";
    CHECK_THROWS_WITH_AS(open_text(folder, text), doctest::Contains("d.mp4 would be in no set"), Error);
  }
  SUBCASE("may be about videos whose frames have labels of their own") {
    std::ofstream(folder / "a.mp4.labels") << "walking\n";
    CHECK(rows(open_text(folder, "video,question,answer\na.mp4,Why?,no").train) == Texts{"a.mp4|Why?|no|"});
  }
  SUBCASE("that is wrong names the cause") {
    for (const auto& [text, cause] : std::map<std::string, const char*>{
             {"a.mp4,Why?,no", "no header names the columns"},
             {"video,question,answer", "there are no training videos"},
             {"video,question,answer\n,Why?,no", "line 2: the video is missing"},
             {"video,question,answer\na.mp4,?,no", "line 2: the question has no words"},
             {"video,question,answer\na.mp4,Why?", "line 2: the answer is missing"},
             {"video,question,answer\na.mp4,Red, or blue?,red", "line 2: 4 cells under 3 columns"},
             {"video,question,answer,set\na.mp4,Why?,no,spare", "line 2: the set must be"},
             {"video,question,answer,start\na.mp4,Why?,no,3", "the column \"start\" may hold spans"},
             {"video,question,answer\nbroken.mp4,Why?,no", "broken.mp4: it is broken"},
             {"video,question,answer,set\nquestions.csv,Why?,no,train\nquestions.csv,How?,no,test", "is in both"}}) {
      const std::string contents = text;
      const doctest::Contains expected(cause);
      CHECK_THROWS_WITH_AS(open_text(folder, contents), expected, Error);
    }
  }
}

TEST_CASE("features are computed once for the same frames and weights") {
  const test::ScratchFolder folder;
  const std::vector<FeatureCache::Video> videos{std::make_shared<Flashes>("a", "rg"),
                                                std::make_shared<Flashes>("b", "grr")};
  const auto frames_encoded = [&](const std::string& identity, const CacheOptions& options, float deviation = 1) {
    Index encoded = 0;
    WholeVideo sampling = pixel_sampling;
    sampling.normalisation.deviation[0] = deviation;
    const auto redness = [&](const float* pixels, Index frames, float* features) {
      for (Index frame = 0; frame < frames; ++frame) features[frame] = pixels[3 * frame];
      encoded += frames;
    };
    FeatureCache cache(sampling, {{1, 1}, 1, identity, redness}, options);
    cache.fill(std::vector{videos[0], videos[0]});
    cache.fill(videos);
    CHECK(cache.read(videos[1]) == std::vector<float>{0, 1 / deviation, 1 / deviation});
    return encoded;
  };
  CHECK(frames_encoded("x", {.memory_bytes = 0}) == 5);
  CHECK(frames_encoded("x", {.folder = folder.path(), .disk_bytes = 0}) == 5);
  CHECK(frames_encoded("x", {.memory_bytes = 0, .folder = folder.path()}) == 5);
  CHECK(frames_encoded("x", {.folder = folder.path()}) == 0);
  CHECK(frames_encoded("y", {.folder = folder.path()}) == 5);
  CHECK(frames_encoded("x", {.folder = folder.path()}, 0.5F) == 5);
}

TEST_CASE("a run on cached features needs both inputs and the frames' order, and the whole network can then be asked") {
  using Frame = Splice<Flatten, Dense<8>>;
  using models::video_qa::Answerer;
  const test::ScratchFolder folder;
  const Network<Input<1, 1, 3>, Frame> backbone{{.seed = 1, .initializer = Initializer::truncated_normal(1)}};
  backbone.save(folder / "backbone");
  Questions questions{.train = flash_questions(48, Random(1)), .test = flash_questions(50, Random(2))};
  questions.test.push_back({questions.test[0].video, "First colour?", "purple", "new"});
  questions.train[0].answer[0] += 'A' - 'a';

  QuestionTask task(
      questions,
      {.sampling = pixel_sampling, .encoder = frame_encoder(backbone, std::cref(backbone)), .ablations = true});
  CHECK(task.settings().answers.size() == 3);
  Answerer<Input<Dynamic, 8>> net{task.settings().network()};
  Trainer trainer{net, SoftmaxCrossEntropy{}, Adam{.learning_rate = 0.01}};
  const Evaluation scores = trainer.fit(task, {.epochs = 15, .out = folder / "run", .progress = nullptr}).held_out;
  CHECK(scores.accuracy == 100.0 / 101);
  CHECK(scores.numbers.at("accuracy/first") == 1);
  CHECK(scores.numbers.at("accuracy/new") == 0);
  for (const char* name : {"shuffled_videos", "shuffled_questions", "shuffled_frames"})
    CHECK(scores.numbers.at(name) < 0.7);

  const auto settings = QuestionSettings::read(read_run(folder / "run").settings);
  Answerer<Input<Dynamic, 1, 1, 3>, Named<"/frames", Frozen<TimeDistributed<Frame>>>> whole{settings.network()};
  whole.load(folder / "backbone", {.rename = {{"", "frames"}}, .only = {"frames"}});
  whole.load(folder / "run" / "model.safetensors", {.skip = {"frames"}});
  const auto video = std::make_shared<Flashes>("new", "ggb");
  CHECK(detail::lower_case(ask(whole, settings, video, "first colour")[0].text) == "g");
  CHECK(detail::lower_case(ask(whole, settings, video, "WHICH colour is last?")[0].text) == "b");
  CHECK_THROWS_WITH_AS(ask(whole, settings, video, "Pourquoi ?"), doctest::Contains("no word that the model"), Error);
}
