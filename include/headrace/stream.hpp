#pragma once

// Headrace's jobs in a C++ program. docs/cpp.md is the guide.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <utility>
#include <variant>
#include <vector>

namespace headrace::v2 {

// The text names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

// The request is wrong, as with an unknown option or frames of another shape.
class UsageError : public Error {
 public:
  using Error::Error;
};

std::string version();
// What `headrace filters --json` prints.
std::string describe_filters();

struct Device {
  std::string backend;  // cuda, opencl or cpu
  int index = 0;
  std::string name;
  bool is_gpu = false;
};

std::vector<Device> devices();

enum class Type { u8, i8, u16, i16, u32, i32, f32, f64 };

// Other types do not compile.
template <class Sample>
constexpr Type type_of() {
  using All = std::variant<uint8_t, int8_t, uint16_t, int16_t, uint32_t, int32_t, float, double>;
  return static_cast<Type>(All(std::in_place_type<std::remove_const_t<Sample>>).index());
}

struct Shape {
  int rows = 0;
  int columns = 0;

  bool operator==(const Shape&) const = default;
};

enum class FieldOrder : int32_t { progressive, top_first, bottom_first };
enum class Range : int32_t { unspecified, limited, full };
enum class Siting : int32_t { unspecified, left, centre, top_left, top, bottom_left, bottom };

// What is known of a picture of video besides its samples.
struct Properties {
  FieldOrder field_order = FieldOrder::progressive;
  // A pixel's width to its height; 0 to 1 is unknown.
  int32_t aspect_width = 0;
  int32_t aspect_height = 1;
  Range range = Range::unspecified;
  Siting siting = Siting::unspecified;  // of chroma
  // ITU-T H.273 code points, as FFmpeg has them: 1 is BT.709, and 2 is unspecified.
  int32_t primaries = 2;
  int32_t transfer = 2;
  int32_t matrix = 2;

  bool operator==(const Properties&) const = default;
};

// What each frame is. With no planes, frames only count the steps of a job that needs no input.
struct Format {
  // A frame of sound is one instant: a row with a column for each channel.
  static Format sound(int channels, double rate) {
    return {Type::f32, {{1, channels}}, rate, true};
  }

  Type type = Type::u8;
  std::vector<Shape> planes{};  // several are video: Y, U, V or G, B, R; then perhaps alpha
  double rate = 0;              // frames a second; 0 is 25 for pictures
  bool is_sound = false;
  bool is_rgb = false;
  int bit_depth = 0;        // of video in u16, if it uses only the low bits
  Properties properties{};  // of pictures that bring none of their own
};

// One plane of some frames. Strides are in bytes, and of any sign.
struct Plane {
  void* data = nullptr;
  Shape shape{};
  int64_t frame_stride = 0;
  int64_t row_stride = 0;
  int64_t column_stride = 0;
};

struct Frames;
class Job;

// Not for programs to name.
namespace detail {
struct Request;
const Request& request_of(const Job& job);
void* address(const Frames& frames, Type sample, int64_t frame, int row, int column, int plane);
}  // namespace detail

// Frames in memory that this does not own.
struct Frames {
  // Whole frames one after another, each its planes one after another, with no gaps.
  static Frames packed(const Format& format, Type type, const void* data, size_t bytes);
  template <class Samples>
  static Frames packed(const Format& format, Samples& samples) {
    const std::span all(samples);
    return packed(format, type_of<typename decltype(all)::element_type>(), all.data(),
                  all.size_bytes());
  }

  // Up to `most` of them, from `first` on.
  Frames part(int64_t first, int64_t most) const;
  // In host memory. It checks the type and the indices.
  template <class Sample>
  Sample& at(int64_t frame, int row, int column, int plane = 0) const {
    return *static_cast<Sample*>(
        detail::address(*this, type_of<Sample>(), frame, row, column, plane));
  }

  int64_t count = 0;
  Type type = Type::u8;
  std::vector<Plane> planes{};
  double* times = nullptr;  // when each picture starts, in seconds; may be null
  // They are in CUDA memory, and ready once the work now in `cuda_stream` is done.
  bool is_on_gpu = false;
  void* cuda_stream = nullptr;
  // If set, it keeps them as they are, and a stream on the CPU may hold it and copy nothing.
  std::shared_ptr<const void> keeper{};
  // One for each picture; may be null. Only their field order may differ from the format's.
  Properties* properties = nullptr;
};

// The command's flags without their dashes, and their values as text. A switch takes "true".
using Options = std::vector<std::pair<std::string, std::string>>;

struct Outcome {
  std::string findings;  // what the command prints with --json
  std::vector<std::string> warnings;
  bool is_damaged = false;   // some input was damaged or skipped, as the warnings say
  bool was_stopped = false;  // what was done is kept, from a file as NAME.partial.EXT
};

// One of the command's filters, such as "deinterlace" or "beam steer", or a chain of them, with
// options. They are checked when it is run. A copy is independent.
class Job {
 public:
  explicit Job(const std::string& name, const Options& options = {});

  // Appends the filters of `next` to the chain.
  Job& then(const Job& next);

  // These set an option of the last filter, or of the whole job. Set one again where the flag may
  // be repeated; otherwise the last value counts. `name` is for an option of NAME=VALUE.
  Job& set(const std::string& option, const std::string& value);
  Job& set_number(const std::string& option, double value, const std::string& name = "");
  Job& set_numbers(const std::string& option, const std::vector<double>& values);
  // These three copy what the option would read from a file.
  Job& set_text(const std::string& option, const std::string& text);
  Job& set_table(const std::string& option, Type type, const void* values,
                 const std::vector<int64_t>& shape, const std::string& name = "");
  Job& set_matrix(const std::string& option, int64_t width, std::span<const int32_t> row_starts,
                  std::span<const int32_t> columns, std::span<const double> values);

  // As the command does with these names: any inputs, then any output.
  Outcome run(const std::vector<std::string>& files, const std::stop_token& stop = {}) const;

 private:
  friend const detail::Request& detail::request_of(const Job& job);

  std::shared_ptr<detail::Request> request_;
};

class Operator;
// Between steps, frames stay on the device.
using Step = std::variant<Job, std::shared_ptr<Operator>>;

enum class Wait {
  for_all,     // all the results that the frames so far allow
  overlapping  // not the latest, so that a GPU works on while the caller does
};

// Frames are pushed through the steps, and results pulled out. Pushing never waits for a pull.
// Calls from several threads take turns. After an Error that is no UsageError, all calls fail.
class Stream {
 public:
  // With `whole_input`, jobs choose as they do for a file and not a pipe. It is not pushed.
  Stream(const Format& input, const std::vector<Step>& steps, const Options& placement = {},
         const Frames* whole_input = nullptr);
  Stream(Stream&& other) noexcept;
  Stream& operator=(Stream&& other) noexcept;
  ~Stream();

  // Its properties are those of the latest picture that was pulled, if any.
  Format output() const;
  // Of a result's first plane, slowest first. Its rows may stand for several.
  std::vector<int64_t> output_axes() const;
  Device device() const;
  // How many frames it moves at a time.
  int64_t batch() const;

  // A pinned buffer for a batch. Pushing it, or its first part, copies nothing and gives it back.
  Frames borrow();
  // On return their memory is the caller's again, unless they have a keeper.
  void push(const Frames& frames);
  // Makes the last results available, and takes back what is borrowed. A push starts afresh.
  void finish();

  // Gives a filter's options the values in `changes`, a job of that filter alone. They hold from
  // the next frame that is pushed. `occurrence` picks among several of that name, from 0.
  void adjust(const Job& changes, int occurrence = 0);
  // Turns the one beam of "beam steer" to these degrees.
  void steer(double azimuth, double elevation = 0);

  int64_t available(Wait wait = Wait::for_all);
  // Some of those, or none, in host memory where they lie. They stay until the next pull.
  Frames pull(Wait wait = Wait::for_all);
  // Copies as many of those as fit, and says how many.
  int64_t pull(const Frames& into, Wait wait = Wait::for_all);

  // These two give what is new since they were last called. Findings are lines of JSON.
  std::string take_findings(Wait wait = Wait::for_all);
  std::vector<std::string> take_warnings();

 private:
  class Running;
  template <class Work>
  auto in_turn(const Work& work) const;

  std::unique_ptr<Running> running_;
};

struct Probe {
  Format format;
  std::optional<int64_t> frames;  // may be an estimate
};

// What run() would read from this file.
Probe probe(const std::string& file);

// Fills some of the buffer, and says how many frames it wrote: none at the end.
struct Reader {
  Format format;
  std::function<int64_t(const Frames& buffer)> read;
};
// The results stay in place for the length of the call.
using Writer = std::function<void(const Frames& results)>;

// A file's name, or a function that is called on a thread of its own.
using Source = std::variant<std::string, Reader>;
using Sink = std::variant<std::string, Writer>;

// Runs a source through the steps to a sink. Reading, copying, computing and writing overlap.
Outcome run(const Source& source, const std::vector<Step>& steps, const Sink& sink,
            const Options& placement = {}, const std::stop_token& stop = {});

}  // namespace headrace::v2

// The library's own code has other things of these names.
#ifndef HEADRACE_IMPLEMENTATION
namespace headrace {
using namespace v2;
}
#endif
