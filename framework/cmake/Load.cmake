# steadfast_load(TARGET NAME HEADERS HEADER... FUNCTIONS FUNCTION...) has TARGET load the library
# steadfast::dep_NAME at its first use. It writes "loaded/NAME.h", which declares the `sf_library`
# named libNAME and makes each FUNCTION a call through its table. So a source includes that header,
# loads the library (sf/library.h), and calls the functions by their own names.
#
# The library stays on the link line, where --as-needed drops it unless the app calls it too. A
# function that is missing from the list, or a source without the header, therefore works but loads
# the library at start-up, which tests/integration/libraries_test.c reports.
cmake_dependent_option(SF_WITH_DLOPEN "Load most libraries at their first use, not at start-up"
                       ON "NOT SF_STATIC" OFF)

function(steadfast_load target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" "HEADERS;FUNCTIONS")
  string(MAKE_C_IDENTIFIER ${target}_lib${name} symbol)
  string(REGEX REPLACE "^steadfast" sf symbol ${symbol})

  # An archive has no soname, and so is called directly.
  set(soname "")
  if(SF_WITH_DLOPEN)
    file(REAL_PATH ${SF_${name}_LIBRARY} file)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    execute_process(COMMAND ${CMAKE_READELF} -d ${file} OUTPUT_VARIABLE dynamic ERROR_QUIET)
    if(dynamic MATCHES "\\(SONAME\\)[^[\n]*\\[([^]\n]+)\\]")
      set(soname ${CMAKE_MATCH_1})
    endif()
  endif()

  # Debian names a package after the soname, but has both of OpenSSL's libraries in one.
  string(REGEX REPLACE "([0-9])\\.so\\." "\\1-" package "${soname}")
  string(REPLACE ".so." "" package "${package}")
  string(REPLACE libcrypto libssl package "${package}")

  foreach(part includes members macros names)
    set(${part} "")
  endforeach()
  foreach(header IN LISTS arg_HEADERS)
    string(APPEND includes "#include <${header}>\n")
  endforeach()
  foreach(function IN LISTS arg_FUNCTIONS)
    string(APPEND members "    __typeof__(${function}) *${function}_;\n")
    string(APPEND macros "#undef ${function}\n#define ${function} (*${symbol}_table.${function}_)\n")
    string(APPEND names "\n        \"${function}\\0\"")
  endforeach()
  string(COMPARE NOTEQUAL "${soname}" "" loads)

  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated/${target})
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/loaded.h.in ${folder}/loaded/${name}.h @ONLY)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/loaded.c.in ${folder}/loaded/lib${name}.c @ONLY)
  target_sources(${target} PRIVATE ${folder}/loaded/lib${name}.c)
  target_include_directories(${target} PRIVATE ${folder})
  target_link_libraries(${target} PRIVATE steadfast::dep_${name})
  target_link_options(${target} INTERFACE LINKER:--as-needed)
endfunction()
