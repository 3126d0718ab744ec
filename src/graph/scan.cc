#include "graph/scan.h"

#include <malloc.h>

#include <filesystem>
#include <thread>

#include "base/names.h"
#include "base/text.h"
#include "graph/batch_files.h"

namespace headrace::graph {
namespace {

using namespace std::chrono_literals;
using Coverage = Scanner::Coverage;

constexpr Time kFirstPause = 500ms;
constexpr Time kLongestPause = 10s;

// What came of opening an input once.
struct Attempt {
  std::optional<std::string> error;
  bool has_opened = false;
  bool is_camera = false;
  // Of a camera that may come back: why it ended, which is empty if it was closed in good order.
  std::optional<std::string> loss;
  std::string first_damage;
};

// One input, from its first picture to its last.
class InputScan {
 public:
  InputScan(ChainRun& run, size_t index, Company& company)
      : run_(run),
        job_(run.job()),
        scanner_(*run.scanner()),
        index_(index),
        input_(run.inputs().at(index)),
        name_(shown_name(input_)),
        company_(company) {}

  std::optional<std::string> run() {
    const std::optional<int64_t> retries = job_.options().retries;
    Attempt attempt = try_once();
    for (; may_come_back(attempt); attempt = try_once()) {
      job_.clear_failure();
      // Each connection's threads take other arenas of glibc's, which would keep what is freed.
      if (attempt.has_opened) malloc_trim(0);
      if (retries && failures_ >= *retries) break;
      ++failures_;
      report_loss(attempt);
      if (!pause(attempt)) break;
    }
    return conclude(attempt);
  }

 private:
  bool may_come_back(const Attempt& attempt) {
    if (!attempt.has_opened && !was_watched_) company_.settle(false);
    if (!is_url(input_) || job_.is_stopped()) return false;
    if (!attempt.error) return attempt.loss.has_value();
    // Pictures that cannot be examined, or a device that fails, will most likely stay so.
    constexpr int kMaxFaults = 3;
    if (attempt.has_opened) return attempt.is_camera && has_scanned_ && ++faults_ < kMaxFaults;
    // A camera locks its account after a few wrong passwords.
    return was_watched_ || (!media::tells_of_refused_login(*attempt.error) && is_awaited());
  }

  // For a camera that has never answered. Alone, its address is more likely wrong.
  bool is_awaited() const {
    return job_.options().table.is_given("retries") || company_.has_others();
  }

  std::string cause_of(const Attempt& attempt) const {
    if (!attempt.error) return attempt.loss->empty() ? "it closed the connection" : *attempt.loss;
    return attempt.error->substr(attempt.error->starts_with(name_ + ": ") ? name_.size() + 2 : 0);
  }

  // A camera may be away for days, so each cause is told once.
  void report_loss(const Attempt& attempt) {
    const std::string cause = cause_of(attempt);
    if (!lost_at_) {
      lost_at_ = Clock::now();
      scanner_.lose_input(cause);
    }
    if (cause == std::exchange(told_cause_, cause)) return;
    job_.set_absence(cause);
    job_.show(Severity::warning, fmt::format("{}: at {}, {}; trying again", name_,
                                             local_text(wall_time_now(), "%F %T"), cause));
  }

  // False if there is to be no other attempt.
  bool pause(const Attempt& attempt) {
    const Clock::time_point end = Clock::now() + pause_;
    pause_ = std::min(2 * pause_, kLongestPause);
    const auto goes_on = [&] {
      return !job_.is_stopped() && Clock::now() < range_end_ &&
             (was_watched_ || attempt.has_opened || is_awaited());
    };
    // A signal's handler cannot wake anyone.
    while (goes_on() && Clock::now() < end) std::this_thread::sleep_for(20ms);
    if (!goes_on()) return false;
    // The range began with the first connection.
    if (was_watched_)
      run_.set_range(range_end_ == Clock::time_point::max()
                         ? std::nullopt
                         : std::optional<Time>(range_end_ - Clock::now()));
    return true;
  }

  std::optional<std::string> conclude(const Attempt& last) {
    const bool is_over = job_.is_stopped() || Clock::now() >= range_end_;
    if (last.error && !has_scanned_ && !(lost_at_ && job_.is_stopped())) {
      const bool may_come = input_.starts_with("rtsp") && !last.has_opened &&
                            !job_.options().table.is_given("retries") &&
                            !media::tells_of_refused_login(*last.error);
      return *last.error + (may_come ? "; to wait for it, add --retries forever" : "");
    }
    const bool is_given_up = !is_over && (last.error || (last.loss && !last.loss->empty()));
    if (is_given_up) {
      if (!lost_at_) scanner_.lose_input(cause_of(last));
      job_.report_failed_input(fmt::format("{}: is given up: {}", name_, cause_of(last)));
    }
    if (!last.first_damage.empty()) job_.io().notices.damage(last.first_damage);
    scanner_.end_input(job_.is_stopped()                           ? Coverage::interrupted
                       : is_given_up || !last.first_damage.empty() ? Coverage::damaged
                                                                   : Coverage::whole,
                       is_given_up ? cause_of(last) : "");
    return std::nullopt;
  }

  Attempt try_once() {
    Attempt attempt;
    std::atomic<const JobInput*> input = nullptr;
    // A source reports damage by the picture. The scanner gives each stretch once, with its times,
    // and this then the first report for its cause.
    Notices notices([&](Severity severity, const std::string& text) {
      if (severity == Severity::note) job_.io().notices.note(text);
      if (severity == Severity::warning) job_.io().notices.warn(text);
      if (severity == Severity::damage && attempt.first_damage.empty() &&
          (input == nullptr || input.load()->is_in_range()))
        attempt.first_damage = text;
    });
    bool is_reading = true;
    std::optional<Pass> pass;
    try {
      open(pass, notices);
      attempt.has_opened = true;
      attempt.is_camera = camera_of(*pass) != nullptr;
      if (was_watched_ && !attempt.is_camera) {
        // A playlist that has ended holds only what has been seen.
        const media::Demuxer* demuxer = pass->input->origin().demuxer;
        if (demuxer == nullptr || !demuxer->is_playlist()) attempt.loss = "it gives no live stream";
        job_.io().note_input(true);
      } else {
        // A camera's own thread would still be asking it while it is destroyed.
        if (!attempt.is_camera) input = &*pass->input;
        run_.plan(*pass);
        is_reading = false;
        Sink& sink = pass->output->open(pass->plan, *pass->input);
        is_reading = true;
        attempt.is_camera ? watch(*pass, sink, attempt) : scan(*pass, sink);
      }
    } catch (const Error& fault) {
      const bool is_usage = dynamic_cast<const UsageError*>(&fault) != nullptr;
      const bool is_of_job = (is_usage && (!attempt.has_opened || !job_.has_started_device())) ||
                             job_.has_failed_to_open_device();
      // Such as a sound track that this one lacks.
      const bool is_of_one = is_usage && run_.inputs().size() > 1;
      if (is_of_job || !(is_reading || is_of_one) || scanner_.has_failed_to_write()) throw;
      const std::string cause = fault.what();
      attempt.error = !attempt.has_opened || cause.starts_with(name_)
                          ? cause
                          : fmt::format("{}: {}", name_, cause);
    }
    pass.reset();
    if (was_watched_) attempt.first_damage.clear();
    return attempt;
  }

  static media::Camera* camera_of(const Pass& pass) {
    const media::Demuxer* demuxer = pass.input->origin().demuxer;
    return demuxer != nullptr ? demuxer->camera() : nullptr;
  }

  void open(std::optional<Pass>& pass, Notices& notices) {
    // A pipe's writer may take its time, and the others do not wait for that.
    if (may_be_live(input_) && !is_url(input_)) company_.settle(true);
    run_.open_ends(pass.emplace(), {input_}, notices);
    if (!is_url(input_) || was_watched_) return;
    if (camera_of(*pass) != nullptr) return company_.settle(true);
    if (!company_.must_wait_for_turn()) return;
    // A server would not keep the connection for so long.
    pass.reset();
    company_.wait_for_turn();
    run_.open_ends(pass.emplace(), {input_}, notices);
  }

  void scan(Pass& pass, Sink& sink) {
    const size_t count = run_.inputs().size();
    const bool is_in_turn = count > 1 && !may_be_live(input_);
    run_.run_pipeline(pass, sink,
                      is_in_turn ? fmt::format("{} ({} of {})", name_, index_ + 1, count) : name_);
    pass.plan.finish();
  }

  void watch(Pass& pass, Sink& sink, Attempt& attempt) {
    const Clock::time_point start = Clock::now();
    const bool is_first = !std::exchange(was_watched_, true);
    if (is_first && pass.input->range().has_end()) range_end_ = start + pass.input->range().end;
    announce(pass.input->format(), is_first);
    try {
      scan(pass, sink);
    } catch (const Error&) {
      if (Clock::now() - start > 2s) has_scanned_ = true;
      if (Clock::now() - start > 1min) faults_ = 0;
      // The event that was going on is kept.
      if (!scanner_.has_failed_to_write()) sink.finish();
      throw;
    }
    has_scanned_ = true;
    failures_ = faults_ = 0;
    // One that drops as soon as it is opened gets its rest too.
    if (Clock::now() - start > 2s) pause_ = kFirstPause;
    media::Camera& camera = *camera_of(pass);
    const bool may_be_file = is_first && (input_.starts_with("http") || input_.starts_with("tcp"));
    if (!pass.input->has_passed_range() && !(may_be_file && camera.is_recording()))
      attempt.loss = camera.end_cause();
  }

  void announce(const StreamFormat& format, bool is_first) {
    job_.set_absence("");
    told_cause_.clear();
    const std::optional<Clock::time_point> lost_at = std::exchange(lost_at_, std::nullopt);
    const Plane size = format.planes.front();
    job_.show(Severity::note, is_first || !lost_at
                                  ? fmt::format("{}: watching {}x{} at {:.3g} frames/s", name_,
                                                size.columns, size.rows, format.rate.value())
                                  : fmt::format("{}: is back after {}", name_,
                                                short_clock_text(Clock::now() - *lost_at)));
  }

  ChainRun& run_;
  Job& job_;
  Scanner& scanner_;
  const size_t index_;
  const std::string& input_;
  const std::string name_;
  Company& company_;

  // Of a camera.
  bool was_watched_ = false;
  bool has_scanned_ = false;
  int64_t failures_ = 0;  // to open it, in a row
  int faults_ = 0;        // once it was open, in a row
  Time pause_ = kFirstPause;
  Clock::time_point range_end_ = Clock::time_point::max();
  std::optional<Clock::time_point> lost_at_;
  std::string told_cause_;
};

}  // namespace

bool may_be_live(const std::string& input) {
  std::error_code ignored;
  return is_url(input) || input == kPipeName || std::filesystem::is_other(input, ignored);
}

std::vector<std::string> inputs_to_scan(const std::vector<std::string>& names,
                                        const FilterChain& chain) {
  // Earlier clips may lie among the recordings.
  std::vector<std::string> outputs;
  for (const Option& option : chain.links().back().options.all()) {
    if (option.type == Option::Type::output && !option.given.empty())
      outputs.push_back(option.given.back().text());
  }
  return with_videos_of_folders(names, outputs);
}

std::optional<std::string> scan_input(ChainRun& run, size_t index, Company& company) {
  run.scanner()->begin_input(index);
  run.job().io().notices.forget_delivered();
  run.job().io().note_input(may_be_live(run.inputs()[index]));
  if (!run.job().is_stopped()) return InputScan(run, index, company).run();
  run.scanner()->end_input(Coverage::interrupted, "");
  return std::nullopt;
}

bool scan_one_of_many(ChainRun& run, size_t index, Company& company) {
  const std::optional<std::string> error = scan_input(run, index, company);
  if (!error) return true;
  run.job().report_failed_input(*error);
  run.scanner()->end_input(Coverage::failed, *error);
  return false;
}

}  // namespace headrace::graph
