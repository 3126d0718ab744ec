#include "filters/beam/geometry/geometry_table.h"

#include <csv.h>
#include <fmt/ranges.h>
#include <algorithm>
#include <cmath>
#include <utility>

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

using Cells = std::vector<std::string>;

std::string replaced(std::string_view text, std::string_view from, std::string_view to) {
  std::string result;
  for (size_t at = 0; (at = text.find(from)) != std::string_view::npos;
       text.remove_prefix(at + from.size()))
    result.append(text.substr(0, at)).append(to);
  return result.append(text);
}

bool has_digit(std::string_view text) {
  return text.find_first_of("0123456789") != std::string_view::npos;
}

// With any word for a unit, so that an unknown one is refused by name. Dates and times are none.
ptrdiff_t count_quantities(const Cells& cells) {
  return std::ranges::count_if(cells, [](const std::string& cell) {
    const std::optional<Quantity> quantity = quantity_in(cell);
    return quantity && quantity->suffix.find_first_of("0123456789,;|\t") == std::string::npos;
  });
}

// A spreadsheet's faulty cell, such as #REF! or #N/A, starts with the same mark.
bool is_comment(std::string_view text) {
  const std::string_view word = split(trimmed(text, " \t\""), ",;|\t \"").front();
  return word.starts_with('#') && !word.ends_with('!') && !word.ends_with('?') && word != "#N/A";
}

// Splits records with libcsv. A separator of ' ' stands for any run of blanks.
class CsvReader {
 public:
  explicit CsvReader(char separator) : separator_(separator) {
    csv_init(&parser_, CSV_REPALL_NL);
    csv_set_delim(&parser_, separator);
  }
  CsvReader(const CsvReader&) = delete;
  CsvReader& operator=(const CsvReader&) = delete;
  ~CsvReader() { csv_free(&parser_); }

  // The record that ends with this line; none if a quoted cell goes on.
  std::optional<Cells> read(std::string_view line) {
    std::string text = std::string(line) + '\n';
    if (separator_ == ' ') std::ranges::replace(text, '\t', ' ');
    is_in_record_ = true;
    if (csv_parse(&parser_, text.data(), text.size(), add_cell, end_record, this) != text.size())
      throw Error("cannot be read: {}", csv_strerror(csv_error(&parser_)));
    if (is_in_record_) return std::nullopt;
    while (!cells_.empty() && cells_.back().empty()) cells_.pop_back();
    return std::exchange(cells_, {});
  }

  bool is_in_record() const { return is_in_record_; }

 private:
  static void add_cell(void* bytes, size_t size, void* reader) {
    CsvReader& self = *static_cast<CsvReader*>(reader);
    const std::string cell(trimmed({static_cast<const char*>(bytes), size}));
    const bool is_blank_parted = self.separator_ == ' ';
    // Between blanks, "x (mm)" and "12 mm" are one cell each.
    const bool is_unit = length_unit(cell) || (cell.find_first_of("([") == 0 && !has_digit(cell));
    if (is_blank_parted && is_unit && !self.cells_.empty() && !length_unit(self.cells_.back())) {
      self.cells_.back() += ' ' + cell;
    } else if (!is_blank_parted || !cell.empty()) {
      self.cells_.push_back(cell);
    }
  }
  static void end_record(int /*ending*/, void* reader) {
    static_cast<CsvReader*>(reader)->is_in_record_ = false;
  }

  csv_parser parser_{};
  char separator_;
  Cells cells_;
  bool is_in_record_ = false;
};

// Takes off a comment that follows a number, and returns it. "Mic #1" is a name.
std::string take_comment(Cells& cells) {
  for (auto cell = cells.begin(); cell != cells.end(); ++cell) {
    const size_t at = cell->find('#');
    if (at == std::string::npos || !is_comment(cell->substr(at)) || has_digit(cell->substr(at, 2)))
      continue;
    if (at > 0 ? !is_number(cell->substr(0, at))
               : cell == cells.begin() || !quantity_in(*(cell - 1)))
      continue;
    std::string comment =
        fmt::format("{} {}", cell->substr(at), fmt::join(cell + 1, cells.end(), " "));
    cell->resize(at);
    cells.erase(at > 0 ? cell + 1 : cell, cells.end());
    return comment;
  }
  return "";
}

ptrdiff_t numbers_in(std::string_view line, char separator) {
  if (is_comment(line)) return 0;
  Cells cells = CsvReader(separator).read(line).value_or(Cells());
  take_comment(cells);
  return count_quantities(cells);
}

// A comma comes after the others, as it may be a decimal one.
char separator_of(const std::vector<std::string_view>& lines) {
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    for (const char separator : {';', '|', '\t', ' ', ','}) {
      if (numbers_in(*line, separator) > 1) return separator;
    }
  }
  // There is one number a line, perhaps after a name, which may have blanks.
  for (auto line = lines.rbegin(); line != lines.rend(); ++line) {
    for (const char separator : {';', '|', '\t', ',', ' '}) {
      if (numbers_in(*line, separator) > 0) return separator;
    }
  }
  return ',';
}

}  // namespace

std::optional<Quantity> quantity_in(std::string_view cell) {
  std::string text = replaced(trimmed(cell), "−", "-");
  if (text.starts_with('+')) text.erase(0, 1);
  // In "1, 2" the comma parts two numbers.
  if (const size_t at = text.find(',');
      at != std::string::npos && at + 1 < text.size() && text[at + 1] != ' ')
    text[at] = '.';
  double number = 0;
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (failure != std::errc() || !std::isfinite(number)) return std::nullopt;
  return Quantity{number, std::string(trimmed(end))};
}

bool is_number(std::string_view cell) {
  const std::optional<Quantity> quantity = quantity_in(cell);
  return quantity && (quantity->suffix.empty() || length_unit(quantity->suffix));
}

size_t NumberTable::width() const {
  size_t most = 0;
  for (const Row& row : rows) most = std::max(most, row.cells.size());
  return most;
}

std::vector<size_t> NumberTable::number_columns() const {
  std::vector<bool> has_number(width());
  for (const Row& row : rows) {
    for (size_t column = 0; column < row.cells.size(); ++column)
      has_number[column] = has_number[column] || is_number(row[column]);
  }
  std::vector<size_t> columns;
  for (size_t column = 0; column < has_number.size(); ++column) {
    if (has_number[column]) columns.push_back(column);
  }
  return columns;
}

Quantity NumberTable::quantity_at(const Row& row, size_t column) {
  const std::optional<Quantity> quantity = quantity_in(row[column]);
  if (quantity && !has_digit(quantity->suffix) && quantity->suffix != "-") return *quantity;
  throw Error("line {} has {} where other lines have a number; start a remark with #", row.line,
              row[column].empty() ? "nothing" : fmt::format("'{}'", row[column]));
}

bool NumberTable::counts_the_rows(size_t column) const {
  const double first = parse_number<double>(rows.front()[column]).value_or(-1);
  if (rows.size() < 2 || (first != 0 && first != 1)) return false;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (parse_number<double>(rows[i][column]) != first + static_cast<double>(i)) return false;
  }
  return true;
}

NumberTable parse_number_table(std::string_view text) {
  if (text.find('\0') != std::string_view::npos) throw Error("is not UTF-8 text; save it as UTF-8");
  const std::string plain =
      replaced(replaced(replaced(text, "\xEF\xBB\xBF", ""), "\xC2\xA0", " "), "\r\n", "\n");
  const std::vector<std::string_view> lines = split(plain, "\r\n");
  const char separator = separator_of(lines);

  NumberTable table;
  std::vector<NumberTable::Row> records;
  CsvReader reader(separator);
  size_t start = 0;
  for (size_t index = 0; index < lines.size(); ++index) {
    if (!reader.is_in_record()) start = index + 1;
    if (!reader.is_in_record() && is_comment(lines[index])) {
      // It may hold the headings, as NumPy writes them.
      const std::optional<Cells> cells = CsvReader(separator).read(replaced(lines[index], "#", ""));
      records.push_back({start, cells.value_or(Cells()), true});
    } else if (std::optional<Cells> cells = reader.read(lines[index]); cells && !cells->empty()) {
      if (std::string comment = take_comment(*cells); !comment.empty())
        table.remarks.push_back({start, std::move(comment)});
      records.push_back({start, std::move(*cells)});
    }
  }
  if (reader.is_in_record()) throw Error("line {} opens a quotation that never ends", start);

  const auto quantities_in = [](const NumberTable::Row& row) {
    return row.is_comment ? 0 : count_quantities(row.cells);
  };
  ptrdiff_t most = 0;
  for (const NumberTable::Row& row : records) most = std::max(most, quantities_in(row));
  if (most == 0) throw Error("holds no numbers");
  for (NumberTable::Row& row : records) {
    const bool is_above = table.rows.empty() && quantities_in(row) < std::min<ptrdiff_t>(most, 2);
    if (is_above || row.is_comment) {
      table.remarks.push_back({row.line, row.is_comment
                                             ? std::string(lines[row.line - 1])
                                             : fmt::to_string(fmt::join(row.cells, " "))});
      if (is_above) table.above.push_back(std::move(row));
    } else {
      table.rows.push_back(std::move(row));
    }
  }
  std::ranges::for_each(table.rows, refuse_summary);
  refuse_faulty_first_row(table);
  if (separator == ',') refuse_doubtful_commas(table);
  refuse_grouped_digits(table.rows, ',', '.');
  refuse_grouped_digits(table.rows, '.', ',');
  return table;
}

}  // namespace headrace::beam
