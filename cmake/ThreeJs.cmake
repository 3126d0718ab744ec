# Sets HEADRACE_THREE_FILES to the files of three.js that the live page holds.

# It is a module or a plain script, from a system's package or from npm. find_file would try every
# prefix for one name before the next name, so it gets one prefix at a time.
cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST three_prefixes)
foreach(three_prefix ${CMAKE_PREFIX_PATH} ${three_prefixes} ${CMAKE_SYSTEM_PREFIX_PATH})
  find_file(HEADRACE_THREE_JS NAMES three.module.min.js three.min.js three.module.js
    PATHS "${three_prefix}" NO_DEFAULT_PATH
    PATH_SUFFIXES share/javascript/three share/nodejs/three/build lib/node_modules/three/build
      node_modules/three/build
    DOC "three.js, as its module or its script; OFF leaves the 3-D view out")
endforeach()

# The page asks for it by one name, and gets an empty file if there is none.
set(three_copies "${PROJECT_BINARY_DIR}/three")
set(HEADRACE_THREE_FILES "${three_copies}/three.library.js")
if(NOT HEADRACE_THREE_JS)
  message(NOTICE "The live page will have no 3-D view; install three.js, or set HEADRACE_THREE_JS")
  file(CONFIGURE OUTPUT "${HEADRACE_THREE_FILES}" CONTENT "")
  return()
endif()
if(NOT EXISTS "${HEADRACE_THREE_JS}" OR IS_DIRECTORY "${HEADRACE_THREE_JS}")
  message(FATAL_ERROR "HEADRACE_THREE_JS is ${HEADRACE_THREE_JS}, which is not a file")
endif()
configure_file("${HEADRACE_THREE_JS}" "${HEADRACE_THREE_FILES}" COPYONLY)

# Later releases import half of themselves from a second file.
get_filename_component(three_folder "${HEADRACE_THREE_JS}" DIRECTORY)
file(READ "${HEADRACE_THREE_JS}" three_text)
if(three_text MATCHES "[\"']\\./(three\\.core[.a-z]*\\.js)[\"']")
  configure_file("${three_folder}/${CMAKE_MATCH_1}" "${three_copies}/${CMAKE_MATCH_1}" COPYONLY)
  list(APPEND HEADRACE_THREE_FILES "${three_copies}/${CMAKE_MATCH_1}")
endif()

# Its licence asks that the notice go with it.
foreach(notice LICENSE ../LICENSE ../../doc/libjs-three/copyright)
  if(EXISTS "${three_folder}/${notice}")
    configure_file("${three_folder}/${notice}" "${three_copies}/copyright" COPYONLY)
    list(APPEND HEADRACE_THREE_FILES "${three_copies}/copyright")
    break()
  endif()
endforeach()
