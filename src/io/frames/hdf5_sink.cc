#include "io/frames/array_sinks.h"

#include "io/hdf5/added_dataset.h"
#include "io/hdf5/input_file.h"

namespace headrace::frames {
namespace {

constexpr std::string_view kCannotWrite = "cannot be written";

// It has a chunk for each plane.
class Hdf5Sink final : public Sink {
 public:
  Hdf5Sink(const DatasetName& name, const OutputPolicy& policy, ArrayFile array)
      : file_(name.dataset.empty() ? new_file_.emplace(name.file, policy)
                                   : addition_.emplace(name.file, name.dataset, policy).draft()),
        name_(name.dataset.empty() ? "/data" : name.dataset),
        array_(std::move(array)) {
    if (file_.temporary_path().empty())
      throw UsageError("{}: HDF5 cannot be written to a pipe; try --format npy", file_.name());
    if (!new_file_ || !is_plain_file(name.file)) return;
    hdf5::visit_sources(policy.inputs, [&](const hdf5::Dataset& source) {
      if (std::error_code ignored; std::filesystem::equivalent(source.file(), name.file, ignored))
        throw Error("{}: holds frames of the input, and is never replaced", name.file);
    });
  }

  void begin(const StreamFormat& format) override {
    const auto lock = hdf5::enter();
    const std::vector<int64_t> shape = array_.shape(0, format.planes.front());
    extent_.assign(shape.begin(), shape.end());
    leading_axes_ = shape.size() - (array_.arrangement.inner > 0 ? 3 : 2);
    std::vector<hsize_t> limit = extent_;
    std::vector<hsize_t> chunk = extent_;
    if (!array_.is_single) limit[0] = H5S_UNLIMITED;
    std::fill_n(chunk.begin(), leading_axes_, 1);
    naming(file_.name(), [&] {
      const auto rank = static_cast<int>(shape.size());
      const hdf5::Handle space(H5Screate_simple(rank, extent_.data(), limit.data()), kCannotWrite);
      const hdf5::Handle links(H5Pcreate(H5P_LINK_CREATE), kCannotWrite);
      const hdf5::Handle creation(H5Pcreate(H5P_DATASET_CREATE), kCannotWrite);
      H5Pset_create_intermediate_group(links, 1);
      H5Pset_chunk(creation, rank, chunk.data());
      container_ = {H5Fcreate(file_.temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT,
                              hdf5::access_without_locks()),
                    kCannotWrite};
      dataset_ = {H5Dcreate2(container_, name_.c_str(), hdf5::native_type(format.sample_type),
                             space, links, creation, H5P_DEFAULT),
                  kCannotWrite};
    });
  }

  void write(const HostBatch& batch) override {
    const auto lock = hdf5::enter();
    const size_t planes = array_.arrangement.outer_channels();
    const size_t plane_bytes = batch.frame_bytes / planes;
    // The chunks' index is written last.
    constexpr uint64_t kHeaderBytes = 12 << 10;
    const uint64_t stored_bytes = planes * (plane_bytes + 128);
    const size_t count =
        file_.room_for(batch.count, stored_bytes, kHeaderBytes + frames_ * stored_bytes);
    if (!array_.is_single) extent_[0] += count;
    naming(file_.name(), [&] {
      hdf5::check(H5Dset_extent(dataset_, extent_.data()), kCannotWrite);
      for (size_t i = 0; i < count * planes; ++i) {
        hdf5::check(H5Dwrite_chunk(dataset_, H5P_DEFAULT, 0, place_of(frames_ * planes + i).data(),
                                   plane_bytes, &batch.frame(i / planes)[i % planes * plane_bytes]),
                    kCannotWrite);
      }
    });
    frames_ += count;
  }

  void finish() override {
    {
      const auto lock = hdf5::enter();
      naming(file_.name(),
             [&] { hdf5::check(H5Fflush(container_, H5F_SCOPE_LOCAL), kCannotWrite); });
      dataset_ = {};
      container_ = {};
    }
    addition_ ? addition_->commit() : file_.commit();
  }

 private:
  std::vector<hsize_t> place_of(hsize_t plane) const {
    std::vector<hsize_t> place(extent_.size());
    for (size_t i = leading_axes_; i-- > 0; plane /= extent_[i]) place[i] = plane % extent_[i];
    return place;
  }

  std::optional<OutputFile> new_file_;
  std::optional<hdf5::AddedDataset> addition_;
  OutputFile& file_;
  std::string name_;
  ArrayFile array_;
  hdf5::Handle container_;
  hdf5::Handle dataset_;
  std::vector<hsize_t> extent_;
  size_t leading_axes_ = 0;
  size_t frames_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_hdf5_sink(const DatasetName& name, const OutputPolicy& policy,
                                     ArrayFile array) {
  return std::make_unique<Hdf5Sink>(name, policy, std::move(array));
}

}  // namespace headrace::frames
