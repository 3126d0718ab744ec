// Replaces a damaged piece of a line by a blend of four guesses: from its own field, from the other
// field, and from the frames before and after. Each counts by how well it guesses the sound lines
// above and below.

struct MendedPlane {
  int first;  // in samples from the start of a frame
  int columns;
  int rows;
  int is_wide;
};

FUNCTION struct MendedPlane plane_of(const struct MendedPlanes planes, int index) {
  struct MendedPlane plane;
  plane.columns = index == 0 ? planes.width : planes.chroma_width;
  plane.rows = index == 0 ? planes.height : planes.chroma_height;
  plane.first =
      index == 0 ? 0 : planes.width * planes.height + (index - 1) * plane.columns * plane.rows;
  plane.is_wide = planes.bit_depth > 8;
  return plane;
}

FUNCTION void read_line(GLOBAL const uchar* picture, const struct MendedPlane plane, int x, int y,
                        int count, int* values) {
  const int first = plane.first + clamp(y, 0, plane.rows - 1) * plane.columns;
  GLOBAL const ushort* wide = (GLOBAL const ushort*)picture;
  if (x < 0 || x + count > plane.columns) {
    UNROLLED for (int i = 0; i < count; ++i) {
      const int at = first + clamp(x + i, 0, plane.columns - 1);
      values[i] = plane.is_wide ? wide[at] : picture[at];
    }
  } else if (plane.is_wide) {
    UNROLLED for (int i = 0; i < count; ++i) values[i] = wide[first + x + i];
  } else {
    UNROLLED for (int i = 0; i < count; ++i) values[i] = picture[first + x + i];
  }
}

// Colour is often sound under a dropout.
FUNCTION int is_sound_chroma(GLOBAL const uchar* picture, const struct MendedPlanes planes,
                             const struct Repair repair, int x) {
  if (repair.plane == 0 || x < repair.sure_end) return 0;
  const struct MendedPlane plane = plane_of(planes, repair.plane);
  int own[kPiece];
  int upper[kPiece];
  int lower[kPiece];
  read_line(picture, plane, x, repair.row, kPiece, own);
  read_line(picture, plane, x, repair.row + repair.above, kPiece, upper);
  read_line(picture, plane, x, repair.row + repair.below, kPiece, lower);
  int sum = 0;
  UNROLLED for (int i = 0; i < kPiece; ++i) sum += size_of(beyond(own[i], upper[i], lower[i]));
  return sum >> (planes.bit_depth - 8) < 5 * kPiece;
}

FUNCTION int height_of_match(int index) { return 2 * (index - kMatchHeights / 2); }

// A column of items is a piece, and a row is a height in one frame for one repair.
KERNEL match_pieces(INPUT(previous), INPUT(picture), INPUT(next), OUTPUT(matches),
                    const struct Mending mending) {
  if (item_row() >= 2 * kMatchHeights * mending.count) return;
  const struct Repair repair = mending.repairs[item_row() / (2 * kMatchHeights)];
  const int x = repair.start + item_column() * kPiece;
  if (x >= repair.end || is_sound_chroma(BYTES(picture), mending.planes, repair, x)) return;
  const struct MendedPlane plane = plane_of(mending.planes, repair.plane);
  GLOBAL const uchar* other = item_row() / kMatchHeights & 1 ? BYTES(next) : BYTES(previous);
  const int rows = height_of_match(item_row() % kMatchHeights);

  int costs[2 * kMatchReach];
  UNROLLED for (int i = 0; i < 2 * kMatchReach; ++i) costs[i] = 0;
  for (int side = 0; side < 2; ++side) {
    const int y = repair.row + (side == 0 ? repair.above : repair.below);
    int own[kWindow];
    int near[kWindow + 2 * kMatchReach];
    read_line(BYTES(picture), plane, x - kWindowLead, y, kWindow, own);
    read_line(other, plane, x - kWindowLead - kMatchReach, y + rows, kWindow + 2 * kMatchReach,
              near);
    add_window_costs(own, near, costs);
  }
  struct PieceMatch best;
  best.cost = 0x7fffffff;
  best.lag = 0;
  UNROLLED for (int i = 0; i < 2 * kMatchReach; ++i) {
    // Some far place always matches by chance.
    const int distance = size_of(i - kMatchReach) + size_of(rows);
    const int cost = costs[i] + (costs[i] >> 4) * min(distance, 4);
    if (cost >= best.cost) continue;
    best.cost = cost;
    best.lag = i - kMatchReach;
  }
  ((GLOBAL struct PieceMatch*)BYTES(matches))[item_row() * mending.planes.pieces + item_column()] =
      best;
}

enum { kPoorCost = 1 << 24, kUselessCost = 1 << 28 };

// Its cost is what its errors over two windows are thought to add up to.
struct Guess {
  int values[kPiece];
  int cost;
};

struct Hole {
  struct MendedPlane plane;
  struct Repair repair;
  int x;
  int upper[kWindow];
  int lower[kWindow];
};

FUNCTION void guess_from_field(struct Guess* guess, const struct Hole* hole) {
  const int up = size_of(hole->repair.above);
  const int down = size_of(hole->repair.below);
  int sum = 0;
  UNROLLED for (int i = 0; i < kWindow; ++i) sum +=
      distance_between(hole->upper[i], hole->lower[i]);
  guess->cost = 3 * sum / 2;
  if (hole->repair.above == hole->repair.below) guess->cost = kPoorCost;
  UNROLLED for (int i = 0; i < kPiece; ++i) {
    const int at = kWindowLead + i;
    guess->values[i] =
        (hole->upper[at] * down + hole->lower[at] * up + (up + down) / 2) / (up + down);
  }
}

FUNCTION void guess_from_other_field(struct Guess* guess, const struct Hole* hole,
                                     GLOBAL const uchar* picture) {
  const struct MendedPlane plane = hole->plane;
  const int y = hole->repair.row;
  int first[kWindow];
  int second[kWindow];
  int sum = 0;
  for (int side = 0; side < 2; ++side) {
    const int row = y + (side == 0 ? hole->repair.above : hole->repair.below);
    read_line(picture, plane, hole->x - kWindowLead, row + MIRRORED(row, -1, plane.rows), kWindow,
              first);
    read_line(picture, plane, hole->x - kWindowLead, row + MIRRORED(row, 1, plane.rows), kWindow,
              second);
    UNROLLED for (int i = 0; i < kWindow; ++i) {
      sum +=
          distance_between(first[i] + second[i], 2 * (side == 0 ? hole->upper[i] : hole->lower[i]));
    }
  }
  guess->cost = hole->repair.has_other_field ? 5 * sum / 8 : kUselessCost;
  read_line(picture, plane, hole->x, y + MIRRORED(y, -1, plane.rows), kPiece, first);
  read_line(picture, plane, hole->x, y + MIRRORED(y, 1, plane.rows), kPiece, second);
  UNROLLED for (int i = 0; i < kPiece; ++i) {
    const int woven = first[i] + second[i];
    const int own = hole->upper[kWindowLead + i] + hole->lower[kWindowLead + i];
    guess->values[i] = (9 * woven - own + 8) >> 4;
  }
}

FUNCTION void guess_from_frame(struct Guess* guess, const struct Hole* hole,
                               GLOBAL const uchar* other, GLOBAL const struct PieceMatch* matches,
                               int pieces) {
  int best = kMatchHeights / 2;
  for (int i = 0; i < kMatchHeights; ++i) {
    if (matches[i * pieces].cost < matches[best * pieces].cost) best = i;
  }
  const int x = hole->x + matches[best * pieces].lag;
  const int y = hole->repair.row + height_of_match(best);
  int upper[kPiece];
  int lower[kPiece];
  read_line(other, hole->plane, x, y, kPiece, guess->values);
  read_line(other, hole->plane, x, y + hole->repair.above, kPiece, upper);
  read_line(other, hole->plane, x, y + hole->repair.below, kPiece, lower);
  // The other frame may have a dropout of its own just there.
  int strangeness = 0;
  UNROLLED for (int i = 0; i < kPiece; ++i) {
    strangeness += size_of(beyond(guess->values[i], upper[i], lower[i]));
    const int change =
        hole->upper[kWindowLead + i] - upper[i] + hole->lower[kWindowLead + i] - lower[i];
    guess->values[i] += (change + 2) >> 2;
  }
  guess->cost = matches[best * pieces].cost + strangeness / 2;
}

// A column of items is a piece, and a row is a repair.
KERNEL mend_pieces(INPUT(previous), INPUT(picture), INPUT(next), INPUT(matches), OUTPUT(result),
                   const struct Mending mending) {
  if (item_row() >= mending.count) return;
  const struct MendedPlanes planes = mending.planes;
  struct Hole hole;
  hole.repair = mending.repairs[item_row()];
  hole.x = hole.repair.start + item_column() * kPiece;
  if (hole.x >= hole.repair.end || is_sound_chroma(BYTES(picture), planes, hole.repair, hole.x))
    return;
  hole.plane = plane_of(planes, hole.repair.plane);
  const int y = hole.repair.row;
  read_line(BYTES(picture), hole.plane, hole.x - kWindowLead, y + hole.repair.above, kWindow,
            hole.upper);
  read_line(BYTES(picture), hole.plane, hole.x - kWindowLead, y + hole.repair.below, kWindow,
            hole.lower);

  struct Guess guesses[4];
  GLOBAL const struct PieceMatch* found = (GLOBAL const struct PieceMatch*)BYTES(matches) +
                                          2 * kMatchHeights * item_row() * planes.pieces +
                                          item_column();
  guess_from_field(guesses, &hole);
  guess_from_other_field(guesses + 1, &hole, BYTES(picture));
  guess_from_frame(guesses + 2, &hole, BYTES(previous), found, planes.pieces);
  guess_from_frame(guesses + 3, &hole, BYTES(next), found + kMatchHeights * planes.pieces,
                   planes.pieces);
  if (!planes.has_previous) guesses[2].cost = kUselessCost;
  if (!planes.has_next) guesses[3].cost = kUselessCost;

  const int extra_bits = planes.bit_depth - 8;
  int least = 1 << 30;
  UNROLLED for (int i = 0; i < 4; ++i) {
    guesses[i].cost = (guesses[i].cost >> extra_bits) + 8;
    least = min(least, guesses[i].cost);
  }
  least = min(least, kPoorCost);
  int weights[4];
  int total = 0;
  UNROLLED for (int i = 0; i < 4; ++i) {
    const int ratio = least * 64 / guesses[i].cost;
    weights[i] = ratio * ratio * ratio >> 8;
    total += weights[i];
  }

  const int count = min(hole.repair.end - hole.x, kPiece);
  int own[kPiece];
  int values[kPiece];
  read_line(BYTES(picture), hole.plane, hole.x, y, kPiece, own);
  int difference = 0;
  UNROLLED for (int i = 0; i < kPiece; ++i) {
    int sum = total / 2;
    UNROLLED for (int j = 0; j < 4; ++j) sum += weights[j] * guesses[j].values[i];
    values[i] = clamp(sum / total, 0, (1 << planes.bit_depth) - 1);
    if (i < count)
      difference += hole.repair.plane == 0 ? own[i] - values[i] : size_of(own[i] - values[i]);
  }
  const int is_damaged =
      (size_of(difference) >> extra_bits) * 2 * kWindow > count * (least / 2 + 32);
  const int first = hole.plane.first + y * hole.plane.columns + hole.x;
  UNROLLED for (int i = 0; i < kPiece; ++i) {
    if (i >= count || (hole.x + i >= hole.repair.sure_end && !is_damaged)) continue;
    if (hole.plane.is_wide) {
      ((GLOBAL ushort*)BYTES(result))[first + i] = (ushort)values[i];
    } else {
      BYTES(result)[first + i] = (uchar)values[i];
    }
  }
}
