#include "filters/measure/meter.h"

#include <numeric>

#include "base/arithmetic.h"

namespace headrace {
extern const GpuModule kMeasureModule;
}

namespace headrace::measure {
namespace {

// Few enough that a frame's patches fill a GPU.
constexpr int kMaxPatchPixels = 256;
constexpr int kMaxGroupTallies = 32;

}  // namespace

Meter::Meter(const std::vector<Area>& areas, const StreamFormat& input, bool skips_nan)
    : input_(input),
      output_(make_array_format(SampleType::f64, {kQuantities, static_cast<int>(areas.size())},
                                input.rate)),
      skips_(skips_nan || input.has_gaps),
      intake_(input) {
  output_.channels = input.channels;
  cut_into_patches(areas);
}

void Meter::cut_into_patches(const std::vector<Area>& areas) {
  std::vector<int> starts{0};
  for (const Area& area : areas) {
    int& size = sizes_.emplace_back();
    int room = 0;
    for (const regions::Run run : area.runs) {
      size += run.end - run.first;
      if (room > 0 && runs_.back().row / kBandRows != run.row / kBandRows) room = 0;
      for (int first = run.first; first < run.end; first += runs_.back().count) {
        if (room == 0) {
          patches_.push_back(
              {static_cast<int>(runs_.size()), 0, static_cast<int>(patches_.size())});
          room = kMaxPatchPixels;
        }
        room -= runs_.emplace_back(PixelRun{run.row, first, std::min(run.end - first, room)}).count;
        patches_.back().end_run = static_cast<int>(runs_.size());
      }
    }
    starts.push_back(static_cast<int>(patches_.size()));
  }
  grow_tree(std::move(starts));

  const auto band_of = [&](const Patch& patch) { return runs_[patch.first_run].row / kBandRows; };
  std::ranges::stable_sort(patches_, {}, band_of);
  bands_.resize(divide_up(input_.planes.front().rows, kBandRows));
  for (int i = 0; i < std::ssize(patches_); ++i) {
    Band& band = bands_[band_of(patches_[i])];
    if (band.end_patch == 0) band = {.first_patch = i, .left = INT32_MAX};
    band.end_patch = i + 1;
    for (int run = patches_[i].first_run; run < patches_[i].end_run; ++run) {
      band.left = std::min(band.left, runs_[run].first);
      band.right = std::max(band.right, runs_[run].first + runs_[run].count);
    }
  }
}

// `starts` says where each area's tallies start.
void Meter::grow_tree(std::vector<int> starts) {
  const auto is_long = [](int start, int end) { return end - start > kMaxGroupTallies; };
  while (std::ranges::adjacent_find(starts, is_long) != starts.end()) {
    std::vector<int>& groups = levels_.emplace_back().starts;
    for (size_t area = 0; area + 1 < starts.size(); ++area) {
      for (int at = std::exchange(starts[area], static_cast<int>(groups.size()));
           at < starts[area + 1]; at += kMaxGroupTallies)
        groups.push_back(at);
    }
    groups.push_back(std::exchange(starts.back(), static_cast<int>(groups.size())));
  }
  levels_.push_back({std::move(starts)});
}

double Meter::cpu_seconds() const {
  return 0.5e-9 * std::accumulate(sizes_.begin(), sizes_.end(), 0.0) +
         3e-9 * static_cast<double>(runs_.size());
}

Contract Meter::prepare(const StreamFormat& input, Compute& compute) {
  constexpr size_t kMaxTallyBytes = size_t{32} << 20;
  intake_.prepare(input, compute);
  kernels_.emplace(compute, kMeasureModule, kernel_codes());
  stored_runs_ = compute.store(runs_);
  stored_patches_ = compute.store(patches_);
  stored_bands_ = compute.store(bands_);
  stored_sizes_ = compute.store(sizes_);
  max_frames_ = static_cast<int64_t>(
      std::clamp<size_t>(kMaxTallyBytes / sizeof(Tally) / (patches_.size() + 1), 1, 256));
  for (Level& level : levels_) {
    level.stored_starts = compute.store(level.starts);
    level.tallies = compute.allocate(max_frames_ * level.starts.back() * sizeof(Tally));
  }
  return {.output = output_, .wants_long_batches = true, .works_in_bands = true};
}

void Meter::process(const Window& input, Output& output, Compute& compute) {
  for (int64_t first = 0; first < input.size(); first += max_frames_) {
    std::vector<FrameInfo> info;
    intake_.read(input, first, std::min(first + max_frames_, input.size()), compute,
                 [&](const arrays::Intake::Frames& frames) {
                   tally(frames, info.size(), compute);
                   info.insert(info.end(), frames.info.begin(), frames.info.end());
                 });
    finish(info, output);
  }
}

// After the tallies of `done` frames.
void Meter::tally(const arrays::Intake::Frames& frames, size_t done, const Compute& compute) {
  const auto [columns, rows] = input_.planes.front();
  const Tallying job{static_cast<long>(frames.stride),
                     static_cast<int>(frames.info.size()),
                     static_cast<int>(input_.sample_type),
                     input_.has_gaps ? 1 : 0,
                     columns,
                     rows,
                     static_cast<int>(patches_.size())};
  const bool is_by_bands = compute.device().backend == Backend::cpu;
  // To the CPU, columns only tell a row's cost.
  const auto cost = static_cast<int>(std::min(int64_t{columns} * job.frames, int64_t{1} << 20));
  kernels_->run("tally", is_by_bands ? cost : job.patches, is_by_bands ? rows : job.frames,
                {frames.first, stored_runs_, stored_patches_, stored_bands_},
                {levels_.front().tallies + done * patches_.size() * sizeof(Tally)}, job);
}

void Meter::finish(std::span<const FrameInfo> info, Output& output) {
  std::vector<Address> results;
  for (const FrameInfo& one : info) results.push_back(output.add_picture(one));
  Merging job{.result_stride = static_cast<long>(output_.frame_stride()),
              .frames = static_cast<int>(info.size()),
              .skips = skips_ ? 1 : 0};
  for (size_t i = 0; i < levels_.size(); ++i) {
    job.tallies = levels_[i].starts.back();
    job.groups = static_cast<int>(levels_[i].starts.size()) - 1;
    if (i + 1 == levels_.size()) break;
    kernels_->run("merge", job.groups, job.frames, {levels_[i].tallies, levels_[i].stored_starts},
                  {levels_[i + 1].tallies}, job);
  }
  const auto write_from = [&](Address first) {
    kernels_->run("finish", job.groups, job.frames,
                  {levels_.back().tallies, levels_.back().stored_starts, stored_sizes_}, {first},
                  job);
  };
  write_from(results.front());
  job.frames = job.is_lost = 1;
  for (size_t i = 0; i < info.size(); ++i) {
    if (info[i].is_lost()) write_from(results[i]);
  }
}

}  // namespace headrace::measure
