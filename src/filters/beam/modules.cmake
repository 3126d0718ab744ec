headrace_add_filter_module(kBeamModule ../../backend/float_lanes.cl kernels/lanes.cl
  kernels/parameters.h kernels/numbers.cl kernels/forms.cl kernels/delay.cl kernels/fourier.cl
  kernels/matrices.cl kernels/maps.cl kernels/clean.cl
  kernels/following_parameters.h kernels/bearings.cl kernels/separation.cl)
headrace_add_filter_module(kBeamSolverModule ../../backend/float_lanes.cl
  ../../backend/group_words.cl kernels/lanes.cl kernels/parameters.h kernels/solver_parameters.h
  kernels/numbers.cl kernels/forms.cl kernels/teams.cl kernels/damas.cl kernels/eigen.cl)
