// A ghost is the place of an object that the model took for background, and that has left. Like an
// object that has stopped it rests, but its outline is in the model and not in the picture.

enum { kOutlineReach = 2 };

// The totals of a suspect. Its front is where it borders on the restless parts of its object.
enum { kOutline = kArea + 1, kEdgeNow, kEdgeInBackground, kFront };

struct Outline {
  int length;
  int now;
  int usual;
};

FUNCTION struct Word suspects_at(GLOBAL const short* bits, const struct Layout layout, int x,
                                 int band) {
  struct Word word = word_in(layout, kSuspects, 0, x, band);
  word.bits = bits[word.at] & 0xFFFF;
  return word;
}

// Adds the steps across the outline at the pixels of `side`, which faces along (dx, dy).
FUNCTION struct Outline follow_side(struct Outline outline, GLOBAL const uchar* picture,
                                    GLOBAL const short* model, GLOBAL const short* usual,
                                    const struct Layout layout, const struct Word word, int side,
                                    int dx, int dy) {
  GLOBAL const short* levels = (GLOBAL const short*)picture;
  for (; side != 0; side &= side - 1) {
    const int y = word.band * kBandRows + lowest_row(side);
    const int x0 = word.x - kOutlineReach * dx;
    const int y0 = y - kOutlineReach * dy;
    const int x1 = word.x + kOutlineReach * dx;
    const int y1 = y + kOutlineReach * dy;
    if (x0 < 0 || y0 < 0 || x1 >= layout.width || y1 >= layout.height) continue;
    const int from = pixel_at(layout, x0, y0);
    const int to = pixel_at(layout, x1, y1);
    GLOBAL const short* first = model + record_at(layout, x0, y0);
    GLOBAL const short* last = model + record_at(layout, x1, y1);
    outline.length += 1;
    outline.now += (size_of(levels[to] - levels[from]) >> 7) +
                   size_of(picture[blue_at(layout, x1, y1)] - picture[blue_at(layout, x0, y0)]) +
                   size_of(picture[red_at(layout, x1, y1)] - picture[red_at(layout, x0, y0)]);
    outline.usual += (size_of(usual[to] - usual[from]) >> 7) +
                     (size_of(last[kUsualBlue] - first[kUsualBlue]) >> 7) +
                     (size_of(last[kUsualRed] - first[kUsualRed]) >> 7);
  }
  return outline;
}

// For the `rows` of a word of suspects.
FUNCTION void weigh_outline(GLOBAL const uchar* picture, GLOBAL const short* model,
                            GLOBAL const short* bits, GLOBAL int* nodes, const struct Scene scene,
                            const struct Step step, const struct Word word, int rows) {
  if ((word.bits & rows) == 0) return;
  const struct Layout layout = step.layout;
  GLOBAL const short* usual = model + usual_plane(layout, scene);
  GLOBAL const short* objects =
      bits + word_at(layout, of_frame(kObjects, step.slot), word.x, word.band);
  const int own = objects[0] & 0xFFFF;
  const int enclosed_across = objects[-1] & objects[1];
  const int enclosed_down = (own << 1 | (objects[-layout.stride] >> (kBandRows - 1) & 1)) &
                            (own >> 1 | (objects[layout.stride] & 1) << (kBandRows - 1));
  GLOBAL const short* suspects = bits + word.at;
  const int moving = own & ~word.bits;
  const int front =
      (objects[-1] & ~suspects[-1]) | (objects[1] & ~suspects[1]) | moving << 1 | moving >> 1;
  for (int rest = word.bits; rest != 0; rest ^= lowest_run(rest)) {
    const int run = lowest_run(rest);
    struct Outline outline = {0, 0, 0};
    outline = follow_side(outline, picture, model, usual, layout, word,
                          run & rows & ~enclosed_across, 1, 0);
    outline = follow_side(outline, picture, model, usual, layout, word, run & rows & ~enclosed_down,
                          0, 1);
    const int starts_here = (run & -run & rows) != 0;
    const int front_length = bit_count(run & rows & front);
    if (outline.length == 0 && front_length == 0 && !starts_here) continue;
    GLOBAL int* totals = totals_of(nodes, word, run);
    if (starts_here) shared_add(totals + kArea, bit_count(run));
    if (front_length != 0) shared_add(totals + kFront, front_length);
    if (outline.length == 0) continue;
    shared_add(totals + kOutline, outline.length);
    shared_add(totals + kEdgeNow, outline.now);
    shared_add(totals + kEdgeInBackground, outline.usual);
  }
}

FUNCTION int ghosts_among(GLOBAL int* nodes, const struct Word suspects) {
  int ghosts = 0;
  for (int rest = suspects.bits; rest != 0; rest ^= lowest_run(rest)) {
    GLOBAL const int* totals = totals_of(nodes, suspects, rest);
    // The inside of a plain object rests while the object moves, and has hardly any outline. The
    // front of a slow one does have an outline in the model, but borders as far on what moves.
    const long length = totals[kOutline];
    if (length * length >= totals[kArea] && 2 * length >= 3 * (long)totals[kFront] &&
        4 * (long)totals[kEdgeInBackground] > 5 * (long)totals[kEdgeNow])
      ghosts |= lowest_run(rest);
  }
  return ghosts;
}
