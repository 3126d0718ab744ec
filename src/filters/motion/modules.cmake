headrace_add_filter_module(kMotionModule ../../backend/short_lanes.cl ../../backend/group_words.cl
  ../../backend/shared_integers.cl kernels/parameters.h kernels/shake.h kernels/gpu_words.cl
  kernels/planes.cl kernels/model.cl kernels/scene.cl kernels/shapes.cl kernels/components.cl
  kernels/ghosts.cl kernels/patches.cl kernels/warp.cl kernels/hints.cl kernels/gpu_intake.cl
  kernels/gpu_tiles.cl kernels/gpu_patches.cl)
