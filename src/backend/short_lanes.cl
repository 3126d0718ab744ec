// Words for kernels on 16-bit integers. On a GPU an item is one lane. cpu/short_lanes.h has the
// same words for vectors, so no sum may leave their range.

typedef int Lanes;
typedef int Truth;

FUNCTION int size_of(int value) { return (int)abs(value); }

FUNCTION Lanes splat(int value) { return value; }
FUNCTION Lanes load_lanes(GLOBAL const short* from) { return *from; }
FUNCTION void store_lanes(GLOBAL short* to, Lanes values) { *to = (short)values; }
FUNCTION Lanes load_bytes(GLOBAL const uchar* from) { return *from; }
// Each byte for two lanes.
FUNCTION Lanes load_doubled_bytes(GLOBAL const uchar* from) { return *from; }

FUNCTION Lanes larger(Lanes a, Lanes b) { return max(a, b); }
FUNCTION Lanes smaller(Lanes a, Lanes b) { return min(a, b); }
FUNCTION Lanes magnitude(Lanes a) { return (int)abs(a); }
FUNCTION Lanes times(Lanes a, int factor) { return a * factor; }
// a * b / 65536, rounded down.
FUNCTION Lanes high_product(Lanes a, Lanes b) { return (a * b) >> 16; }
FUNCTION Lanes halved(Lanes a, int count) { return a >> count; }

FUNCTION Truth exceeds(Lanes a, Lanes b) { return a > b; }
FUNCTION Truth has_bit(Lanes a, int bit) { return (a & bit) != 0; }
FUNCTION Truth both(Truth a, Truth b) { return a & b; }
FUNCTION Truth either(Truth a, Truth b) { return a | b; }
FUNCTION Truth unless(Truth a, Truth b) { return a & (b ^ 1); }
FUNCTION Lanes choose(Truth truth, Lanes yes, Lanes no) { return truth ? yes : no; }
