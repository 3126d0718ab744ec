#include "filters/denoise/denoiser.h"

#include "base/arithmetic.h"

namespace headrace::denoise {
namespace {

// Taking out very little noise costs more detail than it gains. The denoiser sets in gradually
// as the least that there may be goes from one of these to the other.
constexpr double kCleanLevel = 0.65;
constexpr double kNoisyLevel = 1.0;

int16_t to_short(double value) { return static_cast<int16_t>(std::lround(value)); }

// A strength under 1 keeps a share of the noise. One over 1 takes the noise to be that much more.
Dose dose_for(const Noise& noise, bool is_chroma, double strength) {
  const Level& own = is_chroma ? noise.chroma : noise.luma;
  const double level = own.likely * std::max(strength, 1.0);
  // The eye is slower to see noise in chroma, so where luma is clean it takes more.
  const double seen =
      std::max(std::min(own.least, noise.luma.least), own.least / 2) * std::max(strength, 1.0);
  const double share = std::min(strength, 1.0) *
                       std::clamp((seen - kCleanLevel) / (kNoisyLevel - kCleanLevel), 0.0, 1.0);
  Dose dose{.noise = to_short(std::min(32 * std::sqrt(level), 255.0)),
            .blocking = to_short(64 * noise.blocking)};
  for (int i = 0; i < kBrightnesses; ++i) {
    // Near enough to exp(), which differs from library to library.
    const double half = is_chroma ? 0 : noise.by_brightness[i] / 2;
    const double deviation = std::clamp(level * (1 + half) / (1 - half), 0.75, 40.0);
    dose.gains[i] = to_short((1 << kGainBits) / deviation);
    dose.scales[i] = to_short(16 * deviation * share);
  }
  return dose;
}

bool does_anything(const Dose& dose) { return std::ranges::max(dose.scales) > 0; }

}  // namespace

Contract Denoiser::prepare(const StreamFormat& input, Compute& compute) {
  format_ = as_video(input);
  // One SD picture does not fill a GPU, and each batch's survey holds it up. The CPU's work should
  // stay in its caches.
  const size_t samples = compute.device().backend == Backend::cpu ? 1 << 17 : 16 << 20;
  const int per_frame = format_.video->is_interlaced() ? 2 : 1;
  batch_frames_ =
      static_cast<int>(std::clamp<size_t>(samples / format_.planes[0].samples(), 1, 32));
  network_batch_ = std::min<int>(divide_up(batch_frames_ * per_frame, 3), kMaxBatch);
  networks_.clear();
  const KernelSet& kernels = kernels_.emplace(load_kernels(compute));
  for (const PlaneGroup& group :
       aligner_.emplace(format_, batch_frames_ * per_frame, kernels).groups())
    networks_.emplace_back(group, network_batch_, kernels);
  return {.output = format_, .past = kReach / per_frame, .future = kReach / per_frame};
}

void Denoiser::reset(Compute& /*compute*/) {
  aligner_->reset();
  meter_.reset();
}

void Denoiser::process(const Window& input, Output& output, Compute& /*compute*/) {
  for (int64_t first = 0; first < input.size(); first += batch_frames_) {
    std::vector<Address> results;
    for (int64_t i = first; i < std::min(first + batch_frames_, input.size()); ++i)
      results.push_back(output.add_picture(input.info(i)));
    clean(input, first, results);
  }
}

void Denoiser::clean(const Window& input, int64_t first, std::span<const Address> results) {
  const int per_frame = aligner_->pictures_per_frame();
  const Batch batch =
      aligner_->align(input, first * per_frame, static_cast<int>(results.size()) * per_frame);
  const std::vector<Histograms> survey = aligner_->survey(batch);
  const std::vector<PlaneGroup>& groups = aligner_->groups();
  std::vector<std::vector<Dose>> doses(groups.size());
  for (int picture = 0; picture < batch.count; ++picture) {
    const std::optional<Noise> noise =
        meter_.follow(std::span(survey).subspan(picture * groups.size(), groups.size()));
    const bool is_preroll = input.info(first + picture / per_frame).is_preroll;
    const double strength = is_preroll && !options_.makes_preroll ? 0 : options_.strength;
    for (size_t i = 0; i < groups.size(); ++i)
      doses[i].push_back(dose_for(noise.value_or(Noise{}), groups[i].is_chroma, strength));
    if (is_preroll || !noise) continue;
    ++tally_.pictures;
    tally_.cleaned +=
        does_anything(doses.front().back()) || does_anything(doses.back().back()) ? 1 : 0;
    tally_.luma += noise->luma.likely;
    tally_.chroma += noise->chroma.likely;
    tally_.blocking += noise->blocking;
  }

  const auto copy_planes = [&](size_t from, size_t to) {
    for (int64_t i = 0; i < std::ssize(results); ++i)
      kernels_->compute().copy(results[i] + from, input[first + i] + from, to - from);
  };
  size_t planes = 0;
  for (size_t i = 0; i < groups.size(); ++i) {
    planes += groups[i].planes().count;
    if (std::ranges::none_of(doses[i], does_anything)) {
      copy_planes(groups[i].offset, format_.plane_offset(planes));
      continue;
    }
    for (int picture = 0; picture < batch.count; ++picture) {
      if (picture % network_batch_ == 0) {
        const int count = std::min(network_batch_, batch.count - picture);
        networks_[i].run(batch, picture, std::span(doses[i]).subspan(picture, count));
      }
      networks_[i].correct(picture % network_batch_, aligner_->framing_of(groups[i], picture),
                           input[first + picture / per_frame], results[picture / per_frame]);
    }
  }
  copy_planes(format_.plane_offset(planes), format_.frame_bytes());  // alpha
}

}  // namespace headrace::denoise
