// Sound cards, by names such as alsa:default and alsa:hw:1,0.
#pragma once

#include "engine/sink.h"
#include "io/audio/recording.h"

namespace headrace::audio {

constexpr std::string_view kAlsaPrefix = "alsa:";

// A file that has such a name is still a file.
bool is_alsa_name(const std::string& name);

// It records from the first read on. What an overrun loses is given as silence.
std::unique_ptr<Recording> open_capture(const std::string& name, const RecordingRequest& request,
                                        const IoContext& context);

std::unique_ptr<Sink> open_playback(const std::string& name, const IoContext& context);

}  // namespace headrace::audio
