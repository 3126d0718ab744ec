#include "filters/motion/detector.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "filters/motion/kernels/kernels.h"
#include "filters/motion/regions.h"

namespace headrace::motion {
namespace {

// Three columns of seven rows, as bodies_at() in the kernels has it.
constexpr int kSmallestBody = 21;
constexpr int kFramesBetweenGhostHunts = 4;

int64_t in_quarter_seconds(Time time) {
  return std::chrono::floor<std::chrono::duration<int64_t, std::ratio<1, 4>>>(time).count();
}

// What the thresholds are multiplied by: from about 2.3 down to 0.4.
double strictness(int sensitivity) { return std::exp2((50 - sensitivity) / 40.0); }

Thresholds thresholds_for(int sensitivity) {
  const auto scaled = [&](int usual) {
    return static_cast<int>(std::lround(usual * strictness(sensitivity)));
  };
  return {.level = scaled(112),
          .colour = scaled(96),
          .texture = scaled(192),
          .moving = scaled(96),
          .novel = scaled(56)};
}

// A person 50 pixels tall covers about 500. Larger pictures than 1080p show no more in a pixel.
double least_pixels(const DetectorOptions& options, Plane picture) {
  if (options.min_area) return options.min_area->pixels_of(picture);
  const auto pixels = static_cast<double>(picture.samples());
  return std::min(0.0005 * pixels, std::max(250.0, 0.00012 * pixels)) *
         std::pow(strictness(options.sensitivity), 2);
}

}  // namespace

double Detector::cpu_seconds_per_frame(const StreamFormat& format) const {
  constexpr double kPixelsPerSecond = 3e8;
  return static_cast<double>(format.planes.front().samples()) / kPixelsPerSecond /
         options_.downscale;
}

Contract Detector::prepare(const StreamFormat& pictures, Compute& compute) {
  const StreamFormat input = as_video(pictures);
  describe_input(input);
  const Layout& layout = intake_.layout;
  const Plane size = input.planes.front();
  const int cells = layout.width * layout.height;
  const int cell_pixels = options_.downscale * options_.downscale;
  const double least =
      std::max<double>(std::ceil(least_pixels(options_, size) / cell_pixels), kSmallestBody);
  const double most = options_.max_area.pixels_of(size) < static_cast<double>(size.samples())
                          ? options_.max_area.pixels_of(size) / cell_pixels
                          : cells;
  if (least > most || layout.width < 3 || layout.height < 7) {
    throw Error(
        "nothing could be found in its {}x{} pictures, where an object must cover at least "
        "{} pixels and at most {:.0f}; see --min-area, --max-area and --downscale",
        size.columns, size.rows, least * cell_pixels, std::floor(most) * cell_pixels);
  }
  labelling_ = {.layout = layout,
                .min_area = static_cast<int>(least),
                .max_area = static_cast<int>(most),
                .gives_mask = options_.gives_mask ? 1 : 0};
  report_format_ = {input,
                    layout,
                    options_.downscale,
                    cells / labelling_.min_area,
                    options_.gives_mask,
                    options_.gives_picture,
                    options_.gives_thumbnails};
  labelling_.report_stride = static_cast<int>(report_format_.stream().frame_stride());
  const std::vector<uint8_t> watched = watched_cells(options_.regions, size, options_.downscale);
  if (const auto count = std::count(watched.begin(), watched.end(), 1);
      count < labelling_.min_area) {
    throw Error(
        "nothing could be found in the {} pixels that are watched, as an object must cover {}; see "
        "--min-area",
        count * cell_pixels, labelling_.min_area * cell_pixels);
  }
  allocate(compute, watched);
  kernels_.emplace(load_kernels(compute));
  if (options_.gives_thumbnails) scaler_.emplace(compute);
  thresholds_ = thresholds_for(options_.sensitivity);
  const size_t measured_bytes = stabiliser_.emplace(intake_, compute).measured_bytes();
  return {.output = report_format_.stream(),
          .past = measured_bytes > 0 ? 1 : 0,
          .measured_bytes = measured_bytes};
}

void Detector::describe_input(const StreamFormat& input) {
  const PictureLayout& picture = input.video->layout;
  const bool is_rgb = picture.model == ColourModel::rgb;
  const bool has_colour = picture.model != ColourModel::grey;
  const bool is_limited = input.video->has_limited_range();
  const int width = divide_up(picture.width, options_.downscale);
  const int height = divide_up(picture.height, options_.downscale);
  const int columns = round_up<int>(width, kTile);
  const Plane chroma = input.planes[has_colour ? 1 : 0];
  const int bands = divide_up<int>(height, kBandRows);
  const int stride = columns + kTile;
  intake_ = {.layout = {width, height, columns, bands, stride,
                        (bands * kBandRows + 2 * kPaddingRows + 1) * stride, (bands + 3) * stride,
                        is_limited ? 16 : 0},
             .width = picture.width,
             .height = picture.height,
             .chroma_width = chroma.columns,
             .chroma_height = chroma.rows,
             .chroma_shift_x = picture.chroma_shift_x,
             .chroma_shift_y = picture.chroma_shift_y,
             .extra_bits = picture.bit_depth - 8,
             .has_colour = has_colour ? 1 : 0,
             .is_rgb = is_rgb ? 1 : 0,
             .downscale = options_.downscale};
}

int Detector::tile_items() const { return intake_.layout.columns / kTile * kTileItems; }

size_t Detector::picture_bytes() const {
  return intake_.layout.plane_size * (2 * sizeof(int16_t) + 1) / 2;
}

size_t Detector::model_bytes() const {
  const size_t pixels =
      static_cast<size_t>(intake_.layout.bands) * kBandRows * intake_.layout.columns;
  return sizeof(int16_t) *
         (kLevelPlanes * static_cast<size_t>(intake_.layout.plane_size) + kRecordFields * pixels);
}

size_t Detector::bit_plane_bytes() const {
  return sizeof(uint16_t) * intake_.layout.bit_plane_size;
}

void Detector::allocate(Compute& compute, const std::vector<uint8_t>& watched) {
  const Layout& layout = intake_.layout;
  const size_t node_bytes = sizeof(int) * kNodesPerWord * layout.columns * layout.bands;
  const size_t capacity =
      compute.device().backend == Backend::cpu ? size_t{20} << 20 : size_t{80} << 20;
  group_frames_ = static_cast<int>(std::clamp<size_t>(capacity / node_bytes, 1, 16));
  nodes_ = compute.allocate(group_frames_ * node_bytes);
  model_ = compute.allocate(model_bytes());
  if (options_.gives_mask)
    histories_ = compute.allocate(sizeof(int16_t) * kHistoryFields * layout.columns * layout.bands *
                                  kBandRows);
  for (Address* picture : {&picture_, &next_picture_}) *picture = compute.allocate(picture_bytes());
  for (Address* state : {&state_, &next_state_}) *state = compute.allocate(sizeof(SceneState));

  std::vector<uint16_t> bits((kBodies + kPlanesOfFrame * group_frames_) * bit_plane_bytes() /
                             sizeof(uint16_t));
  static_assert(kWatched == 0);
  for (int y = 0; y < layout.height; ++y) {
    uint16_t* words = &bits[(y / kBandRows + 1) * layout.stride + kTile];
    for (int x = 0; x < layout.width; ++x)
      words[x] |= watched[y * layout.width + x] << y % kBandRows;
  }
  bits_ = compute.store(std::move(bits));
}

void Detector::reset(Compute& compute) {
  compute.fill(model_, std::byte{0}, model_bytes());
  for (const Address picture : {picture_, next_picture_})
    compute.fill(picture, std::byte{0}, picture_bytes());
  compute.fill(state_, std::byte{0}, sizeof(SceneState));
  stabiliser_->reset();
  examined_ = 0;
}

void Detector::measure(const Arrivals& pictures, Address results, Compute& /*compute*/) {
  stabiliser_->measure(pictures, results, *kernels_);
}

void Detector::process(const Window& input, Output& output, Compute& compute) {
  const auto good_picture = [&](int64_t frame) {
    return frame >= 0 && frame < input.size() && !input.info(frame).is_damaged
               ? std::optional(input[frame])
               : std::nullopt;
  };
  for (int64_t first = 0; first < input.size(); first += group_frames_) {
    const auto frames = static_cast<int>(std::min<int64_t>(group_frames_, input.size() - first));
    Address reports;
    for (int slot = 0; slot < frames; ++slot) {
      const FrameInfo& info = input.info(first + slot);
      const Address report = output.add_picture(info);
      if (slot == 0) reports = report;
      const Stabiliser::Finding shake = stabiliser_->measured_bytes() > 0
                                            ? stabiliser_->follow(input.measurements(first + slot))
                                            : Stabiliser::Finding{};
      if (shake.has_slipped) examined_ = 0;
      if (info.is_damaged) {
        pass_over(report, slot, compute);
      } else {
        if (!good_picture(first + slot - 1)) survey_and_take_in(false, input[first + slot]);
        const Step step = next_step(info.time, shake.warp, slot);
        steady(step);
        survey_and_take_in(true, good_picture(first + slot + 1));
        examine(step, report);
      }
      if (options_.gives_picture) {
        compute.copy(report + report_format_.picture_offset(), input[first + slot],
                     report_format_.picture_format().frame_bytes());
      }
      if (report_format_.has_thumbnail(info)) {
        scaler_->to_colours(report_format_.picture_format(), input[first + slot],
                            report_format_.thumbnail_crop(),
                            report + report_format_.thumbnail_offset());
      }
    }
    finish_group(reports, frames);
  }
}

void Detector::finish_group(Address reports, int frames) const {
  const int columns = intake_.layout.columns;
  const int bands = intake_.layout.bands;
  const Address masks = reports + report_format_.mask_offset();
  Labelling labelling = labelling_;
  labelling.plane = kBodies;
  labelling.layers = 2 * frames;
  kernels_->run("shape_bodies", columns, bands * frames, {}, {bits_, masks}, labelling);
  const int rows = bands * labelling.layers;
  for (const char* name : {"start_runs", "link_runs", "measure_blobs"})
    kernels_->run(name, columns, rows, {bits_}, {nodes_}, labelling);
  kernels_->run("list_blobs", columns, rows, {bits_}, {nodes_, reports, masks}, labelling);
}

// A survey is too small to fill a GPU, so the next picture is taken in beside it.
void Detector::survey_and_take_in(bool surveys, std::optional<Address> next_input) {
  const Layout& layout = intake_.layout;
  const SurveyLaunch task{intake_,
                          surveys ? divide_up<int>(kSurveySide, layout.columns / kTile) : 0};
  kernels_->run(
      "survey_and_take_in", tile_items(), task.survey_rows + (next_input ? layout.bands : 0),
      {picture_, model_, bits_, next_input.value_or(picture_)}, {state_, next_picture_}, task);
}

Step Detector::next_step(Time time, const Warp& warp, int slot) {
  const int64_t longest_rest =
      kRestFrames + std::max<int64_t>(in_quarter_seconds(options_.stop), 1);
  const int64_t passed = in_quarter_seconds(time) - latest_quarter_second_;
  latest_quarter_second_ += passed;
  return {.layout = intake_.layout,
          .thresholds = thresholds_,
          .warp = warp,
          .is_first = examined_ == 0 ? 1 : 0,
          .quarter_seconds = static_cast<int>(std::clamp<int64_t>(passed, 0, longest_rest)),
          .longest_rest = static_cast<int>(longest_rest),
          .slot = slot};
}

// Makes the picture that was taken in the one to examine.
void Detector::steady(const Step& step) {
  if (step.warp.border_columns == 0) return std::swap(picture_, next_picture_);
  kernels_->run("warp_picture", step.layout.columns, step.layout.bands * kBandRows / 2,
                {next_picture_}, {picture_, model_}, step);
}

void Detector::examine(const Step& step, Address report) {
  kernels_->run("judge_pixels", tile_items(), step.layout.bands, {picture_, state_},
                {next_state_, model_, bits_, report}, step);
  std::swap(state_, next_state_);
  learn(step, ++examined_ % kFramesBetweenGhostHunts == 0);
  if (!options_.gives_mask) return;
  kernels_->run("mark_hints", step.layout.columns, step.layout.bands,
                {picture_, state_, model_, bits_},
                {histories_, report + report_format_.mask_offset()}, step);
}

void Detector::learn(const Step& step, bool hunts_ghosts) const {
  const KernelSet& kernels = *kernels_;
  const int columns = step.layout.columns;
  const int bands = step.layout.bands;
  if (!hunts_ghosts) {
    kernels.run("shape_and_learn", tile_items(), bands, {picture_, state_}, {model_, bits_}, step);
    return;
  }
  kernels.run("find_suspects", tile_items(), bands, {}, {bits_, nodes_}, step);
  kernels.run("link_runs", columns, bands, {bits_}, {nodes_},
              Labelling{.layout = step.layout, .plane = kSuspects, .layers = 1});
  kernels.run("weigh_outlines", columns * kOutlineParts, bands, {picture_, state_, model_, bits_},
              {nodes_}, step);
  kernels.run("absorb_and_learn", tile_items(), bands, {picture_, state_, bits_}, {model_, nodes_},
              step);
}

void Detector::pass_over(Address report, int slot, Compute& compute) const {
  compute.fill(report, std::byte{0}, report_format_.thumbnail_offset());
  compute.fill(bits_ + (kBodies + kPlanesOfFrame * slot) * bit_plane_bytes(), std::byte{0},
               kPlanesOfFrame * bit_plane_bytes());
}

}  // namespace headrace::motion
