headrace_add_filter_module(kReduceModule
  ../arrays/samples.cl parameters.h moments.cl gpu_kernels.cl)
