// An item makes kShiftedColumns of a row.
KERNEL shift_lines(INPUT(picture), INPUT(table), OUTPUT(result), const struct Shifting shifting) {
  if (item_row() >= shifting.planes.items) return;
  const struct ShiftedRow row = shifted_row(item_row(), shifting.planes);
  const int x = item_column() * kShiftedColumns;
  if (x >= row.columns) return;
  const int shift = shift_of(shifting.shifts[row.upper], shifting.shifts[row.lower], row.halvings);
  const int is_wide = shifting.planes.bit_depth > 8;
  int samples[kShiftedColumns + kShiftTaps - 1];
  UNROLLED for (int i = 0; i < kShiftedColumns + kShiftTaps - 1; ++i) {
    const int at =
        row.first + clamp(x + (shift >> kShiftBits) + i - (kShiftTaps / 2 - 1), 0, row.columns - 1);
    samples[i] = is_wide ? ((GLOBAL const ushort*)BYTES(picture))[at] : BYTES(picture)[at];
  }
  GLOBAL const short* taps =
      (GLOBAL const short*)BYTES(table) + (shift & ((1 << kShiftBits) - 1)) * kShiftTaps;
  UNROLLED for (int i = 0; i < kShiftedColumns; ++i) {
    int sum = 1 << kTapBits >> 1;
    UNROLLED for (int tap = 0; tap < kShiftTaps; ++tap) sum += taps[tap] * samples[i + tap];
    const int value = shift == 0 ? sum >> kTapBits
                                 : clamp(sum >> kTapBits, 0, (1 << shifting.planes.bit_depth) - 1);
    if (x + i >= row.columns) continue;
    if (is_wide) {
      ((GLOBAL ushort*)BYTES(result))[row.first + x + i] = (ushort)value;
    } else {
      BYTES(result)[row.first + x + i] = (uchar)value;
    }
  }
}
