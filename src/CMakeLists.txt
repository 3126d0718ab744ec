# One library a layer, so that an import against the order of the layers does not link.

add_library(headrace_base STATIC base/notices.cc)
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

add_library(headrace_engine STATIC
  engine/chain.cc
  engine/compute.cc
  engine/counted_excerpt.cc
  engine/device_timer.cc
  engine/excerpt.cc
  engine/feed.cc
  engine/format.cc
  engine/frame_copier.cc
  engine/history.cc
  engine/measuring_line.cc
  engine/opening.cc
  engine/picture_scaler.cc
  engine/picture_scaler_cpu.cc
  engine/pipeline.cc
  engine/result_queue.cc
  engine/slot_pool.cc
  engine/statistics.cc
  engine/surface_importer.cc
  engine/time_range.cc)
headrace_add_gpu_module(headrace_engine kSurfaceModule
  engine/surface_layout.h engine/surface_importer.cl)
headrace_add_gpu_module(headrace_engine kFrameCopierModule
  engine/plane_copy.h engine/frame_copier.cl)
headrace_add_gpu_module(headrace_engine kScalerModule engine/scaling.h engine/picture_scaler.cl)
set_source_files_properties(engine/picture_scaler_cpu.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(headrace_engine PUBLIC headrace_backend)

add_library(headrace_ops STATIC
  ops/apply/calls.cc
  ops/apply/declarations.cc
  ops/apply/expressions.cc
  ops/apply/program.cc
  ops/apply/reads.cc
  ops/apply/statements.cc
  ops/apply/tokens.cc
  ops/apply/user_kernel.cc
  ops/apply/value.cc
  ops/beam/acoustics.cc
  ops/beam/cross_spectra.cc
  ops/beam/dead_microphones.cc
  ops/beam/delay_sum.cc
  ops/beam/directions.cc
  ops/beam/fourier.cc
  ops/beam/grid.cc
  ops/beam/kernels/cpu_kernels.cc
  ops/beam/mvdr_beams.cc
  ops/beam/search.cc
  ops/beam/spectral_map.cc
  ops/beam/time_map.cc
  ops/beam/tone_search.cc
  ops/beam/tones.cc
  ops/beam/windowed_map.cc
  ops/deinterlace/content/analysis.cc
  ops/deinterlace/content/costs.cc
  ops/deinterlace/content/decider.cc
  ops/deinterlace/content/findings.cc
  ops/deinterlace/content/kernels/cpu_kernels.cc
  ops/deinterlace/content/kernels/kernels.cc
  ops/deinterlace/content/rivals.cc
  ops/deinterlace/content/schedule.cc
  ops/deinterlace/content/surveyor.cc
  ops/deinterlace/content/text.cc
  ops/deinterlace/cpu_kernels.cc
  ops/deinterlace/deinterlacer.cc
  ops/deinterlace/field_interpolator.cc
  ops/deinterlace/kernels.cc
  ops/deinterlace/mc/compensator.cc
  ops/deinterlace/mc/cpu_kernels.cc
  ops/deinterlace/mc/network.cc
  ops/deinterlace/mc/refiner.cc
  ops/motion/detector.cc
  ops/motion/events.cc
  ops/motion/kernels/cpu_kernels.cc
  ops/motion/regions.cc
  ops/motion/report.cc
  ops/motion/tracker.cc
  ops/remap/axis.cc
  ops/remap/cpu_kernels.cc
  ops/remap/remap.cc
  ops/remap/resampler.cc
  ops/remap/sparse_product.cc
  ops/remap/spline_filter.cc
  ops/remap/stage.cc
  ops/smoke/fluid.cc
  ops/smoke/kernels/cpu_kernels.cc
  ops/smoke/mesh.cc
  ops/smoke/multigrid.cc
  ops/smoke/projector.cc
  ops/smoke/renderer.cc
  ops/smoke/scenes.cc
  ops/smoke/simulation.cc)
target_link_libraries(headrace_ops PUBLIC headrace_engine)
# Highway has these include themselves, once for each instruction set.
set(cpu_kernels
  ops/beam/kernels/cpu_kernels.cc ops/deinterlace/cpu_kernels.cc
  ops/deinterlace/content/kernels/cpu_kernels.cc ops/deinterlace/mc/cpu_kernels.cc
  ops/motion/kernels/cpu_kernels.cc ops/remap/cpu_kernels.cc ops/smoke/kernels/cpu_kernels.cc)
set_source_files_properties(${cpu_kernels} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# The rest is long to optimise with a sanitizer's checks, and has no hot loops.
if(HEADRACE_SANITIZE)
  target_compile_options(headrace_ops PRIVATE -O0)
  set_source_files_properties(${cpu_kernels} PROPERTIES COMPILE_OPTIONS -O1)
endif()
headrace_add_gpu_module(headrace_ops kDeinterlaceModule
  ops/deinterlace/geometry.h ops/deinterlace/kernels.cl)
set(content_kernels gpu_words.cl parameters.h places.cl rows.cl votes.cl)
list(TRANSFORM content_kernels PREPEND ops/deinterlace/content/kernels/)
headrace_add_gpu_module(headrace_ops kContentModule backend/shared_integers.cl ${content_kernels})
set(mc_kernels gpu_words.cl parameters.h sheets.cl intake.cl gpu_windows.cl search.cl align.cl
  evidence.cl gpu_network.cl fuse.cl)
list(TRANSFORM mc_kernels PREPEND ops/deinterlace/mc/)
headrace_add_gpu_module(headrace_ops kMotionCompensationModule backend/short_lanes.cl ${mc_kernels})
foreach(bits 32 64)
  headrace_add_gpu_module(headrace_ops kRemapFloat${bits}Module
    ops/remap/float${bits}.cl ops/remap/parameters.h ops/remap/kernels.cl)
endforeach()
set(beam_kernels lanes.cl parameters.h numbers.cl delay.cl fourier.cl matrices.cl maps.cl clean.cl)
list(TRANSFORM beam_kernels PREPEND ops/beam/kernels/)
headrace_add_gpu_module(headrace_ops kBeamModule backend/float_lanes.cl ${beam_kernels})
set(motion_kernels
  lanes.cl parameters.h planes.cl intake.cl model.cl scene.cl shapes.cl components.cl ghosts.cl)
list(TRANSFORM motion_kernels PREPEND ops/motion/kernels/)
headrace_add_gpu_module(headrace_ops kMotionModule
  backend/short_lanes.cl backend/shared_integers.cl ${motion_kernels})
set(smoke_kernels gpu_words.cl parameters.h grid.cl scenery.cl advection.cl forces.cl multigrid.cl
  projection.cl shading.cl flat_picture.cl deep_picture.cl)
list(TRANSFORM smoke_kernels PREPEND ops/smoke/kernels/)
headrace_add_gpu_module(headrace_ops kSmokeModule backend/float_lanes.cl ${smoke_kernels})
headrace_add_gpu_module(headrace_ops kApplyRuntimeModule TEXT_ONLY ops/apply/runtime.cl)

if(NOT HEADRACE_COMMAND)
  return()
endif()

add_library(headrace_io STATIC
  io/byte_input.cc
  io/disk_space.cc
  io/file_attributes.cc
  io/json_input.cc
  io/mapped_file.cc
  io/names.cc
  io/output_file.cc
  io/pacer.cc
  io/picture_fitter.cc
  io/region_input.cc
  io/run_report.cc
  io/scene_input.cc
  io/second_reading.cc
  io/video_input.cc
  io/video_output.cc
  io/any_file.cc
  io/audio/acoular_recording.cc
  io/audio/audio_input.cc
  io/audio/audio_output.cc
  io/audio/channel_watch.cc
  io/audio/decoded_recording.cc
  io/audio/geometry_table.cc
  io/audio/length_units.cc
  io/audio/microphones.cc
  io/audio/number_table.cc
  io/audio/pcm_recording.cc
  io/audio/recording.cc
  io/audio/table_checks.cc
  io/audio/test_signals.cc
  io/audio/wave_header.cc
  io/frames/arrangement.cc
  io/frames/channel_joiner.cc
  io/frames/display.cc
  io/frames/file_names.cc
  io/frames/frame_input.cc
  io/frames/frame_output.cc
  io/frames/hdf5_sink.cc
  io/frames/hdf5_source.cc
  io/frames/npy.cc
  io/frames/npy_source.cc
  io/frames/raw_source.cc
  io/frames/series_names.cc
  io/frames/sparse_file.cc
  io/frames/table_input.cc
  io/frames/tiff_description.cc
  io/frames/tiff_sink.cc
  io/frames/tiff_source.cc
  io/frames/unpacking.cc
  io/hdf5/added_dataset.cc
  io/hdf5/dataset.cc
  io/hdf5/filters.cc
  io/hdf5/input_file.cc
  io/hdf5/library.cc
  io/hdf5/links.cc
  io/hdf5/virtual_parts.cc
  io/media/avi_times.cc
  io/media/clip_writer.cc
  io/media/colour.cc
  io/media/container.cc
  io/media/container_crop.cc
  io/media/decoding/bitstream.cc
  io/media/decoding/block_pool.cc
  io/media/decoding/damage_trail.cc
  io/media/decoding/decoding.cc
  io/media/decoding/gpu_decoder.cc
  io/media/decoding/packet_log.cc
  io/media/decoding/picture_memory.cc
  io/media/decoding/piece.cc
  io/media/decoding/seams.cc
  io/media/decoding/splitter.cc
  io/media/decoding/video_decoder.cc
  io/media/demuxer.cc
  io/media/dv_date.cc
  io/media/encoder_pool.cc
  io/media/frame_reader.cc
  io/media/libav.cc
  io/media/link_guard.cc
  io/media/media_source.cc
  io/media/media_writer.cc
  io/media/metadata.cc
  io/media/multiplex.cc
  io/media/muxer.cc
  io/media/output_pixels.cc
  io/media/packet_spool.cc
  io/media/pixels.cc
  io/media/png.cc
  io/media/scaler.cc
  io/media/stream_clocks.cc
  io/media/timeline.cc
  io/media/tracks/audio_converter.cc
  io/media/tracks/audio_header.cc
  io/media/tracks/audio_parser.cc
  io/media/tracks/audio_watch.cc
  io/media/tracks/copy_trial.cc
  io/media/tracks/subtitle_converter.cc
  io/media/tracks/track.cc
  io/media/tracks/track_catalog.cc
  io/media/tracks/track_choice.cc
  io/media/tracks/track_queue.cc
  io/media/tracks/track_reader.cc
  io/media/video_codec.cc
  io/media/video_encoder.cc
  io/pictures/canvas.cc
  io/pictures/lettering.cc
  io/pictures/level_plot.cc
  io/pictures/marker.cc
  io/y4m/header.cc
  io/y4m/source.cc
  io/y4m/writer.cc)
target_link_libraries(headrace_io
  PUBLIC headrace_engine PkgConfig::Libav
  PRIVATE nlohmann_json::nlohmann_json PkgConfig::FrameFiles PkgConfig::SoundFiles)

add_library(headrace_bench STATIC
  bench/ceilings.cc
  bench/contest.cc
  bench/jobs.cc
  bench/page.cc
  bench/tables.cc
  bench/trial.cc
  bench/verdict.cc)
target_link_libraries(headrace_bench PUBLIC headrace_ops PRIVATE nlohmann_json::nlohmann_json)
headrace_add_gpu_module(headrace_bench kProbeModule bench/probes.cl)

add_library(headrace_view STATIC
  view/beam_panel.cc
  view/journal.cc
  view/motion_panel.cc
  view/picture_panels.cc
  view/playback.cc
  view/previewer.cc
  view/session.cc
  view/smoke_panel.cc
  view/sound_catcher.cc
  view/sound_monitors.cc)
target_link_libraries(headrace_view PUBLIC headrace_ops headrace_io nlohmann_json::nlohmann_json)
target_compile_options(headrace_view PRIVATE -O1)

# Only the command links this, so the library has no web server in it.
add_library(headrace_server STATIC view/bounded_http.cc view/server.cc)
target_link_libraries(headrace_server PRIVATE headrace_view headrace_http)
target_compile_options(headrace_server PRIVATE -O1)
file(GLOB page_files CONFIGURE_DEPENDS view/page/*)
headrace_add_page_files(headrace_server ${page_files} ${HEADRACE_THREE_FILES})

add_library(headrace_jobs STATIC
  jobs/content_survey.cc
  jobs/job.cc
  jobs/motion_listing.cc
  jobs/motion_outputs.cc
  jobs/motion_reader.cc
  jobs/motion_run.cc)
target_link_libraries(headrace_jobs PUBLIC headrace_view)
target_compile_options(headrace_jobs PRIVATE -O1)

add_library(headrace_cli STATIC
  cli/apply.cc
  cli/array_job.cc
  cli/beam.cc
  cli/beam_locate.cc
  cli/beam_map.cc
  cli/beam_simulate.cc
  cli/beam_steer.cc
  cli/bench.cc
  cli/command_line.cc
  cli/console.cc
  cli/deinterlace.cc
  cli/devices.cc
  cli/help_layout.cc
  cli/inspect.cc
  cli/job_options.cc
  cli/motion.cc
  cli/progress.cc
  cli/range_options.cc
  cli/remap.cc
  cli/requests.cc
  cli/shell_support.cc
  cli/signals.cc
  cli/smoke.cc
  cli/sound_job.cc
  cli/sound_options.cc
  cli/view_options.cc
  cli/window_options.cc)
target_link_libraries(headrace_cli
  PUBLIC headrace_bench headrace_jobs
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(headrace_cli PUBLIC HEADRACE_VERSION="${PROJECT_VERSION}")
# CLI11 is slow to compile, so that is done once. Nothing here is run for each sample.
set_target_properties(headrace_cli PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(headrace_cli PRIVATE -O1)

add_executable(headrace cli/main.cc)
add_executable(headrace::command ALIAS headrace)
target_link_libraries(headrace PRIVATE headrace_cli headrace_server)
set_target_properties(headrace PROPERTIES EXPORT_NAME command)

add_library(headrace_library SHARED
  api/c_functions.cc
  api/ends.cc
  api/frames.cc
  api/job.cc
  api/own_kernel.cc
  api/own_operator.cc
  api/run.cc
  api/steps.cc
  api/stream.cc)
add_library(headrace::headrace ALIAS headrace_library)
headrace_add_gpu_module(headrace_library kOwnKernelModule TEXT_ONLY api/own_kernel.cl)
target_include_directories(headrace_library PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_features(headrace_library INTERFACE cxx_std_20)
target_compile_definitions(headrace_library PRIVATE HEADRACE_IMPLEMENTATION)
target_compile_options(headrace_library PRIVATE -O1)
target_link_libraries(headrace_library PRIVATE headrace_cli)
# It has a SIGBUS handler and threads of its own, so it must never be unloaded.
target_link_options(headrace_library PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map" LINKER:-z,nodelete)
set_target_properties(headrace_library PROPERTIES
  OUTPUT_NAME headrace EXPORT_NAME headrace VERSION 1.${PROJECT_VERSION_MINOR} SOVERSION 1
  VISIBILITY_INLINES_HIDDEN ON
  LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib"
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map")

# These are long to optimise with a sanitizer's checks, and have no hot loops.
if(HEADRACE_SANITIZE)
  foreach(target headrace_library headrace_cli headrace_bench headrace_io headrace_view
      headrace_jobs headrace_server)
    target_compile_options(${target} PRIVATE -O0
      $<$<CXX_COMPILER_ID:GNU>:--param=asan-instrumentation-with-call-threshold=0>)
  endforeach()
  # Checks of pointers take a third of the time to compile, and these read no raw bytes.
  foreach(target headrace_library headrace_cli headrace_bench headrace_view headrace_jobs)
    target_compile_options(${target} PRIVATE -fno-sanitize=alignment,pointer-overflow)
  endforeach()
endif()
