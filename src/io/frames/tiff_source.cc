#include "io/frames/array_sources.h"

#include <libdeflate.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>

#include "base/error.h"
#include "engine/array.h"
#include "io/frames/dectris_header.h"
#include "io/frames/pixel_size.h"
#include "io/frames/tiff_description.h"
#include "io/frames/tiff_library.h"

namespace headrace::frames {
namespace {

template <class Value>
Value field(TIFF* tiff, uint32_t tag) {
  Value value{};
  TIFFGetFieldDefaulted(tiff, tag, &value);
  return value;
}

struct Page {
  StoredType type;
  Plane shape;
  int channels = 1;
  bool is_planar = false;   // each channel has strips or tiles of its own
  bool is_bilevel = false;  // a bit a pixel, as masks are saved

  int planes() const { return is_planar ? channels : 1; }
  // Of one plane.
  StreamFormat format() const {
    return make_array_format(
        type.type, checked_shape(shape.rows, int64_t{shape.columns} * channels / planes()));
  }
  std::string text() const {
    StreamFormat one = make_array_format(type.type, shape);
    one.channels = channels;
    return describe(one);
  }
};

// It also has libtiff give RGB for JPEG's YCbCr, until the page changes.
Page current_page(TIFF* tiff) {
  const auto bits = field<uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE);
  const size_t kind = field<uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT) - 1;
  const auto codec = field<uint16_t>(tiff, TIFFTAG_COMPRESSION);
  if (field<uint32_t>(tiff, TIFFTAG_IMAGEDEPTH) > 1)
    throw Error("is a volume in one page; save it with a page for each frame");
  const bool is_bilevel =
      bits == 1 && TIFFIsTiled(tiff) == 0 && field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL) <= 1;
  const auto type = is_bilevel ? StoredType::find('u', 1)
                    : kind < kTiffKinds.size() && bits % 8 == 0
                        ? StoredType::find(kTiffKinds[kind], bits / 8)
                        : std::nullopt;
  if (!type)
    throw Error(
        "has {}-bit samples of TIFF format {}; frames are integers of 8, 16, 32 or 64 bits, "
        "float32 or float64",
        bits, kind + 1);
  if (TIFFIsCODECConfigured(codec) == 0)
    throw Error("uses TIFF compression {}, which this libtiff lacks", codec);
  if (field<uint16_t>(tiff, TIFFTAG_PHOTOMETRIC) == PHOTOMETRIC_YCBCR) {
    if (codec != COMPRESSION_JPEG) throw Error("is stored as YCbCr; save it as RGB");
    TIFFSetField(tiff, TIFFTAG_JPEGCOLORMODE, JPEGCOLORMODE_RGB);
  }
  const int channels = std::max<int>(field<uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL), 1);
  return {*type,
          checked_shape(field<uint32_t>(tiff, TIFFTAG_IMAGELENGTH),
                        field<uint32_t>(tiff, TIFFTAG_IMAGEWIDTH)),
          channels,
          channels > 1 && field<uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
          is_bilevel};
}

bool is_page_whole(TIFF* tiff, uint64_t file_bytes) {
  const uint32_t last =
      (TIFFIsTiled(tiff) != 0 ? TIFFNumberOfTiles(tiff) : TIFFNumberOfStrips(tiff)) - 1;
  return TIFFGetStrileOffset(tiff, last) + TIFFGetStrileByteCount(tiff, last) <= file_bytes;
}

// MetaMorph's STK has one page, and a tag with an entry for each plane.
int64_t metamorph_planes(TIFF* tiff) {
  constexpr uint32_t kUic2Tag = 33629;
  const TIFFField* tag = TIFFFindField(tiff, kUic2Tag, TIFF_ANY);
  uint32_t count = 0;
  void* entries = nullptr;
  if (tag != nullptr && TIFFFieldReadCount(tag) == TIFF_VARIABLE2)
    TIFFGetField(tiff, kUic2Tag, &count, &entries);
  return count;
}

// The array that `count` pages make, with the axes of the first one's description where they fit.
Stack stack_of_pages(const Page& page, int64_t count, bool is_cut_off, TiffDescription described,
                     const InputOptions& options) {
  std::string doubt;
  if (described.has_several_series)
    doubt =
        "has several series, one after another; save each in a file of its own, or add --axes TYX "
        "to take each page for a frame";
  if (options.axes == "TYX" && described.lengths.size() > 1) described = {{count}, "T"};
  std::vector<int64_t>& dimensions = described.lengths;
  std::string& names = described.names;
  const bool is_named = names.size() == dimensions.size();
  const auto stated =
      std::accumulate(dimensions.begin(), dimensions.end(), 1.0, std::multiplies<double>());
  if (stated != static_cast<double>(count) &&
      !(is_cut_off && stated > static_cast<double>(count))) {
    // A series may go on in this file, or in others.
    if (is_named && !names.empty() && names[0] != 'C') {
      dimensions.erase(dimensions.begin());
      names.erase(0, 1);
    }
    const auto frame_pages =
        std::accumulate(dimensions.begin(), dimensions.end(), 1.0, std::multiplies<double>());
    const bool fits = is_named && std::fmod(count, frame_pages) == 0;
    if (is_named && !fits && count > 1) {
      doubt = fmt::format(
          "has {} pages, and its description has {} to a frame; add --axes TYX to take each for a "
          "frame",
          count, frame_pages);
    }
    if (!fits) described = {};
    if (const int64_t frames = fits ? count / static_cast<int64_t>(frame_pages) : count;
        frames > 1) {
      dimensions.insert(dimensions.begin(), frames);
      names.insert(names.begin(), 'T');
    }
  }
  // Where the pages have channels, the axes before them count frames.
  if (page.channels > 1) names.resize(dimensions.size(), 'T');
  const bool is_stated = names.size() == dimensions.size();
  if (page.is_planar) dimensions.push_back(page.channels);
  dimensions.insert(dimensions.end(), {page.shape.rows, page.shape.columns});
  if (page.channels > page.planes()) dimensions.push_back(page.channels);
  names += page.is_planar ? "CYX" : page.channels > 1 ? "YXC" : "YX";
  Stack stack =
      stack_of(dimensions,
               {.given = options.axes, .stated = is_stated ? names : "", .shape = options.shape});
  if (stack.shape != page.format().planes.front()) {
    throw Error(
        "has the shape {} in pages of {}, which are not its frames; save it with photometric='rgb' "
        "or planarconfig='contig'",
        shape_text(dimensions), page.text());
  }
  // tifffile takes a stack of three or four frames for colours, unless it is told otherwise.
  if (page.is_planar && count == 1)
    doubt = fmt::format(
        "has {} planes in one page; add --axes CYX if they are colours, or --axes TYX if they are "
        "frames",
        page.channels);
  if (options.axes.empty() && !doubt.empty()) stack.arrangement.doubt = doubt;
  return stack;
}

std::optional<PixelSize> size_by_resolution(TIFF* tiff, const TiffDescription& described) {
  const auto x = field<float>(tiff, TIFFTAG_XRESOLUTION);
  const auto y = field<float>(tiff, TIFFTAG_YRESOLUTION);
  if (!(x > 0 && y > 0)) return std::nullopt;
  if (described.x_unit > 0) return make_pixel_size(described.x_unit / x, described.y_unit / y);
  const auto code = field<uint16_t>(tiff, TIFFTAG_RESOLUTIONUNIT);
  const double unit = metres_in(code == RESUNIT_INCH         ? "in"
                                : code == RESUNIT_CENTIMETER ? "cm"
                                                             : "");
  // Programs that know no size write 1, or a screen's dots to the inch.
  const auto is_near = [&](double dots) {
    return std::abs(x * metres_in("in") - dots * unit) < 0.1 * unit;
  };
  if (x == 1 || is_near(72) || is_near(96)) return std::nullopt;
  return make_pixel_size(unit / x, unit / y);
}

// All but the source and its arrangement.
StoredFrames properties_of(TIFF* tiff, const Page& page, std::string_view text,
                           const TiffDescription& described, const InputOptions& options) {
  const char* model = "";
  TIFFGetField(tiff, TIFFTAG_MODEL, &model);
  const DectrisHeader detector =
      read_dectris_header(fmt::format("# Detector: {}\n{}", model, text));
  std::optional<PixelSize> size = described.pixel_size ? described.pixel_size : detector.pixel_size;
  if (!size) size = size_by_resolution(tiff, described);
  if (size && described.names.find('Z') != std::string::npos)
    size = make_pixel_size(size->x, size->y, described.spacing);
  return {
      .wide_kind = page.type.wide_kind,
      .pixel_size = size,
      .has_gaps = options.marks_gaps && detector.names_detector && kind_of(page.type.type) != 'f',
      .are_gaps_negative = true};
}

Tiff open_again(const std::string& path) {
  Tiff tiff = open_tiff_handle(path, "rm");
  if (!tiff) throw Error("{}: cannot be opened again: {}", path, tiff_error.data());
  return tiff;
}

// libtiff stops inflating once a strip or tile is full, and so may never reach its checksum.
bool passes_its_checksum(TIFF* tiff, uint32_t part, std::span<const std::byte> decoded) {
  const auto codec = field<uint16_t>(tiff, TIFFTAG_COMPRESSION);
  if ((codec != COMPRESSION_ADOBE_DEFLATE && codec != COMPRESSION_DEFLATE) ||
      field<uint16_t>(tiff, TIFFTAG_FILLORDER) != FILLORDER_MSB2LSB)
    return true;
  const uint64_t capacity = TIFFIsTiled(tiff) != 0 ? TIFFTileSize64(tiff) : TIFFStripSize64(tiff);
  constexpr uint64_t kChecksumBytes = 4;
  constexpr uint64_t kMaxOverhead = 4096;
  std::vector<uint8_t> stored(
      std::clamp(TIFFGetStrileByteCount(tiff, part), kChecksumBytes, 2 * capacity + kMaxOverhead));
  const auto read_raw = TIFFIsTiled(tiff) != 0 ? TIFFReadRawTile : TIFFReadRawStrip;
  read_raw(tiff, part, stored.data(), std::ssize(stored));
  uint32_t stated = 0;
  for (const uint8_t byte : std::span(stored).last(kChecksumBytes)) stated = stated << 8 | byte;
  if (stated == libdeflate_adler32(1, decoded.data(), decoded.size())) return true;

  // A predictor, the byte order or padding also makes them differ.
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!inflater) throw std::bad_alloc();
  std::vector<std::byte> again(capacity);
  size_t count = 0;
  if (libdeflate_zlib_decompress(inflater.get(), stored.data(), stored.size(), again.data(),
                                 capacity, &count) == LIBDEFLATE_SUCCESS)
    return true;
  tiff_error = {"its checksum is wrong"};
  return false;
}

bool decode_strips(TIFF* tiff, uint16_t plane, std::span<std::byte> to) {
  for (uint32_t strip = TIFFComputeStrip(tiff, 0, plane); !to.empty(); ++strip) {
    const tmsize_t count =
        TIFFReadEncodedStrip(tiff, strip, to.data(), static_cast<tmsize_t>(to.size()));
    if (count <= 0 || !passes_its_checksum(tiff, strip, to.first(count))) return false;
    to = to.subspan(count);
  }
  return true;
}

bool decode_bits(TIFF* tiff, Plane shape, std::span<std::byte> to) {
  const size_t columns = shape.columns;
  const size_t pitch = (columns + 7) / 8;
  std::vector<std::byte> bits(pitch * shape.rows);
  if (!decode_strips(tiff, 0, bits)) return false;
  for (size_t at = 0; at < to.size(); ++at)
    to[at] = bits[at / columns * pitch + at % columns / 8] >> (7 - at % columns % 8) & std::byte{1};
  return true;
}

bool decode_tiles(TIFF* tiff, const Page& page, uint16_t plane, std::span<std::byte> to) {
  const size_t bytes = to.size() / page.shape.samples();
  const size_t columns = page.shape.columns;
  const size_t rows = page.shape.rows;
  const size_t tile_columns = field<uint32_t>(tiff, TIFFTAG_TILEWIDTH);
  const size_t tile_rows = field<uint32_t>(tiff, TIFFTAG_TILELENGTH);
  if (tile_columns * tile_rows == 0 ||
      tile_columns * tile_rows > static_cast<size_t>(kMaxArraySamples / page.channels))
    return false;
  std::vector<std::byte> tile(TIFFTileSize(tiff));
  for (size_t top = 0; top < rows; top += tile_rows) {
    for (size_t left = 0; left < columns; left += tile_columns) {
      if (TIFFReadTile(tiff, tile.data(), left, top, 0, plane) < 0 ||
          !passes_its_checksum(tiff, TIFFComputeTile(tiff, left, top, 0, plane), tile))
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
      : path_(std::move(path)),
        context_(context),
        page_(current_page(tiff.get())),
        format_(page_.format()) {
    bool is_whole = true;
    do {
      if ((field<uint32_t>(tiff.get(), TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0) continue;
      const Page page = current_page(tiff.get());
      if (page.text() != page_.text() || page.is_planar != page_.is_planar ||
          page.is_bilevel != page_.is_bilevel || page.type.wide_kind != page_.type.wide_kind) {
        throw Error("page {} is {}, and the first is {}; all frames must be alike",
                    pages_.size() + 1, page.text(), page_.text());
      }
      is_whole = is_page_whole(tiff.get(), file_bytes);
      if (is_whole) pages_.push_back(TIFFCurrentDirOffset(tiff.get()));
    } while (is_whole && TIFFLastDirectory(tiff.get()) == 0 &&
             (is_whole = TIFFReadDirectory(tiff.get()) != 0));
    if (pages_.empty()) throw Error("is cut off in frame 0, and holds no whole page");
    is_cut_off_ = !is_whole;
    idle_.push_back(std::move(tiff));
  }

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return 16; }
  std::optional<int64_t> expected_frames() const override { return planes(); }
  bool is_cut_off() const { return is_cut_off_; }

  // Once it is known which pages make a frame.
  void start(FrameNamer namer) {
    namer_ = namer;
    if (!is_cut_off_) return;
    context_.notices.damage(fmt::format("{}: is damaged or cut off in {}, after {} pages", path_,
                                        namer_(static_cast<int64_t>(planes())), pages_.size()));
  }

  ReadResult read(const ReadRequest& request) override {
    ReadResult result = losable_frames(std::min(request.capacity, planes() - next_));
    result.complete = [this, request, first = next_, info = result.info] {
      Tiff tiff = take_handle();
      for (size_t i = 0; i < info.size(); ++i)
        *info[i].loss =
            !decode(tiff.get(), first + i, request.frame(i).first(format_.frame_bytes()));
      const std::lock_guard lock(mutex_);
      idle_.push_back(std::move(tiff));
    };
    next_ += result.count;
    return result;
  }

 private:
  size_t planes() const { return pages_.size() * page_.planes(); }

  // A handle serves one thread at a time.
  Tiff take_handle() {
    const std::lock_guard lock(mutex_);
    if (idle_.empty()) return open_again(path_);
    Tiff tiff = std::move(idle_.back());
    idle_.pop_back();
    return tiff;
  }

  bool decode(TIFF* tiff, size_t index, std::span<std::byte> to) const {
    const size_t page = index / page_.planes();
    const auto plane = static_cast<uint16_t>(index % page_.planes());
    const bool is_found =
        TIFFCurrentDirOffset(tiff) == pages_[page] || TIFFSetSubDirectory(tiff, pages_[page]) != 0;
    if (is_found) current_page(tiff);
    if (is_found && (page_.is_bilevel         ? decode_bits(tiff, page_.shape, to)
                     : TIFFIsTiled(tiff) != 0 ? decode_tiles(tiff, page_, plane, to)
                                              : decode_strips(tiff, plane, to)))
      return true;
    std::fill(to.begin(), to.end(), std::byte{0});
    context_.notices.damage(fmt::format("{}: in {}, page {} is damaged, and is taken as zeros ({})",
                                        path_, namer_(static_cast<int64_t>(index)), page + 1,
                                        tiff_error.data()));
    return false;
  }

  std::string path_;
  IoContext context_;
  FrameNamer namer_;
  Page page_;
  StreamFormat format_;
  bool is_cut_off_ = false;
  std::vector<uint64_t> pages_;
  size_t next_ = 0;
  std::mutex mutex_;
  std::vector<Tiff> idle_;
};

}  // namespace

bool is_tiff(std::string_view first_bytes) {
  using namespace std::string_view_literals;
  constexpr std::array kSignatures{"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv};
  return std::find(kSignatures.begin(), kSignatures.end(), first_bytes.substr(0, 4)) !=
         kSignatures.end();
}

StoredFrames open_tiff(std::unique_ptr<ByteInput> input, const InputOptions& options,
                       const IoContext& context) {
  const std::string path = input->name();
  Tiff tiff = open_tiff_handle(path, "rm");
  if (!tiff) throw Error("{}: cannot be read as TIFF: {}", path, tiff_error.data());
  const Page page = naming(path, [&] { return current_page(tiff.get()); });
  const char* text = "";
  TIFFGetField(tiff.get(), TIFFTAG_IMAGEDESCRIPTION, &text);
  const TiffDescription described =
      read_tiff_description(text, page.shape.samples() * page.channels);
  StoredFrames stored = properties_of(tiff.get(), page, text, described, options);
  const auto arrange = [&](int64_t pages, bool is_cut_off) {
    return naming(path,
                  [&] { return stack_of_pages(page, pages, is_cut_off, described, options); });
  };

  // These put all the samples after the first page. Any other pages come last, and are missing past
  // 4 GiB and in a file that is cut off.
  const int64_t planes = metamorph_planes(tiff.get());
  const int64_t pages = std::max(planes, described.contiguous_pages);
  const bool is_plain = TIFFIsTiled(tiff.get()) == 0 &&
                        field<uint16_t>(tiff.get(), TIFFTAG_COMPRESSION) == COMPRESSION_NONE;
  // tifffile's description may have been copied, with one page, by a program that knows no better.
  const bool is_one_page = text[0] == '{' && TIFFLastDirectory(tiff.get()) != 0 &&
                           std::strstr(text, R"("truncated": true)") == nullptr;
  if (pages > 1 && !is_one_page && !page.is_bilevel && (is_plain || planes > 1) &&
      TIFFReadDirectory(open_again(path).get()) == 0) {
    if (!is_plain) throw Error("{}: is a compressed MetaMorph stack; save it uncompressed", path);
    const Stack stack = arrange(pages, false);
    const InputOptions layout{.shape = stack.shape,
                              .type = page.type.type,
                              .is_big_endian = TIFFIsBigEndian(tiff.get()) != 0,
                              .file_header = TIFFGetStrileOffset(tiff.get(), 0)};
    stored.source = open_raw(std::move(input), layout, stack.planes, context,
                             FrameNamer(options, stack.arrangement));
    stored.arrangement = stack.arrangement;
    return stored;
  }
  auto source = naming(path, [&] {
    return std::make_unique<TiffSource>(path, std::move(tiff), *input->size(), context);
  });
  const Stack stack = arrange(*source->expected_frames() / page.planes(), source->is_cut_off());
  source->start(FrameNamer(options, stack.arrangement));
  stored.source = std::move(source);
  stored.arrangement = stack.arrangement;
  return stored;
}

}  // namespace headrace::frames
