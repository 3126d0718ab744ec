// Words for kernels on floats. On a GPU an item is one lane. cpu/float_lanes.h has the same words
// for vectors.

typedef float Lanes;
typedef int Truth;

FUNCTION Lanes splat(float value) { return value; }
FUNCTION Lanes count_from(int first) { return (float)first; }
FUNCTION Lanes load_lanes(GLOBAL const float* from) { return *from; }
FUNCTION void store_lanes(GLOBAL float* to, Lanes values) { *to = values; }

FUNCTION Lanes larger(Lanes a, Lanes b) { return fmax(a, b); }
FUNCTION Lanes smaller(Lanes a, Lanes b) { return fmin(a, b); }
FUNCTION Lanes magnitude(Lanes a) { return fabs(a); }
FUNCTION Lanes square_root(Lanes a) { return sqrt(a); }
FUNCTION Lanes nearest_whole(Lanes a) { return rint(a); }
FUNCTION Lanes rounded_down(Lanes a) { return floor(a); }
FUNCTION Lanes choose(Truth truth, Lanes yes, Lanes no) { return truth ? yes : no; }
