// Defines a confusion matrix's scores, text and picture.
#pragma once

#include <cmath>
#include <numeric>

#include "lockstep/io/text.hpp"
#include "lockstep/media/digits.hpp"
#include "lockstep/run/confusion.hpp"
#include "lockstep/step/process_group.hpp"

namespace lockstep {

namespace detail {
inline double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
}  // namespace detail

LOCKSTEP_COMPILED double ConfusionMatrix::count(Index truth, Index predicted) const {
  const Index cell = truth * classes() + predicted;
  if (is_dense()) return totals_.data()[2 * classes() + cell];
  const auto found = sparse_.find(cell);
  return found == sparse_.end() ? 0 : found->second;
}

LOCKSTEP_COMPILED std::map<Index, double> ConfusionMatrix::cells() const {
  std::map<Index, double> cells = sparse_;
  for (Index cell = 0; is_dense() && cell < classes() * classes(); ++cell) {
    if (const double times = totals_.data()[2 * classes() + cell]; times > 0)
      cells.emplace_hint(cells.end(), cell, times);
  }
  return cells;
}

LOCKSTEP_COMPILED std::span<double> ConfusionMatrix::totals() {
  totals_.resize(detail::to_size(dense_size()));
  for (const auto& [cell, times] : std::exchange(sparse_, {})) totals_.data()[2 * classes() + cell] = times;
  return totals_;
}

/// Each process writes its cells into its own stretch of an array of zeros, so the sum of the arrays holds them all.
LOCKSTEP_COMPILED void ConfusionMatrix::sum_over_ranks(ProcessGroup& processes) {
  if (processes.ranks() == 1) return;
  const std::map<Index, double> own = cells();
  const std::vector<double> sizes = processes.gather(std::array{2 * static_cast<double>(own.size())});
  const auto start = [&](int rank) {
    return static_cast<std::size_t>(std::reduce(sizes.begin(), sizes.begin() + rank));
  };
  std::vector<double> all(start(processes.ranks()));
  if (all.empty()) return;
  for (std::size_t at = start(processes.rank()); const auto& [cell, times] : own) {
    all[at++] = static_cast<double>(cell);
    all[at++] = times;
  }
  processes.sum_over_ranks(all);
  *this = ConfusionMatrix(names_);
  for (std::size_t at = 0; at < all.size(); at += 2) {
    const auto cell = static_cast<Index>(all[at]);
    add(cell / classes(), cell % classes(), all[at + 1]);
  }
}

LOCKSTEP_COMPILED double ConfusionMatrix::accuracy() const {
  double right = 0;
  for (Index k = 0; k < classes(); ++k) right += count(k, k);
  return detail::ratio(right, macro().samples);
}

LOCKSTEP_COMPILED ClassScores ConfusionMatrix::scores(Index of_class) const {
  using detail::ratio;
  const double right = count(of_class, of_class);
  const double truths = totals_.data()[of_class], predictions = totals_.data()[classes() + of_class];
  return {ratio(right, predictions), ratio(right, truths), ratio(2 * right, truths + predictions),
          ratio(right, truths + predictions - right), truths};
}

LOCKSTEP_COMPILED ClassScores ConfusionMatrix::macro() const {
  using detail::ratio;
  ClassScores sum;
  double present = 0;
  for (Index k = 0; k < classes(); ++k) {
    const ClassScores one = scores(k);
    sum = {sum.precision + one.precision, sum.recall + one.recall, sum.f1 + one.f1, sum.iou + one.iou,
           sum.samples + one.samples};
    present += one.samples > 0 || totals_.data()[classes() + k] > 0 ? 1 : 0;
  }
  return {ratio(sum.precision, present), ratio(sum.recall, present), ratio(sum.f1, present), ratio(sum.iou, present),
          sum.samples};
}

LOCKSTEP_COMPILED std::string ConfusionMatrix::text() const {
  std::string text = "class precision recall     F1    IoU    samples\n";
  const auto row = [&](const std::string& number, const ClassScores& of, std::string_view name) {
    text += fmt::format("{:>5} {:9.3f} {:6.3f} {:6.3f} {:6.3f} {:10.0f}  {}\n", number, of.precision, of.recall, of.f1,
                        of.iou, of.samples, printable(name));
  };
  for (Index k = 0; k < classes(); ++k) row(std::to_string(k), scores(k), names_.data()[k]);
  row("all", macro(), "macro average");

  if (classes() > most_dense_classes) {
    text += "\nEach line has a true class, a predicted one, and how often that pair occurs.\n";
    for (const auto& [cell, times] : cells())
      text += fmt::format("{} {} {:.0f}\n", cell / classes(), cell % classes(), times);
    return text;
  }
  auto largest = static_cast<double>(classes());
  for (const auto& cell : cells()) largest = std::max(largest, cell.second);
  const std::size_t width = fmt::formatted_size("{:.0f}", largest) + 1;
  text += "\nRows are true classes and columns predicted ones.\n     ";
  for (Index k = 0; k < classes(); ++k) text += fmt::format("{:{}}", k, width);
  for (Index truth = 0; truth < classes(); ++truth) {
    text += fmt::format("\n{:5}", truth);
    for (Index k = 0; k < classes(); ++k) text += fmt::format("{:{}.0f}", count(truth, k), width);
  }
  return text + '\n';
}

LOCKSTEP_COMPILED Picture ConfusionMatrix::picture() const {
  constexpr Rgb white{255, 255, 255}, black{0, 0, 0};
  constexpr Index most_pixels = 1600;  // along a side, the labels' row and column included
  const Index group = std::max<Index>(ceil_div(classes(), most_pixels - 1), 1);  // classes that share a cell
  const Index rows = ceil_div(classes(), group);
  const Index cell = std::clamp<Index>(most_pixels / (rows + 1), 1, 48), dot = cell / 14, side = (rows + 1) * cell;
  std::map<std::pair<Index, Index>, double> grouped;
  std::vector<double> samples(detail::to_size(rows));
  for (const auto& [number, times] : cells()) {
    grouped[{number / classes() / group, number % classes() / group}] += times;
    samples.data()[number / classes() / group] += times;
  }

  Picture picture{PictureSize::checked(side, side)};
  const auto shade = [](double share) {
    const auto level = [&](double full) { return static_cast<std::uint8_t>(240 + (full - 240) * share); };
    return Rgb{level(8), level(60), level(140)};
  };
  detail::draw_box(picture, 0, 0, side, side, white);
  detail::draw_box(picture, cell, cell, side, side, shade(0));
  for (Index row = 0; row < rows; ++row) {
    const Index middle = (row + 1) * cell + cell / 2;
    detail::draw_number(picture, row, cell / 2, middle, dot, black);
    detail::draw_number(picture, row, middle, cell / 2, dot, black);
  }
  for (const auto& [place, times] : grouped) {
    const double share = times / samples.data()[place.first];
    const Index top = (place.first + 1) * cell, left = (place.second + 1) * cell;
    detail::draw_box(picture, left, top, cell, cell, shade(share));
    detail::draw_number(picture, std::llround(100 * share), left + cell / 2, top + cell / 2, dot,
                        share > 0.5 ? white : black);
  }
  return picture;
}

}  // namespace lockstep
