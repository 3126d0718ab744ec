// Shared by the Packer and its kernel.

struct ChromaPairs {
  int count;  // of a plane's samples
  int is_wide;
};
