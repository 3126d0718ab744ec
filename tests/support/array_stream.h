#pragma once

#include <cstring>

#include "support/memory_stream.h"

namespace headrace::test {

using Values = std::vector<double>;

// Runs frames of any sample type, given and returned as doubles, through the operators.
inline std::vector<Values> run_on_arrays(Device& device, const std::vector<Operator*>& operators,
                                         const StreamFormat& format,
                                         const std::vector<Values>& frames) {
  Sequence sequence{format};
  for (const Values& values : frames) {
    visit_sample_type(format.sample_type, [&](auto zero) {
      const std::vector<decltype(zero)> samples(values.begin(), values.end());
      std::memcpy(sequence.frames.emplace_back(format.frame_bytes()).data(), samples.data(),
                  format.frame_bytes());
    });
  }
  MemorySource source({sequence}, 1);
  MemorySink sink;
  run_pipeline({.source = &source,
                .operators = operators,
                .sinks = {&sink},
                .buffering = {.batch_frames = format.kind == FrameKind::sample ? 300 : 6}},
               device);
  std::vector<Values> results;
  for (const Bytes& bytes : sink.frames) {
    visit_sample_type(sink.formats.front().sample_type, [&](auto zero) {
      const auto* samples = reinterpret_cast<const decltype(zero)*>(bytes.data());
      results.emplace_back(samples, samples + bytes.size() / sizeof zero);
    });
  }
  return results;
}

// As gap_value(), for run_on_arrays().
inline double gap_of(SampleType type) {
  return visit_sample_type(type, [](auto zero) -> double { return gap_value<decltype(zero)>(); });
}

// Whole numbers, which every sample type holds.
inline std::vector<Values> random_frames(size_t count, Plane shape, std::mt19937& random) {
  std::vector<Values> frames(count, Values(shape.samples()));
  for (Values& frame : frames) {
    for (double& value : frame) value = pick(random, 0, 127);
  }
  return frames;
}

}  // namespace headrace::test
