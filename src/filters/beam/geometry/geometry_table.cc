#include "filters/beam/geometry/geometry_table.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "base/error.h"
#include "base/number_text.h"

namespace headrace::beam {
namespace {

using Row = NumberTable::Row;

constexpr std::string_view kAxisNames = "xyz";

// A unit, and where it was given.
struct Claim {
  double metres = 1;
  std::string origin;
};

Claim claim_of(std::string_view word, size_t line) {
  if (const std::optional<double> metres = length_unit(word))
    return {*metres, fmt::format("line {} says '{}'", line, word)};
  throw Error("line {} has the unit '{}', which is none of m, cm, mm, µm, in and ft", line, word);
}

// Throws Error if they differ.
void agree(std::optional<Claim>& claim, const std::optional<Claim>& other) {
  if (claim && other && claim->metres != other->metres)
    throw Error("{}, and {}; keep one of those units", claim->origin, other->origin);
  if (!claim) claim = other;
}

bool is_filler(std::string_view word) {
  constexpr std::array<std::string_view, 15> kFillers{
      "pos", "position", "coord",      "coords", "coordinate", "axis",  "loc",   "location",
      "mic", "value",    "microphone", "offset", "unit",       "units", "sensor"};
  return std::ranges::find(kFillers, word) != kFillers.end();
}

// Such as "x", "X (mm)", "Xcm" or "pos_x_in".
struct AxisHeading {
  size_t axis = 0;
  std::string unit;  // empty if it gives none; it may be unknown
};

std::optional<AxisHeading> axis_heading(std::string_view cell) {
  std::vector<std::string> words;
  for (const std::string& word : words_in(cell)) {
    const std::string rest = word.substr(1);
    const std::string stem = word.substr(0, word.size() - 1);
    if (kAxisNames.find(word.front()) != std::string_view::npos &&
        (length_unit(rest) || is_filler(rest))) {
      words.insert(words.end(), {word.substr(0, 1), rest});
    } else if (kAxisNames.find(word.back()) != std::string_view::npos && is_filler(stem)) {
      words.emplace_back(1, word.back());
    } else if (word.find_first_not_of("()[]{}:=/") != std::string::npos && !is_filler(word)) {
      words.push_back(word);
    }
  }
  const auto is_axis = [](const std::string& word) {
    return word.size() == 1 && word >= "x" && word <= "z";
  };
  if (std::ranges::count_if(words, is_axis) != 1) return std::nullopt;
  const auto axis = std::ranges::find_if(words, is_axis);
  // What follows the axis is its unit. What comes before is a name, unless it is a unit.
  std::vector<std::string> unit(axis + 1, words.end());
  std::erase_if(unit, is_filler);
  if (unit.size() > 1 && unit.front() == "in") unit.erase(unit.begin());
  if (unit.empty() && axis != words.begin() && length_unit(*(axis - 1))) unit = {*(axis - 1)};
  return AxisHeading{kAxisNames.find(axis->front()), fmt::to_string(fmt::join(unit, " "))};
}

// Where the coordinates are, and what the headings say of them.
struct Columns {
  std::array<std::optional<size_t>, 3> of_axis;
  std::array<std::optional<Claim>, 3> units;
  std::optional<size_t> of_unit;
  std::set<size_t> heading_lines;
};

// A comment, or a line of words between blanks, may name the numbers alone.
Row aligned(const Row& headings, const NumberTable& table) {
  const std::vector<size_t> numbers = table.number_columns();
  if (headings.cells.size() == table.width() || headings.cells.size() != numbers.size())
    return headings;
  Row row{headings.line, std::vector<std::string>(table.width()), headings.is_comment};
  for (size_t i = 0; i < numbers.size(); ++i) row.cells[numbers[i]] = headings.cells[i];
  return row;
}

// A column beside x and y may be the height under another name, or give the channels' order.
void check_spare_column(const NumberTable& table, size_t column, std::string_view heading,
                        bool has_z) {
  std::vector<double> values;
  for (const Row& row : table.rows) {
    const std::optional<Quantity> quantity = quantity_in(row[column]);
    if (!quantity) return;
    values.push_back(quantity->number);
  }
  const std::string name = lower_case(std::string(heading));
  std::vector<double> counted(values.size());
  std::iota(counted.begin(), counted.end(), std::min(1.0, std::ranges::min(values)));
  if (values != counted && std::ranges::is_permutation(values, counted)) {
    throw Error(
        "its '{}' column is out of order, and the lines' order is the channels'; sort the lines, "
        "or remove that column",
        name);
  }
  const bool numbers_them =
      values.size() > 1 && values.back() - values.front() + 1 == static_cast<double>(values.size());
  if (!has_z && !numbers_them &&
      std::ranges::any_of(values, [](double value) { return value != 0; }))
    throw Error("has no z column; if '{}' is the height, call it z, and otherwise remove it", name);
}

// None unless the row names x and y.
std::optional<Columns> columns_under(const Row& headings, const NumberTable& table) {
  Columns columns{.heading_lines = {headings.line}};
  std::array<std::string, 3> units;
  for (size_t column = 0; column < headings.cells.size(); ++column) {
    const std::optional<AxisHeading> heading = axis_heading(headings[column]);
    if (heading && !columns.of_axis.at(heading->axis)) {
      columns.of_axis.at(heading->axis) = column;
      units.at(heading->axis) = heading->unit;
    }
    const std::string word = lower_case(std::string(headings[column]));
    if (word == "unit" || word == "units") columns.of_unit = column;
  }
  if (!columns.of_axis[0] || !columns.of_axis[1]) return std::nullopt;
  for (size_t axis = 0; axis < units.size(); ++axis) {
    if (!units.at(axis).empty()) columns.units.at(axis) = claim_of(units.at(axis), headings.line);
  }
  for (const size_t column : table.number_columns()) {
    if (std::ranges::find(columns.of_axis, column) == columns.of_axis.end())
      check_spare_column(table, column, headings[column], columns.of_axis[2].has_value());
  }
  return columns;
}

std::string axes_named_in(const Row& row) {
  std::string axes;
  for (const std::string& cell : row.cells) {
    for (const std::string& word : words_in(cell)) {
      if (word.size() == 1 && kAxisNames.find(word) != std::string_view::npos) axes += word;
    }
  }
  return axes;
}

Columns columns_by_order(const NumberTable& table) {
  std::vector<size_t> numbers = table.number_columns();
  // With a unit that is not known, a coordinate would pass for a name.
  for (size_t column = 0; column < table.width() && numbers.size() < 4; ++column) {
    const Row& row = table.rows.front();
    if (std::ranges::find(numbers, column) != numbers.end()) continue;
    const std::optional<Quantity> quantity = quantity_in(trimmed(row[column], "([{'"));
    if (quantity && (column > 0 || numbers.size() < 3) &&
        (column > 0 || row[column].find_first_of(".,([{' ") != std::string_view::npos))
      throw Error("line {} has '{}', which is no number in a known unit", row.line, row[column]);
  }
  for (const Row& row : table.rows) {
    for (const size_t column : numbers) NumberTable::quantity_at(row, column);
  }
  const size_t width = numbers.size();
  if (width < 2 || width > 4 || (width == 4) != table.counts_the_rows(numbers.front())) {
    throw Error(
        "has {} lines of {} numbers, and which are x, y and z is not clear; give a line for each "
        "microphone, under the headings x,y,z",
        table.rows.size(), width);
  }
  if (!table.above.empty()) {
    const std::string axes = axes_named_in(table.above.back());
    if (axes.size() == std::min<size_t>(width, 3) && axes != kAxisNames.substr(0, axes.size())) {
      throw Error("line {} names the axes '{}', and does not have one heading for each column",
                  table.above.back().line, axes);
    }
  }
  if (width == 4) numbers.erase(numbers.begin());
  Columns columns;
  std::ranges::copy(numbers, columns.of_axis.begin());
  if (!table.above.empty() && table.above.back().cells.size() == table.width()) {
    // Under any name, as in "east (mm)", what is in brackets is the column's unit.
    const Row& headings = table.above.back();
    for (size_t axis = 0; axis < numbers.size(); ++axis) {
      const std::vector<std::string_view> parts = split(headings[numbers[axis]], "([])");
      if (parts.size() < 3) continue;
      columns.units.at(axis) = claim_of(parts[1], headings.line);
      columns.heading_lines = {headings.line};
    }
  }
  return columns;
}

// The last row above the numbers that names x and y has the headings, and a row under it has units.
Columns find_columns(const NumberTable& table) {
  for (auto row = table.above.rbegin(); row != table.above.rend(); ++row) {
    const Row headings = aligned(*row, table);
    const bool fits = headings.cells.size() == table.width() ||
                      (!row->is_comment && headings.cells.size() < table.width() + 2 &&
                       std::ranges::all_of(table.number_columns(), [&](size_t column) {
                         return !headings[column].empty() || column == 0;
                       }));
    std::optional<Columns> columns = fits ? columns_under(headings, table) : std::nullopt;
    if (!columns) continue;
    for (auto under = row.base(); under != table.above.end(); ++under) {
      const Row units = aligned(*under, table);
      const auto is_unit = [](const std::string& cell) { return length_unit(cell).has_value(); };
      if (under->is_comment && (units.cells.size() != headings.cells.size() ||
                                std::ranges::count_if(units.cells, is_unit) < 2))
        continue;
      columns->heading_lines.insert(under->line);
      for (size_t axis = 0; axis < kAxisNames.size(); ++axis) {
        const std::string_view word = units[columns->of_axis.at(axis).value_or(SIZE_MAX)];
        if (!trimmed(word, "-=:").empty())
          agree(columns->units.at(axis), claim_of(word, under->line));
      }
    }
    return *columns;
  }
  return columns_by_order(table);
}

// The first column has names, which may be anything.
std::optional<size_t> unit_column(const NumberTable& table) {
  for (size_t column = 1; column < table.width(); ++column) {
    if (length_unit(table.rows.front()[column])) return column;
  }
  return std::nullopt;
}

// What the option, titles and comments say of the whole table.
std::optional<Claim> unit_of_all(const NumberTable& table, const Columns& columns,
                                 const std::string& option) {
  std::optional<Claim> claim;
  if (const std::optional<double> metres = length_unit(option))
    claim = {*metres, "--array-unit says " + option};
  for (const NumberTable::Remark& remark : table.remarks) {
    if (columns.heading_lines.contains(remark.line)) continue;
    for (const std::string& word : unit_words_in(remark.text).stated)
      agree(claim, claim_of(word, remark.line));
  }
  return claim;
}

// For a table that states no unit.
void refuse_mentioned_units(const NumberTable& table) {
  for (const NumberTable::Remark& remark : table.remarks) {
    for (const std::string& word : unit_words_in(remark.text).mentioned) {
      if (length_unit(word) == 1) continue;
      throw Error(
          "line {} mentions '{}', which may or may not be the unit of the numbers; give that in "
          "the headings, as in x (mm), or with --array-unit",
          remark.line, word);
    }
  }
}

}  // namespace

std::vector<Point> places_in(const NumberTable& table, const std::string& unit) {
  const Columns columns = find_columns(table);
  const std::optional<size_t> of_unit = columns.of_unit ? columns.of_unit : unit_column(table);
  const std::optional<Claim> of_all = unit_of_all(table, columns, unit);
  // In "x, y, z (mm)" one heading speaks for all.
  std::set<double> headed;
  for (const std::optional<Claim>& claim : columns.units) {
    if (claim) headed.insert(claim->metres);
  }

  std::vector<Point> places;
  std::optional<Claim> any;
  const Row* bare = nullptr;  // the first with a number that has no unit
  for (const Row& row : table.rows) {
    std::array<double, 3> place{};
    for (size_t axis = 0; axis < place.size(); ++axis) {
      const std::optional<size_t> column = columns.of_axis.at(axis);
      if (!column) continue;
      const Quantity value = NumberTable::quantity_at(row, *column);
      std::optional<Claim> claim = of_all;
      agree(claim, columns.units.at(axis));
      if (of_unit && !row[*of_unit].empty()) agree(claim, claim_of(row[*of_unit], row.line));
      if (!value.suffix.empty()) agree(claim, claim_of(value.suffix, row.line));
      if (claim && (!any || any->metres == 1)) any = claim;
      if (!claim && headed.size() == 1) claim = {*headed.begin(), ""};
      if (!claim && value.number != 0 && bare == nullptr) bare = &row;
      place.at(axis) = value.number * (claim ? claim->metres : 1);
    }
    places.push_back({place[0], place[1], place[2]});
  }
  if (!any) refuse_mentioned_units(table);
  if (any && any->metres != 1 && bare != nullptr)
    throw Error("{}, and line {} has a number with no unit; give one for each", any->origin,
                bare->line);
  return places;
}

}  // namespace headrace::beam
