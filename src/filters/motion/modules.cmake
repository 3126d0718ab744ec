headrace_add_filter_module(kMotionModule ../../backend/short_lanes.cl
  ../../backend/shared_integers.cl kernels/lanes.cl kernels/parameters.h kernels/planes.cl
  kernels/intake.cl kernels/model.cl kernels/scene.cl kernels/shapes.cl kernels/components.cl
  kernels/ghosts.cl)
