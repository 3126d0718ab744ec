#pragma once

// --view and the flags that go with it: all that the command needs of this folder.

#include "graph/caller.h"

namespace headrace::view {

constexpr int kUsualPort = 8765;

struct Options {
  void declare(OptionTable& options);

  std::optional<int> port;  // none: no page; 0: any free one
  std::string host = "127.0.0.1";
  bool is_realtime = false;
  bool starts_paused = false;
};

// Null if the options ask for nothing. Throws Error if it cannot listen where they say.
std::unique_ptr<graph::Viewer> open_viewer(const Options& options, graph::Caller& caller,
                                           const Statistics& statistics, Notices& notices);

}  // namespace headrace::view
