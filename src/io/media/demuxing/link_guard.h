#pragma once

#include <string>

#include "io/media/libav.h"

namespace headrace::media {

// avformat_open_input, but the input does not decide what else is opened. A file or a pipe may name
// other files and URLs only with `follows_links`. A URL may name other URLs, and never a file.
// Returns libav's status, or throws Error for a refusal. `container` is freed on any failure.
int open_input(AVFormatContext*& container, const std::string& url, Dictionary& options,
               bool follows_links);

}  // namespace headrace::media
