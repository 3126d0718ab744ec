#include "io/frames/array_sinks.h"

#include "io/chunks/frame_encoder.h"
#include "io/hdf5/attributes.h"
#include "io/hdf5/draft.h"
#include "io/hdf5/filters.h"

namespace headrace::frames {
namespace {

using hdf5::kCannotWrite;

// An attribute holds under 64 KiB.
constexpr size_t kMaxListedBands = 8000;

// It has a chunk for each plane.
class Hdf5Sink final : public Sink {
 public:
  Hdf5Sink(const DatasetName& name, const OutputPolicy& policy, ArrayFile array)
      : draft_(name, policy),
        file_(draft_.file()),
        name_(name.dataset.empty() ? "/data" : name.dataset),
        array_(std::move(array)) {
    naming(file_.name(), [&] { hdf5::filters_for(array_.compression, 0, 0); });
  }

  // The file may be kept though it is unfinished.
  ~Hdf5Sink() override {
    try {
      if (encoder_) encoder_->flush();
    } catch (const std::exception&) {
      return;  // the job has failed already, and tells of that
    }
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
    const size_t planes = array_.arrangement.outer_channels();
    const std::vector<hdf5::Filter> filters = hdf5::filters_for(
        array_.compression, sample_bytes(format.sample_type), format.frame_bytes() / planes);
    encoder_.emplace(
        planes,
        filters.empty() ? chunks::FrameEncoder::Encode()
                        : std::bind_front(hdf5::encode_chunk, filters),
        [this](std::span<const chunks::Bytes> chunks) { store(chunks); }, array_.threads);
    naming(file_.name(), [&] {
      const auto rank = static_cast<int>(shape.size());
      const hdf5::Handle space(H5Screate_simple(rank, extent_.data(), limit.data()), kCannotWrite);
      const hdf5::Handle links(H5Pcreate(H5P_LINK_CREATE), kCannotWrite);
      const hdf5::Handle creation(H5Pcreate(H5P_DATASET_CREATE), kCannotWrite);
      H5Pset_create_intermediate_group(links, 1);
      H5Pset_chunk(creation, rank, chunk.data());
      for (const hdf5::Filter& filter : filters) hdf5::add_filter(creation, filter);
      container_ = draft_.create();
      dataset_ = {H5Dcreate2(container_, name_.c_str(), hdf5::native_type(format.sample_type),
                             space, links, creation, H5P_DEFAULT),
                  kCannotWrite};
      hdf5::write_attributes(dataset_, format.pixel_size, array_.command);
      if (!array_.bands.empty() && array_.bands.size() <= kMaxListedBands)
        hdf5::write_numbers_attribute(dataset_, "band_hz", array_.bands);
    });
  }

  void write(const HostBatch& batch) override { encoder_->write(batch); }

  void finish() override {
    encoder_->flush();
    {
      const auto lock = hdf5::enter();
      naming(file_.name(),
             [&] { hdf5::check(H5Fflush(container_, H5F_SCOPE_LOCAL), kCannotWrite); });
      dataset_ = {};
      container_ = {};
    }
    draft_.commit();
  }

 private:
  void store(std::span<const chunks::Bytes> chunks) {
    const auto lock = hdf5::enter();
    const size_t planes = array_.arrangement.outer_channels();
    // The chunks' index and the attributes are written last.
    constexpr uint64_t kIndexBytes = 128;
    const uint64_t header_bytes =
        (20 << 10) + 2 * array_.command.size() + array_.bands.size() * sizeof(double);
    size_t count = 0;
    for (; count < chunks.size(); count += planes) {
      uint64_t bytes = 0;
      for (const chunks::Bytes chunk : chunks.subspan(count, planes))
        bytes += chunk.size() + kIndexBytes;
      if (file_.room_for(1, bytes, header_bytes + stored_bytes_) == 0) break;
      stored_bytes_ += bytes;
    }
    if (!array_.is_single) extent_[0] += count / planes;
    naming(file_.name(), [&] {
      hdf5::check(H5Dset_extent(dataset_, extent_.data()), kCannotWrite);
      for (const chunks::Bytes chunk : chunks.first(count)) {
        hdf5::check(H5Dwrite_chunk(dataset_, H5P_DEFAULT, 0, place_of(stored_chunks_++).data(),
                                   chunk.size(), chunk.data()),
                    kCannotWrite);
      }
    });
  }

  std::vector<hsize_t> place_of(hsize_t plane) const {
    std::vector<hsize_t> place(extent_.size());
    for (size_t i = leading_axes_; i-- > 0; plane /= extent_[i]) place[i] = plane % extent_[i];
    return place;
  }

  hdf5::Draft draft_;
  OutputFile& file_;
  std::string name_;
  ArrayFile array_;
  hdf5::Handle container_;
  hdf5::Handle dataset_;
  std::vector<hsize_t> extent_;
  size_t leading_axes_ = 0;
  size_t stored_chunks_ = 0;
  uint64_t stored_bytes_ = 0;
  std::optional<chunks::FrameEncoder> encoder_;
};

}  // namespace

std::unique_ptr<Sink> make_hdf5_sink(const DatasetName& name, const OutputPolicy& policy,
                                     ArrayFile array) {
  return std::make_unique<Hdf5Sink>(name, policy, std::move(array));
}

}  // namespace headrace::frames
