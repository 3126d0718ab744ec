// libasound, found at run time so that a server does not need it.
#pragma once

#include <alsa/asoundlib.h>

#include <memory>
#include <string>
#include <vector>

#include "backend/shared_library.h"

namespace headrace::audio {

struct Alsa {
  // Loads it on first use, and keeps its log off the terminal. Throws Error when there is none.
  static const Alsa& get();

  SharedLibrary library{"libasound.so.2", "install ALSA, as with `apt install libasound2`"};
  HEADRACE_IMPORT(set_log, snd_lib_error_set_handler);
  HEADRACE_IMPORT(describe, snd_strerror);

  HEADRACE_IMPORT(open, snd_pcm_open);
  HEADRACE_IMPORT(close, snd_pcm_close);
  HEADRACE_IMPORT(type, snd_pcm_type);
  HEADRACE_IMPORT(set_simply, snd_pcm_set_params);
  HEADRACE_IMPORT(prepare, snd_pcm_prepare);
  HEADRACE_IMPORT(start, snd_pcm_start);
  HEADRACE_IMPORT(wait, snd_pcm_wait);
  HEADRACE_IMPORT(available, snd_pcm_avail_update);
  HEADRACE_IMPORT(read, snd_pcm_readi);
  HEADRACE_IMPORT(write, snd_pcm_writei);
  HEADRACE_IMPORT(set_nonblocking, snd_pcm_nonblock);
  HEADRACE_IMPORT(drain, snd_pcm_drain);

  HEADRACE_IMPORT(new_choices, snd_pcm_hw_params_malloc);
  HEADRACE_IMPORT(free_choices, snd_pcm_hw_params_free);
  HEADRACE_IMPORT(all_choices, snd_pcm_hw_params_any);
  HEADRACE_IMPORT(set_access, snd_pcm_hw_params_set_access);
  HEADRACE_IMPORT(set_format, snd_pcm_hw_params_set_format);
  HEADRACE_IMPORT(min_channels, snd_pcm_hw_params_get_channels_min);
  HEADRACE_IMPORT(max_channels, snd_pcm_hw_params_get_channels_max);
  HEADRACE_IMPORT(test_channels, snd_pcm_hw_params_test_channels);
  HEADRACE_IMPORT(set_channels, snd_pcm_hw_params_set_channels);
  HEADRACE_IMPORT(set_rate_near, snd_pcm_hw_params_set_rate_near);
  HEADRACE_IMPORT(set_period_near, snd_pcm_hw_params_set_period_size_near);
  HEADRACE_IMPORT(set_buffer_near, snd_pcm_hw_params_set_buffer_size_near);
  HEADRACE_IMPORT(install, snd_pcm_hw_params);

  HEADRACE_IMPORT(next_card, snd_card_next);
  HEADRACE_IMPORT(card_name, snd_card_get_name);
  HEADRACE_IMPORT(open_card, snd_ctl_open);
  HEADRACE_IMPORT(close_card, snd_ctl_close);
  HEADRACE_IMPORT(next_device, snd_ctl_pcm_next_device);
  HEADRACE_IMPORT(new_info, snd_pcm_info_malloc);
  HEADRACE_IMPORT(free_info, snd_pcm_info_free);
  HEADRACE_IMPORT(set_info_device, snd_pcm_info_set_device);
  HEADRACE_IMPORT(set_info_stream, snd_pcm_info_set_stream);
  HEADRACE_IMPORT(device_info, snd_ctl_pcm_info);
  HEADRACE_IMPORT(hints, snd_device_name_hint);
  HEADRACE_IMPORT(hint_part, snd_device_name_get_hint);
  HEADRACE_IMPORT(free_hints, snd_device_name_free_hint);
};

using AlsaPcm = std::unique_ptr<snd_pcm_t, int (*)(snd_pcm_t*)>;

struct AlsaDevice {
  std::string name;
  std::string description;
};

// The devices of the sound cards or, where there is no card, those that the configuration lists.
std::vector<AlsaDevice> list_alsa_devices(snd_pcm_stream_t direction);
// The end of a message, as in "the capture devices are alsa:hw:1,0 (ReSpeaker)".
std::string alsa_devices_text(snd_pcm_stream_t direction);

// Its calls do not block. An Error names the cause and the devices that there are.
AlsaPcm open_alsa_pcm(const std::string& device, snd_pcm_stream_t direction, int mode);
// Throws Error("`failure`: the reason") for a negative status.
void check_alsa(int status, std::string_view failure);

}  // namespace headrace::audio
