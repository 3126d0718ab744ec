// Frames are added one by one, as NumPy adds them along an array's first axis.
KERNEL accumulate(INPUT(frames), OUTPUT(state), const struct Reduction job) {
  if (item_column() >= job.columns || item_row() >= job.rows) return;
  const long at = (long)item_row() * job.columns + item_column();
  GLOBAL double* planes = (GLOBAL double*)BYTES(state);
  struct Moments all = job.seen > 0 ? load_moments(planes, at, job) : no_moments();
  for (int frame = 0; frame < job.frames; ++frame) {
    const double value =
        load_sample(BYTES(frames) + frame * job.stride, at, job.type, job.has_gaps);
    if (job.skips != 0 && isnan(value)) continue;
    if (all.count == 0) {
      all.level = value;
    } else if (job.statistic != kStd) {
      all.level = job.statistic == kMin   ? lesser(all.level, value)
                  : job.statistic == kMax ? greater(all.level, value)
                                          : all.level + value;
    }
    all.count += 1;
    if (job.statistic != kStd) continue;
    const double above = value - all.level;
    const double apart = above - all.mean_above;
    all.mean_above += apart * (1 / all.count);
    all.squares += apart * (above - all.mean_above);
  }
  store_moments(planes, at, (long)job.columns * job.rows, all, job.skips != 0,
                job.statistic == kStd);
}

KERNEL join(INPUT(partial), OUTPUT(state), const struct Reduction job) {
  if (item_column() >= job.columns || item_row() >= job.rows) return;
  join_pixel((GLOBAL const double*)BYTES(partial), (GLOBAL double*)BYTES(state), item_column(),
             item_row(), job);
}

KERNEL finish(INPUT(state), INPUT(mask), OUTPUT(result), const struct Reduction job) {
  if (item_column() >= job.result_columns || item_row() >= job.result_rows) return;
  finish_pixel((GLOBAL const double*)BYTES(state), BYTES(mask), BYTES(result), item_column(),
               item_row(), job);
}

// A result's values on either side of a pivot.
struct Split {
  int count;
  int low_count;  // of those that are not above it
  int nan_count;
  double least;
  double greatest;
  double top_of_low;
  double bottom_of_high;
};

FUNCTION struct Split split_at(double pivot, GLOBAL const uchar* frames, GLOBAL const uchar* mask,
                               int x, int y, const struct Reduction job) {
  struct Split split = {0, 0, 0, infinite(), -infinite(), -infinite(), infinite()};
  const int bottom = end_of_bin(y, job.bin_rows, job.rows);
  const int right = end_of_bin(x, job.bin_columns, job.columns);
  for (int row = y * job.bin_rows; row < bottom; ++row) {
    for (int column = x * job.bin_columns; column < right; ++column) {
      const long at = (long)row * job.columns + column;
      if (job.has_mask != 0 && mask[at] != 0) continue;
      for (int frame = 0; frame < job.frames; ++frame) {
        const double value = load_sample(frames + frame * job.stride, at, job.type, job.has_gaps);
        split.nan_count += isnan(value) ? 1 : 0;
        split.count += isnan(value) ? 0 : 1;
        split.low_count += value <= pivot ? 1 : 0;
        if (value < split.least) split.least = value;
        if (value > split.greatest) split.greatest = value;
        if (value <= pivot && value > split.top_of_low) split.top_of_low = value;
        if (value > pivot && value < split.bottom_of_high) split.bottom_of_high = value;
      }
    }
  }
  return split;
}

// It halves the range that holds the middle values, and moves each bound on to the nearest value.
// That takes a few more passes than the logarithm of their number, and no memory.
KERNEL median(INPUT(frames), INPUT(mask), OUTPUT(result), const struct Reduction job) {
  const int x = item_column();
  const int y = item_row();
  if (x >= job.result_columns || y >= job.result_rows) return;
  const struct Split all = split_at(0, BYTES(frames), BYTES(mask), x, y, job);
  const bool has_median = all.count > 0 && (all.nan_count == 0 || job.skips != 0);
  double low = all.least;
  double high = all.greatest;
  while (has_median && low < high) {
    const double middle = fmax(low, -0x1p1023) * 0.5 + fmin(high, 0x1p1023) * 0.5;
    const double pivot = middle >= low && middle < high ? middle : low;
    const struct Split split = split_at(pivot, BYTES(frames), BYTES(mask), x, y, job);
    if (2 * split.low_count == all.count) {
      low = split.top_of_low;
      high = split.bottom_of_high;
      break;
    }
    if (2 * split.low_count < all.count) low = split.bottom_of_high;
    if (2 * split.low_count > all.count) high = split.top_of_low;
  }
  // The sum with 0 gives a zero one sign, whichever was met first.
  const double value = (low == high ? low : (low + high) * 0.5) + 0.0;
  store_sample(BYTES(result), (long)y * job.result_columns + x, job.result_type, job.marks_gaps,
               job.spares_gap, has_median ? value : no_value());
}
