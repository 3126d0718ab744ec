#include "io/hdf5/attributes.h"

#include <array>

#include "base/number_text.h"
#include "io/frames/pixel_size.h"

namespace headrace::hdf5 {
namespace {

constexpr const char* kElementSize = "element_size_um";
constexpr const char* kVersionName = "headrace_attributes_version";
constexpr double kMicrometres = 1e6;

// With a `count` of 0 it is a scalar.
void write_attribute(hid_t object, const char* name, hid_t type, hsize_t count,
                     const void* values) {
  constexpr std::string_view kFailure = "cannot be written";
  const Handle space(count > 0 ? H5Screate_simple(1, &count, nullptr) : H5Screate(H5S_SCALAR),
                     kFailure);
  const Handle attribute(H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT), kFailure);
  check(H5Awrite(attribute, type, values), kFailure);
}

}  // namespace

int number_attribute(hid_t object, const char* name) {
  const auto lock = enter();
  if (H5Aexists(object, name) <= 0) return 0;
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT), kCannotRead);
  int number = 0;
  if (H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), kCannotRead)) == 1)
    H5Aread(attribute, H5T_NATIVE_INT, &number);
  return number;
}

std::string text_attribute(hid_t object, const char* name) {
  const auto lock = enter();
  if (H5Aexists(object, name) <= 0) return "";
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT), kCannotRead);
  const Handle type(H5Aget_type(attribute), kCannotRead);
  if (H5Tget_class(type) != H5T_STRING ||
      H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), kCannotRead)) != 1)
    return "";
  if (H5Tis_variable_str(type) > 0) {
    char* letters = nullptr;
    check(H5Aread(attribute, type, static_cast<void*>(&letters)), kCannotRead);
    const std::unique_ptr<char, decltype(&H5free_memory)> owner(letters, H5free_memory);
    return letters != nullptr ? letters : "";
  }
  std::string text(H5Tget_size(type), '\0');
  check(H5Aread(attribute, type, text.data()), kCannotRead);
  return std::string(trimmed(text.substr(0, text.find('\0'))));
}

std::optional<PixelSize> read_element_size(hid_t dataset) {
  const auto lock = enter();
  if (H5Aexists(dataset, kElementSize) <= 0) return std::nullopt;
  const Handle attribute(H5Aopen(dataset, kElementSize, H5P_DEFAULT), kCannotRead);
  const hssize_t count = H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute), kCannotRead));
  std::array<double, 3> zyx{};
  if (count < 2 || count > 3 || H5Aread(attribute, H5T_NATIVE_DOUBLE, &zyx[3 - count]) < 0)
    return std::nullopt;
  return frames::make_pixel_size(zyx[2] / kMicrometres, zyx[1] / kMicrometres,
                                 zyx[0] / kMicrometres);
}

void write_attributes(hid_t dataset, const std::optional<PixelSize>& pixel_size,
                      const std::string& command) {
  const auto lock = enter();
  constexpr int kVersion = 1;
  write_attribute(dataset, kVersionName, H5T_NATIVE_INT, 0, &kVersion);
  if (pixel_size) {
    const std::array zyx{pixel_size->z * kMicrometres, pixel_size->y * kMicrometres,
                         pixel_size->x * kMicrometres};
    write_attribute(dataset, kElementSize, H5T_NATIVE_DOUBLE, zyx.size(), zyx.data());
  }
  if (!command.empty()) write_text_attribute(dataset, "headrace_command", command);
}

// A string of a fixed length could not pass 64 KiB.
Handle text_type() {
  Handle text(H5Tcopy(H5T_C_S1), "cannot be written");
  H5Tset_size(text, H5T_VARIABLE);
  H5Tset_cset(text, H5T_CSET_UTF8);
  return text;
}

void write_text_attribute(hid_t object, const char* name, const std::string& text) {
  const char* letters = text.c_str();
  write_attribute(object, name, text_type(), 0, static_cast<const void*>(&letters));
}

void write_numbers_attribute(hid_t object, const char* name, const std::vector<double>& numbers) {
  write_attribute(object, name, H5T_NATIVE_DOUBLE, numbers.size(), numbers.data());
}

bool has_own_attributes(hid_t dataset) { return number_attribute(dataset, kVersionName) > 0; }

}  // namespace headrace::hdf5
