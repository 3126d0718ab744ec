// Makes a picture's canvases, and the pyramid of bytes that the search reads. An item is a run of
// samples, and the items cover the margins too.

// A GPU moves each of these in one or two steps.
struct WIDE_LOAD ShortRun {
  short at[kRun];
};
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

FUNCTION int is_past_sheet(const struct Sheet sheet, int left, int y) {
  return left >= sheet.columns + kMargin || y >= sheet.rows + kMargin;
}

KERNEL make_canvas(INPUT(plane), OUTPUT(canvas), const struct Painting painting) {
  const struct Sheet sheet = painting.sheet;
  const int left = item_column() * kRun - kMargin;
  const int y = item_row() - kMargin;
  if (is_past_sheet(sheet, left, y)) return;
  const int row = mirrored(y, sheet.height) * sheet.width;
  GLOBAL const uchar* bytes = BYTES(plane) + row;
  struct ShortRun run;
  if (painting.bit_depth > 8) {
    GLOBAL const ushort* words = (GLOBAL const ushort*)BYTES(plane) + row;
    EACH_OF (i, kRun) {
      const int sample = words[within(left + i, 0, sheet.width - 1)];
      run.at[i] = (short)within(sample << kCanvasBits >> painting.bit_depth, 0, kCanvasWhite);
    }
  } else if (left >= 0 && left + kRun <= sheet.width) {
    EACH_OF (i, kRun) run.at[i] = (short)(bytes[left + i] << (kCanvasBits - 8));
  } else {
    EACH_OF (i, kRun)
      run.at[i] = (short)(bytes[within(left + i, 0, sheet.width - 1)] << (kCanvasBits - 8));
  }
  ((GLOBAL struct ShortRun*)BYTES(canvas))[index_of(sheet, left, y) / kRun] = run;
}

KERNEL make_base(INPUT(canvas), OUTPUT(level), const struct Sheet sheet) {
  const int left = item_column() * kRun - kMargin;
  const int y = item_row() - kMargin;
  if (is_past_sheet(sheet, left, y)) return;
  const struct ShortRun from =
      ((GLOBAL const struct ShortRun*)BYTES(canvas))[index_of(sheet, left, y) / kRun];
  struct ByteRun run;
  EACH_OF (i, kRun) run.at[i] = (uchar)(from.at[i] >> (kCanvasBits - 8));
  ((GLOBAL struct ByteRun*)BYTES(level))[index_of(sheet, left, y) / kRun] = run;
}

KERNEL halve_level(INPUT(source), OUTPUT(level), const struct Levels levels) {
  const struct Sheet from = levels.source;
  const int left = item_column() * kRun - kMargin;
  const int y = item_row() - kMargin;
  if (is_past_sheet(levels.sheet, left, y)) return;
  // The source's margin is two runs wide, and the same all across.
  GLOBAL const uchar* rows =
      BYTES(source) + index_of(from, within(2 * left, -kMargin, from.columns),
                               2 * within(y, 0, levels.sheet.height - 1));
  const struct DoubleRun top = *(GLOBAL const struct DoubleRun*)rows;
  const struct DoubleRun bottom = *(GLOBAL const struct DoubleRun*)(rows + from.stride);
  struct ByteRun run;
  EACH_OF (i, kRun)
    run.at[i] =
        (uchar)((top.at[2 * i] + top.at[2 * i + 1] + bottom.at[2 * i] + bottom.at[2 * i + 1] + 2) >>
                2);
  ((GLOBAL struct ByteRun*)BYTES(level))[index_of(levels.sheet, left, y) / kRun] = run;
}
