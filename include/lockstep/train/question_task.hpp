// Trains a network with two inputs, a video's frames and a question's words, to choose an answer.
#pragma once

#include "lockstep/data/feature_cache.hpp"
#include "lockstep/data/question_loader.hpp"
#include "lockstep/data/questions.hpp"
#include "lockstep/infer/probabilities.hpp"
#include "lockstep/infer/question_settings.hpp"
#include "lockstep/train/fit.hpp"
#include "lockstep/train/question_samples.hpp"

namespace lockstep {

struct QuestionTaskOptions {
  WholeVideo sampling;
  /// With one, the network is given each frame's features in place of its pixels. They are computed once.
  std::optional<FrameEncoder> encoder{};
  CacheOptions cache{};
  /// Also score the held-out questions with other questions' videos, with their words, and with frames out of order.
  bool ablations = false;
  /// The run's folder. If it holds checkpoints, the task keeps that run's words and answers, so the network stays the
  /// same when the questions about an unreadable video are left out.
  std::filesystem::path run{};
};

/// The words and answers are those of the training questions. Any other answer counts as missed.
class QuestionTask final : public Task {
 public:
  QuestionTask(Questions questions, QuestionTaskOptions options)
      : questions_(std::move(questions)), options_(std::move(options)) {
    options_.sampling.check();
    if (questions_.train.empty()) throw Error("there are no training questions");
    std::vector<std::string> words;
    for (const Question& question : questions_.train) {
      std::ranges::move(split_words(question.text), std::back_inserter(words));
      const auto next = static_cast<int>(labels_.size());
      if (labels_.emplace(detail::comparable(question.answer), next).second)
        settings_.answers.push_back(question.answer);
    }
    settings_.vocabulary = Vocabulary(std::move(words));
    if (!options_.run.empty()) keep_words_of(options_.run);
    if (options_.encoder) {
      settings_.encoder = options_.encoder->identity;
      features_.emplace(options_.sampling, *options_.encoder, options_.cache);
    } else {
      pixels_ = std::make_unique<FrameCache>(options_.cache);
    }
  }

  /// `Net net{task.settings().network(seed)}` has the right numbers of words and answers.
  const QuestionSettings& settings() const { return settings_; }

  TaskDescription prepare(const TaskSetup& setup) override {
    const std::array<Dims, 2> sample{reader().frame.with_front(1), Dims{1}};
    if (const Dims output = setup.model.graph(sample).output().shape; output != Dims{std::ssize(settings_.answers)}) {
      throw Error("there are {} answers, but the network gives {}", settings_.answers.size(), to_string(output));
    }
    loading_ = LoaderOptions{.batch = setup.batch, .seed = setup.seed, .rank = setup.rank, .ranks = setup.ranks};
    loader_.reset();
    return {detail::fingerprint_of(questions_), settings_.stored(), ceil_div(std::ssize(questions_.train), setup.batch),
            detail::samples_of(questions_)};
  }

  void start(Index epoch, Index step) override {
    if (!loader_) {
      loader_ =
          std::make_unique<QuestionLoader>(detail::QuestionBatchMaker(encode(questions_.train), reader()), loading_);
    }
    loader_->start(epoch, step);
  }

  TaskBatch next() override {
    const QuestionBatch& batch = *loader_->next();
    return {inputs(batch), batch.answers.data(), {batch.size}, {batch.first, batch.total}};
  }

  /// Its numbers are named `accuracy`, or `shuffled_videos` and so on, with `/TYPE` after them for each type.
  Evaluation evaluate(HeldOut which, Learner& learner) override {
    const std::vector<Question>& set = held_out_set(questions_, which);
    if (set.empty()) return {};
    const std::vector<EncodedQuestion> encoded = encode(set);
    Evaluation result{.samples = std::ssize(set)};
    const auto score = [&](const std::string& name, detail::QuestionBatchMaker maker) {
      const std::vector<double> hits = mark(set, std::move(maker), learner);
      std::map<std::string, std::pair<double, double>> counts;  // right, and all
      for (std::size_t i = 0; i < set.size(); ++i) {
        for (const std::string& key : std::set{name, set[i].type.empty() ? name : name + "/" + set[i].type}) {
          counts[key].first += hits[i];
          counts[key].second += 1;
        }
      }
      for (const auto& [key, count] : counts) result.numbers[key] = count.first / count.second;
    };
    score("accuracy", {encoded, reader()});
    result.accuracy = result.numbers.extract("accuracy").mapped();
    if (!options_.ablations) return result;
    score("shuffled_videos", {shuffled(encoded, &EncodedQuestion::video), reader()});
    score("shuffled_questions", {shuffled(encoded, &EncodedQuestion::words), reader()});
    score("shuffled_frames", {encoded, reader(), /*shuffles_frames=*/true});
    return result;
  }

 private:
  void keep_words_of(const std::filesystem::path& run) {
    if (!exists(run / "run.json") || !exists(run / "checkpoints") || is_empty(run / "checkpoints")) return;
    const Settings stored = read_run(run).settings;
    if (!stored.contains("vocabulary")) return;  // `fit` refuses the folder
    const QuestionSettings earlier = QuestionSettings::read(stored);
    settings_.vocabulary = earlier.vocabulary;
    settings_.answers = earlier.answers;
    labels_.clear();
    for (int label = 0; const std::string& answer : settings_.answers) labels_[detail::comparable(answer)] = label++;
  }

  FrameReader reader() {
    const WholeVideo& sampling = options_.sampling;
    if (features_) {
      return {sampling, {features_->width()}, [cache = &*features_](const auto& video) { return cache->read(video); }};
    }
    return {sampling,
            {sampling.size.height, sampling.size.width, 3},
            [sampling, cache = pixels_.get()](const auto& video) { return sampling.read(video, cache); }};
  }

  /// Also computes the features of the set's videos, if they are not there yet.
  std::vector<EncodedQuestion> encode(const std::vector<Question>& set) {
    std::vector<EncodedQuestion> encoded;
    std::vector<FeatureCache::Video> videos;
    for (const Question& question : set) {
      const auto label = labels_.find(detail::comparable(question.answer));
      encoded.push_back({question.video, settings_.vocabulary.encode(question.text),
                         label == labels_.end() ? unlabelled : label->second});
      if (encoded.back().words.empty()) throw Error("{}: a question has no words", question.video->info().name);
      videos.push_back(question.video);
    }
    if (features_) features_->fill(videos);
    return encoded;
  }

  /// Deals one part of the questions out anew.
  std::vector<EncodedQuestion> shuffled(const std::vector<EncodedQuestion>& set, auto EncodedQuestion::*part) const {
    std::vector<EncodedQuestion> result = set;
    for (std::size_t i = 0; const Index other : permutation(std::ssize(set), Random(loading_.seed))) {
      result[i++].*part = set[detail::to_size(other)].*part;
    }
    return result;
  }

  static Inputs inputs(const QuestionBatch& batch) {
    Inputs result;
    result.add(batch.frames.data(), batch.frame_dims);
    result.set_lengths(batch.frame_counts);
    result.add(batch.words.data(), batch.word_dims);
    result.set_lengths(batch.word_counts);
    return result;
  }

  /// 1 for each question that is answered rightly, and 0 for the others.
  std::vector<double> mark(const std::vector<Question>& set, detail::QuestionBatchMaker maker, Learner& learner) const {
    LoaderOptions options = loading_;
    options.training = false;
    QuestionLoader loader(std::move(maker), options);
    std::vector<double> hits(set.size());
    loader.start(0);
    while (const QuestionBatch* batch = loader.next()) {
      if (batch->size == 0) continue;
      const auto scores = learner.predictions().predict_as<Tensor<float, Dynamic, Dynamic>>(inputs(*batch));
      for (std::size_t place = 0; place < batch->questions.size(); ++place) {
        const std::size_t i = detail::to_size(batch->questions[place]);
        const int best = best_class({&scores(place, 0), labels_.size()}, set[i].video->info().name);
        hits[i] = best == batch->answers[place] ? 1 : 0;
      }
    }
    learner.sum_over_ranks(hits);
    return hits;
  }

  Questions questions_;
  QuestionTaskOptions options_;
  QuestionSettings settings_{options_.sampling, {}, Vocabulary({})};
  std::map<std::string, int> labels_;  // by the answer's `comparable` form
  std::optional<FeatureCache> features_;
  std::unique_ptr<FrameCache> pixels_;
  LoaderOptions loading_;
  std::unique_ptr<QuestionLoader> loader_;  // last, as its threads use the caches
};

}  // namespace lockstep
