// Writes the examples that train.py learns from, with the product's own kernels.
//
// usage: headrace_examples PASS PER_FIELD STEM... > EXAMPLES
//
// Each STEM.woven.y4m is top field first, 8-bit, and made from STEM.true.y4m. PASS is 1 or 2.

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <random>

#include "backend/cpu/cpu_device.h"
#include "clip.h"
#include "filters/deinterlace/mc/compensator.h"

namespace headrace::deinterlace::mc {
namespace {

using namespace training;

// train.py has the same layout.
struct Example {
  std::array<uint8_t, kFeatures> features;
  std::array<int16_t, kTaps> taps;
  int16_t wanted;  // the true correction
  int16_t plane;
  int32_t clip;
  float share;  // of its plane's missing samples, that it stands for
  // Of those samples: the draft's mean squared error, and the part that stands perfectly still.
  float draft_error;
  float stillness;
};

// One plane of one field.
struct Lesson {
  PaddedPlane padded;
  int parity;
  const uint8_t* truth;
  const uint8_t* draft;
  const int16_t* list;

  int listed(int x, int y, int index) const {
    return list[(y / 2 * kListed + index) * padded.columns + x];
  }
  int miss(int x, int y) const { return truth[y * padded.width + x] - draft[y * padded.width + x]; }
};

// Most samples are easy, so those with large errors or taps are chosen more often, and count less.
void write_examples(const Lesson& lesson, Example example, int count, std::mt19937& random) {
  constexpr int kStep = 1 << (kWorkingBits - 8);
  const int width = lesson.padded.width;
  std::vector<std::pair<int, float>> interests;
  double interest_sum = 0;
  double draft_sum = 0;
  for (int y = 1 - lesson.parity; y < lesson.padded.height; y += 2) {
    for (int x = 0; x < width; ++x) {
      const int miss = lesson.miss(x, y);
      draft_sum += miss * miss;
      if (lesson.listed(x, y, kListedActivity) == kStatic) continue;
      int taps = 0;
      for (int tap = 0; tap < kTaps; tap += 2)
        taps += std::abs(lesson.listed(x, y, kFeatures + tap));
      interests.emplace_back(y * width + x,
                             0.2F + std::abs(miss) + static_cast<float>(taps) / (kStep * kTaps));
      interest_sum += interests.back().second;
    }
  }
  const double samples = width * lesson.padded.height / 2.0;
  example.draft_error = static_cast<float>(draft_sum / samples);
  example.stillness = static_cast<float>(1 - static_cast<double>(interests.size()) / samples);
  std::uniform_real_distribution<float> luck;
  for (const auto& [at, interest] : interests) {
    const auto chance = static_cast<float>(std::min(count * interest / interest_sum, 1.0));
    if (luck(random) >= chance) continue;
    const int x = at % width;
    const int y = at / width;
    for (int i = 0; i < kFeatures; ++i) example.features[i] = lesson.listed(x, y, i);
    for (int i = 0; i < kTaps; ++i) example.taps[i] = lesson.listed(x, y, kFeatures + i);
    example.wanted = lesson.miss(x, y) * kStep;
    example.share = static_cast<float>(1 / chance / samples);
    if (std::fwrite(&example, sizeof(example), 1, stdout) != 1)
      throw Error("cannot write the examples");
  }
}

void study_clip(Device& device, const std::string& stem, int number, int pass, int per_field) {
  Compute compute(device);
  const Clip woven(stem + ".woven.y4m", compute);
  const Clip truth(stem + ".true.y4m", compute);
  const StreamFormat& format = woven.format();
  if (format.sample_type != SampleType::u8 || format.planes != truth.format().planes ||
      truth.size() < 2 * woven.size())
    throw Error("{}: the two files must be 8-bit, of one size, with a true frame for each field",
                stem);
  Compensator compensator(format, pass, compute);
  Refiner& refiner = compensator.refiner();
  // The two chroma planes are alike, so one does for both.
  std::vector<Address> lists(std::min<size_t>(format.planes.size(), 2));
  for (size_t plane = 0; plane < lists.size(); ++plane) {
    const PaddedPlane& padded = refiner.padded_plane(plane);
    lists[plane] = compute.allocate(sizeof(int16_t) * kListed * padded.columns * padded.rows / 2);
  }
  std::mt19937 random(number);
  for (int64_t field = 0; field < 2 * woven.size(); ++field) {
    const Neighbourhood fields = compensator.drafts_round(woven, field, false);
    refiner.list_features(fields, lists);
    for (int plane = 0; plane < std::ssize(lists); ++plane) {
      const size_t offset = format.plane_offset(plane);
      write_examples({refiner.padded_plane(plane), fields.parity, bytes_at(truth[field] + offset),
                      bytes_at(fields.own.picture + offset),
                      reinterpret_cast<int16_t*>(bytes_at(lists[plane]))},
                     {.plane = static_cast<int16_t>(plane), .clip = number},
                     plane == 0 ? per_field : per_field / 4, random);
    }
  }
}

}  // namespace
}  // namespace headrace::deinterlace::mc

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.size() < 3 || (arguments[0] != "1" && arguments[0] != "2"))
    throw headrace::Error("usage: headrace_examples PASS PER_FIELD STEM... > EXAMPLES");
  const auto device = headrace::open_cpu_device(0);
  for (size_t i = 2; i < arguments.size(); ++i) {
    headrace::deinterlace::mc::study_clip(*device, arguments[i], static_cast<int>(i - 2),
                                          std::stoi(arguments[0]), std::stoi(arguments[1]));
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
