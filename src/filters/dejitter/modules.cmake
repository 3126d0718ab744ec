headrace_add_filter_module(kDejitterModule ../common/lines/ring.h ../common/lines/gpu_words.cl
  kernels/parameters.h kernels/gpu_sums.cl kernels/match.cl kernels/rows.cl kernels/gpu_shift.cl)
