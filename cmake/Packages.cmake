# What `cmake --install` puts in place, and the .deb that `cpack` makes of it.

include(CMakePackageConfigHelpers)

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/headrace")
install(TARGETS headrace headrace_library EXPORT headrace)
add_custom_target(installables)
add_dependencies(installables headrace headrace_library)
if(TARGET headrace_vapoursynth)
  add_dependencies(installables headrace_vapoursynth)
  install(TARGETS headrace_vapoursynth EXPORT headrace DESTINATION "${CMAKE_INSTALL_LIBDIR}/vapoursynth")
endif()
install(DIRECTORY include/headrace TYPE INCLUDE)
install(EXPORT headrace NAMESPACE headrace:: FILE headrace-config.cmake DESTINATION "${config_folder}")
# Each release keeps what the earlier ones offered.
write_basic_package_version_file(headrace-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES "${PROJECT_BINARY_DIR}/headrace-config-version.cmake" DESTINATION "${config_folder}")

file(RELATIVE_PATH way_to_prefix "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" "/")
configure_file(cmake/headrace.pc.in headrace.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/headrace.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

install(DIRECTORY bindings/d bindings/java DESTINATION "${CMAKE_INSTALL_DATADIR}/headrace")
# The command prints these itself.
function(headrace_install_printout folder name)
  set(path "${PROJECT_BINARY_DIR}/printouts/${name}")
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/printouts")
  install(CODE "execute_process(COMMAND \"$<TARGET_FILE:headrace>\" ${ARGN}
    OUTPUT_FILE \"${path}\" COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES "${path}" DESTINATION "${CMAKE_INSTALL_DATADIR}/${folder}")
endfunction()
headrace_install_printout(man/man1 headrace.1 "man-page")
headrace_install_printout(bash-completion/completions headrace "completion bash")
headrace_install_printout(zsh/vendor-completions _headrace "completion zsh")
headrace_install_printout(fish/vendor_completions.d headrace.fish "completion fish")

install(DIRECTORY docs TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Headrace project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Streams of frames through kernels on CUDA, OpenCL or the CPU")
set(CPACK_PACKAGE_DESCRIPTION "The command and the library. They deinterlace video, remap detector
frames, steer microphone arrays, find motion and simulate smoke.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION video)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
# Users' kernels are compiled at run time, and OpenCL, SDL, OpenGL and ALSA are loaded then.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
  "gcc, libc6-dev, ocl-icd-libopencl1, libsdl2-2.0-0, libgl1, libasound2t64 | libasound2")
include(CPack)
