#include "io/frames/tiff_description.h"

#include <fmt/format.h>

#include <map>
#include <nlohmann/json.hpp>
#include <pugixml.hpp>
#include <set>

#include "base/number_text.h"
#include "io/frames/pixel_size.h"

namespace headrace::frames {
namespace {

constexpr int64_t kMaxPages = int64_t{1} << 32;
constexpr std::array<std::pair<char, std::string_view>, 3> kImageJAxes{
    {{'T', "frames"}, {'Z', "slices"}, {'C', "channels"}}};

// Viewers drop axes of length 1 too.
void add_axis(TiffDescription& description, char name, int64_t length) {
  if (length < 2 || length > kMaxPages) return;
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
                                  std::clamp<int64_t>(number("images"), 0, kMaxPages)};
  for (const auto& [name, key] : kImageJAxes) add_axis(description, name, number(key));
  // Unless it is told otherwise, tifffile calls the frames of any plain stack channels.
  if (description.names == "C" && values["mode"] != "composite" && values["mode"] != "color") {
    constexpr int64_t kMaxUsualChannels = 4;
    if (description.lengths[0] > kMaxUsualChannels) description.names[0] = 'T';
  }
  const auto unit = [&](std::string_view key) {
    return metres_in(values[key].empty() ? values["unit"] : values[key]);
  };
  description.x_unit = unit("unit");
  description.y_unit = unit("yunit");
  description.spacing = parse_number<double>(values["spacing"]).value_or(0) * unit("zunit");
  return description;
}

TiffDescription read_tifffile(std::string_view text, uint64_t page_values) {
  const auto json = nlohmann::json::parse(text, nullptr, false);
  if (!json.is_object() || !json.contains("shape") || !json["shape"].is_array()) return {};
  const auto& shape = json["shape"];
  const auto is_length = [](const auto& one) {
    return one.is_number_unsigned() && one > 0 && one <= kMaxPages;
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
  if (pages > kMaxPages) return {};
  if (names.size() != shape.size()) description.names.clear();
  description.contiguous_pages = static_cast<int64_t>(pages);
  const auto spacing = json.find("spacing");
  const auto unit = json.find("unit");
  if (spacing != json.end() && spacing->is_number() && unit != json.end() && unit->is_string())
    description.spacing = spacing->get<double>() * metres_in(unit->get<std::string>());
  return description;
}

auto ome_element(std::string_view name) {
  return
      [name](const pugi::xml_node& node) { return std::string_view(node.name()).ends_with(name); };
}

// The axes of the planes that the file of that `uuid` has of one image, which may span many files.
TiffDescription read_ome_image(const pugi::xml_node& pixels, std::string_view uuid) {
  // A page may hold several channels, as RGB does.
  const int64_t samples =
      std::max(pixels.find_child(ome_element("Channel")).attribute("SamplesPerPixel").as_int(1), 1);
  std::string order = pixels.attribute("DimensionOrder").value();
  std::erase_if(order, [](char name) { return name != 'T' && name != 'Z' && name != 'C'; });
  order.resize(3, 'T');
  std::array<int64_t, 3> lengths{};  // the fastest first
  for (size_t i = 0; i < 3; ++i) {
    const int64_t length = pixels.attribute(fmt::format("Size{}", order[i]).c_str()).as_int();
    lengths[i] = std::max<int64_t>(order[i] == 'C' ? length / samples : length, 1);
  }
  std::array<std::set<int64_t>, 3> starts;
  int64_t longest_run = 1;
  bool spans_files = false;
  for (const pugi::xml_node& run : pixels.children()) {
    if (!ome_element("TiffData")(run)) continue;
    const std::string_view holder = run.find_child(ome_element("UUID")).child_value();
    if (!holder.empty() && holder != uuid) {
      spans_files = true;
      continue;
    }
    longest_run = std::max<int64_t>(longest_run, run.attribute("PlaneCount").as_int());
    for (size_t i = 0; i < 3; ++i)
      starts[i].insert(run.attribute(fmt::format("First{}", order[i]).c_str()).as_int());
  }
  for (size_t i = 0; spans_files && i < 3; ++i) {
    const int64_t whole = std::exchange(lengths[i], std::min(longest_run, lengths[i]));
    lengths[i] = std::min(whole, lengths[i] * std::ssize(starts[i]));
    longest_run = std::max<int64_t>(longest_run / whole, 1);
  }
  TiffDescription description;
  for (size_t i = 3; i-- > 0;) add_axis(description, order[i], lengths[i]);
  return description;
}

TiffDescription read_ome_axes(const pugi::xml_node& root) {
  TiffDescription first;
  for (const pugi::xml_node& image : root.children()) {
    const TiffDescription one =
        read_ome_image(image.find_child(ome_element("Pixels")), root.attribute("UUID").value());
    if (one.lengths.empty()) continue;
    if (first.lengths.empty()) {
      first = one;
    } else if (one.names == first.names && one.lengths == first.lengths) {
      first.has_several_series = true;
    } else {
      return {.has_several_series = true};
    }
  }
  return first;
}

TiffDescription read_ome(std::string_view text) {
  pugi::xml_document document;
  document.load_buffer(text.data(), text.size());
  TiffDescription description = read_ome_axes(document.document_element());
  const pugi::xml_node pixels = document.find_node(ome_element("Pixels"));
  const auto length = [&](const std::string& name) {
    return parse_number<double>(pixels.attribute(name.c_str()).value()).value_or(0) *
           metres_in(pixels.attribute((name + "Unit").c_str()).as_string("um"));
  };
  description.pixel_size = make_pixel_size(length("PhysicalSizeX"), length("PhysicalSizeY"));
  description.spacing = length("PhysicalSizeZ");
  return description;
}

}  // namespace

TiffDescription read_tiff_description(std::string_view text, uint64_t page_values) {
  if (text.starts_with("ImageJ=")) return read_imagej(text);
  if (text.starts_with('{')) return read_tifffile(text, page_values);
  return trimmed(text).ends_with("OME>") ? read_ome(text) : TiffDescription();
}

bool suits_imagej(std::string_view names, SampleType type) {
  for (const auto& axis : kImageJAxes) {
    if (names.starts_with(axis.first)) names.remove_prefix(1);
  }
  return names == "YX" &&
         (type == SampleType::u8 || type == SampleType::u16 || type == SampleType::f32);
}

std::string describe_for_tiff(const std::vector<int64_t>& shape, std::string names, SampleType type,
                              const std::optional<PixelSize>& pixel_size) {
  const double spacing = pixel_size.value_or(PixelSize()).z / kMicron;
  if (!suits_imagej(names, type)) {
    if (names.back() == 'C') names.back() = 'S';
    nlohmann::ordered_json json{{"shape", shape}, {"axes", names}};
    if (spacing > 0) json.update({{"spacing", spacing}, {"unit", "micron"}});
    return json.dump();
  }
  // Without `images`, ImageJ reads every page and does not take them for one run of samples.
  std::string text = "ImageJ=1.11a\n";
  size_t axis = 0;
  for (const auto& [name, key] : kImageJAxes) {
    if (names[axis] == name) text += fmt::format("{}={}\n", key, shape[axis++]);
  }
  text += "hyperstack=true\nmode=color\n";
  if (pixel_size) text += "unit=micron\n";
  if (spacing > 0) text += fmt::format("spacing={:.9g}\n", spacing);
  return text;
}

}  // namespace headrace::frames
