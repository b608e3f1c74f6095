// libFuzzer's entry to the readers. An input's first byte chooses one. docs/runs.md has the commands.
#include "io/readers.hpp"

using lockstep::test::Readers;

/// Puts good files in the corpus, which is the first argument.
extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {  // NOLINT(readability-identifier-naming)
  for (std::size_t kind = 0; *count > 1 && kind < Readers::files.size(); ++kind) {
    std::ofstream(fmt::format("{}/good-{}", (*arguments)[1], kind))
        << static_cast<char>(kind) << Readers().sample(kind);
  }
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {  // NOLINT(readability-identifier-naming)
  static Readers readers;
  if (size > 0) readers.read(static_cast<unsigned char>(bytes[0]) % Readers::files.size(), {bytes + 1, size - 1});
  return 0;
}
