// Block matching of a few patches against a key frame, from which the host works out camera shake.
// Patches are band-passed and clipped, so that exposure and rain matter little.

enum {
  kBandPassReach = 3,
  kStrongestDetail = 24,
  kPatchCells = kPatchWidth * kPatchHeight,
  kSearchSide = 2 * kSearchReach + 1,
  // A window has room for the neighbours of the furthest match.
  kWindowReach = kSearchReach + 1,
};

// A plain 8-bit mean is `sum * weight >> 16`.
FUNCTION int cell_weight(const struct Patches patches) {
  return 65535 / (patches.scale * patches.scale);
}

FUNCTION uchar detail_at(LOCAL const uchar* luma, int down) {
  const int around = luma[-kBandPassReach] + luma[kBandPassReach] + luma[-kBandPassReach * down] +
                     luma[kBandPassReach * down];
  return (uchar)within(luma[0] + kStrongestDetail - ((around + 2) >> 2), 0, 2 * kStrongestDetail);
}

FUNCTION int patch_cost(LOCAL const uchar* key, LOCAL const uchar* window, int down) {
  int cost = 0;
  for (int y = 0; y < kPatchHeight; ++y) {
    for (int x = 0; x < kPatchWidth; ++x) {
      cost += size_of(key[y * kPatchWidth + x] - window[y * down + x]);
    }
  }
  return cost;
}

// It is least for the best match, and of equal ones for the nearest.
FUNCTION int rank_of_match(int cost, int candidate) {
  const int distance = size_of(candidate % kSearchSide - kSearchReach) +
                       size_of(candidate / kSearchSide - kSearchReach);
  return cost << 16 | distance / 2 << 11 | candidate;
}

FUNCTION int candidate_of(int rank) { return rank & 2047; }

// From a match to the place of one of its costs, in a window.
FUNCTION int step_to_cost(int cost, int down) {
  return (cost == kCostRight) - (cost == kCostLeft) +
         ((cost == kCostBelow) - (cost == kCostAbove)) * down;
}

// A fixed camera has patches that are plainly where they were, and then there is no search.
FUNCTION int is_still(const struct Match probe) { return is_firm(probe, 0) && is_firm(probe, 1); }

FUNCTION int needs_search(const struct Match probe, int still_patches,
                          const struct Patches patches) {
  return 8 * still_patches <= patches.across * patches.down && !is_still(probe) &&
         2 * probe.detail > kPatchCells;
}
