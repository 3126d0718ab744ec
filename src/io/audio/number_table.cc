#include "io/audio/number_table.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/number_text.h"

namespace headrace::audio {
namespace {

struct Line {
  size_t number;
  std::string_view text;
};

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size())
    text.replace(at, from.size(), to);
  return text;
}

std::optional<double> number_in(const std::string& cell) {
  // In "1, 2" the comma parts two numbers.
  if (cell.ends_with(',')) return std::nullopt;
  const std::optional<double> number =
      parse_number<double>(replaced(replaced(cell, ",", "."), "−", "-"));
  return number && std::isfinite(*number) ? number : std::nullopt;
}

// A separator inside double quotes is part of its cell.
std::vector<std::string> cells_of(std::string_view line, char separator) {
  std::vector<std::string> cells(1);
  bool is_quoted = false;
  for (const char letter : line) {
    if (letter == '"') {
      is_quoted = !is_quoted;
    } else if (!is_quoted && (letter == separator || (separator == ' ' && letter == '\t'))) {
      cells.emplace_back();
    } else {
      cells.back() += letter;
    }
  }
  for (std::string& cell : cells) cell = std::string(trimmed(cell));
  if (separator == ' ') std::erase(cells, "");
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

size_t count_numbers(const std::vector<std::string>& cells) {
  return std::count_if(cells.begin(), cells.end(), number_in);
}

// A spreadsheet's faulty cell, such as #REF! or #N/A, starts with the same mark.
bool is_remark(std::string_view line) {
  const std::string_view word = split(trimmed(line), ",;|\t ").front();
  return word.starts_with('#') && !word.ends_with('!') && !word.ends_with('?') && word != "#N/A";
}

bool is_summary(const std::vector<std::string>& cells) {
  return std::ranges::any_of(cells, [](const std::string& cell) {
    const std::string word = lower_case(std::string(trimmed(cell, ":")));
    return word == "total" || word == "sum" || word == "mean" || word == "average";
  });
}

// A comma is the separator only where no other one parts the numbers, as it may be a decimal one.
char choose_separator(const std::vector<Line>& lines) {
  const auto lines_parted_by = [&](char separator) {
    return std::count_if(lines.begin(), lines.end(), [&](const Line& line) {
      return count_numbers(cells_of(line.text, separator)) > 1;
    });
  };
  for (const char separator : {';', '|', '\t', ' '}) {
    if (lines_parted_by(separator) > 0 && 2 * lines_parted_by(separator) >= lines_parted_by(','))
      return separator;
  }
  return ',';
}

}  // namespace

NumberTable parse_number_table(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw Error("is not UTF-8 text; save it as UTF-8");
  const std::string plain = replaced(
      replaced(replaced(std::string(text), "\xEF\xBB\xBF", ""), "\xC2\xA0", " "), "\r\n", "\n");
  std::vector<Line> lines;
  size_t count = 0;
  for (const std::string_view line : split(plain, "\r\n")) {
    ++count;
    if (!trimmed(line, " \t,;|\"").empty()) lines.push_back({count, line});
  }
  const char separator = choose_separator(lines);
  size_t widest = 0;
  for (const Line& line : lines)
    widest = std::max(widest, count_numbers(cells_of(line.text, separator)));

  NumberTable table;
  std::vector<std::string> above;
  std::vector<size_t> columns;
  for (const Line& line : lines) {
    const bool is_comment = is_remark(line.text);
    const std::vector<std::string> cells =
        cells_of(is_comment ? trimmed(line.text, "# \t") : line.text, separator);
    if (table.rows.empty() &&
        (is_comment || count_numbers(cells) < std::min<size_t>(widest, 2) || widest == 0)) {
      above = cells;
      continue;
    }
    if (is_comment) continue;
    if (is_summary(cells))
      throw Error("line {} sums up the others; remove it, or start it with #", line.number);
    if (table.rows.empty()) {
      for (size_t i = 0; i < cells.size(); ++i) {
        if (!number_in(cells[i])) continue;
        columns.push_back(i);
        if (above.size() == cells.size()) table.headings.push_back(above[i]);
      }
    }
    std::vector<double>& row = table.rows.emplace_back();
    for (const size_t column : columns) {
      if (const auto number = column < cells.size() ? number_in(cells[column]) : std::nullopt)
        row.push_back(*number);
    }
    if (row.size() != widest || count_numbers(cells) != widest) {
      throw Error(
          "line {} does not have the {} numbers that other lines have; start a remark with #",
          line.number, widest);
    }
  }
  if (table.rows.empty()) throw Error("holds no numbers");
  for (std::string& heading : table.headings) heading = lower_case(heading);
  return table;
}

}  // namespace headrace::audio
