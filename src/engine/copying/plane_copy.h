// Shared by frame_copier.h and its kernel.

// In bytes, of any sign.
struct PlaneSteps {
  long frame;
  long row;
  long column;
};

// A row is `columns` units of `unit` bytes.
struct PlaneCopy {
  struct PlaneSteps from;
  struct PlaneSteps to;
  int frames;
  int rows;
  int columns;
  int unit;
  int bypasses_cache;
};
