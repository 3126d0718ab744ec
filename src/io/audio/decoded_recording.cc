#include "io/audio/decoded_recording.h"

#include <algorithm>

#include "base/error.h"
#include "io/audio/recording.h"

namespace headrace::audio {
namespace {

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

std::unique_ptr<Recording> open_decoded(const std::string& path, const IoContext& context) {
  return std::make_unique<DecodedRecording>(path, context);
}

Recording::Part already_decoded(std::vector<float> samples, int channels) {
  const size_t count = samples.size() / channels;
  return {count, [samples = std::move(samples)](float* to) {
            std::copy(samples.begin(), samples.end(), to);
          }};
}

void report_silenced(const Recording& recording, int64_t first, int64_t end, Notices& notices) {
  notices.damage(fmt::format(
      "{}: is damaged from {:.3f} to {:.3f} s, and is taken as silence there", recording.name,
      static_cast<double>(first) / recording.rate, static_cast<double>(end) / recording.rate));
}

}  // namespace headrace::audio
