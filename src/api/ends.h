#pragma once

// The two ends of run(), as the engine's sources and sinks.

#include "api/boundary.h"
#include "engine/feed.h"
#include "engine/source.h"

namespace headrace::v1 {

std::unique_ptr<headrace::Source> source_of(const Reader& reader);
std::unique_ptr<headrace::Sink> sink_of(const Writer& writer);

// Gives arrays that have no times a rate of 25 a second.
std::unique_ptr<headrace::Source> with_times(std::unique_ptr<headrace::Source> source);

// The source's frames once `work` has been done on each batch in turn. They then have `format`.
std::unique_ptr<headrace::Source> conditioned(headrace::Source& source, const HostWork& work,
                                              StreamFormat format);

}  // namespace headrace::v1
