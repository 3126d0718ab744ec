#include "io/frames/array_sources.h"

#include <algorithm>

#include "base/error.h"
#include "io/hdf5/input_file.h"

namespace headrace::frames {
namespace {

// The planes of one dataset, or of the numbered parts of a detector's master file.
class Hdf5Source final : public Source {
 public:
  Hdf5Source(std::string path, const InputOptions& options, const IoContext& context)
      : path_(std::move(path)), context_(context), file_(path_, context.follows_links) {
    const std::vector<std::string> names = file_.find_stack(options.dataset);
    if (names.front() != options.dataset) {
      context.notices.note(fmt::format("reading the HDF5 dataset {}{}", names.front(),
                                       names.size() > 1 ? " up to " + names.back() : ""));
    }
    for (const std::string& name : names) add_part(name, options, names.size() > 1);
    if (!current_) throw Error("none of its parts, {} and on, can be read", names.front());
    count_planes();
  }

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return is_compressed_ ? 16 : 1; }
  std::optional<int64_t> expected_frames() const override { return planes_; }

  const Arrangement& arrangement() const { return arrangement_; }
  char wide_kind() const { return type_.wide_kind; }
  // Where the planes start, if they lie in this file as they would in a raw one.
  std::optional<uint64_t> plain_offset() const {
    return parts_.size() == 1 && current_->file() == path_ ? current_->plain_offset(memory_type_)
                                                           : std::nullopt;
  }

  int64_t skip(int64_t most) override {
    const int64_t count = std::min(most, planes_ - next_);
    next_ += count;
    return count;
  }

  ReadResult read(const ReadRequest& request) override {
    if (next_ == planes_) return {};
    while (next_ >= part_start_ + parts_[index_].planes) {
      part_start_ += parts_[index_++].planes;
      current_.reset();
    }
    const Part& part = parts_[index_];
    if (!current_ && part.loss.empty())
      current_ = naming(path_, [&] { return file_.open_dataset(part.name); });
    const int64_t first = next_ - part_start_;
    ReadResult result = untimed_frames(std::min<size_t>(request.capacity, part.planes - first));
    result.complete = [this, dataset = part.loss.empty() ? current_ : nullptr, request, first,
                       number = next_, count = static_cast<int64_t>(result.count)] {
      for (int64_t i = 0; i < count; ++i)
        read_plane(dataset.get(), first + i, number + i,
                   request.frame(i).first(format_.frame_bytes()));
    };
    next_ += static_cast<int64_t>(result.count);
    // The library's cache of chunks that span frames serves only readers that go in order.
    if (!is_compressed_) std::exchange(result.complete, nullptr)();
    return result;
  }

 private:
  struct Part {
    std::string name;
    int64_t planes = 0;
    int64_t first = 0;  // the number of its first frame, if it states one
    std::string loss;   // why it is missing
  };

  // A detector fills each part but the last, and may link to more than it has needed.
  void count_planes() {
    std::string last_loss;
    for (; !parts_.back().loss.empty(); parts_.pop_back()) last_loss = parts_.back().loss;
    int64_t full = 0;
    for (int64_t i = 0; i < std::ssize(parts_); ++i)
      full = std::max({full, parts_[i].planes, i > 0 ? parts_[i].first / i : 0});
    for (Part& part : parts_) {
      if (!part.loss.empty()) {
        context_.notices.damage(fmt::format("{}: {}; its frames are zeros", path_, part.loss));
        part.planes = full;
      }
      planes_ += part.planes;
    }
    if (!last_loss.empty() && planes_ < file_.stated_frames().value_or(INT64_MAX))
      context_.notices.damage(fmt::format("{}: {}; the stack ends before it", path_, last_loss));
  }

  void add_part(const std::string& name, const InputOptions& options, bool is_one_of_many) {
    std::shared_ptr<hdf5::Dataset> dataset;
    try {
      dataset = file_.open_dataset(name);
    } catch (const hdf5::Damage& error) {
      if (!is_one_of_many) throw;
      parts_.push_back({.name = name, .loss = error.what()});
      return;
    }
    if (is_one_of_many && std::ranges::count(dataset->extent(), 0) > 0) return;
    const char kind = dataset->kind();
    const size_t bytes = dataset->value_bytes();
    // The library widens float16.
    const auto type = StoredType::find(kind, kind == 'f' ? std::max<size_t>(bytes, 4) : bytes);
    if (!type) throw Error("{} does not hold integers of 8 to 64 bits, float32 or float64", name);
    const Stack stack = naming(name, [&] {
      dataset->require_filters();
      return stack_of(dataset->shape(), {.given = is_one_of_many ? "TYX" : options.axes,
                                         .shape = options.shape,
                                         .holds_bytes = type->type == SampleType::u8});
    });
    parts_.push_back(
        {name, stack.planes, hdf5::number_attribute(dataset->id(), "image_nr_low") - 1});
    const StreamFormat format = make_array_format(type->type, stack.shape);
    if (current_) return naming(name, [&] { require_same_arrays(format_, format); });

    current_ = dataset;
    format_ = format;
    type_ = *type;
    arrangement_ = stack.arrangement;
    const auto lock = hdf5::enter();
    memory_type_ = type_.wide_kind == 0     ? hdf5::native_type(type_.type)
                   : type_.wide_kind == 'i' ? H5T_NATIVE_INT64
                                            : H5T_NATIVE_UINT64;
    is_compressed_ = dataset->decodes_in_parallel(box_of(*dataset, 0).count);
  }

  struct Box {
    std::vector<hsize_t> start;
    std::vector<hsize_t> count;
  };

  Box box_of(const hdf5::Dataset& dataset, hsize_t plane) const {
    Box box{std::vector<hsize_t>(dataset.extent().size()), dataset.extent()};
    size_t values = 1;
    for (size_t i = box.count.size(); i-- > 0;) {
      if (values < format_.planes.front().samples()) {
        values *= box.count[i];
        continue;
      }
      box.start[i] = plane % box.count[i];
      plane /= std::exchange(box.count[i], 1);
    }
    return box;
  }

  void read_plane(const hdf5::Dataset* dataset, int64_t plane, int64_t number,
                  std::span<std::byte> to) const {
    if (dataset == nullptr) return std::fill(to.begin(), to.end(), std::byte{0});
    const Box box = box_of(*dataset, plane);
    naming(path_, [&] {
      try {
        dataset->read(box.start, box.count, memory_type_, to.data());
      } catch (const hdf5::Damage& error) {
        context_.notices.damage(fmt::format("{}: frame {} is filled in, as it {}", path_,
                                            number / arrangement_.outer_channels(), error.what()));
      }
    });
  }

  std::string path_;
  IoContext context_;
  hdf5::InputFile file_;
  std::vector<Part> parts_;
  StreamFormat format_;
  StoredType type_;
  hid_t memory_type_ = -1;
  Arrangement arrangement_;
  bool is_compressed_ = false;  // in chunks that many threads can decode
  int64_t planes_ = 0;
  int64_t next_ = 0;
  size_t index_ = 0;
  int64_t part_start_ = 0;
  std::shared_ptr<hdf5::Dataset> current_;
};

}  // namespace

StoredFrames open_hdf5(std::unique_ptr<ByteInput> input, const InputOptions& options,
                       const IoContext& context) {
  auto source = naming(
      input->name(), [&] { return std::make_unique<Hdf5Source>(input->name(), options, context); });
  StoredFrames stored{.arrangement = source->arrangement(), .wide_kind = source->wide_kind()};
  if (const std::optional<uint64_t> offset = source->plain_offset()) {
    const InputOptions layout{.shape = source->format().planes.front(),
                              .type = source->format().sample_type,
                              .file_header = *offset};
    stored.source = open_raw(std::move(input), layout, source->expected_frames(), context);
  } else {
    stored.source = std::move(source);
  }
  return stored;
}

Array read_hdf5_array(const std::string& path, const std::string& name, bool follows_links) {
  const auto lock = hdf5::enter();
  const hdf5::InputFile file(path, follows_links);
  const std::vector<std::string> names = file.find_stack(name);
  if (names.size() > 1)
    throw Error("is a stack in {} parts; name one, as in FILE:{}", names.size(), names.front());
  const std::unique_ptr<hdf5::Dataset> dataset = file.open_dataset(names.front());
  const size_t bytes = dataset->value_bytes();
  const bool fits_f32 = bytes < 4 || (dataset->kind() == 'f' && bytes == 4);
  Array array{.shape = dataset->shape(), .precision = fits_f32 ? SampleType::f32 : SampleType::f64};
  array.values.resize(checked_table_size(array.shape));
  dataset->read(std::vector<hsize_t>(array.shape.size()), dataset->extent(), H5T_NATIVE_DOUBLE,
                array.values.data());
  return array;
}

}  // namespace headrace::frames
