headrace_add_filter_module(kDeinterlaceModule geometry.h kernels.cl)
headrace_add_filter_module(kContentModule ../../backend/shared_integers.cl
  content/kernels/gpu_words.cl content/kernels/parameters.h content/kernels/places.cl
  content/kernels/rows.cl content/kernels/votes.cl)
headrace_add_filter_module(kMotionCompensationModule ../../backend/short_lanes.cl mc/gpu_words.cl
  mc/parameters.h mc/sheets.cl mc/intake.cl mc/gpu_windows.cl mc/search.cl mc/align.cl
  mc/evidence.cl mc/gpu_network.cl mc/fuse.cl)
