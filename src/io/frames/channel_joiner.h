#pragma once

#include <memory>

#include "engine/sink.h"
#include "io/frames/arrangement.h"

namespace headrace::frames {

// Gathers the channels of each frame into one plane, Arrangement::whole(), for `sink`.
std::unique_ptr<Sink> join_channels(std::unique_ptr<Sink> sink, Arrangement arrangement);

}  // namespace headrace::frames
