#pragma once

#include <string>
#include <utility>
#include <vector>

#include "filters/environment.h"
#include "filters/smoke/mesh.h"

namespace headrace::smoke {

// By name. The first is the default.
std::vector<std::pair<std::string, Scene>> built_in_scenes(int axes);

// docs/smoke.md describes the file. Throws Error, which names the key at fault.
Scene read_scene(const OptionFile& file, FileReader& reader);

// The numbers, from 1, of the emitters that an obstacle covers wholly.
std::vector<int> buried_emitters(const Scene& scene, Size size);

}  // namespace headrace::smoke
