#include "filters/arrays/colour_planes.h"
#include "filters/arrays/mask.h"
#include "filters/remap/remap.h"
#include "filters/remap/stage.h"

namespace headrace::remap {
namespace {

// A map made for OpenCV has the column first. On frames that are not square, that shows.
std::vector<std::string> doubts_about(const std::vector<Array>& maps, Plane frame) {
  std::vector<std::string> doubts;
  for (const Array& map : maps) {
    const size_t count = map.values.size() / 2;
    const auto share_inside = [&](size_t rows_at, size_t columns_at) {
      const auto is_in = [](double coordinate, int length) {
        return coordinate > -1 && coordinate < length;
      };
      size_t inside = 0;
      for (size_t i = 0; i < count; ++i) {
        if (is_in(map.values[rows_at + i], frame.rows) &&
            is_in(map.values[columns_at + i], frame.columns))
          ++inside;
      }
      return 100.0 * static_cast<double>(inside) / static_cast<double>(count);
    };
    const double as_given = share_inside(0, count);
    if (as_given < 95 && share_inside(count, 0) == 100) {
      doubts.push_back(
          fmt::format("{}: {:.0f}% of it lies outside frames of {}, and none would with its halves "
                      "swapped; a map has the rows first",
                      map.name, 100 - as_given, shape_text(frame)));
    }
  }
  return doubts;
}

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
    mask_.declare(options);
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
    const Mask& mask = mask_.load(*environment_, format.planes.front(), input.notices);
    if (input.feeds_statistics && !keeps_video && !keeps_values(sampling(), format, mask))
      result.keep_digits();
    Plan plan = has_maps_ ? by_maps(format, result, mask, input.notices)
                          : by_matrices(format, result, mask, input.notices);
    tell_of_integer_gaps(plan.output, input.notices);
    plan.output.rate = format.rate;
    std::vector<Stage*> stages;
    for (const auto& op : plan.operators) stages.push_back(static_cast<Stage*>(op.get()));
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
  Sampling sampling() const {
    return {interpolation_, result_.border.value_or(Border::constant), result_.fill};
  }

  Plan by_maps(const StreamFormat& input, const ResultOptions& result, const Mask& mask,
               Notices& notices) const {
    std::vector<Array> maps;
    for (const OptionFile& file : tables_) maps.push_back(environment_->read_table(file, false));
    const std::vector<std::string> doubts = doubts_about(maps, input.planes.front());
    Plan plan =
        by_coordinates(std::move(maps), sampling(), input, result.type, result.precision, mask);
    const Plane shape = plan.output.planes.front();
    if (result.shape.value_or(shape) != shape) {
      throw UsageError("--out-shape is {}, and {} makes frames of {}", shape_text(*result.shape),
                       tables_.front().name, shape_text(shape));
    }
    for (const std::string& doubt : doubts) notices.warn(doubt);
    return plan;
  }

  Plan by_matrices(const StreamFormat& input, const ResultOptions& result, const Mask& mask,
                   Notices& notices) const {
    std::vector<SparseMatrix> matrices;
    for (const OptionFile& file : tables_) matrices.push_back(environment_->read_matrix(file));
    const Plane shape = input.planes.front();
    const int64_t rows = matrices.front().rows();
    if (!result.shape && rows != static_cast<int64_t>(shape.samples())) {
      throw UsageError(
          "{}: makes {} values a frame; give their arrangement with --out-shape, as in 1x{}",
          tables_.front().name, rows, rows);
    }
    for (const SparseMatrix& matrix : matrices) {
      if ((!input.has_gaps && mask.empty()) || averages(matrix)) continue;
      notices.note(fmt::format(
          "{} sums and does not average, so the pixels that are left out add nothing to its sums",
          matrix.name));
    }
    return by_weights(std::move(matrices), result.shape.value_or(shape), input, result.type,
                      result.precision, mask);
  }

  std::vector<OptionFile> tables_;
  bool has_maps_ = false;
  Interpolation interpolation_{};
  arrays::MaskOption mask_;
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
        "  headrace remap scan.h5:/entry/data out.tif --weights table.npz --out-shape 500x256\n"
        "  headrace remap scan.h5 curves.npy --weights radial.npz --out-shape 1x1000 --mask "
        "mask.tif",
    .masks = true};

}  // namespace headrace::filters
