#include <doctest/doctest.h>

#include <numeric>

#include "core/system_cases.hpp"
#include "lockstep/core/tensor.hpp"
#include "support/numbers.hpp"

using namespace lockstep;

static_assert(Dims{2, 3, 4}.size() == 24 && Dims{2, 3, 4}.positions() == 6);
static_assert(Dims{Dynamic, 3}.size() == Dynamic);
static_assert(Dims{Dynamic, 3}.agrees_with({5, 3}) && !Dims{Dynamic, 3}.agrees_with({5, 4}));

TEST_CASE("a tensor is dense with its last axis fastest") {
  Tensor<int, Dynamic, 3, Dynamic> tensor(2, 4);
  std::iota(tensor.begin(), tensor.end(), 0);
  CHECK(tensor.size() == 24);
  CHECK(tensor(1, 2, 1) == 21);
  CHECK(to_string(tensor.dims()) == "2x3x4");
}

TEST_CASE("a tensor refuses extents that it cannot have") {
  CHECK_THROWS_WITH_AS((Tensor<int, Dynamic>(-2)), "axis 0 of a tensor cannot have the extent -2", Error);
  CHECK_THROWS_WITH_AS((Tensor<int, Dynamic, 3>(Dims{2, 4})), "a tensor of ?x3 cannot hold 2x4", Error);
}

TEST_CASE("normal draws have mean 0 and deviation 1, and forks are unrelated") {
  const auto a = test::normal_values<double>(100'000, Random(1).fork(0));
  const auto b = test::normal_values<double>(100'000, Random(1).fork(1));
  CHECK(std::abs(std::reduce(a.begin(), a.end()) / 1e5) < 0.01);
  CHECK(std::inner_product(a.begin(), a.end(), a.begin(), 0.0) / 1e5 == doctest::Approx(1).epsilon(0.01));
  CHECK(std::abs(std::inner_product(a.begin(), a.end(), b.begin(), 0.0) / 1e5) < 0.01);
  CHECK(a == test::normal_values<double>(100'000, Random(1).fork(0)));
}
