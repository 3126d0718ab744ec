#include "io/frames/pixel_size.h"

#include <fmt/format.h>

#include "base/number_text.h"

namespace headrace::frames {

double metres_in(std::string_view unit) {
  // There are two signs for micro and for ångström, and ImageJ writes them as escapes.
  constexpr std::array<std::pair<double, std::string_view>, 8> kUnits{{
      {1, "m meter metre"},
      {0.0254, "in inch inches"},
      {1e-2, "cm centimeter centimetre"},
      {1e-3, "mm millimeter millimetre"},
      {1e-6, "um \u00b5m \u03bcm \xb5m \\u00b5m \\u03bcm micron micrometer micrometre"},
      {1e-9, "nm nanometer nanometre"},
      {1e-10, "a \u00c5 \u212b \xc5 \\u00c5 \\u212b angstrom"},
      {1e-12, "pm picometer picometre"},
  }};
  const std::string name = lower_case(std::string(trimmed(unit)));
  for (const auto& [metres, names] : kUnits) {
    for (const std::string_view known : split(names, " ")) {
      if (name == known || (known.size() > 2 && name == fmt::format("{}s", known))) return metres;
    }
  }
  return 0;
}

std::optional<PixelSize> make_pixel_size(double x, double y, double z) {
  for (double* length : {&x, &y, &z}) {
    // Most files keep a float32, whose further digits are noise.
    const bool is_length = *length > 1e-15 && *length < 1e6;
    *length = is_length ? parse_number<double>(fmt::format("{:.7g}", *length)).value_or(0) : 0;
  }
  return x > 0 && y > 0 ? std::optional(PixelSize{x, y, z}) : std::nullopt;
}

}  // namespace headrace::frames
