// Compares windows on a GPU, four samples to a word. cpu_windows.h gives the same sums.

enum { kWindowWords = kWindow / 4 };

// A window's row, and the sample after it.
struct Row {
  uint words[kWindowWords + 1];
};

FUNCTION struct Row load_row(GLOBAL const uchar* padded, int at) {
  GLOBAL const uint* words = (GLOBAL const uint*)padded + (at >> 2);
  struct Row row;
  UNROLLED
  for (int i = 0; i < kWindowWords; ++i) row.words[i] = bytes_from(words[i], words[i + 1], at & 3);
  row.words[kWindowWords] = bytes_from(words[kWindowWords], 0, at & 3);
  return row;
}

FUNCTION GLOBAL const uint* own_row(const struct WindowPair windows, int y) {
  return (GLOBAL const uint*)(windows.own + windows.own_at + y * windows.stride);
}

FUNCTION int integer_sad(const struct WindowPair windows) {
  int total = 0;
  UNROLLED
  for (int y = 0; y < 2 * kIntegerRows; y += 2) {
    const struct Row other = load_row(windows.other, windows.other_at + y * windows.stride);
    UNROLLED
    for (int i = 0; i < kWindowWords; ++i)
      total = add_byte_sad(total, own_row(windows, y)[i], other.words[i]);
  }
  return total;
}

// The samples of a row of each window, times 1 << kBilinearBits.
FUNCTION void load_subpel_rows(const struct WindowPair windows, const struct Bilinear bilinear,
                               int y, int* own, int* other) {
  const uint weights = (uint)bilinear.top_left | (uint)bilinear.top_right << 8 |
                       (uint)bilinear.bottom_left << 16 | (uint)bilinear.bottom_right << 24;
  const struct Row top = load_row(windows.other, windows.other_at + y * windows.stride);
  const struct Row bottom = load_row(windows.other, windows.other_at + (y + 1) * windows.stride);
  UNROLLED
  for (int x = 0; x < kWindow; ++x) {
    const int word = x / 4;
    const uint square =
        x % 4 < 3 ? byte_pairs(top.words[word], bottom.words[word], x % 4)
                  : byte_pairs(bytes_from(top.words[word], top.words[word + 1], 3),
                               bytes_from(bottom.words[word], bottom.words[word + 1], 3), 0);
    own[x] = add_byte_products(0, own_row(windows, y)[word], 1 << (kBilinearBits + x % 4 * 8));
    other[x] = add_byte_products(0, square, weights);
  }
}

FUNCTION int subpel_sad(const struct WindowPair windows, const struct Bilinear bilinear) {
  int total = 0;
  for (int y = 0; y < 2 * kSubpelRows; y += 2) {
    int own[kWindow];
    int other[kWindow];
    load_subpel_rows(windows, bilinear, y, own, other);
    UNROLLED
    for (int x = 0; x < kWindow; ++x) total = add_distance(total, own[x], other[x]);
  }
  return total;
}

FUNCTION struct StructureTensor structure_tensor(const struct WindowPair windows,
                                                 const struct Bilinear bilinear) {
  struct StructureTensor tensor = {0, 0, 0, 0, 0};
  for (int y = 0; y < 2 * kSubpelRows; y += 2) {
    int own[kWindow];
    int other[kWindow];
    load_subpel_rows(windows, bilinear, y, own, other);
    GLOBAL const uint* row = own_row(windows, y);
    UNROLLED
    for (int x = 0; x < kWindow; ++x) {
      const int across =
          byte_of(row[(x + 1) / 4], (x + 1) % 4) - byte_of(row[(x + 3) / 4 - 1], (x + 3) % 4);
      const int down = byte_of(own_row(windows, y + 1)[x / 4], x % 4) -
                       byte_of(own_row(windows, y - 1)[x / 4], x % 4);
      tensor.xx += across * across;
      tensor.xy += across * down;
      tensor.yy += down * down;
      tensor.xt += across * (own[x] - other[x]);
      tensor.yt += down * (own[x] - other[x]);
    }
  }
  return tensor;
}
