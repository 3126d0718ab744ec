// Shared by picture_scaler.cc and its kernels.

// A result's pixel is the mean of `taps` by `taps` samples of the square that it stands for.
struct Scaling {
  int left;
  int top;
  int right;  // the last column and row that may be read
  int bottom;
  int step;
  int taps;
  int columns;  // of the result
  int rows;
  int pitch;  // of the first plane, in samples
  int sample_type;
};

struct Colouring {
  struct Scaling scaling;
  int second_plane;  // in samples
  int third_plane;
  int chroma_pitch;
  int chroma_shift_x;
  int chroma_shift_y;
  // For each of red, green and blue: the weights of the three planes' sums, and an offset.
  float weights[3][4];  // NOLINT(modernize-avoid-c-arrays)
};
