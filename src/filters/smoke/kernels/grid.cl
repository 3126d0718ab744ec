// Reading and writing fields. A launch has a column for each x, and a row for each y and z.

#define FIELD(name) ((GLOBAL const float*)BYTES(name))
#define NEW_FIELD(name) ((GLOBAL float*)BYTES(name))
#define FACES(name) ((GLOBAL const int*)BYTES(name))

// Unrolled, so that arrays over the axes stay in registers.
// NOLINTNEXTLINE(bugprone-macro-parentheses): `i` is a name being declared
#define EACH_OF_THREE(i) UNROLLED for (int i = 0; (i) < 3; ++(i))
#define EACH_AXIS(axis, grid) \
  EACH_OF_THREE (axis)        \
    if ((axis) < 2 || (grid).size[2] > 1)

// The first of an item's lanes.
struct Cell {
  int place[3];
  int at;
  int remaining;  // the cells from here to the end of the row; not positive outside the grid
};

FUNCTION int index_of(const struct Grid grid, int x, int y, int z) {
  return grid.origin + x + y * grid.step[1] + z * grid.step[2];
}

FUNCTION struct Cell cell_at(const struct Grid grid, int x, int row) {
  const int z = grid.size[2] > 1 ? row / grid.size[1] : 0;
  const int y = row - z * grid.size[1];
  const struct Cell cell = {
      {x, y, z}, index_of(grid, x, y, z), row < grid.size[1] * grid.size[2] ? grid.size[0] - x : 0};
  return cell;
}

#define THIS_CELL(grid)                                              \
  const struct Cell cell = cell_at(grid, item_column(), item_row()); \
  if (cell.remaining <= 0) return

FUNCTION Lanes coordinate(const struct Cell cell, int axis) {
  return axis == 0 ? count_from(cell.place[0]) : splat((float)cell.place[axis]);
}

FUNCTION Lanes get(GLOBAL const float* field, const struct Cell cell, int offset) {
  return load_lanes(field + (cell.at + offset));
}

FUNCTION void put(GLOBAL float* field, const struct Cell cell, Lanes value) {
  store_some(field + cell.at, value, cell.remaining);
}

FUNCTION Lanes mean_with(GLOBAL const float* field, const struct Cell cell, int offset) {
  return 0.5F * (get(field, cell, 0) + get(field, cell, offset));
}

// `side` is 0 for the low face and 1 for the high.
FUNCTION Words openness(Words faces, int axis, int side) {
  return bits_of(faces, kFaceBits * (2 * axis + side), kFaceMask);
}

FUNCTION Lanes zero_where(Truth truth, Lanes value) { return choose(truth, splat(0), value); }
FUNCTION Lanes between(Lanes a, Lanes b, Lanes share) { return a + share * (b - a); }
FUNCTION Lanes held(Lanes value, float low, float high) {
  return smaller(larger(value, splat(low)), splat(high));
}

// A place among a field's values: the lowest of those round it, and how far it is past that.
struct Spot {
  Words at;
  Lanes shares[3];
};

// `place` counts values, not cells. Outside the grid a field is as at its edge.
FUNCTION struct Spot spot_at(const struct Grid grid, const Lanes* place, int more_x, int more_y,
                             int more_z) {
  const int more[3] = {more_x, more_y, more_z};
  struct Spot spot = {whole_within(splat(0), 0), {splat(0), splat(0), splat(0)}};
  EACH_AXIS (axis, grid) {
    const Words whole = whole_within(place[axis], grid.size[axis] + more[axis] - 2);
    spot.shares[axis] = held(place[axis] - as_lanes(whole), 0, 1);
    spot.at = spot.at + (axis == 0 ? whole : times(whole, grid.step[axis]));
  }
  return spot;
}

struct Sample {
  Lanes value;
  Lanes least;  // of the values round it
  Lanes most;
};

FUNCTION struct Sample sample_between(const struct Sample a, const struct Sample b, Lanes share) {
  const struct Sample sample = {between(a.value, b.value, share), smaller(a.least, b.least),
                                larger(a.most, b.most)};
  return sample;
}

FUNCTION struct Sample sample_row(GLOBAL const float* row, const struct Spot spot, int run) {
  Lanes a;
  Lanes b;
  if (run >= 0) {
    a = load_lanes(row + run);
    b = load_lanes(row + run + 1);
  } else {
    gather_pairs(row, spot.at, &a, &b);
  }
  const struct Sample sample = {between(a, b, spot.shares[0]), smaller(a, b), larger(a, b)};
  return sample;
}

FUNCTION struct Sample sample_layer(GLOBAL const float* layer, int stride, const struct Spot spot,
                                    int run) {
  return sample_between(sample_row(layer, spot, run), sample_row(layer + stride, spot, run),
                        spot.shares[1]);
}

FUNCTION struct Sample sample_at(GLOBAL const float* field, const struct Grid grid,
                                 const struct Spot spot) {
  // In a smooth flow neighbouring lanes move alike, and need no gathering.
  const int run = start_of_run(spot.at);
  GLOBAL const float* first = field + grid.origin;
  const struct Sample near = sample_layer(first, grid.step[1], spot, run);
  if (grid.size[2] == 1) return near;
  return sample_between(near, sample_layer(first + grid.step[2], grid.step[1], spot, run),
                        spot.shares[2]);
}

// Gives a field as a plain array.
KERNEL extract(INPUT(field), OUTPUT(array), const struct Extraction task) {
  const int x = item_column();
  const int row = item_row();
  if (x >= task.size[0] || row >= task.size[1] * task.size[2]) return;
  GLOBAL const float* from =
      FIELD(field) + index_of(task.grid, x, row % task.size[1], row / task.size[1]);
  store_some(NEW_FIELD(array) + (long)row * task.size[0] + x,
             (load_lanes(from) + load_lanes(from + task.step_on)) * (0.5F * task.scale),
             task.size[0] - x);
}
