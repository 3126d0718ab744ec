#include "io/frames/tiff_description.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>

#include "base/number_text.h"

namespace headrace::frames {
namespace {

constexpr int64_t kMostPages = int64_t{1} << 32;
constexpr std::array<std::pair<char, std::string_view>, 3> kImageJAxes{
    {{'T', "frames"}, {'Z', "slices"}, {'C', "channels"}}};

// Viewers drop axes of length 1 too.
void add_axis(TiffDescription& description, char name, int64_t length) {
  if (length < 2 || length > kMostPages) return;
  description.names += name;
  description.lengths.push_back(length);
}

TiffDescription read_imagej(std::string_view text) {
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view line : split(text, "\n")) {
    const size_t equals = std::min(line.find('='), line.size());
    values[line.substr(0, equals)] = trimmed(line.substr(equals), "= \r");
  }
  const auto number = [&](std::string_view key) {
    return parse_number<int64_t>(values[key]).value_or(0);
  };
  TiffDescription description{.contiguous_pages =
                                  std::clamp<int64_t>(number("images"), 0, kMostPages)};
  for (const auto& [name, key] : kImageJAxes) add_axis(description, name, number(key));
  // Unless it is told otherwise, tifffile calls the frames of any plain stack channels.
  if (description.names == "C" && values["mode"] != "composite" && values["mode"] != "color") {
    constexpr int64_t kMostUsualChannels = 4;
    if (description.lengths[0] > kMostUsualChannels) description.names = "T";
  }
  return description;
}

TiffDescription read_tifffile(std::string_view text, uint64_t page_values) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.is_object() || !json.contains("shape") || !json["shape"].is_array()) return {};
  const auto& shape = json["shape"];
  const auto is_length = [](const auto& one) {
    return one.is_number_unsigned() && one > 0 && one <= kMostPages;
  };
  if (shape.size() > 32 || !std::all_of(shape.begin(), shape.end(), is_length)) return {};
  size_t leading = shape.size();
  double values = 1;
  while (leading > 0 && values < static_cast<double>(page_values))
    values *= shape[--leading].get<double>();
  if (values != static_cast<double>(page_values)) return {};

  const auto axes = json.find("axes");
  const std::string names = axes != json.end() && axes->is_string() ? axes->get<std::string>() : "";
  TiffDescription description;
  double pages = 1;
  for (size_t i = 0; i < leading; ++i) {
    const char name = names.size() == shape.size() ? names[i] : 'Q';
    // Its Q and I are any sequence. Others are such as wavelength, angle or position.
    const bool is_sequence = name == 'T' || name == 'Q' || name == 'I' ||
                             (description.names.empty() && name != 'C' && name != 'S');
    add_axis(description, name == 'Z' ? 'Z' : is_sequence ? 'T' : 'C', shape[i].get<int64_t>());
    pages *= shape[i].get<double>();
  }
  if (pages > kMostPages) return {};
  if (names.size() != shape.size()) description.names.clear();
  description.contiguous_pages = static_cast<int64_t>(pages);
  return description;
}

TiffDescription read_ome(std::string_view text) {
  pugi::xml_document document;
  document.load_buffer(text.data(), text.size());
  const auto named = [](std::string_view name) {
    return [name](const pugi::xml_node& node) {
      return std::string_view(node.name()).ends_with(name);
    };
  };
  const pugi::xml_node pixels = document.find_node(named("Pixels"));
  // A page may hold several channels, as RGB does.
  const int64_t samples =
      pixels.find_child(named("Channel")).attribute("SamplesPerPixel").as_int(1);
  const std::string order = pixels.attribute("DimensionOrder").value();
  TiffDescription description;
  for (size_t i = std::min<size_t>(order.size(), 5); i-- > 0;) {
    const char name = order[i];
    if (name != 'T' && name != 'Z' && name != 'C') continue;
    const int64_t length = pixels.attribute(fmt::format("Size{}", name).c_str()).as_llong();
    add_axis(description, name, name == 'C' ? length / std::max<int64_t>(samples, 1) : length);
  }
  return description;
}

}  // namespace

TiffDescription read_tiff_description(std::string_view text, uint64_t page_values) {
  if (text.starts_with("ImageJ=")) return read_imagej(text);
  if (text.starts_with('{')) return read_tifffile(text, page_values);
  return trimmed(text).ends_with("OME>") ? read_ome(text) : TiffDescription();
}

std::string describe_for_tiff(const std::vector<int64_t>& shape, std::string names,
                              SampleType type) {
  // Without `images`, ImageJ reads every page and does not take them for one run of samples.
  std::string imagej = "ImageJ=1.11a\n";
  size_t axis = 0;
  for (const auto& [name, key] : kImageJAxes) {
    if (names[axis] == name) imagej += fmt::format("{}={}\n", key, shape[axis++]);
  }
  const bool is_imagej_type =
      type == SampleType::u8 || type == SampleType::u16 || type == SampleType::f32;
  if (names.substr(axis) == "YX" && is_imagej_type) return imagej + "hyperstack=true\nmode=color\n";
  if (names.back() == 'C') names.back() = 'S';
  return nlohmann::ordered_json{{"shape", shape}, {"axes", names}}.dump();
}

}  // namespace headrace::frames
