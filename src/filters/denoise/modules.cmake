set(shared ../common/compensation)
headrace_add_filter_module(kDenoiseModule ../../backend/short_lanes.cl
  ../../backend/shared_integers.cl ${shared}/gpu_words.cl ${shared}/parameters.h
  kernels/parameters.h kernels/gpu_words.cl ${shared}/planes.cl ${shared}/pyramid.cl
  ${shared}/gpu_windows.cl ${shared}/search.cl kernels/places.cl kernels/search.cl
  kernels/align.cl kernels/survey.cl kernels/layers.cl kernels/merge.cl)
