// What a translated kernel stands on. The translator puts its settings before this text, and after
// it the user's functions, start_state(), restart_state(), value_of() and ENTRY_POINT.

#if REAL_BITS == 64
typedef double real;
#define EXACT(name) EXACT_double(name)
#else
typedef float real;
#define EXACT(name) EXACT_float(name)
#endif
typedef SAMPLE sample;

#ifdef ON_CPU

#include <features.h>

#define NOT_A_NUMBER __builtin_nanf("")
#define INFINITE __builtin_inff()
// The compiler is told that integers wrap round, which hides less from it than a cast would.
#define WRAP(type, a, sign, b) ((a)sign(b))
#define PRAGMA(words) _Pragma(#words)
#define UNROLL(turns) PRAGMA(GCC unroll turns)
#define EXACT_double(name) __builtin_##name
#define EXACT_float(name) __builtin_##name##f
#define MATH_double(name) math_##name
#define MATH_float(name) math_##name##f

// glibc has vector forms of these, but its header offers them only with -ffast-math.
#if defined(__x86_64__) && !defined(__clang__) && __GLIBC__ == 2 && __GLIBC_MINOR__ >= 35
#define PURE __attribute__((const, nothrow, simd("notinbranch")))
#else
#define PURE __attribute__((const, nothrow))
#endif
#define MATH1(name)                               \
  double math_##name(double) __asm__(#name) PURE; \
  float math_##name##f(float) __asm__(#name "f") PURE;
#define MATH2(name)                                       \
  double math_##name(double, double) __asm__(#name) PURE; \
  float math_##name##f(float, float) __asm__(#name "f") PURE;
// clang-format off
MATH1(sin) MATH1(cos) MATH1(tan) MATH1(asin) MATH1(acos) MATH1(atan) MATH1(sinh) MATH1(cosh)
MATH1(tanh) MATH1(exp) MATH1(exp2) MATH1(expm1) MATH1(log) MATH1(log2) MATH1(log10) MATH1(log1p)
MATH1(cbrt) MATH1(erf) MATH2(pow) MATH2(atan2) MATH2(hypot)
// clang-format on

#else

#ifdef __CUDACC__
#define NOT_A_NUMBER __int_as_float(0x7FC00000)
#define INFINITE __int_as_float(0x7F800000)
#else
#define NOT_A_NUMBER NAN
#define INFINITE INFINITY
#endif
#define WRAP(type, a, sign, b) ((type)((unsigned type)(a)sign(unsigned type)(b)))
#define UNROLL(turns)
#define EXACT_double(name) name
#define EXACT_float(name) name
#define MATH_double(name) name
#define MATH_float(name) name

#endif

// NaN wins in min and max, as in NumPy.
#define FOR_ANY_TYPE(type)                                                        \
  FUNCTION type choose_##type(int test, type a, type b) { return test ? a : b; }  \
  FUNCTION type min_##type(type a, type b) { return (a < b) | (a != a) ? a : b; } \
  FUNCTION type max_##type(type a, type b) { return (a > b) | (a != a) ? a : b; }

#define FOR_INTEGERS(type, bits)                                                           \
  FOR_ANY_TYPE(type)                                                                       \
  FUNCTION type abs_##type(type a) { return a < 0 ? WRAP(type, 0, -, a) : a; }             \
  FUNCTION type divide_##type(type a, type b) {                                            \
    return b == 0 ? 0 : b == -1 ? WRAP(type, 0, -, a) : a / b;                             \
  }                                                                                        \
  FUNCTION type remainder_##type(type a, type b) { return b == 0 || b == -1 ? 0 : a % b; } \
  FUNCTION type shift_left_##type(type a, type b) {                                        \
    return (type)((unsigned type)a << (b & (bits - 1)));                                   \
  }                                                                                        \
  FUNCTION type shift_right_##type(type a, type b) { return a >> (b & (bits - 1)); }

// State is updated, not assigned, where the input has gaps: one NaN must not spoil it for ever.
#define FOR_REALS(type)                                                                     \
  FOR_ANY_TYPE(type)                                                                        \
  FUNCTION type abs_##type(type a) { return EXACT_##type(fabs)(a); }                        \
  FUNCTION type square_##type(type a) { return a * a; }                                     \
  FUNCTION void update_##type(GLOBAL type* state, type a) { *state = a != a ? *state : a; } \
  FUNCTION int isnan_##type(type a) { return a != a; }                                      \
  FUNCTION int isinf_##type(type a) { return abs_##type(a) == INFINITE; }                   \
  FUNCTION int isfinite_##type(type a) { return abs_##type(a) < INFINITE; }

    // clang-format off
FOR_INTEGERS(int, 32)
FOR_INTEGERS(long, 64)
FOR_REALS(float)
#if REAL_BITS == 64
FOR_REALS(double)
#endif
    // clang-format on

    // NaN gives `least`.
    FUNCTION real bounded(real value, real least, real most) {
  const real raised = value > least ? value : least;
  return raised < most ? raised : most;
}

// The limits are the last reals that the integers hold.
FUNCTION int to_int(real value) {
  return (int)bounded(value != value ? 0 : value, -0x1p31F,
                      (real)(REAL_BITS == 64 ? 2147483647 : 2147483520));
}
FUNCTION long to_long(real value) {
  return (long)bounded(value != value ? 0 : value, -0x1p63F, 0x1.fffffep62F);
}
FUNCTION int index_of(real value) { return (int)EXACT(floor)(bounded(value, -0x1p30F, 0x1p30F)); }

FUNCTION int nearest_index(int index, int length) {
  return index < 0 ? 0 : index >= length ? length - 1 : index;
}

// As in filters/arrays/result_options.h.
enum { kConstant, kGridConstant, kNearest, kReflect, kMirror, kWrap, kGridWrap };

FUNCTION int is_inside(int index, int length) { return (uint)index < (uint)length; }

FUNCTION int border_index(int index, int length) {
  if (BORDER <= kNearest || length == 1) return nearest_index(index, length);
  if (is_inside(index, length)) return index;
  const int period = BORDER == kReflect ? 2 * length : BORDER == kMirror ? 2 * length - 2 : length;
  const int phase = index % period + (index % period < 0 ? period : 0);
  return phase < length ? phase : period - phase - (BORDER == kReflect);
}

// A sample with no weight does not count, even if it is NaN.
FUNCTION real mix_two(real first, real second, real fraction) {
  const real mixed = (1 - fraction) * first + fraction * second;
  return fraction == 0 ? first : mixed;
}

FUNCTION real from_sample(sample value) { return IS_GAP(value) ? NOT_A_NUMBER : (real)value; }
#define from_float(value) ((real)(value))
#define from_double(value) (value)

#define READERS(type)                                                                           \
  FUNCTION real read_##type(GLOBAL const type* start, int columns, int rows, int layers, int x, \
                            int y, int z) {                                                     \
    const real value =                                                                          \
        from_##type(start[(border_index(z, layers) * rows + border_index(y, rows)) * columns +  \
                          border_index(x, columns)]);                                           \
    return BORDER > kGridConstant ||                                                            \
                   (is_inside(x, columns) & is_inside(y, rows) & is_inside(z, layers))          \
               ? value                                                                          \
               : FILL;                                                                          \
  }                                                                                             \
  FUNCTION real interpolate_##type(GLOBAL const type* start, int columns, int rows, int layers, \
                                   real x, real y, int z) {                                     \
    const int left = index_of(x);                                                               \
    const int top = index_of(y);                                                                \
    const real across = x - EXACT(floor)(x);                                                    \
    const real down = y - EXACT(floor)(y);                                                      \
    const real value = mix_two(mix_two(TAP(type, 0, 0), TAP(type, 0, 1), down),                 \
                               mix_two(TAP(type, 1, 0), TAP(type, 1, 1), down), across);        \
    const int has_value = BORDER == kConstant ? (x >= 0) & (x <= columns - 1) & (y >= 0) &      \
                                                    (y <= rows - 1) & is_inside(z, layers)      \
                                              : (across == across) & (down == down);            \
    return has_value ? value : FILL;                                                            \
  }
// With the constant border, a tap outside the frame is never used, so the nearest one will do.
#define TAP(type, dx, dy)                                                                        \
  (BORDER == kConstant                                                                           \
       ? from_##type(                                                                            \
             start[(nearest_index(z, layers) * rows + nearest_index(top + dy, rows)) * columns + \
                   nearest_index(left + dx, columns)])                                           \
       : read_##type(start, columns, rows, layers, left + dx, top + dy, z))

// clang-format off
READERS(sample)
READERS(float)
#if REAL_BITS == 64
READERS(double)
#endif
// clang-format on

struct Moment {
  int frame;
  int newest;  // this frame's place in the ring
  int channel;
};

struct Item {
  GLOBAL const sample* in;
  GLOBAL const sample* ring;
  GLOBAL const uchar* constants;
  GLOBAL uchar* state;
  int x;
  int y;
  int frame;
  int newest;
  int channel;
  int* overrun;  // the number of a table that was read outside itself, or 0
};

FUNCTION int checked_int(struct Item item, int table, int index, int length) {
  *item.overrun = max_int(*item.overrun, is_inside(index, length) ? 0 : table);
  return index;
}
FUNCTION real checked_real(struct Item item, int table, real index, int length) {
  *item.overrun = max_int(*item.overrun, (index >= 0) & (index <= length - 1) ? 0 : table);
  return index;
}

#define OUTPUT_VALUES ((long)OUTPUT_COLUMNS * OUTPUT_ROWS)
#define CONSTANTS(type, offset) ((GLOBAL const type*)(item.constants + offset))
#define STATE(type, offset) \
  ((GLOBAL type*)(item.state + offset) + (item.y * OUTPUT_COLUMNS + item.x))

// Before the stream's start, and beyond the history, the oldest frame there is stands in.
FUNCTION GLOBAL const sample* past_frame(struct Item item, int age) {
  if (RING_FRAMES == 1) return item.in;
  const int place = item.newest - min_int(nearest_index(age, RING_FRAMES), item.frame);
  return item.ring + (place < 0 ? place + RING_FRAMES : place) * INPUT_VALUES;
}

FUNCTION RESULT to_result(real value) {
#ifdef RESULT_MAX
  // The last real below a half, since a half itself would carry that one up to 1.
  const real almost_half = (real)0.5F - (real)(REAL_BITS == 64 ? 0x1p-54F : 0x1p-25F);
  const real shifted = value + (value < 0 ? -almost_half : almost_half);
  // As a float, the limit of a 32-bit type is one too many.
  if (REAL_BITS == 32 && sizeof(RESULT) == 4 && shifted >= RESULT_MAX) return GREATEST_RESULT;
  const RESULT rounded = (RESULT)bounded(shifted, RESULT_MIN, RESULT_MAX);
  return value != value ? NAN_RESULT : rounded;
#else
  return (RESULT)value;
#endif
}

FUNCTION real value_of(struct Item item);

// A gap that is kept leaves the state alone. With no state, a choice is cheaper than a branch.
FUNCTION RESULT result_of(struct Item item) {
  const int is_gap = KEEPS_GAPS && IS_GAP(item.in[item.y * OUTPUT_COLUMNS + item.x]);
  if (HAS_STATE && is_gap) return to_result(NOT_A_NUMBER);
  const real value = value_of(item);
  return to_result(is_gap ? NOT_A_NUMBER : value);
}

// The buffers are the frame, the ring of past frames, the constants, the frame that comes next, the
// state, the result and the number of a table that was overrun.
#ifdef ON_CPU

// Reads that a table steers would each wait for memory, so the next frame is fetched bit by bit.
FUNCTION void fetch_share_of_row(const char* frame, long y) {
  const long bytes = INPUT_VALUES * sizeof(sample);
  if (IS_POINTWISE || INPUT_VALUES > 8 * OUTPUT_VALUES) return;
  for (long at = bytes * y / OUTPUT_ROWS; at < bytes * (y + 1) / OUTPUT_ROWS; at += 64)
    __builtin_prefetch(frame + at, 0, 2);
}

// Pixels never depend on each other.
#define ITEM                                                                                    \
  ((struct Item){in, ring, constants, state, x, y, moment.frame, moment.newest, moment.channel, \
                 &overrun})
#define COLUMNS(first, end)                                \
  _Pragma("GCC ivdep") for (int x = first; x < end; ++x) { \
    out[y * OUTPUT_COLUMNS + x] = result_of(ITEM);         \
  }
#define ENTRY_POINT                                                                              \
  static __attribute__((noinline)) int make_row(                                                 \
      const sample* restrict in, const sample* restrict ring, const uchar* restrict constants,   \
      uchar* restrict state, RESULT* restrict out, const struct Moment moment, int y) {          \
    if (y < 0 || y >= OUTPUT_ROWS) return 0;                                                     \
    int overrun = 0;                                                                             \
    for (int x = 0; moment.frame == 0 && x < OUTPUT_COLUMNS; ++x) start_state(ITEM);             \
    _Pragma("GCC ivdep") for (int x = 0; x < OUTPUT_COLUMNS; ++x) restart_state(ITEM);           \
    COLUMNS(0, EDGE_COLUMNS)                                                                     \
    COLUMNS(EDGE_COLUMNS, OUTPUT_COLUMNS - EDGE_COLUMNS)                                         \
    COLUMNS(OUTPUT_COLUMNS - EDGE_COLUMNS, OUTPUT_COLUMNS)                                       \
    return overrun;                                                                              \
  }                                                                                              \
  void apply(void* const* buffers, const struct Moment* moment, ulong first_row, ulong end_row,  \
             ulong columns) {                                                                    \
    for (ulong y = first_row; y < end_row; ++y) {                                                \
      fetch_share_of_row(buffers[3], y);                                                         \
      const int overrun =                                                                        \
          make_row(buffers[0], buffers[1], buffers[2], buffers[4], buffers[5], *moment, (int)y); \
      if (overrun != 0) __atomic_store_n((int*)buffers[6], overrun, __ATOMIC_RELAXED);           \
    }                                                                                            \
  }

#else

#define ENTRY_POINT                                                                               \
  KERNEL apply(INPUT(in), INPUT(ring), INPUT(constants), INPUT(next), OUTPUT(state), OUTPUT(out), \
               OUTPUT(verdict), const struct Moment moment) {                                     \
    int overrun = 0;                                                                              \
    const struct Item item = {(GLOBAL const sample*)BYTES(in),                                    \
                              (GLOBAL const sample*)BYTES(ring),                                  \
                              BYTES(constants),                                                   \
                              BYTES(state),                                                       \
                              item_column(),                                                      \
                              item_row(),                                                         \
                              moment.frame,                                                       \
                              moment.newest,                                                      \
                              moment.channel,                                                     \
                              &overrun};                                                          \
    if (item.x >= OUTPUT_COLUMNS || item.y >= OUTPUT_ROWS) return;                                \
    if (moment.frame == 0) start_state(item);                                                     \
    restart_state(item);                                                                          \
    ((GLOBAL RESULT*)BYTES(out))[item.y * OUTPUT_COLUMNS + item.x] = result_of(item);             \
    if (overrun != 0) *(GLOBAL int*)BYTES(verdict) = overrun;                                     \
  }

#endif
