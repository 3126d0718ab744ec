// What motion adds to short_lanes.cl. cpu_kernels.cc has the same words.

// Words of 16 bits.
FUNCTION Lanes load_words(GLOBAL const short* from) { return (ushort)*from; }
FUNCTION Lanes raised(Lanes words, int count) { return (words << count) & 0xFFFF; }
FUNCTION Lanes lowered(Lanes words, int count) { return words >> count; }
FUNCTION int are_all_zero(Lanes words) { return words == 0; }

#ifdef __CUDACC__
FUNCTION int bit_count(int bits) { return __popc(bits); }
FUNCTION int bit_length(int bits) { return 32 - __clz(bits); }
#else
FUNCTION int bit_count(int bits) { return popcount(bits); }
FUNCTION int bit_length(int bits) { return 32 - clz(bits); }
#endif
