#include "base/passwords.h"

#include <fmt/format.h>

#include <array>

#include "base/number_text.h"

namespace headrace {
namespace {

constexpr size_t kNowhere = std::string::npos;

size_t authority_start(const std::string& url) { return url.find("://") + 3; }

std::string_view authority_of(const std::string& url) {
  const std::string_view rest = std::string_view(url).substr(authority_start(url));
  return rest.substr(0, rest.find_first_of("/?#"));
}

// The "@" before the host. After a colon it may be any, as the password may have a slash.
size_t end_of_login(const std::string& url) {
  const std::string_view authority = authority_of(url);
  const bool may_go_on = !authority.starts_with('[') && authority.find(':') != kNowhere;
  const size_t at = url.rfind('@', may_go_on ? kNowhere : authority_start(url) + authority.size());
  return at >= authority_start(url) ? at : kNowhere;
}

bool names_secret(const std::string& text_before_equals) {
  constexpr std::array kEndings{"auth",   "key",       "loginpas", "pass", "passphrase",
                                "passwd", "password",  "pw",       "pwd",  "secret",
                                "sig",    "signature", "streamid", "token"};
  const std::string text = lower_case(text_before_equals);
  return std::ranges::any_of(kEndings, [&](const char* ending) { return text.ends_with(ending); });
}

}  // namespace

std::string without_password(std::string url) {
  for (size_t equals = 0; (equals = url.find('=', equals + 1)) != kNowhere;) {
    if (names_secret(url.substr(0, equals)) &&
        url.find_first_of("/?", authority_start(url)) < equals)
      url.replace(equals + 1, url.find('&', equals) - equals - 1, "***");
  }
  const size_t at = end_of_login(url);
  return at == kNowhere ? url : url.erase(authority_start(url), at + 1 - authority_start(url));
}

std::string without_passwords(const std::string& text) {
  std::string clean;
  size_t done = 0;
  for (size_t start = 0; (start = text.find("://", done)) != kNowhere;) {
    size_t end = std::min(text.find_first_of(" \n", start), text.size());
    // What follows a name in a message is no part of it.
    end = std::max(text.find_last_not_of(":;,'\")", end - 1) + 1, start + 3);
    clean += text.substr(done, start - done) + without_password(text.substr(start, end - start));
    done = end;
  }
  return clean + text.substr(done);
}

std::string with_escaped_password(const std::string& url) {
  const std::string_view authority = authority_of(url);
  const size_t at = end_of_login(url);
  const size_t colon = authority.rfind(':');
  // With a host and a port, or a host after the login, the URL is right as it is.
  if (at == kNowhere || authority.find('@') != kNowhere ||
      parse_number<uint16_t>(authority.substr(colon + 1)))
    return url;
  std::string escaped;
  for (size_t i = 0; i < url.size(); ++i) {
    const bool ends_host =
        i >= authority_start(url) && i < at && std::string_view("/?#").find(url[i]) != kNowhere;
    escaped += ends_host ? fmt::format("%{:02X}", +url[i]) : std::string(1, url[i]);
  }
  return escaped;
}

}  // namespace headrace
