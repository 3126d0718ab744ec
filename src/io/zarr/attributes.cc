#include "io/zarr/attributes.h"

#include <set>

#include "base/number_text.h"
#include "io/frames/pixel_size.h"

namespace headrace::zarr {
namespace {

constexpr int kOwnVersion = 1;

double number_of(const Json& value) { return value.is_number() ? value.get<double>() : 0; }

// An axis is a name or, in OME-Zarr, an object that has one.
char letter_of(const Json& axis) {
  const std::string type = text_of(member(axis, "type"));
  const std::string name = lower_case(text_of(axis.is_object() ? member(axis, "name") : axis));
  if (name == "x" || name == "y" || name == "z") return static_cast<char>(std::toupper(name[0]));
  if (type == "channel" || name == "c" || name == "channel" || name == "band") return 'C';
  return 'T';
}

std::string letters_of(const Json& axes, size_t rank) {
  if (!axes.is_array() || axes.size() != rank) return "";
  std::string letters;
  for (const Json& axis : axes) letters += letter_of(axis);
  const std::string rest = letters.substr(std::min(letters.find_first_of("YX"), rank));
  return rest == "YX" || rest == "YXC" ? letters : "";
}

// From version 0.5 on, OME's attributes have a member of their own.
const Json& image_in(const Json& attributes) {
  const Json& images =
      member(attributes.contains("ome") ? member(attributes, "ome") : attributes, "multiscales");
  return images.is_array() && !images.empty() ? images.front() : images;
}

std::optional<double> scale_along(const Json& holder, size_t axis) {
  for (const Json& step : member(holder, "coordinateTransformations")) {
    const Json& scale = member(step, "scale");
    if (scale.is_array() && axis < scale.size()) return number_of(scale[axis]);
  }
  return std::nullopt;
}

}  // namespace

Description describe_array(const Json& attributes, const Json& names, size_t rank) {
  Description description{
      letters_of(names.is_null() ? member(attributes, kNamesAttribute) : names, rank)};
  const Json& own = member(attributes, "headrace");
  if (const Json& size = member(own, "pixel_size_m"); member(own, "version") == kOwnVersion) {
    description.pixel_size = frames::make_pixel_size(
        number_of(member(size, "x")), number_of(member(size, "y")), number_of(member(size, "z")));
  }
  return description;
}

std::optional<std::string> first_scale(const Json& group_attributes) {
  const Json& scales = member(image_in(group_attributes), "datasets");
  if (!scales.is_array() || scales.empty()) return std::nullopt;
  return text_of(member(scales.front(), "path"));
}

std::optional<Description> describe_scale(const Json& group_attributes, const std::string& path,
                                          size_t rank) {
  const Json& image = image_in(group_attributes);
  for (const Json& scale : member(image, "datasets")) {
    if (member(scale, "path") != path) continue;
    const Json& axes = member(image, "axes");
    // Before version 0.3 the axes were always these.
    if (axes.is_null()) return Description{.axes = rank == 5 ? "TCZYX" : "", .is_ome = true};
    const std::string letters = letters_of(axes, rank);
    const auto side = [&](char letter) {
      const size_t axis = letters.find(letter);
      if (axis == std::string::npos) return 0.0;
      return scale_along(scale, axis).value_or(0) * scale_along(image, axis).value_or(1) *
             frames::metres_in(text_of(member(axes[axis], "unit")));
    };
    return Description{letters, frames::make_pixel_size(side('X'), side('Y'), side('Z')), true};
  }
  return std::nullopt;
}

Json own_attributes(const std::optional<PixelSize>& pixel_size, const std::string& command) {
  Json own{{"version", kOwnVersion}};
  if (!command.empty()) own["command"] = command;
  if (pixel_size) own["pixel_size_m"] = {{"x", pixel_size->x}, {"y", pixel_size->y}};
  if (pixel_size && pixel_size->z > 0) own["pixel_size_m"]["z"] = pixel_size->z;
  return {{"headrace", own}};
}

Json dimension_names(const frames::ArrayFile& array) {
  const frames::Arrangement& arrangement = array.arrangement;
  std::string letters = arrangement.outer_names + (arrangement.inner > 0 ? "YXC" : "YX");
  if (!array.is_single) letters.insert(0, 1, arrangement.frame_axis == 'Z' ? 'Z' : 'T');
  const bool are_distinct = std::set(letters.begin(), letters.end()).size() == letters.size();
  Json names;
  if (!are_distinct || !arrangement.doubt.empty() || !array.axes.empty()) return names;
  for (const char letter : lower_case(letters)) names.push_back(std::string(1, letter));
  return names;
}

}  // namespace headrace::zarr
