#include "cli/array_job.h"

#include <cmath>

#include "base/error.h"
#include "io/file_attributes.h"
#include "view/picture_panels.h"

namespace headrace::cli {
namespace {

Plane parse_shape(const std::string& flag, const std::string& text) {
  const std::vector<int64_t> sides = parse_sides(text);
  if (sides.size() != 2) throw UsageError("{}: '{}' is not ROWSxCOLS, as in 500x432", flag, text);
  try {
    return checked_shape(sides[0], sides[1]);
  } catch (const Error& error) {
    throw UsageError("{}: {}", flag, error.what());
  }
}

SampleType parse_type(const std::string& flag, const std::string& text) {
  const auto found = std::ranges::find(kSampleTypeNames, short_type_name(text));
  if (found != kSampleTypeNames.end())
    return static_cast<SampleType>(found - kSampleTypeNames.begin());
  throw UsageError("{}: '{}' is not one of {}; the number counts bits", flag, text,
                   fmt::join(kSampleTypeNames, ", "));
}

frames::Levels parse_levels(const std::string& flag, const std::string& text) {
  const size_t mark = text.find_first_of(",:");
  const auto black = parse_number<double>(text.substr(0, mark));
  const auto white =
      mark == std::string::npos ? std::nullopt : parse_number<double>(text.substr(mark + 1));
  if (!black || !white || !std::isnormal(*white - *black))
    throw UsageError("{}: '{}' is not two different numbers, as in 0,4095", flag, text);
  return {*black, *white};
}

// With their datasets, which may be replaced no more than files.
std::vector<std::string> arrays_read(std::vector<std::string> inputs, const std::string& dataset,
                                     const std::vector<std::string>& tables) {
  for (std::string& input : inputs) {
    if (!dataset.empty() && is_plain_file(input)) input.append(":/").append(dataset);
  }
  inputs.insert(inputs.end(), tables.begin(), tables.end());
  return inputs;
}

}  // namespace

void add_result_options(CLI::App& command, ResultOptions& options) {
  add_choice<std::optional<Border>>(command, "--border", options.border,
                                    {{"constant", Border::constant},
                                     {"nearest", Border::nearest},
                                     {"reflect", Border::reflect},
                                     {"mirror", Border::mirror},
                                     {"wrap", Border::wrap},
                                     {"grid-constant", Border::grid_constant},
                                     {"grid-wrap", Border::grid_wrap}},
                                    "What lies outside the frame, as in scipy.ndimage");
  options.border.reset();
  add_parsed(command, "--fill", options.fill, parse_real,
             "The constant border's value; 0 by default, and nan is allowed")
      ->type_name("VALUE");
  add_parsed(command, "--out-shape", options.shape, parse_shape, "Of an output frame")
      ->type_name("ROWSxCOLS");
  add_parsed(command, "--out-dtype", options.type, parse_type, "Integers are rounded and clipped")
      ->type_name("TYPE");
  add_choice(command, "--precision", options.precision,
             {{"auto", Precision::automatic},
              {"single", Precision::float32},
              {"double", Precision::float64}},
             "Of the arithmetic; single is faster, and rounds long sums");
}

void add_channels_option(CLI::App& command, int& channels) {
  add_count(command, "--channels", channels, 1, frames::kMaxChannels,
            "Take each N frames in a row for the channels of one")
      ->group("Input");
}

StreamFormat with_channels(StreamFormat input, int channels) {
  if (channels > 1) input.channels = channels;
  return input;
}

void add_array_options(CLI::App& command, ArrayOptions& options) {
  command
      .add_option(
          "IN...OUT", options.names,
          "Raw, NPY, TIFF, HDF5 or video files; f_%04d.tif; - for a pipe; null for no output")
      ->type_name("");

  frames::InputOptions& input = options.input;
  const auto in = [](CLI::Option* option, const std::string& type) {
    option->type_name(type)->group("Input");
  };
  constexpr int64_t kMaxBytes = int64_t{1} << 48;
  in(add_parsed(command, "--shape", input.shape, parse_shape, "Of a raw frame"), "ROWSxCOLS");
  in(add_parsed(command, "--dtype", input.type, parse_type,
                "Of raw values: u8, i8, u16, i16, u32, i32, f32 or f64"),
     "TYPE");
  add_choice(command, "--byte-order", input.is_big_endian, {{"little", false}, {"big", true}},
             "Of raw values", "Input");
  in(add_count(command, "--offset", input.file_header, 0, kMaxBytes,
               "To skip at the start of a raw file"),
     "BYTES");
  in(add_count(command, "--frame-header", input.frame_header, 0, kMaxBytes,
               "To skip before each raw frame"),
     "BYTES");
  in(add_count(command, "--frame-trailer", input.frame_trailer, 0, kMaxBytes,
               "To skip after each raw frame"),
     "BYTES");
  in(command.add_option("--dataset", input.dataset, "In an HDF5 file; or write FILE:/PATH"),
     "PATH");
  in(add_parsed(command, "--axes", input.axes, frames::parse_axes,
                "What an array's axes are, as in TCYX or TYXC"),
     "LETTERS");
  add_channels_option(command, input.channels);
  in(add_count(command, "--frames", input.max_frames, 1, kLatestFrame, "Read only N, from --start"),
     "N");
  add_range_options(command, options.bounds);

  frames::OutputOptions& output = options.output;
  const auto out = [](CLI::Option* option, const std::string& type) {
    option->type_name(type)->group("Output");
  };
  out(add_parsed(command, "--range", output.levels, parse_levels,
                 "The values that video and PNG show as black and white"),
      "LOW,HIGH");
  out(add_parsed(command, "--fps", output.rate, parse_rate, "Of video; the input's, or 25"),
      "RATE");
  add_video_options(command, output.target);
  add_job_options(command, options.job);
  add_decoder_options(command, options.job);
}

ArrayJob::ArrayJob(Caller& caller, ArrayOptions options, const std::vector<std::string>& tables)
    : names_(with_output(options.names, options.job.view)),
      inputs_(frames::expand_names(input_names(names_))),
      job_(caller, options.job, arrays_read(inputs_.files, options.input.dataset, tables),
           {names_.back()}) {
  for (const std::string& warning : inputs_.warnings) io().notices.warn(warning);
  // The source counts from its own first frame. Only video has times, and it needs no limit.
  const std::optional<int64_t> max_frames = std::exchange(options.input.max_frames, {});
  const auto end_after = [&](int64_t first) {
    return first + std::min(*max_frames, INT64_MAX - first);
  };
  if (const auto* first = std::get_if<int64_t>(&options.bounds.start);
      first != nullptr && max_frames)
    options.input.max_frames = end_after(*first);
  frames::FrameInput opened = frames::open_frames(inputs_.files, options.input, io());
  source_ = std::move(opened.source);
  arrangement_ = std::move(opened.arrangement);
  refuse_last_input_as_output(options.input);
  range_ = options.bounds.at(input().rate);
  if (max_frames) range_.end = std::min(range_.end, end_after(range_.first));
  frames::OutputOptions& output = options.output;
  output.target.path = names_.back();
  rate_ = output.rate.value_or(Rational{25, 1});
  output.target.policy = job_.policy();
  output.original = input().video;
  output.arrangement = arrangement_;
  const frames::FileKind kind = frames::kind_of_output(output.target);
  if (range_.first > 0 || range_.end != FrameRange::kNoEnd || kind == frames::FileKind::video ||
      kind == frames::FileKind::png || frames::NumberedName::parse(names_.back()))
    require_known_axes();
  std::optional<int64_t> total = source_->expected_frames();
  if (total) *total /= input().channels;
  sink_ = frames::open_frame_output(output, range_.count_in(total), io());
}

// In a list such as dark.tif flat.tif sample.tif, only the content shows that the last is an input.
void ArrayJob::refuse_last_input_as_output(const frames::InputOptions& options) const {
  if (names_.size() < 3 || !frames::could_be_one_glob(names_) ||
      is_result_of(inputs_.files, names_.back()))
    return;
  Notices unheard([](Severity, const std::string&) {});
  frames::FrameInput last;
  try {
    last = frames::open_frames({names_.back()}, options, io().reporting_to(unheard));
  } catch (const Error&) {
    return;
  }
  if (describe(last.source->format()) == describe(input())) frames::refuse_as_input(names_.back());
}

std::optional<int64_t> ArrayJob::frame_count() const {
  const std::optional<int64_t> total = source_->expected_frames();
  if (!total || input().video) return std::nullopt;
  return std::min(*total / input().channels, range_.end);
}

void ArrayJob::require_known_axes() const {
  if (!arrangement_.doubt.empty()) throw UsageError("{}", arrangement_.doubt);
}

ExitStatus ArrayJob::run(const std::string& job, const Plan& plan, int64_t preroll) {
  CountedExcerpt excerpt(*source_, range_, preroll, 0, name_of_all(inputs_.files), io().stop);
  job_.run({.source = &excerpt, .operators = plan.in_order(), .sinks = {sink_.get()}},
           plan.workload,
           std::make_shared<view::ArrayPanel>(view::Heading{.job = job,
                                                            .input = title_of_all(inputs_.files),
                                                            .first_number = range_.first,
                                                            .rate = rate_}));
  return job_.finish(fmt::format("{} to {}", describe(input()), describe(plan.output)));
}

}  // namespace headrace::cli
