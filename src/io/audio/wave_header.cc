#include "io/audio/recording.h"

#include <sndfile.h>

#include <cstring>
#include <map>

#include "base/error.h"
#include "io/audio/decoded_recording.h"

namespace headrace::audio {
namespace {

// Lets libsndfile read a header out of the input without consuming it.
struct HeaderView {
  static constexpr sf_count_t kMaxPipedBytes = 1 << 14;

  sf_count_t size() const {
    return static_cast<sf_count_t>(input.size().value_or(uint64_t{1} << 60));
  }

  sf_count_t read(void* to, sf_count_t count) {
    count = std::clamp<sf_count_t>((input.size() ? size() : kMaxPipedBytes) - position, 0, count);
    if (count == 0) return 0;
    try {
      if (input.size()) {
        input.read_at({static_cast<std::byte*>(to), static_cast<size_t>(count)}, position);
      } else {
        const std::string_view ahead = input.peek(position + count);
        count = static_cast<sf_count_t>(
            ahead.copy(static_cast<char*>(to), count, std::min<size_t>(position, ahead.size())));
      }
    } catch (const Error&) {
      return 0;
    }
    position += count;
    return count;
  }

  ByteInput& input;
  sf_count_t position = 0;
};

// A recorder that crashes leaves the sizes in its header at zero, or as it last wrote them.
uint64_t bytes_past_declared_end(ByteInput& input, uint64_t first_sample) {
  const std::string_view start = input.peek(8);
  if (!input.size() || !start.starts_with("RIFF")) return 0;
  uint32_t declared = 0;
  std::memcpy(&declared, &start[4], sizeof declared);
  return *input.size() - std::min(*input.size(), std::max(uint64_t{declared} + 8, first_sample));
}

}  // namespace

std::optional<PcmLayout> read_wave_header(ByteInput& input, Notices& notices) {
  HeaderView header{input};
  SF_VIRTUAL_IO calls{[](void* view) { return static_cast<HeaderView*>(view)->size(); },
                      [](sf_count_t offset, int origin, void* opaque) {
                        auto& view = *static_cast<HeaderView*>(opaque);
                        return view.position = std::max<sf_count_t>(
                                   0, offset + (origin == SEEK_SET   ? 0
                                                : origin == SEEK_CUR ? view.position
                                                                     : view.size()));
                      },
                      [](void* to, sf_count_t count, void* view) {
                        return static_cast<HeaderView*>(view)->read(to, count);
                      },
                      nullptr, [](void* view) { return static_cast<HeaderView*>(view)->position; }};
  SF_INFO info{};
  const SoundFile file(sf_open_virtual(&calls, SFM_READ, &info, &header), sf_close);
  if (!file) throw Error("{}: cannot be read as sound: {}", input.name(), sf_strerror(nullptr));
  static const std::map<int, Pcm> kPlain{{SF_FORMAT_PCM_16, Pcm::s16},
                                         {SF_FORMAT_PCM_24, Pcm::s24},
                                         {SF_FORMAT_PCM_32, Pcm::s32},
                                         {SF_FORMAT_FLOAT, Pcm::f32},
                                         {SF_FORMAT_DOUBLE, Pcm::f64}};
  const auto plain = kPlain.find(info.format & SF_FORMAT_SUBMASK);
  if (plain == kPlain.end()) return std::nullopt;

  report_if_cut_off(file.get(), input.name(), info.frames, notices);
  sf_seek(file.get(), 0, SEEK_SET);
  constexpr uint64_t kLargestAppendedTag = 1 << 16;
  const uint64_t undeclared = bytes_past_declared_end(input, header.position);
  if (info.frames == 0 && undeclared > 0) {
    notices.warn(fmt::format("{}: its header was never finished; all that follows it is read",
                             input.name()));
    info.frames = INT64_MAX;
  } else if (undeclared > kLargestAppendedTag) {
    notices.damage(fmt::format("{}: has {} bytes more than its header says, which are not read",
                               input.name(), undeclared));
  }
  // A recorder writes a header before it knows the length, and puts a huge one there.
  const bool has_length =
      input.size() || (info.frames > 0 && info.frames < (1 << 27) / info.channels);
  std::vector<std::byte> passed(input.size() ? 0 : header.position);
  if (input.size()) input.skip(header.position);
  input.read(passed);
  return PcmLayout{plain->second, info.channels, static_cast<double>(info.samplerate),
                   has_length ? std::optional(info.frames) : std::nullopt};
}

}  // namespace headrace::audio
