// What the network is told about a missing sample. Its features are bytes that say how far to trust
// each estimate; most are the logarithm of a SAD. Its taps are the corrections to the draft
// that it may mix; the first is the weave of the fields before and after. Any change here needs new
// weights: see training/.

struct NetworkInput {
  Lanes features[kFeatures];
  Lanes taps[kTaps];
  int feature_count;
  int tap_count;
  // Where nothing nearby changes at all, the correction is the first tap.
  Lanes activity;        // temporal activity: the SAD between fields of one parity
  Lanes outer_activity;  // the part of that which is two or more columns away
};

// Where only a speck changes, such as a caret, there is nothing to align, and the draft stands.
FUNCTION Truth is_speck(const struct NetworkInput* input) {
  return exceeds(halved(smaller(input->activity, splat(32767)), 4), input->outer_activity);
}

// How far a sample may lie beyond both the weave and the draft: about twice the mean change nearby.
// Without it, a wrong vector would move a still, hard edge beside something that changes gently.
FUNCTION Lanes overshoot_limit(const struct NetworkInput* input) {
  return halved(smaller(input->activity, splat(32767)), 4);
}

// A padded plane, at the missing sample.
struct Cursor {
  GLOBAL const short* at;
  int stride;
};

FUNCTION struct Cursor cursor_at(GLOBAL const uchar* samples, long index, int stride) {
  const struct Cursor cursor = {(GLOBAL const short*)samples + index, stride};
  return cursor;
}

FUNCTION Lanes sample_at(const struct Cursor cursor, int across, int down) {
  return load_lanes(cursor.at + down * cursor.stride + across);
}

FUNCTION Lanes difference(const struct Cursor a, const struct Cursor b, int across, int down) {
  return sample_at(a, across, down) - sample_at(b, across, down);
}

// Adds the distances in one row, from column -reach to reach.
FUNCTION Lanes add_row(Lanes total, const struct Cursor a, const struct Cursor b, int down,
                       int reach, int step) {
  UNROLLED
  for (int x = -reach; x <= reach; x += step)
    total = add_distance(total, sample_at(a, x, down), sample_at(b, x, down));
  return total;
}

FUNCTION Lanes add_rows(Lanes total, const struct Cursor a, const struct Cursor b, int down,
                        int reach, int step) {
  return add_row(add_row(total, a, b, -down, reach, step), a, b, down, reach, step);
}

// About 28 steps for each doubling, from 16 up.
FUNCTION Lanes logarithm(Lanes total) {
  return smaller(smaller(smaller(total, splat(255)), halved(total, 2) + splat(30)),
                 smaller(smaller(halved(total, 4) + splat(75), halved(total, 6) + splat(126)),
                         halved(total, 8) + splat(180)));
}

FUNCTION void add_feature(struct NetworkInput* input, Lanes byte) {
  input->features[input->feature_count++] = byte;
}

// A field that the sequence lacks matches nowhere.
FUNCTION void add_sad_feature(struct NetworkInput* input, Lanes total, int is_absent) {
  add_feature(input, larger(logarithm(total), splat(is_absent ? 255 : 0)));
}

FUNCTION void add_tap(struct NetworkInput* input, Lanes tap) {
  input->taps[input->tap_count++] = tap;
}

// 0 at phase 0, and 240 at one row.
FUNCTION Lanes triangle_wave(Lanes motion, int offset) {
  const Lanes phase = (motion + splat(offset + kSubpel)) & splat(2 * kSubpel - 1);
  return times(magnitude(phase - splat(kSubpel)), 15);
}

// A field as it is, or aligned.
struct Neighbour {
  struct Cursor still;
  struct Cursor aligned;
  Lanes motion;
  int is_absent;
};

FUNCTION Lanes mean_difference(const struct Cursor a, const struct Cursor b, int down) {
  return halved(difference(a, b, 0, -down) + difference(a, b, 0, down), 1);
}

// These two are over the rows that the field has.
FUNCTION Lanes outer_sad(const struct Cursor own, const struct Cursor other) {
  return add_rows(add_rows(splat(0), own, other, 1, 3, 6), own, other, 3, 2, 4);
}

FUNCTION Lanes wide_sad(const struct Cursor own, const struct Cursor other) {
  return add_rows(outer_sad(own, other), own, other, 1, 1, 1);
}

FUNCTION void weigh_aligned(struct NetworkInput* input, const struct Cursor own,
                            const struct Neighbour other) {
  add_sad_feature(input, wide_sad(own, other.aligned), other.is_absent);
  add_feature(input, triangle_wave(other.motion, 0));
  add_sad_feature(input, times(halved(other.motion, kPhaseBits), 4), 0);
  add_tap(input, difference(other.aligned, own, 0, 0));
}

// The next field either way, and the one beyond it, which shows whether the picture stands still.
FUNCTION void weigh_side(struct NetworkInput* input, const struct Cursor own,
                         const struct Neighbour near, const struct Neighbour far) {
  weigh_aligned(input, own, near);
  const Lanes above = difference(near.aligned, own, 0, -1);
  const Lanes below = difference(near.aligned, own, 0, 1);
  add_sad_feature(input, magnitude(times(difference(near.aligned, own, 0, 0), 2) - above - below),
                  near.is_absent);
  add_tap(input, above);
  add_tap(input, below);
  add_tap(input, mean_difference(near.aligned, own, 2));

  // An absent neighbour is the field itself, so it adds no activity.
  const Lanes change = wide_sad(own, far.still);
  add_sad_feature(input, change, far.is_absent);
  input->activity = add_totals(input->activity, change);
  input->outer_activity = add_totals(input->outer_activity, outer_sad(own, far.still));
  add_tap(input, difference(near.still, own, 0, 0));
  add_tap(input, mean_difference(near.still, own, 1));
}

FUNCTION void weigh_side_further(struct NetworkInput* input, const struct Cursor own,
                                 const struct Neighbour near, const struct Neighbour far) {
  const Lanes none = splat(0);
  add_sad_feature(input, add_row(none, own, near.aligned, -1, 1, 1), near.is_absent);
  add_sad_feature(input, add_row(none, own, near.aligned, 1, 1, 1), near.is_absent);
  add_feature(input, triangle_wave(near.motion, kSubpel / 2));
  add_sad_feature(input, add_rows(none, own, near.still, 1, 0, 1), near.is_absent);
  weigh_aligned(input, own, far);
  add_sad_feature(input, add_row(none, own, far.aligned, 0, 1, 1), far.is_absent);
}

FUNCTION void weigh_stillness(struct NetworkInput* input, const struct Cursor own,
                              const struct Neighbour* others) {
  const struct Cursor before = others[kBefore].still;
  const struct Cursor after = others[kAfter].still;
  const int lacks_one = others[kBefore].is_absent | others[kAfter].is_absent;
  const Lanes change = add_rows(add_row(splat(0), before, after, 0, 2, 1), before, after, 2, 1, 2);
  add_sad_feature(input, magnitude(difference(before, after, 0, 0)), lacks_one);
  add_sad_feature(input, change, lacks_one);
  const struct Cursor present = others[kBefore].is_absent ? after : before;
  const Lanes weave = lacks_one ? sample_at(present, 0, 0)
                                : halved(sample_at(before, 0, 0) + sample_at(after, 0, 0), 1);
  add_tap(input, weave - sample_at(own, 0, 0));
  input->activity = change;
  input->outer_activity = lacks_one ? splat(32767) : add_row(splat(0), before, after, 0, 2, 4);
  // At the ends of a sequence, something could have passed by unseen in the one field there is.
  if (lacks_one) {
    const int lacks_more = others[kTwoBefore].is_absent & others[kTwoAfter].is_absent;
    input->activity = add_totals(wide_sad(own, present), splat(lacks_more));
  }
}

// How badly the rows above and below match along a slope, and their mean there.
struct EdgeDirection {
  Lanes sad;
  Lanes mean;
};

FUNCTION struct EdgeDirection edge_along(const struct Cursor own, int slope, int reach) {
  struct EdgeDirection edge = {splat(0),
                               halved(sample_at(own, slope, -1) + sample_at(own, -slope, 1), 1)};
  UNROLLED
  for (int x = -reach; x <= reach; ++x)
    edge.sad = add_distance(edge.sad, sample_at(own, x + slope, -1), sample_at(own, x - slope, 1));
  return edge;
}

FUNCTION void weigh_edge(struct NetworkInput* input, const struct EdgeDirection edge,
                         Lanes instead_of) {
  add_sad_feature(input, edge.sad, 0);
  add_tap(input, edge.mean - instead_of);
}

FUNCTION struct EdgeDirection choose_edge(Truth truth, const struct EdgeDirection yes,
                                          const struct EdgeDirection no) {
  const struct EdgeDirection edge = {choose(truth, yes.sad, no.sad),
                                     choose(truth, yes.mean, no.mean)};
  return edge;
}

// So small a network cannot learn to pick the least of many SADs, so it is told the best two.
FUNCTION void weigh_edges(struct NetworkInput* input, const struct Cursor own,
                          Lanes vertical_mean) {
  const struct EdgeDirection steep = edge_along(own, 0, 3);
  const struct EdgeDirection none = {splat(32767), vertical_mean};
  struct EdgeDirection best = steep;
  struct EdgeDirection second = none;
  Lanes shallowness = splat(0);
  UNROLLED
  for (int i = 0; i < 8; ++i) {
    const int run = i / 2 + 1;
    const struct EdgeDirection edge = edge_along(own, i % 2 == 0 ? -run : run, 3);
    if (run == 1) weigh_edge(input, edge, vertical_mean);
    const Truth wins = exceeds(best.sad, edge.sad);
    second = choose_edge(wins, best, choose_edge(exceeds(second.sad, edge.sad), edge, second));
    best = choose_edge(wins, edge, best);
    shallowness = choose(wins, splat(40 * run), shallowness);
  }
  weigh_edge(input, best, sample_at(own, 0, 0));
  weigh_edge(input, second, best.mean);
  add_feature(input, shallowness);
  // Close to nothing on a true edge, and far from it on a thin line that a slope jumps over.
  const Lanes above = sample_at(own, 0, -1);
  const Lanes below = sample_at(own, 0, 1);
  const Lanes excess =
      best.mean - larger(smaller(best.mean, larger(above, below)), smaller(above, below));
  add_sad_feature(input, magnitude(excess), 0);
  add_tap(input, excess);
  add_tap(input, halved(sample_at(own, -2, -1) + sample_at(own, 2, -1) + sample_at(own, -2, 1) +
                            sample_at(own, 2, 1),
                        2) -
                     vertical_mean);
}

FUNCTION void weigh_column(struct NetworkInput* input, const struct Cursor own,
                           Lanes vertical_mean) {
  weigh_edge(input, edge_along(own, 0, 2), sample_at(own, 0, 0));
  const Lanes above = sample_at(own, 0, -1) - sample_at(own, 0, -3);
  const Lanes below = sample_at(own, 0, 1) - sample_at(own, 0, 3);
  add_sad_feature(input, magnitude(above), 0);
  add_sad_feature(input, magnitude(below), 0);
  add_sad_feature(input, magnitude(sample_at(own, 0, 0) - vertical_mean), 0);
  add_tap(input, halved(above + below, 2));
  add_tap(input, halved(sample_at(own, 0, -1) - sample_at(own, 0, 1), 2));
}

FUNCTION void weigh_all(struct NetworkInput* input, const struct Cursor own,
                        const struct Neighbour* others, int is_luma) {
  const Lanes vertical_mean = halved(sample_at(own, 0, -1) + sample_at(own, 0, 1), 1);
  input->feature_count = 0;
  input->tap_count = 0;
  weigh_stillness(input, own, others);
  weigh_side(input, own, others[kBefore], others[kTwoBefore]);
  weigh_side(input, own, others[kAfter], others[kTwoAfter]);
  weigh_column(input, own, vertical_mean);
  if (!is_luma) return;

  weigh_side_further(input, own, others[kBefore], others[kTwoBefore]);
  weigh_side_further(input, own, others[kAfter], others[kTwoAfter]);
  UNROLLED
  for (int i = kBefore; i < kNeighbours; i += 2) {
    add_sad_feature(input, add_row(splat(0), others[i].aligned, others[i + 1].aligned, 0, 1, 1),
                    others[i].is_absent | others[i + 1].is_absent);
  }
  weigh_edges(input, own, vertical_mean);
}

FUNCTION void gather(struct NetworkInput* input, const struct PaddedPlane padded,
                     const struct Field field, int number, int x, int y, int is_luma,
                     GLOBAL const uchar* planes, GLOBAL const uchar* aligned,
                     GLOBAL const uchar* motions) {
  const int at = index_of(padded, x, y);
  struct Neighbour others[kNeighbours];
  UNROLLED
  for (int i = 0; i < kNeighbours; ++i) {
    others[i].still = cursor_at(planes, slot_start(padded, field.others[i]) + at, padded.stride);
    others[i].aligned =
        cursor_at(aligned, slot_start(padded, number * kNeighbours + i) + at, padded.stride);
    others[i].motion =
        load_lanes((GLOBAL const short*)motions + motion_index(padded, number, x, y / kBlock, i));
    others[i].is_absent = field.absent >> i & 1;
  }
  weigh_all(input, cursor_at(planes, slot_start(padded, field.own) + at, padded.stride), others,
            is_luma);
}
