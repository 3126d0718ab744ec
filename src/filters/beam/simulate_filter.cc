#include <numbers>
#include <random>

#include "filters/beam/listening.h"

namespace headrace::beam {
namespace {

constexpr double kLongestSimulation = 1e7;  // seconds

struct Signal {
  double rms = 0.1;
  double hertz = 0;  // 0 for white noise
};

// A channel for each signal. Noise is the same for the same seed.
class SignalMaker {
 public:
  SignalMaker(std::vector<Signal> signals, uint32_t seed, double rate)
      : signals_(std::move(signals)), rate_(rate), normals_(signals_.size()) {
    for (uint32_t i = 0; i < signals_.size(); ++i) randoms_.emplace_back(seed * 1024 + i);
  }

  void operator()(std::byte* samples, int64_t /*position*/, int64_t count) {
    for (size_t i = 0; i < signals_.size(); ++i) {
      const double step = 2 * std::numbers::pi * signals_[i].hertz / rate_;
      const auto rms = static_cast<float>(signals_[i].rms);
      for (int64_t n = 0; n < count; ++n) {
        const float sample =
            step > 0 ? static_cast<float>(std::numbers::sqrt2 *
                                          std::sin(step * static_cast<double>(made_ + n)))
                     : normals_[i](randoms_[i]);
        reinterpret_cast<float*>(samples)[n * signals_.size() + i] = sample * rms;
      }
    }
    made_ += count;
  }

 private:
  std::vector<Signal> signals_;
  double rate_;
  std::vector<std::mt19937> randoms_;
  std::vector<std::normal_distribution<float>> normals_;
  int64_t made_ = 0;
};

class SimulateFilter final : public ArrayFilter {
 public:
  void declare(OptionTable& options) override {
    options
        .seconds("seconds", seconds_, 0.001, kLongestSimulation, "Endless with --view and no OUT")
        .only_for(Option::Scope::files);
    declare_array(options);
    const auto add_point = [this](const Setting& given) {
      const std::vector<double> numbers = given.numbers(3, 5, "X,Y,Z[,RMS[,HZ]]");
      add_source({{numbers[0], numbers[1], numbers[2]}}, std::span(numbers).subspan(3));
    };
    declare_lists(options, "point", "X,Y,Z[,RMS[,HZ]]", "A source, in metres", add_point);
    const auto add_direction = [this](const Setting& given) {
      const std::vector<double> numbers = given.numbers(2, 4, "AZIMUTH,ELEVATION[,RMS[,HZ]]");
      add_source(far_target(numbers[0], numbers[1]), std::span(numbers).subspan(2));
    };
    declare_lists(options, "direction", "AZ,EL[,RMS[,HZ]]", "A far source, in degrees",
                  add_direction);
    options.integer("rate", rate_, 1, 10'000'000, "Samples a second").shown_as("HZ");
    options.number("noise", noise_, 0.0, 1e6, "Each microphone's own").shown_as("RMS");
    options.integer("seed", seed_, 0, UINT32_MAX, "Another number gives other noise");
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    if (sources_.empty())
      throw UsageError(
          "give at least one source, with --point X,Y,Z or --direction AZIMUTH,ELEVATION");
    for (const Signal& signal : signals_) {
      if (signal.hertz < 0 || signal.hertz >= rate_ / 2.0)
        throw UsageError("a tone of {} Hz does not fit a rate of {} Hz", signal.hertz, rate_);
    }
    open_array(environment);
    const bool is_endless = environment.is_only_watched && !options.is_given("seconds");
    if (is_endless) seconds_ = kLongestSimulation;
    return {.is_endless = is_endless};
  }

  Plan plan(const FilterInput& /*input*/) override {
    const auto rate = static_cast<double>(rate_);
    const size_t count = microphones_.places.size();
    std::vector<Signal> signals = signals_;
    signals.resize(signals.size() + count, {noise_});
    Plan plan{.output = make_sound_format(static_cast<int>(count), rate)};
    DelaySum& hearing = plan.add(std::make_unique<DelaySum>(
        hearing_mix(microphones_, sources_), rate, has_page_ ? microphones_.longest_delay() : 0));
    plan.workload = {hearing.cpu_seconds_per_frame()};
    plan.steps = std::llround(seconds_ * rate);
    plan.title = array_.name;
    plan.made_input = make_sound_format(static_cast<int>(signals.size()), rate);
    plan.condition = SignalMaker(signals, seed_, rate);
    Scene scene{.microphones = microphones_,
                .rate = rate,
                .sources_sought = static_cast<int>(sources_.size()),
                .sources = sources_,
                .retarget = retarget_sum(hearing, microphones_, rate, hearing_mix)};
    for (const auto [rms, hertz] : signals_)
      scene.source_sounds.push_back(
          rms == Signal().rms && hertz == 0 ? "" : fmt::format(",{},{}", rms, hertz));
    plan.exhibit = scene;
    plan.finish = [count, rate] {
      return Summary{fmt::format("{} microphones at {} Hz", count, rate)};
    };
    return plan;
  }

 private:
  void add_source(Target target, std::span<const double> sound) {
    sources_.push_back(target);
    signals_.push_back({sound.empty() ? Signal().rms : sound[0], sound.size() > 1 ? sound[1] : 0});
  }

  std::vector<Target> sources_;
  std::vector<Signal> signals_;
  double seconds_ = 1;
  int rate_ = 48'000;
  double noise_ = 0.001;
  uint32_t seed_ = 0;
};

}  // namespace
}  // namespace headrace::beam

namespace headrace::filters {

extern const FilterDescriptor kBeamSimulate{
    .name = "beam simulate",
    .help = "Make the recording that an array would",
    .takes = Media::nothing,
    .gives = Media::sound,
    .make = make_filter<beam::SimulateFilter>,
    .examples =
        "A source is white noise, or a tone of HZ. Its RMS is that at the origin, 0.1 by "
        "default.\n\n"
        "Example:\n"
        "  headrace beam simulate two.wav --array circle:16:0.2 --direction 30,0 --direction "
        "200,0,0.1,2000"};

}  // namespace headrace::filters
