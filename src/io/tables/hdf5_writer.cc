#include "io/tables/writer.h"

#include "io/hdf5/attributes.h"
#include "io/hdf5/draft.h"

namespace headrace::tables {
namespace {

using hdf5::check;
using hdf5::Handle;
using hdf5::kCannotWrite;

// The group is NeXus's NXdata, which viewers plot.
class Hdf5Writer final : public Writer {
 public:
  Hdf5Writer(const DatasetName& name, const OutputPolicy& policy, bool compresses)
      : draft_(name, policy), path_(name.dataset), compresses_(compresses) {}

  void begin(const Heading& heading) override {
    heading_ = heading;
    const auto lock = hdf5::enter();
    naming(draft_.file().name(), [&] {
      container_ = draft_.create();
      const Handle links(H5Pcreate(H5P_LINK_CREATE), kCannotWrite);
      H5Pset_create_intermediate_group(links, 1);
      const Handle group(
          path_.empty() ? H5Gopen2(container_, "/", H5P_DEFAULT)
                        : H5Gcreate2(container_, path_.c_str(), links, H5P_DEFAULT, H5P_DEFAULT),
          kCannotWrite);
      hdf5::write_attributes(group, std::nullopt, heading.command);
      hdf5::write_text_attribute(group, "NX_class", "NXdata");
      hdf5::write_text_attribute(group, "signal", heading.layout.quantities.front());
      if (heading.shape().empty()) hdf5::write_text_attribute(group, "axes", "frame");
      add_column(group, "frame", H5T_NATIVE_INT64, {});
      for (const std::string& quantity : heading.layout.quantities)
        add_column(group, quantity, H5T_NATIVE_DOUBLE, heading.shape());
      if (heading.layout.has_times) {
        add_column(group, "time", H5T_NATIVE_DOUBLE, {});
        hdf5::write_text_attribute(columns_.back(), "units", "s");
      }
      if (!heading.layout.regions.empty()) write_names(group);
    });
  }

  void write(const Rows& rows) override {
    const size_t quantities = heading_.layout.quantities.size();
    const uint64_t row_bytes = (heading_.cells() * quantities + 2) * sizeof(double) * 9 / 8;
    // Each column's last chunk is stored whole.
    const uint64_t other_bytes = (32 << 10) + 2 * heading_.command.size() + 128 * heading_.cells() +
                                 chunk_rows() * row_bytes;
    const size_t count =
        draft_.file().room_for(rows.numbers.size(), row_bytes, other_bytes + written_ * row_bytes);
    if (count == 0) return;
    const auto lock = hdf5::enter();
    naming(draft_.file().name(), [&] {
      append(columns_.front(), count, H5T_NATIVE_INT64, rows.numbers.data());
      std::vector<double> values(count * heading_.cells());
      for (size_t quantity = 0; quantity < quantities; ++quantity) {
        for (size_t i = 0; i < values.size(); ++i)
          values[i] = rows.values[i * quantities + quantity];
        append(columns_[1 + quantity], count, H5T_NATIVE_DOUBLE, values.data());
      }
      if (heading_.layout.has_times)
        append(columns_.back(), count, H5T_NATIVE_DOUBLE, rows.times.data());
    });
    written_ += count;
  }

  void finish() override {
    {
      const auto lock = hdf5::enter();
      naming(draft_.file().name(),
             [&] { check(H5Fflush(container_, H5F_SCOPE_LOCAL), kCannotWrite); });
      columns_.clear();
      container_ = {};
    }
    draft_.commit();
  }

 private:
  hsize_t chunk_rows() const { return std::max<hsize_t>(1024 / heading_.cells(), 1); }

  void add_column(hid_t group, const std::string& name, hid_t type,
                  const std::vector<int64_t>& shape) {
    std::vector<hsize_t> extent{0};
    extent.insert(extent.end(), shape.begin(), shape.end());
    std::vector<hsize_t> limit = extent;
    std::vector<hsize_t> chunk = extent;
    limit.front() = H5S_UNLIMITED;
    chunk.front() = chunk_rows();
    const auto rank = static_cast<int>(extent.size());
    const Handle space(H5Screate_simple(rank, extent.data(), limit.data()), kCannotWrite);
    const Handle creation(H5Pcreate(H5P_DATASET_CREATE), kCannotWrite);
    H5Pset_chunk(creation, rank, chunk.data());
    if (compresses_) H5Pset_shuffle(creation);
    if (compresses_) H5Pset_deflate(creation, 4);
    columns_.emplace_back(
        H5Dcreate2(group, name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT),
        kCannotWrite);
  }

  void write_names(hid_t group) const {
    std::vector<const char*> names;
    for (const std::string& name : heading_.layout.regions) names.push_back(name.c_str());
    const hsize_t count = names.size();
    const Handle type = hdf5::text_type();
    const Handle space(H5Screate_simple(1, &count, nullptr), kCannotWrite);
    const Handle dataset(
        H5Dcreate2(group, "region", type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
        kCannotWrite);
    check(H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT,
                   static_cast<const void*>(names.data())),
          kCannotWrite);
  }

  void append(hid_t column, size_t count, hid_t type, const void* values) const {
    std::vector<hsize_t> extent = hdf5::extent_of(Handle(H5Dget_space(column), kCannotWrite));
    std::vector<hsize_t> start(extent.size());
    start.front() = written_;
    extent.front() = written_ + count;
    check(H5Dset_extent(column, extent.data()), kCannotWrite);
    extent.front() = count;
    const Handle in_file(H5Dget_space(column), kCannotWrite);
    const Handle in_memory(
        H5Screate_simple(static_cast<int>(extent.size()), extent.data(), nullptr), kCannotWrite);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, extent.data(), nullptr);
    check(H5Dwrite(column, type, in_memory, in_file, H5P_DEFAULT, values), kCannotWrite);
  }

  hdf5::Draft draft_;
  std::string path_;
  bool compresses_;
  Heading heading_;
  Handle container_;
  std::vector<Handle> columns_;  // the frames' numbers, the quantities, and any times
  size_t written_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_hdf5_writer(const DatasetName& name, const OutputPolicy& policy,
                                         frames::Compression compression) {
  using enum frames::Compression;
  if (compression != none && compression != automatic && compression != gzip)
    throw UsageError("{}: a table is compressed only with gzip", name.file);
  return std::make_unique<Hdf5Writer>(name, policy, compression != none);
}

}  // namespace headrace::tables
