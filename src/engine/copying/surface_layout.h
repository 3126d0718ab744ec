// Shared by surface_importer.cc and its kernel.

enum { kSamplesPerSurfaceItem = 4 };

struct SurfacePlane {
  int from;
  int pitch;
  int step;
  int to;
  int columns;
  int rows;
};

struct SurfaceLayout {
  struct SurfacePlane planes[4];  // NOLINT(modernize-avoid-c-arrays)
  int is_wide;
  int shift;
};
