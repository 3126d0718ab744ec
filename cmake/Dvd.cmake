# libdvdread, and the codes of languages, since a DVD has those of two letters and files need three.

add_library(headrace_dvdread INTERFACE)
if(NOT HEADRACE_DVD)
  return()
endif()
target_compile_definitions(headrace_dvdread INTERFACE HEADRACE_HAS_DVDREAD)

# Not by pkg-config, whose flags would bring all the system's headers into a build with conda's.
find_path(DVDREAD_INCLUDE_DIR dvdread/dvd_reader.h REQUIRED)
find_library(DVDREAD_LIBRARY dvdread REQUIRED)
target_include_directories(headrace_dvdread SYSTEM INTERFACE "${DVDREAD_INCLUDE_DIR}")
target_link_libraries(headrace_dvdread INTERFACE "${DVDREAD_LIBRARY}")

find_file(HEADRACE_LANGUAGES iso_639-2.json REQUIRED DOC "The list of languages from iso-codes"
  PATH_SUFFIXES share/iso-codes/json)
file(READ "${HEADRACE_LANGUAGES}" languages)
string(REGEX MATCHALL "\"alpha_2\": \"..\"(,[ \n]*\"(alpha_3|bibliographic)\": \"...\")+"
  languages "${languages}")
set(pairs "")
foreach(language IN LISTS languages)
  string(REGEX MATCH "\"[a-z][a-z]\"" short "${language}")
  # Matroska wants the bibliographic code, which comes last where there are two.
  string(REGEX MATCH ".*\"(alpha_3|bibliographic)\": (\"[a-z]+\")" long "${language}")
  string(APPEND pairs "{${short}, ${CMAKE_MATCH_2}},\n")
endforeach()
file(CONFIGURE OUTPUT dvd/language_codes.inc CONTENT "${pairs}")
target_include_directories(headrace_dvdread INTERFACE "${PROJECT_BINARY_DIR}/dvd")
