#include "filters/beam/geometry/table_checks.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/number_text.h"

namespace headrace::beam {
namespace {

// With a faulty cell, the first row has too few numbers, and would pass for a title.
void refuse_faulty_first_row(const NumberTable& table) {
  if (table.above.empty()) return;
  const NumberTable::Row& row = table.above.back();
  const std::vector<size_t> columns = table.number_columns();
  const auto has_number = [&](size_t column) { return is_number(row[column]); };
  if (row.is_comment || columns.empty() || row.line + 1 != table.rows.front().line) return;
  if (has_number(columns.front()) ||
      (row.cells.size() == table.width() && std::ranges::any_of(columns, has_number))) {
    for (const size_t column : columns) NumberTable::quantity_at(row, column);
  }
}

// In "left 0,98" the comma may be a decimal one.
void refuse_doubtful_commas(const NumberTable& table) {
  const auto is_doubtful = [](const NumberTable::Row& row) {
    const std::string_view last_word = split(row[0], " ").back();
    return row.cells.size() == 2 && last_word != row[0] && parse_number<int>(last_word) &&
           parse_number<int>(row[1]);
  };
  if (std::ranges::all_of(table.rows, is_doubtful)) {
    throw Error("line {} has a comma that may be a decimal one; write numbers with decimal points",
                table.rows.front().line);
  }
}

void refuse_summary(const NumberTable::Row& row) {
  for (const std::string& cell : row.cells) {
    const std::string word = lower_case(std::string(trimmed(cell, ":")));
    if (word == "total" || word == "sum" || word == "mean" || word == "average")
      throw Error("line {} sums up the others; remove it, or start it with #", row.line);
  }
}

// Beside 0.5, the comma in 1,250 may be meant to group the digits, and so may the point in 1.250
// beside 0,5. Beside whole hundreds either may, if no cell shows it to be a decimal mark.
void refuse_grouped_digits(const std::vector<NumberTable::Row>& rows, char mark, char other) {
  const NumberTable::Row* doubtful = nullptr;
  std::string_view doubtful_cell;
  bool has_other = false;
  bool has_hundreds = false;
  for (const NumberTable::Row& row : rows) {
    for (const std::string& cell : row.cells) {
      const std::optional<Quantity> quantity = quantity_in(cell);
      if (!quantity) continue;
      const double size = std::abs(quantity->number);
      const size_t at = cell.find(mark);
      if (at == std::string::npos) {
        has_other = has_other || cell.find(other) != std::string::npos;
        has_hundreds = has_hundreds || size > std::max(100.0, static_cast<double>(rows.size()));
        continue;
      }
      const size_t end = std::min(cell.find_first_not_of("0123456789", at + 1), cell.size());
      if (end - at != 4 || size < 1 || size >= 1000) return;
      if (doubtful == nullptr)
        std::tie(doubtful, doubtful_cell) = std::pair(&row, std::string_view(cell));
    }
  }
  if (doubtful != nullptr && (has_other || (has_hundreds && mark == ','))) {
    throw Error(
        "line {} has '{}', where '{}' may be a decimal mark or group the digits; write "
        "all numbers with decimal points and no grouping",
        doubtful->line, doubtful_cell, mark);
  }
}

}  // namespace

void refuse_ambiguous(const NumberTable& table, char separator) {
  std::ranges::for_each(table.rows, refuse_summary);
  refuse_faulty_first_row(table);
  if (separator == ',') refuse_doubtful_commas(table);
  refuse_grouped_digits(table.rows, ',', '.');
  refuse_grouped_digits(table.rows, '.', ',');
}

}  // namespace headrace::beam
