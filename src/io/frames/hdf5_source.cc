#include "io/frames/array_sources.h"

#include <algorithm>

#include "base/error.h"
#include "io/chunks/plane_reader.h"
#include "io/chunks/workers.h"
#include "io/hdf5/detector.h"

namespace headrace::frames {
namespace {

// The damage that `read` meets, if any.
std::string trouble_in(const std::string& path, const std::function<void()>& read) {
  return naming(path, [&]() -> std::string {
    try {
      read();
    } catch (const hdf5::Damage& error) {
      return error.what();
    }
    return "";
  });
}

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
    reader_ = reader_for(current_);
    is_parallel_ = reader_ || is_read_by_chunk(*current_);
  }

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return is_parallel_ ? 16 : 1; }
  std::optional<int64_t> expected_frames() const override { return planes_; }

  const Arrangement& arrangement() const { return arrangement_; }
  char wide_kind() const { return type_.wide_kind; }
  hdf5::Detector find_detector() const { return {file_, name_, *current_}; }
  // Where the planes start, if they lie in this file as they would in a raw one.
  std::optional<uint64_t> plain_offset() const {
    return parts_.size() == 1 && current_->file() == path_ && !current_->is_cut_off()
               ? current_->plain_offset(memory_type_)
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
      reader_.reset();
    }
    const Part& part = parts_[index_];
    const int64_t first = next_ - part_start_;
    const bool is_held = first < part.held;
    const size_t count =
        std::min<size_t>(request.capacity, (is_held ? part.held : part.planes) - first);
    ReadResult result = losable_frames(count);
    const int64_t number = std::exchange(next_, next_ + static_cast<int64_t>(count));
    if (!is_held) {
      for (size_t i = 0; i < count; ++i) {
        std::ranges::fill(request.frame(i).first(format_.frame_bytes()), std::byte{0});
        *result.info[i].loss = true;
      }
      return result;
    }
    if (!current_) {
      current_ = naming(path_, [&] { return file_.open_dataset(part.name); });
      reader_ = reader_for(current_);
    }
    const auto report = [this, number, info = result.info, holder = holder_of(*current_)](
                            size_t index, const std::string& reason) {
      *info[index].loss = true;
      context_.notices.damage(fmt::format("{}: frame {}{} is filled in, as it {}", path_,
                                          frame_of(number + static_cast<int64_t>(index)), holder,
                                          reason));
    };
    if (reader_) {
      result.complete = reader_->read(first, count, request, report);
      return result;
    }
    // The library's cache of chunks that span frames serves only readers that go in order.
    const int threads = is_parallel_ ? context_.threads : 1;
    result.complete = [this, dataset = current_, request, first, count, threads, report] {
      chunks::share_out(count, format_.frame_bytes(), threads, [&](size_t i) {
        const Box box = box_of(*dataset, first + i);
        const std::string trouble = trouble_in(path_, [&] {
          dataset->read(box.start, box.count, memory_type_, request.frame(i).data());
        });
        if (!trouble.empty()) report(i, trouble);
      });
    };
    if (!is_parallel_) std::exchange(result.complete, nullptr)();
    return result;
  }

 private:
  struct Part {
    std::string name;
    int64_t planes = 0;
    int64_t first = 0;  // the number of its first frame, if it states one
    int64_t held = 0;   // the planes after these are lost
    std::string loss;   // why
  };

  int64_t frame_of(int64_t plane) const { return plane / arrangement_.outer_channels(); }

  std::string holder_of(const hdf5::Dataset& dataset) const {
    return dataset.file() == path_ ? "" : fmt::format(", in {},", dataset.file());
  }

  // A detector fills each part but the last, and may link to more than it has needed.
  void count_planes() {
    std::string last_loss;
    for (; parts_.back().planes == 0; parts_.pop_back()) last_loss = parts_.back().loss;
    int64_t full = 0;
    for (int64_t i = 0; i < std::ssize(parts_); ++i)
      full = std::max({full, parts_[i].planes, i > 0 ? parts_[i].first / i : 0});
    int64_t stated = 0;
    for (Part& part : parts_) {
      if (part.planes == 0) part.planes = full;
      stated = planes_ + part.planes;
      if (part.held < part.planes && &part == &parts_.back()) {
        if (planes_ + part.held == 0) throw Error("{}, and holds no whole frame", part.loss);
        context_.notices.damage(fmt::format("{}: {}: it lacks frame {} and those after it, of {}",
                                            path_, part.loss, frame_of(planes_ + part.held),
                                            frame_of(stated)));
        part.planes = part.held;
      } else if (part.held < part.planes) {
        context_.notices.damage(fmt::format("{}: {}; frames {} to {} are zeros", path_, part.loss,
                                            frame_of(planes_ + part.held), frame_of(stated - 1)));
      } else if (!part.loss.empty()) {
        context_.notices.damage(fmt::format("{}: {} after its last frame", path_, part.loss));
      }
      planes_ += part.planes;
    }
    if (!last_loss.empty() && stated < file_.stated_frames().value_or(INT64_MAX)) {
      context_.notices.damage(fmt::format("{}: {}; the stack ends before it, and lacks frame {}",
                                          path_, last_loss, frame_of(stated)));
    }
    if (file_.is_cut_off() && current_->file() != path_)
      context_.notices.damage(fmt::format("{}: is cut off, and may have had more parts", path_));
  }

  // Leaves out the frames that the end of the file took with it. Any before are found when read.
  void allow_for_cut(const hdf5::Dataset& dataset, Part& part) const {
    constexpr int64_t kMaxSearched = 1 << 22;
    part.loss = dataset.file() == path_ ? "is cut off" : dataset.file() + " is cut off";
    for (; part.held > std::max<int64_t>(part.planes - kMaxSearched, 0); --part.held) {
      const Box box = box_of(dataset, part.held - 1);
      if (context_.stop || dataset.holds(box.start, box.count)) break;
    }
    part.held -= part.held % arrangement_.outer_channels();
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
    const StreamFormat format = make_array_format(type->type, stack.shape);
    if (current_) {
      naming(name, [&] { require_same_arrays(format_, format); });
    } else {
      name_ = name;
      current_ = dataset;
      format_ = format;
      type_ = *type;
      arrangement_ = stack.arrangement;
      const auto lock = hdf5::enter();
      memory_type_ = type_.wide_kind == 0     ? hdf5::native_type(type_.type)
                     : type_.wide_kind == 'i' ? H5T_NATIVE_INT64
                                              : H5T_NATIVE_UINT64;
    }
    const int64_t first = hdf5::number_attribute(dataset->id(), "image_nr_low") - 1;
    parts_.push_back({name, stack.planes, first, stack.planes});
    if (dataset->is_cut_off()) allow_for_cut(*dataset, parts_.back());
  }

  // Null where the library must read it, or does that as well.
  std::shared_ptr<chunks::PlaneReader> reader_for(
      const std::shared_ptr<hdf5::Dataset>& dataset) const {
    if (!dataset->has_direct_chunks(memory_type_)) return nullptr;
    chunks::Grid grid{dataset->shape(),
                      {dataset->chunk().begin(), dataset->chunk().end()},
                      sample_bytes(format_.sample_type),
                      format_.planes.front().samples()};
    if (!grid.excess().empty() || (grid.spans_planes() && !dataset->is_compressed()))
      return nullptr;
    const auto load = [this, dataset](std::span<const int64_t> start, chunks::Space to) {
      return trouble_in(path_, [&] {
        dataset->read_chunk(std::vector<hsize_t>(start.begin(), start.end()), memory_type_,
                            to.data());
      });
    };
    return std::make_shared<chunks::PlaneReader>(std::move(grid), load, context_.threads);
  }

  // As a virtual dataset is that joins a detector's files.
  bool is_read_by_chunk(const hdf5::Dataset& dataset) const {
    const Box box = box_of(dataset, 0);
    return dataset.is_direct_chunk(box.start, box.count, memory_type_);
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

  std::string path_;
  IoContext context_;
  hdf5::InputFile file_;
  std::string name_;  // of the first dataset that could be opened
  std::vector<Part> parts_;
  StreamFormat format_;
  StoredType type_;
  hid_t memory_type_ = -1;
  Arrangement arrangement_;
  bool is_parallel_ = false;  // many threads can read it at once
  int64_t planes_ = 0;
  int64_t next_ = 0;
  size_t index_ = 0;
  int64_t part_start_ = 0;
  std::shared_ptr<hdf5::Dataset> current_;
  std::shared_ptr<chunks::PlaneReader> reader_;  // of that, if it has one
};

// Gives the pixels that a detector's mask rejects the value of a gap.
ConvertFrame gap_marker(std::vector<hdf5::PixelRun> runs, SampleType type) {
  return [runs = std::move(runs), type](std::span<std::byte> frame, Plane /*shape*/) {
    visit_sample_type(type, [&]<class Sample>(Sample) {
      auto* values = reinterpret_cast<Sample*>(frame.data());
      for (const auto& run : runs) std::fill_n(values + run.first, run.count, gap_value<Sample>());
    });
  };
}

}  // namespace

StoredFrames open_hdf5(std::unique_ptr<ByteInput> input, const InputOptions& options,
                       const IoContext& context) {
  const std::string name = input->name();
  auto source = naming(name, [&] { return std::make_unique<Hdf5Source>(name, options, context); });
  StoredFrames stored{.arrangement = source->arrangement(), .wide_kind = source->wide_kind()};
  std::optional<std::vector<hdf5::PixelRun>> gaps;
  naming(name, [&] {
    const hdf5::Detector detector = source->find_detector();
    stored.pixel_size = detector.pixel_size();
    if (options.marks_gaps && stored.arrangement.inner == 0)
      gaps = detector.find_gaps(source->format().planes.front(), name, context.notices);
  });
  stored.has_gaps = gaps.has_value();
  if (const std::optional<uint64_t> offset = source->plain_offset()) {
    const InputOptions layout{.shape = source->format().planes.front(),
                              .type = source->format().sample_type,
                              .file_header = *offset};
    stored.source = open_raw(std::move(input), layout, source->expected_frames(), context);
  } else {
    stored.source = std::move(source);
  }
  if (gaps && !gaps->empty()) {
    // Integers of 64 bits must be float64 before they can be NaN.
    StoredFrames planes{.source = std::move(stored.source),
                        .wide_kind = std::exchange(stored.wide_kind, 0)};
    const ConvertFrame mark = gap_marker(std::move(*gaps), planes.source->format().sample_type);
    stored.source = convert_frames(unpack(std::move(planes), name, context), mark);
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
