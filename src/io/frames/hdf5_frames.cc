#include "io/frames/hdf5_frames.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/hdf5_library.h"

namespace headrace::frames {
namespace {

constexpr std::string_view kCannotRead = "cannot be read as HDF5";
constexpr std::string_view kCannotWrite = "cannot be written";

// The library gives the fill value, and no error, for a part whose file is missing.
void check_virtual_parts(hid_t creation, const std::string& path, Notices& notices) {
  size_t count = 0;
  H5Pget_virtual_count(creation, &count);
  for (size_t i = 0; i < count; ++i) {
    std::array<char, 4096> name{};
    H5Pget_virtual_filename(creation, i, name.data(), name.size());
    const std::filesystem::path part = name.data();
    const std::filesystem::path folder = std::filesystem::path(path).parent_path();
    std::error_code ignored;
    if (part.string().find('%') != std::string::npos || exists(part, ignored) ||
        exists(folder / part, ignored) || exists(folder / part.filename(), ignored))
      continue;
    notices.damage(fmt::format("{}: its part {} is missing, and reads as the fill value", path,
                               part.string()));
  }
}

class Hdf5Source final : public Source {
 public:
  Hdf5Source(std::string path, const InputOptions& options, const IoContext& context)
      : path_(std::move(path)), context_(context), file_(path_, context.follows_links) {
    const auto lock = hdf5::enter();
    const std::string name = options.dataset.empty() ? file_.find_main_dataset() : options.dataset;
    dataset_ = file_.open_dataset(name);
    if (options.dataset.empty())
      context.notices.note(fmt::format("reading the HDF5 dataset {}", name));
    const std::optional<SampleType> type = hdf5::sample_type_of(dataset_);
    if (!type) throw Error("{} does not hold integers of 8 to 32 bits, float32 or float64", name);
    dimensions_ = hdf5::dimensions_of(dataset_);
    stack_ = naming(name, [&] { return stack_of(dimensions_, options.shape); });
    format_ = make_array_format(*type, stack_.shape);
    frame_rank_ = dimensions_.back() == stack_.shape.columns && dimensions_.size() > 1 &&
                          dimensions_.end()[-2] == stack_.shape.rows
                      ? 2
                      : 1;
    prepare_for_chunks(name);
  }

  const StreamFormat& format() const override { return format_; }
  std::optional<int64_t> expected_frames() const override { return stack_.frames; }

  // Where the frames start, if they lie in this file as they would in a raw one.
  std::optional<uint64_t> plain_offset() const {
    const auto lock = hdf5::enter();
    const hdf5::Handle type(H5Dget_type(dataset_), kCannotRead);
    const hdf5::Handle owner(H5Iget_file_id(dataset_), kCannotRead);
    std::string owner_path(path_.size() + 1, '\0');
    H5Fget_name(owner, owner_path.data(), owner_path.size() + 1);
    const haddr_t offset = H5Dget_offset(dataset_);
    const bool is_plain = offset != HADDR_UNDEF && path_ + '\0' == owner_path &&
                          H5Dget_storage_size(dataset_) > 0 &&
                          H5Tequal(type, hdf5::native_type(format_.sample_type)) > 0;
    return is_plain ? std::optional(offset) : std::nullopt;
  }

  int64_t skip(int64_t most) override {
    const int64_t count = std::min(most, stack_.frames - next_);
    next_ += count;
    return count;
  }

  ReadResult read(const ReadRequest& request) override {
    ReadResult result = untimed_frames(std::min<size_t>(request.capacity, stack_.frames - next_));
    for (size_t i = 0; i < result.count; ++i, ++next_) {
      const std::span<std::byte> to = request.frame(i).first(format_.frame_bytes());
      try {
        read_frame(to);
      } catch (const Error& error) {
        std::fill(to.begin(), to.end(), std::byte{0});
        context_.notices.damage(
            fmt::format("{}: frame {} is taken as zeros, as it {}", path_, next_, error.what()));
      }
    }
    return result;
  }

 private:
  // A chunk that spans several frames must stay cached, or it is decoded again for each of them.
  void prepare_for_chunks(const std::string& name) {
    const hdf5::Handle creation(H5Dget_create_plist(dataset_), kCannotRead);
    if (H5Pget_layout(creation) == H5D_VIRTUAL)
      check_virtual_parts(creation, path_, context_.notices);
    if (H5Pget_layout(creation) != H5D_CHUNKED) return;
    for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
      size_t no_values = 0;
      const H5Z_filter_t filter =
          H5Pget_filter2(creation, i, nullptr, &no_values, nullptr, 0, nullptr, nullptr);
      if (H5Zfilter_avail(filter) <= 0) {
        throw Error(
            "{} is compressed with HDF5 filter {}, which is not installed; set HDF5_PLUGIN_PATH to "
            "the folder of its plugin",
            name, filter);
      }
    }
    std::array<hsize_t, H5S_MAX_RANK> chunk{};
    H5Pget_chunk(creation, chunk.size(), chunk.data());
    auto bytes = static_cast<double>(sample_bytes(format_.sample_type));
    for (size_t i = 0; i < dimensions_.size(); ++i) {
      const bool is_in_frame = i + frame_rank_ >= dimensions_.size();
      bytes *= static_cast<double>(is_in_frame ? round_up<hsize_t>(dimensions_[i], chunk.at(i))
                                               : chunk.at(i));
    }
    dataset_ = {};
    dataset_ = file_.open_dataset(name, static_cast<size_t>(std::min(bytes, 0x1p30)));
  }

  void read_frame(std::span<std::byte> to) const {
    std::vector<hsize_t> start(dimensions_.size());
    std::vector<hsize_t> count(dimensions_.begin(), dimensions_.end());
    int64_t rest = next_;
    for (size_t i = dimensions_.size() - frame_rank_; i-- > 0; rest /= dimensions_[i]) {
      start[i] = rest % dimensions_[i];
      count[i] = 1;
    }
    const auto lock = hdf5::enter();
    const hdf5::Handle in_file(H5Dget_space(dataset_), kCannotRead);
    const hdf5::Handle in_memory(
        H5Screate_simple(static_cast<int>(count.size()), count.data(), nullptr), kCannotRead);
    H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, count.data(), nullptr);
    hdf5::check(H5Dread(dataset_, hdf5::native_type(format_.sample_type), in_memory, in_file,
                        H5P_DEFAULT, to.data()),
                "cannot be read");
  }

  std::string path_;
  IoContext context_;
  hdf5::InputFile file_;
  hdf5::Handle dataset_;
  std::vector<int64_t> dimensions_;
  size_t frame_rank_ = 2;
  Stack stack_;
  StreamFormat format_;
  int64_t next_ = 0;
};

class Hdf5Sink final : public Sink {
 public:
  Hdf5Sink(std::unique_ptr<OutputFile> file, std::string name)
      : file_(std::move(file)), name_(std::move(name)) {}

  void begin(const StreamFormat& format) override {
    const auto lock = hdf5::enter();
    extent_ = {0, static_cast<hsize_t>(format.planes.front().rows),
               static_cast<hsize_t>(format.planes.front().columns)};
    const std::array<hsize_t, 3> limit{H5S_UNLIMITED, extent_[1], extent_[2]};
    const std::array<hsize_t, 3> chunk{1, extent_[1], extent_[2]};
    naming(file_->name(), [&] {
      const hdf5::Handle space(H5Screate_simple(3, extent_.data(), limit.data()), kCannotWrite);
      const hdf5::Handle links(H5Pcreate(H5P_LINK_CREATE), kCannotWrite);
      const hdf5::Handle creation(H5Pcreate(H5P_DATASET_CREATE), kCannotWrite);
      H5Pset_create_intermediate_group(links, 1);
      H5Pset_chunk(creation, 3, chunk.data());
      container_ = {H5Fcreate(file_->temporary_path().c_str(), H5F_ACC_TRUNC, H5P_DEFAULT,
                              hdf5::access_without_locks()),
                    kCannotWrite};
      dataset_ = {H5Dcreate2(container_, name_.c_str(), hdf5::native_type(format.sample_type),
                             space, links, creation, H5P_DEFAULT),
                  kCannotWrite};
    });
  }

  void write(const HostBatch& batch) override {
    const auto lock = hdf5::enter();
    std::array<hsize_t, 3> place{extent_[0], 0, 0};
    // The chunks' index is written last.
    constexpr uint64_t kHeaderBytes = 12 << 10;
    const uint64_t chunk_bytes = batch.frame_bytes + 128;
    const size_t count =
        file_->room_for(batch.count, chunk_bytes, kHeaderBytes + extent_[0] * chunk_bytes);
    extent_[0] += count;
    naming(file_->name(), [&] {
      hdf5::check(H5Dset_extent(dataset_, extent_.data()), kCannotWrite);
      for (size_t i = 0; i < count; ++i, ++place[0]) {
        hdf5::check(H5Dwrite_chunk(dataset_, H5P_DEFAULT, 0, place.data(), batch.frame_bytes,
                                   batch.frame(i).data()),
                    kCannotWrite);
      }
    });
  }

  void finish() override {
    const auto lock = hdf5::enter();
    naming(file_->name(),
           [&] { hdf5::check(H5Fflush(container_, H5F_SCOPE_LOCAL), kCannotWrite); });
    dataset_ = {};
    container_ = {};
    file_->commit();
  }

 private:
  std::unique_ptr<OutputFile> file_;
  std::string name_;
  hdf5::Handle container_;
  hdf5::Handle dataset_;
  std::array<hsize_t, 3> extent_{};
};

}  // namespace

std::unique_ptr<Source> open_hdf5(std::unique_ptr<ByteInput> input, const InputOptions& options,
                                  const IoContext& context) {
  auto source = naming(
      input->name(), [&] { return std::make_unique<Hdf5Source>(input->name(), options, context); });
  const std::optional<uint64_t> offset = source->plain_offset();
  if (!offset) return source;
  const InputOptions layout{.shape = source->format().planes.front(),
                            .type = source->format().sample_type,
                            .file_header = *offset};
  return open_raw(std::move(input), layout, source->expected_frames(), context);
}

Array read_hdf5_array(const std::string& path, const std::string& name, bool follows_links) {
  const auto lock = hdf5::enter();
  const hdf5::InputFile file(path, follows_links);
  const hdf5::Handle dataset = file.open_dataset(name.empty() ? file.find_main_dataset() : name);
  const hdf5::Handle type(H5Dget_type(dataset), kCannotRead);
  const bool fits_f32 = H5Tget_size(type) < 4 || hdf5::sample_type_of(dataset) == SampleType::f32;
  Array array{.shape = hdf5::dimensions_of(dataset),
              .precision = fits_f32 ? SampleType::f32 : SampleType::f64};
  array.values.resize(checked_table_size(array.shape));
  hdf5::check(
      H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, array.values.data()),
      "cannot be read as numbers");
  return array;
}

std::unique_ptr<Sink> make_hdf5_sink(std::unique_ptr<OutputFile> file, const std::string& dataset) {
  return std::make_unique<Hdf5Sink>(std::move(file), dataset);
}

}  // namespace headrace::frames
