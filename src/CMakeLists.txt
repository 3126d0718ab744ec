# One library a layer, so that an import against the order of the layers does not link.

# With a sanitizer, these are still optimised, or they would take most of the tests' time.
function(headrace_mark_hot)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS -O1)
endfunction()

# A library of all the sources under a folder.
function(headrace_add_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cc)
  add_library(headrace_${name} STATIC ${sources})
  # Highway has these include themselves, once for each instruction set.
  list(FILTER sources INCLUDE REGEX "(cpu_kernels|picture_scaler)\\.cc$")
  set_source_files_properties(${sources} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  if(HEADRACE_SANITIZE)
    headrace_mark_hot(${sources})
  endif()
endfunction()

headrace_add_layer(base)
target_include_directories(headrace_base PUBLIC .)
target_link_libraries(headrace_base PUBLIC fmt::fmt Threads::Threads)

add_library(headrace_backend STATIC
  backend/device.cc
  backend/kernel_cache.cc
  backend/registry.cc
  backend/cpu/cpu_device.cc
  backend/cpu/native_module.cc
  backend/opencl/opencl_device.cc)
headrace_add_gpu_module(headrace_backend kEmptyModule backend/empty.cl)
target_link_libraries(headrace_backend
  PUBLIC headrace_base PkgConfig::Highway
  PRIVATE TBB::tbb ${CMAKE_DL_LIBS})
target_include_directories(headrace_backend SYSTEM PRIVATE "${OPENCL_INCLUDE_DIR}")
# The back ends use the same names for their private parts.
set_source_files_properties(backend/cuda/cuda_device.cc backend/opencl/opencl_device.cc
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The kernels need at least two lanes, so the fallback is Highway's emulated vector, not its scalar.
# Processors from before SSE4 get that too, which saves a fifth of the kernels' time to compile.
target_compile_definitions(headrace_backend PUBLIC HWY_BROKEN_EMU128=0 HWY_DISABLED_TARGETS=HWY_SSSE3)
if(HEADRACE_HAS_NVCC)
  target_sources(headrace_backend PRIVATE backend/cuda/cuda_device.cc backend/cuda/nvrtc.cc)
  target_include_directories(headrace_backend SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
else()
  target_sources(headrace_backend PRIVATE backend/cuda/cuda_absent.cc)
endif()

headrace_add_layer(engine)
headrace_add_gpu_module(headrace_engine kSurfaceModule
  engine/copying/surface_layout.h engine/copying/surface_importer.cl)
headrace_add_gpu_module(headrace_engine kFrameCopierModule
  engine/copying/plane_copy.h engine/copying/frame_copier.cl)
headrace_add_gpu_module(headrace_engine kScalerModule engine/scaling/scaling.h engine/scaling/picture_scaler.cl)
target_link_libraries(headrace_engine PUBLIC headrace_backend PRIVATE PkgConfig::FreeType)
set_source_files_properties(engine/drawing/lettering.cc PROPERTIES
  COMPILE_DEFINITIONS HEADRACE_FONT="${HEADRACE_FONT}" OBJECT_DEPENDS "${HEADRACE_FONT}")

headrace_add_layer(filters)
target_link_libraries(headrace_filters
  PUBLIC headrace_engine
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::Tables)
# A filter's modules.cmake names its GPU modules. Their files are in its folder, or in ../../backend.
function(headrace_add_filter_module symbol)
  list(TRANSFORM ARGN PREPEND "filters/${filter}/" REGEX "\\.")
  headrace_add_gpu_module(headrace_filters ${symbol} ${ARGN})
endfunction()
file(GLOB module_lists CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/filters"
  filters/*/modules.cmake)
foreach(module_list ${module_lists})
  cmake_path(GET module_list PARENT_PATH filter)
  include(filters/${module_list})
endforeach()

if(HEADRACE_SANITIZE)
  headrace_mark_hot(filters/deinterlace/content/reader.cc filters/deinterlace/content/trellis.cc)
endif()

if(NOT HEADRACE_COMMAND)
  return()
endif()

headrace_add_layer(io)
target_link_libraries(headrace_io
  PUBLIC headrace_engine PkgConfig::Libav
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::FrameFiles PkgConfig::SoundFiles PkgConfig::Tables
    TBB::tbb headrace_dvdread ${CMAKE_DL_LIBS})
# libasound is loaded at run time.
target_include_directories(headrace_io SYSTEM PRIVATE ${Alsa_INCLUDEDIR})

headrace_add_layer(bench)
target_link_libraries(headrace_bench PUBLIC headrace_filters PRIVATE nlohmann_json::nlohmann_json)
headrace_add_gpu_module(headrace_bench kProbeModule bench/probes.cl)

# Nothing from here on is run for each sample.
headrace_add_layer(screen)
# SDL and OpenGL are loaded at run time.
target_link_libraries(headrace_screen PUBLIC headrace_io PRIVATE ${CMAKE_DL_LIBS})
target_include_directories(headrace_screen SYSTEM PRIVATE ${Sdl_INCLUDE_DIRS})
target_compile_options(headrace_screen PRIVATE -O1)
headrace_add_gpu_module(headrace_screen kChromaPairsModule screen/chroma_pairs.h screen/chroma_pairs.cl)
set_source_files_properties(screen/packer.cc PROPERTIES COMPILE_OPTIONS -O3)

headrace_add_layer(graph)
target_link_libraries(headrace_graph
  PUBLIC headrace_filters headrace_io headrace_screen
  PRIVATE nlohmann_json::nlohmann_json)
target_compile_definitions(headrace_graph PUBLIC HEADRACE_VERSION="${PROJECT_VERSION}")
target_compile_options(headrace_graph PRIVATE -O1)

headrace_add_layer(view)
target_link_libraries(headrace_view PUBLIC headrace_graph PRIVATE headrace_http nlohmann_json::nlohmann_json)
target_compile_options(headrace_view PRIVATE -O1)
file(GLOB page_files CONFIGURE_DEPENDS view/page/*)
headrace_add_page_files(headrace_view ${page_files} ${HEADRACE_THREE_FILES})

file(GLOB sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(headrace ${sources})
add_executable(headrace::command ALIAS headrace)
target_link_libraries(headrace PRIVATE headrace_bench headrace_view CLI11::CLI11)
# CLI11 is slow to compile, so that is done once.
set_target_properties(headrace PROPERTIES EXPORT_NAME command UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(headrace PRIVATE -O1)

file(GLOB sources CONFIGURE_DEPENDS api/*.cc)
add_library(headrace_library SHARED ${sources})
add_library(headrace::headrace ALIAS headrace_library)
headrace_add_gpu_module(headrace_library kOwnKernelModule TEXT_ONLY api/own_kernel.cl)
target_include_directories(headrace_library PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(headrace_library INTERFACE cxx_std_20)
target_compile_definitions(headrace_library PRIVATE HEADRACE_IMPLEMENTATION)
target_compile_options(headrace_library PRIVATE -O1)
target_link_libraries(headrace_library PRIVATE headrace_graph)
# It has a SIGBUS handler and threads of its own, so it must never be unloaded.
target_link_options(headrace_library PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map" LINKER:-z,nodelete)
set_target_properties(headrace_library PROPERTIES
  OUTPUT_NAME headrace EXPORT_NAME headrace VERSION 1.${PROJECT_VERSION_MINOR} SOVERSION 1
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")

if(VAPOURSYNTH_INCLUDE_DIR)
  file(GLOB sources CONFIGURE_DEPENDS plugins/vapoursynth/*.cc)
  add_library(headrace_vapoursynth MODULE ${sources})
  target_include_directories(headrace_vapoursynth SYSTEM PRIVATE "${VAPOURSYNTH_INCLUDE_DIR}")
  target_compile_options(headrace_vapoursynth PRIVATE -O1)
  target_compile_definitions(headrace_vapoursynth PRIVATE
    HEADRACE_MAJOR=${PROJECT_VERSION_MAJOR} HEADRACE_MINOR=${PROJECT_VERSION_MINOR})
  target_link_libraries(headrace_vapoursynth PRIVATE headrace_graph)
  set(exports "${CMAKE_CURRENT_SOURCE_DIR}/plugins/vapoursynth/exports.map")
  target_link_options(headrace_vapoursynth PRIVATE
    "LINKER:--version-script=${exports}" LINKER:-z,nodelete LINKER:--no-undefined)
  set_target_properties(headrace_vapoursynth PROPERTIES
    OUTPUT_NAME headrace-vapoursynth PREFIX "" EXPORT_NAME vapoursynth
    LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib" LINK_DEPENDS "${exports}")
  add_library(headrace::vapoursynth ALIAS headrace_vapoursynth)
endif()

# These are long to optimise with a sanitizer's checks, and have no hot loops.
if(HEADRACE_SANITIZE)
  foreach(target headrace_library headrace headrace_bench headrace_filters headrace_io headrace_view
      headrace_graph headrace_screen headrace_base)
    target_compile_options(${target} PRIVATE -O0)
  endforeach()
  # The tests start it thousands of times, and the checks' data is slow to relocate.
  target_link_options(headrace PRIVATE -no-pie)
endif()
