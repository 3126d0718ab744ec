// A title of a DVD as one MPEG program stream, whose clock runs on from cell to cell.
#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "io/media/demuxing/dvd_disc.h"

namespace headrace::media {

// Its positions are in sectors, and its times in ticks. Errors do not name the disc.
class DvdStream {
 public:
  // The time of the first picture. Sound and decoding may start before it.
  static constexpr int64_t kStartTicks = int64_t{10} * kDvdTicksPerSecond;

  // Throws Error if the title is encrypted. The disc must outlive it.
  DvdStream(const DvdDisc& disc, const StopFlag& stop);

  int64_t sectors() const { return runs_.back().position + runs_.back().sectors; }
  int64_t end_ticks() const { return end_ticks_; }
  const std::vector<int64_t>& chapters() const { return chapters_; }

  // Reads up to the end of a run, and gives the bytes. Throws Error if they are encrypted.
  size_t read(int64_t position, std::span<uint8_t> to);
  // The start of a VOBU at or before that time, from which reading is to go on.
  int64_t prepare_seek(int64_t ticks);
  // Whether any sector that was read there holds no pack.
  bool has_bad_sectors(int64_t first, int64_t end) const;
  // What is added to the disc's timestamps there.
  int64_t shift_at(int64_t position) const { return run_at(position).shift; }
  // Whether a player gives sound of that time which is stored there. It cuts it where a cell of
  // another recording starts.
  bool plays_sound(int64_t position, int64_t ticks) const;

 private:
  // Sectors that lie together, and have one clock.
  struct Run {
    int64_t position = 0;
    int64_t first = 0;  // on the disc
    int64_t sectors = 0;
    int64_t shift = 0;  // from the disc's clock
    int64_t start_ticks = 0;
    int64_t sound_from = INT64_MIN;
    int64_t sound_until = INT64_MAX;
  };

  void add_cell(const DvdCell& cell, const StopFlag& stop);
  void add_units(const DvdCell& cell, const StopFlag& stop);
  void add(int64_t first, const DvdUnit& opening, const DvdUnit& closing, bool is_seamless,
           bool follows_damage = false);
  std::pair<int64_t, int64_t> shown_span(const DvdUnit& unit) const;
  const Run& run_at(int64_t position) const;
  bool restamp(std::span<uint8_t> pack, int64_t shift);

  const DvdDisc& disc_;
  std::vector<Run> runs_;
  std::vector<int64_t> chapters_;
  int64_t end_ticks_ = kStartTicks;
  DvdUnit latest_unit_;
  bool is_chapter_due_ = false;
  std::set<int64_t> bad_sectors_;
  std::set<int> begun_subtitles_;  // since the latest seek
};

}  // namespace headrace::media
