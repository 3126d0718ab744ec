#include "io/media/demuxing/dvd.h"

#include "base/names.h"
#include "base/number_text.h"

namespace headrace {

bool is_dvd(const std::string& path) {
  return (extension_of(path) == "iso" && is_plain_file(path)) || media::find_dvd_folder(path);
}

bool is_part_of_dvd(const std::string& file, const std::string& path) {
  const std::string extension = extension_of(file);
  if (extension != "vob" && extension != "ifo" && extension != "bup") return false;
  const std::optional<std::filesystem::path> folder = media::find_dvd_folder(path);
  std::error_code ignored;
  return folder && std::filesystem::equivalent(
                       std::filesystem::canonical(file, ignored).parent_path(), *folder, ignored);
}

namespace media {

std::optional<std::filesystem::path> find_in_any_case(const std::filesystem::path& folder,
                                                      const std::string& name) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    if (lower_case(entry.path().filename().string()) == lower_case(name)) return entry.path();
  }
  return std::nullopt;
}

std::optional<std::filesystem::path> find_dvd_folder(const std::string& path) {
  namespace fs = std::filesystem;
  if (path.empty() || path == kPipeName || is_url(path)) return std::nullopt;
  std::error_code ignored;
  const fs::path given = fs::absolute(path, ignored);
  const std::string name =
      lower_case((given.has_filename() ? given : given.parent_path()).filename().string());
  if (!fs::is_directory(given, ignored)) {
    if (name == "video_ts.ifo" && is_plain_file(path)) return given.parent_path();
    return std::nullopt;
  }
  if (find_in_any_case(given, "VIDEO_TS.IFO")) return given;
  if (auto inner = find_in_any_case(given, "VIDEO_TS"); inner && fs::is_directory(*inner, ignored))
    return inner;
  if (name == "video_ts") return given;
  return std::nullopt;
}

}  // namespace media
}  // namespace headrace
