// Words for kernels on 32-bit lanes, each a number or four bytes. On a GPU an item is one lane.
// cpu_words.h has the same for vectors.

typedef int Words;

FUNCTION int word_lanes(void) { return 1; }
FUNCTION int rows_in_registers(void) { return 4; }

FUNCTION Words words_of(int value) { return value; }
FUNCTION Words lane_columns(int first) { return first; }
FUNCTION Words load_words(GLOBAL const int* from) { return *from; }
FUNCTION void store_words(GLOBAL int* to, Words words) { *to = words; }
// Every other word, from the first or the second.
FUNCTION Words load_alternate(GLOBAL const int* from, int second) { return from[second]; }
FUNCTION void store_pairs(GLOBAL int* to, Words first, Words second) {
  to[0] = first;
  to[1] = second;
}
FUNCTION void spill_pairs(int* to, Words first, Words second) {
  to[0] = first;
  to[1] = second;
}

FUNCTION Words shifted_down(Words words, int count) { return words >> count; }
FUNCTION Words shifted_up(Words words, int count) { return (int)((uint)words << count); }
FUNCTION Words clamped(Words words, int low, int high) { return clamp(words, low, high); }
// Zero from that column on.
FUNCTION Words only_before(Words words, int x, int columns) { return x < columns ? words : 0; }

// Adds the products of four bytes and four signed bytes. Each two of them must fit in 16 bits.
FUNCTION Words add_products(Words sums, Words bytes, Words signed_bytes) {
  return add_signed_products(sums, (uint)bytes, (uint)signed_bytes);
}
// Adds the distances between the bytes of two words.
FUNCTION Words add_distances(Words sums, Words a, Words b) {
  return add_byte_sad(sums, (uint)a, (uint)b);
}
// Each is held to a byte.
FUNCTION Words pack_word(Words a, Words b, Words c, Words d) {
  return clamp(a, 0, 255) | clamp(b, 0, 255) << 8 | clamp(c, 0, 255) << 16 |
         shifted_up(clamp(d, 0, 255), 24);
}

// Of 16-bit lanes.
FUNCTION void store_clamped_bytes(GLOBAL uchar* to, Lanes values) {
  *to = (uchar)clamp(values, 0, 255);
}
// Of the kLanczosTaps bytes from each lane's on. The weights are signed bytes.
FUNCTION Lanes filter_bytes(GLOBAL const uchar* from, const int* weights) {
  Lanes sum = 0;
  EACH_OF (i, kLanczosTaps) sum += from[i] * weights[i];
  return sum;
}
