// The kernels that read whole pictures, for GPUs. cpu_kernels.cc does the same by rows.

// A cell's four samples of one row, at 8 bits, with the first in the low byte.
FUNCTION uint load_cell_row(GLOBAL const uchar* picture, const struct Measuring size, int x,
                            int y) {
  const int at = y * size.width + x;
  uint samples = 0;
  UNROLLED for (int i = 0; i < kCellWidth; ++i) {
    const int sample =
        size.extra_bits == 0
            ? picture[at + i]
            : at_most(((GLOBAL const ushort*)picture)[at + i] >> size.extra_bits, 255);
    samples |= (uint)sample << (8 * i);
  }
  return samples;
}

FUNCTION int sample_in(uint samples, int column) { return (int)(samples >> (8 * column)) & 0xFF; }

FUNCTION int sum_of(uint samples) {
  const uint pairs = (samples & 0x00FF00FF) + ((samples >> 8) & 0x00FF00FF);
  return (int)((pairs & 0xFFFF) + (pairs >> 16));
}

// A cell's rows, and the second run of kToothRows.
struct CellRows {
  uint own[kCellHeight];
  uint later[kToothRows];
};

FUNCTION struct CellRows load_cell(GLOBAL const uchar* picture, const struct Measuring size, int x,
                                   int top) {
  const int later = top + second_run(size, top) - kCellHeight;
  uint words[kCellHeight + kToothRows];
  if (size.extra_bits == 0 && size.width % 4 == 0) {
    UNROLLED for (int y = 0; y < kCellHeight + kToothRows; ++y) {
      words[y] = ((GLOBAL const uint*)
                      picture)[(((y < kCellHeight ? top : later) + y) * size.width + x) >> 2];
    }
  } else {
    UNROLLED_BUT_IN_OPENCL for (int y = 0; y < kCellHeight + kToothRows; ++y) {
      words[y] = load_cell_row(picture, size, x, (y < kCellHeight ? top : later) + y);
    }
  }
  struct CellRows rows;
  UNROLLED for (int y = 0; y < kCellHeight; ++y) rows.own[y] = words[y];
  UNROLLED for (int y = 0; y < kToothRows; ++y) rows.later[y] = words[kCellHeight + y];
  return rows;
}

// The four rows of a field, from the cell's edge that the field touches.
FUNCTION int level_of(uint a, uint b, uint c, uint d) {
  return (sum_of(a) + 21 * sum_of(b) + 35 * sum_of(c) + 7 * sum_of(d)) >> 4;
}

FUNCTION int detail_of(uint a, uint b, uint c, uint d) {
  return 9 * (sum_of(a) - sum_of(d)) + 28 * (sum_of(c) - sum_of(b));
}

#define TOP_ROWS(cell) cell.own[0], cell.own[2], cell.own[4], cell.own[6]
#define BOTTOM_ROWS(cell) cell.own[7], cell.own[5], cell.own[3], cell.own[1]

struct Spread {
  int low;
  int high;
};

FUNCTION struct Spread spread_of(const uint* rows, int column) {
  const int a = sample_in(rows[0], column);
  const int b = sample_in(rows[2], column);
  const int c = sample_in(rows[4], column);
  const struct Spread spread = {min(a, min(b, c)), max(a, max(b, c))};
  return spread;
}

FUNCTION int gap_between(struct Spread a, struct Spread b) {
  return max(a.low - b.high, b.low - a.high);
}

FUNCTION int teeth_in_run(const uint* before, const uint* now) {
  int teeth = 0;
  UNROLLED_BUT_IN_OPENCL for (int column = 0; column < kCellWidth; ++column) {
    const struct Spread top_before = spread_of(before, column);
    const struct Spread bottom_before = spread_of(before + 1, column);
    const struct Spread top_now = spread_of(now, column);
    const struct Spread bottom_now = spread_of(now + 1, column);
    const int gaps[kWeaves] = {
        gap_between(top_before, bottom_before), gap_between(top_now, bottom_now),
        gap_between(bottom_before, top_now), gap_between(top_before, bottom_now)};
    const int change =
        max(gap_between(top_before, top_now), gap_between(bottom_before, bottom_now));
    // Stripes that are in both frames belong to the picture, even if they move.
    if (min(gaps[kWeaveBefore], gaps[kWeaveNow]) > kToothDepth) continue;
    UNROLLED for (int weave = 0; weave < kWeaves; ++weave) {
      if (gaps[weave] > kToothDepth && gaps[weave] <= 2 * change) teeth += 1 << (4 * weave);
    }
  }
  return teeth;
}

// An item is a cell. Only the CPU needs the network so soon.
KERNEL measure_cells(INPUT(previous), INPUT(picture), INPUT(network), OUTPUT(cells),
                     const struct Measuring size) {
  const int block = item_column() / kCellsAcross;
  const int across = item_column() % kCellsAcross;
  if (block >= size.blocks_across || item_row() >= 2 * size.blocks_down * size.frames) return;
  const int frame = item_row() / (2 * size.blocks_down);
  GLOBAL const uchar* own = BYTES(picture) + frame * size.stride;
  const int x = block_left(size, block) + across * kCellWidth;
  const int top = cell_top(size, item_row() - frame * 2 * size.blocks_down);
  const struct CellRows before =
      load_cell(frame > 0 ? own - size.stride : BYTES(previous), size, x, top);
  const struct CellRows now = load_cell(own, size, x, top);

  GLOBAL short* cell =
      (GLOBAL short*)BYTES(cells) + slot_start(size, frame, 0) +
      (item_row() / 2 % size.blocks_down * size.blocks_across + block) * kBlockValues +
      item_row() % 2 * kCellsAcross + across;
  cell[kTopBefore] = (short)level_of(TOP_ROWS(before));
  cell[kBottomBefore] = (short)level_of(BOTTOM_ROWS(before));
  cell[kTopNow] = (short)level_of(TOP_ROWS(now));
  cell[kBottomNow] = (short)level_of(BOTTOM_ROWS(now));
  const int top_detail = detail_of(TOP_ROWS(now));
  const int bottom_detail = detail_of(BOTTOM_ROWS(now));
  cell[kTopDetailChange] = (short)((top_detail - detail_of(TOP_ROWS(before))) >> 4);
  cell[kBottomDetailChange] = (short)((bottom_detail - detail_of(BOTTOM_ROWS(before))) >> 4);
  cell[kDetail] = (short)((abs(top_detail) + abs(bottom_detail)) >> 5);
  cell[kTeeth] = (short)(teeth_in_run(before.own, now.own) + teeth_in_run(before.later, now.later));
}

// An item's bytes are spread along the row, so that neighbouring items move neighbouring words.
KERNEL weave_fields(INPUT(top), INPUT(bottom), OUTPUT(woven), const struct Weaving weaving) {
  const struct WovenRow row = woven_row(weaving, item_row());
  const int items = (row.bytes + kWovenBytesPerItem - 1) / kWovenBytesPerItem;
  if (item_column() >= items) return;
  GLOBAL const uchar* from = (row.is_bottom ? BYTES(bottom) : BYTES(top)) + row.offset;
  GLOBAL uchar* to = BYTES(woven) + row.offset;
  if ((row.offset | row.bytes) % 4 == 0) {
    for (int i = item_column(); i < row.bytes / 4; i += items)
      ((GLOBAL uint*)to)[i] = ((GLOBAL const uint*)from)[i];
  } else {
    for (int i = item_column(); i < row.bytes; i += items) to[i] = from[i];
  }
}
