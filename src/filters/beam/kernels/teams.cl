// Words for a team, which works through one bin together. A launch has one column, and a row for
// each bin. A GPU runs a whole group for that, of kWorkers times kTile lanes. On the CPU a team is
// one item, and cpu_kernels.cc has the same words.

enum { kWorkers = kGpuWorkers, kLaneStep = kTile, kTeamItems = kGpuWorkers * kTile };

FUNCTION Lanes load_shared(LOCAL const float* from) { return *from; }
FUNCTION void store_shared(LOCAL float* to, Lanes values) { *to = values; }
// Of kTile values in vectors.
FUNCTION float lane_of(const Lanes* vectors, int lane) { return vectors[lane]; }

FUNCTION int is_any_positive(Lanes values) { return values > 0; }

// As wait_for_group(), for what the team has written to buffers too.
FUNCTION void wait_for_team(void) {
#ifdef __CUDACC__
  wait_for_group();
#else
  barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
#endif
}
