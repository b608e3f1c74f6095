// Makes batches of whole videos and questions, each padded to the longest of its set.
#pragma once

#include "lockstep/data/prefetcher.hpp"
#include "lockstep/data/whole_video.hpp"

namespace lockstep {

/// A question with its words and answer as numbers.
struct EncodedQuestion {
  std::shared_ptr<const VideoSource> video;
  std::vector<int> words;
  int answer = 0;  ///< `unlabelled` if no training question has it
};

/// One rank's share of a batch.
struct QuestionBatch : BatchPart {
  Dims frame_dims, word_dims;
  std::vector<float> frames;  ///< padding repeats the last frame, so a batch norm sees only real ones
  std::vector<int> words, answers;
  std::vector<Index> frame_counts, word_counts;
  std::vector<Index> questions;  ///< each one's index in the set
};

/// What a network is given of each video.
struct FrameReader {
  WholeVideo sampling;
  Dims frame;                                                                         ///< pixels or features
  std::function<std::vector<float>(const std::shared_ptr<const VideoSource>&)> read;  ///< for several threads at once
};

namespace detail {

class QuestionBatchMaker {
 public:
  using Batch = QuestionBatch;

  QuestionBatchMaker(std::vector<EncodedQuestion> set, FrameReader reader, bool shuffles_frames = false)
      : set_(std::move(set)), reader_(std::move(reader)), shuffles_frames_(shuffles_frames) {
    for (const EncodedQuestion& question : set_) {
      most_frames_ = std::max(most_frames_, reader_.sampling.length(*question.video));
      most_words_ = std::max<Index>(most_words_, std::ssize(question.words));
    }
  }

  Index samples() const { return std::ssize(set_); }

  void lay_out(Batch& batch) const {
    batch.frame_dims = reader_.frame.with_front(most_frames_).with_front(batch.size);
    batch.word_dims = {batch.size, most_words_};
    batch.frames.resize(to_size(batch.frame_dims.size()));
    batch.words.assign(to_size(batch.word_dims.size()), 0);
    batch.answers.resize(to_size(batch.size));
    for (auto* numbers : {&batch.frame_counts, &batch.word_counts, &batch.questions})
      numbers->resize(to_size(batch.size));
  }

  void fill(Batch& batch, Index place, Index sample, const Random& random) const {
    const EncodedQuestion& question = set_[to_size(sample)];
    const std::vector<float> frames = reader_.read(question.video);
    const Index size = reader_.frame.size(), count = std::ssize(frames) / size;
    std::vector<Index> order = permutation(count, random);
    if (!shuffles_frames_) std::ranges::sort(order);
    order.resize(to_size(most_frames_), Index{order.back()});
    float* out = batch.frames.data() + place * most_frames_ * size;
    for (const Index frame : order) out = std::copy_n(frames.data() + frame * size, size, out);
    std::ranges::copy(question.words, batch.words.data() + place * most_words_);
    batch.answers[to_size(place)] = question.answer;
    batch.frame_counts[to_size(place)] = count;
    batch.word_counts[to_size(place)] = std::ssize(question.words);
    batch.questions[to_size(place)] = sample;
  }

 private:
  std::vector<EncodedQuestion> set_;
  FrameReader reader_;
  bool shuffles_frames_;
  Index most_frames_ = 1, most_words_ = 1;
};

}  // namespace detail

/// `loader.start(epoch); while (const QuestionBatch* batch = loader.next()) ...`
using QuestionLoader = Prefetcher<detail::QuestionBatchMaker>;

}  // namespace lockstep
