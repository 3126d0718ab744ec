#pragma once

#include <optional>

#include "engine/compute.h"
#include "engine/operator.h"
#include "filters/motion/regions.h"
#include "filters/motion/report.h"
#include "filters/motion/stabiliser.h"

namespace headrace::motion {

// In the input's pixels, or as a part of the whole picture.
struct Area {
  double amount = 0;
  bool is_share = false;

  double pixels_of(Plane picture) const {
    return is_share ? amount * static_cast<double>(picture.samples()) : amount;
  }
};

struct DetectorOptions {
  // From 1 to 100. It scales the least contrast, and the least area unless that is given.
  int sensitivity = 50;
  std::optional<Area> min_area;
  Area max_area{1, true};
  Regions regions;
  int downscale = 1;
  // An object that rests this long becomes background.
  Time stop = std::chrono::seconds(30);
  bool gives_mask = false;
  bool gives_picture = false;
  bool gives_thumbnails = false;
};

// Learns the background of a fixed camera, and gives a report of each picture: see ReportFormat.
// A damaged picture teaches nothing, and its report is empty.
class Detector final : public Operator {
 public:
  explicit Detector(DetectorOptions options) : options_(std::move(options)) {}

  // Roughly what one frame costs one CPU core.
  double cpu_seconds_per_frame(const StreamFormat& format) const;

  Contract prepare(const StreamFormat& pictures, Compute& compute) override;
  void reset(Compute& compute) override;
  void measure(const Arrivals& pictures, Address results, Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

  // Of the latest input format.
  const ReportFormat& report_format() const { return report_format_; }

 private:
  void describe_input(const StreamFormat& input);
  void allocate(Compute& compute, const std::vector<uint8_t>& watched);
  void survey_and_take_in(bool surveys, std::optional<Address> next_input);
  Step next_step(Time time, const Warp& warp, int slot);
  void steady(const Step& step);
  void examine(const Step& step, Address report);
  void learn(const Step& step, bool hunts_ghosts) const;
  void pass_over(Address report, int slot, Compute& compute) const;
  void finish_group(Address reports, int frames) const;
  int tile_items() const;
  size_t picture_bytes() const;
  size_t model_bytes() const;
  size_t bit_plane_bytes() const;

  DetectorOptions options_;
  ReportFormat report_format_;
  std::optional<KernelSet> kernels_;
  std::optional<PictureScaler> scaler_;
  std::optional<Stabiliser> stabiliser_;
  Intake intake_{};
  Thresholds thresholds_{};
  Labelling labelling_{};
  // Blobs do not feed the model, so those of this many frames are found together.
  int group_frames_ = 1;
  // The latest picture that was surveyed, and the one after it.
  Address picture_;
  Address next_picture_;
  Address model_;
  Address histories_;  // only for masks
  Address bits_;
  Address state_;
  Address next_state_;
  Address nodes_;
  int64_t examined_ = 0;
  int64_t latest_quarter_second_ = 0;
};

}  // namespace headrace::motion
