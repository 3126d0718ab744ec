#include "filters/beam/geometry/microphones.h"

#include <algorithm>
#include <filesystem>
#include <pugixml.hpp>

#include "base/error.h"
#include "base/names.h"
#include "base/number_text.h"
#include "filters/beam/geometry/geometry_table.h"

namespace headrace::beam {
namespace {

// Of a coordinate or a factor. Map coordinates fit, and so does any square of it in a float.
constexpr double kLargestNumber = 1e9;

std::string read_small_file(const OptionFile& file, FileReader& reader) {
  constexpr size_t kMaxBytes = 1 << 18;
  std::string text = reader.read_text(file, kMaxBytes);
  if (text.size() > kMaxBytes)
    throw Error("{}: is over the limit of {} KiB for such a file", file.name, kMaxBytes >> 10);
  return text;
}

// After any byte order mark.
bool is_xml(std::string_view text) {
  return trimmed(text, std::string_view(" \t\r\n\0\xEF\xBB\xBF\xFF\xFE", 10)).starts_with('<');
}

bool names_a_unit(const char* name) {
  const std::string word = lower_case(name);
  return word.ends_with("unit") || word.ends_with("units") || word == "uom";
}

bool is_position(pugi::xml_node node) { return strcasecmp(node.name(), "pos") == 0; }

// Takes down the comments, and each attribute or element that gives a unit for the whole file.
void add_remarks(const pugi::xml_document& document, const auto& line_of, NumberTable& table) {
  for (const pugi::xpath_node& found : document.select_nodes("//node()")) {
    const pugi::xml_node node = found.node();
    if (is_position(node)) continue;
    const auto add_unit = [&](const char* name, const char* value) {
      if (names_a_unit(name))
        table.remarks.push_back({line_of(node), fmt::format("unit: {}", value)});
    };
    if (node.type() == pugi::node_comment) table.remarks.push_back({line_of(node), node.value()});
    add_unit(node.name(), node.attribute("value").as_string(node.child_value()));
    for (const pugi::xml_attribute attribute : node.attributes())
      add_unit(attribute.name(), attribute.value());
  }
}

// A column for each of these attributes of the <pos> elements, in either letter case, and a last
// one for any unit.
NumberTable table_of_xml(const std::string& text, std::vector<std::string> keys) {
  pugi::xml_document document;
  const pugi::xml_parse_result result =
      document.load_buffer(text.data(), text.size(), pugi::parse_default | pugi::parse_comments);
  if (!result) throw Error("is not valid XML at byte {}: {}", result.offset, result.description());
  std::vector<ptrdiff_t> line_starts{0};
  for (size_t at = 0; (at = text.find('\n', at)) != std::string::npos;)
    line_starts.push_back(static_cast<ptrdiff_t>(++at));
  const auto line_of = [&](pugi::xml_node node) {
    return static_cast<size_t>(std::ranges::upper_bound(line_starts, node.offset_debug()) -
                               line_starts.begin());
  };
  NumberTable table;
  add_remarks(document, line_of, table);
  for (const pugi::xml_node node : document.document_element().children()) {
    if (!is_position(node)) continue;
    NumberTable::Row& row = table.rows.emplace_back(NumberTable::Row{line_of(node)});
    for (const std::string& key : keys) {
      const char* value = node.find_attribute([&](pugi::xml_attribute attribute) {
                                return strcasecmp(attribute.name(), key.c_str()) == 0;
                              })
                              .value();
      if (!quantity_in(value))
        throw Error("<pos> number {} needs a number as its '{}'", table.rows.size(), key);
      row.cells.emplace_back(value);
    }
    row.cells.emplace_back(node.find_attribute([](pugi::xml_attribute attribute) {
                                 return names_a_unit(attribute.name());
                               })
                               .value());
  }
  if (table.rows.empty()) throw Error("has no <pos> elements");
  keys.emplace_back("unit");
  table.above.push_back({0, std::move(keys)});
  return table;
}

NumberTable table_of(const std::string& text, std::vector<std::string> xml_keys) {
  if (is_xml(text)) return table_of_xml(text, std::move(xml_keys));
  if (trimmed(text).starts_with('{') || trimmed(text).starts_with("[[") ||
      trimmed(text).starts_with("[\n"))
    throw Error("looks like JSON, which is not read; give a table, or Acoular's XML");
  return parse_number_table(text);
}

std::vector<Point> on_circle(int count, double radius, double first_azimuth) {
  std::vector<Point> points(count);
  for (int i = 0; i < count; ++i)
    points[i] = direction_of(first_azimuth + 360.0 * i / count, 0) * radius;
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
      columns > kMaxChannels / rows || !std::isnormal(size) || size < 0) {
    throw UsageError("is not {}, in metres and with at most {} microphones", kPresetForms,
                     kMaxChannels);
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
  if (points.size() > kMaxChannels)
    throw Error("{}: has {} microphones, and the limit is {}", name, points.size(), kMaxChannels);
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
    notices.warn(
        fmt::format("{}: the array is {:.4g} m wide; numbers are metres unless the file or "
                    "--array-unit says otherwise",
                    name, width));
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

// A gain in decibels, or a sensitivity, would be taken for a factor.
void refuse_other_measures(std::string_view text, size_t line) {
  const std::vector<std::string> words = words_in(text);
  for (size_t i = 0; i < words.size(); ++i) {
    const std::string& word = words[i];
    // As in "calibrated at 94 dB".
    if (i > 0 && parse_number<int>(words[i - 1])) continue;
    const bool is_sensitivity =
        (word == "mv" || word == "v") && i + 1 < words.size() && words[i + 1] == "/";
    if (is_sensitivity || word == "db" || word == "dbv" || word == "dbfs" ||
        word.starts_with("decibel") || word == "%" || word == "percent") {
      throw Error(
          "line {} has the unit '{}', and a calibration is a plain factor for each microphone's "
          "samples",
          line, is_sensitivity ? word + "/pa" : word);
    }
  }
}

std::optional<size_t> column_headed_factor(const NumberTable& table) {
  if (table.above.empty() || table.above.back().cells.size() != table.width()) return std::nullopt;
  const NumberTable::Row& headings = table.above.back();
  // A comment may be a sentence.
  for (size_t column = 0; column < table.width() && !headings.is_comment; ++column) {
    for (const std::string& word : words_in(headings[column])) {
      if (word.starts_with("factor") || word.starts_with("gain")) return column;
    }
  }
  return std::nullopt;
}

// One column, or all those of a single line.
std::vector<size_t> factor_columns(const NumberTable& table) {
  std::vector<size_t> columns = table.number_columns();
  const std::optional<size_t> headed = column_headed_factor(table);
  if (table.rows.size() == 1 && !headed && !columns.empty()) return columns;
  if (headed) std::erase(columns, *headed);
  // With commas, "0,98" and "1,02" would be two columns.
  const bool is_numbered = !columns.empty() && table.counts_the_rows(columns.front()) &&
                           (headed || table.rows.size() > 2);
  if (is_numbered && columns.size() == 1 && !headed && !table.above.empty())
    throw Error("has the microphones' numbers, and no factors beside them");
  if (is_numbered && (headed || columns.size() > 1)) columns.erase(columns.begin());
  if (headed) columns.push_back(*headed);
  if (columns.size() > 1) {
    throw Error(
        "has several numbers a line; give one factor a line, with a decimal point, in the "
        "channels' order");
  }
  return {columns.empty() ? table.width() - 1 : columns.front()};
}

std::vector<double> factors_in(const NumberTable& table) {
  for (const NumberTable::Remark& remark : table.remarks)
    refuse_other_measures(remark.text, remark.line);
  const std::vector<size_t> columns = factor_columns(table);
  std::vector<double> factors;
  for (const NumberTable::Row& row : table.rows) {
    for (size_t column = columns.back() + 1; column < row.cells.size(); ++column) {
      refuse_other_measures(row[column], row.line);
      // The factor may be this, and what came before the microphone's number.
      if (quantity_in(row[column]) && !table.counts_the_rows(column))
        throw Error("line {} has '{}', which is no plain factor", row.line, row[column]);
    }
    for (const size_t column : columns) {
      const Quantity factor = NumberTable::quantity_at(row, column);
      if (!factor.suffix.empty())
        throw Error("line {} has '{}', which is no plain factor", row.line, row[column]);
      factors.push_back(factor.number);
    }
  }
  return factors;
}

}  // namespace

std::vector<Point> load_microphones(const OptionFile& file, FileReader& reader, Notices& notices,
                                    const std::string& unit) {
  const std::string& name = file.name;
  std::error_code ignored;
  std::vector<Point> points;
  if (file.table) {
    points = points_in(*file.table);
    for (Point& point : points) point = point * length_unit(unit).value_or(1);
  } else if (!std::filesystem::exists(name, ignored)) {
    points = naming(name, [&] { return preset(name); });
    if (points.empty() && name.find_first_of("./") == std::string::npos && name != kPipeName) {
      throw UsageError("{}: is no file, and none of the presets {}, or respeaker", name,
                       kPresetForms);
    }
    if (!points.empty() && length_unit(unit).value_or(1) != 1)
      throw UsageError("{}: a preset is in metres, and --array-unit says {}", name, unit);
  }
  if (points.empty()) {
    const std::string text = read_small_file(file, reader);
    points = naming(name, [&] { return places_in(table_of(text, {"x", "y", "z"}), unit); });
  }
  check_layout(points, name, notices);
  return points;
}

std::vector<double> load_calibration(const OptionFile& file, FileReader& reader) {
  const Array* table = file.table.get();
  const std::string text = table != nullptr ? "" : read_small_file(file, reader);
  return naming(file.name, [&] {
    std::vector<double> factors =
        table != nullptr ? table->values : factors_in(table_of(text, {"factor"}));
    for (const double factor : factors) {
      if (!(std::abs(factor) <= kLargestNumber))
        throw Error("has the factor {:g}, and the limit is {:g}", factor, kLargestNumber);
    }
    return factors;
  });
}

}  // namespace headrace::beam
