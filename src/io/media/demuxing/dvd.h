// Which names stand for a DVD, and where its files are.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace headrace {

// A VIDEO_TS folder, a folder that holds one or its files, its VIDEO_TS.IFO, or an .iso file. It
// goes by names, in any letter case, so a damaged disc counts too, and is reported when opened.
bool is_dvd(const std::string& path);

// Whether `file` is one of the IFO, BUP and VOB files of the DVD at `path`.
bool is_part_of_dvd(const std::string& file, const std::string& path);

namespace media {

// The folder with the IFO and VOB files. None for an image, or for what is no DVD.
std::optional<std::filesystem::path> find_dvd_folder(const std::string& path);

// The entry of `folder` that has this name in any letter case.
std::optional<std::filesystem::path> find_in_any_case(const std::filesystem::path& folder,
                                                      const std::string& name);

}  // namespace media
}  // namespace headrace
