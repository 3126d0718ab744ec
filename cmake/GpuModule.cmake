# Finds nvcc, and builds files of GPU kernels into a library.

if(HEADRACE_CUDA)
  find_package(CUDAToolkit 11.5 QUIET)
endif()
if(CUDAToolkit_FOUND AND CUDAToolkit_NVCC_EXECUTABLE)
  set(HEADRACE_HAS_NVCC ON)
  message(STATUS "CUDA back end: nvcc ${CUDAToolkit_VERSION}")
else()
  set(HEADRACE_HAS_NVCC OFF)
  message(STATUS "CUDA back end: left out, as there is no nvcc")
endif()
set(HEADRACE_CUDA_ARCH "all-major" CACHE STRING
  "nvcc's -arch: all-major is machine code for each generation, plus PTX for later ones")

# headrace_add_gpu_module(TARGET SYMBOL [TEXT_ONLY] FILE...)
# Joins the dialect's prelude and the files into one text. TARGET gets `const GpuModule SYMBOL`,
# which holds that text for OpenCL and what nvcc makes of it for CUDA. TEXT_ONLY is for
# the start of a text that is completed at run time.
function(headrace_add_gpu_module target symbol)
  cmake_parse_arguments(PARSE_ARGV 2 module TEXT_ONLY "" "")
  list(TRANSFORM module_UNPARSED_ARGUMENTS PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/" OUTPUT_VARIABLE parts)
  list(PREPEND parts "${PROJECT_SOURCE_DIR}/src/backend/dialect.h")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${symbol}")
  if(module_TEXT_ONLY)  # apart from those that scripts/check-oldest-gpu can compile as they stand
    set(stem "${CMAKE_CURRENT_BINARY_DIR}/text_only/${symbol}")
  endif()

  add_custom_command(OUTPUT "${stem}.cl"
    COMMAND "${CMAKE_COMMAND}" -E cat ${parts} > "${stem}.cl"
    DEPENDS ${parts})
  if(HEADRACE_HAS_NVCC AND NOT module_TEXT_ONLY)
    add_custom_command(OUTPUT "${stem}.fatbin"
      COMMAND "${CUDAToolkit_NVCC_EXECUTABLE}" -x cu -fatbin -arch=${HEADRACE_CUDA_ARCH} --threads 0
        -std=c++17 --fmad=false -Werror all-warnings -Wno-deprecated-gpu-targets -diag-suppress 177
        -o "${stem}.fatbin" "${stem}.cl"
      DEPENDS "${stem}.cl")
  else()
    add_custom_command(OUTPUT "${stem}.fatbin" COMMAND "${CMAKE_COMMAND}" -E touch "${stem}.fatbin")
  endif()

  configure_file("${PROJECT_SOURCE_DIR}/cmake/gpu_module.cc.in" "${stem}.cc" @ONLY)
  set_source_files_properties("${stem}.cc" PROPERTIES
    OBJECT_DEPENDS "${stem}.cl;${stem}.fatbin" SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE "${stem}.cc" "${stem}.cl" "${stem}.fatbin")
endfunction()
