#include "filters/filter.h"

namespace headrace::restore {
namespace {

bool says(const Setting& given, std::initializer_list<std::string_view> words) {
  return std::ranges::count(words, lower_case(given.text())) > 0;
}

bool says_auto(const Setting& given) { return says(given, {"auto", "on", "true"}); }
bool says_none(const Setting& given) { return says(given, {"none", "off", "false", "0"}); }

// What a step is given, or none if it is left out.
using StepSettings = std::optional<Settings>;

StepSettings read_switch(const Setting& given) {
  if (says_none(given)) return std::nullopt;
  if (!says_auto(given)) given.refuse("auto or none");
  return Settings();
}

StepSettings read_denoise(const Setting& given) {
  if (says_auto(given)) return Settings();
  const std::optional<double> strength = says_none(given) ? 0 : parse_number<double>(given.text());
  if (!(strength >= 0 && strength <= 4)) given.refuse("auto, none, or a strength from 0 to 4");
  return strength == 0 ? StepSettings() : Settings{{"strength", *strength}};
}

// As crop's --edges takes it.
Setting::Value read_crop(const Setting& given) {
  if (says_auto(given)) return "auto";
  if (says_none(given)) return std::vector<double>(4);
  return given.whole_numbers(4, kMaxPictureSide,
                             "auto, none, or four whole numbers: LEFT,TOP,RIGHT,BOTTOM");
}

// It has no operator: its options choose the filters before it.
class RestoreFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    using Type = Option::Type;
    options
        .add("denoise", Type::text, denoise_, read_denoise,
             "How hard to denoise, from 0 to 4; 1 suits the noise that it measures, and auto is "
             "that")
        .shown_as("auto|none|STRENGTH")
        .by_default("auto")
        .suggest({"auto", "none"});
    const auto add_switch = [&](const char* name, StepSettings& step, const char* help) {
      Option& option = options.add(name, Type::choice, step, read_switch, help);
      option.shown_as("auto|none").by_default("auto").choices = {"auto", "none"};
    };
    add_switch("dejitter", dejitter_, "auto steadies lines that wobble sideways, if any do");
    add_switch("dropouts", dropouts_, "auto mends streaks of lost signal, if there are any");
    options
        .add("crop", Type::numbers, edges_, read_crop,
             "The pixels to take from each edge; auto finds borders and head-switching noise")
        .shown_as("auto|none|L,T,R,B")
        .by_default("auto")
        .suggest({"auto", "none"});
    options.choice("aspect", aspect_,
                   {{"auto", "auto"}, {"keep", "keep"}, {"4:3", "4:3"}, {"16:9", "16:9"}},
                   "The shape of the uncropped frame; auto follows BT.601 for SD");
    options
        .add("size", Type::sides, size_, &Setting::picture_size,
             "The new width and height; a side of 0 follows the picture's shape")
        .by_default("square pixels for MP4 and WebM")
        .excludes({"keep-size"});
    options.flag("keep-size", keeps_size_, "Neither crop nor scale");
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    Needs needs;
    const auto add = [&](const char* name, const StepSettings& settings, const char* topic) {
      if (settings) needs.precursors.push_back({name, *settings, topic});
    };
    add("dropouts", dropouts_, "dropouts");
    add("dejitter", dejitter_, "jitter");
    add("deinterlace", Settings(), "content");
    add("denoise", denoise_, "noise");
    add("crop", crop_settings(options, environment), "borders");
    add("scale", scale_settings(environment), "");
    return needs;
  }

  Plan plan(const FilterInput& input) override { return {.output = input.format}; }

 private:
  StepSettings crop_settings(const OptionTable& options, const Environment& environment) const {
    const Setting none{"edges", std::vector<double>(4)};
    // A program that has the frames in memory expects results of a shape that it knows.
    const bool stays_whole = keeps_size_ || environment.inputs.empty();
    const Setting edges = edges_        ? Setting{"edges", *edges_}
                          : stays_whole ? none
                                        : Setting{"edges", "auto"};
    const bool crops = edges.text() != none.text();
    if (keeps_size_ && crops) throw UsageError("--crop excludes --keep-size");
    const std::string aspect = keeps_size_ && !options.is_given("aspect") ? "keep" : aspect_;
    if (!crops && aspect == "keep") return std::nullopt;
    return Settings{edges, {"aspect", aspect}};
  }

  StepSettings scale_settings(const Environment& environment) const {
    if (size_) return Settings{{"size", fmt::format("{}x{}", size_->columns, size_->rows)}};
    if (keeps_size_ || !environment.is_output_for_players) return std::nullopt;
    return Settings{{"square-pixels", true}, {"enlarge", true}};
  }

  StepSettings denoise_ = Settings();
  StepSettings dejitter_ = Settings();
  StepSettings dropouts_ = Settings();
  std::optional<Setting::Value> edges_;
  std::string aspect_;
  std::optional<Plane> size_;
  bool keeps_size_ = false;
};

}  // namespace
}  // namespace headrace::restore

namespace headrace::filters {

extern const FilterDescriptor kRestore{
    .name = "restore",
    .help = "Make a finished video of a worn tape or disc",
    .make = make_filter<restore::RestoreFilter>,
    .examples =
        "It runs dropouts, dejitter, deinterlace, denoise, crop and scale, and prints that chain.\n"
        "\n"
        "Examples:\n"
        "  headrace restore tape.avi tape.mp4 --compare tape.png\n"
        "  headrace restore tapes/ restored/\n"
        "  headrace restore VIDEO_TS film.mkv",
    .preroll = "those of its filters",
    .is_recipe = true,
    .takes_options_of = "deinterlace"};

}  // namespace headrace::filters
