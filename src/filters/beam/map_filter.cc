#include "filters/beam/drawing/level_plot.h"
#include "filters/beam/listening.h"
#include "filters/beam/mapping/map_method.h"

namespace headrace::beam {
namespace {

// The square of 20 µPa.
constexpr double kHearingThreshold = 4e-10;

std::vector<double> read_grid(const Setting& given) {
  std::vector<double> numbers = given.numbers(6, 6, "XMIN,XMAX,YMIN,YMAX,Z,STEP in metres");
  if (numbers[5] <= 0 || numbers[1] < numbers[0] || numbers[3] < numbers[2])
    throw UsageError("--grid: '{}' must have XMIN <= XMAX, YMIN <= YMAX and STEP > 0",
                     given.text());
  return numbers;
}

double read_overlap(const Setting& given) {
  const double percent = Setting{given.option, std::string(trimmed(given.text(), " %"))}.number();
  if (percent != 0 && !(percent >= 1 && percent <= 93.75))
    given.refuse("a percentage from 1 to 93.75, such as 50");
  return percent;
}

class MapFilter final : public WindowingFilter {
 public:
  void declare(OptionTable& options) override {
    options
        .add("grid", Option::Type::numbers, corners_, read_grid,
             "The points of the map, in metres, with both ends")
        .shown_as("XMIN,XMAX,YMIN,YMAX,Z,STEP")
        .required();
    method_.declare(options);
    declare_spectrum(options);
    declare_listening(options);
    options.begin_group("Output", Option::Scope::files);
    options.number("dynamic-range", plot_.range, 0.1, 200, "That pictures show").shown_as("DB");
    options.number("top", plot_.top, -300, 400, "Of the pictures' scale")
        .shown_as("DB")
        .by_default("the peak");
    options.choice("seen-from", plot_.is_from_behind, {{"front", false}, {"behind", true}},
                   "From +z, with x to the right; or from -z, as a camera on the array sees");
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    require_for(options, {"band", "bands-per-octave", "frequencies", "block", "window", "overlap"},
                method_.is_spectral(), MapMethod::kSpectralNames);
    method_.check(options);
    // With nothing to write, the maps are for the page.
    if (environment.is_only_watched && !every_) every_ = std::chrono::milliseconds(100);
    return open_listening(environment);
  }

  Plan plan(const FilterInput& input) override {
    Plan plan = listen(input);
    const Grid grid = make_grid(input.notices);
    const Survey survey = survey_of(input, grid.targets(), grid.shape());
    LevelPlot plot = plot_;
    plot.x = grid.x;
    plot.y = grid.y;
    plot.reference = method_.gives_levels() ? kHearingThreshold : 1;
    plot.title = fmt::format("{}, z = {:g} m", method_.title(), grid.z);
    const WindowedMap& map = plan.add(make_map(survey, input, plot.title));
    plan.output = map.output_format(input.format.rate);
    plan.workload = {map.cpu_seconds_per_frame(input.length.value_or(INT64_MAX))};
    plan.is_single = !every_;
    plan.draw = [plot](std::unique_ptr<Sink> pictures) {
      return make_level_plots(std::move(pictures), plot);
    };
    plan.exhibit = Scene{.microphones = microphones_,
                         .rate = survey.rate,
                         .grid = grid,
                         .maps_often = every_.has_value(),
                         .is_from_behind = plot.is_from_behind};
    return plan;
  }

 private:
  void declare_spectrum(OptionTable& options) {
    declare_windows(options, "1024", "all");
    options.number("band", centre_, 0.001, 5e6, "The third of an octave round that frequency")
        .shown_as("HZ")
        .excludes({"frequencies"});
    options
        .integer("bands-per-octave", bands_per_octave_, 0, 96, "1 is an octave, and 0 a single bin")
        .needs("band");
    options.choice("window", spectral_.taper,
                   {{"hann", Taper::hann},
                    {"hanning", Taper::hann},
                    {"rectangular", Taper::rectangular},
                    {"hamming", Taper::hamming},
                    {"blackman", Taper::blackman},
                    {"bartlett", Taper::bartlett}},
                   "The taper of a block");
    options.add("overlap", Option::Type::number, overlap_, read_overlap, "Of blocks")
        .shown_as("PERCENT");
  }

  Grid make_grid(Notices& notices) const {
    const double step = corners_[5];
    const Grid grid = Grid::with_step({corners_[0], corners_[1]}, {corners_[2], corners_[3]},
                                      corners_[4], step, microphones_.places.size());
    for (const auto& [name, axis] : {std::pair('x', grid.x), std::pair('y', grid.y)}) {
      if (std::abs(axis.last - axis.first - step * (axis.count - 1)) < step / 100) continue;
      notices.warn(fmt::format(
          "--grid: a step of {:g} does not fit {}, which gets {} from {:g} to {:g}", step, name,
          counted(axis.count, "point"), axis.first, axis.count > 1 ? axis.last : axis.first));
    }
    return grid;
  }

  Band chosen_band(double bin_width) const {
    if (!centre_) return band_.value_or(Band{0, HUGE_VAL});
    if (bands_per_octave_ == 0) return {*centre_, *centre_ + bin_width};
    const double half_width = std::exp2(0.5 / bands_per_octave_);
    return {*centre_ / half_width, *centre_ * half_width};
  }

  // Adds its frequencies to `title`.
  std::unique_ptr<WindowedMap> make_map(const Survey& survey, const FilterInput& input,
                                        std::string& title) const {
    if (!method_.is_spectral()) return method_.make_map(survey, {});
    SpectralOptions options = spectral_;
    options.block = choose_block(options.block, input);
    options.hop = static_cast<int>(std::lround(options.block * (1 - overlap_ / 100)));
    const double bin_width = survey.rate / options.block;
    options.bins = Bins::in(chosen_band(bin_width), options.block, survey.rate);
    title += fmt::format(", {:.0f}", options.bins.first * bin_width);
    if (options.bins.count > 1)
      title += fmt::format(" to {:.0f}", (options.bins.first + options.bins.count - 1) * bin_width);
    title += " Hz";
    return method_.make_map(survey, options);
  }

  std::vector<double> corners_;
  MapMethod method_;
  std::optional<double> centre_;
  int bands_per_octave_ = 3;
  double overlap_ = 50;  // in per cent
  SpectralOptions spectral_;
  LevelPlot plot_;
};

}  // namespace
}  // namespace headrace::beam

namespace headrace::filters {

extern const FilterDescriptor kBeamMap{.name = "beam map",
                                       .help = "See where on a plane sound comes from",
                                       .takes = Media::sound,
                                       .gives = Media::arrays,
                                       .make = make_filter<beam::MapFilter>,
                                       .examples =
                                           "Examples:\n"
                                           "  headrace beam map fan.h5 fan.png --array mics.xml "
                                           "--grid -0.5,0.5,-0.5,0.5,1,0.01 --band 4000\n"
                                           "  headrace beam map pass.wav pass.mp4 --array mics.csv "
                                           "--grid -2,2,-1,1,3,0.05 --every 0.04"};

}  // namespace headrace::filters
