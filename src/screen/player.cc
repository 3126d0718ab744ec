#include "screen/player.h"

#include <utility>

#include "base/text.h"
#include "io/media/encoding/png.h"

namespace headrace::screen {
namespace {

// Neither a key nor a signal can wake a thread.
constexpr Time kPollingGap = std::chrono::milliseconds(5);

}  // namespace

Player::Player(const Screen::Options& options, const IoContext& context,
               std::function<void()> on_close)
    : options_(options), context_(context), on_close_(std::move(on_close)) {}

Player::~Player() {
  Lock lock(mutex_);
  is_ending_ = true;
  lock.unlock();
  for_window_.notify_one();
  thread_.join();
}

void Player::call(const std::function<void()>& work) {
  Lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  std::future<void> done = tasks_.emplace_back(work).get_future();
  for_window_.notify_one();
  lock.unlock();
  done.wait();
  lock.lock();
  if (failure_) std::rethrow_exception(failure_);
  done.get();
}

// False if the job was stopped first.
bool Player::wait_until(Lock& lock, const std::function<bool()>& is_done) {
  while (true) {
    if (failure_) std::rethrow_exception(failure_);
    // Nothing that could be run again is worth finishing.
    if (seek_ || (is_closed_ && span_)) throw RunAbandoned();
    if (context_.stop) return false;
    // A swap may block for long, as when the window is covered, and the sound should go on.
    if (is_drawing_ && !options_.is_untimed) {
      keep_sound_going(Clock::now());
      playout_.drop_late(Clock::now());
    }
    if (is_done()) return true;
    for_job_.wait_for(lock, 4 * kPollingGap);
  }
}

bool Player::shares_with(Device& device) {
  if (shares_) return *shares_;
  std::unique_ptr<SideQueue> queue = device.open_side_queue();
  shares_ = queue != nullptr;
  if (!queue) return false;
  call([&] {
    try {
      display_.value().renderer.share_with(std::move(queue));
    } catch (const Error& error) {
      notices().note(fmt::format("screen: the pictures go through the host, as {}", error.what()));
      shares_ = false;
    }
  });
  return shares_.value();
}

void Player::begin_run(const Programme& programme) {
  const Lock lock(mutex_);
  title_ = programme.title;
  span_ = programme.span;
  playout_.restart(target_);
  if (speaker_) speaker_->clear();
  if (programme.demuxer != nullptr)
    soundtrack_.emplace(*programme.demuxer, programme.audio, programme.end, notices());
}

const std::atomic<bool>& Player::offer_wipe() {
  const Lock lock(mutex_);
  has_wipe_ = true;
  return wants_originals_;
}

void Player::add(std::vector<TimedPicture> pictures) {
  Lock lock(mutex_);
  for (TimedPicture& picture : pictures) {
    // The picture that covers the target began before this run, as over a gap.
    if (std::exchange(is_seeking_back_, false) && !seek_ && picture.time > target_) retreat();
    tally_.waits += playout_.is_full() ? 1 : 0;
    if (!wait_until(lock, [this] { return !playout_.is_full(); })) return;
    playout_.add(std::move(picture));
    has_news_ = true;
    for_window_.notify_one();
  }
}

void Player::play_out() {
  Lock lock(mutex_);
  playout_.end();
  wait_until(lock, [this] {
    return playout_.is_over(Clock::now()) &&
           !(playout_.is_running() && speaker_ && speaker_->has_until());
  });
  lock.unlock();
  call([this] { display_.value().renderer.finish(); });
}

void Player::end_run() {
  const Lock lock(mutex_);
  soundtrack_.reset();
  playout_.restart(std::nullopt);
  if (speaker_) speaker_->clear();
}

std::optional<Time> Player::take_seek() {
  const Lock lock(mutex_);
  return std::exchange(seek_, std::nullopt);
}

void Player::seek_earlier() {
  const Lock lock(mutex_);
  if (!seek_) retreat();
}

Player::Tally Player::tally() const {
  const Lock lock(mutex_);
  Tally tally = tally_;
  static_cast<Playout::Counts&>(tally) = playout_.counts();
  return tally;
}

void Player::linger() {
  Lock lock(mutex_);
  span_.reset();
  seek_.reset();
  wait_until(lock, [] { return false; });
}

std::string Player::screenshot() {
  std::string png;
  call([&] {
    Display& display = display_.value();
    const Plane size = display.window.size();
    draw();
    png = media::encode_png(
        display.renderer.read_back(size),
        make_video_format({.layout = {size.columns, size.rows, ColourModel::rgb}}, {1, 1}));
  });
  return png;
}

void Player::serve() noexcept {
  Lock lock(mutex_, std::defer_lock);
  try {
    try {
      display_.emplace(!options_.is_untimed);
    } catch (const Error& error) {
      throw Error(
          "{}; --view in place of the output shows a job in a browser, as in `headrace deinterlace "
          "IN --view`",
          error.what());
    }
    for (lock.lock(); !is_ending_; lock.lock()) {
      std::deque<std::packaged_task<void()>> tasks = std::exchange(tasks_, {});
      lock.unlock();
      for (auto& task : tasks) task();
      take_turn();
    }
  } catch (...) {
    const Error error("screen: {}", failure_text());
    if (!lock) lock.lock();
    failure_ = std::make_exception_ptr(error);
    tasks_.clear();
  }
  speaker_.reset();
  display_.reset();
}

void Player::take_turn() {
  Display& display = display_.value();
  const std::vector<Command> commands = display.window.take_commands();
  Lock lock(mutex_);
  open_speaker();
  keep_sound_going(Clock::now());
  for (const Command& command : commands) obey(command, Clock::now());
  if (!commands.empty()) keep_sound_going(Clock::now());
  std::vector<TimedPicture> due;
  if (options_.is_untimed) {
    due = playout_.take_all();
  } else if (std::optional<TimedPicture> one = playout_.take_due(Clock::now(), drawing_time_)) {
    due.push_back(std::move(*one));
  }
  if (!due.empty()) target_.reset();
  has_news_ = false;
  for_job_.notify_one();
  if (due.empty() && !needs_redraw_) {
    const Clock::time_point now = Clock::now();
    const std::string text = title();
    for_window_.wait_for(lock, std::min(kPollingGap, playout_.time_to_spare(now, drawing_time_)),
                         [this] { return has_news_ || is_ending_ || !tasks_.empty(); });
    lock.unlock();
    return display.window.set_title(text);
  }
  is_drawing_ = true;
  lock.unlock();

  const Clock::time_point start = Clock::now();
  show(due);
  const Clock::time_point now = Clock::now();
  lock.lock();
  is_drawing_ = false;
  if (!due.empty() && playout_.is_running()) {
    drawing_time_ += (std::min<Time>(now - start, 20 * kPollingGap) - drawing_time_) / 4;
    const Time offset = playout_.time_at(now).value_or(due[0].time) - due[0].time;
    tally_.worst_offset = std::max(tally_.worst_offset, abs(offset));
  }
  const std::string text = title();
  lock.unlock();
  display.window.set_title(text);
}

void Player::obey(const Command& command, Clock::time_point now) {
  using enum Command::Kind;
  const std::optional<TimedPicture>& shown = display_.value().renderer.current();
  const Time middle = target_ ? *target_ : shown ? shown->time + shown->duration / 2 : Time();
  switch (command.kind) {
    case quit:
      is_closed_ = true;
      on_close_();
      break;
    case pause: playout_.set_paused(!playout_.is_paused(), now); break;
    case step: playout_.step(now); break;
    case step_back:
      playout_.set_paused(true, now);
      if (shown) seek_to(middle - shown->duration);
      break;
    case seek:
      seek_to(middle + std::chrono::round<Time>(std::chrono::duration<double>(command.amount)));
      break;
    case rewind: seek_to(Time::zero()); break;
    case volume: volume_ = std::clamp(volume_ + command.amount, 0.0, 1.0); break;
    case mute: is_muted_ = !is_muted_; break;
    case wipe: toggle_wipe(middle); break;
    case point:
      if (is_wiping_) wipe_ = command.amount;
      needs_redraw_ = needs_redraw_ || is_wiping_;
      break;
    case redraw: needs_redraw_ = true; break;
  }
}

void Player::seek_to(Time time) {
  if (!span_) {
    return notices().note(
        "screen: seeking needs a file of known length, filters of video, and no other output");
  }
  const std::optional<TimedPicture>& shown = display_.value().renderer.current();
  is_seeking_back_ = shown && time < shown->end();
  seek_ = target_ =
      std::clamp(time, span_->start, std::max(span_->end, shown ? shown->end() : Time()));
  retreat_ = {};
  playout_.restart(target_);
}

void Player::retreat() {
  if (!target_ || !span_ || *target_ - retreat_ <= span_->start) return;
  retreat_ = 2 * retreat_ + std::chrono::milliseconds(500);
  seek_ = *target_ - retreat_;
  is_seeking_back_ = true;
}

void Player::toggle_wipe(Time time) {
  if (!has_wipe_)
    return notices().note("screen: the wipe needs video as the input, and no --untimed");
  if (!wants_originals_.exchange(true) && span_) seek_to(time);
  is_wiping_ = !is_wiping_;
  needs_redraw_ = true;
}

void Player::open_speaker() {
  if (!soundtrack_ || !soundtrack_->has_track() || std::exchange(has_tried_speaker_, true)) return;
  try {
    speaker_.emplace();
    tally_.has_sound = true;
  } catch (const Error& error) {
    notices().warn(fmt::format("screen: there is no device for the sound ({})", error.what()));
  }
}

void Player::keep_sound_going(Clock::time_point now) {
  using enum Playout::Sound;
  const std::optional<Time> time = playout_.time_at(now);
  if (soundtrack_ && time) soundtrack_->feed(*time, speaker_ ? &*speaker_ : nullptr);
  if (!speaker_) return;
  // Loudness follows about the cube root.
  speaker_->set_gain(is_muted_ ? 0 : static_cast<float>(std::pow(volume_, 3)));
  if (!time) return speaker_->clear();
  playout_.is_running() ? speaker_->play() : speaker_->hold_at(*time);
  if (const std::optional<Time> heard = speaker_->heard_at(now)) playout_.follow(*heard, now);
  constexpr Time kEnough = std::chrono::milliseconds(250);
  playout_.set_sound(speaker_->has_until() >= *time + kEnough ? ready : behind);
}

std::string Player::title() const {
  const std::optional<TimedPicture>& shown = display_.value().renderer.current();
  const Time time = target_ ? *target_ : shown ? shown->time : Time();
  std::string title = fmt::format("{}  {}", title_,
                                  playout_.is_paused() ? clock_text(time) : short_clock_text(time));
  if (span_) title += " / " + short_clock_text(span_->end);
  if (target_) title += ", seeking";
  if (playout_.is_paused()) title += ", paused";
  if (is_muted_) title += ", muted";
  if (volume_ < 0.99) title += fmt::format(", volume {:.0f}%", 100 * volume_);
  if (const int64_t dropped = playout_.counts().dropped; dropped > 0)
    title += fmt::format(", {} dropped", dropped);
  return title + " - headrace";
}

void Player::show(std::span<const TimedPicture> pictures) {
  Display& display = display_.value();
  const std::optional<TimedPicture>& before = display.renderer.current();
  if (!pictures.empty() && (!before || shown_size(*before) != shown_size(pictures.back()))) {
    const auto [width, height] = shown_size(pictures.back());
    display.window.show(width, height);
  }
  const auto present = [&] {
    draw();
    display.window.swap();
    // A driver would otherwise queue pictures, and show them later than the clock says.
    if (!options_.is_untimed) display.renderer.finish();
  };
  // A driver may take a new size only as it swaps.
  const Plane size = display.window.size();
  needs_redraw_ = std::exchange(display.size, size) != size;
  if (pictures.empty() && before) present();
  display.renderer.load(pictures, present);
}

void Player::draw() {
  Display& display = display_.value();
  display.renderer.draw(display.window.size(), is_wiping_ ? std::optional(wipe_) : std::nullopt);
}

}  // namespace headrace::screen
