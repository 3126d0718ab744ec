// Writes what the denoiser's own kernels make of a clip, for worn_footage.py.
//
// usage: headrace_residuals CLIP.y4m PICTURE... > RESULT
//
// For every picture it writes the quantiles of luma's survey and of chroma's, as floats, which are
// NaN if there are too few blocks. Each chosen picture's are followed by its residuals.

#include <cstdio>
#include <limits>

#include "backend/cpu/cpu_device.h"
#include "clip.h"
#include "filters/denoise/noise_meter.h"

namespace headrace::denoise {
namespace {

void write(const void* data, size_t bytes) {
  if (std::fwrite(data, bytes, 1, stdout) != 1) throw Error("cannot write the residuals");
}

void study(const std::string& name, std::span<const std::string> chosen) {
  const auto device = open_cpu_device(1);
  Compute compute(*device);
  const training::Clip clip(name, compute);
  const KernelSet kernels = load_kernels(compute);
  Aligner aligner(clip.format(), 1, kernels);
  for (int64_t picture = 0; picture < clip.size() * aligner.pictures_per_frame(); ++picture) {
    for (const Histograms& histograms : aligner.survey(aligner.align(clip, picture, 1))) {
      const std::vector<float> quantiles =
          summarise(histograms)
              .value_or(std::vector(kStatistics * kQuantiles.size(),
                                    std::numeric_limits<float>::quiet_NaN()));
      write(quantiles.data(), quantiles.size() * sizeof(float));
    }
    if (std::ranges::count(chosen, std::to_string(picture)) == 0) continue;
    for (const PlaneGroup& group : aligner.groups()) {
      const Planes& planes = group.planes();
      for (size_t row = 0; row < size_t{kNeighbours} * planes.count * planes.rows; ++row)
        write(training::bytes_at(group.residuals + row * planes.stride), planes.columns);
    }
  }
}

}  // namespace
}  // namespace headrace::denoise

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  if (arguments.empty())
    throw headrace::Error("usage: headrace_residuals CLIP PICTURE... > RESULT");
  headrace::denoise::study(arguments[0], std::span(arguments).subspan(1));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
