#pragma once

#include <functional>
#include <span>
#include <string>

#include "engine/frame.h"

namespace headrace {

// Writes parts of a stream, with their sound, to files of their own. It holds the latest of the
// stream, so a part may start before it is known to be wanted.
class ClipSink {
 public:
  virtual ~ClipSink() = default;

  // Between clips. Throws Error if pictures for `max_held` would take too much memory.
  virtual void begin(const StreamFormat& format, Time max_held) = 0;
  // Over a gap of up to `longest_gap` it is repeated, so that a clip can start and end there.
  virtual void hold(std::span<const std::byte> samples, FrameInfo info, Time longest_gap) = 0;
  virtual void forget_before(Time time) = 0;
  // Before the first picture: no clip will start before `time`.
  virtual void skip_to(Time time) = 0;

  // No file is replaced. It gives the path, without an extension, that it chose in place of `stem`:
  // that is also free for a PNG file.
  virtual std::string open(const std::string& stem, Time start) = 0;
  virtual void write_until(Time end) = 0;
  // The file appears once its sound has come too, and `done` then gets its name.
  virtual void close(std::function<void(const std::string&)> done) = 0;
  virtual void finish() = 0;
};

}  // namespace headrace
