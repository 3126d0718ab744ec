headrace_add_filter_module(kDeinterlaceModule geometry.h kernels.cl)
headrace_add_filter_module(kContentModule ../../backend/shared_integers.cl
  ../../backend/group_words.cl
  content/kernels/parameters.h content/kernels/places.cl
  content/kernels/rows.cl content/kernels/signs.cl content/kernels/votes.cl)
set(kernels parameters.h lanczos.cl gpu_words.cl places.cl gpu_rows.cl pyramid.cl gpu_windows.cl
  search.cl tile.cl cell.cl gpu_copies.cl align.cl features.cl taps.cl gpu_network.cl fuse.cl)
list(TRANSFORM kernels PREPEND mc/kernels/)
headrace_add_filter_module(kMotionCompensationModule ../../backend/short_lanes.cl
  ../../backend/group_words.cl ../common/gpu_words.cl ../common/lanczos.cl ${kernels})
