#include "filters/apply/user_kernel.h"
#include "filters/arrays/colour_planes.h"

namespace headrace::apply {
namespace {

enum class Chroma { automatic, keep, filter };

double read_parameter(const Setting& given) {
  const std::string word = lower_case(given.text());
  return word == "true" ? 1 : word == "false" ? 0 : given.number();
}

class ApplyFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    using Type = Option::Type;
    options.add("expr", Type::text, program_.text, &Setting::text,
                "The value of each output pixel");
    options.add("kernel", Type::document, kernel_, &Setting::file,
                "A file with `real pixel(int x, int y) { ... }`");
    options
        .add("table", Type::table,
             "An array or frames; a stack that is read as NAME(x,y) is averaged",
             [this](const Setting& given) { tables_.emplace_back(given.key, given.file()); })
        .shown_as("NAME=FILE")
        .takes(Option::Count::keyed);
    options
        .add("param", Type::number, "A number",
             [this](const Setting& given) {
               program_.parameters.push_back({given.key, read_parameter(given)});
             })
        .shown_as("NAME=VALUE")
        .takes(Option::Count::keyed);
    options.integer("history", program_.history, 0, kMaxHistory,
                    "How far past() looks back, if the text does not show it");
    program_.result.declare(options);
    options.choice(
        "chroma", chroma_,
        {{"auto", Chroma::automatic}, {"keep", Chroma::keep}, {"filter", Chroma::filter}},
        "Of video; auto keeps it as it is if the kernel reads only in(x,y)");
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    program_.is_expression = options.is_given("expr");
    if (program_.is_expression == options.is_given("kernel"))
      throw UsageError("give either --expr TEXT or --kernel FILE");
    program_.origin = program_.is_expression ? "--expr" : kernel_.name;
    if (!program_.is_expression) program_.text = environment.read_text(kernel_, kMaxTextBytes);
    environment_ = &environment;
    return {};
  }

  Plan plan(const FilterInput& input) override {
    const bool keeps_video = arrays::keeps_video(input, program_.result, *environment_);
    const bool is_rgb = keeps_video && input.format.video->layout.model == ColourModel::rgb;
    StreamFormat format = input.format;
    if (is_rgb) format.channels = static_cast<int>(format.planes.size());
    Program program = program_;
    program.frames = input.length;
    for (const auto& [name, file] : tables_) {
      program.tables.emplace_back(name, reads_as_frame(program, name)
                                            ? environment_->share_frame(file, format)
                                            : environment_->share_table(file, format.channels > 1));
    }
    if (keeps_video) {
      program.result.type = SampleType::f32;
    } else if (input.feeds_statistics) {
      program.result.keep_digits();
    }
    Translation translation = translate(program, format);
    for (const std::string& warning : translation.warnings) input.notices.warn(warning);
    tell_of_integer_gaps(translation.output, input.notices);

    const bool filters_chroma = keeps_video && (is_rgb || must_filter_chroma(translation, format));
    if (filters_chroma) {
      format = arrays::channels_of(input.format);
      program.result.precision = precision_of(translation.real);
      translation = translate(program, format);
    }
    if (keeps_video && translation.reads_other_rows) arrays::warn_if_interlaced(input, "a kernel");
    Plan plan{.output = translation.output};
    UserKernel& kernel =
        plan.add(std::make_unique<UserKernel>(translation, format, input.makes_preroll));
    plan.workload = {kernel.cpu_seconds_per_frame(), translation.needs_float64, true};
    plan.has_independent_rows = !keeps_video && kernel.has_independent_rows();
    plan.preroll_frames = kernel.preroll();
    plan.relates_frames = translation.tells_frames_apart;
    if (translation.uses_frame_number)
      plan.start_at = [&kernel](int64_t first) { kernel.start_at(first); };
    if (keeps_video)
      (filters_chroma ? arrays::wrap_in_channels : arrays::wrap_in_luma)(plan, input.format);
    return plan;
  }

 private:
  bool must_filter_chroma(const Translation& translation, const StreamFormat& video) const {
    const bool keeps_size = translation.output.planes.front() == video.planes.front();
    if (chroma_ == Chroma::keep && !keeps_size)
      throw UsageError("--chroma keep excludes --out-shape");
    if (chroma_ != Chroma::automatic) return chroma_ == Chroma::filter;
    return !keeps_size || !translation.is_tone_curve;
  }

  Program program_;
  OptionFile kernel_;
  std::vector<std::pair<std::string, OptionFile>> tables_;
  Chroma chroma_{};
  Environment* environment_ = nullptr;
};

}  // namespace
}  // namespace headrace::apply

namespace headrace::filters {

extern const FilterDescriptor kApply{
    .name = "apply",
    .help = "Run your own expression or kernel on each frame",
    .takes = Media::arrays,
    .gives = Media::arrays,
    .make = make_filter<apply::ApplyFilter>,
    .examples =
        "In the text, x is the column and y the row; in(x,y) is the input, past(k,x,y) the input "
        "k\n"
        "frames ago, and frame the index. The operators and the mathematical functions are C's.\n\n"
        "Examples:\n"
        "  headrace apply scan.npy out.npy --expr '(in(x,y) - dark(x,y)) * gain' \\\n"
        "      --table dark=dark.npy --param gain=0.1\n"
        "  headrace apply scan.tif out.mp4 --kernel temporal_median.kernel",
    .preroll = "as far as past() looks; from the start, if the kernel has state"};

}  // namespace headrace::filters
