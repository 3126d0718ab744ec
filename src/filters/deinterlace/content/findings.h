#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "engine/frame.h"
#include "filters/deinterlace/content/paces.h"

namespace headrace::deinterlace {

// A run of frames of one kind.
struct Section : Tally {
  Time start{};
  Time end{};
  int64_t first_frame = 0;
  int64_t orphan_fields = 0;
  int64_t doubled_frames = 0;
  // How many frames are flagged in each way, by Scan.
  std::array<int64_t, 3> flagged{};

  int64_t flagged_as(Scan scan) const { return flagged[static_cast<size_t>(scan)]; }
  // The commonest flag that says something else, if any does.
  std::optional<Scan> wrong_flag() const;
};

// Gathers frames into sections. It keeps only the latest, and totals.
class Findings {
 public:
  using Listener = std::function<void(const Section&)>;

  // `listener` gets each section once it has ended.
  void also_tell(Listener listener);
  // `listener` gets the time of each frame that breaks a cadence or was given twice.
  void tell_of_faults(std::function<void(const FrameClass&, Time)> listener) {
    fault_listener_ = std::move(listener);
  }

  void add(const FrameClass& frame_class, const FrameInfo& info, int pictures, int orphan_fields);
  // After the last frame.
  void finish();

  // As far as it has come.
  const std::optional<Section>& latest() const { return section_; }
  int64_t frames() const { return frames_; }
  // The frames of each kind.
  const std::map<Kind, int64_t>& totals() const { return totals_; }
  int64_t frames_of(Footage footage) const;
  const Paces& paces() const { return paces_; }

 private:
  Listener listener_;
  std::function<void(const FrameClass&, Time)> fault_listener_;
  std::optional<Section> section_;
  int64_t frames_ = 0;
  std::map<Kind, int64_t> totals_;
  Paces paces_;
};

// As in "3:2 telecine".
std::string footage_text(const Kind& kind);
// As in "top field first".
std::string_view scan_text(Scan scan);
// The footage and its order, if it has one.
std::string kind_text(const Kind& kind);
// For the summary: the kinds, with their counts of frames if there are several.
std::string findings_text(const Findings& findings);

}  // namespace headrace::deinterlace
