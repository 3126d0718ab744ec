#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/point.h"

namespace headrace::beam {

// Units of length, as files name them.

// The metres in the unit that the whole text names, as in "mm", "[Inches]" or "centimetres".
std::optional<double> length_unit(std::string_view text);

// In lower case. Brackets, colons, slashes, equals signs and unit marks are words of their own.
std::vector<std::string> words_in(std::string_view text);

// What a title or a comment says of units.
struct UnitWords {
  // As in "positions in cm", "units: furlongs" or "(mm)". They need not be known, nor lengths.
  std::vector<std::string> stated;
  // As in "converted from mm". A size, as in "radius 5 cm", is neither.
  std::vector<std::string> mentioned;
};
UnitWords unit_words_in(std::string_view remark);

// A cell that starts with a number, such as "-1,5" or "12 mm".
struct Quantity {
  double number = 0;
  std::string suffix;
};
std::optional<Quantity> quantity_in(std::string_view cell);
// A number alone, or with a unit. "1st" and "2b" are names.
bool is_number(std::string_view cell);

// A table of numbers in a text file, with all the words round it.
struct NumberTable {
  struct Row {
    size_t line = 0;
    std::vector<std::string> cells;
    bool is_comment = false;

    // Empty past the last.
    std::string_view operator[](size_t column) const {
      return column < cells.size() ? std::string_view(cells[column]) : "";
    }
  };
  struct Remark {
    size_t line = 0;
    std::string text;
  };

  size_t width() const;
  // Those in which any row has a number.
  std::vector<size_t> number_columns() const;
  // Throws Error, naming the line, if that cell is no number.
  static Quantity quantity_at(const Row& row, size_t column);
  // Whether the column has 0, 1, 2 and so on, or 1, 2, 3.
  bool counts_the_rows(size_t column) const;

  std::vector<Row> above;  // titles, comments and headings, before the first row of numbers
  std::vector<Row> rows;
  std::vector<Remark> remarks;  // the comments, and the lines above
};

// Its cells are parted by semicolons, bars, tabs, blanks or commas: the first of those that parts
// the numbers of its last line. Its rows start at the first line with two numbers, or with one if
// none has more. Throws Error, naming the line, for what could be read in two ways.
NumberTable parse_number_table(std::string_view text);

// The places in a table of x, y and perhaps z, in metres. `unit` is the user's word for the table's
// unit, or empty. Throws Error for a unit that is unknown, doubtful, or at odds with another.
std::vector<Point> places_in(const NumberTable& table, const std::string& unit);

}  // namespace headrace::beam
