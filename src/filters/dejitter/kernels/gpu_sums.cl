// The sums that match.cl needs, on a GPU. cpu_kernels.cc has them for vectors.

// The SAD at each of kLagsAtOnce lags, `step` apart from `first` up. Both are constants.
FUNCTION void sum_lags(GLOBAL const uchar* line, GLOBAL const uchar* other, int segments, int first,
                       int step, int* sums) {
  const int last = first + (kLagsAtOnce - 1) * step;
  const int skipped = -last & 3;
  other += -last - skipped;
  uint near[4];
  UNROLLED for (int i = 0; i < 3; ++i) near[i] = word_at(other, 4 * i);
  UNROLLED for (int i = 0; i < kLagsAtOnce; ++i) sums[i] = 0;
  for (int x = 0; x < segments * kSegment; x += 4) {
    const uint own = word_at(line, x);
    near[3] = word_at(other, x + 12);
    UNROLLED for (int i = 0; i < kLagsAtOnce; ++i) {
      const int at = skipped + (kLagsAtOnce - 1 - i) * step;
      sums[i] += sad_of_words(own, joined_words(near[at / 4], near[at / 4 + 1], at % 4));
    }
    UNROLLED for (int i = 0; i < 3; ++i) near[i] = near[i + 1];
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

// Weights each segment by 64 over its error at `offset` 16ths from the lag, and sums the first and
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
