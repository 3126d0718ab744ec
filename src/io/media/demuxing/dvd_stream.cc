#include "io/media/demuxing/dvd_stream.h"

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <utility>

#include "base/error.h"

namespace headrace::media {
namespace {

// A PTS or DTS is 33 bits in five bytes, with marker bits between.
int64_t read_pes_stamp(const uint8_t* stamp) {
  return int64_t{stamp[0] >> 1 & 7} << 30 | int64_t{AV_RB16(stamp + 1) >> 1} << 15 |
         AV_RB16(stamp + 3) >> 1;
}

void shift_pes_stamp(uint8_t* stamp, int64_t shift) {
  const int64_t ticks = std::max<int64_t>(read_pes_stamp(stamp) + shift, 0);
  stamp[0] = (stamp[0] & 0xF1) | (ticks >> 29 & 0x0E);
  AV_WB16(stamp + 1, (ticks >> 14 & 0xFFFF) | 1);
  AV_WB16(stamp + 3, (ticks << 1 & 0xFFFF) | 1);
}

// A packet of video, sound or subtitles.
struct PesPacket {
  uint8_t& id;
  uint8_t* pts;  // these may be null
  uint8_t* dts;
  std::span<const uint8_t> payload;
};

constexpr uint8_t kPesPrivateId = 0xBD;
constexpr uint8_t kPesPaddingId = 0xBE;
constexpr uint8_t kPesNavigationId = 0xBF;
constexpr uint8_t kPesVideoId = 0xE0;

// Turns navigation packets into padding on the way. False if the sector is no pack.
bool visit_pes_packets(std::span<uint8_t> pack, const auto& visit) {
  if (AV_RB32(pack.data()) != 0x1BA) return false;
  for (size_t at = 14 + (pack[13] & 7); at + 9 < pack.size() && AV_RB24(&pack[at]) == 1;) {
    uint8_t* packet = &pack[at];
    const size_t bytes = 6 + AV_RB16(packet + 4);
    at += bytes;
    if (at > pack.size()) return false;
    uint8_t& id = packet[3];
    if (id == kPesNavigationId) id = kPesPaddingId;
    if (id != kPesPrivateId && (id < 0xC0 || id > 0xEF)) continue;
    if ((packet[6] & 0x30) != 0) {
      throw Error(
          "is encrypted (CSS), and Headrace does not decrypt discs; give a copy that is not "
          "encrypted");
    }
    const bool has_pts = (packet[7] & 0x80) != 0;
    const bool has_dts = has_pts && (packet[7] & 0x40) != 0;
    const size_t header = 9 + packet[8];
    if (header > bytes || packet[8] < (has_dts ? 10 : has_pts ? 5 : 0)) return false;
    visit(PesPacket{id, has_pts ? packet + 9 : nullptr, has_dts ? packet + 14 : nullptr,
                    std::span(packet + header, bytes - header)});
  }
  return true;
}

// For how many fields MPEG video is shown: before its first coded picture, and in all.
std::pair<int, int> count_mpeg_fields(std::span<const uint8_t> video) {
  int before = 0;
  int all = 0;
  int groups = 0;
  std::optional<int> first_place;
  bool is_before = false;
  for (size_t at = 0; at + 8 <= video.size(); ++at) {
    const uint32_t code = AV_RB32(&video[at]);
    int fields = 0;
    if (code == 0x1B8) {
      ++groups;
    } else if (code == 0x100) {
      const int place = AV_RB16(&video[at + 4]) >> 6;  // temporal_reference
      if (!first_place) first_place = place;
      is_before = groups <= 1 && place < *first_place;
      fields = 2;
    } else if (code == 0x1B5 && video[at + 4] >> 4 == 8) {
      // The picture's coding extension may make it a single field, or repeat one.
      fields = (video[at + 6] & 3) != 3 ? -1 : video[at + 7] >> 1 & 1;
    }
    all += fields;
    before += is_before ? fields : 0;
  }
  return {before, all};
}

}  // namespace

DvdStream::DvdStream(const DvdDisc& disc, const StopFlag& stop) : disc_(disc) {
  for (const DvdCell& cell : disc.title().cells) {
    is_chapter_due_ = cell.starts_chapter;
    add_cell(cell, stop);
  }
  // CSS leaves many sectors clear, and some discs their whole opening.
  constexpr int kPlaces = 8;
  std::vector<uint8_t> sample(size_t{32} * kDvdSectorBytes);
  for (int i = 0; i < kPlaces; ++i) read(sectors() * i / kPlaces, sample);
  begun_subtitles_.clear();
}

// Most cells are known from their first and last VOBU.
void DvdStream::add_cell(const DvdCell& cell, const StopFlag& stop) {
  const std::optional<DvdUnit> first = disc_.unit_at(cell.first);
  const std::optional<DvdUnit> last = disc_.unit_at(cell.last_unit);
  // Some discs give NTSC's lengths in true seconds.
  const int64_t tolerance = kDvdTicksPerSecond / 5 + cell.ticks / 500;
  if (cell.is_interleaved || !first || !last || cell.last_unit >= cell.end ||
      std::abs(last->end_ticks - first->start_ticks - cell.ticks) > tolerance)
    return add_units(cell, stop);
  DvdUnit closing = *last;
  closing.end = cell.end;
  add(cell.first, *first, closing, cell.is_seamless);
}

// Sectors without a sound navigation pack go with the next VOBU that has one.
void DvdStream::add_units(const DvdCell& cell, const StopFlag& stop) {
  const int64_t cell_end_ticks = end_ticks_ + cell.ticks;
  int64_t first = cell.first;
  for (int64_t sector = first; sector < cell.end && !stop;) {
    std::optional<DvdUnit> unit = disc_.unit_at(sector);
    if (!unit) {
      ++sector;
      continue;
    }
    const bool is_opening = first == cell.first;
    if (is_opening && sector > first) unit->start_ticks -= unit->ticks_into_cell;
    unit->end = std::min(unit->end, cell.end);
    add(first, *unit, *unit, is_opening && cell.is_seamless, !is_opening && sector > first);
    first = sector = cell.is_interleaved ? unit->next.value_or(cell.end) : unit->end;
  }
  if (first >= cell.end) return;
  // Nothing tells the clock of the rest. It is likeliest to be the one before.
  const int64_t start = latest_unit_.end_ticks;
  const DvdUnit rest{.first = first,
                     .end = cell.end,
                     .vob = latest_unit_.vob,
                     .start_ticks = start,
                     .end_ticks = start + std::max<int64_t>(cell_end_ticks - end_ticks_, 0)};
  add(first, rest, rest, true);
}

// The sectors from `first` to the end of `closing`.
void DvdStream::add(int64_t first, const DvdUnit& opening, const DvdUnit& closing, bool is_seamless,
                    bool follows_damage) {
  Run run{.first = first, .sectors = closing.end - first};
  bool keeps_clock = false;
  bool is_adjacent = false;
  if (!runs_.empty()) {
    run.position = sectors();
    run.shift = runs_.back().shift;
    run.sound_from = runs_.back().sound_from;
    is_adjacent = first == latest_unit_.end;
    const bool is_same_recording = is_adjacent && opening.vob == latest_unit_.vob;
    const int64_t step = opening.start_ticks - latest_unit_.end_ticks;
    keeps_clock = std::abs(step) <= kDvdTicksPerSecond / (is_same_recording ? 5 : 1000) ||
                  (is_same_recording && follows_damage && step > 0);
    if (!keeps_clock) end_ticks_ = shown_span(latest_unit_).second + run.shift;
  }
  if (!keeps_clock) run.shift = end_ticks_ - shown_span(opening).first;
  if (!keeps_clock && !is_seamless && !runs_.empty()) {
    run.sound_from = end_ticks_;
    for (auto earlier = runs_.rbegin(); earlier != runs_.rend(); ++earlier) {
      if (earlier->sound_until != INT64_MAX) break;
      earlier->sound_until = end_ticks_;
    }
  }
  run.start_ticks = end_ticks_;
  if (std::exchange(is_chapter_due_, false)) chapters_.push_back(end_ticks_);
  if (keeps_clock && is_adjacent) {
    runs_.back().sectors += run.sectors;
  } else {
    runs_.push_back(run);
  }
  end_ticks_ = closing.end_ticks + run.shift;
  latest_unit_ = closing;
}

// A VOBU at either end of a recording may be stretched over a frame or two of sound, which would
// leave a gap between the pictures. This is its time without that. A longer pause is meant.
std::pair<int64_t, int64_t> DvdStream::shown_span(const DvdUnit& unit) const {
  constexpr int64_t kMaxSectors = 1024;
  std::vector<uint8_t> packs(std::min(unit.end - unit.first, kMaxSectors) * kDvdSectorBytes);
  disc_.read(unit.first, packs);
  std::vector<uint8_t> video;
  std::optional<int64_t> first_pts;
  for (size_t at = 0; at < packs.size(); at += kDvdSectorBytes) {
    visit_pes_packets(std::span(packs).subspan(at, kDvdSectorBytes), [&](const PesPacket& packet) {
      if (packet.id != kPesVideoId) return;
      if (video.empty() && packet.pts != nullptr) first_pts = read_pes_stamp(packet.pts);
      std::ranges::copy(packet.payload, std::back_inserter(video));
    });
  }
  if (!first_pts) return {unit.start_ticks, unit.end_ticks};
  const auto [before, all] = count_mpeg_fields(video);
  const int64_t frame_ticks = disc_.title().rows == 576 ? 3600 : 3003;
  const auto refined = [](int64_t stated, int64_t counted) {
    return std::abs(counted - stated) <= kDvdTicksPerSecond / 10 ? counted : stated;
  };
  return {refined(unit.start_ticks, *first_pts - before * frame_ticks / 2),
          refined(unit.end_ticks, *first_pts + (all - before) * frame_ticks / 2)};
}

const DvdStream::Run& DvdStream::run_at(int64_t position) const {
  return *std::prev(std::ranges::upper_bound(runs_, position, {}, &Run::position));
}

size_t DvdStream::read(int64_t position, std::span<uint8_t> to) {
  const Run& run = run_at(position);
  const int64_t count = std::clamp<int64_t>(run.position + run.sectors - position, 0,
                                            std::ssize(to) / kDvdSectorBytes);
  disc_.read(run.first + position - run.position, to.first(count * kDvdSectorBytes));
  for (int64_t i = 0; i < count; ++i) {
    const std::span pack = to.subspan(i * kDvdSectorBytes, kDvdSectorBytes);
    if (restamp(pack, run.shift)) continue;
    std::ranges::fill(pack, 0);
    bad_sectors_.insert(position + i);
  }
  return count * kDvdSectorBytes;
}

// Also turns what is not wanted into padding. False if it is no pack.
bool DvdStream::restamp(std::span<uint8_t> pack, int64_t shift) {
  return visit_pes_packets(pack, [&](const PesPacket& packet) {
    if (packet.pts != nullptr) shift_pes_stamp(packet.pts, shift);
    if (packet.dts != nullptr) shift_pes_stamp(packet.dts, shift);
    if (packet.id != kPesPrivateId || packet.payload.empty() || packet.payload[0] >> 5 != 1) return;
    const int subtitles = packet.payload[0];
    const bool is_listed = std::ranges::count(disc_.title().tracks, subtitles, &DvdTrack::id) > 0;
    if (is_listed && packet.pts != nullptr) begun_subtitles_.insert(subtitles);
    // libav would take the tail of a subtitle for the start of one, and lose the next.
    if (!begun_subtitles_.contains(subtitles)) packet.id = kPesPaddingId;
  });
}

int64_t DvdStream::prepare_seek(int64_t ticks) {
  begun_subtitles_.clear();
  const auto after = std::ranges::upper_bound(runs_, ticks, {}, &Run::start_ticks);
  if (after == runs_.begin()) return 0;
  const Run& run = *std::prev(after);
  const std::vector<uint32_t>& starts = *disc_.title().unit_starts;
  int64_t found = run.first;
  auto low = std::ranges::lower_bound(starts, run.first);
  for (auto high = std::ranges::lower_bound(starts, run.first + run.sectors); low < high;) {
    const auto middle = low + (high - low) / 2;
    // One that is damaged counts as too late.
    if (const auto unit = disc_.unit_at(*middle); unit && unit->start_ticks + run.shift <= ticks) {
      found = *middle;
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return run.position + found - run.first;
}

bool DvdStream::has_bad_sectors(int64_t first, int64_t end) const {
  const auto bad = bad_sectors_.lower_bound(first);
  return bad != bad_sectors_.end() && *bad < end;
}

bool DvdStream::plays_sound(int64_t position, int64_t ticks) const {
  const Run& run = run_at(position);
  return ticks >= run.sound_from && ticks < run.sound_until;
}

}  // namespace headrace::media
