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

FUNCTION int block_start(const struct Measuring size, int block, int block_row) {
  return (block_row * size.blocks_across + block) * kBlockValues;
}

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
