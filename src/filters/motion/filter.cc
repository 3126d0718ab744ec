#include <filesystem>
#include <set>

#include "base/arithmetic.h"
#include "base/names.h"
#include "engine/copying/turner.h"
#include "filters/motion/outputs.h"
#include "filters/motion/tuning.h"

namespace headrace::motion {
namespace {

// What --recorded-at says: a time, or where to find one.
using RecordingTime = std::variant<WallTime, std::string>;

RecordingTime read_recording_time(const Setting& given) {
  const std::string word = lower_case(std::string(trimmed(given.text())));
  if (word == "name" || word == "metadata" || word == "now" || word == "none") return word;
  const std::optional<WallTime> time = parse_wall_time(given.text());
  if (!time)
    given.refuse("a date and a time such as '2027-01-02 10:30:00', or name, metadata, now or none");
  return *time;
}

// It becomes a part of files' names.
std::string read_camera_name(const Setting& given) {
  std::string name(trimmed(given.text()));
  const auto is_unfit = [](unsigned char letter) { return letter < ' ' || letter == '/'; };
  if (name.empty() || name.size() > 100 || std::ranges::any_of(name, is_unfit))
    given.refuse("a name of up to 100 letters, with no slash");
  return name;
}

// What the filters of inputs that are scanned at once have in common.
struct Shared {
  Regions regions;
  std::vector<std::string> labels;
  std::optional<EventLog> log;
};

class MotionFilter final : public Scanner {
 public:
  void declare(OptionTable& options) override {
    declare_rules(options);
    options.flag("masks", gives_masks_, "Give a mask for each frame")
        .only_for(Option::Scope::memory);
    declare_inputs(options);
    declare_outputs(options);
  }

  void join(Scanner& first) override { shared_ = static_cast<MotionFilter&>(first).shared_; }

  Needs open(const OptionTable& options, Environment& environment) override {
    environment_ = &environment;
    if (!shared_) {
      shared_ = std::make_shared<Shared>();
      if (!gives_masks_) check_encoding(options, *environment.job_options);
      name_inputs();
      gather_regions();
      claim_outputs(environment);
    }
    limit_clips(options.is_given("max-clip"));
    insists_on_time_ = options.is_given("recorded-at");
    listing_.emplace(*shared_->log, "", "");
    detector_.gives_thumbnails = environment.has_page;
    detector_.gives_mask = gives_masks_ || !paths_.mask.empty() || environment.has_page;
    detector_.gives_picture = !paths_.overlay.empty() || !clips_.empty();
    Needs needs{.tracks = !clips_.empty()};
    if (deinterlaces_) {
      // A frame for each frame, so that they keep their numbers.
      needs.precursors.push_back({"deinterlace",
                                  {{"method", "bwdif"},
                                   {"rate", "frame"},
                                   {"content", "video"},
                                   {"field-order", field_order_}}});
    }
    return needs;
  }

  Plan plan(const FilterInput& input) override {
    // What rests at the start of the pre-roll is background at once, as it would be by its end.
    constexpr Time kTimeToLearn = std::chrono::seconds(10);
    const StreamFormat shown = turned(input.format, input.orientation);
    const Plane size = shown.planes.front();
    warn_of_downscale(input, size);
    Plan plan;
    if (!input.orientation.is_upright()) plan.add(std::make_unique<Turner>(input.orientation));
    DetectorOptions options = detector_;
    options.regions = regions_for(shared_->regions, label(index_), input.format.planes.front(),
                                  input.orientation);
    const Detector& detector = plan.add(std::make_unique<Detector>(options));
    plan.workload = {detector.cpu_seconds_per_frame(shown)};
    if (gives_masks_) plan.output = as_video(make_array_format(SampleType::u8, size, shown.rate));
    plan.preroll.preroll = detector_.stop + kTimeToLearn;
    plan.exhibit = Exhibit{&detector, options.regions, paths_.rules,
                           environment_->scans_at_once ? label(index_) : ""};
    OutputOptions outputs = outputs_for(index_);
    if (!input.wall_time) outputs.wall_time = clock_of(input);
    plan.interpret = [this, input, outputs, &detector](Sink& results) {
      if (!outputs_ || !input.wall_time)
        outputs_.emplace(outputs, gives_masks_ ? &results : nullptr, *listing_, *environment_);
      return outputs_->connect(input, detector);
    };
    return plan;
  }

  std::string label(size_t index) const override { return shared_->labels.at(index); }

  void begin_input(size_t index) override {
    index_ = index;
    const std::string& input = environment_->inputs.at(index);
    listing_.emplace(*shared_->log, input, is_url(input) || !names_.empty() ? label(index) : "");
  }

  void lose_input(const std::string& cause) override {
    outputs_ ? outputs_->lose_camera(cause) : listing_->announce_loss(std::nullopt, cause);
  }

  bool has_failed_to_write() const override { return outputs_ && outputs_->has_failed(); }

  void end_input(Coverage coverage, const std::string& error) override {
    if (coverage == Coverage::failed) outputs_.reset();
    if (outputs_) outputs_->finish_camera();
    if (coverage == Coverage::whole && outputs_->met_damage()) coverage = Coverage::damaged;
    listing_->end(coverage, outputs_ ? outputs_->finder() : nullptr, error);
    outputs_.reset();
  }

  Summary finish() override {
    shared_->log->finish();
    return {counted(shared_->log->events(), "event")};
  }

 private:
  void declare_rules(OptionTable& options) {
    declare_detection(options, detector_, paths_.rules);
    const auto regions = [&](const char* name, bool is_ignored, const char* help) {
      const auto add = [this, is_ignored](const Setting& given) {
        detector_.regions.push_back(regions::parse_region(
            given.text(), fmt::format("{} '{}'", given.flag(), given.text()), is_ignored));
      };
      options.add(name, Option::Type::numbers, help, add)
          .shown_as("'X,Y X,Y ...'")
          .takes(Option::Count::repeated)
          .of_axes(2);
    };
    regions("watch", false, "Look only in this polygon or rectangle");
    regions("ignore", true, "Do not look in this one");
    options
        .add("regions", Option::Type::document, "Regions to watch and to ignore",
             [this](const Setting& given) { region_files_.push_back(given.file()); })
        .shown_as("FILE.json")
        .takes(Option::Count::repeated);
    options.flag("deinterlace", deinterlaces_, "Deinterlace each frame first");
    options
        .choice("field-order", field_order_, {{"auto", "auto"}, {"tff", "tff"}, {"bff", "bff"}},
                "auto finds it from the pictures and the flags")
        .needs("deinterlace");
  }

  void declare_inputs(OptionTable& options) {
    options.begin_group("Input", Option::Scope::files);
    options
        .add("name", Option::Type::text, "Each input's name in events and clips, in their order",
             [this](const Setting& given) { names_.push_back(read_camera_name(given)); })
        .shown_as("NAME")
        .takes(Option::Count::repeated);
    options
        .add("recorded-at", Option::Type::text, recorded_at_, read_recording_time,
             "When a file begins, as in '2027-01-02 10:30'; or by its name or metadata; or now, or "
             "none")
        .shown_as("TIME")
        .by_default("name")
        .suggest({"name", "metadata", "now", "none"});
  }

  void declare_outputs(OptionTable& options) {
    options.begin_group("Output", Option::Scope::files);
    const auto path = [&](const char* name, std::string& field, const char* help) -> Option& {
      const auto read = [](const Setting& given) {
        return given.text() == kNullName ? "" : given.text();
      };
      return options.add(name, Option::Type::output, field, read, help);
    };
    path("events", targets_.file, "Events and scene changes: added to .csv or .jsonl, or as .json");
    path("boxes", paths_.boxes, "Each frame's objects, in MOT columns");
    path("mask", paths_.mask, "Lossless grey video, white where something moves");
    path("overlay", paths_.overlay, "The video with boxes and the time drawn on it");
    path("clips", clips_, "A clip with sound, and a thumbnail, for each event").shown_as("DIR");
    options
        .choice("clip-format", paths_.clip_format, {{"mp4", "mp4"}, {"mkv", "mkv"}, {"mov", "mov"}},
                "The clips' kind of file")
        .needs("clips");
    const auto read_length = [](const Setting& given) {
      return std::chrono::round<Time>(std::chrono::duration<double>(given.seconds(1, 1e6)));
    };
    options
        .add("max-clip", Option::Type::seconds, paths_.max_clip, read_length,
             "A longer event goes on as the next, with a clip of its own")
        .by_default(fmt::format("{:g}", seconds(paths_.max_clip)))
        .needs("clips");
    options
        .add("on-event", Option::Type::text, targets_.on_event, &Setting::text,
             "Run this after each event, which it gets as JSON on its standard input")
        .shown_as("COMMAND");
    options
        .add("on-start", Option::Type::text, targets_.on_start, &Setting::text,
             "The same as soon as an event has begun")
        .shown_as("COMMAND");
  }

  static void check_encoding(const OptionTable& own, const OptionTable& job) {
    for (const auto& [flag, output] :
         {std::pair("audio", "clips"), {"audio-codec", "clips"}, {"format", "overlay"}}) {
      if (job.is_given(flag) && !own.is_given(output))
        throw UsageError("--{} requires --{}", flag, output);
    }
    if (!own.is_given("overlay") && !own.is_given("clips") &&
        (job.is_given("codec") || job.is_given("codec-option") || job.is_given("pixel-format")))
      throw UsageError("--codec, --codec-option and --pixel-format are for --overlay and --clips");
  }

  void name_inputs() {
    const std::vector<std::string>& inputs = environment_->inputs;
    shared_->labels = labels_for(inputs.empty() ? std::vector{std::string(kPipeName)} : inputs);
    if (inputs.size() > 1 && recorded_at_.index() == 0) {
      throw UsageError(
          "--recorded-at: one time cannot be that of {} inputs; say name or metadata, or scan "
          "each alone",
          inputs.size());
    }
    if (names_.empty()) return;
    if (names_.size() != shared_->labels.size())
      throw UsageError("--name is given {} for {}; give it once for each, in their order",
                       counted(names_.size(), "time"), counted(shared_->labels.size(), "input"));
    if (std::set(names_.begin(), names_.end()).size() < names_.size())
      throw UsageError("--name: two inputs have the same");
    shared_->labels = names_;
  }

  void gather_regions() {
    shared_->regions = detector_.regions;
    const std::vector<std::string>& labels = shared_->labels;
    for (const OptionFile& file : region_files_) {
      for (const Region& region : regions::read_regions(file, *environment_)) {
        if (!region.camera.empty() && std::ranges::count(labels, region.camera) == 0)
          throw UsageError("{} is for the camera '{}', and no input has that name; see --name",
                           region.name, region.camera);
        shared_->regions.push_back(region);
      }
    }
  }

  // An event that reaches the limit is cut there, so it must be certain by then.
  void limit_clips(bool is_given) {
    const Time least = 2 * (paths_.rules.padding + paths_.rules.min_length);
    if (is_given && paths_.max_clip < least)
      throw UsageError("--max-clip must be at least {:g} s, twice --pad and --min-length together",
                       seconds(least));
    paths_.max_clip = std::max(paths_.max_clip, least);
  }

  // Of an input that is no camera. Empty if its time is not known.
  std::function<WallTime(Time)> clock_of(const FilterInput& input) const {
    const auto* word = std::get_if<std::string>(&recorded_at_);
    if (word != nullptr && *word == "now") return [](Time /*time*/) { return wall_time_now(); };
    if (word != nullptr && *word == "none") return nullptr;
    const std::optional<WallTime> start = word == nullptr   ? std::get<WallTime>(recorded_at_)
                                          : *word == "name" ? wall_time_in_name(input.name)
                                                            : parse_wall_time(input.recorded_at);
    if (start) return [zero = *start](Time time) { return zero + time; };
    if (insists_on_time_)
      input.notices.warn(fmt::format("{}: has no date and time in its {}, so its events have none",
                                     input.title(), *word));
    return nullptr;
  }

  OutputOptions outputs_for(size_t index) const {
    OutputOptions outputs = paths_;
    if (!clips_.empty()) outputs.clip_prefix = std::filesystem::path(clips_) / (label(index) + "-");
    for (std::string* path : {&outputs.boxes, &outputs.mask, &outputs.overlay}) {
      if (path->empty() || shared_->labels.size() == 1) continue;
      if (*path == kPipeName || *path == kScreenName || is_url(*path))
        throw UsageError(
            "{}: with several inputs, --boxes, --mask and --overlay need a file's name", *path);
      const std::filesystem::path pattern(*path);
      *path = pattern.parent_path() / fmt::format("{}.{}{}", pattern.stem().string(), label(index),
                                                  pattern.extension().string());
    }
    return outputs;
  }

  void claim_outputs(Environment& environment) {
    const size_t count = shared_->labels.size();
    for (const std::string& path : {paths_.boxes, paths_.mask, paths_.overlay})
      environment.refuse_if_globbed(path);
    std::vector<std::string> paths{targets_.file};
    for (size_t i = 0; i < count; ++i) {
      const OutputOptions outputs = outputs_for(i);
      paths.insert(paths.end(), {outputs.boxes, outputs.mask, outputs.overlay});
    }
    std::erase(paths, "");
    environment.reserve_outputs(paths);
    shared_->log.emplace(
        environment.audience != Environment::Audience::person ? Printing::json_lines
        : std::ranges::count(paths, kPipeName) > 0            ? Printing::nothing
                                                              : Printing::table,
        targets_, environment,
        !paths.empty() || !(clips_ + targets_.on_start + targets_.on_event).empty());
    // A lone input's output may be a named pipe, which must be opened only once.
    for (size_t i = 0; count > 1 && i < count; ++i) {
      const OutputOptions outputs = outputs_for(i);
      if (!outputs.boxes.empty()) environment.open_text(outputs.boxes);
      if (!outputs.mask.empty()) environment.open_video(outputs.mask, true);
      if (!outputs.overlay.empty()) environment.open_video(outputs.overlay, false);
    }
    if (!clips_.empty()) environment.prepare_clips(clips_, paths_.clip_format);
  }

  void warn_of_downscale(const FilterInput& input, Plane size) const {
    constexpr int kFewestRows = 48;
    const int downscale = detector_.downscale;
    if (const int rows = divide_up(size.rows, downscale); downscale > 1 && rows < kFewestRows) {
      input.notices.warn(
          fmt::format("{}: --downscale {} leaves {}x{} pixels, so even large things may be missed",
                      input.title(), downscale, divide_up(size.columns, downscale), rows));
    }
  }

  DetectorOptions detector_;
  std::vector<OptionFile> region_files_;
  bool deinterlaces_ = false;
  std::string field_order_;
  bool gives_masks_ = false;
  std::vector<std::string> names_;
  RecordingTime recorded_at_ = "name";
  bool insists_on_time_ = false;
  EventLog::Targets targets_;
  std::string clips_;
  OutputOptions paths_;

  Environment* environment_ = nullptr;
  std::shared_ptr<Shared> shared_;
  // Of the input in hand.
  size_t index_ = 0;
  std::optional<Listing> listing_;
  std::optional<Outputs> outputs_;
};

}  // namespace
}  // namespace headrace::motion

namespace headrace::filters {

extern const FilterDescriptor kMotion{
    .name = "motion",
    .help = "Find when and where something moves before a fixed camera",
    .gives = Media::findings,
    .make = make_filter<motion::MotionFilter>,
    .examples =
        "Examples:\n"
        "  headrace motion yard --events events.csv --clips clips\n"
        "  headrace motion rtsp://door.local/main rtsp://yard.local/main --events events.csv "
        "--view\n"
        "  headrace motion door.mkv --watch '100,50 400,50 400,470 60,470' --overlay seen.mp4",
    .preroll = "--absorb, and 10 s more",
    .writes_video = true,
    .scans = true};

}  // namespace headrace::filters
