#include <atomic>
#include <bit>
#include <memory>
#include <mutex>
#include <unordered_map>

#include "api/boundary.h"
#include "base/text.h"
#include "headrace/headrace.h"

namespace headrace::v2 {
namespace {

// Between the C header's structs and the C++ ones. Mistakes throw UsageError.

template <class Value>
Value* required(Value* pointer, const char* name) {
  if (pointer == nullptr) refuse("the argument '{}' is null", name);
  return pointer;
}

template <class Item>
std::span<const Item> planes_in(const Item* planes, int32_t count) {
  if (count < 0 || count > HEADRACE_MOST_PLANES)
    refuse("a frame has from 0 to {} planes, not {}", HEADRACE_MOST_PLANES, count);
  return {planes, static_cast<size_t>(count)};
}

Format from_c(const headrace_format& format) {
  Format result{static_cast<Type>(format.type),
                {},
                format.rate,
                format.is_sound != 0,
                format.is_rgb != 0,
                format.bit_depth};
  for (const headrace_shape shape : planes_in(format.planes, format.plane_count))
    result.planes.push_back({shape.rows, shape.columns});
  return result;
}

headrace_format to_c(const Format& format) {
  headrace_format result{static_cast<int32_t>(format.type),
                         0,
                         {},
                         format.rate,
                         format.is_sound ? 1 : 0,
                         format.is_rgb ? 1 : 0,
                         format.bit_depth};
  for (const Shape shape : format.planes)
    result.planes[result.plane_count++] = {shape.rows, shape.columns};
  return result;
}

Frames from_c(const headrace_frames& frames) {
  Frames result{frames.count, static_cast<Type>(frames.type), {},
                frames.times, frames.is_on_gpu != 0,          frames.cuda_stream};
  for (const auto& [data, shape, frame, row, column] : planes_in(frames.planes, frames.plane_count))
    result.planes.push_back({data, {shape.rows, shape.columns}, frame, row, column});
  return result;
}

headrace_frames to_c(const Frames& frames) {
  headrace_frames result{frames.count, static_cast<int32_t>(frames.type), 0, {}, frames.times};
  for (const auto& [data, shape, frame, row, column] : frames.planes)
    result.planes[result.plane_count++] = {data, {shape.rows, shape.columns}, frame, row, column};
  return result;
}

Wait wait_from_c(int32_t wait) {
  if (wait != HEADRACE_WAIT_FOR_ALL && wait != HEADRACE_WAIT_OVERLAPPING)
    refuse("{} is not a way to wait", wait);
  return wait == HEADRACE_WAIT_FOR_ALL ? Wait::for_all : Wait::overlapping;
}

// Up to the first null.
std::vector<std::string> words_from_c(const char* const* words) {
  std::vector<std::string> result;
  for (; words != nullptr && *words != nullptr; ++words) result.emplace_back(*words);
  return result;
}

class BadHandle : public UsageError {
 public:
  using UsageError::UsageError;
};

// No two handles are ever alike, whatever their kinds.
std::atomic<uintptr_t> next_handle = 0x4852'0001;

// A handle is a number and never an address, so a stale or stray one is found out. An object that
// is closed lasts until the calls in progress on it return.
template <class Handle, class Object>
class Handles {
 public:
  explicit Handles(const char* kind) : kind_(kind) {}

  Handle* add(std::shared_ptr<Object> object) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    auto* handle = reinterpret_cast<Handle*>(next_handle++);
    const std::lock_guard lock(mutex_);
    objects_.emplace(handle, std::move(object));
    return handle;
  }

  std::shared_ptr<Object> find(const Handle* handle) {
    const std::lock_guard lock(mutex_);
    return entry(handle)->second;
  }

  std::shared_ptr<Object> remove(const Handle* handle) {
    const std::lock_guard lock(mutex_);
    return std::move(objects_.extract(entry(handle)).mapped());
  }

 private:
  auto entry(const Handle* handle) {
    const auto found = objects_.find(handle);
    if (found != objects_.end()) return found;
    throw BadHandle(handle == nullptr
                        ? fmt::format("the {}'s handle is null", kind_)
                        : fmt::format("the {0} is closed, or the handle is not a {0}'s", kind_));
  }

  const char* kind_;
  std::mutex mutex_;
  std::unordered_map<const Handle*, std::shared_ptr<Object>> objects_;
};

struct OpenJob {
  explicit OpenJob(const char* name) : job(name) {}

  std::mutex mutex;
  Job job;
  std::stop_source stop;
  Outcome latest;
};

// Never destroyed: at exit, a GPU's driver may have gone before the streams that were left open.
auto& open_jobs() {
  static auto* const all = new Handles<headrace_job, OpenJob>("job");
  return *all;
}

auto& open_streams() {
  static auto* const all = new Handles<headrace_stream, Stream>("stream");
  return *all;
}

thread_local std::string last_error;
thread_local std::string given_text;

// Inlined, GCC 16 looks up the thread's storage before it picks a handler, and loses the exception.
[[gnu::noinline]] headrace_status fail_with(headrace_status status, std::string_view text) {
  last_error = text;
  return status;
}

template <class Work>
headrace_status status_of(const Work& work) noexcept {
  try {
    work();
    return HEADRACE_OK;
  } catch (const BadHandle& error) {
    return fail_with(HEADRACE_BAD_HANDLE, error.what());
  } catch (const UsageError& error) {
    return fail_with(HEADRACE_WRONG_USAGE, error.what());
  } catch (const std::exception&) {
    return fail_with(HEADRACE_FAILED, failure_text());
  }
}

template <class Work>
auto locking(const headrace_job* handle, const Work& work) {
  const std::shared_ptr<OpenJob> open = open_jobs().find(handle);
  const std::lock_guard lock(open->mutex);
  return work(*open);
}

template <class Work>
headrace_status with_job(const headrace_job* handle, const Work& work) {
  return status_of([&] { locking(handle, work); });
}

template <class Work>
headrace_status with_stream(const headrace_stream* handle, const Work& work) {
  return status_of([&] { work(*open_streams().find(handle)); });
}

// The answer's place is checked first, so that no answer is made and then lost.
template <class Answer, class Work>
headrace_status ask_stream(const headrace_stream* handle, Answer* answer, const Work& work) {
  return with_stream(handle, [&](Stream& stream) {
    if (answer == nullptr) refuse("the last argument is null");
    *answer = work(stream);
  });
}

const char* keep_text(std::string text) { return (given_text = std::move(text)).c_str(); }

const char* keep_lines(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return keep_text(std::move(text));
}

Outcome run_job(const headrace_job* handle, const char* const* files) {
  const std::shared_ptr<OpenJob> open = open_jobs().find(handle);
  std::unique_lock lock(open->mutex);
  const Job job = open->job;
  const std::stop_token stop = open->stop.get_token();
  open->latest = {};
  lock.unlock();
  Outcome outcome = job.run(words_from_c(files), stop);
  lock.lock();
  if (open->stop.stop_requested()) open->stop = {};
  return open->latest = std::move(outcome);
}

Options placement_from_c(const char* const* placement) {
  const std::vector<std::string> words = words_from_c(placement);
  if (words.size() % 2 != 0) refuse("the option '{}' has no value", words.back());
  Options options;
  for (size_t i = 0; i < words.size(); i += 2) options.emplace_back(words[i], words[i + 1]);
  return options;
}

}  // namespace

extern "C" {

int32_t headrace_api_version() { return HEADRACE_API_VERSION; }

const char* headrace_version() { return HEADRACE_VERSION; }

const char* headrace_filters() { return keep_text(describe_filters()); }

const char* headrace_last_error() { return last_error.c_str(); }

headrace_status headrace_pack(const headrace_format* format, int32_t type, const void* data,
                              size_t bytes, headrace_frames* frames) {
  return status_of([&] {
    *required(frames, "frames") = to_c(
        Frames::packed(from_c(*required(format, "format")), static_cast<Type>(type), data, bytes));
  });
}

headrace_status headrace_job_open(const char* name, headrace_job** job) {
  return status_of([&] {
    *required(job, "job") = nullptr;
    *job = open_jobs().add(std::make_shared<OpenJob>(required(name, "name")));
  });
}

headrace_status headrace_job_close(headrace_job* job) {
  return status_of([&] { open_jobs().remove(job); });
}

headrace_status headrace_job_set(headrace_job* job, const char* option, const char* value) {
  return with_job(job, [&](OpenJob& open) {
    open.job.set(required(option, "option"), required(value, "value"));
  });
}

headrace_status headrace_job_then(headrace_job* job, headrace_job* next) {
  return status_of([&] {
    const Job more = locking(next, [](OpenJob& open) { return open.job; });
    locking(job, [&](OpenJob& open) { open.job.then(more); });
  });
}

headrace_status headrace_job_set_number(headrace_job* job, const char* option, const char* name,
                                        double value) {
  return with_job(job, [&](OpenJob& open) {
    open.job.set_number(required(option, "option"), value, name != nullptr ? name : "");
  });
}

headrace_status headrace_job_set_numbers(headrace_job* job, const char* option,
                                         const double* values, int32_t count) {
  return with_job(job, [&](OpenJob& open) {
    open.job.set_numbers(required(option, "option"),
                         {required(values, "values"), values + std::max(count, 0)});
  });
}

headrace_status headrace_job_set_text(headrace_job* job, const char* option, const char* text) {
  return with_job(job, [&](OpenJob& open) {
    open.job.set_text(required(option, "option"), required(text, "text"));
  });
}

headrace_status headrace_job_set_table(headrace_job* job, const char* option, const char* name,
                                       int32_t type, const void* values, const int64_t* shape,
                                       int32_t axis_count) {
  return with_job(job, [&](OpenJob& open) {
    if (axis_count < 1 || axis_count > HEADRACE_MOST_AXES)
      refuse("a table has from 1 to {} axes, not {}", HEADRACE_MOST_AXES, axis_count);
    required(shape, "shape");
    open.job.set_table(required(option, "option"), static_cast<Type>(type), values,
                       {shape, shape + axis_count}, name != nullptr ? name : "");
  });
}

headrace_status headrace_job_set_matrix(headrace_job* job, const char* option, int32_t rows,
                                        int32_t width, const int32_t* row_starts,
                                        const int32_t* columns, const double* values) {
  return with_job(job, [&](OpenJob& open) {
    if (rows < 1) refuse("the matrix has {} rows", rows);
    const auto entries = static_cast<size_t>(std::max(required(row_starts, "row_starts")[rows], 0));
    open.job.set_matrix(required(option, "option"), width, {row_starts, size_t{1} + rows},
                        {required(columns, "columns"), entries},
                        {required(values, "values"), entries});
  });
}

headrace_status headrace_job_run(headrace_job* job, const char* const* files) {
  Outcome outcome;
  const headrace_status status = status_of([&] { outcome = run_job(job, files); });
  return outcome.was_stopped  ? HEADRACE_STOPPED
         : outcome.is_damaged ? HEADRACE_DAMAGED_INPUT
                              : status;
}

headrace_status headrace_job_stop(headrace_job* job) {
  return with_job(job, [](OpenJob& open) { open.stop.request_stop(); });
}

headrace_status headrace_job_findings(headrace_job* job, const char** json) {
  return with_job(
      job, [&](OpenJob& open) { *required(json, "json") = keep_text(open.latest.findings); });
}

headrace_status headrace_job_warnings(headrace_job* job, const char** lines) {
  return with_job(
      job, [&](OpenJob& open) { *required(lines, "lines") = keep_lines(open.latest.warnings); });
}

headrace_status headrace_stream_open(const headrace_format* input, headrace_job* const* jobs,
                                     int32_t job_count, const char* const* placement,
                                     const headrace_frames* whole_input, headrace_stream** stream) {
  const headrace_properties none = HEADRACE_NO_PROPERTIES;
  return headrace_stream_open_video(input, &none, jobs, job_count, placement, whole_input, stream);
}

headrace_status headrace_stream_open_video(const headrace_format* input,
                                           const headrace_properties* properties,
                                           headrace_job* const* jobs, int32_t job_count,
                                           const char* const* placement,
                                           const headrace_frames* whole_input,
                                           headrace_stream** stream) {
  return status_of([&] {
    *required(stream, "stream") = nullptr;
    std::vector<Step> steps;
    for (const headrace_job* job : std::span(required(jobs, "jobs"), std::max(job_count, 0)))
      steps.emplace_back(locking(job, [](OpenJob& open) { return open.job; }));
    const Frames whole = whole_input != nullptr ? from_c(*whole_input) : Frames();
    Format format = from_c(*required(input, "input"));
    format.properties = std::bit_cast<Properties>(*required(properties, "properties"));
    *stream = open_streams().add(std::make_shared<Stream>(
        format, steps, placement_from_c(placement), whole_input != nullptr ? &whole : nullptr));
  });
}

headrace_status headrace_stream_close(headrace_stream* stream) {
  return status_of([&] { open_streams().remove(stream); });
}

headrace_status headrace_stream_describe(headrace_stream* stream, headrace_stream_info* info) {
  return ask_stream(stream, info, [](Stream& open) {
    headrace_stream_info all{.output = to_c(open.output()), .batch = open.batch()};
    for (const int64_t length : open.output_axes()) all.axes[all.axis_count++] = length;
    open.device().backend.copy(all.backend, sizeof all.backend - 1);
    return all;
  });
}

headrace_status headrace_stream_properties(headrace_stream* stream,
                                           headrace_properties* properties) {
  return ask_stream(stream, properties, [](Stream& open) {
    return std::bit_cast<headrace_properties>(open.output().properties);
  });
}

headrace_status headrace_stream_borrow(headrace_stream* stream, headrace_frames* buffer) {
  return ask_stream(stream, buffer, [](Stream& open) { return to_c(open.borrow()); });
}

headrace_status headrace_stream_push(headrace_stream* stream, const headrace_frames* frames) {
  return with_stream(stream, [&](Stream& open) { open.push(from_c(*required(frames, "frames"))); });
}

headrace_status headrace_stream_push_video(headrace_stream* stream, const headrace_frames* frames,
                                           const headrace_properties* properties) {
  return with_stream(stream, [&](Stream& open) {
    Frames pictures = from_c(*required(frames, "frames"));
    std::vector<Properties> each;
    for (const headrace_properties& one :
         std::span(required(properties, "properties"), std::max<int64_t>(pictures.count, 0)))
      each.push_back(std::bit_cast<Properties>(one));
    pictures.properties = each.data();
    open.push(pictures);
  });
}

headrace_status headrace_stream_finish(headrace_stream* stream) {
  return with_stream(stream, [](Stream& open) { open.finish(); });
}

headrace_status headrace_stream_adjust(headrace_stream* stream, headrace_job* changes,
                                       int32_t occurrence) {
  return with_stream(stream, [&](Stream& open) {
    open.adjust(locking(changes, [](OpenJob& given) { return given.job; }), occurrence);
  });
}

headrace_status headrace_stream_steer(headrace_stream* stream, double azimuth, double elevation) {
  return with_stream(stream, [&](Stream& open) { open.steer(azimuth, elevation); });
}

headrace_status headrace_stream_available(headrace_stream* stream, int32_t wait, int64_t* count) {
  return ask_stream(stream, count, [&](Stream& open) { return open.available(wait_from_c(wait)); });
}

headrace_status headrace_stream_pull(headrace_stream* stream, int32_t wait,
                                     headrace_frames* results) {
  return ask_stream(stream, results,
                    [&](Stream& open) { return to_c(open.pull(wait_from_c(wait))); });
}

headrace_status headrace_stream_pull_into(headrace_stream* stream, int32_t wait,
                                          const headrace_frames* buffer, int64_t* count) {
  return ask_stream(stream, count, [&](Stream& open) {
    return open.pull(from_c(*required(buffer, "buffer")), wait_from_c(wait));
  });
}

headrace_status headrace_stream_findings(headrace_stream* stream, int32_t wait, const char** json) {
  return ask_stream(stream, json,
                    [&](Stream& open) { return keep_text(open.take_findings(wait_from_c(wait))); });
}

headrace_status headrace_stream_warnings(headrace_stream* stream, const char** lines) {
  return ask_stream(stream, lines, [](Stream& open) { return keep_lines(open.take_warnings()); });
}

}  // extern "C"

}  // namespace headrace::v2
