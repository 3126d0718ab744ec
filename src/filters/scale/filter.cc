#include "filters/filter.h"

#include "filters/scale/scaler.h"

namespace headrace::pictures {
namespace {

class ScaleFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    options
        .add("size", Option::Type::sides, scaling_.size, &Setting::picture_size,
             "The new width and height; a side of 0 follows the picture's shape")
        .excludes({"square-pixels"});
    options.flag("square-pixels", makes_square_,
                 "Keep the height, and choose the width that makes the pixels square");
    options
        .flag("enlarge", scaling_.enlarges,
              "With --square-pixels: stretch the width or the height, so that neither shrinks")
        .needs("square-pixels");
    declare_kernel(options, scaling_.kernel, "The resampling kernel");
  }

  Needs open(const OptionTable& /*options*/, Environment& /*environment*/) override {
    if (scaling_.size == Plane{} && !makes_square_)
      throw UsageError("scale needs --size or --square-pixels");
    return {};
  }

  Plan plan(const FilterInput& input) override {
    const StreamFormat from = as_video(input.format);
    if (makes_square_ && from.video->pixel_aspect.numerator == 0) {
      input.notices.warn(
          "the input states no pixel aspect, so its pixels are taken as square already; if they "
          "are not, give --size");
    }
    Scaling scaling = scaling_;
    if (input.orientation.swaps_sides()) std::swap(scaling.size.columns, scaling.size.rows);
    Plan plan{.output = scaling.output_for(from)};
    if (from.video->is_interlaced() && plan.output.planes[0].rows != from.planes[0].rows) {
      input.notices.warn(
          fmt::format("{}: is interlaced, so each field is scaled alone, which loses detail; for "
                      "progressive pictures, put -f deinterlace first",
                      input.title()));
    }
    plan.workload.cpu_seconds_per_frame =
        static_cast<double>(from.frame_bytes() + plan.output.frame_bytes()) / 5e9;
    plan.add(std::make_unique<Scaler>(scaling, input.makes_preroll));
    return plan;
  }

 private:
  Scaling scaling_;
  bool makes_square_ = false;
};

}  // namespace
}  // namespace headrace::pictures

namespace headrace::filters {

extern const FilterDescriptor kScale{.name = "scale",
                                     .help = "Resize video, keeping its display aspect",
                                     .make = make_filter<pictures::ScaleFilter>,
                                     .examples =
                                         "Examples:\n"
                                         "  headrace scale in.mkv out.mkv --square-pixels\n"
                                         "  headrace scale in.mkv out.mp4 --size 0x720"};

}  // namespace headrace::filters
