#include "io/frames/array_sinks.h"

#include "base/error.h"
#include "io/frames/tiff_description.h"
#include "io/frames/tiff_library.h"

namespace headrace::frames {
namespace {

class TiffSink final : public Sink {
 public:
  TiffSink(std::unique_ptr<OutputFile> file, ArrayFile array)
      : file_(std::move(file)),
        array_(std::move(array)),
        pages_(array_.arrangement.outer_channels()) {
    if (file_->temporary_path().empty())
      throw UsageError("{}: TIFF cannot be written to a pipe; try --format npy", file_->name());
  }

  void begin(const StreamFormat& format) override {
    format_ = format;
    // The margin below 4 GiB is for a count that is an estimate.
    const std::optional<int64_t> frames = array_.expected_frames;
    const bool is_big =
        !frames || static_cast<double>(*frames) * static_cast<double>(stored_bytes()) > 4e9;
    tiff_ = open_tiff_handle(file_->temporary_path(), is_big ? "w8" : "w");
    check(tiff_ != nullptr);
  }

  void write(const HostBatch& batch) override {
    constexpr uint64_t kDescriptionBytes = 1024;
    const size_t count =
        file_->room_for(batch.count, stored_bytes(),
                        frames_ * stored_bytes() + (is_described() ? kDescriptionBytes : 0));
    const size_t page_bytes = batch.frame_bytes / pages_;
    for (size_t i = 0; i < count * pages_; ++i) {
      if (frames_ == 0 && i == 0 && is_described()) describe(array_.expected_frames.value_or(0));
      write_page(batch.frame(i / pages_).subspan(i % pages_ * page_bytes, page_bytes));
    }
    frames_ += static_cast<int64_t>(count);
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
  static constexpr uint64_t kPageBytes = 272;  // besides its samples

  uint64_t stored_bytes() const { return format_.frame_bytes() + pages_ * kPageBytes; }
  bool is_described() const { return !array_.arrangement.is_plain(); }

  void describe(int64_t frames) const {
    const Arrangement& arrangement = array_.arrangement;
    const std::string names =
        fmt::format("{}{}YX{}",
                    array_.is_single                ? ""
                    : arrangement.frame_axis == 'Z' ? "Z"
                                                    : "T",
                    arrangement.outer_names, arrangement.inner > 0 ? "C" : "");
    const std::string text =
        describe_for_tiff(array_.shape(frames, format_.planes.front()), names, format_.sample_type);
    TIFFSetField(tiff_.get(), TIFFTAG_IMAGEDESCRIPTION, text.c_str());
  }

  void write_page(std::span<const std::byte> samples) const {
    const Plane shape = array_.arrangement.channel_of(format_.planes.front());
    const size_t channels = array_.arrangement.inner_channels();
    const bool is_rgb = channels == 3 || channels == 4;
    for (const auto& [tag, value] : std::initializer_list<std::pair<uint32_t, size_t>>{
             {TIFFTAG_IMAGEWIDTH, shape.columns},
             {TIFFTAG_IMAGELENGTH, shape.rows},
             {TIFFTAG_ROWSPERSTRIP, shape.rows},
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
    errno = 0;
    check(TIFFWriteRawStrip(tiff_.get(), 0, const_cast<std::byte*>(samples.data()),
                            std::ssize(samples)) >= 0 &&
          TIFFWriteDirectory(tiff_.get()) != 0);
  }

  void check(bool succeeded) const {
    if (!succeeded)
      throw Error("{}: cannot be written: {}", file_->name(),
                  errno != 0 ? system_message(errno) : tiff_error.data());
  }

  std::unique_ptr<OutputFile> file_;
  ArrayFile array_;
  size_t pages_;  // of a frame
  StreamFormat format_;
  Tiff tiff_{nullptr, TIFFClose};
  int64_t frames_ = 0;
};

}  // namespace

std::unique_ptr<Sink> make_tiff_sink(std::unique_ptr<OutputFile> file, ArrayFile array) {
  return std::make_unique<TiffSink>(std::move(file), std::move(array));
}

}  // namespace headrace::frames
