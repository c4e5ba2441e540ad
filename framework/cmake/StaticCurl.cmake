# A static program can use only an archive of libcurl that needs nothing but OpenSSL, as the one from
# `./dev static --all` does. Debian's own needs Kerberos and more, which have no archives.
include(CheckCSourceCompiles)
steadfast_find(curl curl/curl.h libcurl4-openssl-dev OPTIONAL)
if(SF_HAVE_curl)
  set(CMAKE_REQUIRED_FLAGS -static)
  set(CMAKE_REQUIRED_INCLUDES ${SF_curl_INCLUDE})
  set(CMAKE_REQUIRED_LIBRARIES ${SF_curl_LIBRARY} ${SF_ssl_LIBRARY} ${SF_crypto_LIBRARY} Threads::Threads)
  check_c_source_compiles("#include <curl/curl.h>\nint main(void) { return curl_easy_perform(curl_easy_init()); }"
                          SF_CURL_LINKS_ALONE)
  unset(CMAKE_REQUIRED_FLAGS)
  unset(CMAKE_REQUIRED_INCLUDES)
  unset(CMAKE_REQUIRED_LIBRARIES)
endif()

if(SF_CURL_LINKS_ALONE)
  target_link_libraries(steadfast::dep_curl INTERFACE steadfast::dep_ssl)
  return()
endif()
foreach(feature SMTP FETCH)
  if(SF_WITH_${feature})
    message(FATAL_ERROR "With SF_STATIC, SF_WITH_${feature} needs an archive of libcurl that links with OpenSSL "
                        "alone. ./dev static --all builds one.")
  endif()
  set(SF_WITH_${feature} OFF CACHE BOOL "Left out of a static program")
endforeach()
