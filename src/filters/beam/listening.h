#pragma once

// What the filters of a microphone array have in common.

#include "filters/beam/directions.h"
#include "filters/beam/mapping/spectral_map.h"
#include "filters/beam/steering/delay_sum.h"
#include "filters/filter.h"

namespace headrace::beam {

// Checks new targets on any thread, and throws Error if they will not do. What it returns gives
// them to the operator, between two of its steps, for the samples from `first` on.
using Retarget = std::function<std::function<void(int64_t first)>(const std::vector<Target>&)>;

// For a sum that was made with a reach for any delay across the array.
Retarget retarget_sum(DelaySum& sum, const Microphones& microphones, double rate,
                      Mix (*mix_of)(const Microphones&, const std::vector<Target>&));

// For the live page.
struct Scene {
  Microphones microphones;
  double rate = 0;
  int sources_sought = 1;
  // The results are maps of these directions or of this plane.
  std::optional<Search> search;
  std::optional<Grid> grid;
  bool maps_often = false;      // and not once at the end
  bool is_from_behind = false;  // the page first shows the plane from -z
  // Or they are these beams, or what the microphones hear of these sources.
  std::vector<Target> beams;
  std::vector<Target> sources;
  std::vector<std::string> source_sounds;  // what follows each one's place in its flag
  Retarget retarget;
  // If the beams steer themselves: where they point now. Only between two of the operator's steps.
  std::function<std::vector<Target>()> followed;
};

// In degrees.
Target far_target(double azimuth, double elevation);

// Throws UsageError if one of these options was given and does not apply.
void require_for(const OptionTable& options, std::initializer_list<const char*> names, bool applies,
                 std::string_view methods);

// A list of numbers, which may be given several times.
Option& declare_lists(OptionTable& options, const char* name, const char* form, const char* help,
                      std::function<void(const Setting&)> add);

// The length of the blocks of a Fourier transform.
Option& declare_block(OptionTable& options, std::optional<int>& block, const std::string& help);

class ArrayFilter : public Filter {
 protected:
  void declare_array(OptionTable& options);
  void open_array(Environment& environment);

  OptionFile array_;
  Microphones microphones_;
  bool has_page_ = false;

 private:
  std::string unit_;  // empty: as the file says, or else metres
};

class ListeningFilter : public ArrayFilter {
 protected:
  // The array and its calibration.
  void declare_listening(OptionTable& options);
  Needs open_listening(Environment& environment);
  // Checks the sound, and starts a plan that calibrates it and watches for its faults.
  Plan listen(const FilterInput& input) const;

  static FaultReport fault_report(const FilterInput& input) {
    return {&input.notices, input.channels, input.first};
  }

 private:
  OptionFile calibration_;
  std::vector<double> factors_;
};

// One that cuts sound into windows, blocks and bins.
class WindowingFilter : public ListeningFilter {
 protected:
  void declare_windows(OptionTable& options, const char* usual_block, const char* usual_band);
  Survey survey_of(const FilterInput& input, std::vector<Target> targets, Plane shape) const;
  // Unless one was given, `usual`, or the longest that fits in a window.
  int choose_block(int usual, const FilterInput& input) const;

  std::optional<FramesOrTime> every_;
  std::optional<Band> band_;

 private:
  // In samples; none is the whole sound.
  std::optional<int64_t> window(const FilterInput& input) const;

  std::optional<int> block_;
};

}  // namespace headrace::beam
