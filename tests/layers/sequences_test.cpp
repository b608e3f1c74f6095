#include <thread>

#include "lockstep/lockstep.hpp"
#include "support/recipe_cases.hpp"

using namespace lockstep;
using namespace lockstep::test;

namespace {
using Steps = Tensor<float, Dynamic, Dynamic, 3>;
template <class... Options>
using Recurrent = Network<Input<Dynamic, 3>, LSTM<9, Options...>>;

Steps random_steps(Index batch, Index steps) {
  Steps result(batch, steps);
  fill_normal(result, Random(1));
  return result;
}

/// Steps `first` to `end` of one sample.
Steps part_of(const Steps& all, Index sample, Index first, Index end) {
  Steps part(1, end - first);
  std::copy_n(&all(sample, first, 0), part.size(), part.begin());
  return part;
}
}  // namespace

TEST_CASE("a padded sample gives what it gives alone, whatever the padding holds") {
  const Recurrent<> whole;
  const Recurrent<LastState> last;
  Steps batch = random_steps(4, 6);
  const std::vector<Index> lengths{6, 2, 1, 4};
  batch(1, 3, 0) = NAN;
  const auto outputs = whole(Padded{batch, lengths});
  const auto states = last(Padded{batch, lengths});
  for (Index sample = 0; const Index length : lengths) {
    const auto alone = whole(part_of(batch, sample, 0, length));
    std::vector<float> expected(alone.begin(), alone.end());
    CHECK(relative_error(std::span(&states(sample, 0), 9), std::span(expected).last(9)) < 1e-6);
    expected.resize(54);
    CHECK(relative_error(std::span(&outputs(sample++, 0, 0), 54), expected) < 1e-6);
  }
}

TEST_CASE("a stream in pieces gives what the whole sequence gives") {
  const Network<Input<Dynamic, 3>, LSTM<5, Peepholes>, LSTM<9, LastState>> net;
  const Steps whole = random_steps(1, 7);
  StreamState state;
  net(Streamed{part_of(whole, 0, 0, 4), state});
  net(Streamed{part_of(whole, 0, 4, 5), state});
  CHECK(relative_error(net(Streamed{part_of(whole, 0, 5, 7), state}), net(whole)) < 1e-6);
  CHECK_THROWS_WITH_AS(net(Streamed{random_steps(2, 1), state}), "the state is that of 1 samples, but the batch has 2",
                       Error);
  CHECK_THROWS_WITH_AS(Recurrent<>{}(Streamed{whole, state}), "the state belongs to another network", Error);
}

TEST_CASE("truncation gives the gradients of the pieces, with the state carried between them") {
  const Steps whole = random_steps(1, 6);
  const auto change = [](auto net, const Steps& steps, StreamState state) {
    const std::vector<float> before = values_of(net);
    Trainer{net, MeanSquaredError{}, SGD{.learning_rate = 1}}.step(
        Streamed{steps, state}, Tensor<float, Dynamic, Dynamic, 9>(1, steps.dims()[1]));
    std::vector<float> values = values_of(net);
    std::ranges::transform(values, before, values.begin(), std::minus{});
    return values;
  };
  StreamState middle;
  Recurrent<>{}(Streamed{part_of(whole, 0, 0, 3), middle});
  std::vector<float> pieces = change(Recurrent<>{}, part_of(whole, 0, 0, 3), {});
  std::ranges::transform(pieces, change(Recurrent<>{}, part_of(whole, 0, 3, 6), middle), pieces.begin(),
                         [](float a, float b) { return (a + b) / 2; });
  CHECK(relative_error(change(Recurrent<Truncate<3>>{}, whole, {}), pieces) < 1e-4);
  CHECK(relative_error(change(Recurrent<>{}, whole, {}), pieces) > 1e-2);
}

TEST_CASE("bad lengths and ids are refused") {
  const Steps batch = random_steps(2, 6);
  const Recurrent<> net;
  CHECK_THROWS_WITH_AS(net(Padded{batch, std::vector<Index>{6}}), "input 0 has 2 samples but 1 lengths", Error);
  CHECK_THROWS_WITH_AS(net(Padded{batch, std::vector<Index>{6, 7}}), "input 0 has 6 steps, so a length cannot be 7",
                       Error);
  const Network<Input<Dynamic, 3>, MaxPool1d<2>, LSTM<2>> pooled;
  CHECK_THROWS_WITH_AS(pooled(Padded{batch, std::vector<Index>{6, 3}}),
                       doctest::Contains("layer 1 cannot follow the lengths"), Error);
  WordBatch words(2);
  words.words[7] = 9;
  CHECK_THROWS_WITH_AS(WordNet{}(words.words), doctest::Contains("id 9 at index 7 of input 0 is out of range"), Error);
  CHECK_THROWS_WITH_AS((Network<Ids<2>, Embedding<Dynamic, 2>>{}), doctest::Contains("size of the vocabulary"), Error);
  static_assert(graph::census_of<Sequential<Ids<2>, Dense<2>>>.refusal.problem ==
                &problem::ids_and_embedding_go_together);
}

TEST_CASE("many threads run inference on one set of weights") {
  const WordNet net;
  const WordBatch batch(5);
  const auto expected = net(batch.words);
  std::array<double, 4> errors{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(errors.size());
    for (double& error : errors) {
      threads.emplace_back([&] {
        for (int call = 0; call < 50; ++call) error += relative_error(net(batch.words), expected);
      });
    }
  }
  CHECK(errors == std::array<double, 4>{});
}
