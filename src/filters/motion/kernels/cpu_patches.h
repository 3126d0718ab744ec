// The kernels of gpu_patches.cl on the CPU, where a task takes some whole frames. cpu_kernels.cc
// includes this once for each instruction set.

// The details of a patch and of the cells within kReach of it.
template <int kReach>
class PatchWindow : Item {
 public:
  static constexpr int kColumns = kPatchWidth + 2 * kReach;
  static constexpr int kRows = kPatchHeight + 2 * kReach;

  PatchWindow(const uchar* picture, const Patches& patches, int patch) {
    const int left = patch_left(patches, patch) - kReach - kBandPassReach;
    const int top = patch_top(patches, patch) - kReach - kBandPassReach;
    uchar luma[kLumaRows * kLumaColumns + kTile];
    for (int y = 0; y < kLumaRows; ++y)
      take_row(luma + y * kLumaColumns, picture, patches, left, top + y);
    std::fill_n(luma + kLumaRows * kLumaColumns, kTile, 0);
    // One long loop makes better vectors than rows do.
    for (int i = 0; i < kRows * kLumaColumns; ++i)
      details_[i] = detail_at(luma + kBandPassReach * (kLumaColumns + 1) + i, kLumaColumns);
  }

  const uchar* at(int x, int y) const {
    return details_ + (y + kReach) * kLumaColumns + x + kReach;
  }
  int cost_at(const uchar* key, int x, int y) const {
    return patch_cost(key, at(x, y), kLumaColumns);
  }

  Match match_at(const uchar* key, int x, int y) const {
    Match match{static_cast<int16_t>(x), static_cast<int16_t>(y)};
    for (int i = 0; i < kCostsOfMatch; ++i) {
      match.costs[i] = static_cast<int16_t>(
          patch_cost(key, at(x, y) + step_to_cost(i, kLumaColumns), kLumaColumns));
    }
    int detail = 0;
    for (int i = 0; i < kPatchCells; ++i) detail += size_of(key[i] - kStrongestDetail);
    match.detail = static_cast<int16_t>(detail);
    return match;
  }

 private:
  static constexpr int kLumaColumns = kColumns + 2 * kBandPassReach;
  static constexpr int kLumaRows = kRows + 2 * kBandPassReach;

  template <class Sample>
  static HWY_INLINE void take_means(uchar* HWY_RESTRICT to, int count, const Sample* from,
                                    const Patches& patches, int scale) {
    uint16_t sums[kLumaColumns * kLargestPatchScale];
    const auto sample = [&](int at) -> uint16_t {
      if constexpr (sizeof(Sample) == 1) return from[at];
      return std::min(from[at] >> patches.extra_bits, 255);
    };
    for (int x = 0; x < count * scale; ++x) sums[x] = sample(x);
    for (int row = 1; row < scale; ++row) {
      for (int x = 0; x < count * scale; ++x) sums[x] += sample(row * patches.width + x);
    }
    const auto weight = static_cast<uint16_t>(cell_weight(patches));
    for (int x = 0; x < count; ++x) {
      uint16_t sum = 1;
      for (int i = 0; i < scale; ++i) sum += sums[x * scale + i];
      to[x] = static_cast<uchar>(uint32_t{sum} * weight >> 16);
    }
  }

  static void take_row(uchar* to, const uchar* picture, const Patches& patches, int left, int y) {
    const int first = std::max(-left, 0);
    const int count = std::min(kLumaColumns, patches.columns - left) - first;
    const int at = (within(y, 0, patches.rows - 1) * patches.width + left + first) * patches.scale;
    if (patches.extra_bits != 0) {
      take_means(to + first, count, reinterpret_cast<const uint16_t*>(picture) + at, patches,
                 patches.scale);
    } else if (patches.scale == 1) {
      std::copy_n(picture + at, count, to + first);
    } else if (patches.scale == 2 && count == kLumaColumns) {
      take_means(to, kLumaColumns, picture + at, patches, 2);
    } else if (patches.scale == 3 && count == kLumaColumns) {
      take_means(to, kLumaColumns, picture + at, patches, 3);
    } else {
      take_means(to + first, count, picture + at, patches, patches.scale);
    }
    std::fill_n(to, first, to[first]);
    std::fill(to + first + count, to + kLumaColumns, to[first + count - 1]);
  }

  uchar details_[kRows * kLumaColumns];
};

struct PatchKernels : Item {
  static void keep_patches(const CpuTask& task) {
    const auto patches = task.parameters_as<Patches>();
    for (int patch = 0; patch < patches.across * patches.down; ++patch) {
      const PatchWindow<0> window(Bands::buffer<uchar>(task, 0), patches, patch);
      uchar* key = Bands::buffer<uchar>(task, 1) + patch * kPatchCells;
      for (int y = 0; y < kPatchHeight; ++y)
        std::copy_n(window.at(0, y), kPatchWidth, key + y * kPatchWidth);
    }
  }

  static void probe_patches(const CpuTask& task) {
    const auto patches = task.parameters_as<Patches>();
    for (size_t frame = task.first_row; frame < task.end_row; ++frame) {
      const uchar* picture = Bands::buffer<uchar>(task, 0) + frame * patches.picture_stride;
      for (int patch = 0; patch < patches.across * patches.down; ++patch) {
        Bands::buffer<Matches>(task, 2)[frame].probed[patch] =
            PatchWindow<1>(picture, patches, patch)
                .match_at(Bands::buffer<uchar>(task, 1) + patch * kPatchCells, 0, 0);
      }
    }
  }

  static Match search(const PatchWindow<kWindowReach>& window, const uchar* key) {
    int best = std::numeric_limits<int>::max();
    for (int y = 0; y < kSearchSide; ++y) {
      for (int x = 0; x < kSearchSide; ++x) {
        const int cost = window.cost_at(key, x - kSearchReach, y - kSearchReach);
        if (cost <= best >> 16) best = std::min(best, rank_of_match(cost, y * kSearchSide + x));
      }
    }
    return window.match_at(key, candidate_of(best) % kSearchSide - kSearchReach,
                           candidate_of(best) / kSearchSide - kSearchReach);
  }

  static void search_patches(const CpuTask& task) {
    const auto patches = task.parameters_as<Patches>();
    for (size_t frame = task.first_row; frame < task.end_row; ++frame) {
      const uchar* picture = Bands::buffer<uchar>(task, 0) + frame * patches.picture_stride;
      Matches& matches = Bands::buffer<Matches>(task, 2)[frame];
      const auto still = static_cast<int>(std::ranges::count_if(matches.probed, is_still));
      for (int patch = 0; patch < patches.across * patches.down; ++patch) {
        if (!needs_search(matches.probed[patch], still, patches)) continue;
        matches.found[patch] =
            search({picture, patches, patch}, Bands::buffer<uchar>(task, 1) + patch * kPatchCells);
      }
    }
  }
};
