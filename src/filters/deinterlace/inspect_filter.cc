#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/names.h"
#include "base/number_text.h"
#include "base/text.h"
#include "filters/deinterlace/content/findings.h"
#include "filters/deinterlace/content/opening.h"
#include "filters/deinterlace/content/plot.h"
#include "filters/deinterlace/content/surveyor.h"

namespace headrace::deinterlace {
namespace {

constexpr int kInspectionVersion = 1;

std::string section_row(std::string_view start, std::string_view end, std::string_view frames,
                        std::string_view pictures, std::string_view content, std::string_view order,
                        std::string_view remarks) {
  std::string row = fmt::format("{:>12}  {:>12}  {:>7}  {:>8}  {:<18}  {:<5}  {}", start, end,
                                frames, pictures, content, order, remarks);
  row.erase(row.find_last_not_of(' ') + 1);
  return row + '\n';
}

const char* short_name(Scan scan) {
  return scan == Scan::progressive ? "progressive" : scan == Scan::top_first ? "tff" : "bff";
}

const char* order_name(const Kind& kind) {
  return short_name(kind.is_bottom_first ? Scan::bottom_first : Scan::top_first);
}

std::string section_row(const Section& section) {
  std::vector<std::string> remarks;
  if (const std::optional<Scan> flag = section.wrong_flag()) {
    const int64_t count = section.flagged_as(*flag);
    remarks.push_back(fmt::format(
        "{}flagged {}", count < section.frames ? fmt::format("{} ", count) : "", scan_text(*flag)));
  }
  const auto add_count = [&](int64_t count, const std::string& thing) {
    if (count > 0) remarks.push_back(counted(count, thing));
  };
  add_count(section.cadence_breaks, "cadence break");
  add_count(section.orphan_fields, "orphan field");
  add_count(section.doubled_frames, "doubled frame");
  return section_row(clock_text(section.start), clock_text(section.end),
                     std::to_string(section.frames), std::to_string(section.pictures),
                     footage_text(section.kind),
                     has_field_order(section.kind.footage) ? order_name(section.kind) : "-",
                     fmt::format("{}", fmt::join(remarks, "; ")));
}

std::string fraction_text(Rational rate) {
  return fmt::format("{}/{}", rate.numerator, rate.denominator);
}

nlohmann::ordered_json section_record(const Section& section, Rational rate) {
  // By Footage. Readers of version 1 know these five words.
  constexpr std::array kNames{"video",         "progressive", "shifted", "telecine",
                              "soft_telecine", "telecine",    "telecine"};
  const Kind& kind = section.kind;
  nlohmann::ordered_json cadence;
  nlohmann::ordered_json film_rate;
  if (kind.footage != Footage::video) {
    cadence = kind.footage == Footage::blended ? "blended" : kind.cadence.name();
    film_rate = fraction_text(rate * section.exact_pace());
  }
  nlohmann::ordered_json flagged;
  for (const Scan scan : {Scan::progressive, Scan::top_first, Scan::bottom_first})
    flagged[short_name(scan)] = section.flagged_as(scan);
  nlohmann::ordered_json order;
  if (has_field_order(section.kind.footage)) order = order_name(section.kind);
  return {{"start_s", listed_seconds(section.start)},
          {"end_s", listed_seconds(section.end)},
          {"first_frame", section.first_frame},
          {"frames", section.frames},
          {"pictures", section.pictures},
          {"content", kNames.at(static_cast<size_t>(section.kind.footage))},
          {"field_order", order},
          {"flagged", flagged},
          {"flags_disagree", section.wrong_flag().has_value()},
          {"cadence_breaks", section.cadence_breaks},
          {"orphan_fields", section.orphan_fields},
          {"cadence", cadence},
          {"film_rate", film_rate},
          {"doubled_frames", section.doubled_frames}};
}

class InspectFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    options.add("plot", Option::Type::output, plot_path_, &Setting::text,
                "Draw the sections along the file, as .png");
  }

  Needs open(const OptionTable& /*options*/, Environment& environment) override {
    if (environment.inputs.empty()) throw UsageError("inspect runs on files only");
    is_json_ = environment.audience != Environment::Audience::person;
    environment_ = &environment;
    out_ = environment.open_findings();
    if (plot_path_.empty()) return {};
    if (extension_of(plot_path_) != "png") throw UsageError("--plot: {} is not a .png", plot_path_);
    environment.reserve_outputs({plot_path_});
    plot_file_ = environment.open_text(plot_path_);
    return {};
  }

  bool needs_analysis() const override { return true; }
  void analyse(const FilterInput& /*input*/, Passes& passes) override {
    survey_opening(options_, passes);
  }

  Plan plan(const FilterInput& input) override {
    Plan plan{.workload = {Surveyor::cpu_seconds_per_frame(input.format)}};
    set_preroll(plan, options_);
    Findings& findings = plan.add(std::make_unique<Surveyor>(options_)).findings();
    // The table grows as sections end, so that a stream can be watched.
    findings.also_tell([this, input](Section section) {
      section.first_frame += input.first_number();
      if (is_json_) return sections_.push_back(section_record(section, input.format.rate));
      out_->write(section_row(section));
    });
    const auto plot = std::make_shared<SectionPlot>(input.format.rate);
    if (plot_file_) {
      findings.also_tell([plot](const Section& section) { plot->add(section); });
      findings.tell_of_faults(
          [plot](const FrameClass& frame, Time time) { plot->mark(frame, time); });
    }
    plan.interpret = [this](Sink& /*results*/) {
      if (!is_json_)
        out_->write(
            section_row("start", "end", "frames", "pictures", "content", "order", "remarks"));
      return std::make_shared<NullSink>();
    };
    plan.exhibit = &findings;
    plan.finish = [this, input, plot, &findings] {
      findings.finish();
      if (is_json_) out_->write(json_text(report(input, findings), 2) + '\n');
      out_->commit();
      if (plot_file_) save(plot->draw());
      return Summary{findings_text(findings)};
    };
    return plan;
  }

 private:
  void save(const pictures::Canvas& canvas) {
    const std::string png = environment_->encode_png(canvas.samples(), canvas.format({1, 1}));
    if (plot_file_->has_room(png.size())) plot_file_->write(png);
    plot_file_->commit();
  }

  nlohmann::ordered_json report(const FilterInput& input, const Findings& findings) const {
    const StreamFormat& format = input.format;
    return {{"version", kInspectionVersion},
            {"file", input.name},
            {"width", format.video->layout.width},
            {"height", format.video->layout.height},
            {"frame_rate", fraction_text(format.rate)},
            {"frames", findings.frames()},
            {"sections", sections_}};
  }

  Options options_;
  bool is_json_ = false;
  std::string plot_path_;
  Environment* environment_ = nullptr;
  std::unique_ptr<TextOutput> out_;
  std::unique_ptr<TextOutput> plot_file_;
  nlohmann::ordered_json sections_ = nlohmann::ordered_json::array();
};

}  // namespace
}  // namespace headrace::deinterlace

namespace headrace::filters {

extern const FilterDescriptor kInspect{
    .name = "inspect",
    .help = "Tell video from film, and find the cadence and the field order",
    .gives = Media::findings,
    .make = make_filter<deinterlace::InspectFilter>,
    .examples =
        "Examples:\n"
        "  headrace inspect disc.vob\n"
        "  headrace inspect tape.avi --json --plot tape.png",
    .preroll = "4 s, and more through a still"};

}  // namespace headrace::filters
