headrace_add_filter_module(kDejitterModule ../common/lines/ring.h ../common/lines/gpu_words.cl
  kernels/parameters.h kernels/gpu_sums.cl kernels/match.cl kernels/rows.cl kernels/gpu_shift.cl)

# A GPU waits for these loops over rows, which GCC would not vectorise. The results are the same.
set_source_files_properties(filters/dejitter/solver.cc filters/dejitter/frame_lags.cc
  filters/dejitter/evidence.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS
  "-fno-trapping-math;$<$<CXX_COMPILER_ID:GNU>:--param=vect-max-version-for-alias-checks=40>")
