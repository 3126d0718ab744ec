// Brings a picture from a shaking camera into the model's place.

// `part` is in 256ths.
FUNCTION Lanes between(Lanes from, Lanes to, int part) {
  return from + times(high_product(to - from, splat(128 * part)), 2);
}

FUNCTION Lanes warped_level(GLOBAL const uchar* picture, const struct Layout layout, int x, int y,
                            const struct Offset offset) {
  GLOBAL const short* from =
      (GLOBAL const short*)picture +
      pixel_at(layout, x + (offset.x >> 8), within(y + (offset.y >> 8), 0, layout.height - 1));
  GLOBAL const short* below = from + layout.stride;
  return between(between(load_lanes(from), load_lanes(from + 1), offset.x & 255),
                 between(load_lanes(below), load_lanes(below + 1), offset.x & 255), offset.y & 255);
}

// As 8-bit samples. `row` is the first of a plane of colour.
FUNCTION Lanes warped_colour(GLOBAL const uchar* row, const struct Layout layout, int y,
                             const struct Offset offset) {
  GLOBAL const uchar* from =
      row + (within((y >> 1) + (offset.y >> 9), 0, (layout.height - 1) >> 1) * layout.columns +
             (offset.x >> 9));
  GLOBAL const uchar* below = from + layout.columns;
  const int across = offset.x >> 1 & 255;
  const Lanes colour =
      between(between(load_colour(from), load_colour(from + 1), across),
              between(load_colour(below), load_colour(below + 1), across), offset.y >> 1 & 255);
  return lanes_within(halved(colour + splat(64), 7) + splat(128), splat(0), splat(255));
}

// An item has two rows. The border that comes and goes cannot be judged, so there the picture is
// put into the model too.
KERNEL warp_picture(INPUT(picture), OUTPUT(warped), OUTPUT(model), const struct Step step) {
  const struct Layout layout = step.layout;
  const struct Warp warp = step.warp;
  const int x = item_column();
  const int top = 2 * item_row();
  if (x >= layout.columns || top >= layout.bands * kBandRows) return;
  const struct Offset offset = offset_at(warp, layout, (x & -kTile) + kTile / 2, top);
  const Lanes blue = warped_colour(BYTES(picture) + blue_at(layout, x, 0), layout, top, offset);
  const Lanes red = warped_colour(BYTES(picture) + red_at(layout, x, 0), layout, top, offset);
  store_doubled_bytes(BYTES(warped) + blue_at(layout, x, top), x, blue);
  store_doubled_bytes(BYTES(warped) + red_at(layout, x, top), x, red);
  const Lanes columns = columns_from(x);
  const Lanes inset = smaller(columns, splat(layout.width - 1) - columns);
  for (int y = top; y < top + 2; ++y) {
    const Lanes level = warped_level(BYTES(picture), layout, x, y, offset);
    store_lanes(VALUES(warped) + pixel_at(layout, x, y), level);
    const int is_row_of_border = y < warp.border_rows || y >= layout.height - warp.border_rows;
    const Truth is_border = exceeds(splat(is_row_of_border ? 32767 : warp.border_columns), inset);
    if (!is_any(is_border)) continue;
    GLOBAL short* usual = VALUES(model) + pixel_at(layout, x, y);
    GLOBAL short* record = VALUES(model) + record_at(layout, x, y);
    struct Model known = load_model(usual, record);
    const struct Pixel now = {level, times(blue - splat(128), 128), times(red - splat(128), 128)};
    known.usual = choose_pixel(is_border, now, known.usual);
    store_model(usual, record, known);
  }
}
