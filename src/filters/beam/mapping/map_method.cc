#include "filters/beam/mapping/map_method.h"

#include "filters/beam/listening.h"
#include "filters/beam/mapping/time_map.h"

namespace headrace::beam {

void MapMethod::declare(OptionTable& options) {
  options.choice("method", choice_,
                 {{"conventional", {SpectralMethod::conventional, "Conventional"}},
                  {"time", {std::nullopt, "Delay and sum"}},
                  {"mvdr", {SpectralMethod::mvdr, "MVDR"}},
                  {"music", {SpectralMethod::music, "MUSIC"}},
                  {"clean-sc", {SpectralMethod::clean_sc, "CLEAN-SC"}},
                  {"damas", {SpectralMethod::damas, "DAMAS"}},
                  {"orthogonal", {SpectralMethod::orthogonal, "Orthogonal"}},
                  {"functional", {SpectralMethod::functional, "Functional"}}},
                 "All but time work in the frequency domain");
  options.choice("steering", options_.steering,
                 {{"true-level", Steering::true_level},
                  {"true-location", Steering::true_location},
                  {"classic", Steering::classic},
                  {"inverse", Steering::inverse}},
                 "Acoular's four forms");
  options.choice("diagonal", removes_diagonal_,
                 {{"auto", std::nullopt}, {"remove", true}, {"keep", false}},
                 "Each microphone's own power; auto keeps it for time and functional");
  options.number("loading", options_.loading, 1e-6, 1e3, "Of MVDR, as a share of the mean power")
      .shown_as("SHARE")
      .by_default("more for shorter windows");
  options
      .integer("sources", options_.sources, 1, kMaxMicrophones, "That MUSIC or orthogonal assumes")
      .by_default("1; for orthogonal half the microphones, up to 16");
  options.number("damping", options_.damping, 0.01, 1, "Of CLEAN-SC").shown_as("SHARE");
  options
      .integer("iterations", options_.iterations, 1, 10'000,
               "CLEAN-SC's steps at most; or plain sweeps of DAMAS, as in Acoular")
      .by_default("twice the microphones; DAMAS until it converges");
  options.number("exponent", options_.exponent, 1, 1000,
                 "Of functional; more lowers the side lobes, and needs a finer grid");
}

void MapMethod::check(const OptionTable& options) const {
  using enum SpectralMethod;
  const std::optional<SpectralMethod> method = choice_.spectral;
  require_for(options, {"diagonal"}, method != mvdr && method != music,
              "conventional, time, clean-sc, damas or orthogonal");
  if (method == functional && removes_diagonal_.value_or(false))
    throw UsageError("--method functional needs the diagonal, without which a matrix has no root");
  require_for(options, {"loading"}, method == mvdr, "mvdr");
  require_for(options, {"sources"}, method == music || method == orthogonal, "music or orthogonal");
  require_for(options, {"damping"}, method == clean_sc, "clean-sc");
  require_for(options, {"iterations"}, method == clean_sc || method == damas, "clean-sc or damas");
  require_for(options, {"exponent"}, method == functional, "functional");
}

bool MapMethod::is_deconvolution() const {
  using enum SpectralMethod;
  return choice_.spectral == clean_sc || choice_.spectral == damas ||
         choice_.spectral == orthogonal;
}

std::unique_ptr<WindowedMap> MapMethod::make_map(const Survey& survey,
                                                 const SpectralOptions& spectrum) const {
  if (!choice_.spectral)
    return std::make_unique<TimeMap>(survey, options_.steering, removes_diagonal_.value_or(false));
  SpectralOptions options = options_;
  options.method = *choice_.spectral;
  options.removes_diagonal = removes_diagonal_.value_or(true);
  options.block = spectrum.block;
  options.hop = spectrum.hop;
  options.taper = spectrum.taper;
  options.bins = spectrum.bins;
  options.bands = spectrum.bands;
  options.band_gains = spectrum.band_gains;
  options.weighting = spectrum.weighting;
  Survey solved = survey;
  if (options.method == SpectralMethod::damas && !options.iterations)
    std::ranges::copy(surroundings_of(survey.targets), std::back_inserter(solved.targets));
  return std::make_unique<SpectralMap>(std::move(solved), options);
}

}  // namespace headrace::beam
