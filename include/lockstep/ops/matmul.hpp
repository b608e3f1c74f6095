// Batched matrix products: the operation, and what a back end's `multiply` is given.
#pragma once

#include "lockstep/core/tensor_layout.hpp"
#include "lockstep/ops/elementwise.hpp"

namespace lockstep::ops {

/// NumPy's: over the last two axes, and broadcast over the others. An input of one axis is a vector.
struct MatMul {
  static constexpr std::string_view name = "MatMul";
  static constexpr bool takes_views = true;

  constexpr Dims declare(Declaration& declaration) const {
    const Dims &a = declaration.inputs[0], &b = declaration.inputs[1];
    if (!declaration.require(a.rank() > 0 && b.rank() > 0, problem::wrong_number_of_axes)) return {};
    const Dims left = a.rank() == 1 ? a.with_front(1) : a, right = b.rank() == 1 ? b.with_axis(1, 1) : b;
    declaration.require(Dims{left.channels()}.agrees_with({right[right.rank() - 2]}), problem::inner_extents_differ);
    Dims shape = broadcast(declaration, left.without_back().without_back(), right.without_back().without_back());
    if (a.rank() > 1) shape.push_back(a[a.rank() - 2]);
    if (b.rank() > 1) shape.push_back(b.channels());
    return shape;
  }
};

/// result = left * right, for each entry of the axes before the last two. Both operands have the same such axes, and
/// any strides.
struct MatrixProduct {
  TensorLayout left{}, right{};
  TensorLayout result = TensorLayout::dense(left.extents.with_channels(columns()));  ///< its last axis is dense

  constexpr Index rows() const { return left.extents[left.rank() - 2]; }
  constexpr Index depth() const { return left.extents.channels(); }
  constexpr Index columns() const { return right.extents.channels(); }
  constexpr Index matrices() const { return left.extents.without_back().positions(); }

  /// One matrix of an operand.
  template <class T>
  struct Matrix {
    T* data;
    Index row_stride, column_stride;

    constexpr T* at(Index row, Index column) const { return data + row * row_stride + column * column_stride; }
    constexpr Matrix from(Index row, Index column) const { return {at(row, column), row_stride, column_stride}; }
    constexpr Matrix transposed() const { return {data, column_stride, row_stride}; }
  };

  template <class T>
  static constexpr Matrix<T> matrix(const TensorLayout& operand, T* data, Index number) {
    return {data + operand.matrix_offset(number), operand.strides[operand.rank() - 2], operand.strides.channels()};
  }

  static constexpr TensorLayout transposed(TensorLayout operand) {
    std::swap(operand.extents[operand.rank() - 2], operand.extents[operand.rank() - 1]);
    std::swap(operand.strides[operand.rank() - 2], operand.strides[operand.rank() - 1]);
    return operand;
  }
};

}  // namespace lockstep::ops
