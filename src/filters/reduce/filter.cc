#include "base/arithmetic.h"
#include "filters/arrays/colour_planes.h"
#include "filters/arrays/mask.h"
#include "filters/reduce/reducer.h"

namespace headrace::reduce {
namespace {

// In the order of their numbers.
constexpr std::array kStatisticNames{"mean", "sum", "std", "min", "max", "median"};

Plane read_bin(const Setting& given) {
  const std::vector<int64_t> sides = given.sides();
  const auto is_side = [](int64_t side) { return side >= 1 && side <= kMaxArraySamples; };
  if (sides.empty() || sides.size() > 2 || !std::ranges::all_of(sides, is_side))
    given.refuse("a number of pixels, as in 2, or rows and columns, as in 4x2");
  return {static_cast<int>(sides.back()), static_cast<int>(sides.front())};
}

class ReduceFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    using Type = Option::Type;
    std::vector<std::pair<std::string, int>> statistics;
    statistics.reserve(kStatisticNames.size());
    for (const char* name : kStatisticNames) statistics.emplace_back(name, statistics.size());
    options.choice("statistic", request_.statistic, statistics, "Of each pixel over the frames");
    options
        .add(
            "every", Type::frames_or_time, every_,
            [](const Setting& given) { return given.frames_or_time(true); },
            "Give a result for each N frames")
        .shown_as("N|TIME")
        .by_default("one for all");
    options.add("bin", Type::sides, request_.bin, read_bin, "Take so many pixels together as well")
        .shown_as("N|ROWSxCOLS");
    mask_.declare(options);
    options.flag("skip-nan", request_.skips_nan, "Leave NaN out, as numpy.nanmean does");
    options
        .add("out-dtype", Type::sample_type, request_.type, &Setting::sample_type,
             "Integers are rounded and clipped")
        .suggest({kSampleTypeNames.begin(), kSampleTypeNames.end()});
    options.choice("stage", request_.stage,
                   {{"whole", Stage::whole}, {"partial", Stage::partial}, {"join", Stage::join}},
                   "To share a scan out: reduce each part with partial, and those with join");
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    environment_ = &environment;
    if (request_.stage == Stage::whole) return {};
    if (request_.statistic == kMedian)
      throw UsageError("--stage: a median cannot be joined from parts");
    using Names = std::vector<std::string>;
    for (const std::string& name : request_.stage == Stage::join ? Names{"every", "bin", "mask"}
                                                                 : Names{"every", "out-dtype"}) {
      if (options.is_given(name)) throw UsageError("--{} is not for this --stage", name);
    }
    return {};
  }

  Plan plan(const FilterInput& input) override {
    // A sum or a deviation of pictures is no picture in their range.
    const bool is_of_levels = request_.statistic != kSum && request_.statistic != kStd;
    const bool keeps_video = arrays::keeps_video(
        input, {.type = is_of_levels ? request_.type : SampleType::f64}, *environment_);
    const StreamFormat format = keeps_video ? arrays::channels_of(input.format) : input.format;
    const Plane shape = format.planes.front();
    Request request = request_;
    request.every = frames_in_group(format.rate);
    request.mask = mask_.load(*environment_, shape, input.notices);
    if (input.length) request.frames = std::max<int64_t>(*input.length - input.first, 1);
    if (keeps_video) request.type = SampleType::f32;
    check_bins(shape, input.notices);

    Plan plan{.regroups = true, .is_single = !every_ && request.stage != Stage::partial};
    Reducer& reducer = plan.add(std::make_unique<Reducer>(request, format));
    plan.output = reducer.output();
    tell_of_integer_gaps(plan.output, input.notices);
    if (!keeps_video && request.every != 1) check_axes(input, request.frames);
    if (every_ && input.destination == Destination::picture &&
        request.frames.value_or(0) > *request.every)
      throw UsageError("--every gives several pictures; number the files, as in out_%04d.png");
    const double seconds_per_value = request.statistic == kMedian ? 3e-9 : 0.4e-9;
    plan.workload = {
        .cpu_seconds_per_frame = seconds_per_value * static_cast<double>(shape.samples()),
        .needs_float64 = true,
        .memory_bytes = reducer.memory_bytes()};
    plan.relates_frames = request.every != 1;
    if (!every_) plan.count = 1;
    if (every_ && request.frames) plan.count = divide_up(*request.frames, *request.every);
    plan.finish = [this, &reducer, every = request.every] { return summary_of(reducer, every); };
    if (keeps_video) {
      arrays::wrap_in_channels(plan, input.format);
      plan.output.rate = reducer.output().rate;
    } else {
      plan.fuse = std::bind_front(&Reducer::fuse, &reducer);
    }
    return plan;
  }

 private:
  std::optional<int64_t> frames_in_group(Rational rate) const {
    if (!every_) return std::nullopt;
    const auto* time = std::get_if<Time>(&*every_);
    if (time != nullptr && rate.numerator == 0)
      throw UsageError(
          "--every: the input has no frame rate, so give a number of frames, or --rate");
    const int64_t frames =
        time != nullptr ? std::llround(seconds(*time) * rate.value()) : std::get<int64_t>(*every_);
    if (frames < 1 || frames > INT32_MAX)
      throw UsageError("--every: is {} frames, and not from 1 to {}", frames, INT32_MAX);
    return frames;
  }

  // A smaller sum looks like a weaker signal.
  void tell_of_short(Notices& notices, const std::string& text) const {
    request_.statistic == kSum ? notices.warn(text) : notices.note(text);
  }

  void check_bins(Plane shape, Notices& notices) const {
    const Plane bin = request_.bin;
    if (shape.rows % bin.rows == 0 && shape.columns % bin.columns == 0) return;
    tell_of_short(
        notices,
        fmt::format("--bin {} does not divide frames of {}, so the last bins have fewer pixels",
                    shape_text(bin), shape_text(shape)));
  }

  // Stacks are often labelled as channels, or as volumes.
  static void check_axes(const FilterInput& input, std::optional<int64_t> frames) {
    constexpr int kMaxColours = 4;
    const int channels = input.format.channels;
    if (channels == 1 || (frames != 1 && channels <= kMaxColours)) return;
    const std::string text = fmt::format(
        "{}: its {} channels or slices are reduced apart; if they are frames, add --axes {}YX",
        input.title(), channels, frames == 1 ? "T" : "TT");
    frames == 1 ? input.notices.warn(text) : input.notices.note(text);
  }

  Summary summary_of(const Reducer& reducer, std::optional<int64_t> every) const {
    const int64_t lost = reducer.frames_lost();
    const int64_t frames = reducer.frames_taken();
    if (lost > 0) {
      environment_->notices.warn(
          fmt::format("reduce has left out {} that could not be read", counted(lost, "frame")));
    }
    if (const int64_t rest = (frames + lost) % every.value_or(1); rest > 0)
      tell_of_short(environment_->notices, fmt::format("the last result is of {}, not {}",
                                                       counted(rest, "frame"), *every));
    return {fmt::format("{} of {}{}, {}", kStatisticNames.at(request_.statistic),
                        every ? "each " : "", counted(every.value_or(frames), "frame"),
                        describe(reducer.output()))};
  }

  Request request_;
  std::optional<FramesOrTime> every_;
  arrays::MaskOption mask_;
  Environment* environment_ = nullptr;
};

}  // namespace
}  // namespace headrace::reduce

namespace headrace::filters {

extern const FilterDescriptor kReduce{
    .name = "reduce",
    .help = "Take the mean, sum or another statistic of each pixel",
    .takes = Media::arrays,
    .gives = Media::arrays,
    .make = make_filter<reduce::ReduceFilter>,
    .examples =
        "Examples:\n"
        "  headrace reduce darks.mrc dark.npy --statistic median\n"
        "  headrace reduce scan.h5 small.h5 --statistic sum --every 10 --bin 2",
    .masks = true,
    .takes_statistics = true};

}  // namespace headrace::filters
