#pragma once

#include <memory>

#include "engine/sink.h"
#include "io/context.h"
#include "io/output_file.h"

namespace headrace::audio {

// By the extension: float WAV (RF64 past 4 GiB), 24-bit FLAC, or raw f32, which "-" is too.
// Or else alsa:DEVICE.
std::unique_ptr<Sink> open_audio_output(const std::string& path, const OutputPolicy& policy,
                                        const IoContext& context);

}  // namespace headrace::audio
