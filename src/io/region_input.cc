#include "io/region_input.h"

#include <cmath>

#include "base/error.h"
#include "base/number_text.h"
#include "io/json_input.h"

namespace headrace {
namespace {

constexpr int kRegionFileVersion = 1;

// Throws UsageError.
Region make_region(const std::vector<double>& numbers, std::string name, bool is_ignored) {
  const auto is_sane = [](double number) { return std::abs(number) <= 1e6; };
  if (numbers.size() < 4 || numbers.size() % 2 != 0 ||
      !std::all_of(numbers.begin(), numbers.end(), is_sane)) {
    throw UsageError(
        "{} needs pairs of x and y in pixels: two for a rectangle, or more for a polygon", name);
  }
  Region region{std::move(name), is_ignored};
  for (size_t i = 0; i < numbers.size(); i += 2)
    region.corners.push_back({numbers[i], numbers[i + 1]});
  if (region.corners.size() == 2) {
    const Corner first = region.corners[0];
    const Corner last = region.corners[1];
    region.corners = {first, {last.x, first.y}, last, {first.x, last.y}};
  }
  return region;
}

std::pair<double, double> pair_in(const nlohmann::json& value, const std::string& what) {
  if (!value.is_array() || value.size() != 2 || !value[0].is_number() || !value[1].is_number())
    throw Error("{} must be two numbers, as in [640, 360]", what);
  return value.get<std::pair<double, double>>();
}

Regions regions_in(const nlohmann::json& file, const std::string& path) {
  Regions regions;
  for (const auto& [key, list] : file.items()) {
    if (key == "size") continue;
    if (key != "watch" && key != "ignore")
      throw Error("has the key {}, which is none of version, size, watch and ignore",
                  nlohmann::json(key).dump());
    if (!list.is_array()) throw Error("'{}' must be a list of regions", key);
    for (size_t i = 0; i < list.size(); ++i) {
      const std::string name = fmt::format("region {} to {}", i + 1, key);
      std::vector<double> numbers;
      for (const nlohmann::json& corner : list[i]) {
        const auto [x, y] = pair_in(corner, "each corner of " + name);
        numbers.insert(numbers.end(), {x, y});
      }
      regions.push_back(make_region(numbers, name, key == "ignore"));
      regions.back().name += " in " + path;
    }
  }
  if (!file.contains("size")) return regions;
  const auto [width, height] = pair_in(file["size"], "'size'");
  if (!(width >= 1 && height >= 1)) throw Error("'size' must be at least [1, 1]");
  for (Region& region : regions) {
    region.is_in_pixels = false;
    for (Corner& corner : region.corners) corner = {corner.x / width, corner.y / height};
  }
  return regions;
}

}  // namespace

Region parse_region(std::string_view text, std::string name, bool is_ignored) {
  std::vector<double> numbers;
  for (const std::string_view word : split(text, ",; \t\r\n()[]")) {
    if (!word.empty()) numbers.push_back(parse_number<double>(word).value_or(NAN));
  }
  return make_region(numbers, std::move(name), is_ignored);
}

Regions read_regions(const std::string& path, const IoContext& context) {
  return read_json_object(path, kRegionFileVersion, context, regions_in);
}

}  // namespace headrace
