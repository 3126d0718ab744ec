#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/byte_input.h"
#include "io/context.h"

namespace headrace::audio {

enum class Pcm { s16, s24, s32, f32, f64 };

// What raw PCM cannot say for itself, and what a sound card is to be set to.
struct RawOptions {
  std::optional<int> rate;
  int channels = 0;
  std::optional<Pcm> encoding;
};

// What a job wants of its sound. That chooses among a file's tracks, and a card's settings.
struct RecordingRequest {
  // Whether a recording of so many channels has the microphones.
  bool is_served_by(int count) const;
  // The channels that the array's own recorder has them on, if it has so many and others besides.
  std::vector<int> usual_channels(int count) const;

  RawOptions raw;
  int microphones = 0;  // 0: any number
  std::string array;    // its preset or its file
  std::vector<int> channels;
  std::vector<int> tracks;  // from 1; empty is those that fit
  bool is_one_of_several = false;
  int64_t batch = 0;  // in samples, if the user has set it
};

// One file, pipe or device of sound. Integer samples are scaled to lie from -1 to 1.
class Recording {
 public:
  struct Part {
    size_t count = 0;  // 0 at the end
    // Writes the samples, channels side by side. Several may run at once.
    std::function<void(float*)> decode;
  };

  virtual ~Recording() = default;

  // A file gives fewer than the request's capacity only at its end. Its memory is not used.
  virtual Part read(const ReadRequest& request) = 0;
  // Passes over up to `most` samples, and says how many: none only at the end.
  virtual int64_t skip(int64_t most);

  std::string name;
  int channels = 0;
  double rate = 0;
  bool has_tracks = false;
  std::optional<int64_t> length;  // none for a pipe or a device; a container's is an estimate
};

// Whatever libsndfile or libav reads, Acoular's HDF5, or raw PCM. On a pipe, of libsndfile's only
// WAV.
std::unique_ptr<Recording> open_recording(const std::string& name, const RecordingRequest& request,
                                          const IoContext& context);

// The channels of several recordings side by side. `channels` picks and orders them, from 0; empty
// is all.
std::unique_ptr<Source> join_recordings(std::vector<std::unique_ptr<Recording>> recordings,
                                        std::vector<int> channels, const IoContext& context);

struct PcmLayout {
  Pcm encoding = Pcm::s16;
  int channels = 0;
  double rate = 0;
  std::optional<int64_t> length;  // none: to the end of the input
};

// Little-endian samples from the input's position on.
std::unique_ptr<Recording> open_pcm(std::unique_ptr<ByteInput> input, const PcmLayout& layout,
                                    const IoContext& context);

// If the samples are plain PCM, moves the input to the first of them.
std::optional<PcmLayout> read_wave_header(ByteInput& input, Notices& notices);
// A file that libsndfile decodes. In FLAC, a damaged stretch becomes silence of its own length.
std::unique_ptr<Recording> open_decoded(const std::string& path, const IoContext& context);

constexpr size_t kSignatureBytes = 12;
// MOV, MP4, Matroska, MXF or AVI.
bool starts_like_container(std::string_view start);
// The sound tracks of a file that libav demuxes. What is lost or damaged becomes silence.
std::unique_ptr<Recording> open_container(const std::string& path, std::unique_ptr<ByteInput> input,
                                          const RecordingRequest& request,
                                          const IoContext& context);

// HDF5 with /time_data. Errors do not name the file.
std::unique_ptr<Recording> open_acoular(const std::string& path, const IoContext& context);

// For the readers above.
size_t bytes_of(Pcm encoding);
void to_floats(Pcm encoding, std::span<const std::byte> from, float* to);
Recording::Part already_decoded(std::vector<float> samples, int channels);
void report_silenced(const Recording& recording, int64_t first, int64_t end, Notices& notices);

}  // namespace headrace::audio
