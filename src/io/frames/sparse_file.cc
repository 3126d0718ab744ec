#include "io/frames/sparse_file.h"

#include <zip.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "base/error.h"
#include "engine/format.h"
#include "io/frames/npy.h"

namespace headrace::frames {
namespace {

class NpzFile {
 public:
  explicit NpzFile(const std::string& path) {
    int code = 0;
    archive_.reset(zip_open(path.c_str(), ZIP_RDONLY, &code));
    if (archive_) return;
    if (code == ZIP_ER_NOENT || code == ZIP_ER_OPEN)
      throw Error("cannot be opened: {}", system_message(code == ZIP_ER_NOENT ? ENOENT : errno));
    throw Error("is not an NPZ file, or is cut off; write the matrix with scipy.sparse.save_npz");
  }

  bool has(const std::string& key) const {
    return zip_name_locate(archive_.get(), (key + ".npy").c_str(), 0) >= 0;
  }
  Array array(const std::string& key) const { return read_member(key, read_npy_array); }
  std::string text(const std::string& key) const { return read_member(key, read_npy_text); }

 private:
  template <class Result>
  Result read_member(const std::string& key, Result (*parse)(const ReadBytes&)) const {
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> member(
        zip_fopen(archive_.get(), (key + ".npy").c_str(), 0), zip_fclose);
    if (!member) throw Error("has no array '{}'; write the matrix with scipy.sparse.save_npz", key);
    const ReadBytes read = [&](std::span<std::byte> to) {
      const zip_int64_t count = zip_fread(member.get(), to.data(), to.size());
      if (count < 0) throw Error("is damaged ({})", zip_file_strerror(member.get()));
      return static_cast<size_t>(count);
    };
    return naming(key, [&] {
      Result result = parse(read);
      // The checksum is tested on reaching the end.
      std::byte spare{};
      read({&spare, 1});
      return result;
    });
  }

  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, zip_discard};
};

[[noreturn]] void refuse_matrix(std::string_view cause) {
  throw Error("is not a valid sparse matrix: {}", cause);
}

// Sorts entries into rows. Those of one row keep their order.
class Entries {
 public:
  Entries(int64_t rows, int64_t columns) : rows_(rows), columns_(columns) {}

  void add(double row, double column, double value) {
    if (!(row >= 0 && row < static_cast<double>(rows_) && column >= 0 &&
          column < static_cast<double>(columns_))) {
      refuse_matrix(fmt::format("it has an entry at ({}, {}), outside its shape ({}, {})", row,
                                column, rows_, columns_));
    }
    if (value != 0)
      entries_.push_back({static_cast<int32_t>(row), static_cast<int32_t>(column), value});
  }

  SparseMatrix compress() const {
    SparseMatrix matrix{.columns = columns_,
                        .row_starts = std::vector<int32_t>(rows_ + 1),
                        .entry_columns = std::vector<int32_t>(entries_.size()),
                        .entry_values = std::vector<double>(entries_.size())};
    for (const Entry& entry : entries_) ++matrix.row_starts[entry.row + 1];
    std::partial_sum(matrix.row_starts.begin(), matrix.row_starts.end(), matrix.row_starts.begin());
    std::vector<int32_t> next = matrix.row_starts;
    for (const Entry& entry : entries_) {
      matrix.entry_columns[next[entry.row]] = entry.column;
      matrix.entry_values[next[entry.row]++] = entry.value;
    }
    return matrix;
  }

  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }

 private:
  struct Entry {
    int32_t row;
    int32_t column;
    double value;
  };
  int64_t rows_;
  int64_t columns_;
  std::vector<Entry> entries_;
};

// CSR and CSC are the case of blocks that hold one value.
void add_compressed(Entries& entries, const NpzFile& file, const Array& data, bool by_columns) {
  const std::vector<double> starts = file.array("indptr").values;
  const std::vector<double> indices = file.array("indices").values;
  const size_t block_rows = data.shape.size() == 3 ? data.shape[1] : 1;
  const size_t block_columns = data.shape.size() == 3 ? data.shape[2] : 1;
  const size_t block = block_rows * block_columns;
  if (block == 0 || indices.size() * block != data.values.size())
    refuse_matrix("its indices and its data differ in length");
  if (starts.size() != (by_columns ? entries.columns() : entries.rows()) / block_rows + 1)
    refuse_matrix("its indptr does not fit its shape");
  for (size_t line = 0; line + 1 < starts.size(); ++line) {
    if (!(starts[line] >= 0 && starts[line] <= starts[line + 1] &&
          starts[line + 1] <= static_cast<double>(indices.size()))) {
      refuse_matrix("its indptr falls, or passes the end of its data");
    }
    for (size_t at = static_cast<size_t>(starts[line]) * block;
         at < static_cast<size_t>(starts[line + 1]) * block; ++at) {
      const size_t major = line * block_rows + at % block / block_columns;
      const double minor = indices[at / block] * static_cast<double>(block_columns) +
                           static_cast<double>(at % block_columns);
      entries.add(by_columns ? minor : static_cast<double>(major),
                  by_columns ? static_cast<double>(major) : minor, data.values[at]);
    }
  }
}

void add_coordinates(Entries& entries, const NpzFile& file, const Array& data) {
  std::vector<double> places = file.array(file.has("coords") ? "coords" : "row").values;
  if (!file.has("coords")) {
    const std::vector<double> columns = file.array("col").values;
    places.insert(places.end(), columns.begin(), columns.end());
  }
  const size_t count = data.values.size();
  if (places.size() != 2 * count) refuse_matrix("its coordinates and its data differ in length");
  for (size_t at = 0; at < count; ++at)
    entries.add(places[at], places[count + at], data.values[at]);
}

void add_diagonals(Entries& entries, const NpzFile& file, const Array& data) {
  const std::vector<double> offsets = file.array("offsets").values;
  if (data.shape.size() != 2 || static_cast<size_t>(data.shape[0]) != offsets.size())
    refuse_matrix("its offsets and its data differ in length");
  for (size_t diagonal = 0; diagonal < offsets.size(); ++diagonal) {
    for (int64_t column = 0; column < std::min(data.shape[1], entries.columns()); ++column) {
      const double row = static_cast<double>(column) - offsets[diagonal];
      if (row < 0 || row >= static_cast<double>(entries.rows())) continue;
      entries.add(row, static_cast<double>(column), data.values[diagonal * data.shape[1] + column]);
    }
  }
}

Entries entries_for(const std::vector<double>& shape) {
  const auto is_possible = [](double length) { return length >= 1 && length <= kMaxArraySamples; };
  if (shape.size() != 2 || !std::all_of(shape.begin(), shape.end(), is_possible)) {
    throw Error("has the shape ({}); a matrix has two sides, each from 1 to {}",
                fmt::join(shape.begin(), shape.begin() + std::min<size_t>(shape.size(), 8), ", "),
                kMaxArraySamples);
  }
  return {static_cast<int64_t>(shape[0]), static_cast<int64_t>(shape[1])};
}

SparseMatrix read_matrix(const NpzFile& file) {
  const std::string format = file.text("format");
  Entries entries = entries_for(file.array("shape").values);
  const Array data = file.array("data");
  if (format == "csr" || format == "csc" || format == "bsr") {
    add_compressed(entries, file, data, format == "csc");
  } else if (format == "coo") {
    add_coordinates(entries, file, data);
  } else if (format == "dia") {
    add_diagonals(entries, file, data);
  } else {
    throw Error("has the sparse format '{}'; csr, csc, bsr, coo and dia are read", format);
  }
  return entries.compress();
}

}  // namespace

SparseMatrix make_sparse_matrix(int64_t width, std::span<const int32_t> row_starts,
                                std::span<const int32_t> columns, std::span<const double> values) {
  Entries entries =
      entries_for({static_cast<double>(row_starts.size()) - 1, static_cast<double>(width)});
  if (row_starts.front() != 0 || !std::ranges::is_sorted(row_starts))
    refuse_matrix("the starts of its rows fall, or the first is not 0");
  if (std::ssize(columns) != row_starts.back() || values.size() != columns.size())
    refuse_matrix("its rows, its columns and its values differ in length");
  for (size_t row = 0; row + 1 < row_starts.size(); ++row) {
    for (int32_t at = row_starts[row]; at < row_starts[row + 1]; ++at)
      entries.add(static_cast<double>(row), columns[at], values[at]);
  }
  return entries.compress();
}

SparseMatrix load_sparse_matrix(const std::string& path) {
  SparseMatrix matrix = naming(path, [&] { return read_matrix(NpzFile(path)); });
  matrix.name = path;
  return matrix;
}

}  // namespace headrace::frames
