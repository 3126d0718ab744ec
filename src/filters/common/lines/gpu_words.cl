// Words for reading a LineStore on a GPU, four samples at a time.

FUNCTION uint word_at(GLOBAL const uchar* line, int x) { return *(GLOBAL const uint*)(line + x); }

// The four samples that start `skipped` into `low`, from 0 to 3.
FUNCTION uint joined_words(uint low, uint high, int skipped) {
  return (uint)(((ulong)high << 32 | low) >> 8 * skipped);
}

FUNCTION int byte_of(uint word, int index) { return word >> 8 * index & 255; }

FUNCTION int sad_of_words(uint a, uint b) {
#ifdef __CUDACC__
  return __vsadu4(a, b);
#else
  int sum = 0;
  UNROLLED for (int i = 0; i < 4; ++i) sum += distance_between(byte_of(a, i), byte_of(b, i));
  return sum;
#endif
}
