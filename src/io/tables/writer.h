#pragma once

#include "base/names.h"
#include "engine/array.h"
#include "engine/table_layout.h"
#include "io/frames/compression.h"
#include "io/output_file.h"

namespace headrace::tables {

constexpr int kTableVersion = 1;

// Some frames' rows.
struct Rows {
  std::vector<int64_t> numbers;
  std::vector<double> times;   // in seconds
  std::vector<double> values;  // by frame, channel, region and quantity
};

struct Heading {
  // Of one quantity in one frame: channels and regions, where there are such.
  std::vector<int64_t> shape() const {
    std::vector<int64_t> lengths;
    if (channels > 1) lengths.push_back(channels);
    if (!layout.regions.empty()) lengths.push_back(std::ssize(layout.regions));
    return lengths;
  }
  size_t cells() const { return channels * std::max<size_t>(layout.regions.size(), 1); }

  TableLayout layout;
  int channels = 1;
  std::string command;
};

class Writer {
 public:
  virtual ~Writer() = default;

  virtual void begin(const Heading& heading) = 0;
  // It leaves out those that the disk has no room for.
  virtual void write(const Rows& rows) = 0;
  virtual void finish() = 0;
};

// A group with a dataset for each quantity. It is the root, unless the name has a path.
std::unique_ptr<Writer> make_hdf5_writer(const DatasetName& name, const OutputPolicy& policy,
                                         frames::Compression compression);

}  // namespace headrace::tables
