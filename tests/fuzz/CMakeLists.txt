# The `fuzz` preset's only program. It takes the parsers' sources and not their libraries, whose
# kernels are long to compile.
set(parsers
  backend/cpu/cpu_device.cc
  backend/cpu/native_module.cc
  backend/device.cc
  backend/kernel_cache.cc
  engine/format.cc
  io/audio/acoular_recording.cc
  filters/beam/geometry/geometry_table.cc
  filters/beam/geometry/length_units.cc
  filters/beam/geometry/microphones.cc
  filters/beam/geometry/number_table.cc
  io/audio/container_recording.cc
  io/audio/pcm_recording.cc
  io/audio/recording.cc
  io/audio/sound_file.cc
  io/audio/sound_tracks.cc
  io/audio/timed_track.cc
  io/byte_input.cc
  io/chunks/codecs.cc
  io/chunks/cpu_kernels.cc
  io/chunks/plane_reader.cc
  io/chunks/workers.cc
  io/frames/arrangement.cc
  io/frames/cbf_source.cc
  io/frames/dectris_header.cc
  io/frames/edf_header.cc
  io/frames/edf_source.cc
  io/frames/npy.cc
  io/frames/pixel_size.cc
  io/frames/raw_source.cc
  io/frames/sparse_file.cc
  io/frames/tiff_description.cc
  io/frames/unpacking.cc
  io/hdf5/attributes.cc
  io/hdf5/dataset.cc
  io/hdf5/filters.cc
  io/hdf5/input_file.cc
  io/hdf5/library.cc
  io/hdf5/links.cc
  io/hdf5/read_driver.cc
  io/hdf5/virtual_parts.cc
  filters/json_file.cc
  io/mapped_file.cc
  io/media/demuxing/container_crop.cc
  io/media/demuxing/link_guard.cc
  io/media/decoding/picture_memory.cc
  io/media/decoding/bitstream.cc
  io/media/decoding/damage_tracker.cc
  io/media/libav.cc
  io/media/pixels.cc
  io/media/tracks/audio_parser.cc
  io/mrc/source.cc
  base/names.cc
  base/passwords.cc
  filters/smoke/scene.cc
  io/y4m/header.cc
  io/y4m/source.cc
  io/zarr/attributes.cc
  io/zarr/chunk_decoder.cc
  io/zarr/metadata.cc
  io/zarr/source.cc
  io/zarr/store.cc
  filters/apply/calls.cc
  filters/apply/statements.cc
  filters/apply/expressions.cc
  filters/apply/program.cc
  filters/apply/tokens.cc
  filters/apply/value.cc
  filters/common/regions.cc
  filters/motion/regions.cc)
list(TRANSFORM parsers PREPEND "${PROJECT_SOURCE_DIR}/src/")
# Highway has it include itself.
set_source_files_properties("${PROJECT_SOURCE_DIR}/src/io/chunks/cpu_kernels.cc"
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

add_executable(headrace_fuzzer fuzzer.cc seeds.cc targets.cc ${parsers})
headrace_add_gpu_module(headrace_fuzzer kApplyRuntimeModule TEXT_ONLY ../../src/filters/apply/runtime.cl)
target_include_directories(headrace_fuzzer PRIVATE .. "${PROJECT_SOURCE_DIR}/src")
target_link_libraries(headrace_fuzzer PRIVATE
  fmt::fmt nlohmann_json::nlohmann_json PkgConfig::Libav PkgConfig::Highway TBB::tbb ${CMAKE_DL_LIBS}
  PkgConfig::FrameFiles PkgConfig::SoundFiles PkgConfig::Tables)
