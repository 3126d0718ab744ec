cmake_minimum_required(VERSION 3.22)
project(denoise LANGUAGES CXX)

find_package(headrace 0.1 REQUIRED)
add_executable(denoise denoise.cc)
target_link_libraries(denoise PRIVATE headrace::headrace)
