// A ghost is the place of an object that the model took for background, and that has left. Like an
// object that has stopped it rests, but its outline is in the model and not in the picture.

enum { kOutlineReach = 2 };

struct Outline {
  int length;
  int now;
  int usual;
};

// Adds the steps across the outline at the pixels of `side`, which faces along (dx, dy).
FUNCTION struct Outline follow_side(struct Outline outline, GLOBAL const uchar* picture,
                                    GLOBAL const short* planes, const struct Layout layout,
                                    const struct Word word, int side, int dx, int dy) {
  const long size = plane_size(layout);
  for (; side != 0; side &= side - 1) {
    const int y = word.band * kBandRows + lowest_row(side);
    const int x0 = word.x - kOutlineReach * dx;
    const int y0 = y - kOutlineReach * dy;
    const int x1 = word.x + kOutlineReach * dx;
    const int y1 = y + kOutlineReach * dy;
    if (x0 < 0 || y0 < 0 || x1 >= layout.width || y1 >= layout.height) continue;
    GLOBAL const short* from = planes + pixel_at(layout, x0, y0);
    GLOBAL const short* to = planes + pixel_at(layout, x1, y1);
    outline.length += 1;
    outline.now += (size_of(to[kLevel * size] - from[kLevel * size]) >> 7) +
                   size_of(picture[blue_at(layout, x1, y1)] - picture[blue_at(layout, x0, y0)]) +
                   size_of(picture[red_at(layout, x1, y1)] - picture[red_at(layout, x0, y0)]);
    for (int plane = kBackgroundLevel; plane <= kBackgroundRed; ++plane)
      outline.usual += size_of(to[plane * size] - from[plane * size]) >> 7;
  }
  return outline;
}

KERNEL weigh_outlines(INPUT(picture), INPUT(planes), INPUT(bits), OUTPUT(runs),
                      const struct Labelling labelling) {
  const struct Word word = word_of(KNOWN_VALUES(bits), labelling, item_column(), item_row());
  if (word.bits == 0) return;
  const struct Layout layout = labelling.layout;
  GLOBAL const short* objects = KNOWN_VALUES(bits) + word_at(layout, kObjects, word.x, word.band);
  const int own = objects[0] & 0xFFFF;
  const int enclosed_across = objects[-1] & objects[1];
  const int enclosed_down = (own << 1 | (objects[-layout.stride] >> (kBandRows - 1) & 1)) &
                            (own >> 1 | (objects[layout.stride] & 1) << (kBandRows - 1));
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    const int run = lowest_run(rest);
    struct Outline outline = {0, 0, 0};
    outline = follow_side(outline, BYTES(picture), KNOWN_VALUES(planes), layout, word,
                          run & ~enclosed_across, 1, 0);
    outline = follow_side(outline, BYTES(picture), KNOWN_VALUES(planes), layout, word,
                          run & ~enclosed_down, 0, 1);
    GLOBAL struct Run* root = RUNS(runs) + root_of(RUNS(runs), run_index(word, run));
    shared_add(&root->area, bit_count(run));
    if (outline.length == 0) continue;
    shared_add(&root->totals[kOutline], outline.length);
    shared_add(&root->totals[kEdgeNow], outline.now);
    shared_add(&root->totals[kEdgeInBackground], outline.usual);
  }
}

KERNEL mark_ghosts(OUTPUT(bits), OUTPUT(runs), const struct Labelling labelling) {
  const struct Word word = word_of(VALUES(bits), labelling, item_column(), item_row());
  if (word.bits == 0) return;
  int ghosts = 0;
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    GLOBAL const struct Run* root = RUNS(runs) + root_of(RUNS(runs), run_index(word, rest));
    // The inside of a plain object rests while the object moves, and has hardly any outline.
    const long length = root->totals[kOutline];
    if (length * length >= root->area &&
        4 * (long)root->totals[kEdgeInBackground] > 5 * (long)root->totals[kEdgeNow])
      ghosts |= lowest_run(rest);
  }
  VALUES(bits)[word_at(labelling.layout, kGhosts, word.x, word.band)] = (short)ghosts;
}
