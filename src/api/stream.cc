#include <mutex>
#include <numeric>

#include "api/frames.h"
#include "api/job.h"
#include "api/program.h"
#include "engine/feed.h"
#include "graph/job_files.h"
#include "graph/planner.h"

namespace headrace::v2 {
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

Feed::Wait feed_wait(Wait wait) {
  return wait == Wait::for_all ? Feed::Wait::for_all : Feed::Wait::overlapping;
}

}  // namespace

class Stream::Running final : private graph::Feeder {
 public:
  Running(const Format& format, const std::vector<Step>& steps, const Options& placement,
          const Frames* whole_input)
      : input_(stream_format_of(format)),
        properties_(format.properties),
        chain_(steps_of(steps), settings_of(placement), graph::Use::stream),
        options_(chain_.options()),
        job_(program, options_, {}, {}),
        files_(job_),
        whole_(whole_input) {
    if (options_.buffering.readers == 0) options_.buffering.readers = 2;
    if (whole_ != nullptr) require_frames_of(input_, *whole_);
    if (whole_ != nullptr && whole_->is_on_gpu && !options_.device.backend)
      options_.device.backend = Backend::cuda;
    input_.channels = options_.arrays.channels;
    files_.audience = Environment::Audience::stream;
    // No file is read but small ones that options name, so any fault is in the request.
    as_usage([&] { chain_.open(files_); });
    start();
    whole_ = nullptr;
  }

  const Plan& plan() const { return plans_.whole; }

  Format output() const {
    Format format = public_format_of(feed->output_format());
    if (!pulled_.properties.empty()) format.properties = pulled_.properties.back();
    return format;
  }

  Frames borrow() {
    forget_start();
    if (input_.planes.empty()) refuse("this stream takes no frames, only their count");
    if (!feed->can_borrow())
      refuse("{} batches are borrowed already; push one, or raise --readers",
             options_.buffering.readers);
    return public_frames_of(feed->borrow(), input_);
  }

  void push(const Frames& frames) {
    require_frames_of(input_, frames);
    if (frames.is_on_gpu && plan().needs_host_input)
      refuse("a calibration is applied on the host; on the GPU, multiply the sound by it first");
    if (frames.is_on_gpu && may_move_to_gpu()) move_to_gpu();
    const std::vector<Feed::Stamp> stamps = stamps_of(frames, properties_, latest_time_);
    const bool has_times = frames.times != nullptr;
    FrameView view = view_of(frames, *device);
    feed->check_borrowed(view);
    if (frames.count > 0 && has_times_.value_or(has_times) != has_times)
      refuse("give times with all the frames of a sequence, or with none");
    if (plan().made_input) view.is_on_device = false;
    changing([&] { feed->push(view, stamps); });
    if (frames.count > 0) has_times_ = has_times;
    if (frames.count > 0) forget_start();
    if (!stamps.empty()) latest_time_ = stamps.back().time;
  }

  void finish() {
    changing([&] { feed->finish(); });
    has_times_.reset();
    latest_time_.reset();
  }

  void adjust(const graph::Step& changes, int occurrence) {
    const size_t link = find_link(changes.descriptor->name, occurrence);
    const auto& adjust = plans_.filters[link].adjust;
    if (!adjust) refuse("{} has no option that can change while it runs", changes.descriptor->name);
    if (changes.settings.empty()) refuse("no option of {} is given", changes.descriptor->name);
    as_usage([&] { adjust(changes.settings, feed->position()); });
    if (is_fresh_) early_changes_.emplace_back(link, changes.settings);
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
    return pulled_.add_to(public_frames_of(view, format), format, info);
  }

  int64_t pull(const Frames& into, Wait wait) {
    require_frames_of(feed->output_format(), into);
    const int64_t count = std::min(into.count, available(wait));
    if (count == 0) return 0;
    // A host buffer goes whole, so that its pages can be made ahead.
    const FrameView view = view_of(into.is_on_gpu ? into.part(0, count) : into, *device);
    std::vector<FrameInfo> info;
    changing([&] { feed->pull_into(view, count, &info); });
    pulled_.add_to({}, feed->output_format(), info);
    if (into.times != nullptr) std::copy_n(pulled_.times.begin(), info.size(), into.times);
    if (into.properties != nullptr)
      std::copy_n(pulled_.properties.begin(), info.size(), into.properties);
    return count;
  }

  std::mutex mutex;
  std::optional<std::string> failure;
  Program program;

 private:
  StreamFormat input_;
  Properties properties_;
  graph::FilterChain chain_;
  graph::JobOptions& options_;
  graph::Job job_;
  graph::JobFiles files_;
  const Frames* whole_;                    // until the chain is planned
  std::unique_ptr<headrace::Device> gpu_;  // in place of the job's device
  graph::ChainPlan plans_;
  // Until it has lent or taken frames, it can be planned anew, with these changes to its links.
  bool is_fresh_ = true;
  std::vector<std::pair<size_t, Settings>> early_changes_;
  std::optional<bool> has_times_;
  std::optional<Time> latest_time_;
  PictureNotes pulled_;

  void start() {
    FilterInput input{{.can_read_twice = whole_ != nullptr}, input_, job_.io().notices};
    if (input_.kind == FrameKind::sample) {
      input.length = expected_frames();
      input.channels.resize(input_.planes.front().columns);
      std::iota(input.channels.begin(), input.channels.end(), 0);
    } else if (whole_ != nullptr && !input_.planes.empty()) {
      input.length = whole_->count / input_.channels;
    }
    plans_ = as_usage([&] { return graph::plan_chain(chain_, input, std::nullopt, *this); });
    // The caller is waiting, and no reader needs its core.
    device->spin_for(std::chrono::microseconds(500));
    feed.emplace(*device, plans_.operators(), plan().made_input.value_or(input_),
                 options_.buffering, options_.device.threads,
                 HostWork{plan().condition, plan().interpret});
  }

  // Light work on live sound gets the CPU, before it is known where the sound lies.
  bool may_move_to_gpu() const { return is_fresh_ && !gpu_ && job_.has_preferred_cpu(); }

  void move_to_gpu() {
    gpu_ = headrace::open_device({.backend = Backend::cuda}).device;
    changing([&] {
      feed.reset();
      start();
      for (const auto& [link, settings] : early_changes_) plans_.filters[link].adjust(settings, 0);
    });
  }

  void forget_start() {
    is_fresh_ = false;
    early_changes_.clear();
  }

  size_t find_link(std::string_view name, int occurrence) const {
    int seen = 0;
    for (size_t i = 0; i < chain_.links().size(); ++i) {
      if (chain_.links()[i].descriptor->name == name && seen++ == occurrence) return i;
    }
    if (seen == 0) refuse("the stream has no {}; it has {}", name, chain_.name());
    refuse("the stream has {} {}, counted from 0, and no occurrence {}", seen, name, occurrence);
  }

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

  std::optional<int64_t> expected_frames() const override {
    return whole_ != nullptr ? std::optional(whole_->count) : std::nullopt;
  }
  bool is_stopped() const override { return false; }

  // These two guard their own errors, which are no faults of the request.
  void open_device(const Workload& workload) override {
    device = gpu_ ? gpu_.get() : guarded([&] {
      job_.start_device(Pushed(input_, expected_frames()), workload);
      return job_.device();
    });
  }

  bool look(const std::vector<headrace::Operator*>& operators, const Look& look) override {
    if (whole_ == nullptr) return false;
    guarded([&] {
      Feed trial(*device, operators, input_, {.batch_frames = 1, .depth = 2, .readers = 1},
                 options_.device.threads);
      const FrameView view = view_of(*whole_, *device);
      const auto feed_range = [&](int64_t first, int64_t end) {
        for (int64_t i = first;
             i < std::min(end, view.count) && !(look.is_enough && look.is_enough()); ++i) {
          trial.push(view.part(i, 1), stamps_of(whole_->part(i, 1), properties_, std::nullopt));
          while (trial.available(Feed::Wait::overlapping) > 0) trial.pull(1, view.is_on_device);
        }
        trial.finish();
      };
      if (!look.samples) {
        return feed_range(
            frames_before(look.range.start, input_.rate),
            look.range.has_end() ? frames_before(look.range.end, input_.rate) : INT64_MAX);
      }
      int64_t next = 0;
      for (int place = 0; place < look.samples->places && next < view.count; ++place) {
        const int64_t first = std::max(look.samples->first_frame(place, view.count), next);
        next = first + look.samples->frames_each;
        feed_range(first, next);
      }
    });
    return true;
  }

 public:
  headrace::Device* device = nullptr;
  // After the job, whose device it uses.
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
  return in_turn([](Running& running) { return running.output(); });
}

std::vector<int64_t> Stream::output_axes() const {
  return in_turn([](Running& running) -> std::vector<int64_t> {
    const StreamFormat& format = running.feed->output_format();
    if (format.planes.empty()) return {};
    if (!running.plan().axes.empty()) return running.plan().axes;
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

void Stream::adjust(const Job& changes, int occurrence) {
  const std::vector<graph::Step>& steps = request_of(changes).steps;
  if (steps.size() > 1) refuse("the changes are a chain; adjust one filter at a time");
  in_turn([&](Running& running) { running.adjust(steps.front(), occurrence); });
}

void Stream::steer(double azimuth, double elevation) {
  adjust(Job("beam steer").set_number("azimuth", azimuth).set_number("elevation", elevation));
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

}  // namespace headrace::v2
