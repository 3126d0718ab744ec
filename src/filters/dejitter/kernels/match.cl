// Finds how far each line lies to the side of its neighbours.

FUNCTION struct Match match_of(int lag, int weight) {
  struct Match match;
  match.lag = (short)lag;
  match.weight = (short)clamp(weight, 0, 32767);
  return match;
}

// The least cost times 32, plus its lag from -kMaxLag. Stripes match at several lags, of which the
// shortest is the likeliest.
FUNCTION int best_lag(const int* sums, int first, int step) {
  int best = 0x7fffffff;
  UNROLLED for (int i = 0; i < kLagsAtOnce; ++i) {
    const int lag = first + i * step;
    const int cost = sums[i] + ((sums[i] >> 6) + 1) * distance_between(lag, 0);
    best = min(best, cost * 32 + lag + kMaxLag);
  }
  return best;
}

// A search finds the whole samples. The fraction is the vertex of a parabola through the errors of
// the segments that match well, so that what moves or slants has little say.
FUNCTION struct Match match_strips(GLOBAL const uchar* line, GLOBAL const uchar* other,
                                   const struct Strip strip) {
  enum { kLeastCurvature = 8 };
  if (strip.segments == 0) return match_of(0, 0);
  line += strip.first;
  other += strip.first;
  int sums[kLagsAtOnce];
  sum_lags(line, other, strip.segments, -2, 1, sums);
  int best = best_lag(sums, -2, 1);
  // A clear least among the near lags needs no wider search.
  if (32 * min(sums[0], sums[kLagsAtOnce - 1]) < best + best / 8) {
    sum_lags(line, other, strip.segments, -kMaxLag, 2, sums);
    best = min(best, best_lag(sums, -kMaxLag, 2));
    sum_lags(line, other, strip.segments, 4, 2, sums);
    best = min(best, best_lag(sums, 4, 2));
  }
  int lag = (best & 31) - kMaxLag;
  const int mean = (best >> 1) / (strip.segments * kSegment);  // in 16ths
  // A segment of noise must not count for much because it happens to match.
  const int least_error = 32 + mean * mean / 64;

  int less[kMaxSegments];
  int same[kMaxSegments];
  int more[kMaxSegments];
  for (int attempt = 0; attempt < 2; ++attempt) {
    sum_segments(line, other, strip.segments, lag, less, same, more);
    int offset = 0;
    int curvature = 0;
    for (int pass = 0; pass < 3 && (pass == 0 || distance_between(offset, 0) > kLagOne / 5);
         ++pass) {
      int slope;
      weigh_segments(less, same, more, strip.segments, clamp(offset / 16, -16, 16), least_error,
                     &slope, &curvature);
      if (curvature < kLeastCurvature) return match_of(0, 0);
      for (; curvature > 1 << 20; curvature >>= 1) slope >>= 1;
      offset = clamp(slope, -(1 << 23), 1 << 23) * (kLagOne / 2) / curvature;
    }
    if (distance_between(offset, 0) <= kLagOne * 3 / 4)
      return match_of(lag * kLagOne + offset, curvature);
    lag += offset > 0 ? 1 : -1;
  }
  return match_of(0, 0);
}

// Where the picture begins, counted inwards from `end` by `step`, if the line starts in black.
FUNCTION struct Match find_border(GLOBAL const uchar* end, int step) {
  enum { kBrightestBlack = 40, kLeastRise = 16, kWidestBorder = 40 };
  const int black = end[0];
  if (black > kBrightestBlack) return match_of(0, 0);
  int x = 1;
  while (x < kWidestBorder && end[x * step] < black + kLeastRise) ++x;
  if (x == kWidestBorder) return match_of(0, 0);
  const int rise = max(end[(x + 2) * step], end[(x + 3) * step]) - black;
  if (rise < kLeastRise) return match_of(0, 0);
  int area = 0;
  for (int i = x - 3; i < x + 3; ++i) area += clamp(end[i * step] - black, 0, rise);
  return match_of(step * ((x + 3) * kLagOne - area * kLagOne / rise), rise);
}

// An item measures one track of one row.
KERNEL match_lines(INPUT(lines), OUTPUT(matches), const struct Matching matching) {
  const int frame = item_row() / matching.height;
  const int y = item_row() % matching.height;
  const int track = item_column();
  if (frame >= matching.ring.frames || track >= kTracks) return;
  const int kind = track & ~1;
  const int is_second = track & 1;
  const int pitch = matching.ring.pitch;
  GLOBAL const uchar* line = BYTES(lines) + LINE_OFFSET(matching.ring, frame, y);
  GLOBAL struct Match* result =
      (GLOBAL struct Match*)BYTES(matches) + (frame * kTracks + track) * matching.height + y;
  if (kind == kBorder) {
    *result = is_second ? find_border(line + matching.width - 1, -1) : find_border(line, 1);
    return;
  }

  struct Strip strip = is_second ? matching.right : matching.left;
  GLOBAL const uchar* other = line;
  if (kind == kFrameBefore) {
    if (frame == 0 && !matching.ring.has_previous) return;
    other = BYTES(lines) + LINE_OFFSET(matching.ring, frame - 1, y);
  } else {
    const int above = kind == kRowAbove ? 1 : 2;
    if (y < above) return;
    if (kind == kChromaLineAbove) {
      // Half of its rows are enough to tell whether it moves.
      if (y >= matching.chroma_height || (y & 16) != 0) return;
      line += (long)(matching.height + is_second * matching.chroma_height) * pitch;
      strip = matching.chroma;
    }
    other = line - above * pitch;
  }
  *result = match_strips(line, other, strip);
}
