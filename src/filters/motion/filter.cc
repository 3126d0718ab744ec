#include <filesystem>

#include "base/arithmetic.h"
#include "base/names.h"
#include "filters/motion/outputs.h"
#include "filters/motion/tuning.h"

namespace headrace::motion {
namespace {

class MotionFilter final : public Scanner {
 public:
  void declare(OptionTable& options) override {
    declare_rules(options);
    options.flag("masks", gives_masks_, "Give a mask for each frame")
        .only_for(Option::Scope::memory);
    options.begin_group("Output", Option::Scope::files);
    const auto path = [&](const char* name, std::string& field, const char* help) -> Option& {
      const auto read = [](const Setting& given) {
        return given.text() == kNullName ? "" : given.text();
      };
      return options.add(name, Option::Type::output, field, read, help);
    };
    path("events", events_, "Events and scene changes, as .json or .csv");
    path("boxes", paths_.boxes, "Each frame's objects, in MOT columns");
    path("mask", paths_.mask, "Lossless grey video, white where something moves");
    path("overlay", paths_.overlay, "The video with boxes and the time drawn on it");
    path("clips", clips_, "A clip with sound, and a thumbnail, for each event").shown_as("DIR");
    options
        .choice("clip-format", paths_.clip_format, {{"mp4", "mp4"}, {"mkv", "mkv"}, {"mov", "mov"}},
                "The clips' kind of file")
        .needs("clips");
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    environment_ = &environment;
    if (!gives_masks_) check_encoding(options, *environment.job_options);
    if (!region_file_.name.empty()) {
      const Regions stored = read_regions(region_file_, environment);
      detector_.regions.insert(detector_.regions.end(), stored.begin(), stored.end());
    }
    detector_.gives_thumbnails = environment.has_page;
    detector_.gives_mask = gives_masks_ || !paths_.mask.empty() || environment.has_page;
    detector_.gives_picture = !paths_.overlay.empty() || !clips_.empty();
    claim_outputs(environment);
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
    const Plane size = input.format.planes.front();
    warn_of_input(input);
    Plan plan;
    const Detector& detector = plan.add(std::make_unique<Detector>(detector_));
    plan.workload = {detector.cpu_seconds_per_frame(input.format)};
    if (gives_masks_)
      plan.output = as_video(make_array_format(SampleType::u8, size, input.format.rate));
    plan.preroll.preroll = detector_.stop + kTimeToLearn;
    plan.exhibit = Exhibit{&detector, detector_.regions, paths_.rules};
    plan.interpret = [this, input, &detector](Sink& results) {
      auto outputs =
          std::make_shared<Outputs>(each_.at(index_), input, detector,
                                    gives_masks_ ? &results : nullptr, *listing_, *environment_);
      outputs_ = outputs;
      return outputs;
    };
    return plan;
  }

  void begin_input(size_t index) override {
    index_ = index;
    listing_->begin_input(environment_->inputs.at(index));
  }

  bool has_failed_to_write() const override {
    return !outputs_.expired() && outputs_.lock()->has_failed();
  }

  void end_input(Coverage coverage, const std::string& error) override {
    const std::shared_ptr<Outputs> outputs =
        coverage == Coverage::failed ? nullptr : outputs_.lock();
    if (coverage == Coverage::whole && outputs->met_damage()) coverage = Coverage::damaged;
    listing_->end_input(coverage, outputs ? &outputs->finder() : nullptr, error);
  }

  Summary finish() override {
    listing_->finish();
    return {counted(listing_->events(), "event")};
  }

 private:
  void declare_rules(OptionTable& options) {
    declare_detection(options, detector_, paths_.rules);
    const auto regions = [&](const char* name, bool is_ignored, const char* help) {
      const auto add = [this, is_ignored](const Setting& given) {
        detector_.regions.push_back(parse_region(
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
        .add("regions", Option::Type::document, region_file_, &Setting::file,
             "Regions to watch and to ignore")
        .shown_as("FILE.json");
    options.flag("deinterlace", deinterlaces_, "Deinterlace each frame first");
    options
        .choice("field-order", field_order_, {{"auto", "auto"}, {"tff", "tff"}, {"bff", "bff"}},
                "auto finds it from the pictures and the flags")
        .needs("deinterlace");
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

  OutputOptions outputs_for(const std::string& label, bool is_one_of_many) const {
    OutputOptions outputs = paths_;
    if (!clips_.empty()) outputs.clip_prefix = std::filesystem::path(clips_) / (label + "-");
    for (std::string* path : {&outputs.boxes, &outputs.mask, &outputs.overlay}) {
      if (path->empty() || !is_one_of_many) continue;
      if (*path == kPipeName || *path == kScreenName || is_url(*path))
        throw UsageError(
            "{}: with several inputs, --boxes, --mask and --overlay need a file's name", *path);
      const std::filesystem::path pattern(*path);
      *path = pattern.parent_path() /
              fmt::format("{}.{}{}", pattern.stem().string(), label, pattern.extension().string());
    }
    return outputs;
  }

  void claim_outputs(Environment& environment) {
    const bool has_many = environment.inputs.size() > 1;
    for (const std::string& path : {paths_.boxes, paths_.mask, paths_.overlay})
      environment.refuse_if_globbed(path);
    std::vector<std::string> paths{events_};
    std::vector<std::string> prefixes;
    for (const std::string& label :
         labels_for(environment.inputs.empty() ? std::vector{std::string(kPipeName)}
                                               : environment.inputs)) {
      const OutputOptions& outputs = each_.emplace_back(outputs_for(label, has_many));
      paths.insert(paths.end(), {outputs.boxes, outputs.mask, outputs.overlay});
      prefixes.push_back(outputs.clip_prefix);
    }
    std::erase(paths, "");
    environment.reserve_outputs(paths);
    listing_.emplace(environment.audience != Environment::Audience::person ? Printing::json_lines
                     : std::ranges::count(paths, kPipeName) > 0            ? Printing::nothing
                                                                           : Printing::table,
                     events_, environment, !paths.empty() || !clips_.empty());
    // A lone input's output may be a named pipe, which must be opened only once.
    for (size_t i = 0; has_many && i < each_.size(); ++i) {
      if (!each_[i].boxes.empty()) environment.open_text(each_[i].boxes);
      if (!each_[i].mask.empty()) environment.open_video(each_[i].mask, true);
      if (!each_[i].overlay.empty()) environment.open_video(each_[i].overlay, false);
    }
    if (!clips_.empty()) environment.prepare_clips(clips_, prefixes, paths_.clip_format);
  }

  void warn_of_input(const FilterInput& input) const {
    constexpr int kFewestRows = 48;
    const Plane size = input.format.planes.front();
    const int downscale = detector_.downscale;
    if (const int rows = divide_up(size.rows, downscale); downscale > 1 && rows < kFewestRows) {
      input.notices.warn(
          fmt::format("{}: --downscale {} leaves {}x{} pixels, so even large things may be missed",
                      input.title(), downscale, divide_up(size.columns, downscale), rows));
    }
    if (input.orientation.is_upright()) return;
    input.notices.warn(fmt::format(
        "{}: players show it turned, but regions, boxes and all pictures except the clips' are "
        "as it is stored",
        input.name));
  }

  DetectorOptions detector_;
  OptionFile region_file_;
  bool deinterlaces_ = false;
  std::string field_order_;
  bool gives_masks_ = false;
  std::string events_;
  std::string clips_;
  OutputOptions paths_;

  Environment* environment_ = nullptr;
  std::vector<OutputOptions> each_;
  std::optional<Listing> listing_;
  size_t index_ = 0;
  std::weak_ptr<Outputs> outputs_;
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
        "  headrace motion yard/*.mp4 --events events.csv --clips clips\n"
        "  headrace motion door.mkv --watch '100,50 400,50 400,470 60,470' --overlay seen.mp4",
    .preroll = "--absorb, and 10 s more",
    .writes_video = true};

}  // namespace headrace::filters
