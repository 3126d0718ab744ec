find_package(GTest REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS backend/*.cc engine/*.cc filters/*.cc reference/*.cc support/*.cc)
list(FILTER sources EXCLUDE REGEX "/(faulty_[a-z]*|sound_card)\\.cc$")
add_executable(headrace_tests ${sources})
set_source_files_properties(support/targets.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
headrace_add_gpu_module(headrace_tests kDigestModule engine/digest.cl)
headrace_add_gpu_module(headrace_tests kByteProductsModule
  ../src/backend/short_lanes.cl ../src/filters/common/gpu_words.cl filters/byte_products.cl)
target_include_directories(headrace_tests PRIVATE .)
target_link_libraries(headrace_tests PRIVATE headrace_filters GTest::gmock GTest::gtest_main)
# Test code is long to optimise and quick to run.
if(HEADRACE_SANITIZE)
  target_compile_options(headrace_tests PRIVATE -O0)
else()
  target_compile_options(headrace_tests PRIVATE -O1)
endif()
if(HEADRACE_COMMAND)
  target_sources(headrace_tests PRIVATE
    fuzz/findings_test.cc fuzz/seeds.cc fuzz/targets.cc
    bench/contest_test.cc io/byte_input_test.cc io/camera_test.cc io/frame_input_test.cc io/media_test.cc
    io/timing_test.cc io/y4m_test.cc screen/playout_test.cc)
  target_link_libraries(headrace_tests PRIVATE headrace_bench headrace_screen PkgConfig::FrameFiles)
endif()

# PoCL's kernel cache is not safe between processes, so each test has its own.
function(headrace_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 test "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${test_COMMAND})
  set(caches "${CMAKE_CURRENT_BINARY_DIR}/caches/${name}")
  set_tests_properties(${name} PROPERTIES TIMEOUT 2000 ENVIRONMENT
    "POCL_CACHE_DIR=${caches}/pocl;HEADRACE_CACHE_DIR=${caches}/kernels;${test_ENVIRONMENT}")
endfunction()

# Sanitizers cannot see into OpenCL drivers, and the thread sanitizer not into oneTBB's threads.
if(HEADRACE_SANITIZE STREQUAL "thread")
  set(scope HEADRACE_TEST_BACKENDS=cpu HEADRACE_TEST_THREADS=1)
  target_compile_definitions(headrace_tests PRIVATE HEADRACE_THREAD_SANITIZED)
elseif(HEADRACE_SANITIZE)
  # PoCL gives the thread that opens it a signal stack, which the sanitizer would take for its own.
  set(scope "HEADRACE_TEST_BACKENDS=cpu" "ASAN_OPTIONS=use_sigaltstack=0:handle_sigill=1"
    "LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/known-leaks.txt")
endif()

headrace_add_test(library COMMAND $<TARGET_FILE:headrace_tests> --gtest_brief=1 ENVIRONMENT ${scope})

# Headrace loads OpenCL at run time, so Oclgrind comes in as the only driver, not by its launcher.
find_library(OCLGRIND_DRIVER oclgrind-rt-icd PATH_SUFFIXES oclgrind)
if(OCLGRIND_DRIVER AND NOT HEADRACE_SANITIZE)
  file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/oclgrind/oclgrind.icd" "${OCLGRIND_DRIVER}\n")
  headrace_add_test(oclgrind
    COMMAND $<TARGET_FILE:headrace_tests> --gtest_brief=1 --gtest_filter=*/opencl*
    ENVIRONMENT "OCL_ICD_VENDORS=${CMAKE_CURRENT_BINARY_DIR}/oclgrind" OCLGRIND_CHECK_API=1
      OCLGRIND_DATA_RACES=1 OCLGRIND_UNIFORM_WRITES=1
      HEADRACE_TEST_BACKENDS=opencl HEADRACE_TEST_SMALL=1)
  # Oclgrind reports faults and carries on.
  set_tests_properties(oclgrind PROPERTIES FAIL_REGULAR_EXPRESSION
    "Invalid (read|write|memory)|[Uu]naligned|data race|Oclgrind - |OCLGRIND FATAL| 0 tests from")
endif()

if(HEADRACE_COMMAND)
  add_executable(headrace_api_tests api/c_test.cc api/operator_test.cc api/stream_test.cc)
  target_include_directories(headrace_api_tests PRIVATE .)
  target_compile_options(headrace_api_tests PRIVATE -O0)
  target_link_libraries(headrace_api_tests PRIVATE headrace::headrace GTest::gmock GTest::gtest_main)
  headrace_add_test(api COMMAND $<TARGET_FILE:headrace_api_tests> --gtest_brief=1 ENVIRONMENT ${scope})

  # The command's tests look for it beside the program.
  add_library(faulty_opencl MODULE support/faulty_opencl.cc)
  target_include_directories(faulty_opencl PRIVATE "${OPENCL_INCLUDE_DIR}")
  set_target_properties(faulty_opencl PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  add_library(sound_card MODULE support/sound_card.cc)
  target_link_libraries(sound_card PRIVATE PkgConfig::Alsa)
  set_target_properties(sound_card PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  if(HEADRACE_HAS_NVCC)
    add_library(faulty_cuda MODULE support/faulty_cuda.cc)
    target_include_directories(faulty_cuda SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
    set_target_properties(faulty_cuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1
      LIBRARY_OUTPUT_DIRECTORY "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/faulty_cuda")
  endif()

  find_program(PYTEST NAMES pytest-3 pytest REQUIRED)
  headrace_add_test(command
    COMMAND "${PYTEST}" -q -rs -n auto --dist loadgroup -p no:cacheprovider
      "${CMAKE_CURRENT_SOURCE_DIR}/cli"
    ENVIRONMENT "HEADRACE=$<TARGET_FILE:headrace>" ${scope})
  headrace_add_test(cameras
    COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/cameras/run" "${PROJECT_BINARY_DIR}"
    ENVIRONMENT "HEADRACE=$<TARGET_FILE:headrace>" "PYTEST=${PYTEST}" ${scope})
  # A camera's pictures come in real time, and a starved job would be late for them.
  set_tests_properties(cameras PROPERTIES RUN_SERIAL ON)
  if(NOT HEADRACE_SANITIZE)
    # It starts from the kernels that PoCL compiled for the library's tests, which takes a minute.
    set_property(TEST command APPEND PROPERTY
      ENVIRONMENT "POCL_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/caches/library/pocl")
    set_tests_properties(command PROPERTIES DEPENDS library)
    headrace_add_test(page
      COMMAND "${PYTEST}" -q -rs -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/view"
      ENVIRONMENT "HEADRACE=$<TARGET_FILE:headrace>")
    headrace_add_test(screen
      COMMAND "${PYTEST}" -q -rs -p no:cacheprovider "${CMAKE_CURRENT_SOURCE_DIR}/screen"
      ENVIRONMENT "HEADRACE=$<TARGET_FILE:headrace>")
    # Their jobs play in real time, and a viewer that other suites starve would miss them.
    set_tests_properties(page screen PROPERTIES RUN_SERIAL ON)
    headrace_add_test(bindings
      COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/bindings/run" "${PROJECT_BINARY_DIR}")
    if(TARGET headrace_vapoursynth)
      headrace_add_test(plugins
        COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/plugins/run" "${PROJECT_BINARY_DIR}")
      set_tests_properties(plugins PROPERTIES SKIP_RETURN_CODE 77)
      set_tests_properties(bindings plugins PROPERTIES RESOURCE_LOCK wheel)
    endif()
  endif()
endif()
