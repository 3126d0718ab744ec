#include "io/frames/frame_output.h"

#include <filesystem>
#include <set>

#include "base/error.h"
#include "base/names.h"
#include "engine/colour.h"
#include "io/frames/array_sinks.h"
#include "io/frames/file_names.h"
#include "io/frames/npy.h"
#include "io/hdf5/input_file.h"
#include "io/media/encoding/png.h"
#include "io/media/pixels.h"
#include "io/media/scaler.h"
#include "io/mrc/mrc.h"
#include "io/zarr/zarr.h"

namespace headrace::frames {
namespace {

std::string format_of(const VideoOutputOptions& target) {
  const auto [file, dataset] = split_dataset(target.path);
  std::string format = target.format;
  if (format.empty()) format = extension_of(file.substr(0, file.find_last_not_of('/') + 1));
  if (target.format.empty() && !dataset.empty() && format != "zarr") return "h5";
  std::error_code ignored;
  if (format.empty() && (file == kPipeName || std::filesystem::is_other(file, ignored)))
    return "raw";
  return format;
}

// Raw frames, after an NPY header if one is wanted.
class PlainSink final : public Sink {
 public:
  PlainSink(std::unique_ptr<OutputFile> file, bool is_npy, ArrayFile array)
      : file_(std::move(file)),
        is_npy_(is_npy),
        array_(std::move(array)),
        declared_(array_.expected_frames.value_or(0)) {
    if (is_npy && !array_.expected_frames && file_->temporary_path().empty()) {
      throw UsageError(
          "{}: NPY starts with the number of frames, which is not known here; write a file, or raw "
          "frames",
          file_->name());
    }
  }

  void begin(const StreamFormat& format) override {
    format_ = format;
    if (is_npy_) file_->write(header(declared_));
  }

  void write(const HostBatch& batch) override {
    const size_t count = file_->room_for(batch.count, batch.frame_bytes, file_->written());
    written_ += static_cast<int64_t>(count);
    if (batch.stride == batch.frame_bytes)
      return file_->write(batch.memory.first(count * batch.stride));
    for (size_t i = 0; i < count; ++i) file_->write(batch.frame(i));
  }

  void finish() override {
    if (is_npy_ && written_ != declared_) {
      if (file_->temporary_path().empty())
        throw Error("{}: its NPY header says {} frames, and {} came; write a file", file_->name(),
                    declared_, written_);
      file_->rewrite_start(header(written_));
    }
    file_->commit();
  }

 private:
  std::string header(int64_t frames) const {
    return npy_header(format_.sample_type, array_.shape(frames, format_.planes.front()));
  }

  std::unique_ptr<OutputFile> file_;
  bool is_npy_;
  ArrayFile array_;
  int64_t declared_;
  int64_t written_ = 0;
  StreamFormat format_;
};

class PngSink final : public Sink {
 public:
  explicit PngSink(std::unique_ptr<OutputFile> file) : file_(std::move(file)) {}

  void begin(const StreamFormat& format) override { format_ = format; }
  void write(const HostBatch& batch) override {
    if ((written_ += batch.count) > 1) {
      throw UsageError(
          "{}: holds one picture; number the files, as in out_%04d.png, or add --end 1f",
          file_->name());
    }
    file_->write(media::encode_png(batch.frame(0), format_));
  }
  void finish() override { file_->commit(); }

 private:
  std::unique_ptr<OutputFile> file_;
  StreamFormat format_;
  size_t written_ = 0;
};

// A run that is interrupted early may give no frame, and most formats cannot be empty.
class FilledSink final : public Sink {
 public:
  FilledSink(std::unique_ptr<Sink> sink, std::string name)
      : sink_(std::move(sink)), name_(std::move(name)) {}

  void begin(const StreamFormat& format) override { sink_->begin(format); }
  void write(const HostBatch& batch) override {
    is_empty_ = false;
    sink_->write(batch);
  }
  void finish() override {
    if (is_empty_) throw Error("{}: there was no frame to write", name_);
    sink_->finish();
  }

 private:
  std::unique_ptr<Sink> sink_;
  std::string name_;
  bool is_empty_ = true;
};

bool is_zarr(FileKind kind) { return kind == FileKind::zarr2 || kind == FileKind::zarr3; }

std::unique_ptr<Sink> open_file_sink(FileKind kind, const DatasetName& name,
                                     const OutputPolicy& policy, const ArrayFile& array) {
  if (kind == FileKind::hdf5) return make_hdf5_sink(name, policy, array);
  if (is_zarr(kind)) return zarr::make_sink(name, kind == FileKind::zarr2 ? 2 : 3, policy, array);
  if (array.compression != Compression::none && kind != FileKind::tiff)
    throw UsageError("{}: --compress is for HDF5, TIFF and Zarr", name.file);
  if (!name.dataset.empty())
    throw UsageError("{}: only HDF5 has datasets; leave out --format", name.file);
  auto file = std::make_unique<OutputFile>(name.file, policy);
  if (kind == FileKind::png) return std::make_unique<PngSink>(std::move(file));
  if (kind == FileKind::tiff) return make_tiff_sink(std::move(file), array);
  file->refuse_terminal("frames");
  file->record_command(array.command);
  if (kind == FileKind::mrc) return mrc::make_sink(std::move(file), array);
  return std::make_unique<PlainSink>(std::move(file), kind == FileKind::npy, array);
}

// A file for each frame, from number 0. Each appears as soon as it is whole.
class NumberedSink final : public Sink {
 public:
  NumberedSink(FileKind kind, NumberedName name, std::string dataset, ArrayFile array,
               const OutputPolicy& policy, const IoContext& context)
      : kind_(kind),
        name_(std::move(name)),
        dataset_(std::move(dataset)),
        array_(std::move(array)),
        context_(context),
        policy_{policy.overwrite},
        earlier_(name_.find()) {
    std::set<std::filesystem::path> inputs;
    std::error_code ignored;
    if (!earlier_.empty()) {
      for (const std::string& input : policy.inputs)
        inputs.insert(std::filesystem::canonical(split_dataset(input).file, ignored));
      hdf5::visit_sources(policy.inputs, [&](const hdf5::Dataset& source) {
        inputs.insert(std::filesystem::canonical(source.file(), ignored));
      });
    }
    for (const auto& [number, file] : earlier_) {
      // Its own checks give the messages.
      if (!policy.overwrite || is_zarr(kind) ||
          inputs.contains(std::filesystem::canonical(file, ignored))) {
        open_file_sink(kind_, {file, dataset_}, policy, array_);
      }
    }
    next_ = open_next();
  }

  void begin(const StreamFormat& format) override { format_ = format; }

  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i, ++written_) {
      const std::unique_ptr<Sink> sink = next_ ? std::move(next_) : open_next();
      sink->begin(format_);
      sink->write(
          {batch.frame(i), batch.frame_bytes, batch.frame_bytes, 1, batch.info.subspan(i, 1)});
      sink->finish();
    }
  }

  void finish() override {
    if (const auto stale = earlier_.lower_bound(written_);
        stale != earlier_.end() && dataset_.empty()) {
      context_.notices.warn(
          fmt::format("{} and any after it are from an earlier run, and were left", stale->second));
    }
  }

 private:
  std::unique_ptr<Sink> open_next() const {
    return open_file_sink(kind_, {name_.with(written_), dataset_}, policy_, array_);
  }

  FileKind kind_;
  NumberedName name_;
  std::string dataset_;
  ArrayFile array_;
  IoContext context_;
  OutputPolicy policy_;
  std::map<int64_t, std::string> earlier_;
  std::unique_ptr<Sink> next_;
  StreamFormat format_;
  int64_t written_ = 0;
};

// Drawn pictures, as the 4:2:0 that players expect.
class PlayersColours final : public Sink {
 public:
  explicit PlayersColours(std::unique_ptr<Sink> video) : video_(std::move(video)) {}

  void begin(const StreamFormat& format) override {
    const auto [columns, rows] = format.planes.front();
    drawn_ = format;
    shown_ = make_video_format({.layout = {columns, rows, ColourModel::yuv, 1, 1},
                                .pixel_aspect = {1, 1},
                                .range = ColourRange::limited,
                                .primaries = h273::kBt709,
                                .transfer = h273::kBt709,
                                .matrix = h273::kBt709},
                               format.rate);
    scaler_.emplace(*media::view_of({}, drawn_), *media::view_of({}, shown_));
    converted_.resize(shown_.frame_bytes());
    video_->begin(shown_);
  }
  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i) {
      media::unpack(*scaler_->convert(*media::view_of(batch.frame(i), drawn_)), shown_, converted_);
      video_->write(
          {converted_, converted_.size(), converted_.size(), 1, batch.info.subspan(i, 1)});
    }
  }
  void finish() override { video_->finish(); }

 private:
  std::unique_ptr<Sink> video_;
  StreamFormat drawn_;
  StreamFormat shown_;
  std::optional<media::Scaler> scaler_;
  std::vector<std::byte> converted_;
};

// The same pictures, evenly at another rate.
class Retimed final : public Sink {
 public:
  Retimed(std::unique_ptr<Sink> video, Rational rate) : video_(std::move(video)), rate_(rate) {}

  void begin(const StreamFormat& format) override {
    video_->begin(make_video_format(*format.video, rate_));
  }
  void write(const HostBatch& batch) override {
    std::vector<FrameInfo> info(batch.info.begin(), batch.info.end());
    set_even_times(info, written_, rate_);
    written_ += std::ssize(info);
    video_->write({batch.memory, batch.stride, batch.frame_bytes, batch.count, info});
  }
  void finish() override { video_->finish(); }

 private:
  std::unique_ptr<Sink> video_;
  Rational rate_;
  int64_t written_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_raw_sink(std::unique_ptr<OutputFile> file) {
  return std::make_unique<PlainSink>(std::move(file), false, ArrayFile());
}

FileKind kind_of_output(const VideoOutputOptions& target) {
  if (target.path == kNullName) return FileKind::none;
  const std::string format = format_of(target);
  if (format == "raw" || format == "bin" || format == "dat") return FileKind::raw;
  if (format == "npy") return FileKind::npy;
  if (format == "tif" || format == "tiff" || format == "btf") return FileKind::tiff;
  if (mrc::is_extension(format)) return FileKind::mrc;
  if (format == "zarr2") return FileKind::zarr2;
  if (format == "zarr" || format == "zarr3") return FileKind::zarr3;
  if (format == "png") return FileKind::png;
  return is_hdf5_extension(format) ? FileKind::hdf5 : FileKind::video;
}

void require_format_for_frames(const VideoOutputOptions& target) {
  const std::string format = format_of(target);
  try {
    if (format != "y4m") media::find_container(target.path, format);
  } catch (const UsageError&) {
    throw UsageError(
        "{}: '{}' is no format for frames; use npy, raw, tif, mrc, h5, zarr, png, mp4, mkv or y4m "
        "as its "
        "extension, or with --format",
        target.path, format);
  }
}

std::unique_ptr<Sink> show_as_video(std::unique_ptr<Sink> video, const OutputOptions& options,
                                    const IoContext& context) {
  if (options.are_pictures && options.rate)
    return std::make_unique<Retimed>(std::move(video), *options.rate);
  if (options.are_pictures) return video;
  if (options.draw) return options.draw(std::make_unique<PlayersColours>(std::move(video)));
  const std::string format = format_of(options.target);
  const std::string& codec = options.target.codec;
  const bool is_lossless = format == "y4m" || format == "raw" || codec == "ffv1" ||
                           (codec.empty() && (format == "mkv" || format == "matroska" ||
                                              format == "avi" || format == "nut"));
  return make_display(std::move(video), options,
                      is_lossless ? Showing::lossless : Showing::for_players, context);
}

std::unique_ptr<Sink> open_frame_output(const OutputOptions& options,
                                        std::optional<int64_t> expected_frames,
                                        const IoContext& context) {
  const VideoOutputOptions& target = options.target;
  const FileKind kind = kind_of_output(target);
  const Arrangement& arrangement = options.arrangement;
  const DatasetName name = split_dataset(target.path);
  if (options.shape.size() > 2 && options.bands.empty() &&
      (kind == FileKind::tiff || kind == FileKind::mrc || kind == FileKind::hdf5))
    throw UsageError("{}: frames of {} axes can be written only as npy, zarr or raw", target.path,
                     options.shape.size());
  if (options.levels && kind != FileKind::png)
    throw UsageError("{}: holds the values as they are; --range is for PNG and video", target.path);
  if (target.sets_encoding())
    throw UsageError("{}: only video has a codec or a pixel format", target.path);

  const std::vector<int64_t> axes =
      kind == FileKind::npy || (is_zarr(kind) && options.shape.size() > 2) ? options.shape
                                                                           : std::vector<int64_t>();
  ArrayFile array{1,
                  !arrangement.is_plain(),
                  arrangement,
                  axes,
                  options.command,
                  &context.notices,
                  options.compression,
                  context.threads,
                  options.bands};
  // These formats know the bands as channels, which each frame already holds in turn.
  if (!options.bands.empty() &&
      (kind == FileKind::tiff || kind == FileKind::mrc || kind == FileKind::hdf5))
    array.arrangement = {.outer_names = "C", .outer = {std::ssize(options.bands)}};
  std::unique_ptr<Sink> sink;
  if (auto numbered = NumberedName::parse(name.file)) {
    sink = std::make_unique<NumberedSink>(kind, std::move(*numbered), name.dataset, array,
                                          target.policy, context);
  } else if (kind == FileKind::png && options.draw && !options.is_single) {
    throw UsageError(
        "{}: holds one picture; number the files, as in out_%04d.png, or write a video",
        target.path);
  } else {
    // In HDF5 and TIFF, a map that can be drawn has an axis for time even so.
    const bool has_axis = options.draw && (kind == FileKind::hdf5 || kind == FileKind::tiff);
    array.is_single = (options.is_single && !has_axis) ||
                      (arrangement.frame_axis == 0 && !arrangement.is_plain());
    if (!array.is_single && !options.is_single) array.expected_frames = expected_frames;
    sink = open_file_sink(kind, name, target.policy, array);
  }
  sink = std::make_unique<FilledSink>(std::move(sink),
                                      name.file == kPipeName ? "standard output" : name.file);
  if (kind != FileKind::png || options.are_pictures)
    return join_channels(std::move(sink), arrangement);
  if (options.draw) return options.draw(std::move(sink));
  OutputOptions untimed = options;
  untimed.rate.reset();
  untimed.keeps_times = false;
  return make_display(std::move(sink), untimed, Showing::still, context);
}

}  // namespace headrace::frames
