headrace_add_filter_module(kColourPlanesModule colour_plane.h colour_planes.cl)
# It has the words of the dialect as macros.
set_source_files_properties(filters/arrays/colour_planes.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
