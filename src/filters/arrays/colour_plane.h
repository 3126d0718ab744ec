// One plane of a video frame, beside a channel of the luma's size.
struct ColourPlane {
  int width;
  int height;
  int columns;
  int rows;
  int start;  // in samples
  int bits;
  int shift_x;
  int shift_y;
  int by_fields;  // 1 where a row of chroma belongs to one field
  int neutral;    // 0 for a plane that is no chroma
  float weight;   // of each value that a sample covers
};
