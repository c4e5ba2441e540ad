# Finds the system's libraries, each as the imported target steadfast::dep_NAME. CivetWeb's own
# CMake package fails without its server binary, so all are found alike, by header and library.

# steadfast_find(NAME HEADER PACKAGE [OPTIONAL]) sets SF_HAVE_<NAME>.
function(steadfast_find name header package)
  find_path(SF_${name}_INCLUDE ${header} PATH_SUFFIXES postgresql)
  find_library(SF_${name}_LIBRARY ${name})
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
                          INTERFACE_INCLUDE_DIRECTORIES ${SF_${name}_INCLUDE})
  endif()
endfunction()

# steadfast_option(OPTION WHAT NAME HEADER PACKAGE): on by default when the library is there.
macro(steadfast_option option what name header package)
  steadfast_find(${name} ${header} ${package} OPTIONAL)
  option(${option} "Build ${what} (needs ${package})" ${SF_HAVE_${name}})
  if(${option})
    steadfast_find(${name} ${header} ${package})
  endif()
endmacro()

find_package(Threads REQUIRED)
steadfast_find(civetweb civetweb.h libcivetweb-dev)
steadfast_find(sqlite3 sqlite3.h libsqlite3-dev)
steadfast_find(crypto openssl/evp.h libssl-dev)
steadfast_find(ssl openssl/ssl.h libssl-dev)
steadfast_find(jansson jansson.h libjansson-dev)
steadfast_find(sodium sodium.h libsodium-dev)
steadfast_find(utf8proc utf8proc.h libutf8proc-dev)
steadfast_find(qrcodegen qrcodegen/qrcodegen.h libqrcodegen-dev)
steadfast_find(cmocka cmocka.h libcmocka-dev OPTIONAL)
steadfast_option(SF_WITH_REDIS "the Redis store" hiredis hiredis/hiredis.h libhiredis-dev)
steadfast_option(SF_WITH_POSTGRESQL "the PostgreSQL driver" pq libpq-fe.h libpq-dev)
steadfast_option(SF_WITH_SMTP "mail by SMTP" curl curl/curl.h libcurl4-openssl-dev)
