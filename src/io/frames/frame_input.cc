#include "io/frames/frame_input.h"

#include <filesystem>

#include "base/error.h"
#include "io/frames/file_names.h"
#include "io/frames/hdf5_frames.h"
#include "io/frames/npy.h"
#include "io/frames/npy_source.h"
#include "io/frames/tiff.h"
#include "io/media/metadata.h"
#include "io/names.h"
#include "io/video_input.h"
#include "io/y4m/header.h"

namespace headrace::frames {
namespace {

std::unique_ptr<Source> open_as_video(const std::string& name, std::unique_ptr<ByteInput> input,
                                      const IoContext& context) {
  auto [source, origin] = open_video(name, std::move(input), {.follows_aspect = false}, context);
  if (origin.demuxer != nullptr && media::is_rotated(origin.demuxer->video()))
    context.notices.warn("players show the input turned, but its frames are read as stored");
  const ColourModel model = source->format().video->layout.model;
  if (model != ColourModel::grey) {
    context.notices.note(fmt::format("the input is in colour, and its {} is used",
                                     model == ColourModel::rgb ? "green" : "luma"));
  }
  return std::move(source);
}

std::unique_ptr<Source> open_by_content(const std::string& name, InputOptions options,
                                        const IoContext& context) {
  if (is_url(name)) return open_as_video(name, nullptr, context);
  const DatasetName parts = split_dataset(name);
  if (!parts.dataset.empty()) options.dataset = parts.dataset;
  auto input = std::make_unique<ByteInput>(parts.file, context.stop);
  context.note_input(!input->size());
  const std::string start(input->peek(y4m::kSignature.size()));
  const std::string extension = extension_of(parts.file);
  if (start.empty()) throw Error("{}: is empty", input->name());

  const bool has_raw_layout =
      options.file_header + options.frame_header + options.frame_trailer > 0;
  if (!has_raw_layout) {
    if (start.starts_with(kNpySignature) || extension == "npy")
      return open_npy(std::move(input), options, context);
    const bool is_hdf5 = start.starts_with(kHdf5Signature) || is_hdf5_extension(extension) ||
                         !options.dataset.empty();
    // Raw data could start with TIFF's short signature by chance.
    if (is_hdf5 || extension.starts_with("tif") || (is_tiff(start) && !options.shape)) {
      if (!input->size() || name == kPipeName)
        throw Error("{}: TIFF and HDF5 cannot be read from a pipe; name the file", input->name());
      return is_hdf5 ? open_hdf5(std::move(input), options, context)
                     : open_tiff(std::move(input), context);
    }
    if (start == y4m::kSignature) return open_as_video(name, std::move(input), context);
  }
  if (options.shape && options.type)
    return open_raw(std::move(input), options, std::nullopt, context);

  constexpr std::string_view kRemedy = "raw frames need --shape ROWSxCOLS and --dtype";
  if (options.shape || options.type || has_raw_layout || extension == "raw" || extension == "bin") {
    throw UsageError("{}: {}", input->name(), kRemedy);
  }
  if (extension == "npz")
    throw Error("{}: is an archive of arrays; save the frames alone, with numpy.save", name);
  try {
    return open_as_video(name, std::move(input), context);
  } catch (const Error& error) {
    throw Error("{}; {}", error.what(), kRemedy);
  }
}

std::unique_ptr<Source> open_file(const std::string& name, const InputOptions& options,
                                  const IoContext& context) {
  std::unique_ptr<Source> source = open_by_content(name, options, context);
  const StreamFormat& format = source->format();
  if (options.shape.value_or(format.planes.front()) != format.planes.front() ||
      options.type.value_or(format.sample_type) != format.sample_type) {
    throw UsageError(
        "{}: says that its frames are {}, and --shape or --dtype says otherwise; --out-dtype sets "
        "the output's type",
        name, describe(format));
  }
  return source;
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
    return untimed_frames(1);
  }

 private:
  StreamFormat format_;
  int64_t count_;
};

// The frames of several files, up to a limit.
class Series final : public Source {
 public:
  Series(std::vector<std::string> files, const InputOptions& options, const IoContext& context)
      : files_(std::move(files)),
        options_(options),
        context_(context),
        current_(open_file(files_.front(), options, context)),
        format_(current_->format()),
        has_a_file_a_frame_(current_->expected_frames() == 1),
        left_(options.most_frames.value_or(INT64_MAX)) {
    options_.is_shape_proven = true;
    if (const auto frames = count_frames()) expected_frames_ = std::min(left_, *frames);
  }

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return files_.size() > 1 ? 8 : current_->useful_readers(); }
  std::optional<int64_t> expected_frames() const override { return expected_frames_; }

  ReadResult read(const ReadRequest& whole_request) override {
    ReadRequest request = whole_request;
    request.capacity = std::min<uint64_t>(request.capacity, left_);
    ReadResult result;
    if (request.capacity > 0)
      result = files_.size() == 1 ? current_->read(request) : read_across_files(request);
    left_ -= static_cast<int64_t>(result.count);
    // One stream of frames is wanted, whatever a video's clock does.
    result.discontinuity = false;
    return result;
  }

  bool next_format() override {
    if (current_->next_format() && left_ > 0) refuse_change();
    return false;
  }
  void confirm_frames() const override { current_->confirm_frames(); }

  int64_t skip(int64_t most) override {
    const int64_t count = current_->skip(std::min(most, left_));
    left_ -= count;
    return count;
  }

 private:
  // Files of one frame come in thousands, and are not all opened. Stacks are few, and differ.
  std::optional<int64_t> count_frames() const {
    if (has_a_file_a_frame_) return files_.size();
    std::optional<int64_t> total = current_->expected_frames();
    for (const std::string& file : std::span(files_).subspan(1)) {
      std::error_code ignored;
      if (!total || std::filesystem::is_other(file, ignored) || file == kPipeName || is_url(file))
        return std::nullopt;
      const std::optional<int64_t> more = open_later_file(file)->expected_frames();
      total = more ? std::optional(*total + *more) : std::nullopt;
    }
    return total;
  }

  // The first file has shown that the options fit, so one that fails now is damaged.
  std::unique_ptr<Source> open_later_file(const std::string& file) const {
    try {
      return open_file(file, options_, context_);
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      if (access(split_dataset(file).file.c_str(), R_OK) != 0) throw;
      context_.notices.damage(fmt::format(
          "{}; {}", error.what(),
          has_a_file_a_frame_ ? "its frame is taken as zeros" : "its frames are left out"));
      return std::make_unique<BlankFrames>(format_, has_a_file_a_frame_ ? 1 : 0);
    }
  }

  [[noreturn]] void refuse_change() const {
    throw Error("{}: has frames of {}, and those before are {}; all frames must be alike",
                files_[index_], describe(current_->format()), describe(format_));
  }

  ReadResult read_across_files(ReadRequest request) {
    request.accepts_loan = false;
    request.device = nullptr;
    size_t count = 0;
    std::vector<std::pair<std::shared_ptr<Source>, std::function<void()>>> parts;
    while (request.capacity > 0 && !context_.stop) {
      ReadResult part = current_->read(request);
      if (part.count == 0 && !open_next()) break;
      if (part.count > 0 && part.complete) parts.emplace_back(current_, std::move(part.complete));
      count += part.count;
      request.capacity -= part.count;
      request.memory = request.memory.subspan(part.count * request.stride);
    }
    ReadResult result = untimed_frames(count);
    result.complete = [parts = std::move(parts)] {
      for (const auto& part : parts) part.second();
    };
    return result;
  }

  bool open_next() {
    if (index_ + 1 == files_.size()) return false;
    next_format();
    current_ = open_later_file(files_[++index_]);
    if (current_->format().planes != format_.planes ||
        current_->format().sample_type != format_.sample_type)
      refuse_change();
    return true;
  }

  std::vector<std::string> files_;
  InputOptions options_;
  IoContext context_;
  size_t index_ = 0;
  std::shared_ptr<Source> current_;
  StreamFormat format_;
  bool has_a_file_a_frame_;
  int64_t left_;
  std::optional<int64_t> expected_frames_;
};

}  // namespace

std::unique_ptr<Source> open_frames(const std::vector<std::string>& files,
                                    const InputOptions& options, const IoContext& context) {
  return std::make_unique<Series>(files, options, context);
}

}  // namespace headrace::frames
