// Where things are in the detector's buffers. All padding but the picture's stays zero.

#define VALUES(name) ((GLOBAL short*)BYTES(name))
#define KNOWN_VALUES(name) ((GLOBAL const short*)BYTES(name))

FUNCTION int rows_of(const struct Layout layout) { return layout.bands * kBandRows; }

FUNCTION long plane_size(const struct Layout layout) {
  return (long)(rows_of(layout) + 2 * kPaddingRows + 1) * layout.stride;
}

FUNCTION int pixel_at(const struct Layout layout, int x, int y) {
  return (y + kPaddingRows) * layout.stride + kTile + x;
}

// In the picture, after its luma. Each row has its blue samples and then its red ones.
FUNCTION long blue_at(const struct Layout layout, int x, int y) {
  return plane_size(layout) + (y >> 1) * layout.columns + (x >> 1);
}

FUNCTION long red_at(const struct Layout layout, int x, int y) {
  return blue_at(layout, x, y) + layout.columns / 2;
}

FUNCTION long bit_plane_size(const struct Layout layout) {
  return (long)(layout.bands + 3) * layout.stride;
}

FUNCTION long word_at(const struct Layout layout, int plane, int x, int band) {
  return plane * bit_plane_size(layout) + (band + 1) * layout.stride + kTile + x;
}

FUNCTION int is_outside(const struct Layout layout, int x, int y) {
  return x >= layout.columns || y >= rows_of(layout);
}

FUNCTION int is_outside_bands(const struct Layout layout, int x, int band) {
  return x >= layout.columns || band >= layout.bands;
}

FUNCTION int within(int value, int low, int high) {
  return value < low ? low : value > high ? high : value;
}
FUNCTION Lanes lanes_within(Lanes values, Lanes low, Lanes high) {
  return smaller(larger(values, low), high);
}
