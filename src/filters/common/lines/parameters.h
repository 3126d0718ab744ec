// Shared by the host code and the kernels. It has no guard, so each of them includes it once.

struct LineCopying {
  struct LineRing ring;
  long stride;
  int rows;  // of all the planes that are kept
  int width;
  int height;
  int chroma_width;
  int extra_bits;
  int smooths;
};
