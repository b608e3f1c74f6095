// Sets, adds and converts dense arrays in a back end's memory.
#pragma once

#include <vector>

#include "lockstep/core/buffer.hpp"
#include "lockstep/ops/lanes.hpp"

namespace lockstep {

namespace bodies {
template <class T>
struct Assign {
  T* to;
  T value;

  constexpr void operator()(Index /*only*/) const { *to = value; }
};

/// Sets one register of `to` to `formula(load, from, to)`, where `load(array)` reads that register of either array.
template <class Lanes, class From, class To, class Formula>
struct Map {
  const From* from;
  To* to;
  Index size;
  Formula formula;

  constexpr void operator()(Index item) const {
    const Index first = item * Lanes::width;
    const int count = ops::lanes_at<Lanes>(first, size);
    const auto load = [&](const auto* array) { return Lanes::load(array + first, count); };
    Lanes::store(to + first, formula(load, from, to), count);
  }
};

struct Copied {
  constexpr auto operator()(auto load, const auto* from, const auto* /*to*/) const { return load(from); }
};

struct Zero {
  constexpr auto operator()(auto load, const auto* /*from*/, const auto* to) const { return decltype(load(to))(0.0F); }
};

template <class Real>
struct Added {
  Real factor;

  constexpr auto operator()(auto load, const auto* from, const auto* to) const {
    return load(to) + load(from) * decltype(load(to))(factor);
  }
};
}  // namespace bodies

template <class B, class From, class To, class Formula>
void map_array(B& backend, const From* from, To* to, Index size, Formula formula) {
  backend.for_each(ceil_div(size, B::Lanes::width),
                   bodies::Map<typename B::Lanes, From, To, Formula>{from, to, size, formula});
}

void convert(auto& backend, const auto* from, auto* to, Index size) {
  map_array(backend, from, to, size, bodies::Copied{});
}

void clear(auto& backend, auto* array, Index size) { map_array(backend, array, array, size, bodies::Zero{}); }

/// `total += part * factor`
template <class B, class T>
void accumulate(B& backend, const T* part, T* total, Index size, double factor = 1) {
  map_array(backend, part, total, size, bodies::Added<typename B::Real>{static_cast<typename B::Real>(factor)});
}

/// A copy of an array of the device's, after all earlier work.
template <class To, class B, class From>
std::vector<To> download(B& backend, const From* from, Index size) {
  std::vector<From> values(static_cast<std::size_t>(size));
  backend.copy(values.data(), from, bytes_of<From>(size));
  if constexpr (std::same_as<To, From>) {
    return values;
  } else {
    std::vector<To> result(values.size());
    std::ranges::transform(values, result.begin(),
                           [](From x) { return static_cast<To>(static_cast<typename B::Real>(x)); });
    return result;
  }
}

}  // namespace lockstep
