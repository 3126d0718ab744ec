#include "graph/scan_at_once.h"

#include <condition_variable>
#include <list>
#include <thread>

#include "graph/scan.h"

namespace headrace::graph {
namespace {

// How far each input has come. Thread-safe.
class Roster {
 public:
  enum class State { untried, waiting_for_turn, watched, absent, done };

  explicit Roster(const std::vector<std::string>& inputs) {
    for (const std::string& input : inputs)
      states_.push_back(may_be_live(input) ? State::untried : State::waiting_for_turn);
  }

  void set(size_t index, State state) {
    const std::lock_guard lock(mutex_);
    states_[index] = state;
    while (turn_ < states_.size() && states_[turn_] > State::waiting_for_turn) ++turn_;
    changed_.notify_all();
  }

  bool has_live_input() {
    const std::lock_guard lock(mutex_);
    return std::ranges::any_of(
        states_, [](State state) { return state == State::untried || state == State::watched; });
  }

  bool is_turn_of(size_t index) {
    const std::lock_guard lock(mutex_);
    return turn_ >= index;
  }

  void wait_for_turn(size_t index) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return turn_ >= index; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<State> states_;
  size_t turn_ = 0;  // the first that is a recording with work left, or may be one
};

// Some inputs and the thread that scans them, which has a job of its own within the whole.
class Scanning final : public Caller, private Company {
 public:
  Scanning(ChainRun& first, Roster& roster, std::vector<size_t> indices, const std::string& name)
      : first_(first),
        whole_(first.job()),
        roster_(roster),
        indices_(std::move(indices)),
        name_(name),
        chain_(first.request().steps, first.request().settings, first.request().use),
        job_(*this, chain_.options(), whole_),
        run_(first.request(), chain_, first.names(), job_) {
    run_.scanner()->join(*first.scanner());
    run_.open();
  }
  ~Scanning() override { abandon(); }

  void start() {
    thread_ = std::jthread([this] { work(); });
  }
  bool has_ended() const { return has_ended_; }
  // After its end.
  size_t failures() const { return failures_; }
  std::exception_ptr fault() const { return fault_; }
  void abandon() {
    is_abandoned_ = true;
    stop_ = true;
  }

  StopFlag& stop() override { return stop_; }
  std::optional<std::string> interruption() const override {
    return is_abandoned_ ? std::optional<std::string>("stopped") : std::nullopt;
  }
  void tell(const std::string& line) override { whole_.pass_on(line); }
  bool wants_page() const override { return whole_.caller().wants_page(); }
  std::unique_ptr<Viewer> open_viewer(const Statistics& /*statistics*/,
                                      Notices& /*notices*/) override {
    return whole_.viewer() != nullptr ? whole_.viewer()->add_camera(name_) : nullptr;
  }
  std::string* findings() override { return whole_.caller().findings(); }

 private:
  void work() {
    try {
      for (const size_t index : indices_) {
        index_ = index;
        if (!may_be_live(first_.inputs()[index])) roster_.wait_for_turn(index);
        failures_ += scan_one_of_many(run_, index, *this) ? 0 : 1;
        roster_.set(index, Roster::State::done);
      }
      job_.finish_part();
    } catch (...) {
      fault_ = std::current_exception();
      for (const size_t index : indices_) roster_.set(index, Roster::State::done);
    }
    has_ended_ = true;
  }

  void settle(bool is_watched) override {
    roster_.set(index_, is_watched ? Roster::State::watched : Roster::State::absent);
  }
  bool has_others() const override { return roster_.has_live_input(); }
  bool must_wait_for_turn() const override {
    roster_.set(index_, Roster::State::waiting_for_turn);
    return !roster_.is_turn_of(index_);
  }
  void wait_for_turn() override { roster_.wait_for_turn(index_); }

  ChainRun& first_;
  Job& whole_;
  Roster& roster_;
  const std::vector<size_t> indices_;
  const std::string name_;
  StopFlag stop_ = false;
  std::atomic<bool> is_abandoned_ = false;
  FilterChain chain_;
  Job job_;
  ChainRun run_;
  size_t index_ = 0;
  size_t failures_ = 0;
  std::exception_ptr fault_;
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

}  // namespace

size_t scan_at_once(ChainRun& first) {
  const std::vector<std::string>& inputs = first.inputs();
  Job& job = first.job();
  Roster roster(inputs);
  std::list<Scanning> threads;
  std::vector<size_t> files;
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (may_be_live(inputs[i])) {
      threads.emplace_back(first, roster, std::vector{i}, first.scanner()->label(i));
    } else {
      files.push_back(i);
    }
  }
  if (!files.empty()) threads.emplace_back(first, roster, files, "files");
  // Until one of them is left undone.
  job.io().note_input(true);
  if (job.viewer() != nullptr) job.viewer()->announce();
  for (Scanning& one : threads) one.start();

  size_t failures = 0;
  std::exception_ptr fault;
  while (!threads.empty()) {
    // A signal's handler cannot wake anyone.
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    threads.remove_if([&](const Scanning& one) {
      if (!one.has_ended()) return false;
      failures += one.failures();
      if (!fault) fault = one.fault();
      return true;
    });
    if (fault || job.is_stopped()) std::ranges::for_each(threads, &Scanning::abandon);
  }
  if (fault) std::rethrow_exception(fault);
  return failures;
}

}  // namespace headrace::graph
