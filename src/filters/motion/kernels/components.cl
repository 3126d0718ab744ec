// Connected components of planes of bits, for several at once. An item is a word. The root of a
// component is its first run, so the result does not depend on the order of the items.

// A blob counts if one part in this many is novel, and more if it is near the least area.
enum { kMinNovelPart = 4, kSpeckArea = 100 };

// A run of bits in a word is a node of a union-find forest, and a root holds its component's
// totals. The left and top edges are held as distances from the far sides, so that all start at
// zero.
enum {
  kParent,
  kArea,
  kNovel,
  kMoving,
  kDarkArea,
  kCrispArea,
  kHalfOutline,
  kLeft,
  kTop,
  kRight,
  kBottom,
  kNodeSize
};
// The shapes' least heights and gaps allow a word four runs of suspects, or else three of bodies
// and two of objects. Those of objects need only the first totals, and so all fit in kNodesPerWord.
enum { kObjectNodeSize = 4, kFirstObjectNode = 3 * kNodeSize };

#define NODES(name) ((GLOBAL int*)BYTES(name))

// An item's word, and where it is.
struct Word {
  int bits;
  int x;
  int band;
  int frame;
  int is_of_objects;
  int first_node;
  int at;
};

FUNCTION struct Word word_in(const struct Layout layout, int plane, int layer, int x, int band) {
  const int frame = layer >> 1;
  const int is_of_objects = layer & 1;
  const int place = (frame * layout.bands + band) * layout.columns + x;
  const struct Word word = {0,
                            x,
                            band,
                            frame,
                            is_of_objects,
                            place * kNodesPerWord + is_of_objects * kFirstObjectNode,
                            word_at(layout, of_frame(plane + is_of_objects, frame), x, band)};
  return word;
}

// It has no bits if the item is outside the planes.
FUNCTION struct Word word_of(GLOBAL const short* bits, const struct Labelling labelling, int x,
                             int row) {
  const struct Layout layout = labelling.layout;
  const int layer = row / layout.bands;
  struct Word word = word_in(layout, labelling.plane, layer, x, row - layer * layout.bands);
  if (x < layout.columns && layer < labelling.layers) word.bits = bits[word.at] & 0xFFFF;
  return word;
}

FUNCTION int lowest_run(int bits) { return bits & ~(bits + (bits & -bits)); }
FUNCTION int lowest_row(int bits) { return bit_length(bits & -bits) - 1; }

// The node of the run through this row, if the word had these bits.
FUNCTION int node_through(const struct Word word, int bits, int row) {
  const int earlier_runs = bit_count(bits & ~(bits << 1) & ((2 << row) - 1)) - 1;
  return word.first_node +
         earlier_runs * (word.is_of_objects ? (int)kObjectNodeSize : (int)kNodeSize);
}

FUNCTION int node_of(const struct Word word, int run) {
  return node_through(word, word.bits, lowest_row(run));
}

// Shortens the path as it goes. A parent only ever moves to an earlier run of the same component.
FUNCTION int root_of(GLOBAL int* nodes, int node) {
  int parent = shared_value(nodes + node);
  while (parent != node) {
    const int grandparent = shared_value(nodes + parent);
    if (grandparent != parent) shared_min(nodes + node, grandparent);
    node = parent;
    parent = grandparent;
  }
  return node;
}

FUNCTION GLOBAL int* totals_of(GLOBAL int* nodes, const struct Word word, int run) {
  return nodes + root_of(nodes, node_of(word, run));
}

FUNCTION void unite(GLOBAL int* nodes, int a, int b) {
  while (1) {
    a = root_of(nodes, a);
    b = root_of(nodes, b);
    const int later = a > b ? a : b;
    if (a == b || shared_replace(nodes + later, later, a + b - later)) return;
  }
}

// A run starts as the child of one far to its left, along its first contact with the column before.
// That spares most unions, and keeps paths short. `left` has the kLookBack words before.
FUNCTION void start_nodes(GLOBAL int* nodes, const struct Word word, const int* left) {
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    int rows = lowest_run(lowest_run(rest) & left[0]);
    int parent_rows = rest;
    int parent_bits = word.bits;
    int distance = 0;
    UNROLLED for (int i = 0; i < kLookBack; ++i) {
      rows &= left[i];
      if (rows == 0) continue;
      parent_rows = rows;
      parent_bits = left[i];
      distance = i + 1;
    }
    const int node = node_of(word, rest);
    nodes[node] =
        node_through(word, parent_bits, lowest_row(parent_rows)) - distance * kNodesPerWord;
    UNROLLED for (int total = kArea; total < kNodeSize; ++total) {
      if (total < kObjectNodeSize || !word.is_of_objects) nodes[node + total] = 0;
    }
  }
}

FUNCTION void start_word(GLOBAL int* nodes, GLOBAL const short* bits, const struct Word word) {
  int left[kLookBack];
  UNROLLED for (int i = 0; i < kLookBack; ++i) left[i] = bits[word.at - 1 - i] & 0xFFFF;
  start_nodes(nodes, word, left);
}

KERNEL start_runs(INPUT(bits), OUTPUT(nodes), const struct Labelling labelling) {
  const struct Word word = word_of(KNOWN_VALUES(bits), labelling, item_column(), item_row());
  if (word.bits != 0) start_word(NODES(nodes), KNOWN_VALUES(bits), word);
}

KERNEL link_runs(INPUT(bits), OUTPUT(nodes), const struct Labelling labelling) {
  const struct Word word = word_of(KNOWN_VALUES(bits), labelling, item_column(), item_row());
  if (word.bits == 0) return;
  GLOBAL const short* own = KNOWN_VALUES(bits) + word.at;
  const int left = own[-1] & 0xFFFF;
  const int above = own[-labelling.layout.stride] & 0xFFFF;
  const int above_left = own[-labelling.layout.stride - 1] & 0xFFFF;
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    const int contacts = lowest_run(rest) & left;
    for (int more = contacts ^ lowest_run(contacts); more != 0; more ^= lowest_run(more)) {
      unite(NODES(nodes), node_of(word, rest),
            node_through(word, left, lowest_row(more)) - kNodesPerWord);
    }
  }
  // Where two bands meet along several columns, the first joins them.
  const int last = kBandRows - 1;
  if ((word.bits & above >> last & ~(left & above_left >> last)) == 0) return;
  unite(NODES(nodes), word.first_node,
        node_through(word, above, last) - labelling.layout.columns * kNodesPerWord);
}

KERNEL measure_blobs(INPUT(bits), OUTPUT(nodes), const struct Labelling labelling) {
  const struct Word word = word_of(KNOWN_VALUES(bits), labelling, item_column(), item_row());
  if (word.bits == 0) return;
  const struct Layout layout = labelling.layout;
  const int movers =
      KNOWN_VALUES(bits)[word_at(layout, of_frame(kMovers, word.frame), word.x, word.band)];
  const int novelties =
      KNOWN_VALUES(bits)[word_at(layout, of_frame(kNovelties, word.frame), word.x, word.band)];
  GLOBAL const short* own = KNOWN_VALUES(bits) + word.at;
  const int tops = ~(word.bits << 1 | (own[-layout.stride] >> (kBandRows - 1) & 1));
  const int sides = ~own[-1];
  const int dark =
      KNOWN_VALUES(bits)[word_at(layout, of_frame(kDark, word.frame), word.x, word.band)];
  // The picture's own edge is no sign of focus.
  const int inner_rows =
      ((1 << within(layout.height - 1 - word.band * kBandRows, 0, kBandRows)) - 1) &
      ~(word.band == 0 ? 1 : 0);
  const int crisp =
      word.x == 0 || word.x >= layout.width - 1
          ? 0
          : inner_rows &
                KNOWN_VALUES(
                    bits)[word_at(layout, of_frame(kCrisp, word.frame), word.x, word.band)];
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    const int run = lowest_run(rest);
    GLOBAL int* totals = totals_of(NODES(nodes), word, run);
    shared_add(totals + kArea, bit_count(run));
    if ((run & novelties) != 0) shared_add(totals + kNovel, bit_count(run & novelties));
    if (word.is_of_objects) continue;
    if ((run & movers) != 0) shared_add(totals + kMoving, bit_count(run & movers));
    if ((run & dark) != 0) shared_add(totals + kDarkArea, bit_count(run & dark));
    if ((run & crisp) != 0) shared_add(totals + kCrispArea, bit_count(run & crisp));
    if ((run & (tops | sides)) != 0)
      shared_add(totals + kHalfOutline, bit_count(run & tops) + bit_count(run & sides));
    shared_max(totals + kLeft, layout.width - word.x);
    shared_max(totals + kTop, layout.height - word.band * kBandRows - lowest_row(run));
    shared_max(totals + kRight, word.x);
    shared_max(totals + kBottom, word.band * kBandRows + bit_length(run) - 1);
  }
}

// Whether the object through this run has too little in it that is novel.
FUNCTION int is_clutter(GLOBAL int* nodes, const struct Word objects, int run) {
  GLOBAL const int* totals = totals_of(nodes, objects, run);
  return kMinNovelPart * (long)totals[kNovel] < totals[kArea] + kSpeckArea;
}

// Reports the bodies, each of which lies in one object, and takes clutter out of the masks.
KERNEL list_blobs(INPUT(bits), OUTPUT(nodes), OUTPUT(reports), OUTPUT(masks),
                  const struct Labelling labelling) {
  const struct Layout layout = labelling.layout;
  const struct Word word = word_of(KNOWN_VALUES(bits), labelling, item_column(), item_row());
  const long frame_start = (long)word.frame * labelling.report_stride;
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    if (word.is_of_objects) {
      if (!labelling.gives_mask || !is_clutter(NODES(nodes), word, rest)) continue;
      GLOBAL short* mask = (GLOBAL short*)(BYTES(masks) + frame_start);
      mask[word.band * layout.columns + word.x] &= (short)~lowest_run(rest);
      continue;
    }
    const int node = node_of(word, rest);
    GLOBAL const int* totals = NODES(nodes) + node;
    const int area = totals[kArea];
    if (totals[kParent] != node || area < labelling.min_area || area > labelling.max_area ||
        kMinNovelPart * (long)totals[kNovel] < area + 2 * (long)labelling.min_area ||
        is_clutter(NODES(nodes),
                   word_of(KNOWN_VALUES(bits), labelling, word.x, item_row() + layout.bands), rest))
      continue;
    GLOBAL struct ReportHead* head = (GLOBAL struct ReportHead*)(BYTES(reports) + frame_start);
    const struct ReportedBlob blob = {layout.width - totals[kLeft],
                                      layout.height - totals[kTop],
                                      totals[kRight],
                                      totals[kBottom],
                                      area,
                                      totals[kMoving],
                                      totals[kDarkArea],
                                      totals[kCrispArea],
                                      totals[kHalfOutline]};
    ((GLOBAL struct ReportedBlob*)(head + 1))[shared_add(&head->blobs, 1)] = blob;
  }
}
