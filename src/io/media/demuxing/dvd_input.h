// A title of a DVD for libav's demuxer of program streams, with all that only the IFO files say.
#pragma once

#include <exception>
#include <map>
#include <string>

#include "io/context.h"
#include "io/media/demuxing/dvd_stream.h"

namespace headrace::media {

// Errors do not name the disc.
class DvdInput {
 public:
  // Title 0 is the longest, and then a notice tells of the others.
  DvdInput(const std::string& path, int title, const IoContext& context);
  DvdInput(const DvdInput&) = delete;
  DvdInput& operator=(const DvdInput&) = delete;

  int title() const { return disc_.title().number; }

  // It has a stream for each of the title's tracks, in their order. This object must outlive it.
  InputContext open();
  // After probing: the length, chapters, aspect, languages and palette.
  void describe(AVFormatContext& container, AVStream& video) const;
  // To the VOBU that has this timestamp. Returns libav's status.
  int seek(AVFormatContext& container, int64_t ticks);

  // For every packet, in order. Where recordings are joined, the sound that would overlap is not.
  bool is_played(const AVPacket& packet, const AVStream& stream);
  // Whether there were bad sectors before this packet, or the end, and after the one before.
  bool has_passed_damage(const AVPacket* packet);
  // What a read has thrown, which libav cannot pass on.
  void throw_if_failed() const;

 private:
  struct Sound {
    int64_t position = 0;
    // Of the latest that was played.
    int64_t shift = 0;
    int64_t end_ticks = 0;
  };

  static int read_bytes(void* self, uint8_t* to, int size);
  static int64_t seek_bytes(void* self, int64_t offset, int whence);
  void tell_of_titles(bool was_named) const;

  std::string path_;
  Notices& notices_;
  DvdDisc disc_;
  DvdStream stream_;
  ByteReader reader_;
  int64_t offset_ = 0;
  std::vector<uint8_t> sectors_;
  std::exception_ptr failure_;
  int64_t checked_until_ = 0;    // sector
  std::map<int, Sound> sounds_;  // the latest packet of each stream
};

}  // namespace headrace::media
