#include "filters/arrays/colour_planes.h"
#include "filters/remap/remap.h"
#include "filters/remap/stage.h"

namespace headrace::remap {
namespace {

class RemapFilter final : public Filter {
 public:
  void declare(OptionTable& options) override {
    const auto add = [this](const Setting& given) { tables_.push_back(given.file()); };
    options
        .add("map", Option::Type::table,
             "Shape (2, rows, cols): each output's input row, then column", add)
        .shown_as("COORDS.npy")
        .takes(Option::Count::list)
        .of_axes(3);
    options
        .add("weights", Option::Type::matrix,
             "From scipy.sparse.save_npz. Several, or several maps, take turns", add)
        .shown_as("TABLE.npz")
        .takes(Option::Count::list)
        .excludes({"interpolation", "border", "fill"});
    options.choice("interpolation", interpolation_,
                   {{"bilinear", Interpolation::bilinear},
                    {"nearest", Interpolation::nearest},
                    {"cubic", Interpolation::cubic}},
                   "As SciPy's orders 1, 0 and 3");
    result_.declare(options);
  }

  Needs open(const OptionTable& options, Environment& environment) override {
    has_maps_ = options.is_given("map");
    if (has_maps_ == options.is_given("weights"))
      throw UsageError("give either --map COORDS.npy or --weights TABLE.npz");
    if (result_.border == Border::wrap)
      environment.notices.note(
          "--border wrap is SciPy's, which makes a map's first and last samples one point; "
          "periodic repeats them all");
    environment_ = &environment;
    return {};
  }

  Plan plan(const FilterInput& input) override {
    const bool keeps_video = arrays::keeps_video(input, result_, *environment_);
    const StreamFormat format = keeps_video ? arrays::channels_of(input.format) : input.format;
    ResultOptions result = result_;
    if (keeps_video) {
      result.type = SampleType::f32;
      result.precision =
          precision_of(working_type(result.precision, input.format.sample_type, SampleType::f32));
    }
    Remapping remapping = has_maps_ ? by_maps(format, result) : by_matrices(format, result);
    for (const std::string& warning : remapping.warnings) input.notices.warn(warning);
    Plan plan{remapping.output, {remapping.cpu_seconds_per_frame, remapping.needs_float64}};
    plan.output.rate = format.rate;
    std::vector<Stage*> stages;
    for (auto& op : remapping.operators)
      stages.push_back(&static_cast<Stage&>(plan.add(std::move(op))));
    plan.relates_frames = tables_.size() > 1;
    if (plan.relates_frames) {
      plan.start_at = [stages](int64_t first) {
        for (Stage* stage : stages) stage->start_at(first);
      };
    }
    if (!keeps_video) return plan;
    arrays::wrap_in_channels(plan, input.format);
    arrays::warn_if_interlaced(input, "a map");
    return plan;
  }

 private:
  Remapping by_maps(const StreamFormat& input, const ResultOptions& result) const {
    std::vector<Array> maps;
    for (const OptionFile& file : tables_) maps.push_back(environment_->read_table(file, false));
    Remapping remapping = by_coordinates(
        std::move(maps), {interpolation_, result.border.value_or(Border::constant), result.fill},
        input, result.type, result.precision);
    const Plane shape = remapping.output.planes.front();
    if (result.shape.value_or(shape) != shape) {
      throw UsageError("--out-shape is {}, and {} makes frames of {}", shape_text(*result.shape),
                       tables_.front().name, shape_text(shape));
    }
    return remapping;
  }

  Remapping by_matrices(const StreamFormat& input, const ResultOptions& result) const {
    std::vector<SparseMatrix> matrices;
    for (const OptionFile& file : tables_) matrices.push_back(environment_->read_matrix(file));
    const Plane shape = input.planes.front();
    const int64_t rows = matrices.front().rows();
    if (!result.shape && rows != static_cast<int64_t>(shape.samples())) {
      throw UsageError(
          "{}: makes {} values a frame; give their arrangement with --out-shape, as in 1x{}",
          tables_.front().name, rows, rows);
    }
    return by_weights(std::move(matrices), result.shape.value_or(shape), input, result.type,
                      result.precision);
  }

  std::vector<OptionFile> tables_;
  bool has_maps_ = false;
  Interpolation interpolation_{};
  ResultOptions result_;
  Environment* environment_ = nullptr;
};

}  // namespace
}  // namespace headrace::remap

namespace headrace::filters {

extern const FilterDescriptor kRemap{
    .name = "remap",
    .help = "Resample each frame by a map or a sparse matrix",
    .takes = Media::arrays,
    .gives = Media::arrays,
    .make = make_filter<remap::RemapFilter>,
    .examples =
        "Examples:\n"
        "  headrace remap scan.raw out.npy --shape 500x432 --dtype f64 --map coords.npy\n"
        "  headrace remap scan.h5:/entry/data out.tif --weights table.npz --out-shape 500x256"};

}  // namespace headrace::filters
