// A matrix product of tiled tensors, taken at each of their Winograd points.
#pragma once

#include "lockstep/cpu/convolution/tile_transform.hpp"
#include "lockstep/cpu/convolution/tiling.hpp"
#include "lockstep/cpu/convolution/vector_unit.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

struct Operand {
  Tiling tiling;
  TileTransform transform;
  bool transposed = false;  ///< The product's matrix is the transpose of the tiling.
  bool kept = false;        ///< Its blocks are loaded beforehand, and serve many runs.

  Index rows() const { return transposed ? tiling.columns() : tiling.rows(); }
  Index columns() const { return transposed ? tiling.rows() : tiling.columns(); }

  /// Where some rows and columns of the product's matrix lie in the tiling.
  Region region(Range some_rows, Range some_columns) const {
    return transposed ? Region{some_columns, some_rows} : Region{some_rows, some_columns};
  }

  Operand transpose() const { return {tiling, transform, !transposed, kept}; }
};

/// result = left * right.
struct Product {
  Operand left, right, result;
  VectorUnit unit{};  ///< that it is planned for

  Index points() const { return volume(result.transform.points()); }
  Index rows() const { return result.rows(); }
  Index columns() const { return result.columns(); }
  Index depth() const { return left.columns(); }

  /// The floats of the operand that is kept, if any, before they are padded.
  Index kept_size() const { return points() * depth() * (left.kept ? rows() : right.kept ? columns() : 0); }

  /// result' = right' * left': the same sums, with the vectors running along the result's other index.
  Product mirrored() const { return {right.transpose(), left.transpose(), result.transpose(), unit}; }
};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
