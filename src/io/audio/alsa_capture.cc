#include <cmath>

#include "engine/statistics.h"
#include "io/audio/alsa.h"
#include "io/audio/alsa_library.h"

namespace headrace::audio {
namespace {

struct CaptureFormat {
  snd_pcm_format_t format;
  Pcm encoding;
};

// The best first. S24_LE lies in the low bytes of four, and is shifted up.
constexpr std::array<CaptureFormat, 6> kCaptureFormats{{{SND_PCM_FORMAT_S32_LE, Pcm::s32},
                                                        {SND_PCM_FORMAT_S24_3LE, Pcm::s24},
                                                        {SND_PCM_FORMAT_S24_LE, Pcm::s32},
                                                        {SND_PCM_FORMAT_FLOAT_LE, Pcm::f32},
                                                        {SND_PCM_FORMAT_S16_LE, Pcm::s16},
                                                        {SND_PCM_FORMAT_FLOAT64_LE, Pcm::f64}}};

// An open device, and the settings that are still possible for it.
class CaptureDevice {
 public:
  // The plug layer may convert only what the user has asked for, and never mixes channels.
  CaptureDevice(const std::string& name, const RawOptions& given)
      : pcm_(open_alsa_pcm(name, SND_PCM_STREAM_CAPTURE,
                           SND_PCM_NO_AUTO_CHANNELS | (given.rate ? 0 : SND_PCM_NO_AUTO_RESAMPLE) |
                               (given.encoding ? 0 : SND_PCM_NO_AUTO_FORMAT))) {
    snd_pcm_hw_params_t* choices = nullptr;
    check_alsa(alsa_->new_choices(&choices), "cannot be set up");
    choices_.reset(choices);
    check_alsa(alsa_->all_choices(pcm(), choices), "cannot be set up");
    alsa_->min_channels(choices, &min_channels_);
    alsa_->max_channels(choices, &max_channels_);
  }

  snd_pcm_t* pcm() const { return pcm_.get(); }

  // As a sound server does, which mixes its source's channels to fit.
  bool takes_any_count() const {
    return min_channels_ == 1 && max_channels_ >= 32 && alsa_->type(pcm()) != SND_PCM_TYPE_HW;
  }

  // The fewest that serve the request; or else all, for an error that counts them.
  int best_count(const RecordingRequest& request) const {
    if (request.raw.channels > 0) return request.raw.channels;
    const auto most = static_cast<int>(std::min(max_channels_, 1024U));
    for (int count = 1; count <= most; ++count) {
      if (request.is_served_by(count) && has(count)) return count;
    }
    return most;
  }

  void set_channels(int count) {
    if (!has(count)) {
      throw UsageError("has {} channels, not {}",
                       min_channels_ == max_channels_
                           ? std::to_string(max_channels_)
                           : fmt::format("from {} to {}", min_channels_, max_channels_),
                       count);
    }
    check_alsa(alsa_->set_channels(pcm(), choices_.get(), count), "cannot be set up");
    check_alsa(alsa_->set_access(pcm(), choices_.get(), SND_PCM_ACCESS_RW_INTERLEAVED),
               "does not interleave its channels, so name it with plughw");
  }

  CaptureFormat set_format(std::optional<Pcm> given) {
    for (const CaptureFormat& one : kCaptureFormats) {
      const Pcm name = one.format == SND_PCM_FORMAT_S24_LE ? Pcm::s24 : one.encoding;
      if (given.value_or(name) == name && alsa_->set_format(pcm(), choices_.get(), one.format) == 0)
        return one;
    }
    if (given) throw UsageError("does not record in that --dtype; leave it out");
    throw Error("has no little-endian samples of 16 bits or more; use plughw, with --dtype i32");
  }

  int set_rate(std::optional<int> given) {
    unsigned rate = given.value_or(48'000);
    check_alsa(alsa_->set_rate_near(pcm(), choices_.get(), &rate, nullptr), "cannot be set up");
    if (given && std::cmp_not_equal(rate, *given))
      throw UsageError("does not record at {} Hz; the nearest rate is {} Hz", *given, rate);
    return static_cast<int>(rate);
  }

  // Gives the buffer's length. Only the period delays the sound, so the buffer can be long.
  int64_t install(int rate, int64_t batch) {
    snd_pcm_uframes_t period = rate / 100;
    if (batch > 0) period = std::min<uint64_t>(period, std::max<int64_t>(batch, rate / 1000));
    snd_pcm_uframes_t buffer = rate;
    check_alsa(alsa_->set_period_near(pcm(), choices_.get(), &period, nullptr), "cannot be set up");
    check_alsa(alsa_->set_buffer_near(pcm(), choices_.get(), &buffer), "cannot be set up");
    check_alsa(alsa_->install(pcm(), choices_.get()), "cannot be set up");
    return static_cast<int64_t>(buffer);
  }

 private:
  bool has(int count) const { return alsa_->test_channels(pcm(), choices_.get(), count) == 0; }

  const Alsa* alsa_ = &Alsa::get();
  AlsaPcm pcm_;
  std::unique_ptr<snd_pcm_hw_params_t, decltype(Alsa::free_choices)> choices_{nullptr,
                                                                              alsa_->free_choices};
  unsigned min_channels_ = 0;
  unsigned max_channels_ = 0;
};

// The only device whose own channels serve the request.
std::optional<AlsaDevice> find_array(const RecordingRequest& request) {
  std::vector<AlsaDevice> found;
  for (const AlsaDevice& listed : list_alsa_devices(SND_PCM_STREAM_CAPTURE)) {
    try {
      const CaptureDevice device(listed.name, request.raw);
      if (!device.takes_any_count() && request.is_served_by(device.best_count(request)))
        found.push_back(listed);
    } catch (const Error&) {
      continue;
    }
  }
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

CaptureDevice choose_capture_device(const std::string& name, const RecordingRequest& request,
                                    Notices& notices) {
  const std::string own = name.substr(kAlsaPrefix.size());
  CaptureDevice device(own, request.raw);
  if (!device.takes_any_count() || request.raw.channels > 0) return device;
  if (request.microphones == 0) throw UsageError("takes any number of channels; name a card");
  // Any card would do for one or two.
  const bool may_choose = (own.empty() || own == "default") && request.microphones > 2;
  if (const std::optional<AlsaDevice> array = may_choose ? find_array(request) : std::nullopt) {
    notices.note(fmt::format("{}: would mix channels, so {}{} ({}) is used, which fits the array",
                             name, kAlsaPrefix, array->name, array->description));
    return {array->name, request.raw};
  }
  notices.warn(fmt::format(
      "{}: takes any number of channels, as a sound server does, and may mix or reorder the "
      "microphones. Name the card itself; {}",
      name, alsa_devices_text(SND_PCM_STREAM_CAPTURE)));
  return device;
}

class CapturedRecording final : public Recording {
 public:
  CapturedRecording(const std::string& device, const RecordingRequest& request,
                    const IoContext& context)
      : context_(context), device_(choose_capture_device(device, request, context.notices)) {
    name = device;
    channels = device_.best_count(request);
    device_.set_channels(channels);
    format_ = device_.set_format(request.raw.encoding);
    const int hertz = device_.set_rate(request.raw.rate);
    rate = hertz;
    stride_ = channels * bytes_of(format_.encoding);
    buffer_.resize(device_.install(hertz, request.batch) * stride_);
  }

  Part read(const ReadRequest& request) override {
    constexpr int kWaitMilliseconds = 100;
    constexpr int kMaxEmptyWaits = 50;
    if (!std::exchange(has_started_, true)) start();
    for (int empty_waits = 0; !has_ended_ && !context_.stop;) {
      if (lost_ > 0) return silence(std::min(request.capacity, lost_));
      int64_t status = alsa_.wait(device_.pcm(), kWaitMilliseconds);
      if (status >= 0) {
        status = alsa_.read(device_.pcm(), buffer_.data(),
                            std::min(request.capacity, buffer_.size() / stride_));
      }
      if (status > 0) return take(status);
      if (status == -EPIPE || status == -ESTRPIPE) {
        restart();
      } else if (status < 0 && status != -EAGAIN && status != -EINTR) {
        end(status == -ENODEV || status == -EBADFD ? "was unplugged"
                                                   : fmt::format("failed ({})", describe(status)));
      } else if (Clock::now() - read_until_ > std::chrono::milliseconds(kWaitMilliseconds) &&
                 ++empty_waits == kMaxEmptyWaits) {
        end("stopped giving sound");
      }
    }
    return {};
  }

 private:
  const char* describe(int64_t status) const { return alsa_.describe(static_cast<int>(status)); }
  double seconds_of(size_t samples) const { return static_cast<double>(samples) / rate; }
  Time time_of(size_t samples) const { return Time(std::llround(seconds_of(samples) * 1e9)); }

  void start() {
    check_alsa(alsa_.start(device_.pcm()), name + ": cannot start to record");
    read_until_ = Clock::now();
  }

  Part take(size_t count) {
    const Clock::time_point now = Clock::now();
    const int64_t waiting = alsa_.available(device_.pcm());
    read_until_ = waiting >= 0 ? now - time_of(waiting) : read_until_ + time_of(count);
    done_ += count;
    const auto bytes = std::span(buffer_).first(count * stride_);
    if (format_.format == SND_PCM_FORMAT_S24_LE) {
      std::shift_right(bytes.begin(), bytes.end(), 1);
      for (size_t i = 0; i < bytes.size(); i += 4) bytes[i] = {};
    }
    std::vector<float> samples(count * channels);
    to_floats(format_.encoding, bytes, samples.data());
    return already_decoded(std::move(samples), channels);
  }

  Part silence(size_t count) {
    lost_ -= count;
    done_ += count;
    return already_decoded(std::vector<float>(count * channels), channels);
  }

  // ALSA does not count what an overrun loses, so the clock does.
  void restart() {
    int status = alsa_.prepare(device_.pcm());
    if (status >= 0) status = alsa_.start(device_.pcm());
    if (status < 0) return end(fmt::format("failed ({})", describe(status)));
    const Clock::time_point now = Clock::now();
    lost_ = std::llround(seconds(now - std::exchange(read_until_, now)) * rate);
    context_.notices.damage(fmt::format(
        "{}: overrun, as the job fell behind; the sound from {:.3f} to {:.3f} s is lost, and is "
        "taken as silence",
        name, seconds_of(done_), seconds_of(done_ + lost_)));
  }

  void end(const std::string& cause) {
    has_ended_ = true;
    if (done_ == 0) throw Error("{}: {} before its first sample", name, cause);
    context_.notices.damage(fmt::format("{}: {} after {:.3f} s; what was recorded is kept", name,
                                        cause, seconds_of(done_)));
  }

  const Alsa& alsa_ = Alsa::get();
  IoContext context_;
  CaptureDevice device_;
  CaptureFormat format_{};
  size_t stride_ = 0;
  std::vector<std::byte> buffer_;
  Clock::time_point read_until_;  // when the next sample was recorded
  size_t done_ = 0;
  size_t lost_ = 0;  // and not yet given as silence
  bool has_started_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Recording> open_capture(const std::string& name, const RecordingRequest& request,
                                        const IoContext& context) {
  context.note_input(true);
  return naming(name, [&] { return std::make_unique<CapturedRecording>(name, request, context); });
}

}  // namespace headrace::audio
