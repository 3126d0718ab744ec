#pragma once

// What a filter is to the graph above it. docs/kernels.md is the guide to writing one.

#include <any>
#include <cmath>
#include <map>

#include "base/wall_time.h"
#include "engine/framing.h"
#include "engine/operator.h"
#include "engine/sources/excerpt.h"
#include "engine/table_layout.h"
#include "filters/environment.h"

namespace headrace {

// What a filter takes or gives. Video is also arrays, and arrays of 8 or 16 bits are also video.
enum class Media { nothing, video, arrays, sound, findings, any };

// Where a filter's results go: video, if a later filter takes that, or else as the chain's do.
// A `report` is a CSV file, which the filter writes itself in place of its results.
enum class Destination {
  arrays,
  video,
  picture,
  numbered_pictures,
  pipe,
  report,
  nowhere,
  program
};

// What holds for the input and the output of a whole chain.
struct ChainInput {
  std::string title() const { return name.empty() ? "the input" : name; }

  std::string name;  // for messages; empty for frames that a program has in memory
  bool can_read_twice = false;
  Orientation orientation;
  std::string recorded_at;  // as its metadata says; empty if that does not
  // Set for a camera, until its connection is closed: when a recent picture was taken.
  std::function<WallTime(Time)> wall_time;
  // Likewise: whether the job fell so far behind that it left out pictures between two times.
  std::function<bool(Time, Time)> has_passed_over;
  TimeRange range;                   // of video, and then:
  const Excerpt* excerpt = nullptr;  // which knows the range's first frame once the run has begun
  int64_t first = 0;                 // the range's first sample or array
  // Where it is certain: the samples of the range, or the arrays up to its end.
  std::optional<int64_t> length;
  std::vector<int> channels;  // the number that each channel of sound has in its files

  Destination destination = Destination::program;
  // Of a video output: a picture's place is its time, or else it has times, perhaps in
  // milliseconds.
  bool has_constant_rate = false;
  bool has_timestamps = false;
  bool rounds_times = false;
};

// What a filter is planned for.
struct FilterInput : ChainInput {
  // Of the range's first frame among all that this filter would get, once a run by time has begun.
  int64_t first_number() const {
    if (excerpt == nullptr) return 0;
    return std::llround(static_cast<double>(excerpt->first_number()) * format.rate.value() /
                        excerpt->format().rate.value());
  }

  StreamFormat format;
  Notices& notices;
  // A later filter reads its results for the pre-roll, so it must make them too.
  bool makes_preroll = false;
  // An earlier filter has seen to it that no picture is interlaced.
  bool is_progressive = false;
  // A later filter takes statistics of its results, so it should not round them to float32.
  bool feeds_statistics = false;
};

// What guides the choice of a device.
struct Workload {
  double cpu_seconds_per_frame = 0;  // what an input frame would cost one core
  bool needs_float64 = false;
  bool compiles_kernels = false;
  double memory_bytes = 0;
  double launches_per_frame = 0;  // where they are many
  bool is_too_serial_for_gpu = false;
};

struct Summary {
  std::string text;
  std::map<std::string, double> figures;  // for --stats
};

// An operator that is run for what it learns, and whether it has learnt that.
struct Trial {
  std::shared_ptr<Operator> op;
  std::function<bool()> has_succeeded;
};

// A filter's part of one pipeline. Most set only the first three.
struct Plan {
  template <class Made>
  Made& add(std::unique_ptr<Made> op) {
    return static_cast<Made&>(*operators.emplace_back(std::move(op)));
  }

  StreamFormat output;  // with no planes if it gives only findings
  Workload workload;
  std::vector<std::unique_ptr<Operator>> operators;
  bool is_size_a_guess = false;  // until the filter's analysis
  bool makes_progressive = false;
  Framing framing;  // the part of each picture that its results show

  // For a recipe's report. Without a `finding`, that has what finish() says after a few samples.
  std::string finding;
  // In place of the options of these names, they give the same results with no analysis.
  Settings settled;

  // What it must be given round a range to make what it would in a whole run. Both times may be
  // Preroll::kFromTheStart, and `preroll_frames` INT64_MAX.
  Preroll preroll;
  int64_t preroll_frames = 0;
  // If set, the pre-roll is lengthened until a trial succeeds on it.
  std::function<Trial()> preroll_trial;
  // Set if its results depend on a frame's number. It is told that of the first that it will get.
  std::function<void(int64_t)> start_at;
  // It tells frames from channels, so a guess at an array's axes will not do.
  bool relates_frames = false;
  // Its results are a new stream: they are numbered from 0, and have no pre-roll.
  bool regroups = false;

  // Its one operator gives a frame for each, by launches that have the result's rows and need no
  // other rows of each other's results.
  bool has_independent_rows = false;
  // If set, it is handed such an operator of the filter before, and runs that within its own.
  std::function<void(std::unique_ptr<Operator>)> fuse;

  // On the host, at the start of the chain: changes a batch before it is uploaded, as in HostWork.
  std::function<void(std::byte* frames, int64_t position, int64_t count)> condition;
  // At its end: makes a sink that takes the operators' results, and writes `output` to `results`.
  std::function<std::shared_ptr<Sink>(Sink& results)> interpret;
  // The conditioning changes every sample, so frames on the device cannot go without it.
  bool needs_host_input = false;
  // For a filter that takes nothing: how many steps to run, and what the conditioning makes of
  // each.
  int64_t steps = 0;
  std::string title;  // in place of an input's name
  std::optional<StreamFormat> made_input;

  // How the results are written.
  std::vector<int64_t> axes;     // of a result whose rows stand for several
  std::vector<double> bands;     // in hertz, if the first of those axes is for them
  std::optional<int64_t> count;  // of the results, where that is certain
  std::optional<TableLayout> table;
  bool is_single = false;  // one result by its nature, so it has no axis for time
  // If set, PNG and video show the RGB pictures that this sink draws, and not the values as grey.
  std::function<std::unique_ptr<Sink>(std::unique_ptr<Sink> pictures)> draw;
  Time patience{};  // at a constant rate, show pictures up to this late rather than drop one
  // Set if the output's rate rests on the opening alone. It is called after the last picture.
  std::function<Rational()> final_rate;

  // For a screen that it cannot keep up with: goes on in a faster way, in this run and later ones,
  // and gives the flags for that. None if it has no such way. Any thread may call it.
  std::function<std::optional<std::string>()> speed_up;

  // If set, a running stream may give some options new values, which hold from input frame `first`
  // of the sequence on. It throws UsageError, and changes nothing, if they will not do.
  std::function<void(const Settings& settings, int64_t first)> adjust;

  std::any exhibit;                 // for the live page, if that has a panel for this filter
  std::function<Summary()> finish;  // after the run
};

// Passes over a filter's input, through the filters before it, ahead of the run proper. A pipe is
// seen for its first second only, and frames that a program has yet to push not at all.
class Passes {
 public:
  // Both are false if there was nothing to see.
  virtual bool over_opening(Operator& op, const std::function<bool()>& is_enough) = 0;
  // A picture at each of so many places, whatever the range. It is the chain's input as it is, if
  // the filters before are of video and keep its size.
  virtual bool over_samples(Operator& op, int places) = 0;
  // These two only if the input can be read twice.
  virtual void over_all(Operator& op) = 0;
  // The range that was asked for, as the samples are seen, until `is_enough`.
  virtual void over_range(Operator& op, const std::function<bool()>& is_enough) = 0;

 protected:
  ~Passes() = default;
};

class Filter {
 public:
  // Another filter, which this one's options put before it.
  struct Precursor {
    std::string name;
    Settings settings;
    std::string topic;  // of its line in a recipe's report, if it has one
  };

  // What must be known before the input is opened.
  struct Needs {
    int channels = 0;            // of sound
    std::string channels_owner;  // for messages: the array that has so many microphones
    bool tracks = false;         // it writes the input's sound itself
    bool is_endless = false;
    bool keeps_pixel_format = false;  // of its results, whatever plays best from the output
    std::vector<Precursor> precursors;
    std::string reporting_flag;  // one with which it interprets its results, and so ends a chain
  };

  virtual ~Filter() = default;

  virtual void declare(OptionTable& /*options*/) {}
  // Once, with the options set: checks that they go together. The environment outlives the filter.
  virtual Needs open(const OptionTable& /*options*/, Environment& /*environment*/) { return {}; }
  // It may be called many times, and makes new operators. Throws Error to refuse the input.
  virtual Plan plan(const FilterInput& input) = 0;
  // Whether analyse() has something to learn. Until it has, plan() makes its best guess.
  virtual bool needs_analysis() const { return false; }
  virtual void analyse(const FilterInput& /*input*/, Passes& /*passes*/) {}
};

// A filter that reports on each of several inputs in turn, and goes on after one that fails. Inputs
// that are scanned at once each have a filter of their own, on a thread of its own.
class Scanner : public Filter {
 public:
  enum class Coverage { whole, damaged, interrupted, failed };

  // Before open(): its findings go with those of `first`, which is open and alone is finished.
  virtual void join(Scanner& first) = 0;
  // Of an input, as its own files are called.
  virtual std::string label(size_t index) const = 0;
  virtual void begin_input(size_t index) = 0;
  // It is a camera that has dropped or cannot be reached, and that may be planned again.
  virtual void lose_input(const std::string& cause) = 0;
  // Whether an error came from an output, and not from the input.
  virtual bool has_failed_to_write() const = 0;
  virtual void end_input(Coverage coverage, const std::string& error) = 0;
  virtual Summary finish() = 0;
};

struct FilterDescriptor {
  std::string_view name;
  std::string_view help;
  Media takes = Media::video;
  Media gives = Media::video;
  std::unique_ptr<Filter> (*make)() = nullptr;
  std::string_view examples;  // the end of its --help
  std::string_view preroll;   // in words; empty if it reads no frame but the one in hand
  bool writes_video = false;  // beside its findings, so it takes the flags for encoding
  bool scans = false;         // it is a Scanner
  // It only stands for its precursors. Its job first reports what they find, and may be a batch.
  bool is_recipe = false;
  std::string_view takes_options_of;  // a precursor, whose options are passed on to it
  bool masks = false;                 // it leaves out a format's gaps, so its input marks them
  bool takes_statistics = false;
  bool gives_table = false;  // its plans have one, so it ends a chain
  bool reports = false;      // it may have findings beside its results
};

template <class Made>
std::unique_ptr<Filter> make_filter() {
  return std::make_unique<Made>();
}

}  // namespace headrace
