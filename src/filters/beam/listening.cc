#include "filters/beam/listening.h"

#include <bit>

#include "filters/beam/channel_watch.h"
#include "filters/beam/geometry/microphones.h"

namespace headrace::beam {

Retarget retarget_sum(DelaySum& sum, const Microphones& microphones, double rate,
                      Mix (*mix_of)(const Microphones&, const std::vector<Target>&)) {
  return [=, &sum](const std::vector<Target>& targets) {
    return [&sum, next = DelaySum(mix_of(microphones, targets), rate, microphones.longest_delay())](
               int64_t first) { sum.fade_to(next, first); };
  };
}

Target far_target(double azimuth, double elevation) {
  if (std::abs(elevation) > 90)
    throw UsageError("an elevation is from -90 to 90 degrees, not {}", elevation);
  return {direction_of(azimuth, elevation), true};
}

void require_for(const OptionTable& options, std::initializer_list<const char*> names, bool applies,
                 std::string_view methods) {
  for (const char* name : names) {
    if (!applies && options.is_given(name))
      throw UsageError("--{} is only for --method {}", name, methods);
  }
}

Option& declare_lists(OptionTable& options, const char* name, const char* form, const char* help,
                      std::function<void(const Setting&)> add) {
  return options.add(name, Option::Type::numbers, help, std::move(add))
      .shown_as(form)
      .takes(Option::Count::repeated)
      .of_axes(1);
}

Option& declare_block(OptionTable& options, std::optional<int>& block, const std::string& help) {
  Option& option = options.integer("block", block, 16, 65536, help).shown_as("SAMPLES");
  option.set = [&block, set = option.set](const Setting& given) {
    set(given);
    if (!std::has_single_bit(static_cast<unsigned>(*block))) given.refuse("a power of two");
  };
  return option;
}

void ArrayFilter::declare_array(OptionTable& options) {
  options
      .add("array", Option::Type::table, array_, &Setting::file,
           "Acoular's XML, a CSV of x,y,z, respeaker, line:8:0.05, circle:16:0.1 or grid:4x4:0.04")
      .shown_as("FILE|PRESET")
      .required();
  options.choice("array-unit", unit_,
                 {{"auto", ""}, {"m", "m"}, {"cm", "cm"}, {"mm", "mm"}, {"in", "in"}, {"ft", "ft"}},
                 "Of the array's file; auto is what that says, or else metres");
  options
      .number("speed-of-sound", microphones_.speed_of_sound, 1, 1e5, "In the air round the array")
      .shown_as("M/S");
}

void ArrayFilter::open_array(Environment& environment) {
  microphones_.places = load_microphones(array_, environment, environment.notices, unit_);
  has_page_ = environment.has_page;
}

void ListeningFilter::declare_listening(OptionTable& options) {
  declare_array(options);
  options.add("calibration", Option::Type::table, calibration_, &Setting::file,
              "A factor for each microphone: Acoular's XML, or a list");
}

Filter::Needs ListeningFilter::open_listening(Environment& environment) {
  open_array(environment);
  const size_t count = microphones_.places.size();
  if (!calibration_.name.empty()) {
    factors_ = load_calibration(calibration_, environment);
    if (factors_.size() != count)
      throw Error("{}: has {} factors, and {} has {} microphones", calibration_.name,
                  factors_.size(), array_.name, count);
  }
  return {.channels = static_cast<int>(count), .channels_owner = array_.name};
}

Plan ListeningFilter::listen(const FilterInput& input) const {
  if (input.channels.size() != microphones_.places.size()) {
    throw UsageError("the sound has {} channels, and {} has {} microphones", input.channels.size(),
                     array_.name, microphones_.places.size());
  }
  const auto make_watch = [input, factors = factors_] {
    return std::make_unique<ChannelWatch>(input.channels, factors, input.format.rate.value(),
                                          !input.can_read_twice || input.name.empty(),
                                          input.notices);
  };
  const auto watch = std::make_shared<std::unique_ptr<ChannelWatch>>(make_watch());
  Plan plan;
  plan.needs_host_input = !factors_.empty();
  plan.start_at = [watch](int64_t first) { (*watch)->start_at(first); };
  plan.condition = [watch, make_watch, is_pushed = input.name.empty()](
                       std::byte* samples, int64_t position, int64_t count) {
    // A program may start afresh.
    if (is_pushed && position == 0) *watch = make_watch();
    (*watch)->condition(reinterpret_cast<float*>(samples), position, count);
  };
  plan.finish = [watch, input] {
    (*watch)->finish();
    return Summary{
        fmt::format("{} channels at {} Hz", input.channels.size(), input.format.rate.value())};
  };
  return plan;
}

void WindowingFilter::declare_windows(OptionTable& options, const char* usual_block,
                                      const char* usual_band) {
  const auto read_every = [](const Setting& given) {
    const FramesOrTime every = given.frames_or_time(false);
    if (every.index() == 0 ? std::get<0>(every) < 1 : !(given.seconds(0.001, 1e6) > 0))
      given.refuse("from 1 sample on");
    return every;
  };
  options
      .add("every", Option::Type::frames_or_time, every_, read_every,
           "A result for so much time, or so many samples, and not one for all")
      .shown_as("TIME");
  const auto read_band = [](const Setting& given) {
    constexpr std::string_view kForm = "LOW,HIGH in Hz, as in 500,4000";
    const std::vector<double> ends = given.numbers(2, 2, kForm);
    if (ends[0] < 0 || ends[1] <= ends[0]) given.refuse(kForm);
    return Band{ends[0], ends[1]};
  };
  options.add("frequencies", Option::Type::numbers, band_, read_band, "In Hz")
      .shown_as("LOW,HIGH")
      .by_default(usual_band);
  declare_block(options, block_, "Of the Fourier transform").by_default(usual_block);
}

std::optional<int64_t> WindowingFilter::window(const FilterInput& input) const {
  if (!every_) return std::nullopt;
  const auto* time = std::get_if<Time>(&*every_);
  if (time == nullptr) return std::get<int64_t>(*every_);
  return std::max<int64_t>(1, std::llround(seconds(*time) * input.format.rate.value()));
}

Survey WindowingFilter::survey_of(const FilterInput& input, std::vector<Target> targets,
                                  Plane shape) const {
  if (!every_ && !input.length)
    input.notices.note("the result comes when the input ends; --every S gives one every S seconds");
  return {microphones_, std::move(targets), shape, input.format.rate.value(), window(input),
          input.first,  fault_report(input)};
}

int WindowingFilter::choose_block(int usual, const FilterInput& input) const {
  const int64_t fits = std::min(window(input).value_or(usual), input.length.value_or(usual));
  return block_.value_or(static_cast<int>(
      std::bit_floor(static_cast<unsigned>(std::clamp<int64_t>(fits, 16, usual)))));
}

}  // namespace headrace::beam
