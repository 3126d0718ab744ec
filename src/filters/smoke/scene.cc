#include "filters/smoke/scene.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/number_text.h"
#include "filters/json_file.h"

namespace headrace::smoke {
namespace {

Scene plume(int axes) {
  const bool is_deep = axes == 3;
  return {
      .buoyancy = 1.2,
      .weight = 0.02,
      .confinement = 2,
      .fading = is_deep ? 0.15 : 0.2,
      .cooling = 1.0,
      .emitters = {{.body = {{0.5, 0.08, 0.5}, is_deep ? 0.075 : 0.05}, .density = 6, .heat = 5}}};
}

Scene plume_round_obstacle(int axes) {
  Scene scene = plume(axes);
  scene.obstacles = {{{0.51, 0.45, 0.5}, 0.09}};
  if (axes == 2) return scene;
  // Thick smoke would hide a small ball in its midst.
  scene.obstacles = {{{0.54, 0.46, 0.58}, 0.17}};
  scene.fading = 0.5;
  return scene;
}

// Shows a flow without moving it.
Emitter dye(double x, double y) { return {.body = {{x, y, 0.5}, 0.02}, .heat = 0, .flicker = 0}; }

// At a Reynolds number of 100.
Scene cavity() {
  return {.time_step = 0.01,
          .viscosity = 0.01,
          .fading = 0.1,
          .has_sticky_walls = true,
          .lid_speed = 1,
          .emitters = {dye(0.6, 0.15), dye(0.6, 0.3), dye(0.6, 0.45), dye(0.6, 0.6)}};
}

Scene taylor_green() {
  return {.time_step = 0.005,
          .viscosity = 0.005,
          .swirl = 1,
          .emitters = {dye(0.25, 0.4), dye(0.75, 0.4), dye(0.25, 0.6), dye(0.75, 0.6)}};
}

constexpr int kSceneFileVersion = 1;
constexpr size_t kMaxBodies = 256;
constexpr double kHuge = 1e6;

// One JSON object of a scene. It remembers the keys asked for, so as to refuse the others.
class Entries {
 public:
  Entries(const nlohmann::json& object, std::string place)
      : object_(object), place_(std::move(place)) {}

  const nlohmann::json* find(const std::string& key) {
    known_.push_back(key);
    return object_.contains(key) ? &object_[key] : nullptr;
  }

  [[noreturn]] void refuse(const std::string& key, const std::string& rule) const {
    constexpr size_t kLongestQuote = 40;
    const std::string text = object_[key].dump(-1, ' ', true);
    throw Error("'{}'{} must be {}, not {}{}", key, place_, rule, text.substr(0, kLongestQuote),
                text.size() > kLongestQuote ? "..." : "");
  }

  void read(const std::string& key, double& number, double least, double most) {
    const nlohmann::json* value = find(key);
    if (value == nullptr) return;
    if (!is_within(*value, least, most))
      refuse(key, fmt::format("a number from {} to {}", least, most));
    number = *value;
  }

  // `depth` stands for a third number that is left out.
  std::optional<Triple> triple(const std::string& key, double depth, double least, double most) {
    const nlohmann::json* list = find(key);
    if (list == nullptr) return std::nullopt;
    const auto fits = [&](const nlohmann::json& value) { return is_within(value, least, most); };
    if (!list->is_array() || list->size() < 2 || list->size() > 3 ||
        !std::all_of(list->begin(), list->end(), fits))
      refuse(key, fmt::format("[x, y] or [x, y, z], each from {} to {}", least, most));
    return Triple{(*list)[0], (*list)[1], list->size() == 3 ? (*list)[2].get<double>() : depth};
  }

  template <class Read>
  auto list(const std::string& key, const std::string& noun, const Read& read_one) {
    std::vector<std::invoke_result_t<Read, Entries&>> items;
    const nlohmann::json* values = find(key);
    if (values == nullptr) return items;
    const auto is_object = [](const nlohmann::json& value) { return value.is_object(); };
    if (!values->is_array() || values->size() > kMaxBodies ||
        !std::all_of(values->begin(), values->end(), is_object))
      refuse(key, fmt::format(R"(a list of at most {}, as in [{{"radius": 0.1}}])", kMaxBodies));
    for (const nlohmann::json& value : *values) {
      Entries entries(value, fmt::format(" in {} {}", noun, items.size() + 1));
      items.push_back(read_one(entries));
      entries.refuse_unknown_keys();
      if (value.contains("radius") == value.contains("size"))
        throw Error("{} {} needs either 'radius' or 'size'", noun, items.size());
    }
    return items;
  }

  void refuse_unknown_keys() const {
    for (const auto& [key, value] : object_.items()) {
      if (std::ranges::find(known_, key) != known_.end()) continue;
      throw Error("has the key {}{}, which is none of {}", nlohmann::json(key).dump(), place_,
                  fmt::join(known_, ", "));
    }
  }

 private:
  static bool is_within(const nlohmann::json& value, double least, double most) {
    return value.is_number() && value >= least && value <= most;
  }

  const nlohmann::json& object_;
  std::string place_;
  std::vector<std::string> known_;
};

Body body_in(Entries& entries) {
  Body body;
  body.centre = entries.triple("position", 0.5, 0, 1).value_or(body.centre);
  entries.read("radius", body.radius, 1e-6, 10);
  body.size = entries.triple("size", 2, 1e-6, 2);
  return body;
}

Emitter emitter_in(Entries& entries) {
  Emitter emitter{body_in(entries)};
  entries.read("density", emitter.density, 0, kHuge);
  entries.read("heat", emitter.heat, -kHuge, kHuge);
  emitter.velocity = entries.triple("velocity", 0, -kHuge, kHuge);
  entries.read("flicker", emitter.flicker, 0, 1);
  entries.read("until", emitter.until, 0, kHuge);
  return emitter;
}

Scene scene_in(const nlohmann::json& file, const std::string& /*name*/) {
  Scene scene;
  Entries entries(file, "");
  entries.find("version");
  entries.read("time_step", scene.time_step, kMinTimeStep, kMaxTimeStep);
  entries.read("viscosity", scene.viscosity, 0, kHuge);
  entries.read("buoyancy", scene.buoyancy, -kHuge, kHuge);
  entries.read("weight", scene.weight, -kHuge, kHuge);
  entries.read("confinement", scene.confinement, 0, kHuge);
  entries.read("fading", scene.fading, 0, kHuge);
  entries.read("cooling", scene.cooling, 0, kHuge);
  entries.read("lid_speed", scene.lid_speed, -kHuge, kHuge);
  entries.read("swirl", scene.swirl, -kHuge, kHuge);
  scene.has_sticky_walls = scene.lid_speed != 0;
  if (const nlohmann::json* walls = entries.find("walls")) {
    const std::string word = walls->is_string() ? lower_case(walls->get<std::string>()) : "";
    if (word != "slip" && word != "no-slip") entries.refuse("walls", R"("slip" or "no-slip")");
    scene.has_sticky_walls = word == "no-slip";
  }
  scene.emitters = entries.list("emitters", "emitter", emitter_in);
  scene.obstacles = entries.list("obstacles", "obstacle", body_in);
  entries.refuse_unknown_keys();
  if (scene.lid_speed != 0 && (scene.viscosity == 0 || !scene.has_sticky_walls))
    throw Error("'lid_speed' moves nothing without {}",
                scene.has_sticky_walls ? "a 'viscosity'" : R"('walls' of "no-slip")");
  if (scene.has_sticky_walls && scene.viscosity == 0)
    throw Error(R"('walls' of "no-slip" hold nothing back without a 'viscosity')");
  return scene;
}

}  // namespace

std::vector<std::pair<std::string, Scene>> built_in_scenes(int axes) {
  return {{"plume", plume(axes)},
          {"obstacle", plume_round_obstacle(axes)},
          {"cavity", cavity()},
          {"taylor-green", taylor_green()}};
}

Scene read_scene(const OptionFile& file, FileReader& reader) {
  return read_json_object(file, kSceneFileVersion, reader, scene_in);
}

}  // namespace headrace::smoke
