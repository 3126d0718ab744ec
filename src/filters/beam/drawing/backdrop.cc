#include "filters/beam/drawing/backdrop.h"

#include <cmath>
#include <numbers>

namespace headrace::beam {
namespace {

Extent read_photo_extent(const Setting& given) {
  constexpr std::string_view kForm = "XMIN,XMAX,YMIN,YMAX in metres, each pair rising";
  const std::vector<double> numbers = given.numbers(4, 4, kForm);
  const Extent extent{numbers[0], numbers[1], numbers[2], numbers[3]};
  for (const double side : {extent.width(), extent.height()}) {
    if (!(side >= 1e-6 && side <= 1e6)) given.refuse(kForm);
  }
  return extent;
}

Extent centred_extent(double x, double y, double width, double aspect) {
  return {x - width / 2, x + width / 2, y - width / aspect / 2, y + width / aspect / 2};
}

}  // namespace

void PhotoOption::declare(OptionTable& options) {
  options.add("photo", Option::Type::document, file_, &Setting::file,
              "A picture or a video of the scene, to lay the map over");
  options
      .number("field-of-view", field_of_view_, 1, 170,
              "Across the photo, from a camera at the origin that looks at the plane")
      .shown_as("DEG")
      .needs("photo")
      .excludes({"photo-extent"});
  options
      .add("photo-extent", Option::Type::numbers, extent_, read_photo_extent,
           "Where the photo's edges lie on the plane, in metres")
      .shown_as("XMIN,XMAX,YMIN,YMAX")
      .by_default("it just covers the grid")
      .needs("photo");
}

void PhotoOption::open(Environment& environment) {
  if (!is_given()) return;
  if (file_.is_in_memory()) throw UsageError("--photo: takes the name of a file");
  try {
    photo_ = environment.open_photo(file_.name);
  } catch (const UsageError& error) {
    throw UsageError("--photo {}", error.what());
  } catch (const Error& error) {
    throw Error("--photo {}", error.what());
  }
}

Backdrop PhotoOption::place(const Grid& grid, Notices& notices) const {
  if (grid.x.count < 2 || grid.y.count < 2)
    throw UsageError("--photo needs a grid with two points or more each way");
  const double aspect = photo_->aspect();
  const Extent mapped = extent_of(grid);
  Extent extent = centred_extent(mapped.x_middle(), mapped.y_middle(),
                                 std::max(mapped.width(), mapped.height() * aspect), aspect);
  if (field_of_view_) {
    if (grid.z == 0) throw UsageError("--field-of-view needs a grid whose Z is not 0");
    const double half = *field_of_view_ / 360 * std::numbers::pi;
    extent = centred_extent(0, 0, 2 * std::abs(grid.z) * std::tan(half), aspect);
  }
  extent = extent_.value_or(extent);
  const std::string where = extent.describe();
  if (extent.x_min >= mapped.x_max || extent.x_max <= mapped.x_min ||
      extent.y_min >= mapped.y_max || extent.y_max <= mapped.y_min)
    throw UsageError("the photo has {}, and so lies outside the grid", where);
  if (!extent_ && !field_of_view_) {
    notices.note(fmt::format(
        "the photo is taken to cover {}; --field-of-view or --photo-extent says where it lies",
        where));
  }
  if (std::abs(std::log(extent.width() / extent.height() / aspect)) > 0.03) {
    notices.warn(fmt::format(
        "--photo-extent is {:.3g} times as wide as high, and the photo {:.3g}; the photo keeps its "
        "shape, so x and y get different scales",
        extent.width() / extent.height(), aspect));
  }
  return {photo_, extent};
}

}  // namespace headrace::beam
