// What is done with states, once for each result. This file is both C++ and the GPU dialect.

struct Moments {
  double level;
  double count;
  double mean_above;
  double squares;
};

// Both keep NaN, as NumPy's do.
FUNCTION double lesser(double a, double b) { return b < a || isnan(b) ? b : a; }
FUNCTION double greater(double a, double b) { return b > a || isnan(b) ? b : a; }

FUNCTION struct Moments no_moments() {
  const struct Moments none = {0, 0, 0, 0};
  return none;
}

FUNCTION struct Moments load_moments(GLOBAL const double* state, long at,
                                     const struct Reduction job) {
  const long plane = (long)job.columns * job.rows;
  struct Moments moments = {state[kLevel * plane + at], job.seen, 0, 0};
  if (job.skips != 0) moments.count = state[kCount * plane + at];
  if (job.statistic != kStd) return moments;
  moments.mean_above = state[kMeanAbove * plane + at];
  moments.squares = state[kSquares * plane + at];
  return moments;
}

FUNCTION void store_moments(GLOBAL double* state, long at, long plane, struct Moments moments,
                            bool has_count, bool has_squares) {
  state[kLevel * plane + at] = moments.level;
  if (has_count) state[kCount * plane + at] = moments.count;
  if (has_squares) state[kMeanAbove * plane + at] = moments.mean_above;
  if (has_squares) state[kSquares * plane + at] = moments.squares;
}

// Sums of squares are merged as Chan, Golub and LeVeque do.
FUNCTION struct Moments merged(struct Moments a, struct Moments b, int statistic) {
  if (b.count == 0) return a;
  if (a.count == 0) return b;
  if (statistic == kStd) {
    const double apart = (b.level - a.level) + (b.mean_above - a.mean_above);
    const double share = b.count / (a.count + b.count);
    a.mean_above += apart * share;
    a.squares += b.squares + apart * apart * a.count * share;
  } else {
    a.level = statistic == kMin   ? lesser(a.level, b.level)
              : statistic == kMax ? greater(a.level, b.level)
                                  : a.level + b.level;
  }
  a.count += b.count;
  return a;
}

// Adds a partial result to the state.
FUNCTION void join_pixel(GLOBAL const double* partial, GLOBAL double* state, int x, int y,
                         const struct Reduction job) {
  const long at = (long)y * job.columns + x;
  const struct Moments before = job.seen > 0 ? load_moments(state, at, job) : no_moments();
  store_moments(state, at, (long)job.columns * job.rows,
                merged(before, load_moments(partial, at, job), job.statistic), true,
                job.statistic == kStd);
}

FUNCTION int end_of_bin(int index, int side, int length) {
  return length - index * side > side ? (index + 1) * side : length;
}

FUNCTION void finish_pixel(GLOBAL const double* state, GLOBAL const uchar* mask,
                           GLOBAL uchar* result, int x, int y, const struct Reduction job) {
  struct Moments all = no_moments();
  const int bottom = job.seen > 0 ? end_of_bin(y, job.bin_rows, job.rows) : 0;
  const int right = end_of_bin(x, job.bin_columns, job.columns);
  for (int row = y * job.bin_rows; row < bottom; ++row) {
    for (int column = x * job.bin_columns; column < right; ++column) {
      const long at = (long)row * job.columns + column;
      if (job.has_mask == 0 || mask[at] == 0)
        all = merged(all, load_moments(state, at, job), job.statistic);
    }
  }
  const long at = (long)y * job.result_columns + x;
  if (job.partial_tag != 0) {
    const long plane = (long)job.result_columns * job.result_rows;
    store_moments((GLOBAL double*)result, at, plane, all, true, true);
    if (y == 0) ((GLOBAL double*)result)[kStatePlanes * plane + x] = job.partial_tag;
    return;
  }
  const double value = job.statistic == kMean  ? all.level / all.count
                       : job.statistic == kStd ? sqrt(all.squares / all.count)
                                               : all.level;
  store_sample(result, at, job.result_type, job.marks_gaps, job.spares_gap,
               all.count > 0 ? value : no_value());
}
