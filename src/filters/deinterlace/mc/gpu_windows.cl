// Compares windows on a GPU, four samples to a word. cpu_windows.h gives the same sums.

enum { kWindowWords = kWindow / 4 };

// A window's row, and the sample after it.
struct Row {
  uint words[kWindowWords + 1];
};

FUNCTION struct Row load_row(GLOBAL const uchar* sheet, int at) {
  GLOBAL const uint* words = (GLOBAL const uint*)sheet + (at >> 2);
  struct Row row;
  UNROLLED
  for (int i = 0; i < kWindowWords; ++i) row.words[i] = bytes_from(words[i], words[i + 1], at & 3);
  row.words[kWindowWords] = bytes_from(words[kWindowWords], 0, at & 3);
  return row;
}

FUNCTION GLOBAL const uint* own_row(const struct Pairing pairing, int y) {
  return (GLOBAL const uint*)(pairing.own + pairing.own_at + y * pairing.stride);
}

FUNCTION int whole_mismatch(const struct Pairing pairing) {
  int total = 0;
  UNROLLED
  for (int y = 0; y < 2 * kWholeRows; y += 2) {
    const struct Row other = load_row(pairing.other, pairing.other_at + y * pairing.stride);
    UNROLLED
    for (int i = 0; i < kWindowWords; ++i)
      total = add_byte_distances(total, own_row(pairing, y)[i], other.words[i]);
  }
  return total;
}

// The samples of a row of each window, times 1 << kBlendBits.
FUNCTION void load_fine_rows(const struct Pairing pairing, const struct Blend blend, int y,
                             int* own, int* other) {
  const uint weights = (uint)blend.top_left | (uint)blend.top_right << 8 |
                       (uint)blend.bottom_left << 16 | (uint)blend.bottom_right << 24;
  const struct Row top = load_row(pairing.other, pairing.other_at + y * pairing.stride);
  const struct Row bottom = load_row(pairing.other, pairing.other_at + (y + 1) * pairing.stride);
  UNROLLED
  for (int x = 0; x < kWindow; ++x) {
    const int word = x / 4;
    const uint square =
        x % 4 < 3 ? byte_pairs(top.words[word], bottom.words[word], x % 4)
                  : byte_pairs(bytes_from(top.words[word], top.words[word + 1], 3),
                               bytes_from(bottom.words[word], bottom.words[word + 1], 3), 0);
    own[x] = add_byte_products(0, own_row(pairing, y)[word], 1 << (kBlendBits + x % 4 * 8));
    other[x] = add_byte_products(0, square, weights);
  }
}

FUNCTION int fine_mismatch(const struct Pairing pairing, const struct Blend blend) {
  int total = 0;
  for (int y = 0; y < 2 * kFineRows; y += 2) {
    int own[kWindow];
    int other[kWindow];
    load_fine_rows(pairing, blend, y, own, other);
    UNROLLED
    for (int x = 0; x < kWindow; ++x) total = add_distance(total, own[x], other[x]);
  }
  return total;
}

FUNCTION struct Pull measure_pull(const struct Pairing pairing, const struct Blend blend) {
  struct Pull pull = {0, 0, 0, 0, 0};
  for (int y = 0; y < 2 * kFineRows; y += 2) {
    int own[kWindow];
    int other[kWindow];
    load_fine_rows(pairing, blend, y, own, other);
    GLOBAL const uint* row = own_row(pairing, y);
    UNROLLED
    for (int x = 0; x < kWindow; ++x) {
      const int across =
          byte_of(row[(x + 1) / 4], (x + 1) % 4) - byte_of(row[(x + 3) / 4 - 1], (x + 3) % 4);
      const int down = byte_of(own_row(pairing, y + 1)[x / 4], x % 4) -
                       byte_of(own_row(pairing, y - 1)[x / 4], x % 4);
      pull.xx += across * across;
      pull.xy += across * down;
      pull.yy += down * down;
      pull.x_lack += across * (own[x] - other[x]);
      pull.y_lack += down * (own[x] - other[x]);
    }
  }
  return pull;
}
