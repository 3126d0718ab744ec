// Which row of which plane a row of items shifts, and by how much.

struct ShiftedRow {
  int first;  // in samples from the start of the frame
  int columns;
  // It moves by the sum of the shifts of these two rows of the band, halved so many times; or not
  // at all if that is 0.
  int upper;
  int lower;
  int halvings;
};

// The items are the band's rows in each plane in turn. Alpha is as large as luma.
FUNCTION struct ShiftedRow shifted_row(int item, const struct Planes planes) {
  const int luma_samples = planes.width * planes.height;
  const int chroma_planes = planes.count >= 3 ? 2 : 0;
  const int chroma_item = item - planes.rows;
  struct ShiftedRow row;
  if (chroma_item < 0 || chroma_item >= chroma_planes * planes.chroma_rows) {
    const int y = chroma_item < 0 ? item : chroma_item - chroma_planes * planes.chroma_rows;
    row.first = (planes.top + y) * planes.width;
    if (chroma_item >= 0)
      row.first += luma_samples + chroma_planes * planes.chroma_width * planes.chroma_height;
    row.columns = planes.width;
    row.upper = y;
    row.lower = y;
    row.halvings = 1;
    return row;
  }
  const int y = chroma_item % planes.chroma_rows;
  const int shift = planes.chroma_shift_y;
  const int rows_before = chroma_item / planes.chroma_rows * planes.chroma_height;
  row.first = luma_samples + (rows_before + (planes.top >> shift) + y) * planes.chroma_width;
  row.columns = planes.chroma_width;
  const int is_woven = planes.chroma == kChromaOfFields;
  const int upper = is_woven ? ((y >> 1) << (shift + 1)) + (y & 1) : y << shift;
  row.upper = min(upper, planes.rows - 1);
  row.lower = min(upper + (((1 << shift) - 1) << is_woven), planes.rows - 1);
  row.halvings = planes.chroma == kChromaStays ? 0 : 1 + planes.chroma_shift_x;
  return row;
}

FUNCTION int shift_of(int upper, int lower, int halvings) {
  return halvings == 0 ? 0 : (upper + lower + (1 << halvings >> 1)) >> halvings;
}
