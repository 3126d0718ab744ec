// What motion adds to short_lanes.cl. cpu_words.h has the same words.

#ifdef __CUDACC__
FUNCTION int item_in_group() { return threadIdx.x & (kTileItems - 1); }
FUNCTION int group_column() { return blockIdx.x; }
FUNCTION int group_row() { return blockIdx.y; }
FUNCTION int bit_count(int bits) { return __popc(bits); }
FUNCTION void tally(int* at, int value) { atomicAdd(at, value); }
FUNCTION void local_or(int* at, int bits) { atomicOr(at, bits); }
FUNCTION void local_max(int* at, int value) { atomicMax(at, value); }
#else
FUNCTION int item_in_group(void) { return (int)get_local_id(0) & (kTileItems - 1); }
FUNCTION int group_column(void) { return (int)get_group_id(0); }
FUNCTION int group_row(void) { return (int)get_group_id(1); }
FUNCTION int bit_count(int bits) { return popcount(bits); }
FUNCTION void tally(LOCAL int* at, int value) { atomic_add(at, value); }
FUNCTION void local_or(LOCAL int* at, int bits) { atomic_or(at, bits); }
FUNCTION void local_max(LOCAL int* at, int value) { atomic_max(at, value); }
#endif

// How many columns a run looks along for its first parent.
enum { kLookBack = 16 };

FUNCTION Lanes load_local(LOCAL const short* from) { return *from; }
FUNCTION Lanes load_local_bytes(LOCAL const uchar* from) { return *from; }
FUNCTION int is_any(Truth truth) { return truth; }
FUNCTION Lanes columns_from(int x) { return x; }
// Two lanes have the same value, and share a byte.
FUNCTION void store_doubled_bytes(GLOBAL uchar* to, int x, Lanes values) {
  if ((x & 1) == 0) *to = (uchar)values;
}

// Words of 16 bits.
FUNCTION Lanes load_words(GLOBAL const short* from) { return (ushort)*from; }
FUNCTION int are_all_zero(Lanes words) { return words == 0; }

// A word with rows above and below it. Steps up and down spoil it from the ends, so together they
// may reach no further than those rows: a band, if it was loaded.
typedef ulong Strip;
enum { kRowsAbove = 24 };

FUNCTION Strip load_strip(GLOBAL const short* word, int stride) {
  return (Strip)load_words(word - stride) << (kRowsAbove - kBandRows) |
         (Strip)load_words(word) << kRowsAbove |
         (Strip)load_words(word + stride) << (kRowsAbove + kBandRows);
}
FUNCTION Lanes own_word(Strip strip) { return (Lanes)(strip >> kRowsAbove) & 0xFFFF; }
FUNCTION int is_empty(Strip strip) { return strip == 0; }
FUNCTION Strip joined(Strip a, Strip b) { return a | b; }
FUNCTION Strip common(Strip a, Strip b) { return a & b; }
FUNCTION Strip without(Strip a, Strip b) { return a & ~b; }
FUNCTION Strip moved_down(Strip strip, int rows) { return strip << rows; }
FUNCTION Strip moved_up(Strip strip, int rows) { return strip >> rows; }
