#include "io/frames/array_sinks.h"

#include "base/arithmetic.h"
#include "base/error.h"
#include "io/chunks/workers.h"
#include "io/frames/tiff_description.h"
#include "io/frames/tiff_library.h"

namespace headrace::frames {
namespace {

uint16_t tiff_codec_for(Compression compression, const std::string& name) {
  uint16_t codec = 0;
  switch (compression) {
    case Compression::none: return COMPRESSION_NONE;
    case Compression::automatic:
    case Compression::gzip: codec = COMPRESSION_ADOBE_DEFLATE; break;
    case Compression::zstd: codec = COMPRESSION_ZSTD; break;
    case Compression::lzw: codec = COMPRESSION_LZW; break;
    default:
      throw UsageError("{}: TIFF has no {}; --compress takes gzip, zstd or lzw for it", name,
                       compression_name(compression));
  }
  if (TIFFIsCODECConfigured(codec) == 0)
    throw UsageError("{}: this libtiff lacks {}", name, compression_name(compression));
  return codec;
}

// libtiff compresses only as it writes, and a file on one thread. So each strip is first made a
// file of its own, in memory.
std::vector<std::byte> compress_strip(std::span<const std::byte> samples, uint16_t codec) {
  struct Memory {
    std::vector<std::byte> bytes;
    uint64_t position = 0;
  } memory;
  const auto write = [](thandle_t handle, void* from, tmsize_t count) -> tmsize_t {
    auto& [bytes, position] = *static_cast<Memory*>(handle);
    try {
      bytes.resize(std::max<size_t>(bytes.size(), position + count));
    } catch (const std::bad_alloc&) {
      return -1;
    }
    std::copy_n(static_cast<std::byte*>(from), count, bytes.data() + position);
    position += count;
    return count;
  };
  const auto seek = [](thandle_t handle, toff_t offset, int whence) -> toff_t {
    auto& [bytes, position] = *static_cast<Memory*>(handle);
    return position = offset + (whence == SEEK_END   ? bytes.size()
                                : whence == SEEK_CUR ? position
                                                     : 0);
  };
  Tiff tiff(
      TIFFClientOpen(
          "strip", "w", &memory, [](thandle_t, void*, tmsize_t) { return tmsize_t{0}; }, write,
          seek, [](thandle_t) { return 0; }, [](thandle_t) { return toff_t{0}; }, nullptr, nullptr),
      TIFFClose);
  if (!tiff) throw std::bad_alloc();
  TIFFSetField(tiff.get(), TIFFTAG_IMAGEWIDTH, static_cast<uint32_t>(samples.size()));
  TIFFSetField(tiff.get(), TIFFTAG_IMAGELENGTH, 1);
  TIFFSetField(tiff.get(), TIFFTAG_BITSPERSAMPLE, 8);
  TIFFSetField(tiff.get(), TIFFTAG_COMPRESSION, codec);
  // libtiff's own levels are several times slower, and gain little on noisy frames.
  if (codec == COMPRESSION_ADOBE_DEFLATE) TIFFSetField(tiff.get(), TIFFTAG_ZIPQUALITY, 2);
  if (codec == COMPRESSION_ZSTD) TIFFSetField(tiff.get(), TIFFTAG_ZSTD_LEVEL, 3);
  if (TIFFWriteEncodedStrip(tiff.get(), 0, const_cast<std::byte*>(samples.data()),
                            std::ssize(samples)) < 0)
    throw std::bad_alloc();
  const std::span strip =
      std::span(memory.bytes)
          .subspan(TIFFGetStrileOffset(tiff.get(), 0), TIFFGetStrileByteCount(tiff.get(), 0));
  return {strip.begin(), strip.end()};
}

class TiffSink final : public Sink {
 public:
  TiffSink(std::unique_ptr<OutputFile> file, ArrayFile array)
      : file_(std::move(file)),
        array_(std::move(array)),
        pages_(array_.arrangement.outer_channels()),
        codec_(tiff_codec_for(array_.compression, file_->name())) {
    if (file_->temporary_path().empty())
      throw UsageError("{}: TIFF cannot be written to a pipe; try --format npy", file_->name());
  }

  void begin(const StreamFormat& format) override {
    format_ = format;
    shape_ = array_.arrangement.channel_of(format.planes.front());
    const size_t rows = shape_.rows;
    row_bytes_ = format.frame_bytes() / pages_ / rows;
    // Several strips let the cores share even one frame.
    constexpr size_t kStripBytes = 1 << 18;
    strip_rows_ = is_compressed() ? std::min(divide_up(kStripBytes, row_bytes_), rows) : rows;
    strips_ = divide_up(rows, strip_rows_);
    // The margin below 4 GiB is for a count that is an estimate. LZW makes noise larger.
    const double frame_bytes = static_cast<double>(format.frame_bytes() + tag_bytes()) *
                               (codec_ == COMPRESSION_LZW ? 1.5 : 1);
    const std::optional<int64_t> frames = array_.expected_frames;
    const bool is_big = !frames || static_cast<double>(*frames) * frame_bytes > 4e9;
    // The first page's tags may be written twice.
    constexpr uint64_t kDescriptionBytes = 1024;
    bytes_ =
        array_.command.size() +
        (is_described() ? kDescriptionBytes + array_.command.size() + tag_bytes() / pages_ : 0);
    tiff_ = open_tiff_handle(file_->temporary_path(), is_big ? "w8" : "w");
    check(tiff_ != nullptr);
  }

  void write(const HostBatch& batch) override {
    const size_t frame_strips = pages_ * strips_;
    std::vector<std::span<const std::byte>> strips;
    for (size_t i = 0; i < batch.count * frame_strips; ++i)
      strips.push_back(strip_of(batch.frame(i / frame_strips), i % frame_strips));
    std::vector<std::vector<std::byte>> compressed(is_compressed() ? strips.size() : 0);
    if (is_compressed()) {
      chunks::share_out(strips.size(), strip_rows_ * row_bytes_, array_.threads, [&](size_t i) {
        strips[i] = compressed[i] = compress_strip(strips[i], codec_);
      });
    }
    for (size_t i = 0; i < batch.count; ++i, ++frames_) {
      const auto own = std::span(strips).subspan(i * frame_strips, frame_strips);
      uint64_t bytes = tag_bytes();
      for (const std::span<const std::byte> strip : own) bytes += strip.size();
      if (file_->room_for(1, bytes, bytes_) == 0) break;
      bytes_ += bytes;
      if (frames_ == 0) introduce();
      for (size_t page = 0; page < pages_; ++page) write_page(own.subspan(page * strips_, strips_));
    }
  }

  void finish() override {
    check(TIFFFlush(tiff_.get()) != 0);
    tiff_.reset();
    if (is_described() && frames_ > 0 && frames_ != array_.expected_frames) {
      tiff_ = open_tiff_handle(file_->temporary_path(), "r+");
      check(tiff_ != nullptr);
      describe(frames_);
      check(TIFFRewriteDirectory(tiff_.get()) != 0);
      tiff_.reset();
    }
    file_->commit();
  }

 private:
  bool is_compressed() const { return codec_ != COMPRESSION_NONE; }
  bool has_depth() const { return format_.pixel_size && format_.pixel_size->z > 0; }
  bool is_described() const {
    return !array_.arrangement.is_plain() || (has_depth() && !array_.is_single);
  }

  // What a frame takes besides its samples, at most.
  uint64_t tag_bytes() const {
    return pages_ * (256 + 16 * strips_ + (format_.pixel_size ? 80 : 0));
  }

  std::span<const std::byte> strip_of(std::span<const std::byte> frame, size_t index) const {
    const size_t rows = shape_.rows;
    const size_t top = index % strips_ * strip_rows_;
    return frame.subspan((index / strips_ * rows + top) * row_bytes_,
                         std::min(strip_rows_, rows - top) * row_bytes_);
  }

  std::string axis_names() const {
    const Arrangement& arrangement = array_.arrangement;
    const bool is_along_depth =
        arrangement.frame_axis == 'Z' ||
        (has_depth() && arrangement.outer_names.find('Z') == std::string::npos);
    return fmt::format("{}{}YX{}",
                       array_.is_single ? ""
                       : is_along_depth ? "Z"
                                        : "T",
                       arrangement.outer_names, arrangement.inner > 0 ? "C" : "");
  }

  // The tags that only the first page has.
  void introduce() const {
    if (!array_.command.empty())
      TIFFSetField(tiff_.get(), TIFFTAG_SOFTWARE, array_.command.c_str());
    if (is_described()) describe(array_.expected_frames.value_or(0));
  }

  void describe(int64_t frames) const {
    const std::string text =
        describe_for_tiff(array_.shape(frames, format_.planes.front()), axis_names(),
                          format_.sample_type, format_.pixel_size);
    TIFFSetField(tiff_.get(), TIFFTAG_IMAGEDESCRIPTION, text.c_str());
  }

  void set_resolution(PixelSize size) const {
    // ImageJ takes the unit from its description, where there is one.
    const bool is_imagej = is_described() && suits_imagej(axis_names(), format_.sample_type);
    const double unit = is_imagej ? kMicron : 1e-2;
    TIFFSetField(tiff_.get(), TIFFTAG_RESOLUTIONUNIT,
                 is_imagej ? RESUNIT_NONE : RESUNIT_CENTIMETER);
    TIFFSetField(tiff_.get(), TIFFTAG_XRESOLUTION, unit / size.x);
    TIFFSetField(tiff_.get(), TIFFTAG_YRESOLUTION, unit / size.y);
  }

  void write_page(std::span<const std::span<const std::byte>> strips) const {
    const size_t channels = array_.arrangement.inner_channels();
    const bool is_rgb = channels == 3 || channels == 4;
    for (const auto& [tag, value] : std::initializer_list<std::pair<uint32_t, size_t>>{
             {TIFFTAG_IMAGEWIDTH, shape_.columns},
             {TIFFTAG_IMAGELENGTH, shape_.rows},
             {TIFFTAG_ROWSPERSTRIP, strip_rows_},
             {TIFFTAG_COMPRESSION, codec_},
             {TIFFTAG_BITSPERSAMPLE, 8 * sample_bytes(format_.sample_type)},
             {TIFFTAG_SAMPLESPERPIXEL, channels},
             {TIFFTAG_SAMPLEFORMAT, kTiffKinds.find(kind_of(format_.sample_type)) + 1},
             {TIFFTAG_PHOTOMETRIC, is_rgb ? PHOTOMETRIC_RGB : PHOTOMETRIC_MINISBLACK}}) {
      TIFFSetField(tiff_.get(), tag, static_cast<uint32_t>(value));
    }
    if (channels > 1) TIFFSetField(tiff_.get(), TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    if (const std::vector<uint16_t> extra(channels - (is_rgb ? 3 : 1), EXTRASAMPLE_UNSPECIFIED);
        !extra.empty())
      TIFFSetField(tiff_.get(), TIFFTAG_EXTRASAMPLES, static_cast<int>(extra.size()), extra.data());
    if (format_.pixel_size) set_resolution(*format_.pixel_size);
    errno = 0;
    for (uint32_t i = 0; i < strips.size(); ++i) {
      check(TIFFWriteRawStrip(tiff_.get(), i, const_cast<std::byte*>(strips[i].data()),
                              std::ssize(strips[i])) >= 0);
    }
    check(TIFFWriteDirectory(tiff_.get()) != 0);
  }

  void check(bool succeeded) const {
    if (!succeeded)
      throw Error("{}: cannot be written: {}", file_->name(),
                  errno != 0 ? system_message(errno) : tiff_error.data());
  }

  std::unique_ptr<OutputFile> file_;
  ArrayFile array_;
  size_t pages_;  // of a frame
  uint16_t codec_;
  StreamFormat format_;
  Plane shape_;  // of a page
  size_t row_bytes_ = 0;
  size_t strip_rows_ = 0;
  size_t strips_ = 0;  // of a page
  Tiff tiff_{nullptr, TIFFClose};
  int64_t frames_ = 0;
  uint64_t bytes_ = 0;  // that the file would take if it were closed now, at most
};

}  // namespace

std::unique_ptr<Sink> make_tiff_sink(std::unique_ptr<OutputFile> file, ArrayFile array) {
  return std::make_unique<TiffSink>(std::move(file), std::move(array));
}

}  // namespace headrace::frames
