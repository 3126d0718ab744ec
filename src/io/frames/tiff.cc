#include "io/frames/tiff.h"

#include <libdeflate.h>
#include <tiffio.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <mutex>
#include <sstream>

#include "base/error.h"

namespace headrace::frames {
namespace {

using Tiff = std::unique_ptr<TIFF, decltype(&TIFFClose)>;

thread_local std::array<char, 256> tiff_error;

Tiff open_handle(const std::string& path, const char* mode) {
  static std::once_flag silenced;
  std::call_once(silenced, [] {
    TIFFSetWarningHandler(nullptr);
    TIFFSetErrorHandler([](const char*, const char* format, va_list values) {
      static_cast<void>(std::vsnprintf(tiff_error.data(), tiff_error.size(), format, values));
    });
  });
  tiff_error = {};
  return {TIFFOpen(path.c_str(), mode), TIFFClose};
}

template <class Value>
Value field(TIFF* tiff, uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

// By SAMPLEFORMAT, from 1.
constexpr std::string_view kKinds = "uif";

StreamFormat format_of_page(TIFF* tiff) {
  const auto bits = field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const auto channels = field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  const size_t kind = field<uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT) - 1;
  if (field<uint32_t>(tiff, TIFFTAG_IMAGEDEPTH) > 1)
    throw Error("is a volume in one page; save it with a page for each frame");
  if (channels != 1) {
    throw Error(
        "has {} channels a pixel, and frames have one; if tifffile wrote a stack of {} frames, "
        "give it photometric='minisblack'",
        channels, channels);
  }
  const auto type = kind < kKinds.size() && bits % 8 == 0 ? find_sample_type(kKinds[kind], bits / 8)
                                                          : std::nullopt;
  if (!type)
    throw Error(
        "has {}-bit samples of TIFF format {}; frames are integers of 8, 16 or 32 bits, float32 or "
        "float64",
        bits, kind + 1);
  if (const auto codec = field<uint16_t>(tiff, TIFFTAG_COMPRESSION);
      TIFFIsCODECConfigured(codec) == 0) {
    throw Error("uses TIFF compression {}, which this libtiff lacks", codec);
  }
  return make_array_format(*type, checked_shape(field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH),
                                                field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)));
}

bool is_page_whole(TIFF* tiff, uint64_t file_bytes) {
  const uint32_t last =
      (TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff)) - 1;
  return TIFFGetStrileOffset(tiff, last) + TIFFGetStrileByteCount(tiff, last) <= file_bytes;
}

// ImageJ and tifffile put all frames' samples after the first page, whose description says how many
// there are. The other pages come last. They are missing past 4 GiB, and in a file that is cut off.
int64_t described_frames(TIFF* tiff) {
  const char* description = nullptr;
  if (TIFFGetField(tiff, TIFFTAG_IMAGEDESCRIPTION, &description) == 0 || TIFFIsTiled(tiff) != 0 ||
      field<uint16_t>(tiff, TIFFTAG_COMPRESSION) != COMPRESSION_NONE)
    return 0;
  const std::string_view text = description;
  const auto after = [&](std::string_view key) {
    const size_t at = text.find(key);
    return std::istringstream(
        std::string(at == std::string_view::npos ? "" : text.substr(at + key.size())));
  };
  double count = 0;
  if (text.starts_with("ImageJ=")) after("\nimages=") >> count;
  if (text.find(R"("truncated": true)") != std::string_view::npos ||
      (text.starts_with('{') && TIFFLastDirectory(tiff) == 0)) {
    count = 1.0 / field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH) /
            field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH);
    std::istringstream shape = after(R"("shape": [)");
    char mark = ',';
    for (double length = 0; mark == ',' && shape >> length >> mark;) count *= length;
  }
  return count > 1 && count < 0x1p32 ? std::llround(count) : 0;
}

bool has_second_page(const std::string& path) {
  const Tiff tiff = open_handle(path, "rm");
  return tiff && TIFFReadDirectory(tiff.get()) != 0;
}

// libtiff stops inflating once a strip or tile is full, and so may never reach its checksum.
bool passes_its_checksum(TIFF* tiff, uint32_t part, std::span<const std::byte> decoded) {
  const auto codec = field<uint16_t>(tiff, TIFFTAG_COMPRESSION);
  if ((codec != COMPRESSION_ADOBE_DEFLATE && codec != COMPRESSION_DEFLATE) ||
      field<uint16_t>(tiff, TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB)
    return true;
  const uint64_t room = TIFFIsTiled(tiff) != 0 ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
  constexpr uint64_t kChecksumBytes = 4;
  constexpr uint64_t kMostOverhead = 4096;
  std::vector<uint8_t> stored(
      std::clamp(TIFFGetStrileByteCount(tiff, part), kChecksumBytes, 2 * room + kMostOverhead));
  const auto read_raw = TIFFIsTiled(tiff) != 0 ? TIFFReadRawTile : TIFFReadRawStrip;
  read_raw(tiff, part, stored.data(), std::ssize(stored));
  uint32_t stated = 0;
  for (const uint8_t byte : std::span(stored).last(kChecksumBytes)) stated = stated << 8 | byte;
  if (stated == libdeflate_adler32(1, decoded.data(), decoded.size())) return true;

  // A predictor, the byte order or padding also makes them differ.
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  std::vector<std::byte> again(room);
  size_t count = 0;
  if (libdeflate_zlib_decompress(inflater.get(), stored.data(), stored.size(), again.data(), room,
                                 &count) == LIBDEFLATE_SUCCESS)
    return true;
  tiff_error = {"its checksum is wrong"};
  return false;
}

bool decode_strips(TIFF* tiff, std::span<std::byte> to) {
  for (uint32_t strip = 0; !to.empty(); ++strip) {
    const tmsize_t count =
        TIFFReadEncodedStrip(tiff, strip, to.data(), static_cast<tmsize_t>(to.size()));
    if (count <= 0 || !passes_its_checksum(tiff, strip, to.first(count))) return false;
    to = to.subspan(count);
  }
  return true;
}

bool decode_tiles(TIFF* tiff, const StreamFormat& format, std::span<std::byte> to) {
  const size_t bytes = sample_bytes(format.sample_type);
  const size_t columns = format.planes.front().columns;
  const size_t rows = format.planes.front().rows;
  const size_t tile_columns = field<uint32_t>(tiff, TIFFTAG_TILEWIDTH);
  const size_t tile_rows = field<uint32_t>(tiff, TIFFTAG_TILELENGTH);
  if (tile_columns * tile_rows == 0 || tile_columns * tile_rows > kMostArraySamples) return false;
  std::vector<std::byte> tile(TIFFTileSize(tiff));
  for (size_t top = 0; top < rows; top += tile_rows) {
    for (size_t left = 0; left < columns; left += tile_columns) {
      if (TIFFReadTile(tiff, tile.data(), left, top, 0, 0) < 0 ||
          !passes_its_checksum(tiff, TIFFComputeTile(tiff, left, top, 0, 0), tile))
        return false;
      for (size_t y = top; y < std::min(top + tile_rows, rows); ++y) {
        std::memcpy(&to[(y * columns + left) * bytes], &tile[(y - top) * tile_columns * bytes],
                    std::min(tile_columns, columns - left) * bytes);
      }
    }
  }
  return true;
}

class TiffSource final : public Source {
 public:
  TiffSource(std::string path, Tiff tiff, uint64_t file_bytes, const IoContext& context)
      : path_(std::move(path)), context_(context), format_(format_of_page(tiff.get())) {
    bool is_whole = true;
    do {
      if ((field<uint32_t>(tiff.get(), TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) continue;
      const StreamFormat page = format_of_page(tiff.get());
      if (page.planes != format_.planes || page.sample_type != format_.sample_type) {
        throw Error("page {} is {}, and the first is {}; all frames must be alike",
                    pages_.size() + 1, describe(page), describe(format_));
      }
      is_whole = is_page_whole(tiff.get(), file_bytes);
      if (is_whole) pages_.push_back(TIFFCurrentDirOffset(tiff.get()));
    } while (is_whole && TIFFLastDirectory(tiff.get()) == 0 &&
             (is_whole = TIFFReadDirectory(tiff.get()) != 0));
    if (pages_.empty()) throw Error("holds no whole page");
    if (!is_whole)
      context.notices.damage(
          fmt::format("{}: is damaged or cut off after {} pages", path_, pages_.size()));
    idle_.push_back(std::move(tiff));
  }

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return 16; }
  std::optional<int64_t> expected_frames() const override { return pages_.size(); }

  ReadResult read(const ReadRequest& request) override {
    ReadResult result = untimed_frames(std::min(request.capacity, pages_.size() - next_));
    result.complete = [this, request, first = next_, count = result.count] {
      Tiff tiff = take_handle();
      for (size_t i = 0; i < count; ++i)
        decode(tiff.get(), first + i, request.frame(i).first(format_.frame_bytes()));
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(tiff));
    };
    next_ += result.count;
    return result;
  }

 private:
  // A handle serves one thread at a time.
  Tiff take_handle() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) idle_.push_back(open_handle(path_, "rm"));
    Tiff tiff = std::move(idle_.back());
    idle_.pop_back();
    if (!tiff) throw Error("{}: cannot be opened again: {}", path_, tiff_error.data());
    return tiff;
  }

  void decode(TIFF* tiff, size_t page, std::span<std::byte> to) const {
    const bool is_found =
        TIFFCurrentDirOffset(tiff) == pages_[page] || TIFFSetSubDirectory(tiff, pages_[page]) != 0;
    if (is_found &&
        (TIFFIsTiled(tiff) != 0 ? decode_tiles(tiff, format_, to) : decode_strips(tiff, to)))
      return;
    std::fill(to.begin(), to.end(), std::byte{0});
    context_.notices.damage(fmt::format("{}: page {} is damaged, and is taken as zeros ({})", path_,
                                        page + 1, tiff_error.data()));
  }

  std::string path_;
  IoContext context_;
  StreamFormat format_;
  std::vector<uint64_t> pages_;
  size_t next_ = 0;
  std::mutex mutex_;
  std::vector<Tiff> idle_;
};

class TiffSink final : public Sink {
 public:
  TiffSink(std::unique_ptr<OutputFile> file, std::optional<int64_t> expected_frames)
      : file_(std::move(file)), expected_frames_(expected_frames) {}

  void begin(const StreamFormat& format) override {
    format_ = format;
    // The margin below 4 GiB is for a count that is an estimate.
    const bool is_big =
        !expected_frames_ || static_cast<double>(*expected_frames_) *
                                     static_cast<double>(format.frame_bytes() + kPageBytes) >
                                 4e9;
    tiff_ = open_handle(file_->temporary_path(), is_big ? "w8" : "w");
    check(tiff_ != nullptr);
  }

  void write(const HostBatch& batch) override {
    const Plane shape = format_.planes.front();
    const uint64_t page_bytes = batch.frame_bytes + kPageBytes;
    const size_t count = file_->room_for(batch.count, page_bytes, pages_ * page_bytes);
    pages_ += count;
    for (size_t i = 0; i < count; ++i) {
      for (const auto& [tag, value] : std::initializer_list<std::pair<uint32_t, size_t>>{
               {TIFFTAG_IMAGEWIDTH, shape.columns},
               {TIFFTAG_IMAGELENGTH, shape.rows},
               {TIFFTAG_ROWSPERSTRIP, shape.rows},
               {TIFFTAG_BITSPERSAMPLE, 8 * sample_bytes(format_.sample_type)},
               {TIFFTAG_SAMPLESPERPIXEL, 1},
               {TIFFTAG_SAMPLEFORMAT, kKinds.find(kind_of(format_.sample_type)) + 1},
               {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK}}) {
        TIFFSetField(tiff_.get(), tag, static_cast<uint32_t>(value));
      }
      errno = 0;
      check(TIFFWriteRawStrip(tiff_.get(), 0, const_cast<std::byte*>(batch.frame(i).data()),
                              static_cast<tmsize_t>(batch.frame_bytes)) >= 0 &&
            TIFFWriteDirectory(tiff_.get()) != 0);
    }
  }

  void finish() override {
    check(TIFFFlush(tiff_.get()) != 0);
    tiff_.reset();
    file_->commit();
  }

 private:
  static constexpr uint64_t kPageBytes = 272;  // besides its samples

  void check(bool succeeded) const {
    if (!succeeded)
      throw Error("{}: cannot be written: {}", file_->name(),
                  errno != 0 ? system_message(errno) : tiff_error.data());
  }

  std::unique_ptr<OutputFile> file_;
  std::optional<int64_t> expected_frames_;
  StreamFormat format_;
  Tiff tiff_{nullptr, TIFFClose};
  uint64_t pages_ = 0;
};

}  // namespace

bool is_tiff(std::string_view first_bytes) {
  using namespace std::string_view_literals;
  constexpr std::array kSignatures{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
  return std::find(kSignatures.begin(), kSignatures.end(), first_bytes.substr(0, 4)) !=
         kSignatures.end();
}

std::unique_ptr<Source> open_tiff(std::unique_ptr<ByteInput> input, const IoContext& context) {
  const std::string path = input->name();
  Tiff tiff = open_handle(path, "rm");
  if (!tiff) throw Error("{}: cannot be read as TIFF: {}", path, tiff_error.data());
  if (const int64_t frames = described_frames(tiff.get()); frames > 1 && !has_second_page(path)) {
    const StreamFormat format = naming(path, [&] { return format_of_page(tiff.get()); });
    const InputOptions layout{.shape = format.planes.front(),
                              .type = format.sample_type,
                              .is_big_endian = TIFFIsBigEndian(tiff.get()) != 0,
                              .file_header = TIFFGetStrileOffset(tiff.get(), 0)};
    return open_raw(std::move(input), layout, frames, context);
  }
  return naming(path, [&] {
    return std::make_unique<TiffSource>(path, std::move(tiff), *input->size(), context);
  });
}

std::unique_ptr<Sink> make_tiff_sink(std::unique_ptr<OutputFile> file,
                                     std::optional<int64_t> expected_frames) {
  return std::make_unique<TiffSink>(std::move(file), expected_frames);
}

}  // namespace headrace::frames
