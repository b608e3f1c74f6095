// Runs part of a test in a child of `fork`.
#pragma once

#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <exception>
#include <string_view>

namespace lockstep::test {

/// Whether `body` returns true there within 30 seconds, without a crash or an exception.
bool holds_in_child(auto body) {
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child == 0) {
    ::alarm(30);
    try {
      std::_Exit(body() ? 0 : 1);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "in the child: %s\n", error.what());
      std::_Exit(2);
    }
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  return status == 0;
}

/// Whether `body` throws an exception whose message holds `text`. For a child, where doctest's checks go unseen.
bool throws_with(std::string_view text, auto body) {
  try {
    body();
  } catch (const std::exception& error) {
    if (std::string_view(error.what()).find(text) != std::string_view::npos) return true;
    throw;
  }
  return false;
}

}  // namespace lockstep::test
