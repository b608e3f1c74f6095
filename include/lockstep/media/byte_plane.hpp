// Rows of bytes that vector code can work on in whole tiles.
#pragma once

#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "lockstep/media/picture.hpp"

namespace lockstep::detail {

/// Padded in both directions to whole tiles.
class BytePlane {
 public:
  static constexpr Index tile = 32;

  BytePlane(Index rows, Index columns)
      : stride_(round_up(columns, tile)), rows_(round_up(rows, tile)), bytes_(to_size(rows_ * stride_)) {}

  Index stride() const { return stride_; }
  std::uint8_t* row(Index y) { return bytes_.data() + y * stride_; }
  const std::uint8_t* row(Index y) const { return bytes_.data() + y * stride_; }

  void transpose_into(BytePlane& out) const {
    for (Index y = 0; y < rows_; y += 16) {
      for (Index x = 0; x < stride_; x += 16) {
        transpose_block(row(y) + x, stride_, out.row(x) + y, out.stride_, std::make_integer_sequence<Index, 16>{});
      }
    }
  }

 private:
  using Bytes = std::uint8_t __attribute__((vector_size(16)));

  template <bool SecondHalves>
  static Bytes interleave(Bytes a, Bytes b) {
    return SecondHalves ? __builtin_shufflevector(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
                        : __builtin_shufflevector(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23);
  }

  /// Riffling the top and the bottom half of 16 x 16 bytes four times transposes them.
  template <Index... Row>
  static void transpose_block(const std::uint8_t* in, Index in_stride, std::uint8_t* out, Index out_stride,
                              std::integer_sequence<Index, Row...> /*rows*/) {
    Bytes a[16], b[16];
    (std::memcpy(&a[Row], in + Row * in_stride, 16), ...);
    ((b[Row] = interleave<Row % 2 == 1>(a[Row / 2], a[Row / 2 + 8])), ...);
    ((a[Row] = interleave<Row % 2 == 1>(b[Row / 2], b[Row / 2 + 8])), ...);
    ((b[Row] = interleave<Row % 2 == 1>(a[Row / 2], a[Row / 2 + 8])), ...);
    ((a[Row] = interleave<Row % 2 == 1>(b[Row / 2], b[Row / 2 + 8])), ...);
    (std::memcpy(out + Row * out_stride, &a[Row], 16), ...);
  }

  Index stride_, rows_;
  std::vector<std::uint8_t> bytes_;
};

}  // namespace lockstep::detail
