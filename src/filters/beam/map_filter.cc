#include "base/names.h"
#include "filters/beam/drawing/level_plot.h"
#include "filters/beam/listening.h"
#include "filters/beam/mapping/map_method.h"
#include "filters/beam/spectra/sector_options.h"

namespace headrace::beam {
namespace {

// Where maps must move, and --every does not say how fast.
constexpr Time kUsualWindow = std::chrono::milliseconds(100);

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

// Of the bins at its ends, as in "3609 to 4453 Hz".
std::string frequencies_of(Bins bins, double bin_width) {
  const double first = bins.first * bin_width;
  return bins.count > 1
             ? fmt::format("{:.0f} to {:.0f} Hz", first, first + (bins.count - 1) * bin_width)
             : fmt::format("{:.0f} Hz", first);
}

// That of a video under the maps, unless the maps come faster.
std::optional<Rational> rate_of_pictures(const pictures::Photo& photo, Rational of_maps) {
  constexpr double kFastest = 61;
  std::optional<Rational> rate = photo.rate();
  if (rate) rate = *rate * Rational{1, static_cast<int64_t>(std::ceil(rate->value() / kFastest))};
  return rate && rate->value() > of_maps.value() ? rate : std::nullopt;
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
    sectors_.declare(options);
    declare_listening(options);
    options.begin_group("Output", Option::Scope::files);
    sectors_.declare_outputs(options);
    options.number("dynamic-range", plot_.range, 0.1, 200, "That pictures show").shown_as("DB");
    options.number("top", plot_.top, -300, 400, "Of the pictures' scale")
        .shown_as("DB")
        .by_default("the peak");
    options.choice(
        "seen-from", is_from_behind_, {{"auto", std::nullopt}, {"front", false}, {"behind", true}},
        "From +z, with x to the right; or from -z, as a camera on the array sees. auto is "
        "front, or the array's side with --photo");
    photo_.declare(options);
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    require_for(options,
                {"band", "bands-per-octave", "frequencies", "block", "window", "overlap", "sector"},
                method_.is_spectral(), MapMethod::kSpectralNames);
    method_.check(options);
    if (is_a_weighted_)
      require_for(options, {"weighting"}, method_.is_spectral(), MapMethod::kSpectralNames);
    if (!method_.gives_levels() && (is_a_weighted_ || sectors_.are_given())) {
      throw UsageError("--{} needs levels, and the map of {} has none; take another --method",
                       sectors_.are_given() ? "sector" : "weighting", method_.title());
    }
    maps_bands_ = bands_.is_given();
    if (!maps_bands_ && !band_ && sectors_.are_given()) bands_.take_all();
    if (options.is_given("bands-per-octave") && !bands_.is_given())
      throw UsageError("--bands-per-octave requires --band or --sector");
    // With nothing to write, the maps are for the page.
    if (environment.is_only_watched && !every_) every_ = kUsualWindow;
    environment_ = &environment;
    photo_.open(environment);
    sectors_.open(environment);
    Needs needs = open_listening(environment);
    needs.reporting_flag = sectors_.are_given() ? "--sector" : photo_.is_given() ? "--photo" : "";
    return needs;
  }

  Plan plan(const FilterInput& input) override {
    suit_output(input.destination);
    Plan plan = listen(input);
    const Grid grid = make_grid(input.notices);
    const Survey survey = survey_of(input, grid.targets(), grid.shape());
    LevelPlot plot = plot_for(grid, input);
    const WindowedMap& map = method_.is_spectral() ? plan_spectra(plan, survey, grid, input, plot)
                                                   : plan.add(method_.make_map(survey, {}));
    if (plan.output.planes.empty()) plan.output = map.output_format(input.format.rate);
    plan.workload = {map.cpu_seconds_per_frame(input.length.value_or(INT64_MAX))};
    plan.is_single = !every_;
    if (plot.backdrop && input.destination == Destination::video)
      plot.rate = rate_of_pictures(*plot.backdrop->photo, plan.output.rate);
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
    bands_.declare(options);
    options.choice("weighting", is_a_weighted_, {{"none", false}, {"z", false}, {"a", true}},
                   "Of the frequencies; a gives dB(A)");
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

  void suit_output(Destination destination) {
    if (destination == Destination::report && !sectors_.are_given())
      throw UsageError("{}: CSV is for the table that --sector gives, and not for maps",
                       environment_->output);
    const bool is_film = destination == Destination::video && environment_->output != kScreenName;
    if (is_film && !every_) every_ = kUsualWindow;
    if (!photo_.is_given()) return;
    const bool is_sequence =
        destination == Destination::video || destination == Destination::numbered_pictures;
    if (!is_sequence && destination != Destination::picture)
      throw UsageError("--photo is for pictures, so the output must be PNG, a video or screen");
    if (is_sequence && photo_.is_video() && !every_) every_ = kUsualWindow;
  }

  LevelPlot plot_for(const Grid& grid, const FilterInput& input) const {
    LevelPlot plot = plot_;
    plot.x = grid.x;
    plot.y = grid.y;
    plot.title = fmt::format("{}, z = {:g} m", method_.title(), grid.z);
    plot.unit = is_a_weighted_ ? "dB(A)" : "dB";
    plot.reference = method_.gives_levels() ? kHearingThreshold : 1;
    plot.is_from_behind = is_from_behind_.value_or(photo_.is_given() && grid.z >= 0);
    plot.has_point_sources = method_.is_deconvolution();
    plot.sectors = sectors_.all();
    if (photo_.is_given()) plot.backdrop = photo_.place(grid, input.notices);
    return plot;
  }

  // Longer than usual if a band needs that, and a window still holds several.
  int block_for(const Survey& survey, const FilterInput& input) const {
    const int usual = choose_block(spectral_.block, input);
    const std::optional<int> longer = bands_.longer_block(usual, survey.rate);
    const int64_t window =
        std::min(survey.window.value_or(INT64_MAX), input.length.value_or(INT64_MAX));
    if (!longer || window < 4 * *longer) return usual;
    const int block = choose_block(*longer, input);
    if (block != usual)
      input.notices.note(fmt::format("--block is {}, so that the lowest band is resolved", block));
    return block;
  }

  const WindowedMap& plan_spectra(Plan& plan, const Survey& survey, const Grid& grid,
                                  const FilterInput& input, LevelPlot& plot) {
    SpectralOptions options = spectral_;
    options.block = block_for(survey, input);
    options.hop = static_cast<int>(std::lround(options.block * (1 - overlap_ / 100)));
    const double bin_width = survey.rate / options.block;
    std::vector<NamedBand> bands;
    if (bands_.is_given()) bands = bands_.resolve(options.block, survey.rate, input.notices);
    const bool is_by_centre = is_a_weighted_ && bands_.weigh_by_centre(bands);
    if (is_a_weighted_ && !is_by_centre) options.weighting = a_weight;
    const std::vector<NamedBand> mapped =
        maps_bands_ ? bands
                    : std::vector{band_between(band_.value_or(Band{0, HUGE_VAL}), options.block,
                                               survey.rate)};
    if (bands.empty()) bands = mapped;

    if (mapped.size() == 1) {
      plot.title += ", " + frequencies_of(mapped.front().bins, bin_width);
    } else {
      plan.axes = {std::ssize(mapped), grid.x.count, grid.y.count};
      plot.title += ", " + bands_.kind();
      plot.parts_bands = input.destination == Destination::numbered_pictures && !every_;
      for (const NamedBand& band : mapped) {
        plan.bands.push_back(band.centre.value_or(0));
        plot.bands.push_back(band.name() + " Hz");
      }
    }
    if (!sectors_.are_given()) {
      if (mapped.size() > 1) list_bands(mapped, input);
      for (const NamedBand& band : mapped) {
        options.bands.push_back(band.bins);
        options.band_gains.push_back(band.gain);
      }
      return plan.add(method_.make_map(survey, options));
    }

    for (const Sector& sector : sectors_.all()) sector.check_within(grid, input.notices);
    const SourceRule rule = method_.is_conventional()    ? SourceRule::power_integration
                            : method_.is_deconvolution() ? SourceRule::sum
                                                         : SourceRule::peak;
    const SectorMeter meter(
        {sectors_.all(), bands, grid, rule, microphones_, method_.steering(),
         !method_.keeps_diagonal(), bin_width, is_by_centre, sectors_.picking(), !maps_bands_},
        mapped.front().bins);
    options.bands = meter.pieces();
    const WindowedMap& map = plan.add(method_.make_map(survey, options));
    plan.output = make_array_format(SampleType::f32,
                                    {grid.y.count, grid.x.count * static_cast<int>(mapped.size())},
                                    map.output_format(input.format.rate).rate);
    const SectorTable table{sectors_.all(),
                            meter.point_counts(),
                            bands,
                            rule,
                            is_a_weighted_,
                            every_.has_value(),
                            {mapped.front().edges.low, mapped.back().edges.high}};
    const std::string title = fmt::format("{}, z = {:g} m", method_.title(), grid.z);
    plan.interpret =
        [this, destination = input.destination,
         report = SectorReport{meter, table, {table, title, bands_.kind()}, mapped, plan.output}](
            Sink& results) {
          return report.open(results, sectors_.open_outputs(destination, every_.has_value()),
                             *environment_);
        };
    return map;
  }

  // An array does not say which they are.
  void list_bands(const std::vector<NamedBand>& bands, const FilterInput& input) {
    constexpr size_t kMaxListed = 40;
    std::vector<std::string> names(bands.size());
    std::ranges::transform(bands, names.begin(), &NamedBand::name);
    if (names.size() > kMaxListed) names = {names[0], names[1], "...", names.back()};
    if (environment_->audience == Environment::Audience::person) {
      input.notices.note(fmt::format("the {} maps are of {}: {} Hz", bands.size(), bands_.kind(),
                                     fmt::join(names, ", ")));
    } else if (!std::exchange(has_listed_bands_, true)) {
      const std::unique_ptr<TextOutput> findings = environment_->open_findings();
      findings->write(bands_json(bands));
      findings->commit();
    }
  }

  std::vector<double> corners_;
  MapMethod method_;
  BandChoice bands_;
  bool maps_bands_ = false;  // and they are not only for the sectors
  bool has_listed_bands_ = false;
  bool is_a_weighted_ = false;
  double overlap_ = 50;  // in per cent
  SpectralOptions spectral_;
  SectorOptions sectors_;
  std::optional<bool> is_from_behind_;
  PhotoOption photo_;
  LevelPlot plot_;
  Environment* environment_ = nullptr;
};

}  // namespace
}  // namespace headrace::beam

namespace headrace::filters {

extern const FilterDescriptor kBeamMap{
    .name = "beam map",
    .help = "See where on a plane sound comes from",
    .takes = Media::sound,
    .gives = Media::arrays,
    .make = make_filter<beam::MapFilter>,
    .examples =
        "With --sector, OUT may be the table, as CSV.\n\n"
        "Examples:\n"
        "  headrace beam map fan.h5 fan.png --array mics.xml "
        "--grid -0.5,0.5,-0.5,0.5,1,0.01 --band 4000\n"
        "  headrace beam map fan.h5 levels.csv --array mics.xml "
        "--grid -0.5,0.5,-0.5,0.5,1,0.02 \\\n"
        "      --sector hub=0,0,0.1 --weighting a --plot levels.png\n"
        "  headrace beam map pass.wav pass.mp4 --array mics.csv "
        "--grid -2,2,-1,1,3,0.05 --photo camera.mp4",
    .reports = true};

}  // namespace headrace::filters
