// A group takes one patch of one frame. cpu_patches.h has the same kernels.

enum {
  kWindowColumns = kPatchWidth + 2 * kWindowReach,
  kWindowRows = kPatchHeight + 2 * kWindowReach,
  kWindowLumaCells = (kWindowColumns + 2 * kBandPassReach) * (kWindowRows + 2 * kBandPassReach),
};

struct Window {
  uchar luma[kWindowLumaCells];
  uchar details[kWindowColumns * kWindowRows];
  uchar key[kPatchCells];
  int costs[kCostsOfMatch + 1];  // and the key's detail
  int best;
  int still_patches;
};

FUNCTION int cell_mean(GLOBAL const uchar* picture, const struct Patches patches, int x, int y) {
  const int left = within(x, 0, patches.columns - 1) * patches.scale;
  const int top = within(y, 0, patches.rows - 1) * patches.scale;
  int sum = 0;
  for (int row = top; row < top + patches.scale; ++row) {
    for (int at = row * patches.width + left; at < row * patches.width + left + patches.scale;
         ++at) {
      sum += patches.extra_bits == 0
                 ? picture[at]
                 : min(((GLOBAL const ushort*)picture)[at] >> patches.extra_bits, 255);
    }
  }
  return (sum + 1) * cell_weight(patches) >> 16;
}

// The details of the group's patch and of the cells within `reach` of it.
FUNCTION void fetch_window(LOCAL struct Window* window, GLOBAL const uchar* pictures,
                           const struct Patches patches, int reach) {
  GLOBAL const uchar* picture = pictures + (long)group_row() * patches.picture_stride;
  const int margin = reach + kBandPassReach;
  const int columns = kPatchWidth + 2 * margin;
  const int left = patch_left(patches, group_column()) - margin;
  const int top = patch_top(patches, group_column()) - margin;
  for (int i = item_in_group(); i < columns * (kPatchHeight + 2 * margin); i += kTileItems)
    window->luma[i] = (uchar)cell_mean(picture, patches, left + i % columns, top + i / columns);
  wait_for_group();
  const int across = kPatchWidth + 2 * reach;
  for (int i = item_in_group(); i < across * (kPatchHeight + 2 * reach); i += kTileItems) {
    window->details[i] = detail_at(
        window->luma + (i / across + kBandPassReach) * columns + i % across + kBandPassReach,
        columns);
  }
  wait_for_group();
}

FUNCTION void fetch_key(LOCAL struct Window* window, GLOBAL const uchar* keys) {
  for (int i = item_in_group(); i < kPatchCells; i += kTileItems)
    window->key[i] = keys[group_column() * kPatchCells + i];
  if (item_in_group() <= kCostsOfMatch) window->costs[item_in_group()] = 0;
}

FUNCTION void write_match(GLOBAL struct Match* match, LOCAL struct Window* window, int reach, int x,
                          int y) {
  const int down = kPatchWidth + 2 * reach;
  const int row = item_in_group() % kPatchHeight;
  const int which = item_in_group() / kPatchHeight;
  if (which <= kCostsOfMatch) {
    LOCAL const uchar* details =
        window->details + (reach + y + row) * down + reach + x + step_to_cost(which, down);
    int sum = 0;
    for (int i = 0; i < kPatchWidth; ++i) {
      sum += size_of(window->key[row * kPatchWidth + i] -
                     (which < kCostsOfMatch ? (int)details[i] : (int)kStrongestDetail));
    }
    tally(window->costs + which, sum);
  }
  wait_for_group();
  if (item_in_group() < kCostsOfMatch)
    match->costs[item_in_group()] = (short)window->costs[item_in_group()];
  if (item_in_group() == 0) {
    match->x = (short)x;
    match->y = (short)y;
    match->detail = (short)window->costs[kCostsOfMatch];
  }
}

KERNEL keep_patches(INPUT(pictures), OUTPUT(keys), const struct Patches patches) {
  SHARED struct Window window;
  fetch_window(&window, BYTES(pictures), patches, 0);
  for (int i = item_in_group(); i < kPatchCells; i += kTileItems)
    BYTES(keys)[group_column() * kPatchCells + i] = window.details[i];
}

KERNEL probe_patches(INPUT(pictures), INPUT(keys), OUTPUT(results), const struct Patches patches) {
  SHARED struct Window window;
  GLOBAL struct Matches* matches = (GLOBAL struct Matches*)BYTES(results) + group_row();
  fetch_key(&window, BYTES(keys));
  fetch_window(&window, BYTES(pictures), patches, 1);
  write_match(matches->probed + group_column(), &window, 1, 0, 0);
}

KERNEL search_patches(INPUT(pictures), INPUT(keys), OUTPUT(results), const struct Patches patches) {
  SHARED struct Window window;
  GLOBAL struct Matches* matches = (GLOBAL struct Matches*)BYTES(results) + group_row();
  if (item_in_group() == 0) window.best = window.still_patches = 0;
  wait_for_group();
  if (item_in_group() < kMaxPatches && is_still(matches->probed[item_in_group()]))
    tally(&window.still_patches, 1);
  wait_for_group();
  if (!needs_search(matches->probed[group_column()], window.still_patches, patches)) return;
  fetch_key(&window, BYTES(keys));
  fetch_window(&window, BYTES(pictures), patches, kWindowReach);
  int best = 0;
  for (int i = item_in_group(); i < kSearchSide * kSearchSide; i += kTileItems) {
    const int at = (i / kSearchSide + 1) * kWindowColumns + i % kSearchSide + 1;
    const int cost = patch_cost(window.key, window.details + at, kWindowColumns);
    best = max(best, 0x7FFFFFFF - rank_of_match(cost, i));
  }
  local_max(&window.best, best);
  wait_for_group();
  const int candidate = candidate_of(0x7FFFFFFF - window.best);
  write_match(matches->found + group_column(), &window, kWindowReach,
              candidate % kSearchSide - kSearchReach, candidate / kSearchSide - kSearchReach);
}
