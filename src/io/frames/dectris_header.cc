#include "io/frames/dectris_header.h"

#include "base/number_text.h"
#include "io/frames/pixel_size.h"

namespace headrace::frames {

DectrisHeader read_dectris_header(std::string_view text) {
  DectrisHeader header;
  const std::string lower = lower_case(std::string(text));
  for (const std::string_view line : split(lower, "\r\n")) {
    std::vector<std::string_view> words = split(line, " \t#:=");
    std::erase(words, "");
    if (words.empty()) continue;
    const bool is_comment = trimmed(line).starts_with('#');
    if ((is_comment && words[0] == "detector") || words[0] == "_array_data.header_convention") {
      header.names_detector |= line.find("pilatus") != std::string_view::npos ||
                               line.find("eiger") != std::string_view::npos;
    }
    // As in "Pixel_size 172e-6 m x 172e-6 m".
    if (is_comment && words[0] == "pixel_size" && words.size() >= 6) {
      const auto length_at = [&](size_t at) {
        return parse_number<double>(words[at]).value_or(0) * metres_in(words[at + 1]);
      };
      header.pixel_size = make_pixel_size(length_at(1), length_at(4));
    }
  }
  return header;
}

}  // namespace headrace::frames
