// Values of any SampleType, which is given by its number, to and from float64. This file is both
// C++ and the GPU dialect.

// NVRTC has neither NAN nor INFINITY.
FUNCTION double from_bits(ulong bits) {
  union {
    ulong bits;
    double value;
  } both;
  both.bits = bits;
  return both.value;
}
FUNCTION double no_value() { return from_bits(0x7FF8000000000000UL); }
FUNCTION double infinite() { return from_bits(0x7FF0000000000000UL); }

// With `has_gaps`, a gap is NaN.
FUNCTION double load_sample(GLOBAL const uchar* frame, long at, int type, int has_gaps) {
  if (type == 7) return ((GLOBAL const double*)frame)[at];
  if (type == 6) return ((GLOBAL const float*)frame)[at];
  const long value = type == 0   ? (long)frame[at]
                     : type == 1 ? (long)((GLOBAL const signed char*)frame)[at]
                     : type == 2 ? (long)((GLOBAL const ushort*)frame)[at]
                     : type == 3 ? (long)((GLOBAL const short*)frame)[at]
                     : type == 4 ? (long)((GLOBAL const uint*)frame)[at]
                                 : (long)((GLOBAL const int*)frame)[at];
  const long levels = 1L << (8 << type / 2);
  const bool is_gap = value == (type % 2 == 1 ? -levels / 2 : levels - 1);
  return has_gaps != 0 && is_gap ? no_value() : (double)value;
}

// Integers are rounded with halves away from zero, and clipped. NaN becomes 0 or, with `has_gaps`,
// a gap. With `spares_gap` no other value does.
FUNCTION void store_sample(GLOBAL uchar* frame, long at, int type, int has_gaps, int spares_gap,
                           double value) {
  // Devices differ in the bits of the NaN that their arithmetic makes.
  if (type == 7) ((GLOBAL double*)frame)[at] = isnan(value) ? no_value() : value;
  if (type == 6 && isnan(value)) ((GLOBAL uint*)frame)[at] = 0x7FC00000U;
  if (type == 6 && !isnan(value)) ((GLOBAL float*)frame)[at] = (float)value;
  if (type >= 6) return;
  const double levels = (double)(1L << (8 << type / 2));
  const double least = type % 2 == 1 ? -levels / 2 : 0;
  const double most = least + levels - 1;
  const double gap = has_gaps == 0 ? 0 : least < 0 ? least : most;
  const double clipped = least < 0 ? fmin(fmax(round(value), least + spares_gap), most)
                                   : fmin(fmax(round(value), least), most - spares_gap);
  const long whole = (long)(isnan(value) ? gap : clipped);
  if (type / 2 == 0) frame[at] = (uchar)whole;
  if (type / 2 == 1) ((GLOBAL ushort*)frame)[at] = (ushort)whole;
  if (type / 2 == 2) ((GLOBAL uint*)frame)[at] = (uint)whole;
}
