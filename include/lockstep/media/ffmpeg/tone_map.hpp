// Makes high-dynamic-range colours (HLG and PQ, as in ITU-R BT.2100) look like ordinary video.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

namespace lockstep::detail::ffmpeg {

/// Light is measured against HDR's reference white of 203 cd/m2 (ITU-R BT.2408), which stands for ordinary white.
/// Up to a knee it is kept as it is, and all that is brighter is bent into the room above the knee.
class ToneMap {
 public:
  enum class Curve { hlg, pq };

  static const ToneMap& of(Curve curve) {
    static const ToneMap hlg(Curve::hlg), pq(Curve::pq);
    return curve == Curve::hlg ? hlg : pq;
  }

  /// From R'G'B' signals of 0 to 1 to bytes with BT.709's primaries.
  void apply(std::array<float, 3> signal, bool has_bt2020_primaries, std::uint8_t* out) const {
    float red = look_up(light_, signal[0]), green = look_up(light_, signal[1]), blue = look_up(light_, signal[2]);
    const float gain = look_up(gain_, std::sqrt(0.2627F * red + 0.6780F * green + 0.0593F * blue));
    std::array light{red * gain, green * gain, blue * gain};
    if (has_bt2020_primaries) {
      light = {1.6605F * light[0] - 0.5876F * light[1] - 0.0728F * light[2],
               -0.1246F * light[0] + 1.1329F * light[1] - 0.0083F * light[2],
               -0.0182F * light[0] - 0.1006F * light[1] + 1.1187F * light[2]};
    }
    // One factor for the three channels keeps the hue.
    const float peak = std::max({light[0], light[1], light[2], knee});
    const float factor = (knee + (1 - knee) * (peak - knee) / (peak - knee + 1 - knee)) / peak;
    for (const float channel : light) {
      *out++ = static_cast<std::uint8_t>(look_up(signal_, std::sqrt(std::max(channel * factor, 0.0F))));
    }
  }

 private:
  static constexpr int steps = 4095;
  static constexpr float knee = 0.7F;
  static constexpr double white = 203;
  using Table = std::array<float, steps + 1>;

  explicit ToneMap(Curve curve) {
    for (std::size_t i = 0; i <= steps; ++i) {
      const double x = static_cast<double>(i) / steps;
      light_[i] = static_cast<float>(curve == Curve::hlg ? hlg_scene_light(x) : pq_display_light(x));
      // HLG's display of 1000 cd/m2 scales scene light by its luminance to the power of 0.2.
      gain_[i] = static_cast<float>((curve == Curve::hlg ? 1000 * std::pow(x * x, 0.2) : 10'000) / white);
      signal_[i] = static_cast<float>(255 * std::pow(x * x, 1 / 2.4) + 0.5);  // BT.1886's gamma
    }
  }

  static double hlg_scene_light(double signal) {
    constexpr double a = 0.17883277, b = 0.28466892, c = 0.55991073;
    return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - c) / a) + b) / 12;
  }

  static double pq_display_light(double signal) {
    constexpr double m1 = 2610.0 / 16384, m2 = 2523.0 / 32, c1 = 3424.0 / 4096, c2 = 2413.0 / 128, c3 = 2392.0 / 128;
    const double root = std::pow(signal, 1 / m2);
    return std::pow(std::max(root - c1, 0.0) / (c2 - c3 * root), 1 / m1);
  }

  static float look_up(const Table& table, float x) {
    return table[static_cast<std::size_t>(std::lrint(std::clamp(x, 0.0F, 1.0F) * steps))];
  }

  Table light_{};   // by signal
  Table gain_{};    // by the square root of luminance, which gives the dark end more steps
  Table signal_{};  // by the square root of light
};

}  // namespace lockstep::detail::ffmpeg
