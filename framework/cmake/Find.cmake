# Finds a library of the system as the imported target steadfast::dep_NAME. CivetWeb's own
# CMake package fails without its server binary, so all are found alike, by header and library.

# steadfast_find(NAME HEADER PACKAGE [OPTIONAL]) sets SF_HAVE_<NAME>.
function(steadfast_find name header package)
  find_path(SF_${name}_INCLUDE ${header} PATH_SUFFIXES postgresql)
  if(SF_STATIC)
    find_library(SF_${name}_LIBRARY NAMES lib${name}.a lib${name}_a.a lib${name}_s.a)
  else()
    find_library(SF_${name}_LIBRARY ${name})
  endif()
  mark_as_advanced(SF_${name}_INCLUDE SF_${name}_LIBRARY)
  if(NOT SF_${name}_INCLUDE OR NOT SF_${name}_LIBRARY)
    if(NOT "OPTIONAL" IN_LIST ARGN)
      message(FATAL_ERROR "Steadfast needs lib${name}. On Debian, install ${package}.")
    endif()
    set(SF_HAVE_${name} OFF PARENT_SCOPE)
    return()
  endif()
  set(SF_HAVE_${name} ON PARENT_SCOPE)
  if(NOT TARGET steadfast::dep_${name})
    add_library(steadfast::dep_${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(steadfast::dep_${name} PROPERTIES
                          IMPORTED_LOCATION ${SF_${name}_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${SF_${name}_INCLUDE}
                          SF_HEADER ${header} SF_PACKAGE ${package})
  endif()
endfunction()
