headrace_add_filter_module(kDeinterlaceModule geometry.h kernels.cl)
headrace_add_filter_module(kContentModule ../../backend/shared_integers.cl
  content/kernels/gpu_words.cl content/kernels/parameters.h content/kernels/places.cl
  content/kernels/rows.cl content/kernels/votes.cl)
headrace_add_filter_module(kMotionCompensationModule ../../backend/short_lanes.cl mc/gpu_words.cl
  mc/parameters.h mc/planes.cl mc/pyramid.cl mc/gpu_windows.cl mc/search.cl mc/align.cl
  mc/features.cl mc/gpu_network.cl mc/fuse.cl)
