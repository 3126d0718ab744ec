#include "filters/measure/areas.h"

#include <map>

namespace headrace::measure {
namespace {

using regions::Run;

// Adds the parts of `run` whose columns are kept.
template <class Keeps>
void add_kept(std::vector<Run>& runs, Run run, const Keeps& keeps) {
  for (int x = run.first; x < run.end; ++x) {
    const int first = x;
    while (x < run.end && keeps(x)) ++x;
    if (x > first) runs.push_back({run.row, first, x});
  }
}

}  // namespace

std::vector<Run> runs_of_frame(Plane frame) {
  std::vector<Run> runs(frame.rows);
  for (int row = 0; row < frame.rows; ++row) runs[row] = {row, 0, frame.columns};
  return runs;
}

std::vector<Run> runs_of(const Ring& ring, Plane frame) {
  const auto within = [](double place, int length) {
    return static_cast<int>(std::clamp<double>(place, 0, length));
  };
  const int left = within(ring.x - ring.outer - 1, frame.columns);
  const int right = within(ring.x + ring.outer + 2, frame.columns);
  std::vector<Run> runs;
  for (int y = within(ring.y - ring.outer - 1, frame.rows);
       y < within(ring.y + ring.outer + 2, frame.rows); ++y) {
    add_kept(runs, {y, left, right}, [&](int x) {
      const double square = (x - ring.x) * (x - ring.x) + (y - ring.y) * (y - ring.y);
      return square <= ring.outer * ring.outer &&
             (ring.inner <= 0 || square > ring.inner * ring.inner);
    });
  }
  return runs;
}

std::vector<Area> labelled_areas(const Array& labels, Plane frame) {
  const size_t axes = labels.shape.size();
  if (axes < 2 || labels.shape[axes - 2] != frame.rows || labels.shape.back() != frame.columns ||
      labels.values.empty()) {
    throw UsageError("--labels: {} has the shape {}, and the frames are {}", labels.name,
                     shape_text(labels.shape), shape_text(frame));
  }
  const auto later = std::span(labels.values).subspan(frame.samples());
  if (!std::equal(later.begin(), later.end(), labels.values.begin())) {
    throw UsageError(
        "--labels: {} has colours, or frames that differ; save its numbers as one grey image",
        labels.name);
  }
  std::map<int64_t, std::vector<Run>> found;
  for (int y = 0; y < frame.rows; ++y) {
    const double* row = &labels.values[static_cast<size_t>(y) * frame.columns];
    for (int first = 0, end = 1; first < frame.columns; first = end++) {
      const double label = row[first];
      if (!(label >= 0 && label < 0x1p53) || label != std::floor(label)) {
        throw UsageError(
            "--labels: {} has {} at row {} and column {}; labels are whole numbers from 0",
            labels.name, label, y, first);
      }
      while (end < frame.columns && row[end] == label) ++end;
      if (label != 0) found[static_cast<int64_t>(label)].push_back({y, first, end});
      if (found.size() > kMaxAreas)
        throw UsageError("--labels: {} has more than {} labels", labels.name, kMaxAreas);
    }
  }
  if (found.empty()) throw UsageError("--labels: {} is all 0, the background", labels.name);
  std::vector<Area> areas;
  areas.reserve(found.size());
  for (auto& [label, runs] : found)
    areas.push_back({fmt::format("label{}", label), std::move(runs)});
  return areas;
}

void leave_out(Area& area, std::span<const uint8_t> mask, Plane frame) {
  std::vector<Run> kept;
  for (const Run run : area.runs) {
    const auto row = mask.subspan(static_cast<size_t>(run.row) * frame.columns);
    add_kept(kept, run, [&](int x) { return row[x] == 0; });
  }
  area.runs = std::move(kept);
}

}  // namespace headrace::measure
