#include "io/frames/npy.h"

#include <algorithm>
#include <charconv>
#include <cstring>

#include "base/error.h"
#include "io/frames/array_sources.h"
#include "io/frames/frame_layout.h"

namespace headrace::frames {
namespace {

constexpr size_t kMaxHeaderBytes = 1 << 16;
constexpr size_t kMaxDimensions = 64;

[[noreturn]] void refuse_header() { throw Error("its NPY header is damaged"); }

std::string read_exactly(const ReadBytes& read, size_t count) {
  std::string bytes(count, '\0');
  if (read(std::as_writable_bytes(std::span(bytes))) < count)
    throw Error("is cut off in its NPY header");
  return bytes;
}

// The header is a Python dictionary. This gives all that follows a key's colon.
std::string_view after_key(std::string_view header, std::string_view key) {
  size_t at = header.find(key);
  if (at != std::string_view::npos) at = header.find_first_not_of("'\" :", at + key.size());
  if (at == std::string_view::npos) refuse_header();
  return header.substr(at);
}

std::vector<int64_t> parse_shape(std::string_view text) {
  if (!text.starts_with('(') || text.find(')') == std::string_view::npos) refuse_header();
  text = text.substr(1, text.find(')') - 1);
  std::vector<int64_t> shape;
  // Python 2 wrote an L after each number.
  for (size_t at = 0; (at = text.find_first_not_of(", L", at)) != std::string_view::npos;) {
    const auto [end, failure] =
        std::from_chars(&text[at], text.data() + text.size(), shape.emplace_back());
    if (failure != std::errc() || shape.back() < 0) refuse_header();
    if (shape.size() > kMaxDimensions) throw Error("has more than {} dimensions", kMaxDimensions);
    at = end - text.data();
  }
  return shape;
}

template <class T>
double load_as(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

using LoadValue = double (*)(const std::byte*);

LoadValue loader_for(const NpyHeader& header) {
  if (const auto type = find_sample_type(header.kind, header.item_bytes)) {
    return visit_sample_type(*type, [](auto zero) -> LoadValue { return load_as<decltype(zero)>; });
  }
  if (header.kind == 'i' && header.item_bytes == 8) return load_as<int64_t>;
  if (header.kind == 'u' && header.item_bytes == 8) return load_as<uint64_t>;
  if (header.kind == 'f' && header.item_bytes == 2) {
    return [](const std::byte* bytes) {
      return from_half(static_cast<uint16_t>(load_as<uint16_t>(bytes)));
    };
  }
  throw Error("holds values of the type '{}'; a table needs real numbers", header.descr);
}

std::vector<double> to_c_order(const std::vector<double>& values,
                               const std::vector<int64_t>& shape) {
  std::vector<double> ordered(values.size());
  for (size_t from = 0; from < values.size(); ++from) {
    size_t rest = from;
    size_t to = 0;
    for (const size_t length : shape) {
      to = to * length + rest % length;
      rest /= length;
    }
    ordered[to] = values[from];
  }
  return ordered;
}

}  // namespace

NpyHeader read_npy_header(const ReadBytes& read) {
  if (read_exactly(read, kNpySignature.size()) != kNpySignature)
    throw Error("is not an NPY file; write it with numpy.save");
  const int version = static_cast<unsigned char>(read_exactly(read, 2)[0]);
  if (version < 1 || version > 3)
    throw Error("has NPY version {}; versions 1 to 3 are read", version);
  uint32_t length = 0;
  const size_t length_bytes = version == 1 ? 2 : 4;
  std::memcpy(&length, read_exactly(read, length_bytes).data(), length_bytes);
  if (length > kMaxHeaderBytes)
    throw Error("has an NPY header of {} bytes; the limit is {}", length, kMaxHeaderBytes);
  const std::string text = read_exactly(read, length);

  const std::string_view descr = after_key(text, "descr");
  if (descr.starts_with('[')) throw Error("holds a structured array; save one of its fields");
  NpyHeader header{
      .descr = std::string(descr.substr(0, std::min<size_t>(descr.find_first_of("'\""), 16))),
      .is_fortran_order = after_key(text, "fortran_order").starts_with("True"),
      .shape = parse_shape(after_key(text, "shape"))};
  const auto is_printable = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (header.descr.size() < 2 ||
      !std::all_of(header.descr.begin(), header.descr.end(), is_printable))
    refuse_header();
  header.is_big_endian = header.descr[0] == '>';
  // A Boolean is a byte of 0 or 1.
  header.kind = header.descr[1] == 'b' ? 'u' : header.descr[1];
  std::from_chars(header.descr.data() + 2, header.descr.data() + header.descr.size(),
                  header.item_bytes);
  return header;
}

Array read_npy_array(const ReadBytes& read) {
  const NpyHeader header = read_npy_header(read);
  const LoadValue load = loader_for(header);
  const bool fits_f32 = header.item_bytes < 4 || (header.kind == 'f' && header.item_bytes == 4);
  Array array{.shape = header.shape, .precision = fits_f32 ? SampleType::f32 : SampleType::f64};
  // Memory is taken as the values arrive, since a header can promise any number.
  const size_t count = checked_table_size(header.shape);
  std::vector<std::byte> chunk;
  while (array.values.size() < count) {
    chunk.resize(std::min<size_t>(count - array.values.size(), 1 << 14) * header.item_bytes);
    if (const size_t got = read(chunk); got < chunk.size()) {
      throw Error("is cut off: its shape {} needs {} values, and it has {}",
                  shape_text(header.shape), count, array.values.size() + got / header.item_bytes);
    }
    if (header.is_big_endian) swap_bytes(chunk, header.item_bytes);
    for (size_t at = 0; at < chunk.size(); at += header.item_bytes)
      array.values.push_back(load(&chunk[at]));
  }
  if (header.is_fortran_order) array.values = to_c_order(array.values, array.shape);
  return array;
}

std::string read_npy_text(const ReadBytes& read) {
  const NpyHeader header = read_npy_header(read);
  if ((header.kind != 'S' && header.kind != 'U') || header.item_bytes > 64)
    throw Error("is not a short text");
  std::string text = read_exactly(read, header.item_bytes * (header.kind == 'U' ? 4 : 1));
  std::erase_if(text, [](char letter) { return letter < ' '; });
  return text;
}

std::string npy_header(SampleType type, const std::vector<int64_t>& shape) {
  constexpr size_t kTextBytes = 128 - 10;
  const std::string text = fmt::format(
      "{{'descr': '{}{}{}', 'fortran_order': False, 'shape': {}, }}",
      sample_bytes(type) == 1 ? '|' : '<', kind_of(type), sample_bytes(type), shape_text(shape));
  return fmt::format("{}\x01{}{}{}{:<{}}\n", kNpySignature, '\0', static_cast<char>(kTextBytes),
                     '\0', text, kTextBytes - 1);
}

namespace {

// In Fortran order the frame's index runs fastest, so each pixel's values lie together and every
// frame is spread over the whole file. This gathers a block of frames in each pass.
class FortranSource final : public Source {
 public:
  // `stored` is a frame's shape in the file, which is one row if the frames are flattened.
  FortranSource(std::unique_ptr<ByteInput> input, const InputOptions& layout, int64_t frames,
                Plane stored)
      : input_(std::move(input)),
        format_(make_array_format(*layout.type, *layout.shape)),
        stored_(stored),
        value_bytes_(sample_bytes(*layout.type)),
        is_big_endian_(layout.is_big_endian),
        frames_(frames),
        block_frames_(std::clamp<int64_t>(kBlockBytes / static_cast<int64_t>(format_.frame_bytes()),
                                          1, frames)) {
    if (!input_->size() && block_frames_ < frames) {
      throw Error("{}: is in Fortran order, of which a pipe can bring only {} MiB; name the file",
                  input_->name(), kBlockBytes >> 20);
    }
    if (input_->size()) check_length(*input_->size() - input_->position());
  }

  const StreamFormat& format() const override { return format_; }
  int useful_readers() const override { return 4; }
  std::optional<int64_t> expected_frames() const override { return frames_; }

  // Whole blocks only, since a block is loaded at its first frame.
  int64_t skip(int64_t most) override {
    const int64_t count = std::min(most, frames_ - next_) / block_frames_ * block_frames_;
    if (next_ % block_frames_ != 0) return 0;
    next_ += count;
    return count;
  }

  ReadResult read(const ReadRequest& request) override {
    if (next_ == frames_) return {};
    const int64_t first = next_ % block_frames_;
    if (first == 0) load_block();
    const int64_t held = static_cast<int64_t>(block_->size() / format_.frame_bytes());
    ReadResult result = untimed_frames(std::min<size_t>(request.capacity, held - first));
    next_ += static_cast<int64_t>(result.count);
    result.complete = [this, block = block_, first, held, request, count = result.count] {
      visit_sample_type(format_.sample_type, [&](auto zero) {
        std::byte* to = request.memory.data();
        for (int64_t row = 0; row < stored_.rows; ++row) {
          for (int64_t column = 0; column < stored_.columns; ++column, to += sizeof zero) {
            const std::byte* from =
                block->data() + ((column * stored_.rows + row) * held + first) * sizeof zero;
            for (size_t i = 0; i < count; ++i)
              std::memcpy(to + i * request.stride, from + i * sizeof zero, sizeof zero);
          }
        }
      });
    };
    return result;
  }

 private:
  static constexpr int64_t kBlockBytes = int64_t{128} << 20;

  void check_length(uint64_t bytes) const {
    if (bytes / format_.frame_bytes() >= static_cast<uint64_t>(frames_)) return;
    throw Error(
        "{}: is cut off at {} of {} bytes, and in Fortran order that leaves no frame whole, not "
        "even frame 0",
        input_->name(), bytes, frames_ * format_.frame_bytes());
  }

  void load_block() {
    const size_t pixels = stored_.samples();
    const size_t run = std::min(block_frames_, frames_ - next_) * value_bytes_;
    block_.reset();
    block_ = std::make_shared<std::vector<std::byte>>(pixels * run);
    if (block_frames_ == frames_) {
      check_length(input_->read(*block_));
    } else {
      // Reading across a short gap is cheaper than another system call.
      const size_t pitch = frames_ * value_bytes_;
      const size_t pixels_per_read = pitch <= run + 2048 ? (1 << 20) / pitch + 1 : 1;
      std::vector<std::byte> stretch;
      for (size_t pixel = 0; pixel < pixels; pixel += pixels_per_read) {
        const size_t count = std::min(pixels_per_read, pixels - pixel);
        stretch.resize((count - 1) * pitch + run);
        input_->read_at(stretch, input_->position() + pixel * pitch + next_ * value_bytes_);
        for (size_t i = 0; i < count; ++i)
          std::memcpy(&(*block_)[(pixel + i) * run], &stretch[i * pitch], run);
      }
    }
    if (is_big_endian_) swap_bytes(*block_, value_bytes_);
  }

  std::unique_ptr<ByteInput> input_;
  StreamFormat format_;
  Plane stored_;
  size_t value_bytes_;
  bool is_big_endian_;
  int64_t frames_;
  int64_t block_frames_;
  int64_t next_ = 0;
  std::shared_ptr<std::vector<std::byte>> block_;
};

}  // namespace

StoredFrames open_npy(std::unique_ptr<ByteInput> input, const InputOptions& options,
                      const IoContext& context) {
  const std::string name = input->name();
  const NpyHeader header = naming(name, [&] {
    return read_npy_header([&](std::span<std::byte> to) { return input->read(to); });
  });
  const std::optional<StoredType> type = StoredType::find(header.kind, header.item_bytes);
  if (!type) {
    throw Error(
        "{}: holds values of the type '{}'; frames are integers, float32 or float64, so convert "
        "them with astype()",
        name, header.descr);
  }
  const Stack stack = naming(name, [&] {
    return stack_of(header.shape, {.given = options.axes,
                                   .shape = options.shape,
                                   .holds_bytes = type->type == SampleType::u8});
  });
  InputOptions layout{
      .shape = stack.shape, .type = type->type, .is_big_endian = header.is_big_endian};
  if (stack.arrangement.outer.empty()) layout.max_frames = options.max_frames;
  const FrameNamer namer(options, stack.arrangement);
  const uint64_t frame_bytes = stack.shape.samples() * header.item_bytes;
  if (input->size() &&
      (*input->size() - input->position()) / frame_bytes > static_cast<uint64_t>(stack.planes)) {
    context.notices.damage(fmt::format(
        "{}: has more after its array of {}, which is not read, so {} is the last; save the frames "
        "as one array",
        name, shape_text(header.shape), namer(stack.planes - 1)));
  }
  if (!header.is_fortran_order)
    return {open_raw(std::move(input), layout, stack.planes, context, namer), stack.arrangement,
            type->wide_kind};
  if ((stack.planes > 1 && stack.planes != header.shape.front()) || stack.arrangement.inner > 0) {
    throw Error(
        "{}: has the shape {} in Fortran order, where only the first dimension can count frames; "
        "save numpy.ascontiguousarray of it",
        name, shape_text(header.shape));
  }
  const auto columns = static_cast<int>(header.shape.back());
  const Plane stored{columns, static_cast<int>(stack.shape.samples()) / columns};
  return {std::make_unique<FortranSource>(std::move(input), layout, stack.planes, stored),
          stack.arrangement, type->wide_kind};
}

}  // namespace headrace::frames
