#include "fuzz/targets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <zip.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/number_text.h"
#include "filters/apply/program.h"
#include "filters/beam/geometry/microphones.h"
#include "filters/motion/regions.h"
#include "filters/smoke/scene.h"
#include "fuzz/memory_file.h"
#include "fuzz/seeds.h"
#include "io/audio/recording.h"
#include "io/frames/array_sources.h"
#include "io/frames/npy.h"
#include "io/frames/sparse_file.h"
#include "io/frames/tiff_description.h"
#include "io/hdf5/filters.h"
#include "io/media/decoding/bitstream.h"
#include "io/media/demuxing/container_crop.h"
#include "io/media/tracks/audio_parser.h"
#include "io/mrc/mrc.h"
#include "io/video_input.h"
#include "io/y4m/header.h"
#include "io/zarr/zarr.h"

namespace headrace::fuzz {
namespace {

struct QuietJob final : FileReader {
  Array read_table(const OptionFile& /*file*/, bool /*takes_colours*/) override { return {}; }
  SparseMatrix read_matrix(const OptionFile& /*file*/) override { return {}; }
  std::string read_text(const OptionFile& file, size_t max_bytes) override {
    return ByteInput(file.name, stop).read_text(max_bytes + 1);
  }

  Notices notices{[](Severity, const std::string&) {}};
  StopFlag stop = false;
  IoContext io{notices, stop};
};

// Files and pipes take different paths through a reader. This gives the file's result.
template <class Read>
std::string from_pipe_and_file(std::string_view bytes, const Read& read) {
  try {
    read(MemoryFile(bytes, MemoryFile::Kind::pipe).path());
  } catch (const Error&) {
    // The file may still be read, or be refused in its own way.
  }
  return read(MemoryFile(bytes).path());
}

std::string read_every_frame(Source& source) {
  const StreamFormat& format = source.format();
  // No input holds a frame this large, and making room for one would only slow the search.
  if (format.frame_bytes() > 1 << 20) return describe(format);
  constexpr size_t kBatch = 3;
  std::vector<std::byte> memory(kBatch * format.frame_stride());
  size_t frames = 0;
  Time latest{};
  for (ReadResult result;
       (result = source.read({memory, format.frame_stride(), kBatch})).count > 0;) {
    require(result.count <= kBatch && result.info.size() == result.count, "frames fit the request");
    if (result.complete) result.complete();
    frames += result.count;
    for (const FrameInfo& info : result.info) {
      require(info.time >= latest, "time goes forwards");
      latest = info.time;
    }
  }
  return fmt::format("{} of {}", frames, describe(format));
}

std::string read_y4m(std::string_view bytes) {
  if (!bytes.starts_with(y4m::kSignature)) throw Error("is not Y4M");
  return from_pipe_and_file(bytes, [](const std::string& path) {
    QuietJob job;
    const auto source = y4m::open_source(std::make_unique<ByteInput>(path, job.stop), job.io);
    const StreamFormat again = y4m::parse_header(trimmed(y4m::format_header(source->format())));
    require(again.planes == source->format().planes && again.rate == source->format().rate,
            "a written header reads back");
    return read_every_frame(*source);
  });
}

std::string read_npy_frames(std::string_view bytes) {
  return from_pipe_and_file(bytes, [](const std::string& path) {
    QuietJob job;
    return read_every_frame(
        *frames::open_npy(std::make_unique<ByteInput>(path, job.stop), {}, job.io).source);
  });
}

template <auto kOpen>
std::string read_stored_frames(const std::string& path) {
  QuietJob job;
  std::string found;
  for (const bool marks_gaps : {true, false}) {
    frames::StoredFrames stored =
        kOpen(std::make_unique<ByteInput>(path, job.stop), {.marks_gaps = marks_gaps}, job.io);
    require(marks_gaps || !stored.has_gaps, "gaps come only if they are asked for");
    if (const std::optional<PixelSize> size = stored.pixel_size)
      require(std::isnormal(size->x * size->y) && size->z >= 0, "a pixel has a size");
    found = read_every_frame(*frames::unpack(std::move(stored), path, job.io));
  }
  return found;
}

// The metadata, a zero byte, and a chunk.
std::string read_zarr(std::string_view bytes) {
  QuietJob job;
  const size_t end = std::min(bytes.find('\0'), bytes.size());
  const std::string_view chunk = bytes.substr(std::min(end + 1, bytes.size()));
  return read_every_frame(
      *zarr::open_in_memory(bytes.substr(0, end), chunk, 1 << 14, job.io).source);
}

std::string read_mrc(std::string_view bytes) {
  return from_pipe_and_file(bytes, read_stored_frames<mrc::open>);
}

template <auto kOpen>
std::string read_frame_file(std::string_view bytes) {
  return read_stored_frames<kOpen>(MemoryFile(bytes).path());
}

std::string read_description(std::string_view text) {
  const frames::TiffDescription description = frames::read_tiff_description(text, 12);
  require(description.names.empty() || description.names.size() == description.lengths.size(),
          "each axis has a name");
  for (const int64_t length : description.lengths) require(length > 1, "an axis has a length");
  if (description.lengths.empty()) throw Error("no axes");
  return description.names + shape_text(description.lengths);
}

// Every decoder gets the bytes, for a chunk of 64 bytes.
std::string decode_filtered(std::string_view bytes) {
  const std::vector<hdf5::Filter> filters{{1},
                                          {2, {4}},
                                          {32000},
                                          {32001},
                                          {32004},
                                          {32008, {0, 0, 2, 0, 0}},
                                          {32015},
                                          {32008, {0, 0, 2, 0, 2}},
                                          {32008, {0, 0, 4, 0, 3}}};
  std::vector<std::byte> chunk(64);
  const auto fitting = std::ranges::count_if(filters, [&](const hdf5::Filter& filter) {
    return hdf5::decode_chunk({&filter, 1}, 0, std::as_bytes(std::span(bytes)), chunk);
  });
  if (fitting == 0) throw Error("no filter made this");
  return counted(fitting, "filter");
}

std::string read_npy_table(std::string_view bytes) {
  const Array array = frames::read_npy_array([&](std::span<std::byte> to) {
    const size_t count = bytes.copy(reinterpret_cast<char*>(to.data()), to.size());
    bytes.remove_prefix(count);
    return count;
  });
  require(array.values.size() == checked_table_size(array.shape), "the values fill the shape");
  return fmt::format("{}: {}", shape_text(array.shape), fmt::join(array.values, " "));
}

std::string zip_of(std::string_view members) {
  const std::unique_ptr<zip_source_t, decltype(&zip_source_free)> buffer(
      zip_source_buffer_create(nullptr, 0, 0, nullptr), zip_source_free);
  zip_source_keep(buffer.get());
  zip_t* archive = zip_open_from_source(buffer.get(), ZIP_TRUNCATE, nullptr);
  constexpr int kMaxMembers = 8;
  for (int i = 0; i < kMaxMembers && members.starts_with(kMemberMark); ++i) {
    members.remove_prefix(kMemberMark.size());
    const std::string_view member = members.substr(0, members.find(kMemberMark));
    members.remove_prefix(member.size());
    const std::string name = std::string(member.substr(0, member.find(':'))) + ".npy";
    const std::string_view content = member.substr(member.find(':') + 1);
    zip_source_t* source = zip_source_buffer(archive, content.data(), content.size(), 0);
    const zip_int64_t index = zip_file_add(archive, name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    if (index >= 0) zip_set_file_compression(archive, index, ZIP_CM_STORE, 0);
  }
  require(zip_close(archive) == 0, "the members can be packed");
  zip_stat_t status{};
  if (zip_source_stat(buffer.get(), &status) != 0 || zip_source_open(buffer.get()) != 0) return "";
  std::string packed(status.size, '\0');
  zip_source_read(buffer.get(), packed.data(), packed.size());
  zip_source_close(buffer.get());
  return packed;
}

std::string read_npz(std::string_view members) {
  const SparseMatrix matrix = frames::load_sparse_matrix(MemoryFile(zip_of(members)).path());
  require(std::ranges::is_sorted(matrix.row_starts) &&
              static_cast<size_t>(matrix.row_starts.back()) == matrix.entry_values.size(),
          "the rows share out the entries");
  for (const int32_t column : matrix.entry_columns)
    require(column >= 0 && column < matrix.columns, "each entry is inside the matrix");
  return fmt::format("{}x{}: {}", matrix.rows(), matrix.columns,
                     fmt::join(matrix.entry_values, " "));
}

// libsndfile parses the header, but through Headrace's own view of a pipe.
std::string read_piped_wave(std::string_view bytes) {
  QuietJob job;
  const auto recording =
      audio::open_recording(MemoryFile(bytes, MemoryFile::Kind::pipe).path(), {}, job.io);
  constexpr size_t kPacket = 16;
  std::vector<float> samples(kPacket * recording->channels);
  size_t length = 0;
  for (audio::Recording::Part part; (part = recording->read({.capacity = kPacket})).count > 0;) {
    part.decode(samples.data());
    length += part.count;
  }
  return fmt::format("{} of {} channels at {} Hz", length, recording->channels, recording->rate);
}

std::string read_microphones(const std::string& name) {
  QuietJob job;
  const std::vector<Point> points = beam::load_microphones({name}, job, job.notices);
  require(!points.empty() && points.size() <= beam::kMaxChannels, "the count is in range");
  std::string text;
  for (const Point point : points) {
    require(std::isfinite(point.length()), "distances are finite");
    text += fmt::format("({:g} {:g} {:g})", point.x, point.y, point.z);
  }
  return text;
}

std::string read_geometry(std::string_view bytes) {
  return read_microphones(MemoryFile(bytes).path());
}

std::string read_preset(std::string_view text) {
  // Other text would be taken for the name of a file.
  const bool has_form = text.find(':') != std::string_view::npos || text == "respeaker";
  if (!has_form || text.find_first_of({"/\0", 2}) != std::string_view::npos)
    throw Error("is no preset");
  return read_microphones(std::string(text));
}

std::string read_calibration(std::string_view bytes) {
  QuietJob job;
  const std::vector<double> factors = beam::load_calibration({MemoryFile(bytes).path()}, job);
  require(!factors.empty(), "there is a factor");
  for (const double factor : factors)
    require(std::abs(factor) <= std::numeric_limits<float>::max(), "a factor fits a float");
  return fmt::format("{}", fmt::join(factors, " "));
}

std::string count_watched(const regions::Regions& regions) {
  return fmt::format("{} pixels",
                     std::ranges::count(motion::watched_cells(regions, {64, 48}, 1), 1));
}

std::string read_region_file(std::string_view bytes) {
  QuietJob job;
  return count_watched(regions::read_regions({MemoryFile(bytes).path()}, job));
}

std::string read_region_flag(std::string_view text) {
  return count_watched({regions::parse_region(text, "--watch", false)});
}

std::string read_scene_file(std::string_view bytes) {
  QuietJob job;
  const smoke::Scene scene = smoke::read_scene({MemoryFile(bytes).path()}, job);
  require(scene.time_step > 0 && scene.viscosity >= 0, "the flow can be stepped");
  for (const smoke::Body& body : scene.obstacles)
    require((body.radius > 0) != body.size.has_value(), "a body is a ball or a block");
  return fmt::format("{} emitters, {} obstacles", scene.emitters.size(), scene.obstacles.size());
}

template <bool kIsExpression>
std::string translate_text(std::string_view text) {
  const apply::Program program{.origin = "text",
                               .text = std::string(text),
                               .is_expression = kIsExpression,
                               .parameters = {{"gain", 0.5}},
                               .tables = {{"dark", {"dark", {2, 2}, {1, 2, 3, 4}, SampleType::f32}},
                                          {"ramp", {"ramp", {2}, {0, 1}, SampleType::f32}}}};
  const apply::Translation translation =
      apply::translate(program, make_array_format(SampleType::u16, {6, 4}));
  require(translation.history >= 0 && translation.history <= apply::kMaxHistory,
          "the history is in range");
  require(std::isfinite(translation.work) && translation.work > 0, "the work is a positive number");
  return fmt::format("history {}", translation.history);
}

std::string read_crop(std::string_view bytes) {
  const std::unique_ptr<AVFormatContext, media::Free<avformat_free_context>> container(
      avformat_alloc_context());
  AVStream& video = *avformat_new_stream(container.get(), nullptr);
  video.codecpar->width = 64;
  video.codecpar->height = 96;
  std::string found;
  for (const char* format : {"matroska", "mov", "mxf"}) {
    container->iformat = av_find_input_format(format);
    const auto crop = media::find_container_crop(*container, video, nullptr, bytes);
    if (!crop) continue;
    require(crop->left >= 0 && crop->top >= 0 && crop->shown.columns > 0 && crop->shown.rows > 0 &&
                crop->left + crop->shown.columns <= 64 && crop->top + crop->shown.rows <= 96,
            "the crop is inside the picture");
    found += shape_text(crop->shown);
  }
  if (found.empty()) throw Error("no crop");
  return found;
}

std::string parse_audio(std::string_view bytes) {
  constexpr size_t kPacketBytes = 100;
  size_t packets = 0;
  for (const bool is_unparsed : {false, true}) {
    media::AudioParser parser(AV_CODEC_ID_MP2, {1, 90'000}, is_unparsed);
    size_t given = 0;
    for (size_t at = 0; at < bytes.size() + kPacketBytes; at += kPacketBytes) {
      const std::string_view part = bytes.substr(std::min(at, bytes.size()), kPacketBytes);
      media::Packet packet;
      if (!part.empty()) {
        packet = media::make_packet({reinterpret_cast<const uint8_t*>(part.data()), part.size()});
        packet->pts = static_cast<int64_t>(at);
      }
      for (const media::Packet& frame : parser.parse(std::move(packet))) {
        given += frame->size;
        ++packets;
      }
    }
    require(given <= bytes.size(), "no byte is given twice");
  }
  return counted(packets, "packet");
}

size_t split_units(const media::Framing& framing, media::Bytes packet) {
  const bool has_zeros = std::ranges::count(packet, 0) >= 16;
  require(!framing.has_blank_stretch(packet) || has_zeros || !framing.has_start_codes(),
          "a blank stretch has zeros");
  size_t units = 0;
  size_t given = 0;
  for (media::Bytes rest = packet, unit; !(unit = framing.next_unit(rest)).empty(); ++units) {
    unit = framing.trimmed(unit);
    given += unit.size();
    std::vector<uint8_t> written;
    framing.append(unit, written);
    media::Bytes again = written;
    require(std::ranges::equal(framing.trimmed(framing.next_unit(again)), unit),
            "a unit is read back as it was written");
  }
  require(given <= packet.size(), "no byte is given twice");
  return units;
}

// The bytes serve as a packet in every framing, and as the extradata that chooses one.
std::string read_bitstream(std::string_view text) {
  std::vector<uint8_t> bytes(text.begin(), text.end());
  const auto framing_of = [](AVCodecID codec, std::span<uint8_t> extradata) {
    AVCodecParameters parameters{};
    parameters.codec_id = codec;
    parameters.extradata = extradata.data();
    parameters.extradata_size = static_cast<int>(extradata.size());
    return media::Framing(parameters);
  };
  size_t units = split_units({}, bytes);
  for (const AVCodecID codec : {AV_CODEC_ID_H264, AV_CODEC_ID_HEVC})
    units += split_units(framing_of(codec, bytes), bytes);
  for (std::array<uint8_t, 5> record{1}; record[4] < 4; ++record[4])
    units += split_units(framing_of(AV_CODEC_ID_H264, record), bytes);

  media::BitReader reader(bytes);
  for (size_t fields = 0; reader.has_more(); ++fields) {
    require(fields < 8 * bytes.size(), "each field takes a bit");
    const int width = static_cast<int>(reader.golomb() % 33);
    require(uint64_t{reader.bits(width)} >> width == 0, "a field fits its width");
  }
  reader.bits(8);
  require(reader.bits(32) == UINT32_MAX, "bits past the end are ones");
  return fmt::format("{} units, {}, {}", units, media::ends_before_slices(bytes),
                     media::allows_interlaced_b_pictures(bytes));
}

constexpr std::array kTargets{
    Target{"y4m", read_y4m, y4m_seeds},
    Target{"npy_frames", read_npy_frames, npy_seeds},
    Target{"npy_table", read_npy_table, npy_seeds},
    Target{"npz", read_npz, npz_seeds},
    Target{"mrc", read_mrc, mrc_seeds},
    Target{"cbf", read_frame_file<frames::open_cbf>, cbf_seeds},
    Target{"edf", read_frame_file<frames::open_edf>, edf_seeds},
    Target{"zarr", read_zarr, zarr_seeds},
    Target{"tiff_description", read_description, description_seeds},
    Target{"hdf5_chunk", decode_filtered, chunk_seeds},
    Target{"wave", read_piped_wave, wave_seeds},
    Target{"container_crop", read_crop, crop_seeds},
    Target{"audio_frames", parse_audio, audio_frame_seeds},
    Target{"bitstream", read_bitstream, bitstream_seeds},
    Target{"geometry", read_geometry, geometry_seeds},
    Target{"preset", read_preset, preset_seeds},
    Target{"calibration", read_calibration, calibration_seeds},
    Target{"region_file", read_region_file, region_file_seeds},
    Target{"region_flag", read_region_flag, region_flag_seeds},
    Target{"scene", read_scene_file, scene_seeds},
    Target{"expression", translate_text<true>, expression_seeds},
    Target{"kernel", translate_text<false>, kernel_seeds},
};

}  // namespace

std::span<const Target> targets() { return kTargets; }

const Target& target_named(std::string_view name) {
  const auto* found = std::find_if(kTargets.begin(), kTargets.end(),
                                   [&](const Target& target) { return target.name == name; });
  if (found == kTargets.end())
    throw std::invalid_argument(fmt::format("there is no fuzzing target '{}'", name));
  return *found;
}

}  // namespace headrace::fuzz
