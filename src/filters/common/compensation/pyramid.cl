// The pyramid of bytes that the search reads, made in runs of samples that cover the padding too.

// A GPU moves each of these in one or two steps.
struct WIDE_LOAD ByteRun {
  uchar at[kRun];
};
struct WIDE_LOAD DoubleRun {
  uchar at[2 * kRun];
};

// Rows are mirrored at the edge, so that they keep their parity.
FUNCTION int mirrored(int y, int height) {
  return within(y < 0 ? -y : y < height ? y : 2 * height - 2 - y, 0, height - 1);
}

FUNCTION int is_past_padding(const struct PaddedPlane padded, int left, int y) {
  return left >= padded.columns + kPadding || y >= padded.rows + kPadding;
}

FUNCTION void halve_run(GLOBAL const uchar* source, const struct PaddedPlane from,
                        GLOBAL uchar* level, const struct PaddedPlane padded, int column, int row) {
  const int left = column * kRun - kPadding;
  const int y = row - kPadding;
  if (is_past_padding(padded, left, y)) return;
  // The source's padding is two runs wide, and the same all across.
  GLOBAL const uchar* rows = source + index_of(from, within(2 * left, -kPadding, from.columns),
                                               2 * within(y, 0, padded.height - 1));
  const struct DoubleRun top = *(GLOBAL const struct DoubleRun*)rows;
  const struct DoubleRun bottom = *(GLOBAL const struct DoubleRun*)(rows + from.stride);
  struct ByteRun run;
  EACH_OF (i, kRun)
    run.at[i] =
        (uchar)((top.at[2 * i] + top.at[2 * i + 1] + bottom.at[2 * i] + bottom.at[2 * i + 1] + 2) >>
                2);
  ((GLOBAL struct ByteRun*)level)[index_of(padded, left, y) / kRun] = run;
}
