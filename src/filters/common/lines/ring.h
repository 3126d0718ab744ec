// Where a LineStore keeps its pictures. Shared by the host code and the kernels. It has no guard,
// so each of them includes it once.

// A line repeats its first and last samples at least this far, and starts on a multiple of it.
enum { kLineMargin = 64 };

struct LineRing {
  long slot_bytes;
  int pitch;
  int slots;
  int first_slot;
  int frames;
  int has_previous;  // there is a frame before frame 0
};

// Of a line's first sample. The frame may be -1. Rows are numbered on from plane to plane.
#define LINE_OFFSET(ring, frame, row)                                                \
  (((ring).first_slot + (frame) + (ring).slots) % (ring).slots * (ring).slot_bytes + \
   (long)(row) * (ring).pitch + kLineMargin)
