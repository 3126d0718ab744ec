#pragma once

// Cameras take their passwords in their URLs, and those must go no further than the camera.

#include <string>

namespace headrace {

// A URL without its user and password, and with stars for values such as that of "pwd=".
std::string without_password(std::string url);

// The same for each URL in a message.
std::string without_passwords(const std::string& text);

// A password is typed as it is, but "/", "?" or "#" in it would end the host's name.
std::string with_escaped_password(const std::string& url);

}  // namespace headrace
