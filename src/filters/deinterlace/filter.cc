#include <numeric>

#include "base/text.h"
#include "filters/deinterlace/content/findings.h"
#include "filters/deinterlace/content/opening.h"
#include "filters/deinterlace/content/surveyor.h"
#include "filters/deinterlace/deinterlacer.h"

namespace headrace::deinterlace {
namespace {

void warn_of_wrong_order(const Section& section, const FilterInput& input, Content content) {
  const std::optional<Scan> flag = section.wrong_flag();
  if (!flag || !has_field_order(section.kind.footage)) return;
  // Encoders may flag a frame with little motion as progressive, and a program need flag none.
  if (*flag == Scan::progressive &&
      (section.flagged_as(*flag) < section.frames || input.name.empty()))
    return;
  input.notices.warn(
      fmt::format("{}: from {} to {} it is {}, and was taken as {}; {} that", input.title(),
                  clock_text(section.start), clock_text(section.end),
                  *flag == Scan::progressive ? "not flagged as interlaced"
                                             : fmt::format("flagged {}", scan_text(*flag)),
                  kind_text(section.kind),
                  content == Content::automatic ? "--field-order and --content override"
                                                : "--field-order overrides"));
}

// Whether some pictures come at another rate than those of video.
bool has_other_pace(const Findings& findings, Rate rate) {
  if (rate == Rate::field) return findings.frames_of(Footage::video) < findings.frames();
  return std::ranges::any_of(findings.totals(), [](const auto& total) {
    return total.first.footage != Footage::video && total.first.cadence.pace() != Rational{1, 1};
  });
}

// Of the pictures that were made, from frames at `rate`.
Rational fastest_rate(const Findings& findings, const Options& options, Rational rate) {
  const Tally* fastest = findings.paces().fastest();
  if (fastest == nullptr) return rate * options.pace.value_or(options.pace_of_video());
  const bool is_video = fastest->kind.footage == Footage::video;
  return rate * (is_video ? options.pace_of_video() : fastest->kind.cadence.pace());
}

// As in 3:2, 2-3-3-2 or 2332.
Cadence read_cadence(const Setting& given) {
  std::vector<int> runs;
  for (const char letter : given.text()) {
    if (letter > '0' && letter <= '9') {
      runs.push_back(letter - '0');
    } else if (std::string_view(":-, ").find(letter) == std::string_view::npos) {
      runs.clear();
      break;
    }
  }
  if (runs.empty() || std::reduce(runs.begin(), runs.end(), int64_t{0}) > Cadence::kMaxFields) {
    given.refuse(
        fmt::format("auto, blended, or a pattern such as 2:3:3:2, of numbers from 1 to 9 "
                    "that add up to at most {}",
                    Cadence::kMaxFields));
  }
  return Cadence::of_runs(runs);
}

class DeinterlaceFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    options.choice("method", options_.method,
                   {{"mc", Method::mc},
                    {"bwdif", Method::bwdif},
                    {"yadif", Method::yadif},
                    {"bob", Method::bob}},
                   "How missing rows are made");
    options.choice("preset", options_.preset,
                   {{"normal", Preset::normal}, {"fast", Preset::fast}, {"slow", Preset::slow}},
                   "For mc: fast takes half as long; slow takes over twice as long, and gives a "
                   "cleaner picture");
    Option& rate = options.choice(
        "rate", options_.rate, {{"field", Rate::field}, {"frame", Rate::frame}},
        "For video: a picture for each field, or for each frame; or either as a number");
    rate.type = Option::Type::rate;
    rate.set = [this, choose = rate.set](const Setting& given) {
      if (given.text().find_first_of("0123456789") != 0) return choose(given);
      wanted_rate_ = given.rate();
    };
    options.choice("field-order", options_.field_order,
                   {{"auto", FieldOrder::automatic},
                    {"tff", FieldOrder::top_first},
                    {"bff", FieldOrder::bottom_first}},
                   "auto finds it from the pictures and the flags");
    options.choice(
        "content", options_.content,
        {{"auto", Content::automatic}, {"video", Content::video}, {"film", Content::film}},
        "auto tells video from film and progressive pictures, section by section");
    options
        .add("cadence", Option::Type::text,
             "All is film in this pattern of fields, such as 2:3:3:2, or blended by a standards "
             "converter; above 40 frames/s it counts frames",
             [this](const Setting& given) {
               const std::string word = lower_case(std::string(trimmed(given.text())));
               options_.is_blended = word == "blended";
               options_.cadence.reset();
               if (word != "auto" && !options_.is_blended) options_.cadence = read_cadence(given);
             })
        .shown_as("auto|PATTERN|blended")
        .by_default("auto")
        .suggest({"auto", "3:2", "2:2", "2:3:3:2", "2:2:2:4", "2:2:3:2:3", "3:3", "blended"});
    options
        .add("film-rate", Option::Type::rate,
             "All is film of so many frames a second, and the output has that rate",
             [this](const Setting& given) {
               options_.film_rate.reset();
               if (given.text() != "auto") options_.film_rate = given.rate();
             })
        .by_default("auto");
    options.choice("bwdif-edges", options_.bwdif_edges,
                   {{"ffmpeg9", BwdifEdges::ffmpeg9}, {"ffmpeg5", BwdifEdges::ffmpeg5}},
                   "Which FFmpeg to match in the outermost rows, above 8 bits");
  }

  Needs open(const OptionTable& /*options*/, Environment& environment) override {
    if (options_.preset != Preset::normal && options_.method != Method::mc)
      throw UsageError("--preset {} is for --method mc",
                       options_.preset == Preset::fast ? "fast" : "slow");
    if (options_.has_given_pace() || options_.is_blended) {
      if (options_.content == Content::video)
        throw UsageError("{} excludes --content video",
                         options_.film_rate ? "--film-rate" : "--cadence");
      options_.content = Content::film;
    }
    output_ = environment.output;
    return {};
  }

  bool needs_analysis() const override { return options_.needs_measurements(); }

  // An output's rate is fixed before its first picture. A constant one must hold all the pictures.
  void analyse(const FilterInput& input, Passes& passes) override {
    options_.opening.reset();
    options_.own_cadence.reset();
    options_.soft_cadence.reset();
    options_.pace.reset();
    options_.rate = rate_for(input.format);
    if (input.has_constant_rate && !input.can_read_twice && options_.content != Content::film)
      return;
    survey_opening(options_, passes);
    if (!input.can_read_twice || !options_.pace || options_.has_given_pace()) return;
    // Frames that are flagged as progressive, and are, may be trusted to stay so.
    const bool is_plain =
        options_.pace == Rational{1, 1} && input.format.video->scan == Scan::progressive;
    if (!input.has_constant_rate && (!input.has_timestamps || is_plain)) return;
    RateSurveyor surveyor(options_);
    if (input.has_constant_rate) {
      passes.over_all(surveyor);
      options_.pace = surveyor.constant_pace();
    } else {
      passes.over_range(surveyor, [&] { return surveyor.has_seen_video(); });
      options_.pace = surveyor.fastest_pace();
    }
  }

  Plan plan(const FilterInput& input) override {
    Options options = options_;
    options.rate = rate_for(input.format);
    options.makes_preroll = input.makes_preroll;
    // It also refuses what the input cannot be.
    const Rational rate = input.format.rate;
    const Cadence first = candidates_for(rate, options).front().kind.cadence;
    if (options.cadence) options.pace = first.pace();
    if (options.film_rate)
      options.pace = *options.film_rate * Rational{rate.denominator, rate.numerator};
    const bool paces_film = input.has_constant_rate && options.content != Content::video;
    options.keeps_field_times = paces_film && !options.pace && options.rate == Rate::field;

    Plan plan{.workload = {Deinterlacer::cpu_seconds_per_frame(input.format, options)}};
    set_preroll(plan, options);
    if (paces_film) {
      // Only a file's survey shows that the pictures will fit.
      const bool is_sure = input.can_read_twice || options.keeps_field_times;
      plan.patience = is_sure ? 2 * RateSurveyor::kMaxBacklog : Time::max();
      // Which of evenly spaced film pictures a constant rate repeats depends on every edit before.
      if (!options.keeps_field_times) plan.preroll.preroll = Preroll::kFromTheStart;
    }
    Deinterlacer& deinterlacer = plan.add(std::make_unique<Deinterlacer>(options));
    plan.output = deinterlacer.output_format(input.format);
    plan.makes_progressive = true;
    if (options.opening) plan.finding = kind_text(*options.opening) + ", at the start";
    Findings& findings = deinterlacer.findings();
    if (options.field_order == FieldOrder::automatic)
      findings.also_tell([input, content = options.content](const Section& section) {
        warn_of_wrong_order(section, input, content);
      });
    if (!input.can_read_twice && options.pace && !options.has_given_pace())
      plan.final_rate = [&findings, options, rate] {
        return fastest_rate(findings, options, rate);
      };
    plan.speed_up = [this, &deinterlacer] { return speed_up(deinterlacer); };
    plan.exhibit = &findings;
    plan.finish = [this, input, &findings, pace = options.pace] {
      findings.finish();
      note_rates(input, findings);
      warn_if_faster(input, findings, pace);
      return Summary{findings_text(findings)};
    };
    return plan;
  }

 private:
  std::optional<std::string> speed_up(Deinterlacer& deinterlacer) {
    if (options_.method != Method::mc) return std::nullopt;
    if (options_.preset == Preset::fast) options_.method = Method::bwdif;
    options_.preset = options_.preset == Preset::slow ? Preset::normal : Preset::fast;
    deinterlacer.change_method(options_.method, options_.preset);
    return options_.method == Method::bwdif  ? "--method bwdif"
           : options_.preset == Preset::fast ? "--preset fast"
                                             : "--preset normal";
  }

  Rate rate_for(const StreamFormat& input) const {
    if (!wanted_rate_) return options_.rate;
    const double pictures = wanted_rate_->value() / input.rate.value();
    if (std::abs(pictures - 1) < 0.002) return Rate::frame;
    if (std::abs(pictures - 2) < 0.004) return Rate::field;
    throw UsageError(
        "--rate: the input has {:.5g} fields and {:.5g} frames a second, so {:.5g} is not possible",
        2 * input.rate.value(), input.rate.value(), wanted_rate_->value());
  }

  void note_rates(const FilterInput& input, const Findings& findings) const {
    const bool has_video = findings.frames_of(Footage::video) > 0;
    const Rate pace = rate_for(input.format);
    if (!input.has_constant_rate && input.has_timestamps && has_video &&
        has_other_pace(findings, pace)) {
      const Rational rate = input.format.rate * Rational{pace == Rate::field ? 2 : 1, 1};
      const bool stays_uneven = input.rounds_times && 1000 * rate.denominator % rate.numerator != 0;
      input.notices.note(fmt::format(
          "{}: holds video and other content, each at its own pace; for a program that assumes one "
          "rate, add --constant-rate{}",
          output_,
          stays_uneven ? " and write .mov or .mp4, as this format rounds times to the millisecond"
                       : ""));
    }
    if (input.has_constant_rate && !input.can_read_twice &&
        options_.content == Content::automatic && !has_video) {
      input.notices.note(
          fmt::format("{}: cannot be read twice, so the output has the rate for video; --content "
                      "film gives the film's own",
                      input.title()));
    }
  }

  // Each edit may add a picture, but not so many.
  void warn_if_faster(const FilterInput& input, const Findings& findings,
                      std::optional<Rational> pace) const {
    if (!options_.has_given_pace() || !pace) return;
    double pictures = 0;
    for (const auto& [own, share] : findings.paces().shares())
      pictures += static_cast<double>(share.pictures);
    const auto frames = static_cast<double>(findings.frames());
    if (options_.soft_cadence || pictures <= 1.1 * frames * pace->value() + 2) return;
    const double rate = input.format.rate.value();
    input.notices.warn(fmt::format("{}: has {:.4g} pictures a second, and {} gives {:.5g}",
                                   input.title(), rate * pictures / frames,
                                   options_.film_rate ? "--film-rate" : "--cadence",
                                   rate * pace->value()));
  }

  Options options_;
  std::optional<Rational> wanted_rate_;
  std::string output_;
};

}  // namespace
}  // namespace headrace::deinterlace

namespace headrace::filters {

extern const FilterDescriptor kDeinterlace{
    .name = "deinterlace",
    .help = "Make interlaced video progressive",
    .make = make_filter<deinterlace::DeinterlaceFilter>,
    .examples =
        "Examples:\n"
        "  headrace deinterlace tape.avi tape.mkv\n"
        "  headrace deinterlace disc.vob disc.mp4 -x crf=18 -x preset=slow",
    .preroll = "4 s, and more through a still; 17 frames of video in a given field order"};

}  // namespace headrace::filters
