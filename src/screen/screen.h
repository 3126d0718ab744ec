// A window, and the sound that goes with it: all that the graph needs of this folder.
#pragma once

#include <functional>
#include <map>

#include "engine/framing.h"
#include "engine/pipeline.h"
#include "io/frames/levels.h"
#include "io/media/tracks/track_choice.h"

namespace headrace::screen {

// What one run shows.
struct Programme {
  std::string title;
  Orientation orientation;
  std::optional<TimeRange> span;  // in which the user may seek
  // If set, the pictures come evenly at this rate, whatever their times.
  std::optional<Rational> rate;

  // If set, its sound is played up to `end`. It must outlive the sink.
  media::Demuxer* demuxer = nullptr;
  media::TrackNames audio;
  Time end = Time::max();

  // Of arrays.
  std::optional<frames::Levels> levels;
  std::optional<VideoFormat> original;

  // Of the input, for the wipe.
  Framing framing;
  // As a Plan has it.
  std::function<std::optional<std::string>()> speed_up;
};

// Shows one run. It throws RunAbandoned when the user seeks.
class ScreenSink : public Sink {
 public:
  // If it gets the pipeline's own results: adds the operators that keep the input for the wipe, and
  // that make arrays fit to be shown.
  virtual void join(Pipeline& pipeline, const StreamFormat& output) = 0;
};

class Player;

// The window stays from run to run.
class Screen {
 public:
  struct Options {
    bool is_untimed = false;
  };
  struct Report {
    std::string text;
    std::map<std::string, double> figures;
  };

  // `on_close` is called from another thread, and must stop the job. The device of the runs must
  // outlive this object. Throws Error if there can be no window.
  Screen(const Options& options, const IoContext& context, const Statistics& statistics,
         std::function<void()> on_close);
  ~Screen();

  // One at a time.
  std::unique_ptr<ScreenSink> open(Programme programme);
  // After a run: where the user wants the next one to start.
  std::optional<Time> take_seek();
  // Before that, if the run had no picture: a length may be an estimate, or that of the sound.
  void seek_earlier();
  // After the last. A lone picture stays until the user closes the window.
  Report finish();
  // The window as it is, as the bytes of a PNG file.
  std::string screenshot();

 private:
  const Statistics& statistics_;
  std::unique_ptr<Player> player_;
};

}  // namespace headrace::screen
