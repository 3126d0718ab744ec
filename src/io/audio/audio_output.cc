#include "io/audio/audio_output.h"

#include <sndfile.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/names.h"
#include "io/audio/alsa.h"
#include "io/frames/array_sinks.h"

namespace headrace::audio {
namespace {

// Writes for libsndfile, which overlooks the errors of its own writes as it closes a file.
class SoundOutlet {
 public:
  explicit SoundOutlet(OutputFile& file) : file_(file) {}

  SNDFILE* open(SF_INFO& info) {
    SF_VIRTUAL_IO calls{[](void* self) { return static_cast<SoundOutlet*>(self)->size_; },
                        [](sf_count_t offset, int origin, void* self) {
                          return static_cast<SoundOutlet*>(self)->seek(offset, origin);
                        },
                        nullptr,
                        [](const void* from, sf_count_t count, void* self) {
                          return static_cast<SoundOutlet*>(self)->write(from, count);
                        },
                        [](void* self) { return static_cast<SoundOutlet*>(self)->position_; }};
    return sf_open_virtual(&calls, SFM_WRITE, &info, this);
  }

  uint64_t size() const { return size_; }
  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  sf_count_t seek(sf_count_t offset, int origin) {
    position_ = offset + (origin == SEEK_SET ? 0 : origin == SEEK_CUR ? position_ : size_);
    // On a pipe, FLAC's header must stay as it was first written.
    is_out_of_reach_ = lseek(file_.descriptor(), position_, SEEK_SET) < 0 && position_ != size_;
    return position_;
  }

  sf_count_t write(const void* from, sf_count_t count) {
    try {
      if (!is_out_of_reach_)
        file_.write({static_cast<const std::byte*>(from), static_cast<size_t>(count)});
    } catch (const Error&) {
      failure_ = std::current_exception();
      return 0;
    }
    position_ += count;
    size_ = std::max(size_, position_);
    return count;
  }

  OutputFile& file_;
  sf_count_t position_ = 0;
  sf_count_t size_ = 0;
  bool is_out_of_reach_ = false;
  std::exception_ptr failure_;
};

class SoundFileSink final : public Sink {
 public:
  SoundFileSink(std::unique_ptr<OutputFile> file, bool is_flac, const IoContext& context)
      : file_(std::move(file)), is_flac_(is_flac), context_(context) {}

  void begin(const StreamFormat& format) override {
    SF_INFO info{
        .samplerate = static_cast<int>(std::lround(format.rate.value())),
        .channels = format.planes.front().columns,
        .format = is_flac_ ? SF_FORMAT_FLAC | SF_FORMAT_PCM_24 : SF_FORMAT_RF64 | SF_FORMAT_FLOAT};
    if (is_flac_ && info.channels > 8)
      throw UsageError("{}: FLAC holds 8 channels, not {}; write a .wav file", file_->name(),
                       info.channels);
    if (!is_flac_ && lseek(file_->descriptor(), 0, SEEK_CUR) < 0)
      throw UsageError("{}: WAV cannot be written to a pipe; use flac, raw or -", file_->name());
    sound_.reset(outlet_.open(info));
    check(sound_ != nullptr);
    sf_command(sound_.get(), is_flac_ ? SFC_SET_CLIPPING : SFC_RF64_AUTO_DOWNGRADE, nullptr,
               SF_TRUE);
  }

  void write(const HostBatch& batch) override {
    const std::span samples(reinterpret_cast<const float*>(batch.memory.data()),
                            batch.count * batch.stride / sizeof(float));
    if (is_flac_ && std::any_of(samples.begin(), samples.end(),
                                [](float value) { return std::abs(value) > 1; })) {
      context_.notices.warn(fmt::format(
          "{}: samples beyond full scale are clipped; a .wav file keeps them", file_->name()));
    }
    // FLAC holds a block back, and at worst takes less than floats do.
    constexpr size_t kBlockSamples = 4096;
    // A WAV file's header grows with its first samples.
    const size_t held = (is_flac_ ? kBlockSamples : 16) * batch.stride + 128;
    const auto count =
        static_cast<sf_count_t>(file_->room_for(batch.count, batch.stride, outlet_.size() + held));
    check(sf_writef_float(sound_.get(), samples.data(), count) == count);
    is_empty_ = false;
  }

  void finish() override {
    if (is_empty_) throw Error("{}: there was no sound to write", file_->name());
    check(sf_close(sound_.release()) == 0);
    file_->commit();
  }

 private:
  void check(bool succeeded) const {
    outlet_.rethrow_failure();
    if (!succeeded)
      throw Error("{}: cannot be written: {}", file_->name(), sf_strerror(sound_.get()));
  }

  std::unique_ptr<OutputFile> file_;
  bool is_flac_;
  bool is_empty_ = true;
  IoContext context_;
  SoundOutlet outlet_{*file_};
  std::unique_ptr<SNDFILE, decltype(&sf_close)> sound_{nullptr, sf_close};
};

}  // namespace

std::unique_ptr<Sink> open_audio_output(const std::string& path, const OutputPolicy& policy,
                                        const IoContext& context) {
  const std::string extension = extension_of(path);
  const bool is_raw = path == kPipeName || extension == "raw" || extension == "pcm";
  if (!is_raw && extension != "wav" && extension != "flac") {
    if (is_alsa_name(path)) return open_playback(path, context);
    throw UsageError("{}: sound goes to a wav, flac or raw file, to - or to alsa:DEVICE", path);
  }
  auto file = std::make_unique<OutputFile>(path, policy);
  if (!is_raw)
    return std::make_unique<SoundFileSink>(std::move(file), extension == "flac", context);
  file->refuse_terminal("sound");
  return frames::make_raw_sink(std::move(file));
}

}  // namespace headrace::audio
