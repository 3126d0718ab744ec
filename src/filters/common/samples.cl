// Reading and writing the kItemColumns samples of an item, as words where they are aligned.

FUNCTION int sample_at(GLOBAL const uchar* row, int x, int is_wide) {
  return is_wide ? ((GLOBAL const ushort*)row)[x] : row[x];
}

FUNCTION int is_whole_word(GLOBAL const uchar* row, int x, int columns) {
  return x + kItemColumns <= columns && ((size_t)row & 3) == 0;
}

// Past the row's end it repeats the last sample.
FUNCTION void load_samples(GLOBAL const uchar* row, int x, int columns, int is_wide, int* values) {
  if (!is_whole_word(row, x, columns)) {
    UNROLLED for (int i = 0; i < kItemColumns; ++i) {
      values[i] = sample_at(row, min(x + i, columns - 1), is_wide);
    }
  } else if (is_wide) {
    UNROLLED for (int i = 0; i < kItemColumns; i += 2) {
      const uint word = ((GLOBAL const uint*)row)[(x + i) >> 1];
      values[i] = word & 0xffff;
      values[i + 1] = word >> 16;
    }
  } else {
    const uint word = ((GLOBAL const uint*)row)[x >> 2];
    UNROLLED for (int i = 0; i < kItemColumns; ++i) values[i] = word >> 8 * i & 0xff;
  }
}

FUNCTION void store_samples(GLOBAL uchar* row, int x, int columns, int is_wide, const int* values) {
  if (!is_whole_word(row, x, columns)) {
    UNROLLED for (int i = 0; i < kItemColumns; ++i) {
      if (x + i < columns && is_wide) ((GLOBAL ushort*)row)[x + i] = (ushort)values[i];
      if (x + i < columns && !is_wide) row[x + i] = (uchar)values[i];
    }
  } else if (is_wide) {
    UNROLLED for (int i = 0; i < kItemColumns; i += 2) {
      ((GLOBAL uint*)row)[(x + i) >> 1] = (uint)values[i] | (uint)values[i + 1] << 16;
    }
  } else {
    ((GLOBAL uint*)row)[x >> 2] =
        (uint)values[0] | (uint)values[1] << 8 | (uint)values[2] << 16 | (uint)values[3] << 24;
  }
}

// What is added before `bits` are dropped.
FUNCTION int threshold_at(int x, int y, int bits, const struct Launching launch) {
  if (!launch.dithers) return 1 << bits >> 1;
  return (2 * BAYER(x, y >> launch.is_interlaced) + 1) << bits >> 9;
}
