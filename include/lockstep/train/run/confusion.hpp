// Defines a confusion matrix's scores, text and picture.
#pragma once

#include <cmath>

#include "lockstep/data/digits.hpp"
#include "lockstep/io/text.hpp"
#include "lockstep/train/confusion.hpp"

namespace lockstep {

namespace detail {
inline double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }
}  // namespace detail

LOCKSTEP_COMPILED double ConfusionMatrix::accuracy() const {
  double right = 0;
  for (Index k = 0; k < classes(); ++k) right += count(k, k);
  return detail::ratio(right, macro().samples);
}

LOCKSTEP_COMPILED ClassScores ConfusionMatrix::scores(Index of_class) const {
  using detail::ratio;
  const double right = count(of_class, of_class);
  double truths = 0, predictions = 0;
  for (Index k = 0; k < classes(); ++k) {
    truths += count(of_class, k);
    predictions += count(k, of_class);
  }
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
    bool occurs = one.samples > 0;
    for (Index truth = 0; truth < classes(); ++truth) occurs = occurs || count(truth, k) > 0;
    present += occurs ? 1 : 0;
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

  auto largest = static_cast<double>(classes());
  for (const double each : counts_) largest = std::max(largest, each);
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
  const Index cell = std::clamp<Index>(1600 / (classes() + 1), 1, 48), dot = cell / 14, side = (classes() + 1) * cell;
  Picture picture{PictureSize::checked(side, side)};
  detail::draw_box(picture, 0, 0, side, side, white);
  for (Index truth = 0; truth < classes(); ++truth) {
    const Index top = (truth + 1) * cell;
    detail::draw_number(picture, truth, cell / 2, top + cell / 2, dot, black);
    detail::draw_number(picture, truth, top + cell / 2, cell / 2, dot, black);
    const double samples = scores(truth).samples;
    for (Index k = 0; k < classes(); ++k) {
      const double share = detail::ratio(count(truth, k), samples);
      const auto shade = [&](double full) { return static_cast<std::uint8_t>(240 + (full - 240) * share); };
      const Index left = (k + 1) * cell;
      detail::draw_box(picture, left, top, cell, cell, {shade(8), shade(60), shade(140)});
      if (share == 0) continue;
      detail::draw_number(picture, std::llround(100 * share), left + cell / 2, top + cell / 2, dot,
                          share > 0.5 ? white : black);
    }
  }
  return picture;
}

}  // namespace lockstep
