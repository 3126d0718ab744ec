headrace_add_filter_module(kBeamModule ../../backend/float_lanes.cl kernels/lanes.cl
  kernels/parameters.h kernels/numbers.cl kernels/delay.cl kernels/fourier.cl kernels/matrices.cl
  kernels/maps.cl kernels/clean.cl
  kernels/following_parameters.h kernels/bearings.cl kernels/separation.cl)
