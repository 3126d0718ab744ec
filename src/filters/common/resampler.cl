// A plane that has both passes goes through the scratch buffer, in rows of whole items.

FUNCTION int widened(int sample, int widening) { return sample << widening & 0xffff; }

FUNCTION int rounded_sum(int sum) {
  return clamp((sum + (1 << kWeightBits >> 1)) >> kWeightBits, 0, 0xffff);
}

FUNCTION int scratch_pitch(int columns) { return (columns + kItemColumns - 1) & -kItemColumns; }

// Also gives the first row of this item's band.
FUNCTION GLOBAL const struct ResampledPlane* find_plane(GLOBAL const uchar* planes, int bands,
                                                        int* top) {
  GLOBAL const struct ResampledPlane* plane = (GLOBAL const struct ResampledPlane*)planes;
  const int band = item_row() % bands;
  int first = 0;
  for (; band >= plane->to.end_band; ++plane) first = plane->to.end_band;
  *top = (band - first) * kBandRows;
  return plane;
}

FUNCTION void store_result(GLOBAL uchar* frame, const struct TargetPlane to, int narrowing, int x,
                           int y, int* values, const struct Launching launch) {
  UNROLLED for (int i = 0; i < kItemColumns; ++i) {
    values[i] = min(values[i] + threshold_at(x + i, y, narrowing, launch), 0xffff) >> narrowing;
  }
  store_samples(frame + to.offset + (y * to.columns << launch.to_is_wide), x, to.columns,
                launch.to_is_wide, values);
}

// It also copies the planes that have neither pass.
KERNEL resample_down(INPUT(source), INPUT(planes), INPUT(table), OUTPUT(scratch), OUTPUT(target),
                     const struct Launching launch) {
  const int frame = item_row() / launch.bands;
  const int x = item_column() * kItemColumns;
  int top;
  GLOBAL const struct ResampledPlane* plane = find_plane(BYTES(planes), launch.bands, &top);
  const struct TargetPlane to = plane->to;
  const struct Taps taps = plane->down[launch.is_interlaced];
  const int columns = plane->from_columns;
  const int goes_across = plane->across.count > 0;
  if (frame >= launch.frames || x >= columns || (goes_across && taps.count == 0)) return;

  GLOBAL const int* numbers = (GLOBAL const int*)BYTES(table);
  GLOBAL const uchar* from = BYTES(source) + frame * launch.from_stride + plane->from;
  const int row_bytes = plane->pitch << launch.from_is_wide;
  const int widening = plane->widening;
  const int narrowing = plane->narrowing;
  // All is read before any is written, so that the loads need not wait for the stores.
  int values[kBandRows][kItemColumns];
  UNROLLED for (int j = 0; j < kBandRows; ++j) {
    const int y = min(top + j, to.rows - 1);
    if (taps.count == 0) {
      load_samples(from + y * row_bytes, x, columns, launch.from_is_wide, values[j]);
      UNROLLED for (int i = 0; i < kItemColumns; ++i) values[j][i] =
          widened(values[j][i], widening);
      continue;
    }
    GLOBAL const uchar* row = from + numbers[taps.firsts + y] * row_bytes;
    int sums[kItemColumns] = {0, 0, 0, 0};
    for (int tap = 0; tap < taps.count; ++tap) {
      const int weight = numbers[taps.weights + y * taps.count + tap];
      load_samples(row + (tap * row_bytes << launch.is_interlaced), x, columns, launch.from_is_wide,
                   values[j]);
      UNROLLED for (int i = 0; i < kItemColumns; ++i) {
        sums[i] += weight * widened(values[j][i], widening);
      }
    }
    UNROLLED for (int i = 0; i < kItemColumns; ++i) values[j][i] = rounded_sum(sums[i]);
  }
  UNROLLED for (int j = 0; j < kBandRows; ++j) {
    const int y = top + j;
    if (y < to.rows && goes_across) {
      const int pitch = scratch_pitch(columns);
      store_samples(BYTES(scratch) + frame * launch.scratch_stride + plane->scratch + y * pitch * 2,
                    x, pitch, 1, values[j]);
    } else if (y < to.rows) {
      store_result(BYTES(target) + frame * launch.to_stride, to, narrowing, x, y, values[j],
                   launch);
    }
  }
}

// Each call has constants for the last two, so that the loop has no branch in it.
FUNCTION void add_across(GLOBAL const uchar* const* rows, int last, int widening,
                         GLOBAL const int* firsts, GLOBAL const int* weights, int count, int stride,
                         int (*sums)[kItemColumns], int is_wide, int is_aligned) {
  for (int tap = 0; tap < count; ++tap) {
    UNROLLED for (int i = 0; i < kItemColumns; ++i) {
      const int pair = firsts[i] + tap;
      const int both = weights[tap * stride + i];
      UNROLLED for (int j = 0; j < kBandRows; ++j) {
        int even;
        int odd;
        if (!is_aligned) {
          even = sample_at(rows[j], 2 * pair, is_wide);
          odd = sample_at(rows[j], min(2 * pair + 1, last), is_wide);
        } else {
          const uint word =
              is_wide ? ((GLOBAL const uint*)rows[j])[pair] : ((GLOBAL const ushort*)rows[j])[pair];
          even = word & (is_wide ? 0xffff : 0xff);
          odd = word >> (is_wide ? 16 : 8);
        }
        // Bytes cannot overflow as they are widened, so that is left to their sum.
        sums[j][i] += (short)both * (is_wide ? widened(even, widening) : even) +
                      (both >> 16) * (is_wide ? widened(odd, widening) : odd);
      }
    }
  }
}

KERNEL resample_across(INPUT(source), INPUT(planes), INPUT(table), INPUT(scratch), OUTPUT(target),
                       const struct Launching launch) {
  const int frame = item_row() / launch.bands;
  const int x = item_column() * kItemColumns;
  int top;
  GLOBAL const struct ResampledPlane* plane = find_plane(BYTES(planes), launch.bands, &top);
  const struct TargetPlane to = plane->to;
  const struct Taps taps = plane->across;
  if (frame >= launch.frames || x >= to.columns || taps.count == 0) return;

  const int went_down = plane->down[launch.is_interlaced].count > 0;
  const int is_wide = went_down || launch.from_is_wide;
  const int widening = went_down ? 0 : plane->widening;
  const int narrowing = plane->narrowing;
  const int last = plane->from_columns - 1;
  const int pitch = went_down ? scratch_pitch(last + 1) : plane->pitch;
  GLOBAL const uchar* from = went_down
                                 ? BYTES(scratch) + frame * launch.scratch_stride + plane->scratch
                                 : BYTES(source) + frame * launch.from_stride + plane->from;
  GLOBAL const uchar* rows[kBandRows];
  int sums[kBandRows][kItemColumns];
  UNROLLED for (int j = 0; j < kBandRows; ++j) {
    rows[j] = from + (min(top + j, to.rows - 1) * pitch << is_wide);
    UNROLLED for (int i = 0; i < kItemColumns; ++i) sums[j][i] = 0;
  }
  GLOBAL const int* firsts = (GLOBAL const int*)BYTES(table) + taps.firsts + x;
  GLOBAL const int* weights = (GLOBAL const int*)BYTES(table) + taps.weights + x;
  const int stride = (to.columns + kColumnPadding - 1) & -kColumnPadding;
  if (pitch % 2 != 0 || ((size_t)from & ((2 << is_wide) - 1)) != 0) {
    add_across(rows, last, widening, firsts, weights, taps.count, stride, sums, is_wide, 0);
  } else if (is_wide) {
    add_across(rows, last, widening, firsts, weights, taps.count, stride, sums, 1, 1);
  } else {
    add_across(rows, last, widening, firsts, weights, taps.count, stride, sums, 0, 1);
  }
  UNROLLED for (int j = 0; j < kBandRows; ++j) {
    UNROLLED for (int i = 0; i < kItemColumns; ++i) {
      sums[j][i] = rounded_sum(is_wide ? sums[j][i] : sums[j][i] * 256);
    }
    if (top + j < to.rows) {
      store_result(BYTES(target) + frame * launch.to_stride, to, narrowing, x, top + j, sums[j],
                   launch);
    }
  }
}
