// An item is a sample of the plane that is written.

FUNCTION int smaller_of(int a, int b) { return a < b ? a : b; }

FUNCTION float stored_sample(GLOBAL const uchar* frame, int index, int bits) {
  return bits > 8 ? ((GLOBAL const ushort*)frame)[index] : frame[index];
}

KERNEL split_plane(INPUT(frame), OUTPUT(channel), const struct ColourPlane plane) {
  const int x = item_column();
  const int y = item_row();
  if (x >= plane.width || y >= plane.height) return;
  const int row =
      ((y >> plane.by_fields >> plane.shift_y) << plane.by_fields) + (y & plane.by_fields);
  float value = stored_sample(BYTES(frame),
                              plane.start + row * plane.columns + (x >> plane.shift_x), plane.bits);
  if (plane.neutral > 0)
    value += stored_sample(BYTES(frame), y * plane.width + x, plane.bits) - (float)plane.neutral;
  ((GLOBAL float*)BYTES(channel))[y * plane.width + x] = value;
}

KERNEL join_plane(INPUT(channel), INPUT(luma), OUTPUT(frame), const struct ColourPlane plane) {
  const int x = item_column();
  const int y = item_row();
  if (x >= plane.columns || y >= plane.rows) return;
  const int first_row =
      ((y >> plane.by_fields << plane.shift_y) << plane.by_fields) + (y & plane.by_fields);
  float sum = 0;
  for (int down = 0; down < 1 << plane.shift_y; ++down) {
    const int row = smaller_of(first_row + (down << plane.by_fields), plane.height - 1);
    for (int across = 0; across < 1 << plane.shift_x; ++across) {
      const int at = row * plane.width + smaller_of((x << plane.shift_x) + across, plane.width - 1);
      const float value = ((GLOBAL const float*)BYTES(channel))[at];
      sum += plane.neutral > 0 ? value - ((GLOBAL const float*)BYTES(luma))[at] : value;
    }
  }
  // NaN is black. Adding and taking away 2^23 rounds to the nearest, and a tie to even.
  const float level = (sum == sum ? sum * plane.weight : 0.0f) + (float)plane.neutral;
  const float white = (float)((1 << plane.bits) - 1);
  const int sample = (int)(((level < 0       ? 0.0f
                             : level > white ? white
                                             : level) +
                            8388608.0f) -
                           8388608.0f);
  const int index = plane.start + y * plane.columns + x;
  if (plane.bits > 8) {
    ((GLOBAL ushort*)BYTES(frame))[index] = (ushort)sample;
  } else {
    BYTES(frame)[index] = (uchar)sample;
  }
}
