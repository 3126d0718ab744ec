// What the network is told about a missing sample. Its features are bytes that say how far to trust
// each estimate; most are the logarithm of a mismatch. Its taps are the corrections to the draft
// that it may mix; the first is the weave of the fields before and after. Any change here needs new
// weights: see training/.

struct Evidence {
  Lanes features[kFeatures];
  Lanes taps[kTaps];
  int feature_count;
  int tap_count;
  // Where nothing nearby changes at all, the correction is the first tap.
  Lanes stirring;
  Lanes outer_stirring;  // the part of that which is two or more columns away
};

// Where only a speck changes, such as a caret, there is nothing to align, and the draft stands.
FUNCTION Truth is_speck(const struct Evidence* evidence) {
  return exceeds(halved(smaller(evidence->stirring, splat(32767)), 4), evidence->outer_stirring);
}

// How far a sample may lie beyond both the weave and the draft: about twice the mean change nearby.
// Without it, a wrong shift would move a still, hard edge beside something that changes gently.
FUNCTION Lanes reach_of(const struct Evidence* evidence) {
  return halved(smaller(evidence->stirring, splat(32767)), 4);
}

// A canvas, at the missing sample.
struct Spot {
  GLOBAL const short* at;
  int stride;
};

FUNCTION struct Spot spot_at(GLOBAL const uchar* canvas, int index, int stride) {
  const struct Spot spot = {(GLOBAL const short*)canvas + index, stride};
  return spot;
}

FUNCTION Lanes look(const struct Spot spot, int across, int down) {
  return load_lanes(spot.at + down * spot.stride + across);
}

FUNCTION Lanes gap(const struct Spot a, const struct Spot b, int across, int down) {
  return look(a, across, down) - look(b, across, down);
}

// Adds the distances in one row, from column -reach to reach.
FUNCTION Lanes add_row(Lanes total, const struct Spot a, const struct Spot b, int down, int reach,
                       int step) {
  UNROLLED
  for (int x = -reach; x <= reach; x += step)
    total = add_distance(total, look(a, x, down), look(b, x, down));
  return total;
}

FUNCTION Lanes add_rows(Lanes total, const struct Spot a, const struct Spot b, int down, int reach,
                        int step) {
  return add_row(add_row(total, a, b, -down, reach, step), a, b, down, reach, step);
}

// About 28 steps for each doubling, from 16 up.
FUNCTION Lanes logarithm(Lanes total) {
  return smaller(smaller(smaller(total, splat(255)), halved(total, 2) + splat(30)),
                 smaller(smaller(halved(total, 4) + splat(75), halved(total, 6) + splat(126)),
                         halved(total, 8) + splat(180)));
}

FUNCTION void add_feature(struct Evidence* evidence, Lanes byte) {
  evidence->features[evidence->feature_count++] = byte;
}

// A field that the sequence lacks matches nowhere.
FUNCTION void add_mismatch(struct Evidence* evidence, Lanes total, int is_absent) {
  add_feature(evidence, larger(logarithm(total), splat(is_absent ? 255 : 0)));
}

FUNCTION void add_tap(struct Evidence* evidence, Lanes tap) {
  evidence->taps[evidence->tap_count++] = tap;
}

// 0 at phase 0, and 240 at one row.
FUNCTION Lanes triangle_wave(Lanes motion, int offset) {
  const Lanes phase = (motion + splat(offset + kFine)) & splat(2 * kFine - 1);
  return times(magnitude(phase - splat(kFine)), 15);
}

// A field as it is, or aligned.
struct Neighbour {
  struct Spot still;
  struct Spot aligned;
  Lanes motion;
  int is_absent;
};

FUNCTION Lanes mean_gap(const struct Spot a, const struct Spot b, int down) {
  return halved(gap(a, b, 0, -down) + gap(a, b, 0, down), 1);
}

// These two are over the rows that the field has.
FUNCTION Lanes outer_mismatch(const struct Spot own, const struct Spot other) {
  return add_rows(add_rows(splat(0), own, other, 1, 3, 6), own, other, 3, 2, 4);
}

FUNCTION Lanes wide_mismatch(const struct Spot own, const struct Spot other) {
  return add_rows(outer_mismatch(own, other), own, other, 1, 1, 1);
}

FUNCTION void weigh_aligned(struct Evidence* evidence, const struct Spot own,
                            const struct Neighbour other) {
  add_mismatch(evidence, wide_mismatch(own, other.aligned), other.is_absent);
  add_feature(evidence, triangle_wave(other.motion, 0));
  add_mismatch(evidence, times(halved(other.motion, kPhaseBits), 4), 0);
  add_tap(evidence, gap(other.aligned, own, 0, 0));
}

// The next field either way, and the one beyond it, which shows whether the picture stands still.
FUNCTION void weigh_side(struct Evidence* evidence, const struct Spot own,
                         const struct Neighbour near, const struct Neighbour far) {
  weigh_aligned(evidence, own, near);
  const Lanes above = gap(near.aligned, own, 0, -1);
  const Lanes below = gap(near.aligned, own, 0, 1);
  add_mismatch(evidence, magnitude(times(gap(near.aligned, own, 0, 0), 2) - above - below),
               near.is_absent);
  add_tap(evidence, above);
  add_tap(evidence, below);
  add_tap(evidence, mean_gap(near.aligned, own, 2));

  // An absent neighbour is the field itself, so it adds no stirring.
  const Lanes change = wide_mismatch(own, far.still);
  add_mismatch(evidence, change, far.is_absent);
  evidence->stirring = add_totals(evidence->stirring, change);
  evidence->outer_stirring = add_totals(evidence->outer_stirring, outer_mismatch(own, far.still));
  add_tap(evidence, gap(near.still, own, 0, 0));
  add_tap(evidence, mean_gap(near.still, own, 1));
}

FUNCTION void weigh_side_further(struct Evidence* evidence, const struct Spot own,
                                 const struct Neighbour near, const struct Neighbour far) {
  const Lanes none = splat(0);
  add_mismatch(evidence, add_row(none, own, near.aligned, -1, 1, 1), near.is_absent);
  add_mismatch(evidence, add_row(none, own, near.aligned, 1, 1, 1), near.is_absent);
  add_feature(evidence, triangle_wave(near.motion, kFine / 2));
  add_mismatch(evidence, add_rows(none, own, near.still, 1, 0, 1), near.is_absent);
  weigh_aligned(evidence, own, far);
  add_mismatch(evidence, add_row(none, own, far.aligned, 0, 1, 1), far.is_absent);
}

FUNCTION void weigh_stillness(struct Evidence* evidence, const struct Spot own,
                              const struct Neighbour* others) {
  const struct Spot before = others[kBefore].still;
  const struct Spot after = others[kAfter].still;
  const int lacks_one = others[kBefore].is_absent | others[kAfter].is_absent;
  const Lanes change = add_rows(add_row(splat(0), before, after, 0, 2, 1), before, after, 2, 1, 2);
  add_mismatch(evidence, magnitude(gap(before, after, 0, 0)), lacks_one);
  add_mismatch(evidence, change, lacks_one);
  const struct Spot present = others[kBefore].is_absent ? after : before;
  const Lanes weave =
      lacks_one ? look(present, 0, 0) : halved(look(before, 0, 0) + look(after, 0, 0), 1);
  add_tap(evidence, weave - look(own, 0, 0));
  evidence->stirring = change;
  evidence->outer_stirring = lacks_one ? splat(32767) : add_row(splat(0), before, after, 0, 2, 4);
  // At the ends of a sequence, something could have passed by unseen in the one field there is.
  if (lacks_one) {
    const int lacks_more = others[kTwoBefore].is_absent & others[kTwoAfter].is_absent;
    evidence->stirring = add_totals(wide_mismatch(own, present), splat(lacks_more));
  }
}

// How badly the rows above and below match along a slope, and their mean there.
struct Slant {
  Lanes mismatch;
  Lanes mean;
};

FUNCTION struct Slant slant_along(const struct Spot own, int slope, int reach) {
  struct Slant slant = {splat(0), halved(look(own, slope, -1) + look(own, -slope, 1), 1)};
  UNROLLED
  for (int x = -reach; x <= reach; ++x)
    slant.mismatch =
        add_distance(slant.mismatch, look(own, x + slope, -1), look(own, x - slope, 1));
  return slant;
}

FUNCTION void weigh_slant(struct Evidence* evidence, const struct Slant slant, Lanes instead_of) {
  add_mismatch(evidence, slant.mismatch, 0);
  add_tap(evidence, slant.mean - instead_of);
}

FUNCTION struct Slant choose_slant(Truth truth, const struct Slant yes, const struct Slant no) {
  const struct Slant slant = {choose(truth, yes.mismatch, no.mismatch),
                              choose(truth, yes.mean, no.mean)};
  return slant;
}

// So small a network cannot learn to pick the least of many mismatches, so it is told the best two.
FUNCTION void weigh_edges(struct Evidence* evidence, const struct Spot own, Lanes upright) {
  const struct Slant steep = slant_along(own, 0, 3);
  const struct Slant none = {splat(32767), upright};
  struct Slant best = steep;
  struct Slant second = none;
  Lanes shallowness = splat(0);
  UNROLLED
  for (int i = 0; i < 8; ++i) {
    const int run = i / 2 + 1;
    const struct Slant slant = slant_along(own, i % 2 == 0 ? -run : run, 3);
    if (run == 1) weigh_slant(evidence, slant, upright);
    const Truth wins = exceeds(best.mismatch, slant.mismatch);
    second = choose_slant(wins, best,
                          choose_slant(exceeds(second.mismatch, slant.mismatch), slant, second));
    best = choose_slant(wins, slant, best);
    shallowness = choose(wins, splat(40 * run), shallowness);
  }
  weigh_slant(evidence, best, look(own, 0, 0));
  weigh_slant(evidence, second, best.mean);
  add_feature(evidence, shallowness);
  // Close to nothing on a true edge, and far from it on a thin line that a slope jumps over.
  const Lanes above = look(own, 0, -1);
  const Lanes below = look(own, 0, 1);
  const Lanes excess =
      best.mean - larger(smaller(best.mean, larger(above, below)), smaller(above, below));
  add_mismatch(evidence, magnitude(excess), 0);
  add_tap(evidence, excess);
  add_tap(evidence,
          halved(look(own, -2, -1) + look(own, 2, -1) + look(own, -2, 1) + look(own, 2, 1), 2) -
              upright);
}

FUNCTION void weigh_column(struct Evidence* evidence, const struct Spot own, Lanes upright) {
  weigh_slant(evidence, slant_along(own, 0, 2), look(own, 0, 0));
  const Lanes above = look(own, 0, -1) - look(own, 0, -3);
  const Lanes below = look(own, 0, 1) - look(own, 0, 3);
  add_mismatch(evidence, magnitude(above), 0);
  add_mismatch(evidence, magnitude(below), 0);
  add_mismatch(evidence, magnitude(look(own, 0, 0) - upright), 0);
  add_tap(evidence, halved(above + below, 2));
  add_tap(evidence, halved(look(own, 0, -1) - look(own, 0, 1), 2));
}

FUNCTION void weigh_all(struct Evidence* evidence, const struct Spot own,
                        const struct Neighbour* others, int is_full) {
  const Lanes upright = halved(look(own, 0, -1) + look(own, 0, 1), 1);
  evidence->feature_count = 0;
  evidence->tap_count = 0;
  weigh_stillness(evidence, own, others);
  weigh_side(evidence, own, others[kBefore], others[kTwoBefore]);
  weigh_side(evidence, own, others[kAfter], others[kTwoAfter]);
  weigh_column(evidence, own, upright);
  if (!is_full) return;

  weigh_side_further(evidence, own, others[kBefore], others[kTwoBefore]);
  weigh_side_further(evidence, own, others[kAfter], others[kTwoAfter]);
  UNROLLED
  for (int i = kBefore; i < kNeighbours; i += 2) {
    add_mismatch(evidence, add_row(splat(0), others[i].aligned, others[i + 1].aligned, 0, 1, 1),
                 others[i].is_absent | others[i + 1].is_absent);
  }
  weigh_edges(evidence, own, upright);
}

#define EVIDENCE_INPUTS                                                                         \
  INPUT(own), INPUT(before), INPUT(after), INPUT(two_before), INPUT(two_after), INPUT(aligned), \
      INPUT(motions)

// In a kernel that has those inputs.
#define GATHER(evidence, x, y, is_full)                                              \
  gather(evidence, painting, x, y, is_full, BYTES(own), BYTES(before), BYTES(after), \
         BYTES(two_before), BYTES(two_after), BYTES(aligned), BYTES(motions))

FUNCTION void gather(struct Evidence* evidence, const struct Painting painting, int x, int y,
                     int is_full, GLOBAL const uchar* own, GLOBAL const uchar* before,
                     GLOBAL const uchar* after, GLOBAL const uchar* two_before,
                     GLOBAL const uchar* two_after, GLOBAL const uchar* aligned,
                     GLOBAL const uchar* motions) {
  const struct Sheet sheet = painting.sheet;
  const int at = index_of(sheet, x, y);
  GLOBAL const uchar* canvases[kNeighbours] = {before, after, two_before, two_after};
  struct Neighbour others[kNeighbours];
  UNROLLED
  for (int i = 0; i < kNeighbours; ++i) {
    others[i].still = spot_at(canvases[i], at, sheet.stride);
    others[i].aligned = spot_at(aligned, i * sheet.size + at, sheet.stride);
    others[i].motion =
        load_lanes((GLOBAL const short*)motions + motion_index(sheet, x, y / kBlock, i));
    others[i].is_absent = painting.absent >> i & 1;
  }
  weigh_all(evidence, spot_at(own, at, sheet.stride), others, is_full);
}
