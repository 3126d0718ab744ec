#include "io/audio/microphones.h"

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <pugixml.hpp>

#include "base/error.h"
#include "base/number_text.h"
#include "io/audio/number_table.h"
#include "io/byte_input.h"
#include "io/names.h"

namespace headrace::audio {
namespace {

// Of a coordinate or a factor. Map coordinates fit, and so does any square of it in a float.
constexpr double kLargestNumber = 1e9;

std::string read_small_file(const std::string& path, const IoContext& context) {
  constexpr size_t kMostBytes = 1 << 18;
  std::string text = ByteInput(path, context.stop).read_text(kMostBytes + 1);
  if (text.size() > kMostBytes)
    throw Error("{}: is over the limit of {} KiB for such a file", path, kMostBytes >> 10);
  return text;
}

// After any byte order mark.
bool is_xml(std::string_view text) {
  return trimmed(text, std::string_view(" \t\r\n\0\xEF\xBB\xBF\xFF\xFE", 10)).starts_with('<');
}

// These attributes of each <pos> element, in either letter case.
std::vector<std::vector<double>> read_positions(const std::string& text,
                                                const std::vector<const char*>& keys) {
  pugi::xml_document document;
  const pugi::xml_parse_result result = document.load_buffer(text.data(), text.size());
  if (!result) throw Error("is not valid XML at byte {}: {}", result.offset, result.description());
  std::vector<std::vector<double>> rows;
  for (const pugi::xml_node node : document.document_element().children()) {
    if (strcasecmp(node.name(), "pos") != 0) continue;
    std::vector<double>& row = rows.emplace_back();
    for (const char* key : keys) {
      std::string value = node.find_attribute([&](pugi::xml_attribute attribute) {
                                return strcasecmp(attribute.name(), key) == 0;
                              })
                              .value();
      std::replace(value.begin(), value.end(), ',', '.');
      const std::optional<double> number = parse_number<double>(value);
      if (!number || !std::isfinite(*number))
        throw Error("<pos> number {} needs a number as its '{}'", rows.size(), key);
      row.push_back(*number);
    }
  }
  if (rows.empty()) throw Error("has no <pos> elements");
  return rows;
}

bool counts_the_rows(const NumberTable& table) {
  for (size_t i = 0; i < table.rows.size(); ++i) {
    if (table.rows[i][0] != table.rows[0][0] + static_cast<double>(i)) return false;
  }
  return table.rows.size() > 1 && (table.rows[0][0] == 0 || table.rows[0][0] == 1);
}

struct Column {
  std::optional<size_t> index;
  double metres = 1;
};

// From headings such as "x", "X (mm)" and "pos_x_cm".
Column find_column(const NumberTable& table, std::string_view axis) {
  for (size_t i = 0; i < table.headings.size(); ++i) {
    const std::vector<std::string_view> words = split(table.headings[i], " _-()[]/");
    const auto has = [&](std::string_view word) {
      return std::find(words.begin(), words.end(), word) != words.end();
    };
    if (has(axis)) return {i, has("mm") ? 1e-3 : has("cm") ? 1e-2 : 1};
  }
  return {};
}

// A column beside x and y may be the height under another name, or give the channels' order.
void check_spare_column(const NumberTable& table, size_t index, bool has_z) {
  std::vector<double> values;
  for (const std::vector<double>& row : table.rows) values.push_back(row[index]);
  std::vector<double> counted(values.size());
  std::iota(counted.begin(), counted.end(), std::min(1.0, std::ranges::min(values)));
  if (values != counted && std::ranges::is_permutation(values, counted)) {
    throw Error(
        "its '{}' column is out of order, and the lines' order is the channels'; sort the lines, "
        "or remove that column",
        table.headings[index]);
  }
  const bool numbers_them =
      values.size() > 1 && values.back() - values.front() + 1 == static_cast<double>(values.size());
  if (!has_z && !numbers_them &&
      std::ranges::any_of(values, [](double value) { return value != 0; }))
    throw Error("has no z column; if '{}' is the height, call it z, and otherwise remove it",
                table.headings[index]);
}

std::vector<Point> points_in(const NumberTable& table) {
  const size_t width = table.rows.front().size();
  Column x = find_column(table, "x");
  Column y = find_column(table, "y");
  Column z = find_column(table, "z");
  if (!x.index || !y.index) {
    const bool is_numbered = counts_the_rows(table);
    if (width < 2 || width > 4 || (width == 4) != is_numbered) {
      throw Error(
          "has {} lines of {} numbers, and which are x, y and z is not clear; give a line for each "
          "microphone, under the headings x,y,z",
          table.rows.size(), width);
    }
    const size_t first = is_numbered ? 1 : 0;
    x = {first};
    y = {first + 1};
    z = {width > 2 ? std::optional(first + 2) : std::nullopt};
  } else {
    for (size_t i = 0; i < width; ++i) {
      if (i != x.index && i != y.index && i != z.index)
        check_spare_column(table, i, z.index.has_value());
    }
  }
  std::vector<Point> points;
  for (const std::vector<double>& row : table.rows) {
    const auto value = [&](const Column& column) {
      return column.index ? row[*column.index] * column.metres : 0;
    };
    points.push_back({value(x), value(y), value(z)});
  }
  return points;
}

std::vector<Point> on_circle(int count, double radius, double first_azimuth) {
  std::vector<Point> points;
  for (int i = 0; i < count; ++i) {
    const Point towards = direction_of(first_azimuth + 360.0 * i / count, 0);
    points.push_back({radius * towards.x, radius * towards.y, 0});
  }
  return points;
}

constexpr std::string_view kPresetForms =
    "line:COUNT:SPACING, circle:COUNT:RADIUS or grid:COLUMNSxROWS:SPACING";

// Empty if the name is no preset's.
std::vector<Point> preset(const std::string& name) {
  // Four microphones on a square of 45.7 mm.
  if (strcasecmp(name.c_str(), "respeaker") == 0)
    return on_circle(4, 0.0457 / std::numbers::sqrt2, 45);
  const std::vector<std::string_view> parts = split(name, ":,");
  const std::string_view kind = parts.front();
  if (kind != "line" && kind != "circle" && kind != "grid") return {};
  const std::vector<std::string_view> counts = split(parts.size() == 3 ? parts[1] : "", "xX");
  const int columns = parse_number<int>(counts.front()).value_or(0);
  const int rows = kind == "grid" ? parse_number<int>(counts.back()).value_or(0) : 1;
  const double size = parse_number<double>(parts.back()).value_or(0);
  if (counts.size() != (kind == "grid" ? 2U : 1U) || columns < 1 || rows < 1 ||
      columns > kMostChannels / rows || !std::isnormal(size) || size < 0) {
    throw UsageError("is not {}, in metres and with at most {} microphones", kPresetForms,
                     kMostChannels);
  }
  if (kind == "circle") return on_circle(columns, size, 0);
  std::vector<Point> points;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column)
      points.push_back({size * (column - (columns - 1) / 2.0), size * (row - (rows - 1) / 2.0), 0});
  }
  return points;
}

void check_layout(const std::vector<Point>& points, const std::string& name, Notices& notices) {
  if (points.size() > kMostChannels)
    throw Error("{}: has {} microphones, and the limit is {}", name, points.size(), kMostChannels);
  double width = 0;
  for (size_t i = 0; i < points.size(); ++i) {
    if (!(points[i].length() <= kLargestNumber))
      throw Error("{}: has a microphone further out than the limit of {:g} m", name,
                  kLargestNumber);
    for (size_t j = 0; j < i; ++j) {
      const double distance = (points[i] - points[j]).length();
      if (distance == 0)
        notices.warn(
            fmt::format("{}: microphones {} and {}, counted from 0, are at one place", name, j, i));
      width = std::max(width, distance);
    }
  }
  if (width > 10)
    notices.warn(fmt::format(
        "{}: the array is {:.4g} m wide; numbers are metres unless a heading says x (mm)", name,
        width));
}

std::vector<Point> points_in(const Array& table) {
  if (table.shape.size() != 2 || table.shape[0] == 0 || table.shape[1] != 3) {
    throw UsageError("{}: has the shape {}, and needs (microphones, 3): a row of x, y and z each",
                     table.name, shape_text(table.shape));
  }
  std::vector<Point> points;
  for (size_t at = 0; at < table.values.size(); at += 3)
    points.push_back({table.values[at], table.values[at + 1], table.values[at + 2]});
  return points;
}

std::vector<double> factors_in(const NumberTable& table) {
  if (table.rows.size() == 1) return table.rows.front();
  // With commas, "0,98" and "1,02" would be two columns.
  const bool is_numbered =
      table.rows.front().size() == 2 && counts_the_rows(table) && table.rows.size() > 2;
  if (table.rows.front().size() > 1 && !is_numbered)
    throw Error("has several numbers a line; give one factor a line, with a decimal point");
  std::vector<double> factors;
  for (const std::vector<double>& row : table.rows) factors.push_back(row.back());
  return factors;
}

}  // namespace

std::vector<Point> load_microphones(const std::string& name, const IoContext& context) {
  std::error_code ignored;
  std::vector<Point> points;
  if (const Array* table = context.supplied(&Supplies::tables, name)) {
    points = points_in(*table);
  } else if (!std::filesystem::exists(name, ignored)) {
    points = naming(name, [&] { return preset(name); });
    if (points.empty() && name.find_first_of("./") == std::string::npos && name != kPipeName) {
      throw UsageError("{}: is no file, and none of the presets {}, or respeaker", name,
                       kPresetForms);
    }
  }
  if (points.empty()) {
    const std::string text = read_small_file(name, context);
    points = naming(name, [&] {
      return points_in(is_xml(text)
                           ? NumberTable{{"x", "y", "z"}, read_positions(text, {"x", "y", "z"})}
                           : parse_number_table(text));
    });
  }
  check_layout(points, name, context.notices);
  return points;
}

std::vector<double> load_calibration(const std::string& path, const IoContext& context) {
  const Array* table = context.supplied(&Supplies::tables, path);
  const std::string text = table != nullptr ? "" : read_small_file(path, context);
  return naming(path, [&] {
    std::vector<double> factors =
        table != nullptr
            ? table->values
            : factors_in(is_xml(text) ? NumberTable{{}, read_positions(text, {"factor"})}
                                      : parse_number_table(text));
    for (const double factor : factors) {
      if (!(std::abs(factor) <= kLargestNumber))
        throw Error("has the factor {:g}, and the limit is {:g}", factor, kLargestNumber);
    }
    return factors;
  });
}

}  // namespace headrace::audio
