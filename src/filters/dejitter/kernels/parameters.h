// Shared by the host code and the kernels. It has no guard, so each of them includes it once.

enum { kSegment = 16, kMaxSegments = 64, kMaxLag = 12, kLagsAtOnce = 5, kLagOne = 256 };

// Less the bits of a float, these are the bits of about 2 over it, without the exponent's bias.
enum { kReciprocalBits = 128 << 23 };

// A segment's error counts as at least this part of its curvature, so that one sharp edge, perhaps
// of a caption that was added later, cannot outvote the rest.
enum { kTrustBits = 5 };

// What is measured of each line. All but the last are for its left half and then for its right.
enum {
  kRowAbove = 0,         // against the row above, which is in the other field
  kLineAbove = 2,        // against the line above in its own field
  kFrameBefore = 4,      // against the same line of the frame before
  kBorder = 6,           // where a black border ends
  kChromaLineAbove = 8,  // as kLineAbove, for each chroma plane
  kTracks = 10
};

// How far to the right a line lies of another. A frame's are track after track, one for each row.
struct Match {
  short lag;
  short weight;  // in proportion to one over the lag's variance; 0 if nothing was found
};

// The part of a line that is compared.
struct Strip {
  int first;  // a multiple of 4
  int segments;
};

struct Matching {
  struct LineRing ring;
  int width;
  int height;
  int chroma_height;  // 0 unless chroma is measured
  struct Strip left;
  struct Strip right;
  struct Strip chroma;
};

// A launch shifts a band of rows, as its parameters can hold no more.
enum { kBandHeight = 384, kShiftBits = 6, kShiftTaps = 12, kTapBits = 14, kShiftedColumns = 4 };

// Which luma rows a row of subsampled chroma moves with.
enum { kChromaStays, kChromaOfFields, kChromaOfFrames };

struct Planes {
  int count;
  int width;
  int height;
  int chroma_width;
  int chroma_height;
  int chroma_shift_x;
  int chroma_shift_y;
  int bit_depth;
  int chroma;
  // Of the band.
  int top;
  int rows;
  int chroma_rows;
  int items;
};

struct Shifting {
  struct Planes planes;
  short shifts[kBandHeight];  // how far to the right each row lies
};
