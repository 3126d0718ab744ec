// The sums that match.cl needs, on a GPU. cpu_kernels.cc has them for vectors.

// The SAD at each lag from -kMaxLag up.
FUNCTION void sum_lags(GLOBAL const uchar* line, GLOBAL const uchar* other, int segments,
                       int* sums) {
  UNROLLED for (int i = 0; i <= 2 * kMaxLag; ++i) sums[i] = 0;
  uint near[kMaxLag / 2 + 2];
  UNROLLED for (int i = 0; i <= kMaxLag / 2; ++i) near[i] = word_at(other, 4 * i - kMaxLag);
  for (int x = 0; x < segments * kSegment; x += 4) {
    const uint own = word_at(line, x);
    near[kMaxLag / 2 + 1] = word_at(other, x + kMaxLag + 4);
    UNROLLED for (int i = 0; i <= 2 * kMaxLag; ++i) {
      sums[2 * kMaxLag - i] += sad_of_words(own, joined_words(near[i / 4], near[i / 4 + 1], i % 4));
    }
    UNROLLED for (int i = 0; i <= kMaxLag / 2; ++i) near[i] = near[i + 1];
  }
}

// Each segment's sum of squared differences at the lag, and at one less and one more.
FUNCTION void sum_segments(GLOBAL const uchar* line, GLOBAL const uchar* other, int segments,
                           int lag, int* less, int* same, int* more) {
  const int skipped = (-lag - 1) & 3;
  other += -lag - 1 - skipped;
  uint last = word_at(other, 4);
  uint low = joined_words(word_at(other, 0), last, skipped);
  for (int segment = 0; segment < segments; ++segment) {
    int sums[3] = {0, 0, 0};
    UNROLLED for (int part = 0; part < kSegment; part += 4) {
      const int x = segment * kSegment + part;
      const uint own = word_at(line, x);
      const uint next = word_at(other, x + 8);
      const uint high = joined_words(last, next, skipped);
      UNROLLED for (int i = 0; i < 12; ++i) {
        const int difference = byte_of(own, i % 4) - byte_of(joined_words(low, high, i / 4), i % 4);
        sums[i / 4] += difference * difference;
      }
      last = next;
      low = high;
    }
    more[segment] = sums[0];
    same[segment] = sums[1];
    less[segment] = sums[2];
  }
}

FUNCTION int bits_of_float(int value) {
#ifdef __CUDACC__
  return __float_as_int((float)value);
#else
  return as_int((float)value);
#endif
}

// Weights each segment by how well it matches at `offset` from the lag, and sums the first and
// second differences of the errors.
FUNCTION void weigh_segments(const int* less, const int* same, const int* more, int segments,
                             int offset, int least_error, int* slope, int* curvature) {
  *slope = 0;
  *curvature = 0;
  for (int i = 0; i < segments; ++i) {
    const int first = less[i] - more[i];
    const int second = less[i] + more[i] - 2 * same[i];
    const int error = same[i] + ((((second * offset) >> 4) - first) * offset >> 5);
    const int bits = kReciprocalBits -
                     bits_of_float(max(error, 0) + least_error + (max(second, 0) >> kTrustBits));
    const int weight = (bits >> 18 & 31) + 32;
    const int shift = -(bits >> 23);
    *slope += (first * weight) >> shift;
    *curvature += (second * weight) >> shift;
  }
}
