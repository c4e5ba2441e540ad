# The two HTTP transports. A build needs at least one. The event transport needs libuv 1.44 or later.
steadfast_option(SF_WITH_CIVETWEB "the CivetWeb transport" civetweb civetweb.h libcivetweb-dev)

# Debian 12 has llhttp only as C sources.
steadfast_find(uv uv.h libuv1-dev OPTIONAL)
steadfast_find(llhttp llhttp.h libllhttp-dev OPTIONAL)
find_path(SF_LLHTTP_SOURCES llhttp.c PATHS /usr/share/llhttp NO_CMAKE_FIND_ROOT_PATH)
mark_as_advanced(SF_LLHTTP_SOURCES)
set(events_possible OFF)
if(SF_HAVE_uv AND (SF_HAVE_llhttp OR SF_LLHTTP_SOURCES))
  set(events_possible ON)
endif()
option(SF_WITH_EVENTS "Build the event transport (needs libuv1-dev and llhttp)" ${events_possible})

if(SF_WITH_EVENTS AND NOT events_possible)
  message(FATAL_ERROR "The event transport needs libuv and llhttp. On Debian, install libuv1-dev, "
                      "and libllhttp-dev or node-llhttp.")
elseif(NOT SF_WITH_EVENTS AND NOT SF_WITH_CIVETWEB)
  message(FATAL_ERROR "Steadfast needs SF_WITH_CIVETWEB or SF_WITH_EVENTS. On Debian, install "
                      "libcivetweb-dev, or libuv1-dev and node-llhttp.")
endif()

function(steadfast_add_transports target)
  set(transports CIVETWEB EVENTS)
  set(folders civetweb libuv)
  foreach(transport folder IN ZIP_LISTS transports folders)
    if(SF_WITH_${transport})
      file(GLOB sources CONFIGURE_DEPENDS src/transport/${folder}/*.c)
      target_sources(${target} PRIVATE ${sources})
      target_compile_definitions(${target} PRIVATE SF_WITH_${transport})
    endif()
  endforeach()
  if(NOT SF_WITH_EVENTS)
    return()
  endif()

  if(SF_HAVE_llhttp)
    target_link_libraries(${target} PRIVATE steadfast::dep_llhttp)
    return()
  endif()
  # Without its strict mode, llhttp 8 takes a bare CR for a line end and any two bytes after a chunk.
  file(GLOB sources ${SF_LLHTTP_SOURCES}/*.c)
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -w
                              COMPILE_DEFINITIONS LLHTTP_STRICT_MODE=1)
  target_sources(${target} PRIVATE ${sources})

  # Our copy gets our prefix, so that an app can link an llhttp of its own.
  set(names "")
  foreach(source IN LISTS sources)
    file(STRINGS ${source} definitions REGEX "^[a-z].* llhttp_[a-z0-9_]+ ?\\(")
    string(REGEX MATCHALL "llhttp_[a-z0-9_]+ ?\\(" found "${definitions}")
    list(APPEND names ${found})
  endforeach()
  list(TRANSFORM names REPLACE "([a-z0-9_]+).*" "#define \\1 sf_\\1\n")
  list(JOIN names "" text)
  set(header ${CMAKE_CURRENT_BINARY_DIR}/generated/llhttp_names.h)
  file(CONFIGURE OUTPUT ${header} CONTENT "${text}")
  file(GLOB users src/transport/libuv/*.c)
  set_property(SOURCE ${sources} ${users} APPEND PROPERTY COMPILE_OPTIONS -include ${header})
  cmake_path(GET SF_LLHTTP_SOURCES PARENT_PATH share)
  target_include_directories(${target} SYSTEM PUBLIC $<BUILD_INTERFACE:${share}/include/llhttp>)
endfunction()
