// From single pixels' verdicts to clean shapes, in planes of bits. An item is a word.

enum {
  kVoteReach = 2,
  kVotesNeeded = 101,  // of 200
  kGapReach = 4,
  kCoreReach = 3,
};

FUNCTION Lanes verdicts_across(GLOBAL const short* verdict) {
  Lanes sum = splat(0);
  UNROLLED for (int x = -kVoteReach; x <= kVoteReach; ++x) sum = sum + load_lanes(verdict + x);
  return sum & splat(255);
}

KERNEL count_votes(INPUT(planes), INPUT(scene_state), OUTPUT(bits), const struct Step step) {
  const struct Layout layout = step.layout;
  if (is_outside_bands(layout, item_column(), item_row())) return;
  GLOBAL const short* verdict = KNOWN_VALUES(planes) + kVerdict * plane_size(layout) +
                                pixel_at(layout, item_column(), item_row() * kBandRows);
  const Lanes none = splat(0);
  Lanes rows[2 * kVoteReach + 1];
  UNROLLED for (int y = 0; y < 2 * kVoteReach; ++y) {
    rows[y] = verdicts_across(verdict + (y - kVoteReach) * layout.stride);
  }
  Lanes voted = none;
  Lanes firm = none;
  Lanes moved = none;
  Lanes resting = none;
  Lanes novel = none;
  UNROLLED for (int y = 0; y < kBandRows; ++y) {
    rows[(y + 2 * kVoteReach) % (2 * kVoteReach + 1)] =
        verdicts_across(verdict + (y + kVoteReach) * layout.stride);
    const Lanes votes = rows[0] + rows[1] + rows[2] + rows[3] + rows[4];
    const Lanes own = load_lanes(verdict + y * layout.stride);
    const Lanes bit = splat(1 << y);
    voted = voted | choose(exceeds(votes, splat(kVotesNeeded - 1)), bit, none);
    firm = firm | choose(has_bit(own, kIsFirm), bit, none);
    moved = moved | choose(has_bit(own, kHasMoved), bit, none);
    novel = novel | choose(has_bit(own, kIsNovel), bit, none);
    resting = resting | choose(has_bit(own, kIsResting), bit, none);
  }
  const int is_blind = ((GLOBAL const struct Scene*)BYTES(scene_state))->age < kBlindFrames;
  GLOBAL short* word = VALUES(bits) + word_at(layout, 0, item_column(), item_row());
  const long words = bit_plane_size(layout);
  store_lanes(word + kVoted * words, is_blind ? none : voted);
  store_lanes(word + kFirm * words, firm);
  store_lanes(word + (kMovers + kPlanesOfFrame * step.slot) * words, moved);
  store_lanes(word + (kNovelties + kPlanesOfFrame * step.slot) * words, novel);
  store_lanes(word + kResting * words, resting);
}

// A word with those above and below it. Steps up and down spoil it from the ends, so together they
// may reach no further than a band.
struct Strip {
  Lanes above;
  Lanes own;
  Lanes below;
};

FUNCTION struct Strip strip_of(Lanes above, Lanes own, Lanes below) {
  const struct Strip strip = {above, own, below};
  return strip;
}

FUNCTION struct Strip load_strip(GLOBAL const short* word, int stride) {
  return strip_of(load_words(word - stride), load_words(word), load_words(word + stride));
}

FUNCTION struct Strip joined(const struct Strip a, const struct Strip b) {
  return strip_of(a.above | b.above, a.own | b.own, a.below | b.below);
}

FUNCTION struct Strip common(const struct Strip a, const struct Strip b) {
  return strip_of(a.above & b.above, a.own & b.own, a.below & b.below);
}

FUNCTION struct Strip moved_down(const struct Strip strip, int rows) {
  return strip_of(raised(strip.above, rows),
                  raised(strip.own, rows) | lowered(strip.above, kBandRows - rows),
                  raised(strip.below, rows) | lowered(strip.own, kBandRows - rows));
}

FUNCTION struct Strip moved_up(const struct Strip strip, int rows) {
  return strip_of(lowered(strip.above, rows) | raised(strip.own, kBandRows - rows),
                  lowered(strip.own, rows) | raised(strip.below, kBandRows - rows),
                  lowered(strip.below, rows));
}

// Each pass may reach twice as far as all before it, and one row more.
FUNCTION struct Strip stretched(struct Strip strip, int reach, int grows) {
  UNROLLED for (int pass = 0; pass < 3; ++pass) {
    const int done = pass == 0 ? 0 : pass == 1 ? 1 : 4;
    const int rows = within(reach - done, 0, 2 * done + 1);
    if (rows == 0) break;
    const struct Strip up = moved_up(strip, rows);
    const struct Strip down = moved_down(strip, rows);
    strip = grows ? joined(strip, joined(up, down)) : common(strip, common(up, down));
  }
  return strip;
}

FUNCTION struct Strip grown(const struct Strip strip, int reach) {
  return stretched(strip, reach, 1);
}
FUNCTION struct Strip shrunk(const struct Strip strip, int reach) {
  return stretched(strip, reach, 0);
}
FUNCTION struct Strip bridged(const struct Strip strip, int reach) {
  return shrunk(grown(strip, reach), reach);
}

FUNCTION struct Strip any_across(GLOBAL const short* word, int stride, int reach) {
  struct Strip strip = load_strip(word - reach, stride);
  UNROLLED for (int x = 1; x <= 2 * reach; ++x) strip =
      joined(strip, load_strip(word + x - reach, stride));
  return strip;
}

// What is left of a plane when a square of this reach must fit in it.
FUNCTION struct Strip inside_of(GLOBAL const short* word, int stride, int reach) {
  struct Strip strip = load_strip(word - reach, stride);
  UNROLLED for (int x = 1; x <= 2 * reach; ++x) strip =
      common(strip, load_strip(word + x - reach, stride));
  return shrunk(strip, reach);
}

FUNCTION int is_empty(const struct Strip strip) {
  return are_all_zero(strip.above | strip.own | strip.below);
}

// Specks go. Gaps are bridged up and down only: that joins a walker's parts, but not two walkers.
KERNEL clean_votes(OUTPUT(bits), const struct Step step) {
  const struct Layout layout = step.layout;
  if (is_outside_bands(layout, item_column(), item_row())) return;
  GLOBAL short* word = VALUES(bits) + word_at(layout, 0, item_column(), item_row());
  const long words = bit_plane_size(layout);
  GLOBAL const short* voted = word + kVoted * words;
  struct Strip objects = load_strip(voted, layout.stride);
  if (!is_empty(objects)) {
    const struct Strip inside =
        joined(inside_of(voted - 1, layout.stride, 1),
               joined(inside_of(voted, layout.stride, 1), inside_of(voted + 1, layout.stride, 1)));
    objects = bridged(grown(inside, 1), kGapReach);
  }
  store_lanes(word + kObjects * words, objects.own);
}

// The firm parts of objects, wherever three columns of them have seven rows in common.
FUNCTION Lanes bodies_at(GLOBAL const short* word, long words, int stride) {
  struct Strip columns[5];
  UNROLLED for (int x = 0; x < 5; ++x) {
    GLOBAL const short* at = word + x - 2;
    const struct Strip firm =
        common(load_strip(at + kObjects * words, stride), load_strip(at + kFirm * words, stride));
    columns[x] = common(bridged(firm, kGapReach), load_strip(at + kWatched * words, stride));
  }
  struct Strip inside = strip_of(splat(0), splat(0), splat(0));
  UNROLLED for (int x = 0; x < 3; ++x) {
    inside = joined(inside, shrunk(common(columns[x], common(columns[x + 1], columns[x + 2])), 3));
  }
  return bridged(grown(inside, 3), 1).own;
}

KERNEL shape_objects(OUTPUT(bits), OUTPUT(mask), const struct Step step) {
  const struct Layout layout = step.layout;
  if (is_outside_bands(layout, item_column(), item_row())) return;
  GLOBAL short* word = VALUES(bits) + word_at(layout, 0, item_column(), item_row());
  const long words = bit_plane_size(layout);
  const int stride = layout.stride;
  GLOBAL const short* objects = word + kObjects * words;
  Lanes guard = splat(0);
  Lanes core = guard;
  Lanes shown = guard;
  Lanes bodies = guard;
  Lanes suspects = guard;
  const struct Strip near = any_across(objects, stride, 1);
  if (!is_empty(near)) {
    guard = grown(near, 1).own;
    struct Strip inside = inside_of(objects - kCoreReach - 1, stride, kCoreReach);
    for (int x = -kCoreReach; x <= kCoreReach + 1; ++x)
      inside = joined(inside, inside_of(objects + x, stride, kCoreReach));
    core = grown(inside, kCoreReach + 1).own;
    shown = inside_of(objects, stride, 2).own |
            (load_words(objects) & load_words(word + kFirm * words));
    bodies = bodies_at(word, words, stride);
    suspects =
        bridged(common(load_strip(objects, stride), load_strip(word + kResting * words, stride)), 1)
            .own;
  }
  store_lanes(word + kGuard * words, guard);
  store_lanes(word + kCore * words, core);
  store_lanes(word + kSuspects * words, suspects);
  store_lanes(word + kGhosts * words, splat(0));
  store_lanes(word + (kBodies + kPlanesOfFrame * step.slot) * words, bodies);
  store_lanes(word + (kWholes + kPlanesOfFrame * step.slot) * words, load_words(objects));
  if (!step.gives_mask) return;
  store_lanes(VALUES(mask) + item_row() * layout.columns + item_column(),
              shown & load_words(word + kWatched * words));
}
