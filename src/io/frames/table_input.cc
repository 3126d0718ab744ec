#include "io/frames/table_input.h"

#include <cstring>
#include <filesystem>
#include <numeric>

#include "backend/cpu/cpu_device.h"
#include "base/error.h"
#include "base/names.h"
#include "io/chunks/workers.h"
#include "io/frames/array_sources.h"
#include "io/frames/file_names.h"
#include "io/frames/frame_input.h"
#include "io/frames/frame_sums.h"
#include "io/frames/npy.h"
#include "io/hdf5/input_file.h"
#include "io/zarr/zarr.h"

namespace headrace::frames {
namespace {

// Reads a table's frames a few at a time. Where a job's input would be filled in, this throws.
class TableFrames {
 public:
  TableFrames(std::string name, const IoContext& job, bool takes_colours)
      : name_(std::move(name)),
        job_notices_(job.notices),
        context_{notices_, job.stop, job.threads, job.follows_links},
        takes_colours_(takes_colours) {}

  void open(const std::vector<std::string>& files, const InputOptions& options) {
    try {
      input_ = open_frames(files, options, context_);
    } catch (const Error& error) {
      // Those flags are for the job's input.
      const std::string_view text = error.what();
      const size_t advice = text.find("raw frames need");
      if (advice == std::string_view::npos) throw;
      throw Error("{}a table must state its shape and type, as NPY does", text.substr(0, advice));
    }
    refuse_damage();
  }
  void open(StoredFrames stored) {
    input_.arrangement = stored.arrangement;
    input_.source = unpack(std::move(stored), name_, context_);
  }

  const StreamFormat& format() const { return input_.source->format(); }
  const Arrangement& arrangement() const { return input_.arrangement; }
  std::optional<int64_t> expected_planes() const { return input_.source->expected_frames(); }
  // Those of a picture that are used: red, green and blue, or else the first.
  std::vector<size_t> colours() const {
    const bool is_rgb = format().video && format().video->layout.model == ColourModel::rgb;
    return takes_colours_ && is_rgb ? std::vector<size_t>{2, 0, 1} : std::vector<size_t>{0};
  }
  // Small frames are not worth a thread.
  size_t threads() const {
    return format().frame_bytes() < (1 << 17) ? 1 : usable_threads(context_.threads);
  }

  // The next planes, valid until the next call. None at the end.
  std::vector<const std::byte*> read() {
    constexpr size_t kBatchBytes = size_t{64} << 20;
    const size_t stride = format().frame_stride();
    const size_t capacity = std::clamp<size_t>(kBatchBytes / stride, 1, 16);
    // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would be cleared, and a mapped file needs none
    if (!memory_) memory_ = std::make_unique_for_overwrite<std::byte[]>(capacity * stride);
    batch_.clear();
    while (batch_.size() < capacity && !has_ended_) {
      ReadResult result = input_.source->read({.memory = {&memory_[batch_.size() * stride], stride},
                                               .stride = stride,
                                               .capacity = 1,
                                               .accepts_borrowed = true});
      has_ended_ = result.count == 0;
      if (!has_ended_) batch_.push_back(std::move(result));
    }
    chunks::share_out(batch_.size(), input_.source->format().frame_bytes(),
                      std::min(static_cast<int>(threads()), input_.source->useful_readers()),
                      [&](size_t i) {
                        if (batch_[i].complete) std::exchange(batch_[i].complete, nullptr)();
                      });
    if (batch_.empty()) input_.source->next_format();
    if (context_.stop) throw Error("{}: the job was stopped while this table was read", name_);
    refuse_damage();

    std::vector<const std::byte*> planes;
    for (size_t i = 0; i < batch_.size(); ++i) {
      if (std::ranges::any_of(batch_[i].info, &FrameInfo::is_lost))
        throw Error("{}: has a frame that cannot be read, and a table must be whole", name_);
      const std::byte* borrowed = batch_[i].borrowed.first.get();
      for (const size_t plane : colours()) {
        planes.push_back((borrowed != nullptr ? borrowed : &memory_[i * stride]) +
                         format().plane_offset(plane));
      }
    }
    return planes;
  }

 private:
  void hear(Severity severity, const std::string& text) {
    if (severity == Severity::damage && damage_.empty()) damage_ = text;
    if (severity == Severity::warning) job_notices_.warn(text);
    // The note that only green is used would be untrue, and one with no name seems the input's.
    if (severity == Severity::note && !takes_colours_ && text.starts_with(name_))
      job_notices_.note(text);
  }

  void refuse_damage() const {
    if (damage_.empty()) return;
    // Its last clause may say what a job's input would get in place of the frames.
    const size_t last = damage_.rfind("; ");
    const bool names_stand_in =
        std::min(damage_.find("zeros", last), damage_.find("left out", last)) != std::string::npos;
    throw Error("{}; a table must be whole", names_stand_in ? damage_.substr(0, last) : damage_);
  }

  std::string name_;
  Notices& job_notices_;
  std::string damage_;
  Notices notices_{[this](Severity severity, const std::string& text) { hear(severity, text); }};
  IoContext context_;
  bool takes_colours_;
  FrameInput input_;
  std::unique_ptr<std::byte[]> memory_;  // NOLINT(*-avoid-c-arrays)
  std::vector<ReadResult> batch_;
  bool has_ended_ = false;
};

// The frames of a table that is in memory.
class HeldFrames final : public Source {
 public:
  HeldFrames(std::shared_ptr<const Array> table, const Stack& stack)
      : table_(std::move(table)),
        format_(make_array_format(SampleType::f64, stack.shape)),
        planes_(stack.planes) {}

  const StreamFormat& format() const override { return format_; }
  std::optional<int64_t> expected_frames() const override { return planes_; }

  ReadResult read(const ReadRequest& request) override {
    if (next_ == planes_) return {};
    std::memcpy(request.memory.data(), &table_->values[next_++ * format_.planes.front().samples()],
                format_.frame_bytes());
    return untimed_frames(1);
  }

 private:
  std::shared_ptr<const Array> table_;
  StreamFormat format_;
  int64_t planes_;
  int64_t next_ = 0;
};

// An axis as long as the input has channels is taken for those. Empty: as for an input.
std::string axes_of_table(const std::vector<int64_t>& shape, int channels) {
  const size_t rank = shape.size();
  if (rank < 3) return "";
  const int64_t planes = std::accumulate(shape.begin() + (rank == 3 ? 0 : 1), shape.end() - 2,
                                         int64_t{1}, [](int64_t product, int64_t length) {
                                           return std::min(product, kMaxChannels + 1) *
                                                  std::min(length, kMaxChannels + 1);
                                         });
  if (channels > 1 && planes == channels)
    return rank == 3 ? "CYX" : fmt::format("T{}YX", std::string(rank - 3, 'C'));
  if (channels > 1 && shape.back() == channels) return std::string(rank - 3, 'T') + "YXC";
  return rank == 3 ? "TYX" : "";
}

// NPY and HDF5 hold arrays of any shape. All other files are read as frames.
struct TableFile {
  enum class Kind { npy, hdf5, frames };

  Kind kind = Kind::frames;
  std::vector<int64_t> shape;  // of an array that can be read as frames too
};

TableFile examine_table(const std::string& name, int channels, const IoContext& context) {
  using Kind = TableFile::Kind;
  const DatasetName parts = split_dataset(name);
  if (is_piped_table(name)) return {Kind::npy};
  if (is_url(name) || zarr::is_store(parts.file)) return {};
  ByteInput input(parts.file, context.stop);
  const std::string start(input.peek(kHdf5Signature.size()));
  const std::string extension = extension_of(parts.file);
  return naming(input.name(), [&]() -> TableFile {
    if (start == kHdf5Signature || !parts.dataset.empty() || is_hdf5_extension(extension)) {
      const auto lock = hdf5::enter();
      const hdf5::InputFile file(parts.file, context.follows_links);
      const std::vector<std::string> names = file.find_stack(parts.dataset);
      if (names.size() > 1) return {};
      const std::unique_ptr<hdf5::Dataset> dataset = file.open_dataset(names.front());
      return {Kind::hdf5, dataset->kind() != 0 ? dataset->shape() : std::vector<int64_t>()};
    }
    if (!start.starts_with(kNpySignature) && extension != "npy" && extension != "npz") return {};
    const NpyHeader header =
        read_npy_header([&](std::span<std::byte> to) { return input.read(to); });
    // Fortran order can be streamed only if the first axis counts frames.
    const bool streams = StoredType::find(header.kind, header.item_bytes) &&
                         !(header.is_fortran_order && header.shape.size() > 2 &&
                           axes_of_table(header.shape, channels) != "TYX");
    return {Kind::npy, streams ? header.shape : std::vector<int64_t>()};
  });
}

std::vector<std::string> list_table_files(const std::string& name, const IoContext& context) {
  FileList list = expand_names({name});
  for (const std::string& warning : list.warnings) context.notices.warn(warning);
  return std::move(list.files);
}

Array read_all_planes(TableFrames& frames) {
  const Plane shape = frames.format().planes.front();
  const SampleType type = frames.format().sample_type;
  Array array{.shape = {0, shape.rows, shape.columns}, .precision = real_type_for(type)};
  checked_table_size({frames.expected_planes().value_or(1), shape.rows, shape.columns});
  for (auto planes = frames.read(); !planes.empty(); planes = frames.read()) {
    array.shape[0] += std::ssize(planes);
    checked_table_size(array.shape);
    visit_sample_type(type, [&](auto zero) {
      for (const std::byte* plane : planes) {
        const auto* values = reinterpret_cast<const decltype(zero)*>(plane);
        array.values.insert(array.values.end(), values, values + shape.samples());
      }
    });
  }
  if (array.shape[0] == 1) array.shape.erase(array.shape.begin());
  return array;
}

// How many of the planes in a row make one frame.
int64_t channels_of_table(const TableFrames& frames, const std::string& name, int wanted,
                          bool is_one_file) {
  const int64_t own = frames.arrangement().channels() * std::ssize(frames.colours());
  const bool is_plain_stack =
      is_one_file && !frames.format().video && frames.arrangement().inner == 0;
  // Pages are often labelled wrongly or not at all, so their number decides.
  if (is_plain_stack && frames.expected_planes() == wanted) return wanted;
  if (is_plain_stack && frames.expected_planes() == own) return 1;
  if (own != 1 && own != wanted)
    throw Error("{}: has {} channels, and the input has {}", name, own, wanted);
  return own;
}

// `precision` is that of the stored values.
std::shared_ptr<const Array> average_frames(TableFrames& frames, const std::string& name,
                                            int64_t channels, SampleType precision,
                                            Notices& notices) {
  const Plane shape = frames.format().planes.front();
  auto mean = std::make_shared<Array>(Array{name, {shape.rows, shape.columns}});
  if (channels > 1) mean->shape.insert(mean->shape.begin(), channels);
  naming(name, [&] { return checked_table_size(mean->shape); });
  FrameSums sums(frames.format(), channels);
  for (auto planes = frames.read(); !planes.empty(); planes = frames.read())
    sums.add(planes, frames.threads());
  if (sums.frames() == 0) throw Error("{}: has no frames", name);
  if (sums.frames() == 1) {
    mean->precision = precision;
  } else {
    notices.note(
        fmt::format("{} is a stack of {} frames, and their mean is used", name, sums.frames()));
  }
  mean->values = sums.take_means();
  return mean;
}

// A look-up table of two dimensions may be longer than any frame.
bool can_be_streamed(const std::vector<int64_t>& shape) {
  if (shape.size() < 2 || std::ranges::count(shape, 0) > 0) return false;
  return shape.size() > 2 || (shape[0] <= kMaxArrayRows && shape[1] <= kMaxArraySamples / shape[0]);
}

}  // namespace

bool is_piped_table(const std::string& name) {
  std::error_code ignored;
  return name == kPipeName || std::filesystem::is_other(split_dataset(name).file, ignored);
}

std::vector<std::string> files_of_table(const std::string& name) {
  try {
    return expand_names({name}).files;
  } catch (const Error&) {
    return {name};  // its reader will say what is wrong
  }
}

Array load_table(const std::string& name, const IoContext& context, bool takes_colours) {
  const std::vector<std::string> files = list_table_files(name, context);
  const TableFile first = examine_table(files.front(), 1, context);
  const DatasetName parts = split_dataset(files.front());
  Array array;
  if (files.size() > 1 || first.kind == TableFile::Kind::frames) {
    TableFrames frames(name, context, takes_colours);
    frames.open(files, {});
    array = read_all_planes(frames);
  } else if (first.kind == TableFile::Kind::npy) {
    ByteInput input(parts.file, context.stop);
    array = naming(input.name(), [&] {
      return read_npy_array([&](std::span<std::byte> to) { return input.read(to); });
    });
  } else {
    array = naming(parts.file, [&] {
      return read_hdf5_array(parts.file, parts.dataset, context.follows_links);
    });
  }
  array.name = name;
  return array;
}

std::shared_ptr<const Array> load_mean_frame(const std::string& name, const StreamFormat& input,
                                             std::optional<bool> marks_gaps,
                                             const IoContext& context) {
  const std::vector<std::string> files = list_table_files(name, context);
  const TableFile first = examine_table(files.front(), input.channels, context);
  if (files.size() == 1 && first.kind != TableFile::Kind::frames && !can_be_streamed(first.shape))
    return mean_frame(std::make_shared<Array>(load_table(name, context)), input, context);
  TableFrames frames(name, context, input.channels > 1);
  const std::string axes = axes_of_table(first.shape, input.channels);
  frames.open(files, {.axes = axes, .marks_gaps = marks_gaps.value_or(true)});
  if (!marks_gaps && frames.format().has_gaps && frames.expected_planes() == 1)
    frames.open(files, {.axes = axes});
  return average_frames(frames, name,
                        channels_of_table(frames, name, input.channels, files.size() == 1),
                        real_type_for(frames.format().sample_type), context.notices);
}

std::shared_ptr<const Array> mean_frame(std::shared_ptr<const Array> table,
                                        const StreamFormat& input, const IoContext& context) {
  if (table->shape.size() < 3 || table->values.empty()) return table;
  const Stack stack = naming(table->name, [&] {
    return stack_of(table->shape, {.given = axes_of_table(table->shape, input.channels)});
  });
  TableFrames frames(table->name, context, false);
  frames.open({std::make_unique<HeldFrames>(table, stack), stack.arrangement});
  return average_frames(frames, table->name,
                        channels_of_table(frames, table->name, input.channels, true),
                        table->precision, context.notices);
}

}  // namespace headrace::frames
