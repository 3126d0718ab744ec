// Shared by the host code and the kernel. It has no guard, so each of them includes it once.

enum { kFineBits = 12 };

// A plane as a sum of up to three, with `fraction_bits` below the point. Each weight has two parts,
// so that 16-bit samples keep their precision in 32-bit sums.
struct MixedPlane {
  struct TargetPlane to;
  int count;
  int sources[3];
  int weights[3];
  int fine_weights[3];
  int bias;
  int fraction_bits;
  int from_max;
  int to_max;
};
