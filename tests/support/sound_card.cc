// A sound card as a plug-in for libasound. It records a raw file over and over, or plays into one.
// tests/cli/sound_cards.py configures it.

// With this, ALSA's headers export the plug-in's version.
#define PIC
#include <alsa/asoundlib.h>
#include <alsa/pcm_external.h>
#include <sys/timerfd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <fstream>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

namespace {

using Clock = std::chrono::steady_clock;

std::string text_in(snd_config_t* settings, const char* key) {
  snd_config_t* node = nullptr;
  const char* text = "";
  if (snd_config_search(settings, key, &node) == 0) snd_config_get_string(node, &text);
  return text;
}

// -1 if it is not there.
long number_in(snd_config_t* settings, const char* key) {
  snd_config_t* node = nullptr;
  long number = -1;
  if (snd_config_search(settings, key, &node) == 0) snd_config_get_integer(node, &number);
  return number;
}

struct Card {
  static Card& of(snd_pcm_ioplug_t* plug) { return *static_cast<Card*>(plug->private_data); }

  long samples_since(Clock::time_point time) const {
    return static_cast<long>(std::chrono::duration<double>(Clock::now() - time).count() *
                             plug.rate);
  }

  int start() {
    // The sound in the room has gone on meanwhile.
    if (first_start) position = samples_since(*first_start);
    started = Clock::now();
    first_start = first_start.value_or(started);
    return 0;
  }

  snd_pcm_sframes_t pointer() {
    const auto taken = static_cast<long>(plug.appl_ptr);
    if (plug.stream == SND_PCM_STREAM_PLAYBACK)
      return plug.state == SND_PCM_STATE_PREPARED ? 0 : taken;
    if (plug.state != SND_PCM_STATE_RUNNING) return 0;
    if (position == overrun_at) {
      overrun_at = -1;
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      return -EPIPE;
    }
    const long full = taken + static_cast<long>(plug.buffer_size) - 1;
    return is_paced ? std::min(samples_since(started), full) : full;
  }

  snd_pcm_sframes_t transfer(char* samples, size_t stride, long count) {
    if (plug.stream == SND_PCM_STREAM_PLAYBACK) {
      std::ofstream(file, std::ios::app).write(samples, static_cast<long>(count * stride));
      return count;
    }
    if (position == unplugged_at) return -ENODEV;
    if (position == overrun_at) return -EAGAIN;
    for (const long event : {unplugged_at, overrun_at}) {
      if (event > position) count = std::min(count, event - position);
    }
    for (long n = 0; n < count; ++n, ++position)
      std::copy_n(&sound[position * stride % sound.size()], stride, samples + n * stride);
    return count;
  }

  snd_pcm_ioplug_t plug{};
  std::string file;
  std::vector<char> sound;
  bool is_paced = false;
  long overrun_at = -1;
  long unplugged_at = -1;
  long position = 0;
  Clock::time_point started;
  std::optional<Clock::time_point> first_start;
};

constexpr snd_pcm_ioplug_callback_t kCallbacks{
    .start = [](snd_pcm_ioplug_t* plug) { return Card::of(plug).start(); },
    .stop = [](snd_pcm_ioplug_t* /*plug*/) { return 0; },
    .pointer = [](snd_pcm_ioplug_t* plug) { return Card::of(plug).pointer(); },
    .transfer =
        [](snd_pcm_ioplug_t* plug, const snd_pcm_channel_area_t* areas, snd_pcm_uframes_t offset,
           snd_pcm_uframes_t count) {
          const size_t stride = areas->step / 8;
          return Card::of(plug).transfer(static_cast<char*>(areas->addr) + offset * stride, stride,
                                         static_cast<long>(count));
        },
    .close =
        [](snd_pcm_ioplug_t* plug) {
          close(plug->poll_fd);
          delete &Card::of(plug);
          return 0;
        },
    .poll_revents =
        [](snd_pcm_ioplug_t* plug, pollfd* /*files*/, unsigned /*count*/, unsigned short* events) {
          uint64_t ticks = 0;
          const bool has_ticked = read(plug->poll_fd, &ticks, sizeof ticks) > 0;
          *events = !has_ticked ? 0 : plug->stream == SND_PCM_STREAM_CAPTURE ? POLLIN : POLLOUT;
          return 0;
        }};

void offer(snd_pcm_ioplug_t* plug, snd_config_t* settings) {
  const std::array<unsigned, 2> accesses{SND_PCM_ACCESS_RW_INTERLEAVED,
                                         SND_PCM_ACCESS_MMAP_INTERLEAVED};
  const auto format =
      static_cast<unsigned>(snd_pcm_format_value(text_in(settings, "format").c_str()));
  const auto rate = static_cast<unsigned>(number_in(settings, "rate"));
  const long channels = number_in(settings, "channels");
  snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_ACCESS, 2, accesses.data());
  snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_FORMAT, 1, &format);
  snd_pcm_ioplug_set_param_list(plug, SND_PCM_IOPLUG_HW_RATE, 1, &rate);
  // With none, it is like a sound server.
  snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_CHANNELS, channels > 0 ? channels : 1,
                                  channels > 0 ? channels : 32);
  snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_PERIOD_BYTES, 64, 1 << 20);
  snd_pcm_ioplug_set_param_minmax(plug, SND_PCM_IOPLUG_HW_PERIODS, 2, 1024);
}

}  // namespace

extern "C" {

// NOLINTBEGIN(bugprone-reserved-identifier, misc-unused-parameters): ALSA's macros declare these
SND_PCM_PLUGIN_DEFINE_FUNC(sound_card) {
  static_cast<void>(root);
  if (number_in(conf, "busy") > 0) return -EBUSY;
  auto card = std::make_unique<Card>();
  card->file = text_in(conf, stream == SND_PCM_STREAM_CAPTURE ? "heard" : "played");
  std::ifstream file(card->file);
  card->sound.assign(std::istreambuf_iterator(file), {});
  card->is_paced = number_in(conf, "paced") > 0;
  card->overrun_at = number_in(conf, "overrun_at");
  card->unplugged_at = number_in(conf, "unplugged_at");
  card->plug = {.version = SND_PCM_IOPLUG_VERSION,
                .name = "sound card for tests",
                .flags = SND_PCM_IOPLUG_FLAG_BOUNDARY_WA,
                .poll_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
                .poll_events = POLLIN,
                .callback = &kCallbacks,
                .private_data = card.get()};
  const itimerspec every_10_ms{{0, 10'000'000}, {0, 10'000'000}};
  timerfd_settime(card->plug.poll_fd, 0, &every_10_ms, nullptr);
  if (const int status = snd_pcm_ioplug_create(&card->plug, name, stream, mode); status < 0)
    return status;
  offer(&card->plug, conf);
  *pcmp = card.release()->plug.pcm;
  return 0;
}

SND_PCM_PLUGIN_SYMBOL(sound_card)
// NOLINTEND(bugprone-reserved-identifier, misc-unused-parameters)
}
