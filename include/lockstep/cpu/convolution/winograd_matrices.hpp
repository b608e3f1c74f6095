// Derives the matrices of Winograd's F(m, r), which gives m outputs of an r-tap filter from n = m + r - 1 products:
//
//   y = A' ((G w) * (B x))        dw = G' ((A dy) * (B x))        ' transposes; * is element by element
//
// Each matrix has a row for each of n points. With N_p the polynomial whose roots are the finite points other than p,
//
//   A[p][j] = p^j        G[p][j] = p^j / N_p(p)        B[p][j] = the coefficient of x^j in N_p
//
// and at infinity, A and G pick their last column. The points are pairs +-p, then zero if n is even, then infinity.
// The row of -p is that of p with its odd columns negated, which halves the work of applying a matrix.
#pragma once

#include "lockstep/core/isa.hpp"
#include "lockstep/core/shape.hpp"

namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution {

inline constexpr int max_points = 9;

struct WinogradMatrix {
  int points = 0;
  int columns = 0;
  Array<Array<double, max_points>, max_points> rows{};

  /// Rows 2i and 2i + 1 mirror each other for each i below this.
  constexpr int pairs() const { return (points - 1) / 2; }

  constexpr double row_norm_squared(int row) const {
    double total = 0;
    for (const double value : rows[row]) total += value * value;
    return total;
  }
};

/// The finite point `index` of `points`. Of the values with short binary fractions, these amplify rounding least.
constexpr double interpolation_point(int points, int index) {
  constexpr double magnitudes[max_points + 1][4] = {
      {}, {}, {}, {1}, {1}, {0.375, 1.25}, {0.625, 1.5}, {0.25, 0.875, 1.75}, {0.5, 1, 2}, {0.25, 0.625, 1.125, 2.25}};
  return (index % 2 == 0 ? 1 : -1) * magnitudes[points][index / 2];
}

/// A.
constexpr WinogradMatrix output_matrix(int points, int outputs) {
  WinogradMatrix matrix{points, outputs};
  for (int row = 0; row < points - 1; ++row) {
    matrix.rows[row][0] = 1;
    for (int j = 1; j < outputs; ++j) matrix.rows[row][j] = matrix.rows[row][j - 1] * interpolation_point(points, row);
  }
  matrix.rows[points - 1][outputs - 1] = 1;
  return matrix;
}

/// B. For odd n, mirroring gives -N_p in the row of a negative p; `filter_matrix` divides by the same.
constexpr WinogradMatrix input_matrix(int points) {
  WinogradMatrix matrix{points, points};
  for (int row = 0; row < points; ++row) {
    auto& polynomial = matrix.rows[row];
    polynomial[0] = row % 2 == 1 && points % 2 == 1 ? -1 : 1;
    for (int other = 0; other < points - 1; ++other) {
      if (other == row) continue;
      const double root = interpolation_point(points, other);
      for (int j = points - 1; j >= 0; --j) polynomial[j] = (j > 0 ? polynomial[j - 1] : 0) - root * polynomial[j];
    }
  }
  return matrix;
}

/// G.
constexpr WinogradMatrix filter_matrix(int points, int taps) {
  const WinogradMatrix polynomials = input_matrix(points);
  WinogradMatrix matrix = output_matrix(points, taps);
  for (int row = 0; row < points - 1; ++row) {
    double value = 0;
    for (int j = points - 1; j >= 0; --j) value = value * interpolation_point(points, row) + polynomials.rows[row][j];
    for (double& entry : matrix.rows[row]) entry /= value;
  }
  return matrix;
}

/// The variance of F(m, r)'s rounding error on random data, relative to that of a direct sum.
constexpr double error_variance(int outputs, int taps) {
  const int points = outputs + taps - 1;
  const WinogradMatrix a = output_matrix(points, outputs), g = filter_matrix(points, taps), b = input_matrix(points);
  double total = 0;
  for (int p = 0; p < points; ++p) total += a.row_norm_squared(p) * g.row_norm_squared(p) * b.row_norm_squared(p);
  return total / (outputs * taps);
}

}  // namespace lockstep::cpu::inline LOCKSTEP_ISA::convolution
