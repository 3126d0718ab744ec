add_executable(headrace_limits limits.cc)
target_link_libraries(headrace_limits PRIVATE headrace_io)
add_executable(headrace_packets packets.cc)
target_link_libraries(headrace_packets PRIVATE headrace::headrace)
