steadfast_library(fetch addresses.c fetch.c oauth.c)
target_link_libraries(steadfast-fetch PUBLIC steadfast::framework PRIVATE steadfast::dep_sodium)

if(SF_WITH_FETCH)
  target_sources(steadfast-fetch PRIVATE curl.c)
  target_link_libraries(steadfast-fetch PRIVATE steadfast::dep_curl)
else()
  target_sources(steadfast-fetch PRIVATE no_curl.c)
endif()
