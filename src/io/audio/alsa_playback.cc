#include <cmath>

#include "io/audio/alsa.h"
#include "io/audio/alsa_library.h"

namespace headrace::audio {
namespace {

// A bare card seldom takes floats, or one channel.
std::string with_plug_layer(const std::string& device) {
  return device.starts_with("hw:") ? "plug" + device : device;
}

class PlaybackSink final : public Sink {
 public:
  PlaybackSink(const std::string& name, const IoContext& context)
      : name_(name),
        context_(context),
        pcm_(open_alsa_pcm(with_plug_layer(name.substr(kAlsaPrefix.size())),
                           SND_PCM_STREAM_PLAYBACK, 0)) {}

  void begin(const StreamFormat& format) override {
    constexpr unsigned kBufferMicroseconds = 80'000;
    const int channels = format.planes.front().columns;
    const auto rate = static_cast<unsigned>(std::lround(format.rate.value()));
    check_alsa(alsa_.set_simply(pcm_.get(), SND_PCM_FORMAT_FLOAT, SND_PCM_ACCESS_RW_INTERLEAVED,
                                channels, rate, 1, kBufferMicroseconds),
               fmt::format("{}: cannot play {} channels at {} Hz", name_, channels, rate));
  }

  // A file is read far ahead, and what is left of that is not played after a stop.
  void write(const HostBatch& batch) override {
    constexpr int kWaitMilliseconds = 100;
    for (size_t done = 0; done < batch.count && !context_.stop;) {
      int64_t status =
          alsa_.write(pcm_.get(), batch.memory.data() + done * batch.stride, batch.count - done);
      if (status > 0) {
        done += status;
        continue;
      }
      if (status == 0 || status == -EAGAIN) status = alsa_.wait(pcm_.get(), kWaitMilliseconds);
      if (status == -EPIPE || status == -ESTRPIPE) {
        context_.notices.warn(name_ + ": underrun; the sound came too late, and had a pause");
        status = alsa_.prepare(pcm_.get());
      }
      if (status < 0 && status != -EINTR)
        throw Error("{}: cannot play on: {}", name_, alsa_.describe(static_cast<int>(status)));
    }
  }

  void finish() override {
    if (context_.stop) return;
    alsa_.set_nonblocking(pcm_.get(), 0);
    alsa_.drain(pcm_.get());
  }

 private:
  const Alsa& alsa_ = Alsa::get();
  std::string name_;
  IoContext context_;
  AlsaPcm pcm_;
};

}  // namespace

std::unique_ptr<Sink> open_playback(const std::string& name, const IoContext& context) {
  return naming(name, [&] { return std::make_unique<PlaybackSink>(name, context); });
}

}  // namespace headrace::audio
