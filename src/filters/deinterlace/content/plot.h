#pragma once

#include <vector>

#include "engine/drawing/canvas.h"
#include "filters/deinterlace/content/findings.h"

namespace headrace::deinterlace {

// A chart of sections along the time, with a lane for each kind.
class SectionPlot {
 public:
  // Of the input's frames.
  explicit SectionPlot(Rational rate) : rate_(rate) {}

  void add(const Section& section) { sections_.push_back(section); }
  // A frame that breaks its cadence, or was given twice.
  void mark(const FrameClass& frame, Time time) {
    marks_.push_back({frame.kind, time, frame.is_copy});
  }
  pictures::Canvas draw() const;

 private:
  struct Mark {
    Kind kind;
    Time time;
    bool is_copy;
  };

  Rational rate_;
  std::vector<Section> sections_;
  std::vector<Mark> marks_;
};

}  // namespace headrace::deinterlace
