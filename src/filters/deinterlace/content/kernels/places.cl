// Where an item's samples and results lie.

FUNCTION int at_most(int value, int limit) { return value < limit ? value : limit; }

FUNCTION int block_left(const struct Measuring size, int block) {
  return at_most(block * kBlockWidth, size.width - kBlockWidth);
}

// Always a top row.
FUNCTION int cell_top(const struct Measuring size, int cell_row) {
  return at_most(cell_row / 2 * kBlockHeight, (size.height - kBlockHeight) & ~1) +
         cell_row % 2 * kCellHeight;
}

// The rows from a cell's top to its second run of kToothRows, which reaches into the cell below.
FUNCTION int second_run(const struct Measuring size, int top) {
  return top + 4 + kToothRows <= size.height ? 4 : 2;
}

// In shorts: the blocks of the frame so far back from the launch's `frame`, or else of the first.
FUNCTION int slot_start(const struct Measuring size, int frame, int back) {
  const int number = size.first_frame + frame - back;
  return (number < 0 ? 0 : number) % size.slots * size.blocks_across * size.blocks_down *
         kBlockValues;
}

// A pair's fields, counted as top and bottom before, then top and bottom now.
FUNCTION int earlier_field(int pair) { return (0x100120 >> (4 * pair)) & 3; }
FUNCTION int later_field(int pair) { return (0x323231 >> (4 * pair)) & 3; }

struct WovenRow {
  int offset;
  int bytes;  // 0 past the last plane
  int is_bottom;
};

FUNCTION struct WovenRow woven_row(const struct Weaving weaving, int row) {
  struct WovenRow found = {0, 0, 0};
  UNROLLED for (int i = 0; i < 4; ++i) {
    const struct WovenPlane plane = weaving.planes[i];
    if (row >= 0 && row < plane.rows) {
      found.offset = plane.offset + row * plane.row_bytes;
      found.bytes = plane.row_bytes;
      found.is_bottom = row % 2;
    }
    row -= plane.rows;
  }
  return found;
}
