// One thread's work on one chunk of queries of one head.
//
// Scores are held transposed, as [key][query]. A vector then holds neighbouring queries, so the softmax's maximum and
// sum over the keys never cross lanes.
#pragma once

#include <limits>

#include "lockstep/cpu/convolution/block.hpp"
#include "lockstep/cpu/tile_product.hpp"
#include "lockstep/runtime/kernels/attention.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::tiled_attention {

using convolution::Range;
using matrix_product::copy, matrix_product::Matrix, matrix_product::multiply, matrix_product::panel,
    matrix_product::Rows;

/// A task's blocks fill about half of a level-2 cache of 512 KiB, at a width of 64.
inline constexpr Index most_queries = 256, most_backward_queries = 128, most_keys = 108;

inline Rows rows_of(const TensorLayout& layout, float* data, Index matrix) {
  return {data + layout.matrix_offset(matrix), layout.strides[layout.rank() - 2]};
}

class Task {
  static constexpr int query = ops::Attention::query, key = ops::Attention::key, value = ops::Attention::value;
  static constexpr Index lanes = Vector::width;
  static constexpr float masked = -std::numeric_limits<float>::infinity();

 public:
  Task(const ops::AttentionLayout& layout, const AttentionAddresses<float>& at, Index matrix, float* scratch)
      : l_(layout), at_(at), matrix_(matrix), scratch_(scratch) {}

  /// Each query's largest score, then the inverse of its sum of exp(score - largest).
  static Index statistics_size(const ops::AttentionLayout& l) { return 2 * round_up(l.queries(), lanes); }
  static Index scratch_size(const ops::AttentionLayout& l) {
    const Index widths = pitch(l.width()) + pitch(l.value_width());
    return (3 * most_queries + most_keys) * widths + 2 * most_keys * pitch(most_backward_queries) + most_keys * panel +
           2 * most_queries;
  }

  /// The softmax is online: when a later chunk of keys raises a query's maximum, its sums so far are scaled down.
  void forward(Range queries, bool training) const {
    const Index count = queries.size(), width = l_.width(), value_width = l_.value_width();
    Scratch room{scratch_};
    const Panels q = room.panels(width, count), sums = room.panels(value_width, count);
    const Rows k = room.rows(most_keys, width), v = room.rows(most_keys, value_width);
    const Rows scores{room.take(most_keys * panel), panel}, bias{room.take(most_keys * panel), panel};
    float *largest = room.take(most_queries), *total = room.take(most_queries);
    q.fill(input(query).from(queries.begin, 0), count, static_cast<float>(l_.scale));
    std::fill_n(sums.data, value_width * round_up(count, panel), 0.0F);
    std::fill_n(largest, most_queries, std::numeric_limits<float>::lowest());
    std::fill_n(total, most_queries, 0.0F);

    for_each_panel(
        queries, k, v,
        [&](Range keys, Index first, Range own) {
          score(keys, own, k, q[first], scores, bias);
          for (Index c = 0; c < own.size(); c += lanes) {
            const Vector before = Vector::load(largest + first + c);
            const Vector after = column_maximum(scores.from(0, c), keys.size(), before), shrink = exp(before - after);
            Vector added{};
            for (Index j = 0; j < keys.size(); ++j) {
              const Vector weight = exp(Vector::load(scores.at(j, c)) - after);
              weight.store(scores.at(j, c));
              added += weight;
            }
            after.store(largest + first + c);
            multiply_add(Vector::load(total + first + c), shrink, added).store(total + first + c);
            if (keys.begin > 0) scale_column(sums[first].from(0, c), value_width, shrink);
          }
          multiply({v.view().transposed(), scores, sums[first], value_width, keys.size(), round_up(own.size(), lanes),
                    true});
        },
        [](Range /*keys*/) {});

    for (Index c = 0; c < count; c += lanes) {
      const Vector sum = Vector::load(total + c), inverse = select(sum == 0.0F, 0.0F, 1.0F / sum);
      scale_column(sums[c - c % panel].from(0, c % panel), value_width, inverse);
      if (!training) continue;
      Vector::load(largest + c).store(statistics(0) + queries.begin + c);
      inverse.store(statistics(1) + queries.begin + c);
    }
    sums.drain(rows_of(l_.output, at_.output, matrix_).from(queries.begin, 0), count, 1);
  }

  /// With P the softmax's weights, O the output and dO its gradient, that of the scores is P * (dO V' - rowsum(dO *
  /// O)). This adds these queries' part to the gradients of the keys and values, if they are wanted.
  void backward(Range queries, Rows key_sums, Rows value_sums) const {
    const Index count = queries.size(), width = l_.width(), value_width = l_.value_width();
    const auto scale = static_cast<float>(l_.scale);
    const Matrix own_queries = input(query).from(queries.begin, 0);
    const Matrix upstream = matrix(l_.output, at_.output_gradient).from(queries.begin, 0);
    Scratch room{scratch_};
    const Panels q = room.panels(width, count), g = room.panels(value_width, count), sums = room.panels(width, count);
    const Rows q_rows = room.rows(count, width), g_rows = room.rows(count, value_width);
    const Rows k = room.rows(most_keys, width), v = room.rows(most_keys, value_width);
    const Rows weights = room.rows(most_keys, count), gradients = room.rows(most_keys, count);
    const Rows bias{room.take(most_keys * panel), panel};
    float* offsets = room.take(most_queries);
    q.fill(own_queries, count, scale), g.fill(upstream, count, 1);
    copy(own_queries, count, width, q_rows, scale), copy(upstream, count, value_width, g_rows);
    std::fill_n(sums.data, width * round_up(count, panel), 0.0F);
    std::fill_n(offsets, most_queries, 0.0F);
    for (Index i = 0; i < count; ++i)
      offsets[i] = dot(g_rows.at(i, 0), matrix(l_.output, at_.output).at(queries.begin + i, 0), value_width);
    const Rows bias_gradient{at_.bias_gradient ? at_.bias_gradient + matrix_ * l_.queries() * l_.keys() : nullptr,
                             l_.keys()};
    if (at_.bias_gradient) std::fill_n(bias_gradient.at(queries.begin, 0), count * l_.keys(), 0.0F);

    const auto on_panel = [&](Range keys, Index first, Range own) {
      const Rows p = weights.from(0, first), d = gradients.from(0, first);
      const Index columns = round_up(own.size(), lanes);
      score(keys, own, k, q[first], p, bias);
      multiply({v.view(), g[first], d, keys.size(), value_width, columns});
      for (Index c = 0; c < columns; c += lanes) {
        const Vector largest = Vector::load(statistics(0) + own.begin + c);
        const Vector inverse = Vector::load(statistics(1) + own.begin + c), offset = Vector::load(offsets + first + c);
        for (Index j = 0; j < keys.size(); ++j) {
          const Vector weight = exp(Vector::load(p.at(j, c)) - largest) * inverse;
          weight.store(p.at(j, c));
          (weight * (Vector::load(d.at(j, c)) - offset)).store(d.at(j, c));
        }
      }
      if (at_.gradients[query]) multiply({k.view().transposed(), d, sums[first], width, keys.size(), columns, true});
    };
    for_each_panel(queries, k, v, on_panel, [&](Range keys) {
      const Index rows = keys.size();
      if (value_sums.data)
        multiply({weights.view(), g_rows, value_sums.from(keys.begin, 0), rows, count, value_width, true});
      if (key_sums.data) multiply({gradients.view(), q_rows, key_sums.from(keys.begin, 0), rows, count, width, true});
      if (at_.bias_gradient)
        copy<false>(gradients.view().transposed(), count, rows, bias_gradient.from(queries.begin, keys.begin));
    });
    if (at_.gradients[query])
      sums.drain(rows_of(l_.gradients[query], at_.gradients[query], matrix_).from(queries.begin, 0), count, scale);
  }

 private:
  /// An odd number of cache lines, so that rows do not compete for the same sets of the cache.
  static Index pitch(Index columns) {
    return (ceil_div(columns, convolution::cache_line) | 1) * convolution::cache_line;
  }

  /// A matrix of [query][height], held transposed, with each panel of queries on its own.
  struct Panels {
    float* data;
    Index height;

    Rows operator[](Index first) const { return {data + first * height, panel}; }
    void fill(Matrix from, Index count, float factor) const {
      for (Index c = 0; c < count; c += panel)
        copy(from.from(c, 0).transposed(), height, std::min(panel, count - c), (*this)[c], factor);
    }
    void drain(Rows to, Index count, float factor) const {
      for (Index c = 0; c < count; c += panel)
        copy<false>((*this)[c].view().transposed(), std::min(panel, count - c), height, to.from(c, 0), factor);
    }
  };

  struct Scratch {
    float* next;

    float* take(Index size) { return std::exchange(next, next + size); }
    Rows rows(Index count, Index columns) { return {take(count * pitch(columns)), pitch(columns)}; }
    Panels panels(Index height, Index count) { return {take(height * round_up(count, panel)), height}; }
  };

  Matrix matrix(const TensorLayout& layout, const float* data) const {
    return ops::MatrixProduct::matrix(layout, data, matrix_);
  }
  Matrix input(int role) const { return matrix(l_.inputs[role], at_.inputs[role]); }
  float* statistics(Index which) const {
    return as<float>(at_.saved) + (2 * matrix_ + which) * (statistics_size(l_) / 2);
  }

  /// Copies each chunk of keys that these queries can see, and its values, to `k` and `v`. Then calls
  /// `on_panel(keys, place in the chunk of queries, queries)` for each panel of queries, and `after(keys)`.
  void for_each_panel(Range queries, Rows k, Rows v, auto on_panel, auto after) const {
    const Range all{0, l_.keys()};
    const Index length = round_up(ceil_div(all.size(), all.pieces(most_keys)), matrix_product::tile_rows);
    Index end = l_.causal ? std::min(all.end, queries.end) : all.end;
    while (end > 1 && l_.is_padding(*at_.step, matrix_, end - 1)) --end;
    for (Index begin = 0; begin < end; begin += length) {
      const Range keys{begin, std::min(end, begin + length)};
      copy(input(key).from(begin, 0), keys.size(), l_.width(), k);
      copy(input(value).from(begin, 0), keys.size(), l_.value_width(), v);
      for (Index n = 0; n < queries.pieces(panel); ++n) on_panel(keys, n * panel, queries.piece(n, panel));
      after(keys);
    }
  }

  /// The scores of one panel of queries, with their bias and masks.
  void score(Range keys, Range queries, Rows k, Rows q, Rows scores, Rows bias) const {
    const Index columns = round_up(queries.size(), lanes);
    multiply({k.view(), q, scores, keys.size(), l_.width(), columns});
    if (at_.bias) {
      copy(matrix(l_.bias, at_.bias).from(queries.begin, keys.begin).transposed(), keys.size(), queries.size(), bias);
      for (Index j = 0; j < keys.size(); ++j)
        convolution::put(bias.at(j, 0), scores.at(j, 0), columns, /*accumulate=*/true);
    }
    for (Index j = 0; (l_.padding || (l_.causal && keys.end > queries.begin)) && j < keys.size(); ++j) {
      const Index earlier = l_.causal ? std::clamp<Index>(keys.begin + j - queries.begin, 0, columns) : 0;
      std::fill_n(scores.at(j, 0), l_.is_padding(*at_.step, matrix_, keys.begin + j) ? columns : earlier, masked);
    }
  }

  static Vector column_maximum(Rows column, Index rows, Vector start) {
    Vector even = start, odd = start;
    for (Index j = 0; j < rows; j += 2) {
      even = at_least(even, Vector::load(column.at(j, 0)));
      odd = at_least(odd, Vector::load(column.at(std::min(j + 1, rows - 1), 0)));
    }
    return at_least(even, odd);
  }

  static void scale_column(Rows column, Index rows, Vector factor) {
    for (Index j = 0; j < rows; ++j) (Vector::load(column.at(j, 0)) * factor).store(column.at(j, 0));
  }

  static float dot(const float* a, const float* b, Index size) {
    Vector total{};
    for (Index c = 0; c < size; c += lanes) total += Vector::load(a + c, size - c) * Vector::load(b + c, size - c);
    return sum(total);
  }

  const ops::AttentionLayout& l_;
  const AttentionAddresses<float>& at_;
  Index matrix_;
  float* scratch_;
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::tiled_attention
