// Seeded damage to good files.
#pragma once

#include "io/readers.hpp"
#include "run/fixtures.hpp"

namespace lockstep::test {

/// One change, mostly near the start, where a binary file has its index.
inline std::string damaged(std::string bytes, const Random& random) {
  constexpr std::array words{"-1", "0", "99999999999999999999", "1e999", "null", "[]", "{}", "\"", ",", "\n", "\xff"};
  const Index reach = random.below(0, 4) == 0 ? std::ssize(bytes) : std::min<Index>(std::ssize(bytes), 1500);
  const auto at = detail::to_size(random.below(1, reach)), length = detail::to_size(random.below(2, 8));
  switch (random.below(3, 4)) {
    case 0:
      return bytes.substr(0, at);
    case 1:
      return bytes.replace(at, 1, 1, static_cast<char>(bytes[at] ^ 1 << length));
    default:
      const std::string_view word = words.at(detail::to_size(random.below(4, words.size())));
      return bytes.replace(at, random.below(5, 2) == 0 ? word.size() : length, word);
  }
}

TEST_CASE("damaged files end in nothing but Error, and no damaged checkpoint changes a value") {
  Readers readers;
  for (std::size_t kind = 0; kind < Readers::files.size(); ++kind) {
    const std::string good = readers.sample(kind), name = Readers::files[kind];
    CAPTURE(name);
    REQUIRE(readers.read(kind, good));
    int refused = 0;
    for (int round = 0; round < 300; ++round) {
      CAPTURE(round);
      const bool accepted = readers.read(kind, damaged(good, Random(kind).fork(round)));
      refused += accepted ? 0 : 1;
      if (accepted && name == "checkpoint") REQUIRE((readers.sample(kind) == good));
    }
    CHECK(refused > 0);
  }
}

TEST_CASE_FIXTURE(Runs, "a damaged run.json ends in nothing but Error") {
  options = {.epochs = 1, .batch = 33, .out = options.out, .frames = 4, .progress = nullptr, .tensorboard = false};
  fit();
  const std::string good = nlohmann::json::parse(contents(options.out / "run.json")).dump(), expected = model();
  for (int round = 0; round < 100; ++round) {
    write_file(options.out / "run.json", damaged(good, Random(9).fork(round)));
    try {
      fit();
    } catch (const Error& error) {
      CHECK(std::string_view(error.what()).starts_with(options.out.string()));
    }
    REQUIRE((model() == expected));
  }
}

}  // namespace lockstep::test
