#include "io/audio/recording.h"

#include <array>

#include "base/error.h"
#include "io/hdf5/input_file.h"

namespace headrace::audio {
namespace {

class AcoularRecording final : public Recording {
 public:
  AcoularRecording(const std::string& path, const IoContext& context) : context_(context) {
    constexpr std::string_view kFailure =
        "is not Acoular's HDF5, which has /time_data and its sample_freq";
    const auto lock = hdf5::enter();
    dataset_ = hdf5::InputFile(path, context.follows_links).open_dataset("/time_data");
    dataset_->require_filters();
    const hdf5::Handle attribute(H5Aopen(dataset_->id(), "sample_freq", H5P_DEFAULT), kFailure);
    const hdf5::Handle space(H5Aget_space(attribute), kFailure);
    const std::vector<int64_t> shape = dataset_->shape();
    if (H5Sget_simple_extent_npoints(space) != 1 || shape.size() != 2 || shape[1] > INT32_MAX)
      throw Error("{}", kFailure);
    hdf5::check(H5Aread(attribute, H5T_NATIVE_DOUBLE, &rate), kFailure);
    name = path;
    length = shape[0];
    channels = static_cast<int>(shape[1]);
  }

  int64_t skip(int64_t most) override {
    const auto count = std::min<hsize_t>(most, *length - done_);
    done_ += count;
    return static_cast<int64_t>(count);
  }

  Part read(const ReadRequest& request) override {
    const hsize_t count = std::min<hsize_t>(request.capacity, *length - done_);
    if (count == 0) return {};
    std::vector<float> samples(count * channels);
    if (!read_rows(done_, count, samples.data())) salvage(count, samples.data());
    done_ += count;
    return already_decoded(std::move(samples), channels);
  }

 private:
  bool read_rows(hsize_t first, hsize_t rows, float* to) const {
    const std::array<hsize_t, 2> start{first, 0};
    const std::array<hsize_t, 2> count{rows, static_cast<hsize_t>(channels)};
    const auto lock = hdf5::enter();
    try {
      dataset_->read(start, count, H5T_NATIVE_FLOAT, to);
    } catch (const hdf5::Damage& error) {
      if (dataset_->chunk().empty()) throw Error("{}: /time_data {}", name, error.what());
      return false;
    }
    return true;
  }

  // Reads chunk by chunk, so that only the damaged ones are lost.
  void salvage(hsize_t count, float* to) const {
    const std::vector<hsize_t>& chunk = dataset_->chunk();
    for (hsize_t row = done_, rows = 0; row < done_ + count; row += rows, to += rows * channels) {
      const hsize_t first = row - row % chunk[0];
      const hsize_t end = std::min<hsize_t>(first + chunk[0], *length);
      rows = std::min(end, done_ + count) - row;
      if (read_rows(row, rows, to)) continue;
      std::fill_n(to, rows * channels, 0.0F);
      report_silenced(*this, static_cast<int64_t>(first), static_cast<int64_t>(end),
                      context_.notices);
    }
  }

  IoContext context_;
  std::unique_ptr<hdf5::Dataset> dataset_;
  hsize_t done_ = 0;
};

}  // namespace

std::unique_ptr<Recording> open_acoular(const std::string& path, const IoContext& context) {
  return std::make_unique<AcoularRecording>(path, context);
}

}  // namespace headrace::audio
