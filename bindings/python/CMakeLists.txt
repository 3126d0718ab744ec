# The wheel: the module, the shared library beside it, and the command among the scripts.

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
install(PROGRAMS $<TARGET_FILE:headrace::command> DESTINATION "${SKBUILD_SCRIPTS_DIR}"
  COMPONENT python)
