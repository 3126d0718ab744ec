// Each block's votes, from its cells. An energy is a mean square, with kSquareStep for a difference
// of one 8-bit step.

enum {
  kSquareStep = 16,
  // Compression alone makes fields differ this much.
  kMinCombing = 4 * kSquareStep,
  // And it changes whole frames this much, as film does.
  kMinFilmMotion = 24 * kSquareStep,
  kStrongEnergy = 48 * kSquareStep,
  // A dotted line, one column wide, has four.
  kMinTeeth = 5
};

FUNCTION int at_least(int value, int limit) { return value > limit ? value : limit; }

FUNCTION int energy_of(GLOBAL const short* values) {
  int sum = 0;
  ACROSS_CELLS for (int i = 0; i < kCellsInBlock; ++i) sum += values[i] * values[i];
  return sum >> 8;
}

FUNCTION int energy_between(GLOBAL const short* a, GLOBAL const short* b) {
  int sum = 0;
  ACROSS_CELLS for (int i = 0; i < kCellsInBlock; ++i) {
    const short difference = (short)(a[i] - b[i]);
    sum += difference * difference;
  }
  return sum >> 8;
}

// A field lies between two of the other parity, which differ by `motion`. It differs from one by
// `weave` and from the other by `rival`. Still detail adds the same to both, so in film the rival
// is worse by the whole motion, and in video by nothing.
FUNCTION int is_combed(int weave, int rival, int motion, int noise) {
  const int least = 3 * noise + kMinCombing;
  return weave > least && motion > least && 2 * motion > weave && 6 * weave > motion &&
         2 * (rival - weave) < motion;
}

// The sign of a field's change if brightness and contrast explain most of it, or else 0.
FUNCTION int fade_between(GLOBAL const short* before, GLOBAL const short* now) {
  int changes = 0;
  int levels = 0;
  int change_squares = 0;
  int level_squares = 0;
  int products = 0;
  ACROSS_CELLS for (int i = 0; i < kCellsInBlock; ++i) {
    const short change = (short)(now[i] - before[i]);
    const short level = (short)((now[i] + before[i]) >> 5);
    changes += change;
    levels += level;
    change_squares += change * change;
    level_squares += level * level;
    products += change * level;
  }
  const long count = kCellsInBlock;
  const long change_spread = count * change_squares - (long)changes * changes;
  const long level_spread = count * level_squares - (long)levels * levels + 1;
  const long shared = count * products - (long)changes * levels;
  const long allowed = count * change_squares / 4;
  if ((change_spread - allowed) * level_spread >= shared * shared) return 0;
  return changes < 0 ? -1 : 1;
}

FUNCTION int vote_for(int energy) { return energy > kStrongEnergy ? kStrongVote : 1; }

FUNCTION int order_vote(int near, int far, int motion, int noise) {
  return far > 2 * near + noise + kMinCombing && 2 * motion > near
             ? vote_for(far - 2 * near - noise)
             : 0;
}

// Adds one block's votes to `votes`.
FUNCTION void judge_block(GLOBAL const short* cells, struct Evidence* votes) {
  GLOBAL const short* top_before = cells + kTopBefore;
  GLOBAL const short* bottom_before = cells + kBottomBefore;
  GLOBAL const short* top_now = cells + kTopNow;
  GLOBAL const short* bottom_now = cells + kBottomNow;
  const int top_motion = energy_between(top_before, top_now);
  const int bottom_motion = energy_between(bottom_before, bottom_now);
  const int motion = at_least(top_motion, bottom_motion);
  if (motion <= kMinCombing / 4) return;

  const int noise =
      at_least(energy_of(cells + kTopDetailChange), energy_of(cells + kBottomDetailChange));
  const int weaves[kWeaves] = {
      energy_between(top_before, bottom_before), energy_between(top_now, bottom_now),
      energy_between(bottom_before, top_now), energy_between(top_before, bottom_now)};
  // The weave that keeps the bottom field and takes the other top one, and the reverse.
  const int other_top[kWeaves] = {kWeaveTopFirst, kWeaveBottomFirst, kWeaveBefore, kWeaveNow};
  const int other_bottom[kWeaves] = {kWeaveBottomFirst, kWeaveTopFirst, kWeaveNow, kWeaveBefore};
  const int fade = motion <= kMinCombing        ? 0
                   : top_motion > bottom_motion ? fade_between(top_before, top_now)
                                                : fade_between(bottom_before, bottom_now);
  votes->brightening += fade;

  // Two sums of eight bits in each.
  int even_teeth = 0;
  int odd_teeth = 0;
  ACROSS_CELLS for (int i = 0; i < kCellsInBlock; ++i) {
    even_teeth += cells[kTeeth + i] & 0x0F0F;
    odd_teeth += (cells[kTeeth + i] >> 4) & 0x0F0F;
  }
  UNROLLED for (int i = 0; i < kWeaves; ++i) {
    if (is_combed(weaves[i], weaves[other_top[i]], top_motion, noise) ||
        is_combed(weaves[i], weaves[other_bottom[i]], bottom_motion, noise)) {
      votes->combed[i] += vote_for(weaves[i]);
      votes->faint[i] += vote_for(weaves[i]) == 1;
    }
    const int teeth = ((i % 2 == 0 ? even_teeth : odd_teeth) >> (i / 2 * 8)) & 0xFF;
    votes->toothed[i] += teeth >= kMinTeeth;
    // Editors fade video by whole frames, which is no sign of film.
    const int counts = motion > kMinFilmMotion && (fade == 0 || i >= kWeaveTopFirst);
    votes->clean[i] += counts && 12 * weaves[i] < motion;
  }
  // Frames whose own fields fit much better than any across have no order.
  if (2 * at_least(weaves[kWeaveBefore], weaves[kWeaveNow]) <
      at_most(weaves[kWeaveTopFirst], weaves[kWeaveBottomFirst])) {
    return;
  }
  votes->top_first += order_vote(weaves[kWeaveTopFirst], weaves[kWeaveBottomFirst], motion, noise);
  votes->bottom_first +=
      order_vote(weaves[kWeaveBottomFirst], weaves[kWeaveTopFirst], motion, noise);
}

FUNCTION void add_votes(GLOBAL int* total, int votes) {
  if (votes != 0) shared_add(total, votes);
}

FUNCTION void add_evidence(GLOBAL struct Evidence* total, const struct Evidence* votes) {
  UNROLLED for (int i = 0; i < kWeaves; ++i) {
    add_votes(&total->combed[i], votes->combed[i]);
    add_votes(&total->faint[i], votes->faint[i]);
    add_votes(&total->toothed[i], votes->toothed[i]);
    add_votes(&total->clean[i], votes->clean[i]);
  }
  add_votes(&total->top_first, votes->top_first);
  add_votes(&total->bottom_first, votes->bottom_first);
  add_votes(&total->brightening, votes->brightening);
}

#ifndef HWY_NAMESPACE
// An item is a block.
KERNEL count_block_votes(INPUT(cells), OUTPUT(evidence), const struct Measuring size) {
  if (item_column() >= size.blocks_across || item_row() >= size.blocks_down * size.frames) return;
  struct Evidence votes = {{0}, {0}, {0}, {0}, 0, 0, 0};
  judge_block((GLOBAL const short*)BYTES(cells) + block_start(size, item_column(), item_row()),
              &votes);
  add_evidence((GLOBAL struct Evidence*)BYTES(evidence) + item_row() / size.blocks_down, &votes);
}
#endif
