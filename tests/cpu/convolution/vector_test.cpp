#include "lockstep/cpu/vector.hpp"

#include <doctest/doctest.h>

#include <limits>
#include <numeric>
#include <type_traits>
#include <vector>

#include "support/numbers.hpp"

using namespace lockstep;
using cpu::Vector;

namespace {

static_assert(std::is_trivially_copyable_v<Vector> && sizeof(Vector) == Vector::width * sizeof(float));

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float infinity = std::numeric_limits<float>::infinity();

std::vector<float> lanes_of(Vector x) {
  std::vector<float> lanes(Vector::width);
  x.store(lanes.data());
  return lanes;
}

float select(bool condition, float a, float b) { return condition ? a : b; }

/// The error of a formula on vectors against the same formula on floats.
double error_of(auto formula) {
  const auto a = test::normal_values(Vector::width, Random(1)), b = test::normal_values(Vector::width, Random(2));
  std::vector<float> expected(a.size());
  for (std::size_t lane = 0; lane < a.size(); ++lane) expected[lane] = formula(a[lane], b[lane]);
  return test::relative_error(lanes_of(formula(Vector::load(a.data()), Vector::load(b.data()))), expected);
}

}  // namespace

TEST_CASE("a formula gives the same on vectors as on floats") {
  using std::abs, std::exp, std::sqrt, std::tanh;
  CHECK(error_of([](auto a, auto b) { return -a * b + 2.0F / (abs(b) + 1.0F) - a; }) < 1e-6);
  CHECK(error_of([](auto a, auto b) { return ((a += b) *= b) -= 3.0F; }) < 1e-6);
  CHECK(error_of([](auto a, auto b) { return exp(a) + tanh(b); }) < 1e-6);
  CHECK(error_of([](auto a, auto) { return sqrt(abs(a)); }) == 0);
  CHECK(error_of([](auto a, auto b) { return select((a < b && a >= -1.0F) || !(b <= 0.5F), a, b); }) == 0);
  CHECK(error_of([](auto a, auto b) { return select(a == abs(a) && b != abs(b), a, 7.0F); }) == 0);
  CHECK(lanes_of(cpu::multiply_add(2, 3, 4))[Vector::width - 1] == 10);
}

TEST_CASE("exp and tanh pass NaN through and saturate") {
  CHECK(std::isnan(sum(exp(Vector(not_a_number)))));
  CHECK(std::isnan(sum(tanh(Vector(not_a_number)))));
  CHECK(lanes_of(exp(Vector(-infinity)))[0] < 1e-37F);
  CHECK(lanes_of(exp(Vector(infinity)))[0] == infinity);
  CHECK(lanes_of(tanh(Vector(-infinity)))[0] == doctest::Approx(-1));
}

TEST_CASE("partial loads and stores touch only their count") {
  for (int count = 0; count <= Vector::width; ++count) {
    std::vector<float> source(static_cast<std::size_t>(count));
    std::iota(source.begin(), source.end(), 1.0F);
    const Vector loaded = Vector::load(source.data(), count);
    CHECK(2 * sum(loaded) == count * (count + 1));

    std::vector<float> target(Vector::width + 1, -1);
    loaded.store(target.data(), count);
    source.resize(target.size(), -1);
    CHECK(target == source);
  }
}

TEST_CASE("exp is within 3e-7 over its whole range, and exact at its ends") {
  double worst = 0;
  for (int i = -86'900; i <= 88'700; ++i) {
    const float x = static_cast<float>(i) / 1000;
    worst = std::max(worst, std::abs(lanes_of(exp(Vector(x)))[0] / std::exp(double{x}) - 1));
  }
  CHECK(worst < 3e-7);
  CHECK(lanes_of(exp(Vector(0)))[0] == 1);
  for (const float x : {-87.1F, -1e30F, -infinity}) CHECK(lanes_of(exp(Vector(x)))[0] == 0);
  for (const float x : {88.8F, 1e30F, infinity}) CHECK(lanes_of(exp(Vector(x)))[0] == infinity);
}
