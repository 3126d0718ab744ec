// A DVD's tables, as libdvdread parses them, and the sectors of its VOB files.
#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/byte_input.h"
#include "io/media/libav.h"

struct dvd_reader_s;

namespace headrace::media {

constexpr int kDvdSectorBytes = 2048;
// All times on a disc are in these.
constexpr int kDvdTicksPerSecond = 90000;

// A stretch of a title. Its sectors count from the start of the title set's first VOB file.
struct DvdCell {
  int64_t first = 0;
  int64_t last_unit = 0;  // where its last VOBU starts
  int64_t end = 0;
  int64_t ticks = 0;
  bool is_interleaved = false;  // with other angles or versions
  bool is_seamless = false;     // its sound runs on from the cell before
  bool starts_chapter = false;
};

struct DvdTrack {
  int id = 0;            // of its stream, as libav has it
  std::string language;  // ISO 639-2/B, or empty
  int disposition = 0;
};

struct DvdTitle {
  int64_t ticks() const;
  std::string length_text() const;

  int number = 0;
  int set = 0;
  int angles = 1;
  std::vector<DvdCell> cells;  // of the first angle, as played; none if the tables are damaged
  std::vector<DvdTrack> tracks;
  std::array<uint32_t, 16> palette{};  // of the subtitles, as 0xRRGGBB
  int rows = 0;                        // of the television system
  AVRational aspect{};                 // of the whole picture
  // The first sector of each VOBU in the title set.
  std::shared_ptr<const std::vector<uint32_t>> unit_starts;
};

// What the navigation pack at the start of a VOBU says of it.
struct DvdUnit {
  int64_t first = 0;  // sector
  int64_t end = 0;
  std::optional<int64_t> next;  // of its cell
  int vob = 0;                  // the recording, within which one clock runs
  int64_t start_ticks = 0;
  int64_t end_ticks = 0;
  int64_t ticks_into_cell = 0;
};

// Errors do not name the disc.
class DvdDisc {
 public:
  // Title 0 is the longest.
  DvdDisc(const std::string& path, int title, const StopFlag& stop);

  const std::vector<DvdTitle>& titles() const { return titles_; }
  const DvdTitle& title() const { return titles_[chosen_]; }
  // As in "1 (0:02:10), 2 (damaged)".
  std::string list_titles(int except = 0) const;

  // Whole sectors of the title's set, as they are stored: libdvdread would decrypt them if it
  // could.
  void read(int64_t sector, std::span<uint8_t> to) const;
  // None if no sound navigation pack is there.
  std::optional<DvdUnit> unit_at(int64_t sector) const;

 private:
  struct Vob {
    std::shared_ptr<ByteInput> file;
    int64_t start = 0;  // sector of that file
    int64_t sectors = 0;
  };

  void choose(int number);
  void open_vobs(dvd_reader_s& reader, const std::string& path, const StopFlag& stop);

  std::optional<std::filesystem::path> folder_;
  std::vector<DvdTitle> titles_;
  size_t chosen_ = 0;
  std::vector<Vob> vobs_;
};

}  // namespace headrace::media
