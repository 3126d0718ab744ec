#include "io/media/demuxing/dvd_disc.h"

#ifdef HEADRACE_HAS_DVDREAD
#include <dvdread/dvd_udf.h>
#include <dvdread/ifo_read.h>
#endif

extern "C" {
#include <libavutil/intreadwrite.h>
}

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>
#include <mutex>

#include "base/error.h"
#include "base/number_text.h"
#include "io/media/demuxing/dvd.h"

namespace headrace::media {

int64_t DvdTitle::ticks() const {
  int64_t sum = 0;
  for (const DvdCell& cell : cells) sum += cell.ticks;
  return sum;
}

std::string DvdTitle::length_text() const {
  if (cells.empty()) return "damaged";
  const int64_t whole = (ticks() + kDvdTicksPerSecond / 2) / kDvdTicksPerSecond;
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string DvdDisc::list_titles(int except) const {
  std::vector<std::string> items;
  for (const DvdTitle& title : titles_) {
    if (title.number == except) continue;
    items.push_back(fmt::format("{} ({})", title.number, title.length_text()));
  }
  return fmt::format("{}", fmt::join(items, ", "));
}

void DvdDisc::choose(int number) {
  if (number > std::ssize(titles_))
    throw UsageError("has no title {}; its titles are {}", number, list_titles());
  // Without a number, a damaged title may be the longest.
  for (const DvdTitle& title : titles_) {
    if (!title.cells.empty() || (number > 0 && number != title.number)) continue;
    throw Error(
        "VTS_{:02}_0.IFO, which describes title {}, is missing or damaged, as is its backup{}{}",
        title.set, title.number, folder_ ? "" : ", or the image is cut off",
        titles_.size() > 1 ? fmt::format("; --title chooses among {}", list_titles()) : "");
  }
  chosen_ = number > 0 ? number - 1
                       : std::ranges::max_element(titles_, {}, &DvdTitle::ticks) - titles_.begin();
}

void DvdDisc::read(int64_t sector, std::span<uint8_t> to) const {
  for (const Vob& vob : vobs_) {
    const size_t bytes =
        std::min<size_t>(to.size(), std::max<int64_t>(vob.sectors - sector, 0) * kDvdSectorBytes);
    vob.file->read_at(std::as_writable_bytes(to.first(bytes)),
                      (vob.start + sector) * kDvdSectorBytes);
    to = to.subspan(bytes);
    sector = std::max<int64_t>(sector - vob.sectors, 0);
  }
  std::ranges::fill(to, 0);
}

#ifdef HEADRACE_HAS_DVDREAD

namespace {

using Ifo = std::unique_ptr<ifo_handle_t, Free<ifoClose>>;

int64_t ticks_of(const dvd_time_t& time) {
  const auto decimal = [](int digits) -> int64_t { return (digits >> 4) * 10 + (digits & 15); };
  const int64_t whole =
      (decimal(time.hour) * 60 + decimal(time.minute)) * 60 + decimal(time.second);
  // It is a timecode, whose second in NTSC is 30 frames.
  const bool is_pal = time.frame_u >> 6 == 1;
  return (whole * (is_pal ? 25 : 30) + decimal(time.frame_u & 0x3F)) * (is_pal ? 3600 : 3003);
}

// A disc has the two letters of ISO 639-1, some of them since withdrawn.
std::string three_letter_language(int code) {
  static const std::map<std::string, std::string> kCodes{
      {"in", "ind"},
      {"iw", "heb"},
      {"ji", "yid"},
#include <language_codes.inc>
  };
  const auto found =
      kCodes.find(lower_case({static_cast<char>(code >> 8), static_cast<char>(code & 0xFF)}));
  return found != kCodes.end() ? found->second : "";
}

// From BT.601's Y, Cr and Cb.
uint32_t palette_colour(uint32_t entry) {
  const double y = (static_cast<int>(entry >> 16 & 0xFF) - 16) * 255.0 / 219;
  const double cr = (static_cast<int>(entry >> 8 & 0xFF) - 128) * 255.0 / 224;
  const double cb = (static_cast<int>(entry & 0xFF) - 128) * 255.0 / 224;
  uint32_t rgb = 0;
  for (const double value : {y + 1.402 * cr, y - 0.714136 * cr - 0.344136 * cb, y + 1.772 * cb})
    rgb = rgb << 8 | std::clamp(std::lround(value), 0L, 255L);
  return rgb;
}

void add_dvd_track(DvdTitle& title, DvdTrack track) {
  if (std::ranges::count(title.tracks, track.id, &DvdTrack::id) == 0)
    title.tracks.push_back(std::move(track));
}

void add_dvd_audio(DvdTitle& title, const vtsi_mat_t& set, const pgc_t& chain) {
  // AC-3, MPEG-1, MPEG-2, LPCM and DTS.
  static const std::map<int, int> kFirstIds{
      {0, 0x80}, {2, 0x1C0}, {3, 0x1C0}, {4, 0xA0}, {6, 0x88}};
  for (int i = 0; i < std::min<int>(set.nr_of_vts_audio_streams, 8); ++i) {
    const audio_attr_t audio = set.vts_audio_attr[i];
    const int control = chain.audio_control[i];
    if (control >> 15 == 0 || !kFirstIds.contains(audio.audio_format)) continue;
    const int purpose = audio.code_extension;
    add_dvd_track(title, {kFirstIds.at(audio.audio_format) + (control >> 8 & 7),
                          three_letter_language(audio.lang_code),
                          (title.tracks.empty() ? AV_DISPOSITION_DEFAULT : 0) |
                              (purpose == 2 ? AV_DISPOSITION_VISUAL_IMPAIRED : 0) |
                              (purpose == 3 || purpose == 4 ? AV_DISPOSITION_COMMENT : 0)});
  }
}

// A wide title may have each track again, drawn for letterbox and for pan and scan.
void add_dvd_subtitles(DvdTitle& title, const vtsi_mat_t& set, const pgc_t& chain, bool is_wide) {
  for (int i = 0; i < std::min<int>(set.nr_of_vts_subp_streams, 32); ++i) {
    const uint32_t control = chain.subp_control[i];
    if (control >> 31 == 0) continue;
    const int purpose = set.vts_subp_attr[i].code_extension;
    add_dvd_track(title, {0x20 + static_cast<int>(control >> (is_wide ? 16 : 24) & 31),
                          three_letter_language(set.vts_subp_attr[i].lang_code),
                          (purpose >= 5 && purpose <= 7 ? AV_DISPOSITION_HEARING_IMPAIRED : 0) |
                              (purpose == 9 ? AV_DISPOSITION_FORCED : 0) |
                              (purpose >= 13 && purpose <= 15 ? AV_DISPOSITION_COMMENT : 0)});
  }
}

// Null unless it has something to play.
const pgc_t* program_chain(const ifo_handle_t& set, int number) {
  if (number < 1 || number > set.vts_pgcit->nr_of_pgci_srp) return nullptr;
  const pgc_t* chain = set.vts_pgcit->pgci_srp[number - 1].pgc;
  return chain != nullptr && chain->program_map != nullptr && chain->cell_playback != nullptr
             ? chain
             : nullptr;
}

// From the first of its chapters on. False if the tables contradict each other.
bool add_dvd_cells(DvdTitle& title, const pgc_t& chain, const std::vector<int>& programs) {
  std::vector<int> chapter_cells;
  for (const int program : programs) {
    if (program < 1 || program > chain.nr_of_programs) return false;
    chapter_cells.push_back(chain.program_map[program - 1] - 1);
    if (chapter_cells.back() < 0 || chapter_cells.back() >= chain.nr_of_cells) return false;
  }
  for (int i = std::ranges::min(chapter_cells); i < chain.nr_of_cells; ++i) {
    const cell_playback_t cell = chain.cell_playback[i];
    if (cell.block_type == BLOCK_TYPE_ANGLE_BLOCK && cell.block_mode > BLOCK_MODE_FIRST_CELL)
      continue;
    if (cell.last_sector < cell.first_sector) return false;
    title.cells.push_back({.first = cell.first_sector,
                           .last_unit = cell.last_vobu_start_sector,
                           .end = int64_t{cell.last_sector} + 1,
                           .ticks = ticks_of(cell.playback_time),
                           .is_interleaved = cell.interleaved != 0,
                           .is_seamless = cell.seamless_play != 0,
                           .starts_chapter = std::ranges::count(chapter_cells, i) > 0});
  }
  return true;
}

// A title is the program chains that its chapters name, in their order.
bool read_dvd_title(DvdTitle& title, const ifo_handle_t& set, int number_in_set) {
  if (number_in_set < 1 || number_in_set > set.vts_ptt_srpt->nr_of_srpts) return false;
  const ttu_t chapters = set.vts_ptt_srpt->title[number_in_set - 1];
  std::vector<int> order;
  std::map<int, std::vector<int>> programs;
  for (int i = 0; i < chapters.nr_of_ptts; ++i) {
    const int chain = chapters.ptt[i].pgcn;
    if (!programs.contains(chain)) order.push_back(chain);
    programs[chain].push_back(int{chapters.ptt[i].pgn});
  }
  const video_attr_t video = set.vtsi_mat->vts_video_attr;
  const bool is_wide = video.display_aspect_ratio == 3;
  title.rows = video.video_format == 0 ? 480 : 576;
  title.aspect = is_wide ? AVRational{16, 9} : AVRational{4, 3};
  for (const int number : order) {
    const pgc_t* chain = program_chain(set, number);
    if (chain == nullptr || !add_dvd_cells(title, *chain, programs[number])) return false;
    add_dvd_audio(title, *set.vtsi_mat, *chain);
    add_dvd_subtitles(title, *set.vtsi_mat, *chain, is_wide);
    if (number != order.front()) continue;
    for (size_t i = 0; i < title.palette.size(); ++i)
      title.palette[i] = palette_colour(chain->palette[i]);
  }
  return true;
}

std::shared_ptr<const std::vector<uint32_t>> unit_starts_of(const ifo_handle_t& set) {
  auto starts = std::make_shared<std::vector<uint32_t>>();
  if (const vobu_admap_t* map = set.vts_vobu_admap; map != nullptr && map->last_byte >= 7) {
    const uint32_t* first = map->vobu_start_sectors;
    starts->assign(first, first + (map->last_byte - 3) / sizeof(uint32_t));
    std::ranges::sort(*starts);
  }
  return starts;
}

// Set 0 is the disc's. Damage to the menus' tables need not matter, and can crash libdvdread. But
// only ifoOpen, which reads them, turns to the backup for a table that fails.
Ifo open_ifo(dvd_reader_t& reader, int set) {
  Ifo ifo(set == 0 ? ifoOpenVMGI(&reader) : ifoOpenVTSI(&reader, set));
  const bool has_tables =
      ifo && (set == 0 ? ifoRead_TT_SRPT(ifo.get()) != 0
                       : ifoRead_VTS_PTT_SRPT(ifo.get()) != 0 && ifoRead_PGCIT(ifo.get()) != 0 &&
                             ifoRead_TITLE_VOBU_ADMAP(ifo.get()) != 0);
  return has_tables ? std::move(ifo) : Ifo(ifoOpen(&reader, set));
}

std::vector<DvdTitle> read_dvd_titles(dvd_reader_t& reader) {
  const Ifo disc = open_ifo(reader, 0);
  if (!disc || disc->tt_srpt == nullptr || disc->tt_srpt->nr_of_srpts == 0) return {};
  std::map<int, std::pair<Ifo, std::shared_ptr<const std::vector<uint32_t>>>> sets;
  std::vector<DvdTitle> titles;
  for (int i = 0; i < disc->tt_srpt->nr_of_srpts; ++i) {
    const title_info_t entry = disc->tt_srpt->title[i];
    DvdTitle title{.number = i + 1, .set = entry.title_set_nr, .angles = entry.nr_of_angles};
    const bool is_new = !sets.contains(title.set);
    auto& [set, unit_starts] = sets[title.set];
    if (is_new && title.set > 0) set = open_ifo(reader, title.set);
    if (set && set->vtsi_mat != nullptr && set->vts_ptt_srpt != nullptr &&
        set->vts_pgcit != nullptr) {
      if (is_new) unit_starts = unit_starts_of(*set);
      title.unit_starts = unit_starts;
      if (!read_dvd_title(title, *set, entry.vts_ttn)) title.cells.clear();
    }
    titles.push_back(std::move(title));
  }
  return titles;
}

}  // namespace

DvdDisc::DvdDisc(const std::string& path, int title, const StopFlag& stop)
    : folder_(find_dvd_folder(path)) {
  // libdvdread sets global pointers as it opens a disc.
  static std::mutex library;
  const std::lock_guard lock(library);
  // It opens files through libdvdcss if that is installed, which would make ~/.dvdcss.
  setenv("DVDCSS_CACHE", "off", 0);
  static constexpr dvd_logger_cb kSilent{[](void*, dvd_logger_level_t, const char*, va_list) {}};
  const std::unique_ptr<dvd_reader_t, Free<DVDClose>> reader(
      DVDOpen2(nullptr, &kSilent, folder_ ? folder_->c_str() : path.c_str()));
  if (reader) titles_ = read_dvd_titles(*reader);
  if (titles_.empty()) {
    throw Error("{}VIDEO_TS.IFO, the list of titles, is missing or damaged, as is its backup{}",
                folder_ ? "" : "is no image of a DVD-Video disc, or its ",
                folder_ ? "; the VOB files can still be given one by one" : "");
  }
  choose(title);
  open_vobs(*reader, path, stop);
}

void DvdDisc::open_vobs(dvd_reader_s& reader, const std::string& path, const StopFlag& stop) {
  const int64_t needed = std::ranges::max(title().cells, {}, &DvdCell::end).end;
  const auto image = folder_ ? nullptr : std::make_shared<ByteInput>(path, stop);
  const auto name_of_part = [&](size_t part) {
    return fmt::format("VTS_{:02}_{}.VOB", title().set, part);
  };
  const auto sectors_in = [](const ByteInput& file) {
    return static_cast<int64_t>(file.size().value_or(0) / kDvdSectorBytes);
  };
  for (int64_t sectors = 0; sectors < needed; sectors += vobs_.back().sectors) {
    const std::string name = name_of_part(vobs_.size() + 1);
    Vob vob;
    if (image) {
      uint32_t bytes = 0;
      vob.start = UDFFindFile(&reader, fmt::format("/VIDEO_TS/{}", name).c_str(), &bytes);
      vob.sectors = bytes / kDvdSectorBytes;
      if (vob.start > 0) vob.file = image;
      if (vob.start + std::min(vob.sectors, needed - sectors) > sectors_in(*image))
        throw Error("is cut off before the end of title {}, in {}", title().number, name);
    } else if (const auto file = find_in_any_case(*folder_, name)) {
      vob.file = std::make_shared<ByteInput>(file->string(), stop);
      vob.sectors = sectors_in(*vob.file);
    }
    if (!vob.file) {
      throw Error("title {} is not all there: {} is missing{}", title().number, name,
                  vobs_.empty() ? "" : ", or a VOB file before it is cut off");
    }
    vobs_.push_back(std::move(vob));
  }
}

// Not by libdvdread's navRead, which prints its doubts on standard output.
std::optional<DvdUnit> DvdDisc::unit_at(int64_t sector) const {
  std::array<uint8_t, kDvdSectorBytes> pack{};
  read(sector, pack);
  // The contents of its two packets: presentation control, and data search.
  const uint8_t* pci = &pack[45];
  const uint8_t* dsi = &pack[1031];
  if (AV_RB32(pci - 7) != 0x1BF || AV_RB32(dsi - 7) != 0x1BF || AV_RB32(dsi + 4) != sector)
    return std::nullopt;
  constexpr int64_t kEndOfCell = 0x3FFFFFFF;
  const int64_t step = AV_RB32(dsi + 314) & kEndOfCell;
  const DvdUnit unit{
      .first = sector,
      .end = sector + AV_RB32(dsi + 8) + 1,
      .next = step > 0 && step != kEndOfCell ? std::optional(sector + step) : std::nullopt,
      .vob = AV_RB16(dsi + 24),
      .start_ticks = AV_RB32(pci + 12),
      .end_ticks = AV_RB32(pci + 16),
      .ticks_into_cell = ticks_of({dsi[28], dsi[29], dsi[30], dsi[31]})};
  // It lasts 1.2 s at most, but some programs stretch the last over the rest of the sound.
  const int64_t max_ticks = int64_t{10} * kDvdTicksPerSecond + (unit.next ? 0 : title().ticks());
  const int64_t ticks = unit.end_ticks - unit.start_ticks;
  return ticks >= 0 && ticks <= max_ticks ? std::optional(unit) : std::nullopt;
}

#else

DvdDisc::DvdDisc(const std::string& /*path*/, int /*title*/, const StopFlag& /*stop*/) {
  throw Error("is a DVD, and this build was made with HEADRACE_DVD=OFF; give its VOB files");
}

std::optional<DvdUnit> DvdDisc::unit_at(int64_t /*sector*/) const { return std::nullopt; }

#endif

}  // namespace headrace::media
