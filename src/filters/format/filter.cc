#include "filters/filter.h"

#include <array>

#include "engine/colour.h"
#include "filters/format/converter.h"

namespace headrace::pictures {
namespace {

// FFmpeg's names. The engine's frames are planar, so a packed name stands for its planes.
std::optional<PictureLayout> layout_named(std::string_view name) {
  if (name.ends_with("le")) name.remove_suffix(2);
  for (const auto& [packed, planar] :
       std::initializer_list<std::array<std::string_view, 2>>{{"rgb24", "gbrp"},
                                                              {"bgr24", "gbrp"},
                                                              {"rgba", "gbrap"},
                                                              {"bgra", "gbrap"},
                                                              {"rgb48", "gbrp16"},
                                                              {"rgba64", "gbrap16"}}) {
    if (name == packed) name = planar;
  }
  std::map<std::string, PictureLayout> families{
      {"gray", {.model = ColourModel::grey}},
      {"grey", {.model = ColourModel::grey}},
      {"gbrp", {.model = ColourModel::rgb}},
      {"gbrap", {.model = ColourModel::rgb, .has_alpha = true}}};
  for (const auto& [ratio, x, y] : std::initializer_list<std::array<int, 3>>{
           {444, 0, 0}, {422, 1, 0}, {420, 1, 1}, {411, 2, 0}, {410, 2, 2}, {440, 0, 1}}) {
    for (const std::string_view kind : {"", "j", "a"}) {
      families[fmt::format("yuv{}{}p", kind, ratio)] = {
          .chroma_shift_x = x, .chroma_shift_y = y, .has_alpha = kind == "a"};
    }
  }
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  const auto family = families.find(std::string(name.substr(0, digits)));
  const int depth = digits == name.size() ? 8 : parse_number<int>(name.substr(digits)).value_or(0);
  if (family == families.end() || depth < 8 || depth > 16) return std::nullopt;
  family->second.bit_depth = depth;
  return family->second;
}

class FormatFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    options
        .add("pixel-format", Option::Type::text,
             "FFmpeg's name of a planar format, such as yuv420p, yuv422p10, gbrp or gray",
             [this](const Setting& given) {
               const std::string name = lower_case(given.text());
               conversion_.layout = layout_named(name);
               conversion_.is_jpeg = name.starts_with("yuvj");
               if (!conversion_.layout)
                 given.refuse("a planar format of 8 to 16 bits, such as yuv420p or gbrp10");
             })
        .shown_as("NAME")
        .suggest({"yuv420p", "yuv420p10", "yuv422p", "yuv422p10", "yuv444p", "gbrp", "gray"});
    declare_tags(options, "", "Convert to this", conversion_.matrix, conversion_.range,
                 conversion_.siting);
    declare_tags(options, "input-", "Whatever its tags say, the input has this",
                 conversion_.input_matrix, conversion_.input_range, conversion_.input_siting);
    declare_kernel(options, conversion_.kernel, "How chroma is resampled");
    options.choice("dither", conversion_.dithers, {{"ordered", true}, {"none", false}},
                   "Where bits are dropped; none rounds to the nearest value");
  }

  Needs open(const OptionTable& options, Environment& /*environment*/) override {
    return {.keeps_pixel_format = options.is_given("pixel-format") || options.is_given("range")};
  }

  Plan plan(const FilterInput& input) override {
    Plan plan{.output = conversion_.output_for(as_video(input.format))};
    plan.workload.cpu_seconds_per_frame = static_cast<double>(plan.output.frame_bytes()) / 2e9;
    plan.add(std::make_unique<Converter>(conversion_, input.makes_preroll));
    return plan;
  }

 private:
  static void declare_tags(OptionTable& options, const std::string& prefix, std::string_view help,
                           int& matrix, ColourRange& range, ChromaSiting& siting) {
    options.choice(prefix + "matrix", matrix,
                   {{"auto", VideoFormat::kUnspecified},
                    {"bt601", h273::kSmpte170m},
                    {"bt709", h273::kBt709},
                    {"bt2020", h273::kBt2020}},
                   fmt::format("{} YUV matrix", help));
    options.choice(prefix + "range", range,
                   {{"auto", ColourRange::unspecified},
                    {"limited", ColourRange::limited},
                    {"full", ColourRange::full}},
                   fmt::format("{} range of levels", help));
    options.choice(prefix + "siting", siting,
                   {{"auto", ChromaSiting::unspecified},
                    {"left", ChromaSiting::left},
                    {"center", ChromaSiting::centre},
                    {"topleft", ChromaSiting::top_left},
                    {"top", ChromaSiting::top},
                    {"bottomleft", ChromaSiting::bottom_left},
                    {"bottom", ChromaSiting::bottom}},
                   fmt::format("{} chroma siting", help));
  }

  Conversion conversion_;
};

}  // namespace
}  // namespace headrace::pictures

namespace headrace::filters {

extern const FilterDescriptor kFormat{
    .name = "format",
    .help = "Convert the pixel format, bit depth, YUV matrix or range",
    .make = make_filter<pictures::FormatFilter>,
    .examples =
        "Examples:\n"
        "  headrace format master.mov out.mkv --pixel-format yuv420p\n"
        "  headrace format tape.avi out.mkv --matrix bt709\n"
        "  headrace format capture.avi out.mkv --input-range full --range limited"};

}  // namespace headrace::filters
