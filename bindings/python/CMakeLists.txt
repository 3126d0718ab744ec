# The wheel: the module, the shared library beside it, the command among the scripts, and the plug-in.

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module
  OPTIONAL_COMPONENTS Development.SABIModule)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS native.cc)
target_link_libraries(_native PRIVATE headrace::headrace)
set_target_properties(_native PROPERTIES INSTALL_RPATH "$ORIGIN")

install(TARGETS _native DESTINATION headrace COMPONENT python)
# A wheel holds no links, so the file takes the name that the loader asks for.
install(FILES $<TARGET_FILE:headrace::headrace> DESTINATION headrace
  RENAME $<TARGET_SONAME_FILE_NAME:headrace::headrace> COMPONENT python)
# VapourSynth loads what it finds there. It has no release for an older Python.
if(TARGET headrace::vapoursynth AND Python_VERSION VERSION_GREATER_EQUAL 3.12)
  install(FILES $<TARGET_FILE:headrace::vapoursynth> DESTINATION vapoursynth/plugins COMPONENT python)
endif()
install(PROGRAMS $<TARGET_FILE:headrace::command> DESTINATION "${SKBUILD_SCRIPTS_DIR}"
  COMPONENT python)
