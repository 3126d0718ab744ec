// Brings any picture to 8-bit 4:2:0, with its edges repeated. cpu_kernels.cc does so by rows.

FUNCTION int block_mean(GLOBAL const uchar* picture, const struct Intake intake, int plane,
                        int left, int top, int across, int down) {
  const int width = plane == 0 ? intake.width : intake.chroma_width;
  const int height = plane == 0 ? intake.height : intake.chroma_height;
  const int first = plane == 0 ? 0 : intake.width * intake.height + (plane - 1) * width * height;
  int sum = 0;
  for (int y = top; y < top + down; ++y) {
    for (int x = left; x < left + across; ++x) {
      const int at = first + min(y, height - 1) * width + min(x, width - 1);
      sum += intake.extra_bits == 0
                 ? picture[at]
                 : min(((GLOBAL const ushort*)picture)[at] >> intake.extra_bits, 255);
    }
  }
  return (sum * (65536 / (across * down)) + 32768) >> 16;
}

FUNCTION int luma_of(GLOBAL const uchar* picture, const struct Intake intake, int x, int y) {
  const int side = intake.downscale;
  const int first = block_mean(picture, intake, 0, x * side, y * side, side, side);
  if (!intake.is_rgb) return first;
  return (2 * first + block_mean(picture, intake, 1, x * side, y * side, side, side) +
          block_mean(picture, intake, 2, x * side, y * side, side, side)) >>
         2;
}

FUNCTION int chroma_of(GLOBAL const uchar* picture, const struct Intake intake, int plane, int x,
                       int y) {
  if (!intake.has_colour) return 128;
  const int side = 2 * intake.downscale;
  const int mean =
      block_mean(picture, intake, plane, (x * side) >> intake.chroma_shift_x,
                 (y * side) >> intake.chroma_shift_y, max(side >> intake.chroma_shift_x, 1),
                 max(side >> intake.chroma_shift_y, 1));
  if (!intake.is_rgb) return mean;
  return (256 + mean - block_mean(picture, intake, 0, x * side, y * side, side, side)) >> 1;
}

// An item is two by two pixels, and the items go once more all round the planes.
KERNEL take_in(INPUT(input), OUTPUT(picture), const struct Intake intake) {
  const struct Layout layout = intake.layout;
  const int left = 2 * item_column() - 2;
  const int top = 2 * item_row() - 2;
  if (left > layout.columns || top > rows_of(layout)) return;
  for (int y = top; y < top + 2; ++y) {
    for (int x = left; x < left + 2; ++x) {
      BYTES(picture)
      [pixel_at(layout, x, y)] = (uchar)luma_of(
          BYTES(input), intake, within(x, 0, layout.width - 1), within(y, 0, layout.height - 1));
    }
  }
  if (left < 0 || top < 0 || is_outside(layout, left, top)) return;
  const int x = min(left, layout.width - 1) >> 1;
  const int y = min(top, layout.height - 1) >> 1;
  BYTES(picture)[blue_at(layout, left, top)] = (uchar)chroma_of(BYTES(input), intake, 1, x, y);
  BYTES(picture)[red_at(layout, left, top)] = (uchar)chroma_of(BYTES(input), intake, 2, x, y);
}
