headrace_add_filter_module(kDeinterlaceModule geometry.h kernels.cl)
headrace_add_filter_module(kContentModule ../../backend/shared_integers.cl
  content/kernels/gpu_words.cl content/kernels/parameters.h content/kernels/places.cl
  content/kernels/rows.cl content/kernels/votes.cl)
set(shared ../common/compensation)
headrace_add_filter_module(kMotionCompensationModule ../../backend/short_lanes.cl
  ${shared}/gpu_words.cl ${shared}/parameters.h mc/parameters.h ${shared}/planes.cl
  ${shared}/pyramid.cl ${shared}/gpu_windows.cl ${shared}/search.cl mc/planes.cl mc/pyramid.cl
  mc/search.cl mc/align.cl mc/features.cl mc/gpu_network.cl mc/fuse.cl)
