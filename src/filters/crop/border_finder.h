#pragma once

#include <map>

#include "filters/crop/cropper.h"
#include "filters/crop/stray_lines.h"

namespace headrace::pictures {

// What all the pictures of one size have round their edges.
struct Borders {
  // To crop pictures of that layout by. They suit interlaced frames too, unless none can come.
  Edges edges_for(const PictureLayout& layout, bool is_progressive = false) const;

  Edges black;  // to where the picture starts, with any stray lines
  int stray_top = 0;
  int stray_bottom = 0;
  bool has_head_switching = false;
  bool has_bars = false;     // wider than blanking is, so that subtitles may lie in them
  bool doubts_bars = false;  // and so left all that is black
};

// Finds borders. It gives no pictures, and reads them on the host, as it sees only a few.
class BorderFinder final : public Operator {
 public:
  // In an opening alone, a title or a dark scene could pass for a picture between bars.
  explicit BorderFinder(bool sees_only_opening = false) : sees_only_opening_(sees_only_opening) {}

  Contract prepare(const StreamFormat& input, Compute& compute) override;
  void process(const Window& input, Output& output, Compute& compute) override;

  // By width and height.
  using BySize = std::map<std::pair<int, int>, Borders>;
  BySize borders() const;

  // A row or a column, in 8-bit levels above black.
  struct Line {
    std::vector<float> peaks;  // the mean of each of its stretches at its brightest
    double sum = 0;            // of all those means
    double count = 0;

    double mean() const { return sum / count; }
  };

 private:
  struct Seen {
    std::vector<Line> rows;
    std::vector<Line> columns;
    std::vector<Strip> tops;
    std::vector<Strip> bottoms;
  };

  template <class Sample>
  void add(const std::vector<Sample>& picture);
  Borders borders_in(const Seen& seen) const;

  bool sees_only_opening_;
  StreamFormat format_;
  std::map<std::pair<int, int>, Seen> seen_;
  // Snow and plain screens, which count only where there is nothing else.
  std::map<std::pair<int, int>, Seen> blank_;
};

}  // namespace headrace::pictures
