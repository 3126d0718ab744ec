#include <mutex>

#include "api/frames.h"
#include "api/job.h"
#include "api/program.h"
#include "api/steps.h"

namespace headrace::v1 {
namespace {

// What the choice of a device needs to know of frames that will be pushed.
class Pushed final : public headrace::Source {
 public:
  Pushed(const StreamFormat& format, std::optional<int64_t> length)
      : format_(format), length_(length) {}

  const StreamFormat& format() const override { return format_; }
  ReadResult read(const ReadRequest& /*request*/) override { return {}; }
  std::optional<int64_t> expected_frames() const override { return length_; }

 private:
  const StreamFormat& format_;
  std::optional<int64_t> length_;
};

jobs::JobOptions options_for(const Options& placement, const Frames* whole_input) {
  jobs::JobOptions options = cli::parse_placement(placement, nullptr);
  if (options.buffering.readers == 0) options.buffering.readers = 2;
  if (whole_input != nullptr && whole_input->is_on_gpu && !options.device.backend)
    options.device.backend = Backend::cuda;
  return options;
}

Feed::Wait feed_wait(Wait wait) {
  return wait == Wait::for_all ? Feed::Wait::for_all : Feed::Wait::overlapping;
}

}  // namespace

class Stream::Running {
 public:
  Running(const Format& format, const std::vector<Step>& steps, const Options& placement,
          const Frames* whole_input)
      : input_(stream_format_of(format)),
        options_(options_for(placement, whole_input)),
        job_(program, options_, {}, {}) {
    jobs::Situation situation{job_, input_};
    if (whole_input != nullptr) {
      require_frames_of(input_, *whole_input);
      situation.length = whole_input->count;
      situation.rehearse = [&](auto&&... arguments) { rehearse(*whole_input, arguments...); };
    }
    // No file is read but small ones that options name, so any fault is in the request.
    plan = as_usage([&] { return plan_steps(steps, situation); });
    device = &job_.open_device(Pushed(input_, situation.length), plan.workload);
    // The caller is waiting, and no reader needs its core.
    device->spin_for(std::chrono::microseconds(500));
    feed.emplace(*device, plan.in_order(), plan.made_input.value_or(input_), options_.buffering,
                 options_.device.threads, plan.host_work);
  }

  Frames borrow() {
    if (input_.planes.empty()) refuse("this stream takes no frames, only their count");
    if (!feed->can_borrow())
      refuse("{} batches are borrowed already; push one, or raise --readers",
             options_.buffering.readers);
    return public_frames_of(feed->borrow(), input_);
  }

  void push(const Frames& frames) {
    require_frames_of(input_, frames);
    if (frames.is_on_gpu && plan.needs_host_input)
      refuse("a calibration is applied on the host; on the GPU, multiply the sound by it first");
    const std::vector<Time> times = times_of(frames, latest_time_);
    FrameView view = view_of(frames, *device);
    feed->check_borrowed(view);
    if (frames.count > 0 && has_times_.value_or(!times.empty()) == times.empty())
      refuse("give times with all the frames of a sequence, or with none");
    if (plan.made_input) view.is_on_device = false;
    changing([&] { feed->push(view, times); });
    if (frames.count > 0) has_times_ = !times.empty();
    if (!times.empty()) latest_time_ = times.back();
  }

  void finish() {
    changing([&] { feed->finish(); });
    has_times_.reset();
    latest_time_.reset();
  }

  int64_t available(Wait wait) {
    return changing([&] { return feed->available(feed_wait(wait)); });
  }

  Frames pull(Wait wait) {
    const StreamFormat& format = feed->output_format();
    changing([&] { feed->release(); });
    const int64_t count = available(wait);
    if (count == 0) return public_frames_of({}, format);
    const auto [view, info] = changing([&] { return feed->pull(count, false); });
    return timed_frames_of(view, format, info, pulled_times_);
  }

  int64_t pull(const Frames& into, Wait wait) {
    require_frames_of(feed->output_format(), into);
    const int64_t count = std::min(into.count, available(wait));
    if (count == 0) return 0;
    // Host room goes whole, so that its pages can be made ahead.
    const FrameView view = view_of(into.is_on_gpu ? into.part(0, count) : into, *device);
    const bool has_times =
        into.times != nullptr && feed->output_format().kind == FrameKind::picture;
    std::vector<Time> times(has_times ? count : 0);
    changing([&] { feed->pull_into(view, count, times); });
    std::ranges::transform(times, into.times, seconds);
    return count;
  }

  std::mutex mutex;
  std::optional<std::string> failure;
  Program program;

 private:
  StreamFormat input_;
  jobs::JobOptions options_;
  jobs::Job job_;
  std::optional<bool> has_times_;
  std::optional<Time> latest_time_;
  std::vector<double> pulled_times_;

  // Work that stops half-way leaves the stream in no known state.
  template <class Work>
  std::invoke_result_t<Work> changing(const Work& work) {
    try {
      return guarded(work);
    } catch (const std::exception& error) {
      failure = error.what();
      // The caller's memory may be freed next.
      device->quiesce();
      // A UsageError would say that nothing has changed.
      if (dynamic_cast<const UsageError*>(&error) != nullptr) throw Error(*failure);
      throw;
    }
  }

  void rehearse(const Frames& frames, headrace::Operator& op, const jobs::Workload& workload,
                const std::function<bool()>& is_enough) {
    guarded([&] {
      headrace::Device& chosen = job_.open_device(Pushed(input_, frames.count), workload);
      Feed trial(chosen, std::array{&op}, input_, {.batch_frames = 1, .depth = 2, .readers = 1},
                 options_.device.threads);
      const FrameView view = view_of(frames, chosen);
      for (int64_t i = 0; i < view.count && !is_enough(); ++i) {
        trial.push(view.part(i, 1));
        while (trial.available(Feed::Wait::overlapping) > 0) trial.pull(1, view.is_on_device);
      }
      trial.finish();
    });
  }

 public:
  // After the job, whose device they use.
  headrace::Device* device = nullptr;
  jobs::Plan plan;
  std::optional<Feed> feed;
};

template <class Work>
auto Stream::in_turn(const Work& work) const {
  if (!running_) refuse("the stream has been moved from");
  const std::lock_guard lock(running_->mutex);
  if (running_->failure) throw Error("the stream has failed: " + *running_->failure);
  return guarded([&] { return work(*running_); });
}

Stream::Stream(const Format& input, const std::vector<Step>& steps, const Options& placement,
               const Frames* whole_input)
    : running_(guarded(
          [&] { return std::make_unique<Running>(input, steps, placement, whole_input); })) {}

Stream::Stream(Stream&& other) noexcept = default;
Stream& Stream::operator=(Stream&& other) noexcept = default;
Stream::~Stream() = default;

Format Stream::output() const {
  return in_turn([](Running& running) { return public_format_of(running.feed->output_format()); });
}

std::vector<int64_t> Stream::output_axes() const {
  return in_turn([](Running& running) -> std::vector<int64_t> {
    const StreamFormat& format = running.feed->output_format();
    if (format.planes.empty()) return {};
    if (!running.plan.axes.empty()) return running.plan.axes;
    const auto [columns, rows] = format.planes.front();
    if (format.kind == FrameKind::sample) return {columns};
    return {rows, columns};
  });
}

Device Stream::device() const {
  return in_turn([](Running& running) { return public_device_of(running.device->info()); });
}

int64_t Stream::batch() const {
  return in_turn([](Running& running) { return running.feed->batch_frames(); });
}

Frames Stream::borrow() {
  return in_turn([](Running& running) { return running.borrow(); });
}

void Stream::push(const Frames& frames) {
  in_turn([&](Running& running) { running.push(frames); });
}

void Stream::finish() {
  in_turn([](Running& running) { running.finish(); });
}

int64_t Stream::available(Wait wait) {
  return in_turn([&](Running& running) { return running.available(wait); });
}

Frames Stream::pull(Wait wait) {
  return in_turn([&](Running& running) { return running.pull(wait); });
}

int64_t Stream::pull(const Frames& into, Wait wait) {
  return in_turn([&](Running& running) { return running.pull(into, wait); });
}

std::string Stream::take_findings(Wait wait) {
  return in_turn([&](Running& running) {
    running.available(wait);
    return running.program.take_findings();
  });
}

std::vector<std::string> Stream::take_warnings() {
  return in_turn([](Running& running) { return running.program.take_warnings(); });
}

}  // namespace headrace::v1
