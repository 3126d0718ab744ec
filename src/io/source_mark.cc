#include "io/source_mark.h"

extern "C" {
#include <libavutil/crc.h>
}
#include <fmt/format.h>
#include <sys/xattr.h>

#include <filesystem>
#include <fstream>
#include <set>

#include "base/names.h"
#include "io/media/demuxing/dvd.h"

namespace headrace {
namespace {

constexpr const char* kFingerprintAttribute = "user.headrace.content.1";

}  // namespace

std::string fingerprint_of(const std::string& input) {
  namespace fs = std::filesystem;
  constexpr uint64_t kPieceBytes = 1 << 16;
  std::error_code ignored;
  std::set<fs::path> files;
  if (const std::optional<fs::path> folder = media::find_dvd_folder(input)) {
    for (const auto& entry : fs::directory_iterator(*folder, ignored)) files.insert(entry.path());
  } else {
    files.insert(input);
  }
  std::erase_if(files, [](const fs::path& file) { return !is_plain_file(file); });
  uint64_t bytes = 0;
  uint32_t checksum = 0;
  std::string piece(kPieceBytes, '\0');
  for (const fs::path& file : files) {
    const uint64_t size = fs::file_size(file, ignored);
    bytes += size;
    // Two tapes may well open with the same blue screen.
    for (const uint64_t start : {uint64_t{0}, size / 2, size - std::min(size, kPieceBytes)}) {
      std::ifstream stream(file, std::ios::binary);
      stream.seekg(static_cast<std::streamoff>(start)).read(piece.data(), kPieceBytes);
      checksum = av_crc(av_crc_get_table(AV_CRC_32_IEEE), checksum,
                        reinterpret_cast<const uint8_t*>(piece.data()), stream.gcount());
    }
  }
  return files.empty() ? "" : fmt::format("{}-{:08x}", bytes, checksum);
}

void mark_source(const std::string& output, const std::string& input) {
  if (output == kNullName || output == kScreenName || !is_plain_file(output)) return;
  const std::string mark = fingerprint_of(input);
  setxattr(output.c_str(), kFingerprintAttribute, mark.data(), mark.size(), 0);
}

std::string marked_source(const std::string& output) {
  std::string mark(32, '\0');
  const ssize_t size = getxattr(output.c_str(), kFingerprintAttribute, mark.data(), mark.size());
  mark.resize(std::max<ssize_t>(size, 0));
  return mark;
}

std::string abridged(const std::string& command, size_t max_bytes) {
  if (command.size() <= max_bytes) return command;
  constexpr std::string_view kGap = " ... ";
  size_t end = max_bytes / 4;
  size_t start = command.size() - (max_bytes - end - kGap.size());
  const auto is_within_letter = [&](size_t at) { return (command[at] & 0xc0) == 0x80; };
  while (end > 0 && is_within_letter(end)) --end;
  while (is_within_letter(start)) ++start;
  return fmt::format("{}{}{}", command.substr(0, end), kGap, command.substr(start));
}

}  // namespace headrace
