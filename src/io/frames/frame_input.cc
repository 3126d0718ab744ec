#include "io/frames/frame_input.h"

#include <fcntl.h>

#include <filesystem>

#include "base/arithmetic.h"
#include "base/descriptor.h"
#include "base/error.h"
#include "base/names.h"
#include "base/number_text.h"
#include "io/frames/array_sources.h"
#include "io/frames/frame_output.h"
#include "io/frames/npy.h"
#include "io/media/demuxing/dvd.h"
#include "io/media/muxing/metadata.h"
#include "io/mrc/mrc.h"
#include "io/video_input.h"
#include "io/y4m/header.h"
#include "io/zarr/zarr.h"

namespace headrace::frames {
namespace {

StoredFrames open_as_video(const std::string& name, std::unique_ptr<ByteInput> input,
                           const InputOptions& options, const IoContext& context) {
  auto [source, origin] =
      open_video(name, options.video.value_or(media::VideoRequest()), context, std::move(input));
  if (origin.demuxer != nullptr && media::is_rotated(origin.demuxer->video()))
    context.notices.warn("players show the input turned, but its frames are read as stored");
  const ColourModel model = source->format().video->layout.model;
  if (model != ColourModel::grey && !options.video) {
    context.notices.note(fmt::format("{} is in colour, and its {} is used",
                                     name == kPipeName ? "the input" : name,
                                     model == ColourModel::rgb ? "green" : "luma"));
  }
  return {.source = std::move(source), .origin = origin};
}

// As in "scan.mrc.gz". Archives of maps and of diffraction frames are kept so.
bool is_compressed_array_file(const std::string& name) {
  const std::string outer = extension_of(name);
  const std::string inner = extension_of(with_extension(name, ""));
  return (outer == "gz" || outer == "bz2" || outer == "xz" || outer == "zst") &&
         (mrc::is_extension(inner) || inner == "cbf" || inner == "edf" || inner == "npy");
}

// None unless it is MRC, CBF or EDF.
std::optional<StoredFrames> open_detector_file(std::unique_ptr<ByteInput>& input,
                                               const InputOptions& options,
                                               const IoContext& context) {
  const std::string extension = extension_of(input->name());
  // Raw data could start as they do by chance, and a live pipe may be slow to bring a header.
  const bool goes_by_content = !options.shape;
  const bool is_cbf =
      extension == "cbf" || (goes_by_content && input->peek(kCbfSignature.size()) == kCbfSignature);
  if (is_cbf || extension == "edf" || (goes_by_content && is_edf(*input))) {
    if (!input->size())
      throw Error("{}: CBF and EDF cannot be read from a pipe; name the file", input->name());
    return (is_cbf ? open_cbf : open_edf)(std::move(input), options, context);
  }
  if ((goes_by_content || mrc::is_extension(extension)) && mrc::is_file(*input))
    return mrc::open(std::move(input), options, context);
  return std::nullopt;
}

StoredFrames open_by_content(const std::string& name, InputOptions options,
                             const IoContext& context) {
  if (is_url(name) || is_dvd(name)) return open_as_video(name, nullptr, options, context);
  const DatasetName parts = split_dataset(name);
  if (!parts.dataset.empty()) options.dataset = parts.dataset;
  if (zarr::is_store(parts.file)) {
    context.note_input(false);
    return zarr::open(parts.file, options, context);
  }
  auto input = std::make_unique<ByteInput>(parts.file, context.stop);
  context.note_input(!input->size());
  const std::string start(input->peek(y4m::kSignature.size()));
  const std::string extension = extension_of(parts.file);
  if (start.empty()) throw Error("{}: is empty", input->name());

  const bool has_raw_layout =
      options.file_header + options.frame_header + options.frame_trailer > 0;
  if (is_compressed_array_file(parts.file)) {
    throw Error(
        "{}: is compressed as a whole; unpack it first, or pipe MRC or NPY in, as from zcat", name);
  }
  if (!has_raw_layout) {
    if (start.starts_with(kNpySignature) || extension == "npy")
      return open_npy(std::move(input), options, context);
    const bool is_hdf5 = start.starts_with(kHdf5Signature) || is_hdf5_extension(extension) ||
                         !options.dataset.empty();
    // Raw data could start with TIFF's short signature by chance.
    if (is_hdf5 || extension.starts_with("tif") || extension == "stk" ||
        (is_tiff(start) && !options.shape)) {
      if (!input->size() || name == kPipeName)
        throw Error("{}: TIFF and HDF5 cannot be read from a pipe; name the file", input->name());
      return is_hdf5 ? open_hdf5(std::move(input), options, context)
                     : open_tiff(std::move(input), options, context);
    }
    if (start == y4m::kSignature) return open_as_video(name, std::move(input), options, context);
    if (auto stored = open_detector_file(input, options, context)) return std::move(*stored);
  }
  if (options.shape && options.type)
    return {open_raw(std::move(input), options, std::nullopt, context, FrameNamer(options))};

  constexpr std::string_view kRemedy = "raw frames need --shape ROWSxCOLS and --dtype";
  if (options.shape || options.type || has_raw_layout || extension == "raw" || extension == "bin") {
    throw UsageError("{}: {}", input->name(), kRemedy);
  }
  if (extension == "npz")
    throw Error("{}: is an archive of arrays; save the frames alone, with numpy.save", name);
  try {
    return open_as_video(name, std::move(input), options, context);
  } catch (const Error& error) {
    throw Error("{}; {}", error.what(), kRemedy);
  }
}

FrameInput open_file(const std::string& name, const InputOptions& options,
                     const IoContext& context) {
  StoredFrames stored = open_by_content(name, options, context);
  Arrangement arrangement = stored.arrangement;
  if (!arrangement.doubt.empty()) arrangement.doubt.insert(0, name + ": ");
  if (options.channels > 1) {
    if (!arrangement.is_plain())
      throw UsageError("{}: has channels of its own; leave out --channels", name);
    arrangement = {.outer_names = "C", .outer = {options.channels}};
  }
  FrameInput input{nullptr, arrangement, stored.origin, stored.pixel_size, stored.has_gaps};
  input.source = unpack(std::move(stored), name, context);
  const StreamFormat& format = input.source->format();
  if (options.shape.value_or(format.planes.front()) != format.planes.front() ||
      options.type.value_or(format.sample_type) != format.sample_type) {
    throw UsageError(
        "{}: says that its frames are {}, and --shape or --dtype says otherwise; --out-dtype sets "
        "the output's type",
        name, describe(format));
  }
  return input;
}

// A file may fail to open for want of a right or of descriptors, and then it is not damaged. Its
// reader needs a second descriptor.
bool can_be_opened(const std::string& file) {
  std::array<Descriptor, 2> both;
  for (Descriptor& one : both) one.reset(open(file.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  return both[1].is_open();
}

// Stands in for a file that cannot be read.
class BlankFrames final : public Source {
 public:
  BlankFrames(StreamFormat format, int64_t count) : format_(std::move(format)), count_(count) {}

  const StreamFormat& format() const override { return format_; }
  std::optional<int64_t> expected_frames() const override { return count_; }

  ReadResult read(const ReadRequest& request) override {
    if (count_ == 0) return {};
    --count_;
    std::ranges::fill(request.frame(0).first(format_.frame_bytes()), std::byte{0});
    ReadResult result = losable_frames(1);
    *result.info.front().loss = true;
    return result;
  }

 private:
  StreamFormat format_;
  int64_t count_;
};

// The frames of several files, up to a limit.
class Series final : public Source {
 public:
  Series(std::vector<std::string> files, const InputOptions& options, const IoContext& context)
      : files_(std::move(files)), options_(options), context_(context) {
    if (options.max_frames) *options_.max_frames *= options.channels;
    if (files_.size() > 1) options_.frames_before = 0;
    FrameInput first = open_file(files_.front(), options_, context);
    current_ = std::move(first.source);
    arrangement_ = std::move(first.arrangement);
    if (files_.size() == 1) origin_ = first.origin;
    format_ = current_->format();
    format_.pixel_size = first.pixel_size;
    format_.has_gaps = options_.marks_gaps = first.has_gaps;
    if (!format_.video) format_.rate = options.rate.value_or(format_.rate);
    format_.channels = arrangement_.channels();
    // With --channels, a frame's channels may be in several files.
    file_channels_ = format_.channels / options.channels;
    has_a_file_a_frame_ = current_->expected_frames() == file_channels_;
    if (options.max_frames && !format_.video) left_ = *options.max_frames * format_.channels;
    options_.is_shape_proven = true;
    if (const auto frames = count_frames()) expected_frames_ = std::min(left_, *frames);
    if (files_.size() > 1 && arrangement_.frame_axis == 0) arrangement_.frame_axis = 'T';
  }

  const Arrangement& arrangement() const { return arrangement_; }
  const media::Origin& origin() const { return origin_; }

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override {
    // A batch of small frames holds many files open.
    constexpr size_t kLargeFrameBytes = 4 << 20;
    if (files_.size() == 1) return current_->useful_readers();
    return format_.frame_bytes() < kLargeFrameBytes ? 8 : 16;
  }
  std::optional<int64_t> expected_frames() const override { return expected_frames_; }

  ReadResult read(const ReadRequest& whole_request) override {
    ReadRequest request = whole_request;
    request.capacity = std::min<uint64_t>(request.capacity, left_);
    ReadResult result;
    if (request.capacity > 0 && !has_failed_)
      result = files_.size() == 1 ? read_file(request) : read_across_files(request);
    left_ -= static_cast<int64_t>(result.count);
    // One stream of frames is wanted, whatever a video's clock does.
    result.discontinuity = false;
    if (format_.rate.numerator > 0 && (!format_.video || files_.size() > 1)) {
      int64_t number = given_ - static_cast<int64_t>(result.count);
      for (FrameInfo& info : result.info)
        set_even_times({&info, 1}, number++ / format_.channels, format_.rate);
    }
    return result;
  }

  bool next_format() override {
    if (has_failed_) context_.ending->throw_if_failed();
    attempt(given_, [&] {
      if (current_->next_format() && left_ > 0) refuse_change(current_->format(), files_[index_]);
    });
    if (const int64_t spare = given_ % format_.channels; spare != 0 && !context_.stop) {
      context_.notices.damage(
          fmt::format("{}: the last frame has {} of its {} channels, so frame {}{} is left out",
                      files_[index_], spare, format_.channels, given_ / format_.channels,
                      files_.size() > 1 ? " of the series" : ""));
    }
    return false;
  }
  void confirm_frames() const override {
    attempt(given_, [&] { current_->confirm_frames(); });
  }
  void narrow(Time start, Time end) override {
    if (origin_.demuxer != nullptr) current_->narrow(start, end);
  }

  int64_t skip(int64_t most) override {
    const int64_t count = current_->skip(std::min(most, left_));
    left_ -= count;
    given_ += count;
    return count;
  }

 private:
  // A failure after the first frames stops the job as a full disk does, so that its outputs are
  // closed and kept before it fails. `given` came before the work. False if it failed.
  template <class Work>
  bool attempt(int64_t given, const Work& work, size_t zeroed = 0) const {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (format_.video && files_.size() == 1) throw;
      const Error placed(
          "{}; reading stopped at frame {}{}{}", error.what(), given / format_.channels,
          files_.size() > 1 ? " of the series" : "",
          zeroed > 0 ? fmt::format(", and zeros stand for {} from there",
                                   counted(divide_up<size_t>(zeroed, format_.channels), "frame"))
                     : "");
      const bool is_jobs_input = options_.video && context_.ending != nullptr;
      if (given == 0 || !is_jobs_input) throw Error(placed);
      context_.ending->meet_unreadable_input(placed.what());
      has_failed_ = true;
      return false;
    }
  }

  // The next frames of the current file. Those that fail in `complete` already have their places.
  ReadResult read_file(const ReadRequest& request) {
    ReadResult result;
    attempt(given_, [&] { result = current_->read(request); });
    const int64_t first = std::exchange(given_, given_ + static_cast<int64_t>(result.count));
    if (!result.complete || result.borrowed.first || format_.video) return result;
    const auto loss = std::make_shared<bool>();
    std::vector losses{loss};
    for (FrameInfo& info : result.info) {
      if (info.loss) losses.push_back(info.loss);
      if (!info.loss) info.loss = loss;
    }
    result.complete = [this, fetch = std::move(result.complete), losses = std::move(losses),
                       request, first, count = result.count] {
      if (attempt(first, fetch, count)) return;
      for (size_t i = 0; i < count; ++i)
        std::ranges::fill(request.frame(i).first(format_.frame_bytes()), std::byte{0});
      for (const std::shared_ptr<bool>& one : losses) *one = true;
    };
    return result;
  }

  // Files of one frame come in thousands, and are not all opened. Stacks are few, and differ.
  std::optional<int64_t> count_frames() const {
    if (has_a_file_a_frame_) return files_.size() * file_channels_;
    std::optional<int64_t> total = current_->expected_frames();
    // Damage is told of when its file is reached.
    Notices unheard([](Severity /*severity*/, const std::string& /*text*/) {});
    const IoContext quiet = context_.reporting_to(unheard);
    for (const std::string& file : std::span(files_).subspan(1)) {
      std::error_code ignored;
      if (!total || std::filesystem::is_other(file, ignored) || file == kPipeName || is_url(file))
        return std::nullopt;
      const std::optional<int64_t> more = open_later_file(file, *total, quiet)->expected_frames();
      total = more ? std::optional(*total + *more) : std::nullopt;
    }
    return total;
  }

  // The first file has shown that the options fit, so one that fails now is damaged.
  std::shared_ptr<Source> open_later_file(const std::string& file, int64_t given,
                                          const IoContext& context) const {
    InputOptions options = options_;
    options.frames_before = given / file_channels_;
    FrameInput input;
    try {
      input = open_file(file, options, context);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      if (!can_be_opened(split_dataset(file).file)) throw;
      const std::string place = fmt::format("frame {} of the series", given / format_.channels);
      context.notices.damage(
          has_a_file_a_frame_
              ? fmt::format("{}; {} is taken as zeros", error.what(), place)
              : fmt::format("{}; its frames are left out, at {}", error.what(), place));
      return std::make_unique<BlankFrames>(format_, has_a_file_a_frame_ ? file_channels_ : 0);
    }
    StreamFormat format = input.source->format();
    format.channels = input.arrangement.channels();
    if (describe(format) != describe(format_) || format.planes != format_.planes ||
        input.arrangement.outer != arrangement_.outer)
      refuse_change(format, file);
    return input.source;
  }

  [[noreturn]] void refuse_change(const StreamFormat& format, const std::string& file) const {
    throw Error("{}: has frames of {}, and those before are {}; all frames must be alike", file,
                describe(format), describe(format_));
  }

  ReadResult read_across_files(ReadRequest request) {
    request.accepts_borrowed = false;
    request.device = nullptr;
    ReadResult result;
    std::vector<std::pair<std::shared_ptr<Source>, std::function<void()>>> parts;
    // Each file stays open until its part is completed, and several readers may hold a batch.
    constexpr size_t kMaxOpenFiles = 16;
    while (request.capacity > 0 && parts.size() < kMaxOpenFiles && !context_.stop) {
      ReadResult part = read_file(request);
      bool goes_on = part.count > 0;
      if (!goes_on && !has_failed_) attempt(given_, [&] { goes_on = open_next(); });
      if (!goes_on) break;
      if (part.count > 0 && part.complete) parts.emplace_back(current_, std::move(part.complete));
      result.count += part.count;
      for (const FrameInfo& info : part.info) result.info.push_back({.loss = info.loss});
      request.capacity -= part.count;
      request.memory = request.memory.subspan(part.count * request.stride);
    }
    result.complete = [parts = std::move(parts)] {
      for (const auto& part : parts) part.second();
    };
    return result;
  }

  bool open_next() {
    if (index_ + 1 == files_.size()) return false;
    if (current_->next_format()) refuse_change(current_->format(), files_[index_]);
    // A file that was cut off within a frame must not shift the channels of the next.
    const int64_t spare = given_ % file_channels_;
    current_ = spare != 0 ? std::make_shared<BlankFrames>(format_, file_channels_ - spare)
                          : open_later_file(files_[++index_], given_, context_);
    return true;
  }

  std::vector<std::string> files_;
  InputOptions options_;
  IoContext context_;
  size_t index_ = 0;
  std::shared_ptr<Source> current_;
  StreamFormat format_;
  Arrangement arrangement_;
  media::Origin origin_;
  int64_t file_channels_ = 1;
  bool has_a_file_a_frame_ = false;
  int64_t left_ = INT64_MAX;
  int64_t given_ = 0;
  std::optional<int64_t> expected_frames_;
  mutable std::atomic<bool> has_failed_ = false;
};

}  // namespace

bool is_detector_file(const std::string& name) {
  const std::string extension = extension_of(name);
  if (extension == "cbf" || extension == "edf") return true;
  if (!mrc::is_extension(extension)) return false;
  if (!is_plain_file(name) || !can_be_opened(name)) return extension.starts_with("mrc");
  const StopFlag never = false;
  ByteInput input(name, never);
  return mrc::is_file(input);
}

bool holds_arrays(const std::string& name) {
  const FileKind kind = kind_of_output({name});
  if (kind == FileKind::npy || kind == FileKind::tiff || kind == FileKind::hdf5 ||
      kind == FileKind::zarr2 || kind == FileKind::zarr3)
    return true;
  return !is_url(name) &&
         (is_detector_file(name) || is_compressed_array_file(name) || zarr::is_store(name));
}

FrameInput open_frames(const std::vector<std::string>& files, const InputOptions& options,
                       const IoContext& context) {
  auto series = std::make_unique<Series>(files, options, context);
  FrameInput input{nullptr, series->arrangement(), series->origin()};
  input.source = std::move(series);
  return input;
}

}  // namespace headrace::frames
