#include "filters/beam/listening.h"

namespace headrace::beam {
namespace {

std::string vector_text(Point way) {
  return fmt::format("{:.4f}, {:.4f}, {:.4f}", to_decimals(way.x, 4), to_decimals(way.y, 4),
                     to_decimals(way.z, 4));
}

// Prints the peaks of each map as it comes.
class BearingPrinter final : public Sink {
 public:
  BearingPrinter(const Search& search, Environment& environment)
      : search_(search),
        is_json_(environment.audience != Environment::Audience::person),
        out_(environment.open_findings()) {}

  void begin(const StreamFormat& /*format*/) override {
    if (is_json_) return;
    out_->write(fmt::format("  time (s)  source  azimuth  elevation   power{}\n",
                            is_line() ? "   cone" : ""));
  }

  void write(const HostBatch& batch) override {
    std::string lines;
    for (size_t i = 0; i < batch.count; ++i) {
      const std::span map(reinterpret_cast<const float*>(batch.frame(i).data()),
                          search_.directions.shape().samples());
      int source = 1;
      for (const Bearing& bearing : search_.sources_in(map))
        lines += line_for(batch.info[i], source++, bearing);
    }
    out_->write(lines);
  }

  void finish() override { out_->commit(); }

 private:
  bool is_line() const { return search_.directions.layout() == Directions::Layout::line; }

  std::string line_for(const FrameInfo& window, int source, const Bearing& bearing) const {
    const Point way = bearing.direction;
    const int decimals = is_json_ ? 2 : 1;
    const double azimuth = bearing.rounded_azimuth(decimals);
    const double elevation = to_decimals(bearing.elevation(), decimals);
    const double cone = bearing.angle_from(search_.directions.axis());
    if (!is_json_) {
      return fmt::format("{:10.3f}  {:6}  {:7.1f}  {:9.1f}  {:6.3f}{}\n", seconds(window.time),
                         source, azimuth, elevation, bearing.power,
                         is_line() ? fmt::format("  {:5.1f}", cone) : "");
    }
    return fmt::format(
        R"({{"time_s": {:.6f}, "duration_s": {:.6f}, "source": {}, "azimuth_deg": {:.2f}, "elevation_deg": {:.2f}, "unit_vector": [{}], "power": {:.4g}{}}})"
        "\n",
        seconds(window.time), seconds(window.duration), source, azimuth, elevation,
        vector_text(way), bearing.power,
        is_line() ? fmt::format(R"(, "cone_deg": {:.2f})", cone) : "");
  }

  Search search_;
  bool is_json_;
  std::unique_ptr<TextOutput> out_;
};

void tell_limits(const Directions& directions, Notices& notices) {
  if (directions.layout() == Directions::Layout::flat) {
    notices.note(fmt::format(
        "a flat array cannot tell its two sides apart; the search is on the side of ({})",
        vector_text(directions.axis())));
  } else if (directions.layout() == Directions::Layout::line) {
    notices.warn(fmt::format(
        "a line array cannot tell front from back or above from below: a source is anywhere on a "
        "cone round ({}), and the azimuth and elevation are of one direction on it",
        vector_text(directions.axis())));
  }
}

class LocateFilter final : public WindowingFilter {
 public:
  void declare(OptionTable& options) override {
    options.integer("sources", sources_, 1, 16, "How many to find");
    options.choice("method", method_,
                   {{"auto", std::nullopt},
                    {"srp-phat", SpectralMethod::srp_phat},
                    {"music", SpectralMethod::music}},
                   "auto is SRP-PHAT for one source, and MUSIC for several");
    declare_windows(options, "about 30 ms", "500,8000 and tones of any pitch");
    options.number("resolution", resolution_, 0.5, 30, "The step of the search")
        .shown_as("DEG")
        .by_default("1 to 3, to suit the array");
    options.number("min-power", min_power_, 0, 1, "Leave out weaker sources; power is from 0 to 1")
        .shown_as("POWER");
    declare_listening(options);
  }

  Needs open(const OptionTable& /*options*/, Environment& environment) override {
    environment_ = &environment;
    return open_listening(environment);
  }

  Plan plan(const FilterInput& input) override {
    Plan plan = listen(input);
    const double rate = input.format.rate.value();
    const SpectralOptions options = search_options(input);
    const double highest = (options.bins.first + options.bins.count) * rate / options.block;
    const Search search{{microphones_, highest, resolution_},
                        sources_,
                        min_power_,
                        options.method == SpectralMethod::music};
    tell_limits(search.directions, input.notices);
    const Survey survey = survey_of(input, search.directions.targets(), search.directions.shape());
    const SpectralMap& map = plan.add(std::make_unique<SpectralMap>(survey, options));
    plan.workload = {map.cpu_seconds_per_frame(input.length.value_or(INT64_MAX))};
    plan.interpret = [this, search](Sink& /*results*/) {
      return std::make_shared<BearingPrinter>(search, *environment_);
    };
    plan.exhibit = Scene{.microphones = microphones_,
                         .rate = rate,
                         .sources_sought = sources_,
                         .search = search,
                         .maps_often = every_.has_value()};
    return plan;
  }

 private:
  // Without a band, that of speech, and tones of any pitch.
  SpectralOptions search_options(const FilterInput& input) const {
    const double rate = input.format.rate.value();
    // About 30 ms.
    const int block = choose_block(static_cast<int>(std::clamp(0.035 * rate, 64.0, 8192.0)), input);
    // Lower, a small array hears all directions alike, and rooms are noisy.
    const Band speech{std::min(500.0, rate / 16), std::min(8000.0, 0.49 * rate)};
    return {
        .method = method_.value_or(sources_ > 1 ? SpectralMethod::music : SpectralMethod::srp_phat),
        .block = block,
        .hop = block / 2,
        .bins = Bins::in(band_.value_or(speech), block, rate),
        .sources = sources_,
        .min_divisor = 0.01,
        .tone_band = band_.value_or(Band{0, rate / 2})};
  }

  std::optional<SpectralMethod> method_;
  int sources_ = 1;
  std::optional<double> resolution_;
  double min_power_ = 0;
  Environment* environment_ = nullptr;
};

}  // namespace
}  // namespace headrace::beam

namespace headrace::filters {

extern const FilterDescriptor kBeamLocate{
    .name = "beam locate",
    .help = "Find the directions of talkers or other sources",
    .takes = Media::sound,
    .gives = Media::findings,
    .make = make_filter<beam::LocateFilter>,
    .examples =
        "Examples:\n"
        "  headrace beam locate room.wav --array respeaker\n"
        "  headrace beam locate meeting.wav --array mics.csv --sources 2 --every 0.5 --json"};

}  // namespace headrace::filters
