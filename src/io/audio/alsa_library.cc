#include "io/audio/alsa_library.h"

#include <filesystem>

#include "io/audio/alsa.h"

namespace headrace::audio {
namespace {

void ignore_alsa_message(const char*, int, const char*, int, const char*, ...) {}

// Frees what libasound has allocated.
std::string take_alsa_text(char* text) {
  const std::unique_ptr<char, decltype(&std::free)> owner(text, std::free);
  return text != nullptr ? text : "";
}

void add_devices_of_card(int card, snd_pcm_stream_t direction, std::vector<AlsaDevice>& all) {
  const Alsa& alsa = Alsa::get();
  snd_ctl_t* control = nullptr;
  if (alsa.open_card(&control, fmt::format("hw:{}", card).c_str(), 0) < 0) return;
  const std::unique_ptr<snd_ctl_t, decltype(alsa.close_card)> open(control, alsa.close_card);
  snd_pcm_info_t* info = nullptr;
  if (alsa.new_info(&info) < 0) return;
  const std::unique_ptr<snd_pcm_info_t, decltype(alsa.free_info)> owner(info, alsa.free_info);
  char* name = nullptr;
  alsa.card_name(card, &name);
  const std::string description = take_alsa_text(name);
  alsa.set_info_stream(info, direction);
  for (int device = -1; alsa.next_device(control, &device) == 0 && device >= 0;) {
    alsa.set_info_device(info, device);
    if (alsa.device_info(control, info) == 0)
      all.push_back({fmt::format("hw:{},{}", card, device), description});
  }
}

std::vector<AlsaDevice> configured_devices(snd_pcm_stream_t direction) {
  const Alsa& alsa = Alsa::get();
  std::vector<AlsaDevice> all;
  void** hints = nullptr;
  if (alsa.hints(-1, "pcm", &hints) < 0) return all;
  const std::unique_ptr<void*, decltype(alsa.free_hints)> owner(hints, alsa.free_hints);
  for (void** hint = hints; *hint != nullptr; ++hint) {
    const auto part = [&](const char* key) { return take_alsa_text(alsa.hint_part(*hint, key)); };
    const std::string description = part("DESC");
    if (part("NAME") != "null" &&
        part("IOID") != (direction == SND_PCM_STREAM_CAPTURE ? "Output" : "Input"))
      all.push_back({part("NAME"), description.substr(0, description.find('\n'))});
  }
  return all;
}

std::string why_unopened(int status) {
  switch (-status) {
    case ENOENT:
    case ENODEV:
    case ENXIO: return "there is no such device";
    case EBUSY:
    case EAGAIN: return "is busy, as another program or the sound server has it open";
    case EACCES:
    case EPERM: return "permission is denied; add the user to the group 'audio'";
    default: return fmt::format("cannot be opened: {}", Alsa::get().describe(status));
  }
}

}  // namespace

const Alsa& Alsa::get() {
  static const Alsa alsa = [] {
    Alsa loaded;
    loaded.set_log(ignore_alsa_message);
    return loaded;
  }();
  return alsa;
}

bool is_alsa_name(const std::string& name) {
  std::error_code ignored;
  return name.starts_with(kAlsaPrefix) && !std::filesystem::exists(name, ignored);
}

std::vector<AlsaDevice> list_alsa_devices(snd_pcm_stream_t direction) {
  std::vector<AlsaDevice> all;
  for (int card = -1; Alsa::get().next_card(&card) == 0 && card >= 0;)
    add_devices_of_card(card, direction, all);
  return all.empty() ? configured_devices(direction) : all;
}

std::string alsa_devices_text(snd_pcm_stream_t direction) {
  const char* kind = direction == SND_PCM_STREAM_CAPTURE ? "capture" : "playback";
  std::vector<std::string> names;
  for (const auto& [name, description] : list_alsa_devices(direction)) {
    names.push_back(fmt::format("{}{}", kAlsaPrefix, name));
    if (!description.empty()) names.back() += fmt::format(" ({})", description);
  }
  return names.empty() ? fmt::format("ALSA finds no {} device on this machine", kind)
                       : fmt::format("the {} devices are {}", kind, fmt::join(names, ", "));
}

AlsaPcm open_alsa_pcm(const std::string& device, snd_pcm_stream_t direction, int mode) {
  const Alsa& alsa = Alsa::get();
  snd_pcm_t* pcm = nullptr;
  // Otherwise it would wait for a busy device.
  const int status = alsa.open(&pcm, device.empty() ? "default" : device.c_str(), direction,
                               mode | SND_PCM_NONBLOCK);
  if (status < 0) throw Error("{}; {}", why_unopened(status), alsa_devices_text(direction));
  return {pcm, alsa.close};
}

void check_alsa(int status, std::string_view failure) {
  if (status < 0) throw Error("{}: {}", failure, Alsa::get().describe(status));
}

}  // namespace headrace::audio
