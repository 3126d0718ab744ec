#pragma once

#include <string>

#include "base/smoke_scene.h"
#include "io/context.h"

namespace headrace {

// docs/smoke.md describes the file. Throws Error, which names the key at fault.
smoke::Scene read_scene(const std::string& path, const IoContext& context);

}  // namespace headrace
