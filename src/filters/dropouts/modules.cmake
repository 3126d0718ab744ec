headrace_add_filter_module(kDropoutsModule ../../backend/short_lanes.cl
  ../../backend/shared_integers.cl ../common/lines/ring.h kernels/parameters.h kernels/scores.cl
  kernels/gpu_parts.cl kernels/trace.cl kernels/compare.cl kernels/mend.cl)
