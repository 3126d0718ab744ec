#include "io/mrc/mrc.h"

#include "base/names.h"
#include "io/frames/array_sources.h"
#include "io/frames/pixel_size.h"
#include "io/mrc/header.h"

namespace headrace::mrc {
namespace {

struct StoredHeader : Header {
  bool is_big_endian = false;

  bool has_signature() const { return std::string_view(signature.data(), 3) == "MAP"; }
  bool has_lengths() const { return std::ranges::min(lengths) > 0 && extended_bytes >= 0; }
  bool is_plausible() const {
    return has_lengths() && mode >= Mode::bytes && mode <= Mode::nibbles;
  }
  bool has_axes() const { return std::ranges::is_permutation(axes, Header().axes); }

  bool is_from_imod() const { return imod_stamp == 1'146'047'817; }
  bool has_unsigned_bytes() const { return is_from_imod() && (imod_flags & 1) == 0; }
  // SerialEM did this before there was a mode for it. The columns that it states count bytes.
  bool has_nibbles_as_bytes() const {
    return mode == Mode::bytes && is_from_imod() && (imod_flags & 16) != 0;
  }
};

// The machine stamp is often missing or wrong. The right byte order makes the numbers smaller.
StoredHeader decode_header(std::string_view bytes) {
  Header little;
  std::memcpy(&little, bytes.data(), sizeof little);
  Header big = little;
  frames::swap_bytes(std::as_writable_bytes(std::span(&big, 1)).first(offsetof(Header, signature)),
                     4);
  const auto size_of = [](const Header& header) {
    double values = 1;
    for (const int32_t length : header.lengths) values *= static_cast<uint32_t>(length);
    return std::tuple(static_cast<uint32_t>(header.mode), static_cast<uint32_t>(header.axes[0]),
                      values);
  };
  return size_of(big) < size_of(little) ? StoredHeader{big, true} : StoredHeader{little};
}

// As the values are given, which for halves and nibbles is not as they are stored.
SampleType type_of(const StoredHeader& header) {
  switch (header.mode) {
    case Mode::bytes:
      return header.has_unsigned_bytes() || header.has_nibbles_as_bytes() ? SampleType::u8
                                                                          : SampleType::i8;
    case Mode::i16: return SampleType::i16;
    case Mode::u16: return SampleType::u16;
    case Mode::f16:
    case Mode::f32: return SampleType::f32;
    case Mode::rgb:
    case Mode::nibbles: return SampleType::u8;
    case Mode::complex_i16:
    case Mode::complex_f32:
      throw Error(
          "holds complex numbers (MRC mode {}), and frames are real; save the amplitudes, or the "
          "parts",
          static_cast<int>(header.mode));
  }
  throw Error("has the MRC mode {}; modes 0, 1, 2, 6, 12, 16 and 101 are read",
              static_cast<int>(header.mode));
}

frames::Stack stack_in(const StoredHeader& header, const frames::InputOptions& options) {
  const auto [columns, rows, sections] = header.lengths;
  const int32_t depth = header.intervals[2];
  std::vector<int64_t> shape{sections};
  std::string names = header.space_group == kImageStack ? "T" : "Z";
  if (header.space_group >= kVolumeStack && header.space_group <= kLastVolumeStack) {
    if (depth < 1 || sections % depth != 0)
      throw Error("is a stack of volumes of {} sections, and has {} in all", depth, sections);
    shape = {sections / depth, depth};
    names = "TZ";
  } else if (sections == 1 && header.space_group == kImageStack) {
    shape.clear();
    names.clear();
  }
  shape.insert(shape.end(), {rows, int64_t{columns} * (header.has_nibbles_as_bytes() ? 2 : 1)});
  names += "YX";
  if (header.mode == Mode::rgb) {
    shape.push_back(3);
    names += 'C';
  }
  return frames::stack_of(shape, {.given = options.axes, .stated = names});
}

std::optional<PixelSize> pixel_size_in(const StoredHeader& header) {
  const auto step_along = [&](size_t stored_axis) {
    const size_t axis = header.has_axes() ? header.axes[stored_axis] - 1 : stored_axis;
    return header.intervals[axis] > 0 ? kAngstrom * header.cell[axis] / header.intervals[axis] : 0;
  };
  return frames::make_pixel_size(step_along(0), step_along(1),
                                 header.space_group == kImageStack ? 0 : step_along(2));
}

}  // namespace

bool is_extension(const std::string& extension) {
  constexpr std::array kExtensions{"mrc", "mrcs", "map", "st", "rec", "ali"};
  return std::ranges::count(kExtensions, extension) > 0;
}

bool is_file(ByteInput& input) {
  const std::string extension = extension_of(input.name());
  if (extension == "mrc" || extension == "mrcs") return true;
  const std::string_view bytes = input.peek(sizeof(Header));
  if (bytes.size() < sizeof(Header)) return false;
  const StoredHeader header = decode_header(bytes);
  // Old files have no signature.
  return header.is_plausible() && (header.has_signature() || header.has_axes());
}

frames::StoredFrames open(std::unique_ptr<ByteInput> input, const frames::InputOptions& options,
                          const IoContext& context) {
  const std::string name = input->name();
  const std::string bytes = input->read_text(sizeof(Header));
  if (bytes.size() < sizeof(Header))
    throw Error("{}: is cut off in its MRC header, before frame 0", name);
  const StoredHeader header = decode_header(bytes);
  if (!header.has_lengths())
    throw Error("{}: its MRC header is damaged, or declares no frames", name);
  const SampleType type = naming(name, [&] { return type_of(header); });
  const frames::Stack stack = naming(name, [&] { return stack_in(header, options); });
  if (header.has_axes() && header.axes != Header().axes) {
    const auto letter = [&](size_t axis) { return "XYZ"[header.axes[axis] - 1]; };
    context.notices.warn(
        fmt::format("{}: has its columns, rows and sections along {}, {} and {}, and is read as it "
                    "is stored",
                    name, letter(0), letter(1), letter(2)));
  }

  const bool has_nibbles = header.mode == Mode::nibbles || header.has_nibbles_as_bytes();
  frames::InputOptions layout{.shape = stack.shape,
                              .type = header.mode == Mode::f16 ? SampleType::u16 : type,
                              .is_big_endian = header.is_big_endian && sample_bytes(type) > 1,
                              .file_header = static_cast<uint64_t>(header.extended_bytes)};
  if (has_nibbles) layout.shape->columns = (stack.shape.columns + 1) / 2;
  if (stack.arrangement.outer.empty()) layout.max_frames = options.max_frames;
  const frames::FrameNamer namer(options, stack.arrangement);
  const uint64_t start = input->position() + layout.file_header;
  const uint64_t section_bytes = layout.shape->samples() * sample_bytes(*layout.type);
  if (input->size() >= start + (stack.planes + 1) * section_bytes) {
    context.notices.damage(
        fmt::format("{}: has more after {}, the last that its header declares, which is not read",
                    name, namer(stack.planes - 1)));
  }
  auto source = frames::open_raw(std::move(input), layout, stack.planes, context, namer);
  if (header.mode == Mode::f16) source = frames::widen_halves(std::move(source));
  if (has_nibbles) source = frames::split_nibbles(std::move(source), stack.shape.columns);
  return {.source = std::move(source),
          .arrangement = stack.arrangement,
          .pixel_size = pixel_size_in(header)};
}

}  // namespace headrace::mrc
