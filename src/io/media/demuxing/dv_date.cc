#include "io/media/demuxing/dv_date.h"

#include <fmt/format.h>

#include <chrono>

namespace headrace::media {
namespace {

// IEC 61834: a frame is sequences of 150 blocks of 80 bytes. Blocks 3 to 5 of each sequence hold,
// after a three-byte name, 15 five-byte packs about the video.
constexpr size_t kBlockBytes = 80;
constexpr size_t kSequenceBytes = 150 * kBlockBytes;
constexpr size_t kPackBytes = 5;
constexpr uint8_t kDatePack = 0x62;
constexpr uint8_t kTimePack = 0x63;

// Two decimal digits; 100, which no field allows, if they are not.
int digits(uint8_t byte, uint8_t mask) {
  const int value = byte & mask;
  return (value & 0xF) > 9 || (value >> 4) > 9 ? 100 : 10 * (value >> 4) + (value & 0xF);
}

std::string read_date(std::span<const uint8_t> pack) {
  const int short_year = digits(pack[4], 0xFF);
  const int year = short_year + (short_year < 75 ? 2000 : 1900);
  const int month = digits(pack[3], 0x1F);
  const int day = digits(pack[2], 0x3F);
  const bool is_real = short_year < 100 && (std::chrono::year(year) / month / day).ok();
  return is_real ? fmt::format("{}-{:02}-{:02}", year, month, day) : "";
}

std::string read_time(std::span<const uint8_t> pack) {
  const int hour = digits(pack[4], 0x3F);
  const int minute = digits(pack[3], 0x7F);
  const int second = digits(pack[2], 0x7F);
  const bool is_real = hour < 24 && minute < 60 && second < 60;
  return is_real ? fmt::format("{:02}:{:02}:{:02}", hour, minute, second) : "";
}

}  // namespace

std::string dv_recording_date(std::span<const uint8_t> frame) {
  std::string date;
  std::string time;
  for (; frame.size() >= kSequenceBytes; frame = frame.subspan(kSequenceBytes)) {
    for (size_t block = 3; block <= 5; ++block) {
      for (size_t index = 0; index < 15; ++index) {
        const auto pack = frame.subspan(block * kBlockBytes + 3 + index * kPackBytes, kPackBytes);
        if (pack[0] == kDatePack && date.empty()) date = read_date(pack);
        if (pack[0] == kTimePack && time.empty()) time = read_time(pack);
      }
    }
  }
  // An encoder with no date to give writes the start of 1970.
  if (date.empty() || time.empty() || date == "2070-01-01") return "";
  return date + "T" + time;
}

}  // namespace headrace::media
