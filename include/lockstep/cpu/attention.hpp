// Attention in tiles, as FlashAttention (Dao and others, 2022) computes it: scores exist only for one chunk of queries
// and one of keys at a time, in the cache, and the backward pass computes them again. Memory is linear in the tokens.
#pragma once

#include "lockstep/cpu/attention_task.hpp"
#include "lockstep/cpu/threads.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA {

template <class B>
class TiledAttention {
  using Task = tiled_attention::Task;
  static constexpr int key = ops::Attention::key, value = ops::Attention::value;

 public:
  static constexpr std::string_view name = "tiled";

  TiledAttention(B& backend, const ops::AttentionLayout& layout, bool training)
      : threads_(backend.threads()), l_(layout), training_(training) {}

  graph::Needs needs() const {
    const Index workers = threads_.count() * Task::scratch_size(l_);
    return {.saved_bytes = training_ ? bytes_of<float>(l_.matrices() * Task::statistics_size(l_)) : 0,
            .forward_scratch_bytes = bytes_of<float>(workers),
            .backward_scratch_bytes = bytes_of<float>(workers + (splits() - 1) * l_.matrices() * partial_size()),
            .keeps_output = true};
  }

  /// Queries are independent here, so how they are cut changes no result.
  void forward(const AttentionAddresses<float>& at) {
    const Index wanted = threads_.count() == 1 ? 1 : ceil_div(Index{3} * threads_.count(), l_.matrices());
    const Index length = chunk_length(std::max(wanted, ceil_div(l_.queries(), tiled_attention::most_queries)));
    const Index chunks = all_queries().pieces(length);
    threads_.run(l_.matrices() * chunks, [&](Index number, int worker) {
      task(at, number / chunks, worker).forward(all_queries().piece(number % chunks, length), training_);
    });
  }

  /// The gradients of keys and values are sums over all queries. With few matrices the queries are split between
  /// tasks, in a way that depends on the sizes alone, and all but the first split sum into scratch.
  void backward(const AttentionAddresses<float>& at) {
    const Index splits = this->splits(), length = backward_length(), chunks = all_queries().pieces(length);
    threads_.run(l_.matrices() * splits, [&](Index number, int worker) {
      const Index matrix = number / splits, split = number % splits;
      const Task own = task(at, matrix, worker);
      const Array<tiled_attention::Rows, 2> sums{{sum_of(at, key, matrix, split), sum_of(at, value, matrix, split)}};
      for (const int k : {0, 1}) {
        for (Index row = 0; sums[k].data && row < l_.keys(); ++row)
          std::fill_n(sums[k].at(row, 0), width_of(key + k), 0.0F);
      }
      for (Index chunk = share_start(chunks, split, splits); chunk < share_start(chunks, split + 1, splits); ++chunk)
        own.backward(all_queries().piece(chunk, length), sums[0], sums[1]);
    });
    if (splits == 1) return;
    threads_.run(2 * l_.matrices(), [&](Index number, int /*worker*/) {
      const int role = number % 2 == 0 ? key : value;
      const tiled_attention::Rows total = sum_of(at, role, number / 2, 0);
      for (Index split = 1; total.data && split < splits; ++split) {
        const tiled_attention::Rows part = sum_of(at, role, number / 2, split);
        for (Index row = 0; row < l_.keys(); ++row)
          convolution::put(part.at(row, 0), total.at(row, 0), width_of(role), /*accumulate=*/true);
      }
    });
  }

 private:
  static constexpr Index fewest_backward_tasks = 24;

  convolution::Range all_queries() const { return {0, l_.queries()}; }
  Index chunk_length(Index chunks) const { return round_up(ceil_div(l_.queries(), chunks), tiled_attention::panel); }
  Index backward_length() const { return chunk_length(ceil_div(l_.queries(), tiled_attention::most_backward_queries)); }
  Index splits() const {
    return std::min(ceil_div(fewest_backward_tasks, l_.matrices()), all_queries().pieces(backward_length()));
  }
  Index width_of(int role) const { return l_.inputs[role].extents.channels(); }
  Index partial_size() const { return l_.keys() * (l_.width() + l_.value_width()); }

  Task task(const AttentionAddresses<float>& at, Index matrix, int worker) const {
    return {l_, at, matrix, as<float>(at.scratch) + worker * Task::scratch_size(l_)};
  }

  /// Where one split sums the gradient of the keys or the values. Null if that is not wanted.
  tiled_attention::Rows sum_of(const AttentionAddresses<float>& at, int role, Index matrix, Index split) const {
    if (!at.gradients[role]) return {};
    if (split == 0) return tiled_attention::rows_of(l_.gradients[role], at.gradients[role], matrix);
    float* partials = as<float>(at.scratch) + threads_.count() * Task::scratch_size(l_);
    partials += ((split - 1) * l_.matrices() + matrix) * partial_size();
    return {partials + (role == key ? 0 : l_.keys() * l_.width()), width_of(role)};
  }

  Threads& threads_;
  ops::AttentionLayout l_;
  bool training_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA
