#include "view/session.h"

#include <utility>

#include "backend/registry.h"
#include "io/run_report.h"

namespace headrace::view {
namespace {

// Of a job that runs as fast as it can.
constexpr Time kPreviewGap = std::chrono::milliseconds(20);
constexpr Time kStateGap = std::chrono::milliseconds(200);
// A page that has asked for no picture in so long has gone, or is hidden.
constexpr Time kLongestSilence = std::chrono::seconds(2);

}  // namespace

Session::Session(const Options& options, const Statistics& statistics, const StopFlag& stop)
    : options_(options),
      statistics_(statistics),
      stop_(stop),
      playback_(options.is_realtime, options.starts_paused, stop) {}

void Session::show(std::shared_ptr<Panel> panel, const graph::Showing& showing) {
  seeker_.show(showing);
  const std::lock_guard lock(mutex_);
  if (panel_) earlier_events_ += panel_->events();
  panel_ = std::move(panel);
  ++runs_;
  facts_ = {};
  first_frame_ = statistics_.totals().frames_in;
  last_frame_ = showing.frames;
  pictures_kept_ = 0;
  next_number_ = panel_->heading().first_number;
}

std::optional<graph::Rerun> Session::next_run() {
  std::unique_lock lock(mutex_);
  const bool is_page_open = Clock::now() - followed_at_ < kLongestSilence;
  lock.unlock();
  std::optional<graph::Rerun> rerun = seeker_.next_run(is_page_open);
  if (rerun && seeker_.is_at_end()) playback_.set_paused(true);
  return rerun;
}

void Session::tell(const std::string& line) {
  constexpr size_t kMaxMessages = 6;
  const std::lock_guard lock(mutex_);
  messages_.push_back(line);
  if (messages_.size() > kMaxMessages) messages_.pop_front();
}

Session& Session::add_camera(const std::string& name) {
  Options options = options_;
  // The page of all cameras has no button that would start them.
  options.starts_paused = false;
  const std::lock_guard lock(mutex_);
  return *cameras_.emplace_back(name, std::make_unique<Session>(options, statistics_, stop_))
              .second;
}

Session* Session::camera(size_t index) {
  const std::lock_guard lock(mutex_);
  return index < cameras_.size() ? cameras_[index].second.get() : nullptr;
}

void Session::set_absence(const std::string& cause) {
  const std::lock_guard lock(mutex_);
  absence_ = cause;
}

void Session::close(bool has_failed, const std::string& summary) {
  // A sound that is shorter than a step has had no pause.
  if (!has_failed && sample_rate_ && !has_had_pause_) playback_.hold([] {});
  std::unique_lock lock(mutex_);
  if (!ending_.is_null()) return;
  ending_ = {{"has_failed", has_failed}, {"summary", summary}};
  changed_.notify_all();
  const bool was_interrupted = stop_ && !has_failed;
  const Time patience = was_interrupted ? kLongestSilence : kLongestAbsence;
  changed_.wait_until(lock, followed_at_ + patience, [this] { return is_ending_told_; });
}

void Session::begin(Device& device, const StreamFormat& input, const StreamFormat& output) {
  const Heading& heading = panel_->heading();
  Json facts{{"job", heading.job},
             {"input", heading.input},
             {"unit", heading.unit},
             {"backend", backend_name(device.info().backend)},
             {"device", device.info().name}};
  Exhibit exhibit = panel_->begin(input, output, facts);
  seeker_.describe(facts);
  if (options_.port) previewer_.begin(device, std::move(exhibit), *panel_);
  const std::lock_guard lock(mutex_);
  facts_ = std::move(facts);
  device_ = device.info();
  counts_results_ = !input.planes.empty() && !output.planes.empty();
  if (input.kind == FrameKind::sample) sample_rate_ = input.rate;
  changed_.notify_all();
}

// A batch gives one preview, so a slow job with long batches would hardly move.
int64_t Session::max_frames_at_once(bool is_costly) const {
  if (playback_.is_in_control())
    return sample_rate_ ? std::llround(sample_rate_->value() * seconds(kPreviewGap)) : 1;
  return is_watched() && !is_costly && !sample_rate_ ? frames_between_previews_.load() : INT64_MAX;
}

void Session::hear(const HostBatch& samples) {
  constexpr double kStepSeconds = 0.125;
  const int64_t heard = samples_heard_;
  if (heard >= next_pause_) {
    has_had_pause_ = next_pause_ > 0;
    if (has_had_pause_) playback_.hold([] {});
    next_pause_ = heard + 1 + std::llround(kStepSeconds * sample_rate_->value());
  }
  const auto count = static_cast<int64_t>(samples.count);
  playback_.await(time_of_frame(heard, *sample_rate_), time_of_frame(count, *sample_rate_));
  samples_heard_ += count;
  if (options_.port) panel_->hear(samples);
}

void Session::see(const Sight& sight) {
  if (sample_rate_) return;
  seeker_.leave_if_superseded();
  panel_->follow();
  const std::vector<Moment> moments = panel_->moments(sight);
  for (const Moment& moment : moments) {
    if (!seeker_.reaches(moment.time, moment.duration)) continue;
    label_ = {label_.serial + 1, next_number_++};
    if (moment.duration > Time::zero()) label_.time = moment.time;
    if (playback_.is_in_control() || (&moment == &moments.back() && Clock::now() >= next_preview_))
      present(sight, moment);
  }
  // A length that was estimated too short must not slow the rest of the run.
  constexpr int kMaxKept = 100;
  if (!moments.empty() && !seeker_.is_seeking() && is_watched() && is_near_end() &&
      ++pictures_kept_ <= kMaxKept)
    previewer_.keep(label_, panel_->subject(sight, moments.back().index));
}

bool Session::is_watched() const { return Clock::now() - picture_wanted_.load() < kLongestSilence; }

bool Session::is_near_end() const {
  constexpr int64_t kSlack = 4;
  return stop_ || (last_frame_ && statistics_.totals().frames_in + kSlack >= *last_frame_);
}

void Session::present(const Sight& sight, Moment moment) {
  if (!label_.time) {
    moment.time = time_of_frame(label_.number, panel_->heading().rate);
    moment.duration = time_of_frame(1, panel_->heading().rate);
  }
  playback_.await(moment.time, moment.duration);
  const auto serve = [&] {
    seeker_.leave_if_superseded();
    const Clock::time_point start = Clock::now();
    if (!previewer_.offer(label_, [&] { return panel_->subject(sight, moment.index); })) return;
    // Previews get no more than this share of the thread's time. One slow one may be bad luck.
    const Time cost = Clock::now() - start;
    const Time usual_cost = std::min(cost, std::exchange(preview_cost_, cost));
    const int shares = device_.is_gpu ? 40 : 16;
    next_preview_ = start + std::max<Time>(kPreviewGap, shares * usual_cost);
  };
  serve();
  playback_.hold(serve);
}

std::optional<Reply> Session::respond(std::string_view request, const Query& query) {
  const Playback::Visit visit(playback_);
  Reply reply;
  if (request == "GET state") {
    report_state(query, reply);
  } else if (request == "GET picture") {
    picture_wanted_ = Clock::now();
    previewer_.take(
        Framing::from(query), [this] { playback_.nudge(); }, reply);
  } else if (request == "GET last") {
    return previewer_.kept().value_or(Reply());
  } else if (!control(request, query)) {
    std::unique_lock lock(mutex_);
    if (!cameras_.empty()) return std::nullopt;
    // The address is printed before the run begins, and a script may use it at once.
    changed_.wait(lock,
                  [this] { return !facts_.is_null() || !ending_.is_null() || !absence_.empty(); });
    const std::shared_ptr<Panel> panel = facts_.is_null() ? nullptr : panel_;
    lock.unlock();
    if (!panel || !panel->answer(request, query, reply)) return std::nullopt;
  }
  return reply;
}

bool Session::control(std::string_view request, const Query& query) {
  if (request == "POST pause") {
    if (!query.flag("on")) seeker_.rewind_if_at_end();
    playback_.set_paused(query.flag("on"));
  } else if (request == "POST seek") {
    seeker_.seek(query);
  } else if (request == "POST option") {
    seeker_.set(query);
  } else if (request == "POST pace") {
    playback_.set_paced(query.flag("on"));
  } else if (request == "POST step") {
    playback_.step();
  } else if (request == "POST farewell") {
    const std::lock_guard lock(mutex_);
    is_ending_told_ = !ending_.is_null();
    followed_at_ = {};
  } else {
    return false;
  }
  changed_.notify_all();
  return true;
}

// The wait is here and not in the page, because a hidden page's timers hardly run.
void Session::report_state(const Query& query, Reply& reply) {
  const int64_t known_run = query.number<int64_t>("run", -1, INT64_MAX);
  std::unique_lock lock(mutex_);
  if (known_run >= 0 && ending_.is_null()) followed_at_ = Clock::now();
  const auto run = [this] { return !cameras_.empty() ? 1 : facts_.is_null() ? 0 : runs_; };
  if (ending_.is_null() && known_run == run()) changed_.wait_for(lock, kStateGap);

  Json& state = reply.fields;
  state = {{"run", run()},
           {"paused", playback_.is_paused()},
           {"paced", playback_.is_paced()},
           {"behind", playback_.is_behind()},
           {"seeking", seeker_.is_seeking()},
           {"at_end", seeker_.is_at_end()},
           {"absence", absence_},
           {"messages", messages_}};
  bool has_more = false;
  if (!cameras_.empty()) {
    report_cameras(state, known_run != run());
  } else if (run() > 0) {
    if (known_run != run()) state["facts"] = facts_;
    report_speed(state);
    has_more = panel_->journal().add_changes(known_run == run() ? query.after() : -1, reply);
  }
  if (ending_.is_null() || has_more) return;
  state["ending"] = ending_;
}

void Session::report_cameras(Json& state, bool with_facts) {
  Json facts{{"job", "motion"},
             {"panel", "cameras"},
             {"input", counted(cameras_.size(), "input")},
             {"unit", "frames"}};
  for (const auto& [name, camera] : cameras_) {
    const std::lock_guard lock(camera->mutex_);
    const Panel* panel = camera->facts_.is_null() ? nullptr : camera->panel_.get();
    facts["cameras"].push_back(name);
    if (panel != nullptr) device_ = camera->device_;
    state["cameras"].push_back(
        {{"state", !camera->ending_.is_null()  ? "ended"
                   : !camera->absence_.empty() ? "absent"
                   : panel == nullptr          ? "connecting"
                   : panel->is_in_event()      ? "motion"
                                               : "watching"},
         {"absence", camera->absence_},
         {"events", camera->earlier_events_ + (camera->panel_ ? camera->panel_->events() : 0)}});
  }
  counts_results_ = true;
  report_speed(state);
  facts.update({{"backend", backend_name(device_.backend)}, {"device", device_.name}});
  if (with_facts) state["facts"] = std::move(facts);
}

// Turns a run's totals into those of its last two seconds.
Totals Session::recent_part(const Totals& totals, Clock::time_point now) {
  constexpr Time kSpan = std::chrono::seconds(2);
  constexpr Time kMinGap = std::chrono::milliseconds(50);
  if (readings_.empty() || now - readings_.back().first > kMinGap)
    readings_.emplace_back(now, totals);
  while (readings_.size() > 1 && now - readings_[1].first > kSpan) readings_.pop_front();
  // A page that has just come has only the whole run to go by.
  if (readings_.size() == 1) return totals;

  const auto& [then, earlier] = readings_.front();
  Totals since{.frames_in = totals.frames_in - earlier.frames_in,
               .frames_out = totals.frames_out - earlier.frames_out,
               .frames_done = totals.frames_done - earlier.frames_done,
               .streaming = now - then};
  for (size_t i = 0; i < kStages.size(); ++i) {
    since.stages[i] = {totals.stages[i].busy - earlier.stages[i].busy,
                       totals.stages[i].bytes - earlier.stages[i].bytes};
  }
  return since;
}

void Session::report_speed(Json& state) {
  Totals totals = statistics_.totals();
  if (sample_rate_) totals.frames_done = samples_heard_;
  const Totals recent = ending_.is_null() ? recent_part(totals, Clock::now()) : totals;
  const double span = std::max(seconds(recent.streaming), 1e-9);
  const double input_rate = static_cast<double>(recent.frames_done) / span;
  if (recent.frames_done > 0)
    frames_between_previews_ = std::llround(input_rate * seconds(kPreviewGap));

  const auto done = static_cast<double>(std::max<int64_t>(totals.frames_done - first_frame_, 0));
  if (sample_rate_) {
    state["rate"] = input_rate / sample_rate_->value();
    state["time"] =
        (done + static_cast<double>(panel_->heading().first_number)) / sample_rate_->value();
  } else {
    state["rate"] = counts_results_ ? static_cast<double>(recent.frames_out) / span : input_rate;
  }
  if (last_frame_ > first_frame_) {
    const auto all = static_cast<double>(*last_frame_ - first_frame_);
    state["progress"] = std::min(done / all, 1.0);
    if (input_rate > 0) state["seconds_left"] = std::max(all - done, 0.0) / input_rate;
  }
  for (const Stage stage : kStages) {
    state["stages"].push_back(
        {{"name", stage_name(stage)},
         {"load", recent.load(stage)},
         {"bytes_per_second", static_cast<double>(recent[stage].bytes) / span}});
  }
  state["busiest"] = stage_name(recent.busiest());
  state["limit"] = limit_in_words(recent, device_);
}

}  // namespace headrace::view
