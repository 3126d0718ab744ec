// A GPU that can load this has a compiler that works, or a chip that the build has code for.
KERNEL do_nothing(const int unused) {}
