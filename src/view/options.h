#pragma once

#include <optional>
#include <string>

namespace headrace::view {

constexpr int kUsualPort = 8765;

struct Options {
  std::optional<int> port;  // none: no page; 0: any free one
  std::string host = "127.0.0.1";
  bool is_realtime = false;
  bool starts_paused = false;
  // It goes on until it is stopped, whatever length its source has.
  bool is_endless = false;
};

}  // namespace headrace::view
