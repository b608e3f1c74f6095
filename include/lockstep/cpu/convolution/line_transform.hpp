// Applies a Winograd matrix along one axis of a box. The matrix is a constant, so its zeros and ones cost nothing.
#pragma once

#include "lockstep/cpu/convolution/block.hpp"
#include "lockstep/cpu/convolution/winograd_matrices.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

/// Adding to negative zero changes no number, so the compiler drops the first addition of a sum that starts here.
inline constexpr float empty_sum = -0.0F;

[[gnu::always_inline]] inline void add_term(Vector& sum, double coefficient, Vector value) {
  if (coefficient != 0) sum += static_cast<float>(coefficient) * value;
}

/// points = Matrix * values. Values that are not present count as zero.
template <const WinogradMatrix& Matrix>
[[gnu::always_inline]] inline void to_points(const float* source, Index source_step, float* target, Index target_step,
                                             Range present) {
  Vector values[Matrix.columns];
#pragma GCC unroll 9
  for (int j = 0; j < Matrix.columns; ++j) {
    values[j] = present.contains(j) ? Vector::load(source + (j - present.begin) * source_step) : Vector{};
  }
#pragma GCC unroll 9
  for (int p = 0; p < Matrix.points; ++p) {
    const bool paired = p < 2 * Matrix.pairs();
    if (paired && p % 2 == 1) continue;
    Vector even = empty_sum, odd = empty_sum;
#pragma GCC unroll 9
    for (int j = Matrix.columns - 1; j >= 0; --j) add_term(j % 2 == 0 ? even : odd, Matrix.rows[p][j], values[j]);
    (even + odd).store(target + p * target_step);
    if (paired) (even - odd).store(target + (p + 1) * target_step);
  }
}

/// values = Matrix' * points. Only the values that are present are stored.
template <const WinogradMatrix& Matrix>
[[gnu::always_inline]] inline void from_points(const float* source, Index source_step, float* target, Index target_step,
                                               Range present) {
  // Even columns see the sum of a pair of points, and odd columns the difference.
  Vector points[Matrix.points];
#pragma GCC unroll 9
  for (int p = 0; p < Matrix.points; ++p) {
    points[p] = Vector::load(source + p * source_step);
    if (p >= 2 * Matrix.pairs() || p % 2 == 0) continue;
    const Vector plus = points[p - 1], minus = points[p];
    points[p - 1] = plus + minus;
    points[p] = plus - minus;
  }
#pragma GCC unroll 9
  for (int j = 0; j < Matrix.columns; ++j) {
    Vector value = empty_sum;
#pragma GCC unroll 9
    for (int p = Matrix.points - 1; p >= 0; --p) {
      if (p >= 2 * Matrix.pairs()) add_term(value, Matrix.rows[p][j], points[p]);
      if (p < 2 * Matrix.pairs() && p % 2 == j % 2) add_term(value, Matrix.rows[p - p % 2][j], points[p]);
    }
    if (present.contains(j)) value.store(target + (j - present.begin) * target_step);
  }
}

enum class Direction { to_points, from_points };

/// Transforms every line along `axis`. The boxes agree on the other two axes, and may be the same memory.
template <const WinogradMatrix& Matrix, Direction Way>
void transform_lines(const Box<const float>& source, const Box<float>& target, int axis, Index repeats) {
  const int outer = axis == 0 ? 1 : 0, inner = axis == 2 ? 1 : 2;
  const Range present = Way == Direction::to_points ? source.present[axis] : target.present[axis];
  const Index source_step = source.strides[axis], target_step = target.strides[axis];
  for (Index repeat = 0; repeat < repeats; ++repeat) {
    for (Index u = 0; u < source.present[outer].size(); ++u) {
      const float* from = source.first + repeat * source.repeat_stride + u * source.strides[outer];
      float* to = target.first + repeat * target.repeat_stride + u * target.strides[outer];
      for (Index v = source.present[inner].size(); v > 0; --v) {
        for (Index lane = 0; lane < panel; lane += Vector::width) {
          if constexpr (Way == Direction::to_points) {
            to_points<Matrix>(from + lane, source_step, to + lane, target_step, present);
          } else {
            from_points<Matrix>(from + lane, source_step, to + lane, target_step, present);
          }
        }
        from += source.strides[inner];
        to += target.strides[inner];
      }
    }
  }
}

using LineKernel = void (*)(const Box<const float>& source, const Box<float>& target, int axis, Index repeats);

/// One of a form's matrices, compiled.
struct LineTransform {
  int values = 1;
  int points = 1;
  LineKernel to_points = nullptr;
  LineKernel from_points = nullptr;
};

/// F(m, r) along one axis.
struct Form {
  LineTransform input, filter, output;
  double error_variance = 1;

  constexpr int outputs() const { return output.values; }
  constexpr int taps() const { return filter.values; }
  constexpr int points() const { return input.points; }
};

template <int Points>
inline constexpr WinogradMatrix matrix_b = input_matrix(Points);
template <int Points, int Taps>
inline constexpr WinogradMatrix matrix_g = filter_matrix(Points, Taps);
template <int Points, int Outputs>
inline constexpr WinogradMatrix matrix_a = output_matrix(Points, Outputs);

template <const WinogradMatrix& Matrix>
inline constexpr LineTransform both_ways{Matrix.columns, Matrix.points, &transform_lines<Matrix, Direction::to_points>,
                                         &transform_lines<Matrix, Direction::from_points>};

template <int Outputs, int Taps, int Points = Outputs + Taps - 1>
inline constexpr Form form{.input = {Points, Points, &transform_lines<matrix_b<Points>, Direction::to_points>},
                           .filter = both_ways<matrix_g<Points, Taps>>,
                           .output = both_ways<matrix_a<Points, Outputs>>,
                           .error_variance = error_variance(Outputs, Taps)};

/// F(1, 1), which changes nothing.
inline constexpr const Form& direct_form = form<1, 1>;

/// Two and four taps are what strides leave of larger filters.
inline constexpr std::array winograd_forms{form<4, 2>, form<2, 3>, form<3, 3>, form<4, 3>, form<5, 3>, form<6, 3>,
                                           form<7, 3>, form<4, 4>, form<2, 5>, form<4, 5>, form<2, 7>};

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
