#include "api/frames.h"

extern "C" {
#include <libavutil/rational.h>
}

#include "engine/array.h"

namespace headrace::v2 {
namespace {

Rational rate_of(const Format& format) {
  constexpr int kFastest = 10'000'000;
  const double slowest = format.is_sound ? 1 : 1.0 / 3600;
  const double rate = format.rate == 0 && !format.is_sound ? 25 : format.rate;
  if (!(rate >= slowest && rate <= kFastest))
    refuse("the rate is {}; it must be from {:.3g} to {} a second", rate, slowest, kFastest);
  const AVRational fraction = av_d2q(rate, kFastest);
  return {fraction.num, fraction.den};
}

StreamFormat video_of(const Format& format, const StreamFormat& pictures) {
  VideoFormat video = *as_video(pictures).video;
  PictureLayout& layout = video.layout;
  if (format.is_rgb) {
    if (format.planes.size() < 3 || layout.chroma_shift_x + layout.chroma_shift_y > 0)
      refuse("RGB has three planes of one shape, and perhaps alpha");
    layout.model = ColourModel::rgb;
  }
  if (format.bit_depth != 0) {
    if (format.bit_depth < 8 || format.bit_depth > 16 ||
        (format.bit_depth > 8) != (format.type == Type::u16))
      refuse("the bit depth is {}; u8 has 8, and u16 from 9 to 16", format.bit_depth);
    layout.bit_depth = format.bit_depth;
  }
  const Properties& given = format.properties;
  const auto is_in = [](auto value, int max) {
    return static_cast<int>(value) >= 0 && static_cast<int>(value) <= max;
  };
  if (given.aspect_width < 0 || given.aspect_height < 1)
    refuse("the pixels' aspect is {}:{}; give two positive numbers, or 0:1", given.aspect_width,
           given.aspect_height);
  if (!is_in(given.range, 2) || !is_in(given.siting, 6) || !is_in(given.primaries, 255) ||
      !is_in(given.transfer, 255) || !is_in(given.matrix, 255))
    refuse("the range, the siting or a colour's code point is none that exists");
  video.pixel_aspect = Rational{given.aspect_width, given.aspect_height} * Rational{1, 1};
  video.range = static_cast<ColourRange>(given.range);
  video.siting = static_cast<ChromaSiting>(given.siting);
  video.primaries = given.primaries;
  video.transfer = given.transfer;
  video.matrix = given.matrix;
  video.scan = scan_of(given, given);
  return make_video_format(video, pictures.rate);
}

// Of the byte that lies furthest in one direction.
const std::byte* furthest(const Plane& plane, int64_t frames, bool is_upwards) {
  const auto reach = [&](int64_t count, int64_t stride) {
    return (stride > 0) == is_upwards ? (count - 1) * stride : 0;
  };
  return static_cast<const std::byte*>(plane.data) + reach(frames, plane.frame_stride) +
         reach(plane.shape.rows, plane.row_stride) +
         reach(plane.shape.columns, plane.column_stride);
}

}  // namespace

SampleType sample_type_of(Type type) {
  if (type < Type::u8 || type > Type::f64) refuse("{} is not a type", static_cast<int>(type));
  return static_cast<SampleType>(type);
}

StreamFormat stream_format_of(const Format& format) {
  if (format.planes.size() > FrameView::kMaxPlanes)
    refuse("a frame has at most {} planes, not {}", FrameView::kMaxPlanes, format.planes.size());
  if (format.is_sound &&
      (format.type != Type::f32 || format.planes.size() != 1 || format.planes[0].rows != 1))
    refuse("a frame of sound is one row of f32, with a column for each channel");
  return as_usage([&] {
    StreamFormat result{.kind = format.is_sound ? FrameKind::sample : FrameKind::picture,
                        .sample_type = sample_type_of(format.type),
                        .rate = rate_of(format)};
    for (const Shape shape : format.planes)
      result.planes.push_back(checked_shape(shape.rows, shape.columns));
    const bool is_video = format.planes.size() > 1 || format.is_rgb || format.bit_depth != 0 ||
                          format.properties != Properties();
    return is_video ? video_of(format, result) : result;
  });
}

Format public_format_of(const StreamFormat& format) {
  Format result{.type = static_cast<Type>(format.sample_type),
                .rate = format.rate.value(),
                .is_sound = format.kind == FrameKind::sample};
  for (const headrace::Plane plane : format.planes)
    result.planes.push_back({plane.rows, plane.columns});
  if (format.video) {
    result.is_rgb = format.video->layout.model == ColourModel::rgb;
    const int bits = format.video->layout.bit_depth;
    result.bit_depth = bits % 8 == 0 ? 0 : bits;
    result.properties = properties_of(format, format.video->scan.value_or(Scan::progressive));
  }
  return result;
}

void require_frames_of(const StreamFormat& format, const Frames& frames) {
  if (frames.count < 0) refuse("the count of frames is {}", frames.count);
  if (frames.planes.size() != format.planes.size())
    refuse("the frames have {} planes, and the stream's have {}", frames.planes.size(),
           format.planes.size());
  for (size_t i = 0; i < frames.planes.size(); ++i) {
    const Plane& plane = frames.planes[i];
    if (sample_type_of(frames.type) != format.sample_type)
      refuse("the frames are {}, and the stream's are {}", name_of(sample_type_of(frames.type)),
             name_of(format.sample_type));
    const headrace::Plane shape{plane.shape.columns, plane.shape.rows};
    if (shape != format.planes[i]) {
      if (format.kind == FrameKind::sample && shape.rows == 1)
        refuse("the sound has {} channels, and the stream's has {}", shape.columns,
               format.planes[i].columns);
      refuse("the frames have the shape {}{}, and the stream's have {}", shape_text(shape),
             i > 0 ? fmt::format(" in plane {}", i) : "", shape_text(format.planes[i]));
    }
    if (plane.data == nullptr && frames.count > 0) refuse("the frames' data is null");
    const auto steps =
        static_cast<uintptr_t>(plane.frame_stride | plane.row_stride | plane.column_stride);
    if (frames.is_on_gpu &&
        (reinterpret_cast<uintptr_t>(plane.data) | steps) % sample_bytes(format.sample_type) != 0)
      refuse("on a GPU, the frames' address and strides must be multiples of a sample's size");
  }
}

FrameView view_of(const Frames& frames, headrace::Device& device) {
  FrameView view{.count = frames.count, .is_on_device = frames.is_on_gpu, .keeper = frames.keeper};
  for (size_t i = 0; i < frames.planes.size(); ++i) {
    const Plane& plane = frames.planes[i];
    PlaneView& place = view.planes.at(i);
    place.strides = {plane.frame_stride, plane.row_stride, plane.column_stride};
    if (!frames.is_on_gpu) {
      place.host = static_cast<std::byte*>(plane.data);
    } else if (frames.count > 0) {
      // A kernel that strays would end all CUDA work in the process.
      for (const bool is_upwards : {false, true})
        device.locate(furthest(plane, frames.count, is_upwards));
      place.device = device.locate(plane.data);
    }
  }
  if (frames.is_on_gpu) device.follow_stream(frames.cuda_stream);
  return view;
}

Frames public_frames_of(const FrameView& view, const StreamFormat& format) {
  Frames frames{.count = view.count, .type = static_cast<Type>(format.sample_type)};
  for (size_t i = 0; i < format.planes.size(); ++i) {
    const auto& [host, device, strides] = view.planes.at(i);
    frames.planes.push_back({host,
                             {format.planes[i].rows, format.planes[i].columns},
                             strides.frame,
                             strides.row,
                             strides.column});
  }
  return frames;
}

Properties properties_of(const StreamFormat& format, Scan scan) {
  const VideoFormat video = format.video.value_or(VideoFormat());
  const AVRational aspect = av_d2q(video.pixel_aspect.value(), INT32_MAX);
  return {static_cast<FieldOrder>(scan),
          aspect.num,
          aspect.den,
          static_cast<Range>(video.range),
          static_cast<Siting>(video.siting),
          video.primaries,
          video.transfer,
          video.matrix};
}

Scan scan_of(const Properties& picture, const Properties& usual) {
  if (picture.field_order < FieldOrder::progressive ||
      picture.field_order > FieldOrder::bottom_first)
    refuse("{} is not a field order", static_cast<int>(picture.field_order));
  Properties alike = picture;
  alike.field_order = usual.field_order;
  if (alike != usual)
    refuse("a picture's aspect or colour is not its stream's; only the field order may change");
  return static_cast<Scan>(picture.field_order);
}

Frames PictureNotes::add_to(Frames frames, const StreamFormat& format,
                            std::span<const FrameInfo> info) {
  if (info.empty()) return frames;
  times.resize(info.size());
  properties.assign(info.size(), properties_of(format, Scan::progressive));
  for (size_t i = 0; i < info.size(); ++i) {
    times[i] = seconds(info[i].time);
    properties[i].field_order = static_cast<FieldOrder>(info[i].scan);
  }
  frames.times = times.data();
  frames.properties = properties.data();
  return frames;
}

std::vector<Feed::Stamp> stamps_of(const Frames& frames, const Properties& usual,
                                   std::optional<Time> latest) {
  constexpr double kLatest = 4e9;
  if (frames.times == nullptr && frames.properties == nullptr &&
      usual.field_order == FieldOrder::progressive)
    return {};
  std::vector<Feed::Stamp> stamps(frames.count);
  for (int64_t i = 0; i < frames.count; ++i) {
    stamps[i].scan = scan_of(frames.properties != nullptr ? frames.properties[i] : usual, usual);
    if (frames.times == nullptr) continue;
    const double time = frames.times[i];
    if (!(time >= 0 && time <= kLatest))
      refuse("a frame's time is {}; it must be from 0 to {:g} seconds", time, kLatest);
    stamps[i].time = std::chrono::round<Time>(std::chrono::duration<double>(time));
    if (stamps[i].time <= latest)
      refuse("a frame's time is {}, and the one before has {}", time, seconds(*latest));
    latest = stamps[i].time;
  }
  return stamps;
}

Frames Frames::packed(const Format& format, Type type, const void* data, size_t bytes) {
  const StreamFormat layout = stream_format_of(format);
  if (format.planes.empty()) refuse("frames with no planes hold no samples; give only their count");
  if (type != format.type)
    refuse("the samples are {}, and the format's are {}", name_of(sample_type_of(type)),
           name_of(layout.sample_type));
  if (bytes % layout.frame_bytes() != 0)
    refuse("{} samples are not whole frames of {}", bytes / sample_bytes(layout.sample_type),
           layout.frame_bytes() / sample_bytes(layout.sample_type));
  if (data == nullptr && bytes > 0) refuse("the frames' data is null");
  const size_t stride = layout.frame_bytes();
  return public_frames_of(FrameView::spaced(layout, data, bytes / stride, stride), layout);
}

Frames Frames::part(int64_t first, int64_t most) const {
  if (first < 0 || first > count || most < 0)
    refuse("{} frames have no part of {} from {}", count, most, first);
  Frames result = *this;
  result.count = std::min(most, count - first);
  for (Plane& plane : result.planes)
    plane.data = static_cast<std::byte*>(plane.data) + first * plane.frame_stride;
  if (times != nullptr) result.times += first;
  if (properties != nullptr) result.properties += first;
  return result;
}

void* detail::address(const Frames& frames, Type sample, int64_t frame, int row, int column,
                      int plane) {
  const std::vector<Plane>& planes = frames.planes;
  if (frames.is_on_gpu) refuse("the frames are on the GPU");
  if (sample != frames.type)
    refuse("the frames are {}, not {}", name_of(sample_type_of(frames.type)),
           name_of(sample_type_of(sample)));
  const auto is_below = [](int64_t index, int64_t end) { return index >= 0 && index < end; };
  if (!is_below(frame, frames.count) || !is_below(plane, std::ssize(planes)) ||
      !is_below(row, planes[plane].shape.rows) || !is_below(column, planes[plane].shape.columns))
    refuse("there is no sample at ({}, {}) in plane {} of frame {}", row, column, plane, frame);
  const Plane& place = planes[plane];
  return static_cast<std::byte*>(place.data) + frame * place.frame_stride + row * place.row_stride +
         column * place.column_stride;
}

}  // namespace headrace::v2
