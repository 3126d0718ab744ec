#include <hwy/highway.h>

#include <array>
#include <bit>
#include <tuple>
#include <utility>

#include "engine/compute.h"
#include "filters/arrays/colour_planes.h"

namespace headrace {
extern const GpuModule kColourPlanesModule;
}

namespace headrace::arrays {
namespace {

using uchar = uint8_t;
using ushort = uint16_t;
#include "backend/cpu/items.h"
#include "filters/arrays/colour_plane.h"

struct Item : ItemPlace {
  static int lanes() { return 1; }
#include "filters/arrays/colour_planes.cl"
};

KernelSet load_kernels(Compute& compute) {
  return {compute,
          kColourPlanesModule,
          {DESCRIBE(split_plane, scalars, 2), DESCRIBE(join_plane, scalars, 4)}};
}

ColourPlane plane_of(const StreamFormat& video, size_t channel, Scan scan) {
  const PictureLayout& layout = video.video->layout;
  // Video has green, blue and red.
  const size_t index =
      layout.model == ColourModel::rgb && channel < 3 ? (channel + 2) % 3 : channel;
  const bool is_chroma = layout.model == ColourModel::yuv && (index == 1 || index == 2);
  const int shift_x = is_chroma ? layout.chroma_shift_x : 0;
  const int shift_y = is_chroma ? layout.chroma_shift_y : 0;
  return {layout.width,
          layout.height,
          video.planes[index].columns,
          video.planes[index].rows,
          static_cast<int>(video.plane_offset(index) / sample_bytes(video.sample_type)),
          layout.bit_depth,
          shift_x,
          shift_y,
          scan != Scan::progressive && layout.height % (2 << shift_y) == 0 ? 1 : 0,
          is_chroma ? 1 << (layout.bit_depth - 1) : 0,
          1.0f / static_cast<float>(1 << (shift_x + shift_y))};
}

StreamFormat resized(const StreamFormat& original, Plane size) {
  VideoFormat video = *original.video;
  video.layout.width = size.columns;
  video.layout.height = size.rows;
  video.pixel_aspect = {1, 1};
  video.keep_aspect_of(*original.video);
  return make_video_format(video, original.rate);
}

class Splitter final : public Operator {
 public:
  const StreamFormat& video() const { return video_; }

  Contract prepare(const StreamFormat& input, Compute& compute) override {
    video_ = input;
    kernels_.emplace(load_kernels(compute));
    return {.output = channels_of(input), .produces = std::ssize(input.planes)};
  }

  void process(const Window& input, Output& output, Compute& /*compute*/) override {
    for (int64_t i = 0; i < input.size(); ++i) {
      for (size_t channel = 0; channel < video_.planes.size(); ++channel) {
        const ColourPlane plane = plane_of(video_, channel, input.info(i).scan);
        kernels_->run("split_plane", plane.width, plane.height, {input[i]},
                      {output.add_picture(input.info(i))}, plane);
      }
    }
  }

 private:
  StreamFormat video_;
  std::optional<KernelSet> kernels_;
};

class Joiner final : public Operator {
 public:
  explicit Joiner(const Splitter& splitter) : splitter_(splitter) {}

  Contract prepare(const StreamFormat& input, Compute& compute) override {
    video_ = resized(splitter_.video(), input.planes.front());
    video_.rate = input.rate;
    kernels_.emplace(load_kernels(compute));
    return {.output = video_, .consumes = std::ssize(video_.planes)};
  }

  void process(const Window& input, Output& output, Compute& /*compute*/) override {
    const int64_t channels = std::ssize(video_.planes);
    for (int64_t i = 0; i < input.size(); i += channels) {
      const Address frame = output.add_picture(input.info(i));
      for (int64_t channel = 0; channel < channels; ++channel) {
        const ColourPlane plane = plane_of(video_, channel, input.info(i).scan);
        kernels_->run("join_plane", plane.columns, plane.rows, {input[i + channel], input[i]},
                      {frame}, plane);
      }
    }
  }

 private:
  const Splitter& splitter_;
  StreamFormat video_;
  std::optional<KernelSet> kernels_;
};

// The inner operator writes each result to one scratch plane, which is emptied before the next.
class LumaOnly final : public Operator, private Output {
 public:
  explicit LumaOnly(std::unique_ptr<Operator> inner) : inner_(std::move(inner)) {}

  Contract prepare(const StreamFormat& input, Compute& compute) override {
    video_ = input;
    scratch_ = compute.allocate(inner_->prepare(input, compute).output.frame_bytes());
    kernels_.emplace(load_kernels(compute));
    return {.output = input};
  }
  void reset(Compute& compute) override { inner_->reset(compute); }

  void process(const Window& input, Output& output, Compute& compute) override {
    const size_t luma_bytes = video_.plane_offset(1);
    frames_.clear();
    for (int64_t i = 0; i < input.size(); ++i) {
      frames_.push_back(output.add_picture(input.info(i)));
      if (video_.planes.size() > 1)
        compute.copy(frames_.back() + luma_bytes, input[i] + luma_bytes,
                     video_.frame_bytes() - luma_bytes);
    }
    begun_ = 0;
    inner_->process(input, *this, compute);
    store_latest();
  }

 private:
  Address add_picture(FrameInfo /*info*/) override {
    if (begun_ > 0) store_latest();
    ++begun_;
    return scratch_;
  }
  Address add_samples(int64_t /*count*/) override { throw Error("video has no samples of sound"); }

  void store_latest() const {
    const ColourPlane plane = plane_of(video_, 0, Scan::progressive);
    kernels_->run("join_plane", plane.columns, plane.rows, {scratch_, scratch_},
                  {frames_[begun_ - 1]}, plane);
  }

  std::unique_ptr<Operator> inner_;
  StreamFormat video_;
  Address scratch_;
  std::optional<KernelSet> kernels_;
  std::vector<Address> frames_;
  size_t begun_ = 0;
};

}  // namespace

bool keeps_video(const FilterInput& input, const ResultOptions& result,
                 const Environment& environment) {
  const StreamFormat& format = input.format;
  if (!format.video) return false;
  using enum Destination;
  const Destination to = input.destination;
  const OptionTable& job = *environment.job_options;
  if ((to == video || to == picture || to == numbered_pictures) && format.channels == 1 &&
      result.type.value_or(format.sample_type) == format.sample_type && !job.is_given("range"))
    return true;
  if (const ColourModel model = format.video->layout.model; model != ColourModel::grey) {
    input.notices.note(fmt::format("{} is in colour, and its {} is used", input.title(),
                                   model == ColourModel::rgb ? "green" : "luma"));
  }
  return false;
}

void warn_if_interlaced(const FilterInput& input, std::string_view mover) {
  if (!input.format.video->is_interlaced()) return;
  input.notices.warn(
      fmt::format("{}: is interlaced, and {} that moves rows mixes or swaps its fields; `headrace "
                  "run` can deinterlace it first",
                  input.title(), mover));
}

StreamFormat channels_of(const StreamFormat& video) {
  StreamFormat channels = make_array_format(SampleType::f32, video.planes.front(), video.rate);
  channels.channels = static_cast<int>(video.planes.size());
  return channels;
}

void wrap_in_channels(Plan& plan, const StreamFormat& video) {
  auto splitter = std::make_unique<Splitter>();
  plan.add(std::make_unique<Joiner>(*splitter));
  plan.operators.insert(plan.operators.begin(), std::move(splitter));
  plan.workload.cpu_seconds_per_frame *= static_cast<double>(video.planes.size());
  plan.output = resized(video, plan.output.planes.front());
}

void wrap_in_luma(Plan& plan, const StreamFormat& video) {
  plan.operators.front() = std::make_unique<LumaOnly>(std::move(plan.operators.front()));
  plan.output = video;
}

}  // namespace headrace::arrays
