#pragma once

// A finished output notes what it was made from, where its file system has extended attributes. The
// note is of the content, so it holds when either file is moved.

#include <string>

namespace headrace {

// Of a file or a DVD's folder, from its sizes and a little of its content. Empty if it is neither.
std::string fingerprint_of(const std::string& input);

void mark_source(const std::string& output, const std::string& input);
// The fingerprint of its source. Empty if it has no such note.
std::string marked_source(const std::string& output);

// For an output's record of it. One that is too long loses its middle, where a shell lists the
// inputs.
std::string abridged(const std::string& command, size_t max_bytes);

}  // namespace headrace
