#include "io/audio/recording.h"

#include <ogg/ogg.h>
#include <sndfile.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "base/error.h"

namespace headrace::audio {
namespace {

using SoundFile = std::unique_ptr<SNDFILE, decltype(&sf_close)>;

constexpr sf_count_t kEndless = sf_count_t{1} << 60;

// Lets libsndfile read a header out of the input without consuming it.
struct HeaderView {
  static constexpr sf_count_t kMaxPipedBytes = 1 << 14;
  static constexpr int kMaxTells = 1 << 16;

  SoundFile open(SF_INFO& info) {
    SF_VIRTUAL_IO calls{[](void* view) { return static_cast<HeaderView*>(view)->claimed_size; },
                        [](sf_count_t offset, int origin, void* opaque) {
                          auto& view = *static_cast<HeaderView*>(opaque);
                          return view.position = std::max<sf_count_t>(
                                     0, offset + (origin == SEEK_SET   ? 0
                                                  : origin == SEEK_CUR ? view.position
                                                                       : view.claimed_size));
                        },
                        [](void* to, sf_count_t count, void* view) {
                          return static_cast<HeaderView*>(view)->read(to, count);
                        },
                        nullptr, [](void* view) { return static_cast<HeaderView*>(view)->tell(); }};
    return {sf_open_virtual(&calls, SFM_READ, &info, this), sf_close};
  }

  // In an endless file, a chunk whose size wraps round has libsndfile read it for ever.
  sf_count_t tell() { return ++tells > kMaxTells ? claimed_size : position; }

  sf_count_t read(void* to, sf_count_t count) {
    const auto end = static_cast<sf_count_t>(input.size().value_or(kMaxPipedBytes));
    count = std::clamp<sf_count_t>(end - position, 0, count);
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
  sf_count_t claimed_size;
  sf_count_t position = 0;
  int tells = 0;
};

// A recorder that crashes leaves the sizes in its header at zero, or as it last wrote them.
uint64_t bytes_past_declared_end(ByteInput& input, uint64_t first_sample) {
  const std::string_view start = input.peek(8);
  if (!input.size() || !start.starts_with("RIFF")) return 0;
  uint32_t declared = 0;
  std::memcpy(&declared, &start[4], sizeof declared);
  return *input.size() - std::min(*input.size(), std::max(uint64_t{declared} + 8, first_sample));
}

// libsndfile shortens the header's length to fit the file, so it is told that the file is endless.
bool declares_more_than(sf_count_t frames, ByteInput& input) {
  const auto declared = [&](sf_count_t claimed_size) {
    HeaderView header{input, claimed_size};
    SF_INFO info{};
    const SoundFile file = header.open(info);
    SF_CHUNK_INFO data{.id = "data", .id_size = 4};
    if (file && (info.format & SF_FORMAT_TYPEMASK) != SF_FORMAT_RF64) {
      if (const auto* chunk = sf_get_chunk_iterator(file.get(), &data))
        sf_get_chunk_size(chunk, &data);
    }
    // A WAV header that was written to a pipe has the largest size.
    return file && data.datalen != UINT32_MAX ? info.frames : 0;
  };
  // Where the header has no length, the answer follows the claimed size.
  const sf_count_t length = declared(kEndless);
  return length > frames && length == declared(kEndless + (1 << 20));
}

// libsndfile takes a Wave64 file's length from its size alone.
bool is_short_wave64(ByteInput& input) {
  int64_t declared = 0;
  input.read_at(std::as_writable_bytes(std::span(&declared, 1)), 16);
  return declared != INT64_MAX && std::cmp_greater(declared, *input.size());
}

bool lacks_last_ogg_page(ByteInput& input) {
  const size_t count = std::min<uint64_t>(*input.size(), 1 << 17);  // two of the largest pages
  ogg_sync_state state{};
  const std::unique_ptr<ogg_sync_state, decltype(&ogg_sync_clear)> owner(&state, ogg_sync_clear);
  char* tail = ogg_sync_buffer(&state, static_cast<long>(count));
  input.read_at(std::as_writable_bytes(std::span(tail, count)), *input.size() - count);
  ogg_sync_wrote(&state, static_cast<long>(count));
  bool is_open = false;
  ogg_page page{};
  while (const long step = ogg_sync_pageseek(&state, &page)) {
    if (step > 0) is_open = ogg_page_eos(&page) == 0;
  }
  return is_open;
}

bool is_cut_off(ByteInput& input, const SF_INFO& info) {
  switch (info.format & SF_FORMAT_TYPEMASK) {
    case SF_FORMAT_WAV:
    case SF_FORMAT_WAVEX:
    case SF_FORMAT_RF64:
    case SF_FORMAT_AIFF:
    case SF_FORMAT_AU:
    case SF_FORMAT_CAF: return declares_more_than(info.frames, input);
    case SF_FORMAT_W64: return is_short_wave64(input);
    case SF_FORMAT_OGG:  // without a length, the reader reports it at the end
      return info.frames != SF_COUNT_MAX && lacks_last_ogg_page(input);
    default: return false;
  }
}

// If a file, of which libsndfile gave `info`, ends before its container says.
void report_if_cut_off(ByteInput& input, const SF_INFO& info, Notices& notices) {
  if (input.size() && is_cut_off(input, info))
    notices.damage(fmt::format("{}: is cut off after {} samples", input.name(), info.frames));
}

class DecodedRecording final : public Recording {
 public:
  DecodedRecording(const std::string& path, const IoContext& context) : context_(context) {
    SF_INFO info{};
    file_.reset(sf_open(path.c_str(), SFM_READ, &info));
    if (!file_) throw Error("{}: cannot be read as sound: {}", path, sf_strerror(nullptr));
    name = path;
    channels = info.channels;
    rate = info.samplerate;
    length = info.frames;
    container_ = info.format & SF_FORMAT_TYPEMASK;
    ByteInput input(path, context.stop);
    report_if_cut_off(input, info, context.notices);
  }

  // After a seek, a lossy codec's samples may differ.
  int64_t skip(int64_t most) override {
    const bool can_seek = container_ == SF_FORMAT_FLAC && file_ && done_ >= silent_until_ &&
                          length != SF_COUNT_MAX && done_ + most < length;
    SoundFile there = can_seek ? open_at(done_ + most) : SoundFile(nullptr, sf_close);
    if (!there) return Recording::skip(most);
    file_ = std::move(there);
    done_ += most;
    return most;
  }

  Part read(const ReadRequest& request) override {
    std::vector<float> samples(request.capacity * channels);
    const int64_t first = done_;
    const int64_t end = first + static_cast<int64_t>(request.capacity);
    while (done_ < end && (file_ || done_ < silent_until_)) {
      if (done_ < silent_until_) {
        done_ = std::min(silent_until_, end);
        continue;
      }
      done_ += sf_readf_float(file_.get(), &samples[(done_ - first) * channels], end - done_);
      if (done_ < end || sf_error(file_.get()) != 0) go_on_or_end();
    }
    samples.resize((done_ - first) * channels);
    return already_decoded(std::move(samples), channels);
  }

 private:
  void go_on_or_end() {
    const bool has_length = length != SF_COUNT_MAX;
    // An Ogg file's length is on its last page.
    const bool is_whole =
        has_length ? done_ >= length : sf_error(file_.get()) == 0 && container_ != SF_FORMAT_OGG;
    file_.reset();
    if (is_whole) return;
    // Only in FLAC does the decoder stop where the damage is, and seek to the sample.
    if (container_ == SF_FORMAT_FLAC) pass_damage();
    if (file_) return report_silenced(*this, done_, silent_until_, context_.notices);
    context_.notices.damage(
        has_length ? fmt::format("{}: is damaged or cut off after {} of its {} samples", name,
                                 done_, *length)
                   : fmt::format("{}: is damaged or cut off after {} samples", name, done_));
  }

  // Looks ever further ahead for good samples, and then back for the first of them.
  void pass_damage() {
    constexpr int64_t kLongestGapSeconds = 3600;
    const int64_t last =
        std::min(*length - 1, done_ + static_cast<int64_t>(rate) * kLongestGapSeconds);
    int64_t bad = done_;
    int64_t good = done_;
    for (int64_t step = 256; !file_; step += step / 2) {
      bad = good;
      if (bad >= last || context_.stop) return;
      good = std::min(bad + step, last);
      file_ = open_at(good);
    }
    while (good - bad > 1) {
      const int64_t middle = bad + (good - bad) / 2;
      SoundFile there = open_at(middle);
      (there ? good : bad) = middle;
      if (there) file_ = std::move(there);
    }
    silent_until_ = good;
  }

  // None if that sample is damaged. A decoder that has failed once is of no more use.
  SoundFile open_at(int64_t sample) const {
    SF_INFO info{};
    SoundFile file(sf_open(name.c_str(), SFM_READ, &info), sf_close);
    if (!file || info.channels != channels || sf_seek(file.get(), sample, SEEK_SET) != sample)
      file.reset();
    return file;
  }

  IoContext context_;
  SoundFile file_{nullptr, sf_close};  // none after the end
  int container_ = 0;
  int64_t done_ = 0;
  int64_t silent_until_ = 0;
};

}  // namespace

std::optional<PcmLayout> read_wave_header(ByteInput& input, Notices& notices) {
  HeaderView header{input, static_cast<sf_count_t>(input.size().value_or(kEndless))};
  SF_INFO info{};
  const SoundFile file = header.open(info);
  if (!file) throw Error("{}: cannot be read as sound: {}", input.name(), sf_strerror(nullptr));
  static const std::map<int, Pcm> kPlain{{SF_FORMAT_PCM_16, Pcm::s16},
                                         {SF_FORMAT_PCM_24, Pcm::s24},
                                         {SF_FORMAT_PCM_32, Pcm::s32},
                                         {SF_FORMAT_FLOAT, Pcm::f32},
                                         {SF_FORMAT_DOUBLE, Pcm::f64}};
  const auto plain = kPlain.find(info.format & SF_FORMAT_SUBMASK);
  if (plain == kPlain.end()) return std::nullopt;

  report_if_cut_off(input, info, notices);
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

std::unique_ptr<Recording> open_decoded(const std::string& path, const IoContext& context) {
  return std::make_unique<DecodedRecording>(path, context);
}

}  // namespace headrace::audio
