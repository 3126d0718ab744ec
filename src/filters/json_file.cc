#include "filters/json_file.h"

#include <set>

#include "base/number_text.h"

namespace headrace {
namespace {

nlohmann::json parse_with_unique_keys(const std::string& text) {
  using Event = nlohmann::json::parse_event_t;
  // JSON allows a key twice, and all but its last value would be lost.
  std::vector<std::set<std::string>> keys;
  std::string latest_key;
  const auto check = [&](int depth, Event event, nlohmann::json& value) {
    constexpr int kDeepest = 8;
    if (depth > kDeepest) throw Error("has lists nested too deeply");
    if (event == Event::object_start) keys.emplace_back();
    if (event == Event::key) {
      latest_key = value.dump();
      if (!keys.back().insert(lower_case(value.get<std::string>())).second)
        throw Error("has the key {} twice; keep one, with any lists joined", latest_key);
    }
    if (event == Event::object_end) {
      keys.pop_back();
      nlohmann::json lowered = nlohmann::json::object();
      for (auto& [key, part] : value.items()) lowered[lower_case(key)] = std::move(part);
      value = std::move(lowered);
    }
    return true;
  };
  try {
    return nlohmann::json::parse(text, check, true, true);
  } catch (const nlohmann::json::exception& error) {
    const std::string_view cause = error.what();
    throw Error("is not JSON in UTF-8{}:{}", latest_key.empty() ? "" : " after " + latest_key,
                cause.substr(cause.find(']') + 1));
  }
}

}  // namespace

nlohmann::json parse_json_object(const std::string& text, int latest) {
  if (text.size() > kMaxJsonBytes) throw Error("is larger than {} KiB", kMaxJsonBytes >> 10);
  nlohmann::json file = parse_with_unique_keys(text);
  if (!file.is_object()) throw Error(R"(must be like {{"key": value, ...}})");
  const nlohmann::json& version = file.emplace("version", 1).first.value();
  if (version != latest && !(version.is_number_integer() && version >= 1 && version < latest))
    throw Error("has version {}, and this program reads {}version {}", version.dump(),
                latest > 1 ? "up to " : "", latest);
  return file;
}

}  // namespace headrace
