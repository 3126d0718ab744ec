# Makes the target headrace_http of cpp-httplib, which is one header or a compiled library, and comes
# with a file for CMake, one for pkg-config, or neither.

set(oldest_httplib 0.11.4)
add_library(headrace_http INTERFACE)
# Asked for a version, this would refuse every other minor one.
find_package(httplib CONFIG QUIET)
if(httplib_FOUND AND httplib_VERSION VERSION_GREATER_EQUAL oldest_httplib)
  target_link_libraries(headrace_http INTERFACE httplib::httplib)
  return()
endif()

pkg_check_modules(Http IMPORTED_TARGET cpp-httplib>=${oldest_httplib})
if(Http_FOUND)
  target_link_libraries(headrace_http INTERFACE PkgConfig::Http)
  return()
endif()

find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
file(STRINGS "${HTTPLIB_INCLUDE_DIR}/httplib.h" httplib_line REGEX "define CPPHTTPLIB_VERSION ")
string(REGEX MATCH "[0-9.]+" httplib_version "${httplib_line}")
if(NOT httplib_version VERSION_GREATER_EQUAL oldest_httplib)
  message(FATAL_ERROR "${HTTPLIB_INCLUDE_DIR}/httplib.h is older than ${oldest_httplib}")
endif()
target_include_directories(headrace_http SYSTEM INTERFACE "${HTTPLIB_INCLUDE_DIR}")
