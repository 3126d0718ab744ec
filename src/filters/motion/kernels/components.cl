// Connected components of a plane of bits, for several frames at once. An item is a word. The root
// of a component is its first run, so the result does not depend on the order of the items.

// A blob counts if one part in this many is novel, and more if it is near the least area.
enum { kMinNovelPart = 4, kSpeckArea = 100 };

#define RUNS(name) ((GLOBAL struct Run*)BYTES(name))

// An item's word, and where it is.
struct Word {
  int bits;
  int x;
  int band;
  int frame;
  int first_run;
  long at;
};

// It has no bits if the item is outside the planes.
FUNCTION struct Word word_of(GLOBAL const short* bits, const struct Labelling labelling, int x,
                             int row) {
  const struct Layout layout = labelling.layout;
  struct Word word = {
      0, x, row % layout.bands, row / layout.bands, (row * layout.columns + x) * kRunsInWord, 0};
  word.at = word_at(layout, labelling.plane + kPlanesOfFrame * word.frame, x, word.band);
  if (x < layout.columns && word.frame < labelling.frames) word.bits = bits[word.at] & 0xFFFF;
  return word;
}

FUNCTION int lowest_run(int bits) { return bits & ~(bits + (bits & -bits)); }
FUNCTION int lowest_row(int bits) { return bit_length(bits & -bits) - 1; }

// Which of a word's runs has the bit in this row.
FUNCTION int run_through(int bits, int row) {
  return bit_length(~bits & ((1 << row) - 1)) / (kBandRows / kRunsInWord);
}

FUNCTION int run_index(const struct Word word, int run) {
  return word.first_run + lowest_row(run) / (kBandRows / kRunsInWord);
}

// Shortens the path as it goes. A parent only ever moves to an earlier run of the same component.
FUNCTION int root_of(GLOBAL struct Run* runs, int run) {
  int parent = shared_value(&runs[run].parent);
  while (parent != run) {
    const int grandparent = shared_value(&runs[parent].parent);
    if (grandparent != parent) shared_min(&runs[run].parent, grandparent);
    run = parent;
    parent = grandparent;
  }
  return run;
}

FUNCTION void unite(GLOBAL struct Run* runs, int a, int b) {
  while (1) {
    a = root_of(runs, a);
    b = root_of(runs, b);
    const int later = a > b ? a : b;
    if (a == b || shared_replace(&runs[later].parent, later, a + b - later)) return;
  }
}

KERNEL start_runs(INPUT(bits), OUTPUT(runs), const struct Labelling labelling) {
  const struct Word word = word_of(KNOWN_VALUES(bits), labelling, item_column(), item_row());
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    const struct Run run = {run_index(word, rest), 0, {0, 0, 0, 0, 0, 0}};
    RUNS(runs)[run.parent] = run;
  }
}

KERNEL link_runs(INPUT(bits), OUTPUT(runs), const struct Labelling labelling) {
  const struct Word word = word_of(KNOWN_VALUES(bits), labelling, item_column(), item_row());
  if (word.bits == 0) return;
  const int left = KNOWN_VALUES(bits)[word.at - 1] & 0xFFFF;
  for (int rest = word.bits & left; rest != 0; rest ^= lowest_run(rest)) {
    const int row = lowest_row(rest);
    unite(RUNS(runs), word.first_run + run_through(word.bits, row),
          word.first_run - kRunsInWord + run_through(left, row));
  }
  const int above = KNOWN_VALUES(bits)[word.at - labelling.layout.stride] & 0xFFFF;
  if ((word.bits & above >> (kBandRows - 1)) == 0) return;
  unite(
      RUNS(runs), word.first_run,
      word.first_run - labelling.layout.columns * kRunsInWord + run_through(above, kBandRows - 1));
}

// The left and top edges are held as distances from the far sides, so that all four start at zero.
KERNEL measure_blobs(INPUT(bits), OUTPUT(runs), const struct Labelling labelling) {
  const struct Word word = word_of(KNOWN_VALUES(bits), labelling, item_column(), item_row());
  const struct Layout layout = labelling.layout;
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    const int run = lowest_run(rest);
    const int moving =
        run & KNOWN_VALUES(bits)[word.at + (kMovers - labelling.plane) * bit_plane_size(layout)];
    const int novel =
        run & KNOWN_VALUES(bits)[word.at + (kNovelties - labelling.plane) * bit_plane_size(layout)];
    GLOBAL struct Run* root = RUNS(runs) + root_of(RUNS(runs), run_index(word, run));
    shared_add(&root->area, bit_count(run));
    if (moving != 0) shared_add(&root->totals[kMoving], bit_count(moving));
    if (novel != 0) shared_add(&root->totals[kNovel], bit_count(novel));
    shared_max(&root->totals[kLeft], layout.width - word.x);
    shared_max(&root->totals[kTop], layout.height - word.band * kBandRows - lowest_row(run));
    shared_max(&root->totals[kRight], word.x);
    shared_max(&root->totals[kBottom], word.band * kBandRows + bit_length(run) - 1);
  }
}

KERNEL list_blobs(INPUT(bits), INPUT(runs), OUTPUT(reports), const struct Labelling labelling) {
  const struct Word word = word_of(KNOWN_VALUES(bits), labelling, item_column(), item_row());
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    const int index = run_index(word, rest);
    const struct Run run = ((GLOBAL const struct Run*)BYTES(runs))[index];
    if (run.parent != index || run.area < labelling.min_area || run.area > labelling.max_area ||
        kMinNovelPart * (long)run.totals[kNovel] < run.area + 2 * (long)labelling.min_area)
      continue;
    GLOBAL struct ReportHead* head =
        (GLOBAL struct ReportHead*)(BYTES(reports) + (long)word.frame * labelling.report_stride);
    const struct ReportedBlob blob = {labelling.layout.width - run.totals[kLeft],
                                      labelling.layout.height - run.totals[kTop],
                                      run.totals[kRight],
                                      run.totals[kBottom],
                                      run.area,
                                      run.totals[kMoving]};
    ((GLOBAL struct ReportedBlob*)(head + 1))[shared_add(&head->blobs, 1)] = blob;
  }
}

// Takes out of the bodies and the masks the shapes that have too little in them that is novel.
KERNEL erase_clutter(OUTPUT(bits), OUTPUT(runs), OUTPUT(masks), const struct Labelling labelling) {
  const struct Word word = word_of(VALUES(bits), labelling, item_column(), item_row());
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    GLOBAL const struct Run* root = RUNS(runs) + root_of(RUNS(runs), run_index(word, rest));
    if (kMinNovelPart * (long)root->totals[kNovel] >= root->area + kSpeckArea) continue;
    VALUES(bits)
    [word.at + (kBodies - kWholes) * bit_plane_size(labelling.layout)] &= (short)~lowest_run(rest);
    if (!labelling.gives_mask) continue;
    GLOBAL short* mask = (GLOBAL short*)(BYTES(masks) + (long)word.frame * labelling.report_stride);
    mask[word.band * labelling.layout.columns + word.x] &= (short)~lowest_run(rest);
  }
}
