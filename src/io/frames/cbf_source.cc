// CBF files of one image, as detectors and XDS write them: CIF text, MIME fields, and the values.

#include "io/frames/array_sources.h"

extern "C" {
#include <libavutil/base64.h>
#include <libavutil/md5.h>
}

#include <map>

#include "base/number_text.h"
#include "io/frames/dectris_header.h"

namespace headrace::frames {
namespace {

constexpr std::string_view kCbfBoundary = "--CIF-BINARY-FORMAT-SECTION--";
constexpr std::string_view kCbfValuesMark = "\x0c\x1a\x04\xd5";

struct CbfImage {
  StoredType type;
  Plane shape;
  bool is_compressed = false;
  bool is_big_endian = false;
  uint64_t bytes = 0;
  std::string digest;  // MD5 in base 64, if there is one
};

// Leaves the input at the first value.
std::string read_cbf_header(ByteInput& input) {
  constexpr size_t kMaxHeaderBytes = 1 << 20;
  for (size_t count = 4096;; count *= 4) {
    const std::string_view text = input.peek(count);
    if (const size_t end = text.find(kCbfValuesMark); end != std::string_view::npos) {
      std::string header(text.substr(0, end));
      input.skip(end + kCbfValuesMark.size());
      return header;
    }
    if (text.size() < count)
      throw Error("is cut off or damaged before frame 0, or is no CBF file with binary values");
    if (count >= kMaxHeaderBytes)
      throw Error("has no binary values within {} bytes, the limit of a CBF header", count);
  }
}

// As in "signed 32-bit integer" or "signed 64-bit real IEEE".
StoredType cbf_type(const std::string& name) {
  const std::vector<std::string_view> words = split(name, " -");
  const size_t bits = words.size() >= 4 ? parse_number<size_t>(words[1]).value_or(0) : 0;
  if (bits > 0 && bits % 8 == 0 && (words[3] == "integer" || words[3] == "real")) {
    const char kind = words[3] == "real" ? 'f' : words[0] == "signed" ? 'i' : 'u';
    if (const std::optional<StoredType> type = StoredType::find(kind, bits / 8)) return *type;
  }
  throw Error("holds values of the CBF type '{}'; frames are integers, float32 or float64",
              printable(name));
}

CbfImage parse_cbf_fields(std::string_view text) {
  std::map<std::string, std::string_view> fields;
  for (const std::string_view part : split(text, "\n;")) {
    const size_t end = std::min(part.find_first_of(":="), part.size());
    fields[lower_case(std::string(trimmed(part.substr(0, end))))] =
        trimmed(part.substr(std::min(end + 1, part.size())), " \t\r\"'");
  }
  const auto words = [&](const char* key) { return lower_case(std::string(fields[key])); };
  const auto number = [&](const char* key) {
    const std::optional<int64_t> value = parse_number<int64_t>(fields[key]);
    if (value < 0) throw Error("the CBF header of frame 0 has no number for {}", key);
    return *value;
  };
  CbfImage image{.type = cbf_type(words("x-binary-element-type")),
                 .shape = checked_shape(number("x-binary-size-second-dimension"),
                                        number("x-binary-size-fastest-dimension")),
                 .is_compressed = words("conversions") == "x-cbf_byte_offset",
                 .is_big_endian = words("x-binary-element-byte-order") == "big_endian",
                 .bytes = static_cast<uint64_t>(number("x-binary-size")),
                 .digest = std::string(fields["content-md5"])};
  if (!image.is_compressed && !words("conversions").empty() && words("conversions") != "x-cbf_none")
    throw Error("uses the CBF compression {}; convert it to byte offset, as with cif2cbf -c b",
                printable(fields["conversions"]));
  if (image.is_compressed && kind_of(image.type.type) == 'f' && image.type.wide_kind == 0)
    throw Error("has real numbers in CBF's byte offset compression, which is for integers");
  if (parse_number<int64_t>(fields["x-binary-size-third-dimension"]) > 1)
    throw Error("holds a volume; CBF is read as one image a file");
  const uint64_t count = image.shape.samples();
  constexpr uint64_t kMaxOffsetBytes = 1 + 2 + 4 + 8;
  if (parse_number<uint64_t>(fields["x-binary-number-of-elements"]).value_or(count) != count ||
      (image.is_compressed ? image.bytes < count || image.bytes > count * kMaxOffsetBytes
                           : image.bytes != count * sample_bytes(image.type.type))) {
    throw Error("the CBF header of frame 0 is damaged: its sizes do not fit the shape {}",
                shape_text(image.shape));
  }
  return image;
}

// Each value is a difference from the one before, in one byte. The least number of a width says
// that one of twice the width follows in its place. False unless the values use up the bytes.
template <class Word>
bool add_up_offsets(std::span<const std::byte> from, std::span<std::byte> frame) {
  const std::byte* at = from.data();
  const std::byte* const end = at + from.size();
  int64_t offset = 0;
  bool is_short = false;
  const auto take = [&]<class Offset>(Offset stored) {
    if (end - at < static_cast<ptrdiff_t>(sizeof stored)) return is_short = true;
    std::memcpy(&stored, at, sizeof stored);
    at += sizeof stored;
    offset = stored;  // NOLINT(*-signed-char-misuse, cert-str34-c): it is a number
    return stored != std::numeric_limits<Offset>::min();
  };
  Word value = 0;
  for (size_t to = 0; to < frame.size() && !is_short; to += sizeof value) {
    if (!take(int8_t{}) && !take(int16_t{}) && !take(int32_t{})) take(int64_t{});
    value += static_cast<Word>(offset);
    std::memcpy(&frame[to], &value, sizeof value);
  }
  return !is_short && at == end;
}

std::string md5_in_base64(std::span<const std::byte> bytes) {
  std::array<uint8_t, 16> digest{};
  av_md5_sum(digest.data(), reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size());
  std::array<char, AV_BASE64_SIZE(sizeof digest)> text{};
  return av_base64_encode(text.data(), text.size(), digest.data(), digest.size());
}

class CbfSource final : public Source {
 public:
  CbfSource(std::unique_ptr<ByteInput> input, CbfImage image, std::string frame_name,
            Notices& notices)
      : input_(std::move(input)),
        image_(std::move(image)),
        format_(make_array_format(image_.type.type, image_.shape)),
        frame_name_(std::move(frame_name)),
        notices_(notices) {}

  const StreamFormat& format() const override { return format_; }
  std::optional<int64_t> expected_frames() const override { return 1; }
  bool is_cut_off() const { return input_->position() + image_.bytes > input_->size(); }

  ReadResult read(const ReadRequest& request) override {
    if (std::exchange(is_read_, true)) return {};
    ReadResult result = losable_frames(1);
    result.complete = [this, frame = request.frame(0).first(format_.frame_bytes()),
                       loss = result.info.front().loss] {
      const std::string_view fault = decode(frame);
      if (fault.empty()) return;
      std::ranges::fill(frame, std::byte{0});
      *loss = true;
      notices_.damage(
          fmt::format("{}: {} {}, and is taken as zeros", input_->name(), frame_name_, fault));
    };
    return result;
  }

 private:
  // Gives what is wrong with it, if anything.
  std::string_view decode(std::span<std::byte> frame) const {
    if (is_cut_off()) return "is cut off";
    std::vector<std::byte> compressed(image_.is_compressed ? image_.bytes : 0);
    const std::span<std::byte> stored = image_.is_compressed ? compressed : frame;
    input_->read_at(stored, input_->position());
    if (!image_.digest.empty() && image_.digest != md5_in_base64(stored))
      return "is damaged (its checksum is wrong)";
    const size_t bytes = sample_bytes(format_.sample_type);
    if (!image_.is_compressed) {
      if (image_.is_big_endian) swap_bytes(frame, bytes);
      return {};
    }
    const auto add_up = bytes == 1   ? add_up_offsets<uint8_t>
                        : bytes == 2 ? add_up_offsets<uint16_t>
                        : bytes == 4 ? add_up_offsets<uint32_t>
                                     : add_up_offsets<uint64_t>;
    return add_up(stored, frame) ? "" : "is damaged (its values do not fit its shape)";
  }

  std::unique_ptr<ByteInput> input_;
  CbfImage image_;
  StreamFormat format_;
  std::string frame_name_;
  Notices& notices_;
  bool is_read_ = false;
};

}  // namespace

StoredFrames open_cbf(std::unique_ptr<ByteInput> input, const InputOptions& options,
                      const IoContext& context) {
  const std::string name = input->name();
  return naming(name, [&] {
    const std::string header = read_cbf_header(*input);
    const size_t boundary = header.rfind(kCbfBoundary);
    if (boundary == std::string::npos) throw Error("the CBF header of frame 0 is damaged");
    const CbfImage image = parse_cbf_fields(std::string_view(header).substr(boundary));
    const DectrisHeader detector = read_dectris_header(header.substr(0, boundary));
    const Stack stack = stack_of({image.shape.rows, image.shape.columns}, {.given = options.axes});
    const FrameNamer namer(options);

    // Padding comes first, of 4 KiB at most.
    constexpr uint64_t kSearchedBytes = 1 << 14;
    const uint64_t end = std::min(input->position() + image.bytes, input->size().value_or(0));
    std::string rest(std::min(input->size().value_or(0) - end, kSearchedBytes), '\0');
    input->read_at(std::as_writable_bytes(std::span(rest)), end);
    if (rest.find("X-Binary-Size") != std::string::npos) {
      context.notices.damage(
          fmt::format("{}: has more after {}, which is not read; CBF is read as one image a file",
                      name, namer(0)));
    }
    auto source = std::make_unique<CbfSource>(std::move(input), image, namer(0), context.notices);
    // In a series, zeros keep its place.
    if (source->is_cut_off() && !options.frames_before) throw Error("is cut off in frame 0");
    return StoredFrames{
        .source = std::move(source),
        .arrangement = stack.arrangement,
        .wide_kind = image.type.wide_kind,
        .pixel_size = detector.pixel_size,
        .has_gaps = options.marks_gaps && detector.names_detector && image.type.wide_kind == 0,
        .are_gaps_negative = true};
  });
}

}  // namespace headrace::frames
