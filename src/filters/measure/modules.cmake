headrace_add_filter_module(kMeasureModule
  ../arrays/samples.cl parameters.h tallies.cl gpu_kernels.cl)
