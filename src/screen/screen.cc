#include "screen/screen.h"

#include "base/number_text.h"
#include "screen/governor.h"
#include "screen/operators.h"
#include "screen/player.h"

namespace headrace::screen {
namespace {

// Copies results out of the engine's slots, for the player's queue.
class QueueingSink final : public ScreenSink {
 public:
  QueueingSink(Player& player, Programme programme, const Statistics& statistics)
      : player_(player), programme_(std::move(programme)), statistics_(statistics) {
    player_.begin_run(programme_);
  }
  ~QueueingSink() override { player_.end_run(); }

  void join(Pipeline& pipeline, const StreamFormat& output) override {
    pipeline.is_watched = !player_.is_untimed();
    // The copies cost time, so they wait for the wipe's key. That runs a file again.
    if (pipeline.source->format().video && !player_.is_untimed()) {
      const std::atomic<bool>& is_wanted = player_.offer_wipe();
      if (is_wanted || !programme_.span)
        pipeline.operators.insert(pipeline.operators.begin(), &keeper_.emplace(is_wanted));
    }
    if (output.video || output.planes.size() > 1) return;
    Notices& notices = player_.notices();
    pipeline.operators.push_back(&leveller_.emplace(
        programme_.levels
            ? programme_.levels
            : frames::implied_levels(output.sample_type, programme_.original, notices),
        notices));
  }

  bool takes_pictures_on(Device& device) override {
    if (!player_.shares_with(device)) return false;
    device_ = &device;
    copies_ = device.open_side_queue();
    kernel_ = device.load(Packer::kernel_code());
    return true;
  }

  void begin(const StreamFormat& format) override {
    pool_.emplace(leveller_ ? format : as_video(format), device_);
    packer_.emplace(format);
    if (keeper_) keeper_->keep_on(device_);
  }

  void write(const HostBatch& batch) override {
    std::vector<TimedPicture> pictures = pictures_for(batch.info);
    for (size_t i = 0; i < batch.count; ++i)
      packer_.value().pack(pictures[i].result.samples->on_host.data(), batch.frame(i).data());
    hand_over(std::move(pictures));
  }

  void write_resident(const DeviceBatch& batch) override {
    std::vector<TimedPicture> pictures = pictures_for(batch.info);
    for (size_t i = 0; i < pictures.size(); ++i) {
      packer_.value().pack(pictures[i].result.samples->address(), batch.first + i * batch.stride,
                           *kernel_, *copies_);
    }
    copies_->finish();
    hand_over(std::move(pictures));
  }

  void finish() override { player_.play_out(); }

 private:
  std::vector<TimedPicture> pictures_for(std::span<const FrameInfo> given) {
    std::vector<FrameInfo> all(given.begin(), given.end());
    if (programme_.rate) set_even_times(all, count_, *programme_.rate);
    count_ += std::ssize(all);
    std::vector<TimedPicture> pictures;
    for (const FrameInfo& info : all) {
      const PictureNotes notes = PictureNotes::of(info);
      TimedPicture& picture = pictures.emplace_back(
          TimedPicture{pool_.value().take(), notes.original, programme_.orientation, info.time,
                       info.duration, info.gap_after});
      picture.result.levels = notes.levels;
      picture.original.part = programme_.framing;
      made_ += info.duration;
    }
    return pictures;
  }

  void hand_over(std::vector<TimedPicture> pictures) {
    player_.add(std::move(pictures));
    if (player_.is_untimed()) return;
    const Player::Tally tally = player_.tally();
    const int halvings = governor_.halvings(
        {Clock::now(), made_, statistics_.totals()[Stage::compute].busy, tally.waits, tally});
    std::optional<std::string> flags;
    for (int i = 0; i < halvings && programme_.speed_up; ++i) {
      if (std::optional<std::string> faster = programme_.speed_up()) flags = std::move(faster);
    }
    if (flags) {
      player_.notices().warn(
          fmt::format("screen: this machine cannot keep up, so it goes on with {}", *flags));
    } else if (halvings > 0 && tally.has_sound && tally.stalls > 0) {
      player_.notices().warn("screen: this machine cannot keep up, so the sound waits at times");
    }
  }

  Player& player_;
  Programme programme_;
  const Statistics& statistics_;
  std::optional<OriginalKeeper> keeper_;
  std::optional<ArrayLeveller> leveller_;
  Device* device_ = nullptr;  // if the pictures stay on it
  std::unique_ptr<SideQueue> copies_;
  std::unique_ptr<Kernel> kernel_;
  std::optional<Packer> packer_;
  std::optional<PicturePool> pool_;
  int64_t count_ = 0;
  Time made_{};
  Governor governor_;
};

}  // namespace

Screen::Screen(const Options& options, const IoContext& context, const Statistics& statistics,
               std::function<void()> on_close)
    : statistics_(statistics),
      player_(std::make_unique<Player>(options, context, std::move(on_close))) {
  player_->wait_for_window();
}

Screen::~Screen() = default;

std::unique_ptr<ScreenSink> Screen::open(Programme programme) {
  return std::make_unique<QueueingSink>(*player_, std::move(programme), statistics_);
}

std::optional<Time> Screen::take_seek() { return player_->take_seek(); }

void Screen::seek_earlier() { player_->seek_earlier(); }

Screen::Report Screen::finish() {
  const Player::Tally tally = player_->tally();
  if (tally.shown == 1 && !player_->is_untimed()) player_->linger();
  Report report{fmt::format("{} shown, {} dropped", counted(tally.shown, "picture"), tally.dropped),
                {{"pictures_shown", tally.shown},
                 {"pictures_dropped", tally.dropped},
                 {"stalls", tally.stalls},
                 {"worst_offset_s", seconds(tally.worst_offset)},
                 {"interop", player_->is_sharing() ? 1 : 0}}};
  if (tally.stalls > 0 && tally.has_sound) report.text += ", " + counted(tally.stalls, "stall");
  if (player_->is_sharing()) report.text += ", with no download";
  return report;
}

std::string Screen::screenshot() { return player_->screenshot(); }

}  // namespace headrace::screen
