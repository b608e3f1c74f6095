#include <thread>

#include "lockstep/lockstep.hpp"
#include "support/layer_cases.hpp"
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

/// Each sample of a padded batch must give what it gives alone, as far as that output goes.
template <class... Layers>
static void check_masks(Layers... /*layers*/) {
  const Network<Input<Dynamic, 3>, Layers...> net;
  Steps batch = random_steps(3, 6);
  const std::vector<Index> lengths{6, 2, 4};
  batch(1, 3, 0) = NAN, batch(2, 5, 1) = 1e6F;
  const auto outputs = net(Padded{batch, lengths});
  for (Index sample = 0; sample < 3; ++sample) {
    const auto alone = net(part_of(batch, sample, 0, lengths.data()[sample]));
    std::vector<float> expected(alone.begin(), alone.end());
    expected.resize(static_cast<std::size_t>(outputs.size() / 3));
    CHECK(relative_error(std::span(outputs.data() + sample * outputs.size() / 3, expected.size()), expected) < 1e-5);
  }
}

TEST_CASE("pools, convolutions, reductions and attention leave padding out") {
  check_masks(Dense<5>{});
  check_masks(Dense<16>{}, Sigmoid{}, GlobalAvgPool{});
  check_masks(Conv1d<3, 4>{}, Tanh{}, Conv1d<3, 4>{}, LSTM<2, LastState>{});
  check_masks(Dense<4>{}, as_layer([](auto x) { return concat<0>(max<0>(x), sum<0>(x), mean<0>(x)); }));
  check_masks(Dense<4>{}, LayerNorm{}, as_layer([](auto x) { return attention(x, x, x); }));
  check_masks(Dense<4>{}, as_layer([](auto x) {
                const auto tokens = concat<0>(parameter<"token", 1, 4>(x), x);
                return select<0, 0>(attention(tokens, tokens, tokens));
              }));
}

TEST_CASE("an LSTM follows the lengths of its own input") {
  const Network<Concat<Sequential<Input<2>, Dense<1>>, Sequential<Input<Dynamic, 3>, LSTM<4, LastState>>>> net;
  const Steps batch = random_steps(2, 6);
  const auto padded = net(Tensor<float, Dynamic, 2>(2), Padded{batch, std::vector<Index>{6, 2}});
  CHECK(relative_error(std::span(&padded(1, 0), 5), net(Tensor<float, Dynamic, 2>(1), part_of(batch, 1, 0, 2))) < 1e-6);
}

TEST_CASE("padding changes neither a batch norm's statistics nor a step") {
  const auto train = [](Index steps, bool padded) {
    Network<Input<Dynamic, 3>, Conv1d<3, 4>, BatchNorm, ReLU, Dense<4>> net;
    const Steps real = random_steps(2, 4);
    Steps batch(2, steps);
    std::ranges::fill(batch, 50.0F);
    for (const Index sample : {0, 1}) std::copy_n(&real(sample, 0, 0), 12, &batch(sample, 0, 0));
    const Tensor<int, Dynamic, Dynamic> labels(2, steps);
    Trainer trainer{net, SoftmaxCrossEntropy{}, SGD{0.5}};
    const float loss =
        padded ? trainer.step(Padded{batch, std::vector<Index>{4, 4}}, labels) : trainer.step(batch, labels);
    return std::pair{loss, values_of(net)};
  };
  const auto [loss, values] = train(7, true);
  const auto [expected_loss, expected] = train(4, false);
  CHECK(loss == doctest::Approx(expected_loss));
  CHECK(relative_error(values, expected) < 1e-5);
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
                       doctest::Contains("layer 0 (MaxPool) cannot follow the lengths"), Error);
  CHECK_THROWS_WITH_AS((Network<Input<Dynamic, 3>, GroupNorm<1>>{}(Padded{batch, std::vector<Index>{6, 3}})),
                       doctest::Contains("(GroupNorm) cannot follow the lengths"), Error);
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
