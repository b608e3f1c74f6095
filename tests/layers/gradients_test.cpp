#include "support/layer_cases.hpp"

using namespace lockstep;

TEST_CASE("every layer's gradients match finite differences") {
  for (const test::LayerCase& each : test::layer_cases()) {
    const GradientCheck check = test::check_case(each.make());
    CHECK_MESSAGE(check.passed(), fmt::format("{}: {} at {}", each.name, check.error(), check.worst()));
  }
}

namespace {
struct WrongSlope : test::SwishOp {
  constexpr auto variable_gradient(const auto& c, int variable, Index i) const {
    return 1.01 * SwishOp::variable_gradient(c, variable, i);
  }
};
}  // namespace

TEST_CASE("a gradient that is 1% off fails the check, which names its variable") {
  const GradientCheck check = check_gradients<Network<Input<4, 3>, Apply<WrongSlope>>>();
  CHECK(!check.passed());
  CHECK(check.worst().starts_with("0.slope["));
}
