#pragma once

#include "filters/beam/mapping/spectral_map.h"
#include "filters/options.h"

namespace headrace::beam {

// The choice of --method for a map, and the options that depend on it.
class MapMethod {
 public:
  // Those that work in the frequency domain, for messages.
  static constexpr std::string_view kSpectralNames =
      "conventional, mvdr, music, clean-sc, damas, orthogonal or functional";

  void declare(OptionTable& options);
  // Throws UsageError for an option that is another method's.
  void check(const OptionTable& options) const;

  const std::string& title() const { return choice_.title; }
  bool is_spectral() const { return choice_.spectral.has_value(); }
  // Whether its values are mean squares, and so have levels.
  bool gives_levels() const { return choice_.spectral != SpectralMethod::music; }
  // Whether it gathers each source into a few points, whose sum is then the source's mean square.
  bool is_deconvolution() const;
  bool is_conventional() const { return choice_.spectral == SpectralMethod::conventional; }
  Steering steering() const { return options_.steering; }
  bool keeps_diagonal() const { return removes_diagonal_ == false; }

  // Of `spectrum` it takes the block, the hop, the taper, the weighting, and the bins or bands, if
  // is_spectral().
  std::unique_ptr<WindowedMap> make_map(const Survey& survey,
                                        const SpectralOptions& spectrum) const;

 private:
  struct Choice {
    std::optional<SpectralMethod> spectral;  // none: in the time domain
    std::string title;
  };

  Choice choice_;
  std::optional<bool> removes_diagonal_;
  SpectralOptions options_;
};

}  // namespace headrace::beam
