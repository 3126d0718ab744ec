#include <set>

#include "base/names.h"
#include "filters/arrays/colour_planes.h"
#include "filters/arrays/mask.h"
#include "filters/common/column_name.h"
#include "filters/measure/meter.h"
#include "filters/measure/plot.h"

namespace headrace::measure {
namespace {

// A polygon or a ring, as it was given.
struct Shape {
  std::string name;
  std::string origin;  // for messages
  std::variant<regions::Region, Ring> outline;
};

Ring read_ring(const Setting& given) {
  constexpr std::string_view kForm = "X,Y,RADIUS or X,Y,INNER,OUTER, in pixels";
  const std::vector<double> numbers = given.numbers(3, 4, kForm);
  const Ring ring{numbers[0], numbers[1], numbers.size() == 4 ? numbers[2] : 0, numbers.back()};
  if (ring.inner < 0 || ring.outer <= ring.inner) given.refuse(kForm);
  return ring;
}

// Sees the rows on their way to the output: plots them, and says if NaN has spoilt any.
class RowWatcher final : public Sink {
 public:
  RowWatcher(Sink& rows, TableLayout layout, int64_t first_number, Notices& notices,
             std::function<void(const Plot&)> show)
      : rows_(rows),
        layout_(std::move(layout)),
        number_(first_number),
        notices_(notices),
        show_(std::move(show)) {}

  void begin(const StreamFormat& format) override {
    channels_ = format.channels;
    if (show_ && !plot_) plot_.emplace(row_names(layout_, channels_), layout_.has_times);
    rows_.begin(format);
  }

  void pass_preroll(std::span<const FrameInfo> info) override {
    planes_ += std::ssize(info);
    rows_.pass_preroll(info);
  }

  void write(const HostBatch& batch) override {
    for (size_t i = 0; i < batch.count; ++i) {
      const int64_t number = number_ + planes_ / channels_;
      const std::span values(reinterpret_cast<const double*>(batch.frame(i).data()),
                             batch.frame_bytes / sizeof(double));
      for (size_t at = 0; at < values.size() && !has_warned_; at += kQuantities) {
        has_warned_ = std::isnan(values[at + kMin]) && values[at + kPixels] > 0;
        if (!has_warned_) continue;
        notices_.warn(fmt::format(
            "frame {} has NaN, and so its results are NaN; --skip-nan or --mask leaves it out",
            number));
      }
      if (plot_) frame_.insert(frame_.end(), values.begin(), values.end());
      if (++planes_ % channels_ != 0 || !plot_) continue;
      plot_->add(layout_.has_times ? seconds(batch.info[i].time) : static_cast<double>(number),
                 frame_);
      frame_.clear();
    }
    rows_.write(batch);
  }

  void finish() override {
    rows_.finish();
    if (plot_) show_(*plot_);
  }

 private:
  Sink& rows_;
  TableLayout layout_;
  int64_t number_;  // of the first frame
  Notices& notices_;
  std::function<void(const Plot&)> show_;
  std::optional<Plot> plot_;
  int channels_ = 1;
  int64_t planes_ = 0;
  std::vector<double> frame_;
  bool has_warned_ = false;
};

class MeasureFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    using Type = Option::Type;
    const auto add_shapes = [&](const char* name, const char* help, const auto& read) -> Option& {
      const auto add = [this, read](Setting given) {
        const std::string origin = fmt::format("{} '{}'", given.flag(), given.text());
        std::string own_name = take_column_name(given, "peak");
        shapes_.push_back({std::move(own_name), origin, read(given, origin)});
      };
      return options.add(name, Type::numbers, help, add).takes(Option::Count::repeated);
    };
    add_shapes("region", "A rectangle by two corners, or a polygon",
               [](const Setting& given, const std::string& origin) {
                 return regions::parse_region(given.text(), origin, false);
               })
        .shown_as("[NAME=]X,Y,X,Y...")
        .of_axes(1);
    add_shapes("ring", "A disc or a ring round a point",
               [](const Setting& given, const std::string&) { return read_ring(given); })
        .shown_as("[NAME=]X,Y,[INNER,]OUTER")
        .of_axes(1);
    options
        .add("regions", Type::document, regions_, &Setting::file,
             "As for motion: each to watch is measured, less those to ignore")
        .shown_as("FILE.json");
    options.add("labels", Type::table, labels_, &Setting::file,
                "An image in which each number but 0 is a region");
    mask_.declare(options);
    options.flag("skip-nan", skips_nan_, "Leave NaN out, as numpy.nansum does");
    options
        .add("plot", Type::output, "Draw each quantity over the frames",
             [this](const Setting& given) {
               // With any other name, it might be an input that a missing value has let in.
               plot_path_ = given.text();
               if (extension_of(plot_path_) != "png") given.refuse("the name of a .png file");
             })
        .shown_as("FILE.png")
        .only_for(Option::Scope::files);
  }

  Needs open(const OptionTable& /*options*/, Environment& environment) override {
    environment_ = &environment;
    if (!regions_.name.empty()) {
      for (regions::Region& region : regions::read_regions(regions_, environment))
        shapes_.push_back({"", region.name, region});
    }
    if (plot_path_.empty()) return {};
    environment.reserve_outputs({plot_path_});
    plot_file_ = environment.open_text(plot_path_);
    return {};
  }

  Plan plan(const FilterInput& input) override {
    // It notes which plane of a video is read.
    arrays::keeps_video(input, {.type = SampleType::f64}, *environment_);
    const std::vector<Area> areas = areas_in(input.format.planes.front(), input.notices);
    TableLayout layout{
        .quantities = {"sum", "mean", "min", "max", "centroid_x", "centroid_y", "pixels"},
        .has_times = input.format.rate.numerator > 0};
    for (const Area& area : areas) {
      if (!area.name.empty()) layout.regions.push_back(area.name);
    }

    Plan plan{.relates_frames = true, .table = layout};
    Meter& meter = plan.add(std::make_unique<Meter>(areas, input.format, skips_nan_));
    plan.output = meter.output();
    if (layout.regions.empty()) plan.axes = {kQuantities};
    plan.workload = {.cpu_seconds_per_frame = meter.cpu_seconds(), .needs_float64 = true};
    plan.fuse = std::bind_front(&Meter::fuse, &meter);
    plan.start_at = [this](int64_t first) { first_number_ = first; };
    plan.interpret = [this, layout, title = input.title()](Sink& rows) {
      std::function<void(const Plot&)> show;
      if (plot_file_) show = [this, title](const Plot& plot) { write(plot.draw(title)); };
      return std::make_shared<RowWatcher>(rows, layout, first_number_, environment_->notices, show);
    };
    plan.finish = [text = fmt::format("{} of {}", counted(areas.size(), "region"),
                                      describe(input.format))] { return Summary{text}; };
    return plan;
  }

 private:
  std::vector<Area> areas_in(Plane frame, Notices& notices) {
    std::vector<uint8_t> mask = mask_.load(*environment_, frame, notices);
    std::vector<Area> areas;
    for (const Shape& shape : shapes_) {
      const auto* region = std::get_if<regions::Region>(&shape.outline);
      std::vector<regions::Run> runs = region != nullptr
                                           ? regions::runs_of(*region, frame)
                                           : runs_of(std::get<Ring>(shape.outline), frame);
      if (runs.empty())
        throw UsageError("{} covers no pixel of frames of {}", shape.origin, shape_text(frame));
      if (region == nullptr || !region->is_ignored) {
        areas.push_back(
            {shape.name.empty() ? fmt::format("region{}", areas.size() + 1) : shape.name,
             std::move(runs)});
        continue;
      }
      mask.resize(frame.samples());
      for (const regions::Run run : runs)
        std::fill_n(&mask[static_cast<size_t>(run.row) * frame.columns + run.first],
                    run.end - run.first, 1);
    }
    if (!labels_.name.empty()) {
      std::ranges::move(labelled_areas(environment_->read_table(labels_, true), frame),
                        std::back_inserter(areas));
    }
    if (areas.empty()) areas.push_back({"", runs_of_frame(frame)});
    std::set<std::string> names;
    for (Area& area : areas) {
      if (!names.insert(area.name).second) throw UsageError("two regions are called {}", area.name);
      if (!mask.empty()) leave_out(area, mask, frame);
    }
    return areas;
  }

  void write(const pictures::Canvas& canvas) {
    plot_file_->write(environment_->encode_png(canvas.samples(), canvas.format({1, 1})));
    plot_file_->commit();
  }

  std::vector<Shape> shapes_;
  OptionFile regions_;
  OptionFile labels_;
  arrays::MaskOption mask_;
  bool skips_nan_ = false;
  std::string plot_path_;
  std::unique_ptr<TextOutput> plot_file_;
  int64_t first_number_ = 0;
  Environment* environment_ = nullptr;
};

}  // namespace
}  // namespace headrace::measure

namespace headrace::filters {

extern const FilterDescriptor kMeasure{
    .name = "measure",
    .help = "Give each frame's sum, mean, extremes and centroid",
    .takes = Media::arrays,
    .gives = Media::arrays,
    .make = make_filter<measure::MeasureFilter>,
    .examples =
        "x is the column and y the row, from 0. A rectangle leaves out its second corner.\n\n"
        "Examples:\n"
        "  headrace measure scan.mrc curve.csv --plot curve.png\n"
        "  headrace measure scan.h5 peaks.h5 --region peak=200,120,240,160 --ring "
        "halo=220,140,30,60\n"
        "  headrace measure cells.tif traces.npy --labels cells_labels.tif",
    .masks = true,
    .takes_statistics = true,
    .gives_table = true};

}  // namespace headrace::filters
