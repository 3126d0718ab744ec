#include "plugins/vapoursynth/frames.h"

#include <VSConstants4.h>

#include <climits>
#include <cstring>

#include "backend/cpu/cpu_device.h"
#include "base/host_memory.h"

namespace headrace::vapoursynth {
namespace {

struct FrameProperties final : Attachment {
  FrameProperties(const VSAPI& api, const VSFrame* frame) : map(api.createMap(), api.freeMap) {
    api.copyMap(api.getFramePropertiesRO(frame), map.get());
  }

  std::unique_ptr<VSMap, void (*)(VSMap*)> map;
};

std::optional<int64_t> integer_in(Core core, const VSMap* map, const char* key) {
  int error = 0;
  const int64_t value = core.api->mapGetInt(map, key, 0, &error);
  return error == 0 ? std::optional(value) : std::nullopt;
}

// As in _SARNum and _SARDen. None unless both are positive.
std::optional<Rational> ratio_in(Core core, const VSMap* map, const std::string& key) {
  const Rational ratio{integer_in(core, map, (key + "Num").c_str()).value_or(0),
                       integer_in(core, map, (key + "Den").c_str()).value_or(0)};
  if (ratio.numerator <= 0 || ratio.denominator <= 0) return std::nullopt;
  return ratio * Rational{1, 1};
}

void set_ratio(Core core, VSMap* map, const std::string& key, Rational ratio) {
  core.api->mapSetInt(map, (key + "Num").c_str(), ratio.numerator, maReplace);
  core.api->mapSetInt(map, (key + "Den").c_str(), ratio.denominator, maReplace);
}

Rational inverse(Rational ratio) { return {ratio.denominator, ratio.numerator}; }

Scan scan_in(Core core, const VSMap* map) {
  switch (integer_in(core, map, "_FieldBased").value_or(VSC_FIELD_PROGRESSIVE)) {
    case VSC_FIELD_TOP: return Scan::top_first;
    case VSC_FIELD_BOTTOM: return Scan::bottom_first;
    default: return Scan::progressive;
  }
}

// A task's worth of a plane, from the engine's rows to a frame's.
struct Band {
  const std::byte* from;
  std::byte* to;
  size_t row_bytes;
  size_t stride;
  size_t rows;
};

void copy_bands(const CpuTask& task) {
  const auto bands = task.parameters_as<std::span<const Band>>();
  for (const Band& band : bands.subspan(task.first_row, task.end_row - task.first_row)) {
    if (band.stride == band.row_bytes) {
      stream_bytes(band.to, band.from, band.rows * band.row_bytes);
      continue;
    }
    for (size_t row = 0; row < band.rows; ++row)
      std::memcpy(band.to + row * band.stride, band.from + row * band.row_bytes, band.row_bytes);
  }
}

// The engine has green, blue and red.
int plane_in_frame(const StreamFormat& format, size_t plane) {
  const bool is_rgb = format.video && format.video->layout.model == ColourModel::rgb;
  return static_cast<int>(is_rgb ? (plane + 1) % 3 : plane);
}

constexpr std::array<std::pair<const char*, int VideoFormat::*>, 3> kColourTags{
    {{"_Matrix", &VideoFormat::matrix},
     {"_Primaries", &VideoFormat::primaries},
     {"_Transfer", &VideoFormat::transfer}}};

}  // namespace

void require_format(Core core, const VSVideoInfo& clip) {
  const VSVideoFormat& format = clip.format;
  const bool varies = format.colorFamily == cfUndefined || clip.width == 0;
  if (!varies && format.sampleType == stInteger && format.bitsPerSample <= 16 &&
      format.subSamplingW <= 2 && format.subSamplingH <= 2)
    return;
  std::array<char, 32> name{};
  core.api->getVideoFormatName(&format, name.data());
  throw UsageError(
      "the clip {}; it takes Gray, RGB or YUV (4:4:4, 4:4:0, 4:2:2, 4:2:0, 4:1:1 or 4:1:0) of one "
      "size, with integer samples of 8 to 16 bits, such as YUV420P8 or YUV422P10",
      varies ? "varies in its format or size" : fmt::format("is {}", name.data()));
}

StreamFormat format_of(Core core, const VSVideoInfo& clip, const VSFrame* first) {
  const VSMap* map = core.api->getFramePropertiesRO(first);
  const VSVideoFormat& format = clip.format;
  VideoFormat video{.layout = {clip.width, clip.height,
                               format.colorFamily == cfGray  ? ColourModel::grey
                               : format.colorFamily == cfRGB ? ColourModel::rgb
                                                             : ColourModel::yuv,
                               format.subSamplingW, format.subSamplingH, format.bitsPerSample},
                    .pixel_aspect = ratio_in(core, map, "_SAR").value_or(Rational()),
                    .scan = scan_in(core, map)};
  // Releases that have _Range translate it for a plug-in of this API.
  if (const auto range = integer_in(core, map, "_ColorRange"))
    video.range = range == VSC_RANGE_FULL ? ColourRange::full : ColourRange::limited;
  if (const auto site = integer_in(core, map, "_ChromaLocation").value_or(-1);
      site >= VSC_CHROMA_LEFT && site <= VSC_CHROMA_BOTTOM)
    video.siting = static_cast<ChromaSiting>(site + 1);
  for (const auto& [key, tag] : kColourTags)
    video.*tag = static_cast<int>(integer_in(core, map, key).value_or(video.*tag));
  const Rational rate = clip.fpsNum > 0
                            ? Rational{clip.fpsNum, clip.fpsDen}
                            : inverse(ratio_in(core, map, "_Duration").value_or(Rational{1, 25}));
  return make_video_format(video, standard_rate(rate));
}

VSVideoInfo info_of(const VSVideoInfo& clip, const StreamFormat& input, const StreamFormat& output,
                    int64_t length) {
  const auto [width, height] = output.planes.front();
  const Plane step{1 << clip.format.subSamplingW, 1 << clip.format.subSamplingH};
  if (width % step.columns != 0 || height % step.rows != 0) {
    throw UsageError("the pictures would be {}x{}, and this format needs multiples of {} and {}",
                     width, height, step.columns, step.rows);
  }
  if (length > INT_MAX) throw UsageError("the clip would have over {} frames", INT_MAX);
  VSVideoInfo info{clip.format, 0, 0, width, height, static_cast<int>(length)};
  if (clip.fpsNum > 0) {
    const Rational rate = Rational{clip.fpsNum, clip.fpsDen} * (output.rate * inverse(input.rate));
    info.fpsNum = rate.numerator;
    info.fpsDen = rate.denominator;
  }
  return info;
}

FrameInfo describe_frame(Core core, const VSFrame* frame, int64_t number, Rational rate) {
  FrameInfo info{.scan = scan_in(core, core.api->getFramePropertiesRO(frame)),
                 .attachment = std::make_shared<FrameProperties>(*core.api, frame)};
  set_even_times({&info, 1}, number, rate);
  info.stated_time = info.time;
  return info;
}

void copy_samples(Core core, const VSFrame* frame, const StreamFormat& format, std::byte* to) {
  for (size_t i = 0; i < format.planes.size(); ++i) {
    const int plane = plane_in_frame(format, i);
    const uint8_t* from = core.api->getReadPtr(frame, plane);
    const ptrdiff_t stride = core.api->getStride(frame, plane);
    const size_t bytes = format.planes[i].columns * sample_bytes(format.sample_type);
    for (int row = 0; row < format.planes[i].rows; ++row, to += bytes)
      std::memcpy(to, from + row * stride, bytes);
  }
}

ResultWriter::ResultWriter(Core core, const VSVideoFormat& format, StreamFormat input,
                           const graph::Clip& clip)
    : core_(core),
      format_(format),
      input_(std::move(input)),
      output_(clip.format()),
      is_deinterlaced_(clip.is_deinterlaced()),
      cores_(open_cpu_device(0)),
      copy_(compute_.load({.cpu = copy_bands})) {}

std::vector<SharedFrame> ResultWriter::make(std::span<const graph::Clip::Result> results) {
  constexpr size_t kBandBytes = 256 << 10;
  const VSAPI& api = *core_.api;
  const auto [width, height] = output_.planes.front();
  std::vector<SharedFrame> frames;
  std::vector<Band> bands;
  for (const auto& [number, samples, info] : results) {
    // A copy shares its planes, even those that are yet to be written.
    VSFrame* frame = samples.empty()
                         ? api.copyFrame(latest_.get(), core_.core)
                         : api.newVideoFrame(&format_, width, height, nullptr, core_.core);
    frames.push_back(latest_ = core_.own(frame));
    set_properties(api.getFramePropertiesRW(frame), number, info);
    for (size_t i = 0; i < output_.planes.size() && !samples.empty(); ++i) {
      const int plane = plane_in_frame(output_, i);
      auto* to = reinterpret_cast<std::byte*>(api.getWritePtr(frame, plane));
      const size_t stride = api.getStride(frame, plane);
      const size_t row_bytes = output_.planes[i].columns * sample_bytes(output_.sample_type);
      const size_t rows = output_.planes[i].rows;
      for (size_t row = 0, step = kBandBytes / row_bytes; row < rows; row += step) {
        bands.push_back({&samples[output_.plane_offset(i) + row * row_bytes], to + row * stride,
                         row_bytes, stride, std::min(step, rows - row)});
      }
    }
  }
  compute_.launch(copy_, {kBandBytes, bands.size()}, {}, {}, std::span<const Band>(bands));
  return frames;
}

// Those of its input frame, but for what the filters have changed.
void ResultWriter::set_properties(VSMap* properties, int64_t number, const FrameInfo& info) const {
  const VSAPI& api = *core_.api;
  api.clearMap(properties);
  if (const auto* own = dynamic_cast<const FrameProperties*>(info.attachment.get()))
    api.copyMap(own->map.get(), properties);
  if (is_deinterlaced_) {
    api.mapDeleteKey(properties, "_Combed");
    api.mapSetInt(properties, "_FieldBased", VSC_FIELD_PROGRESSIVE, maReplace);
  }

  const Rational given = ratio_in(core_, properties, "_Duration").value_or(inverse(input_.rate));
  set_ratio(core_, properties, "_Duration", given * (input_.rate * inverse(output_.rate)));
  int error = 0;
  if (const double start = api.mapGetFloat(properties, "_AbsoluteTime", 0, &error); error == 0) {
    const double frames_later =
        seconds(time_of_frame(number, output_.rate) - time_in_input(info)) * input_.rate.value();
    api.mapSetFloat(properties, "_AbsoluteTime", start + frames_later * given.value(), maReplace);
  }

  const VideoFormat& before = input_.video.value();
  const VideoFormat& after = output_.video.value();
  if (after.pixel_aspect != before.pixel_aspect && after.pixel_aspect.numerator > 0)
    set_ratio(core_, properties, "_SAR", after.pixel_aspect * Rational{1, 1});
  for (const auto& [key, tag] : kColourTags) {
    if (after.*tag != before.*tag) api.mapSetInt(properties, key, after.*tag, maReplace);
  }
}

}  // namespace headrace::vapoursynth
