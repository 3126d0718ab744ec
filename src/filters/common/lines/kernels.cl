FUNCTION int byte_at(GLOBAL const uchar* line, int x, int columns, int extra_bits) {
  x = clamp(x, 0, columns - 1);
  return extra_bits > 0 ? min(((GLOBAL const ushort*)line)[x] >> extra_bits, 255) : line[x];
}

// An item makes four samples.
KERNEL copy_lines(INPUT(pictures), OUTPUT(lines), const struct LineCopying copying) {
  const int frame = item_row() / copying.rows;
  const int row = item_row() % copying.rows;
  const int x = 4 * item_column() - kLineMargin;
  if (frame >= copying.ring.frames || x + kLineMargin >= copying.ring.pitch) return;
  const int columns = row < copying.height ? copying.width : copying.chroma_width;
  const int first =
      min(row, copying.height) * copying.width + max(row - copying.height, 0) * columns;
  GLOBAL const uchar* line =
      BYTES(pictures) + frame * copying.stride + (copying.extra_bits > 0 ? 2 * first : first);
  int values[6];
  UNROLLED for (int i = 0; i < 6; ++i) {
    values[i] = byte_at(line, x + i - 1, columns, copying.extra_bits);
  }
  uint word = 0;
  UNROLLED for (int i = 0; i < 4; ++i) {
    const int sides = copying.smooths ? (values[i] + values[i + 2] + 1) >> 1 : values[i + 1];
    word |= (uint)((sides + values[i + 1] + 1) >> 1) << 8 * i;
  }
  *(GLOBAL uint*)(BYTES(lines) + LINE_OFFSET(copying.ring, frame, row) + x) = word;
}
