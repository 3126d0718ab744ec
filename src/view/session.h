#pragma once

#include <deque>

#include "view/playback.h"
#include "view/previewer.h"
#include "view/seeker.h"
#include "view/viewer.h"

namespace headrace::view {

// A job as its pages see it: it looks on at the runs, and answers the pages' requests. Thread-safe.
class Session final : public Observer {
 public:
  // Both must outlive it.
  Session(const Options& options, const Statistics& statistics, const StopFlag& stop);

  // Before each run, and after it.
  void show(std::shared_ptr<Panel> panel, const graph::Showing& showing);
  std::optional<graph::Rerun> next_run();
  const Seeker& seeker() const { return seeker_; }
  // A warning or a note, for the pages to show.
  void tell(const std::string& line);
  // Gives a page that is open a moment to hear of it.
  void close(bool has_failed, const std::string& summary);

  // A job with several cameras has no runs of its own, and shows theirs side by side.
  Session& add_camera(const std::string& name);
  // By its number from 0. Null if there is none such.
  Session* camera(size_t index);
  // Why a camera gives no pictures; empty once it does.
  void set_absence(const std::string& cause);

  void pace() { playback_.set_paced(true); }
  bool has_had_page() const { return playback_.has_had_page(); }

  // None if there is no such request. Throws UsageError for a wrong one.
  std::optional<Reply> respond(std::string_view request, const Query& query);

  void begin(Device& device, const StreamFormat& input, const StreamFormat& output) override;
  int64_t max_frames_at_once(bool is_costly) const override;
  void hear(const HostBatch& samples) override;
  void see(const Sight& sight) override;
  void end() noexcept override { previewer_.end(); }

 private:
  bool is_watched() const;
  bool is_near_end() const;
  void present(const Sight& sight, Moment moment);
  bool control(std::string_view request, const Query& query);
  void report_state(const Query& query, Reply& reply);
  Totals recent_part(const Totals& totals, Clock::time_point now);
  void report_speed(Json& state);
  void report_cameras(Json& state, bool with_facts);

  const Options options_;
  const Statistics& statistics_;
  const StopFlag& stop_;
  Playback playback_;
  Previewer previewer_;
  Seeker seeker_;
  // When a picture was last asked for, and how many input frames take the time between two.
  std::atomic<Clock::time_point> picture_wanted_{};
  std::atomic<int64_t> frames_between_previews_ = INT64_MAX;

  // A map of a whole sound gives no result that would show progress.
  std::atomic<int64_t> samples_heard_ = 0;

  // Only the run uses these.
  Previewer::Label label_;
  int64_t next_number_ = 0;
  Clock::time_point next_preview_;
  int64_t pictures_kept_ = 0;
  Time preview_cost_{};
  int64_t next_pause_ = 0;  // in samples
  bool has_had_pause_ = false;

  // The run changes these under the lock, and reads them without it.
  std::mutex mutex_;
  std::condition_variable changed_;
  std::shared_ptr<Panel> panel_;
  int64_t runs_ = 0;
  int64_t first_frame_ = 0;
  std::optional<int64_t> last_frame_;
  std::optional<Rational> sample_rate_;
  bool counts_results_ = false;
  DeviceInfo device_;
  Json facts_;
  std::deque<std::pair<Clock::time_point, Totals>> readings_;
  std::deque<std::string> messages_;
  Json ending_;
  Clock::time_point followed_at_;
  bool is_ending_told_ = false;
  std::string absence_;
  int64_t earlier_events_ = 0;
  std::vector<std::pair<std::string, std::unique_ptr<Session>>> cameras_;
};

}  // namespace headrace::view
