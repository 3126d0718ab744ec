// Shared by frame_copier.cc and its kernel.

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
