#pragma once

#include <condition_variable>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <set>

#include "engine/source.h"
#include "plugins/vapoursynth/frames.h"

namespace headrace::vapoursynth {

// Where VapourSynth's workers, which ask for results in any order, meet the engine, which streams.
//
// Only a worker may fetch input, and it must return to VapourSynth to do so. So each that waits for
// a result also fetches whatever the engine needs next, and sleeps only while the engine has work.
// No number of workers can then deadlock. The oldest request decides where the engine runs.
class Exchange {
 public:
  // What a worker is to do.
  struct Errand {
    SharedFrame result;      // return it; or else
    std::vector<int> fetch;  // these input frames, for deliver()
  };

  Exchange(int input_length, size_t frame_bytes, int workers);

  // For workers. A request lasts from ask() to withdraw().
  void ask(int number);
  void withdraw(int number);
  // Throws the engine's failure. A `newcomer` fetches its share even if its result is ready.
  Errand next_errand(int number, bool is_newcomer);
  // Null for one that could not be fetched.
  void deliver(int number, SharedFrame frame);
  // For the one who makes the filter: the input frame that planning waits for. None once it is
  // over.
  std::optional<int> wanted_for_planning();
  void close();

  // For the engine. These two wait, and throw RunAbandoned if it is wanted elsewhere.
  // From `first` on, at least one, unless `stop` is raised.
  std::vector<SharedFrame> take_input(int first, size_t most, const StopFlag& stop);
  void publish(int first, std::span<const SharedFrame> results, const StopFlag& stop);
  // Ends planning or a run, and gives the first result of the next. None once it is closed.
  std::optional<int> next_run();
  void fail(std::exception_ptr failure);

 private:
  using Lock = std::unique_lock<std::mutex>;

  bool wait_as_engine(Lock& lock, const StopFlag& stop, const std::function<bool()>& is_ready);
  void sleep(Lock& lock, int number);
  void wake_all() const;
  void forget_old_results();
  bool is_in_reach(int number) const;
  void steer();
  std::vector<int> claim_input();
  bool is_starved() const { return is_reading_ && !input_.contains(cursor_); }

  const int input_length_;
  const int read_ahead_;  // frames of input, and of results
  const size_t max_results_;

  std::mutex mutex_;
  // Each worker has its own, by the result that it wants: waking all for each is slow.
  std::multimap<int, std::condition_variable*> sleepers_;
  std::condition_variable for_engine_;
  bool is_planned_ = false;
  bool is_closed_ = false;
  std::exception_ptr failure_;

  int cursor_ = 0;  // the next input frame that the engine takes
  bool is_reading_ = false;
  std::map<int, SharedFrame> input_;
  std::set<int> claimed_;  // by workers, which are fetching them

  std::list<int> requests_;         // oldest first
  std::optional<int> next_result_;  // of the run in hand, or of the one that is wanted
  bool wants_new_run_ = false;
  int horizon_ = 0;  // the last result that the engine may give for now
  std::map<int, SharedFrame> results_;
  std::deque<int> ages_;  // of the results, oldest first
};

}  // namespace headrace::vapoursynth
