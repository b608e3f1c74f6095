// How one replica's step adds its numbers to those of all the others.
#pragma once

#include <concepts>

#include "lockstep/core/shape.hpp"

namespace lockstep {

/// An array in a replica's device memory.
struct Message {
  enum class Type { bfloat16, float32, float64 };
  void* data = nullptr;
  Index count = 0;
  Type type = Type::float32;

  template <std::floating_point T>
  static Message of(T* data, Index count) {
    return {data, count, std::same_as<T, float> ? Type::float32 : Type::float64};
  }

  Index bytes() const { return count * (type == Type::bfloat16 ? 2 : type == Type::float32 ? 4 : 8); }
};

/// Every replica of a job makes the same calls in the same order.
class Collective {
 public:
  virtual ~Collective() = default;
  /// Begins to replace the message by its sum over all replicas, once the work issued so far has written it.
  virtual void start(const Message& message) = 0;
  /// Makes later work wait for all that were started.
  virtual void finish() = 0;

  void sum(const Message& message) {
    start(message);
    finish();
  }
};

}  // namespace lockstep
