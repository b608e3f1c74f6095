// Passes memory between Eigen's matrices and lockstep's tensors without a copy.
#pragma once

#include <Eigen/Core>
#include <span>
#include <type_traits>

#include "lockstep/core/tensor.hpp"

namespace lockstep {

/// Borrows a vector, or a row-major matrix whose rows are samples or positions: `view_of<Dynamic, 4>(matrix)`.
template <int... Extents, class Derived>
auto view_of(const Eigen::DenseBase<Derived>& dense) {
  static_assert(Derived::IsRowMajor || Derived::IsVectorAtCompileTime,
                "lockstep: the last axis is fastest, so give a row-major matrix or a column-major one's transpose()");
  const Derived& matrix = dense.derived();
  if (matrix.innerStride() != 1 || (matrix.outerSize() > 1 && matrix.outerStride() != matrix.innerSize())) {
    throw Error("a tensor cannot borrow a matrix with gaps between its elements");
  }
  const TensorView<const typename Derived::Scalar, Extents...> view(
      std::span(matrix.data(), static_cast<std::size_t>(matrix.size())));
  const Dims& dims = view.dims();
  if (!Derived::IsVectorAtCompileTime && matrix.cols() != dims.channels() && matrix.rows() != dims[0]) {
    throw Error("a tensor of {} cannot borrow a matrix of {}x{}", to_string(dims), matrix.rows(), matrix.cols());
  }
  return view;
}

/// A `Tensor` or `TensorView` as a row-major matrix with a column for each channel.
template <class Dense>
auto matrix_of(Dense& tensor) {
  using Element = std::remove_pointer_t<decltype(tensor.data())>;
  using Matrix = Eigen::Matrix<std::remove_const_t<Element>, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  using Map = Eigen::Map<std::conditional_t<std::is_const_v<Element>, const Matrix, Matrix>>;
  return Map(tensor.data(), tensor.dims().positions(), tensor.dims().channels());
}

}  // namespace lockstep
