#include "filters/common/regions.h"

#include <algorithm>
#include <cmath>

#include "base/arithmetic.h"
#include "filters/json_file.h"

namespace headrace::regions {
namespace {

constexpr int kRegionFileVersion = 2;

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
  const nlohmann::json camera = file.value("camera", nlohmann::json(""));
  if (!camera.is_string()) throw Error(R"('camera' must be a name in quotes, as in "door")");
  Regions regions;
  for (const auto& [key, list] : file.items()) {
    if (key == "version" || key == "size" || key == "camera") continue;
    if (key != "watch" && key != "ignore")
      throw Error("has the key {}, which is none of version, camera, size, watch and ignore",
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
      regions.back().is_as_stored = file["version"] == 1;
      regions.back().camera = camera;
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

Regions read_regions(const OptionFile& file, FileReader& reader) {
  return read_json_object(file, kRegionFileVersion, reader, regions_in);
}

bool is_in_shares(const Region& region) {
  return region.is_in_pixels &&
         std::all_of(region.corners.begin(), region.corners.end(),
                     [](Corner corner) { return corner.x <= 1 && corner.y <= 1; });
}

std::vector<Run> runs_of(const Region& region, Plane picture, int downscale) {
  if (is_in_shares(region))
    throw Error("{} lies within one pixel; give its corners in pixels, not as shares", region.name);
  const Plane grid{divide_up(picture.columns, downscale), divide_up(picture.rows, downscale)};
  const Corner scale{(region.is_in_pixels ? 1.0 : picture.columns) / downscale,
                     (region.is_in_pixels ? 1.0 : picture.rows) / downscale};
  const auto cell_after = [&](double x) {
    return static_cast<int>(std::clamp<double>(std::ceil(x * scale.x - 0.5), 0, grid.columns));
  };
  std::vector<Run> runs;
  std::vector<int> crossings;
  for (int row = 0; row < grid.rows; ++row) {
    const double y = (row + 0.5) / scale.y;
    crossings.clear();
    Corner from = region.corners.back();
    for (const Corner to : region.corners) {
      if ((from.y <= y) != (to.y <= y))
        crossings.push_back(cell_after(std::lerp(from.x, to.x, (y - from.y) / (to.y - from.y))));
      from = to;
    }
    std::sort(crossings.begin(), crossings.end());
    for (size_t i = 0; i + 1 < crossings.size(); i += 2) {
      if (crossings[i] < crossings[i + 1]) runs.push_back({row, crossings[i], crossings[i + 1]});
    }
  }
  if (runs.empty()) {
    throw Error("{} covers no pixel of the picture, which is {} wide and {} high", region.name,
                picture.columns, picture.rows);
  }
  return runs;
}

}  // namespace headrace::regions
