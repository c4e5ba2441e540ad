# The limiter links alone: the algorithms, the memory store and what they stand on.
file(GLOB limiter_sources CONFIGURE_DEPENDS
     src/base/*.c src/crypto/siphash.c src/net/address.c src/limit/*.c src/limit/stores/memory*.c)
list(FILTER limiter_sources EXCLUDE REGEX "/limit/configure\\.c$")
steadfast_library(limiter ${limiter_sources})
target_include_directories(steadfast-limiter PRIVATE src)
target_link_libraries(steadfast-limiter PUBLIC Threads::Threads PRIVATE steadfast::dep_sodium)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
list(REMOVE_ITEM sources ${limiter_sources})
list(FILTER sources EXCLUDE REGEX "/src/transport/(civetweb|libuv)/[^/]*$")
if(NOT SF_WITH_REDIS)
  list(FILTER sources EXCLUDE REGEX "/src/(redis/|limit/stores/redis|net/stream|net/lookup)[^/]*$")
endif()
if(NOT SF_WITH_POSTGRESQL)
  list(FILTER sources EXCLUDE REGEX "/src/db/postgresql[^/]*$")
endif()
steadfast_library(framework ${sources})
target_include_directories(steadfast-framework PRIVATE src)
target_link_libraries(steadfast-framework
  PUBLIC steadfast::limiter steadfast::dep_jansson
  PRIVATE steadfast::dep_sqlite3 steadfast::dep_yajl steadfast::dep_sodium steadfast::dep_utf8proc)
include(cmake/Functions.cmake)
steadfast_add_transports(steadfast-framework)

if(SF_WITH_REDIS)
  target_compile_definitions(steadfast-framework PRIVATE SF_WITH_REDIS)
  steadfast_embed(steadfast-framework sf_redis_files src/limit/stores/redis.lua)
  steadfast_embed(steadfast-framework sf_redis_places_files src/limit/stores/redis_places.lua)
endif()

if(SF_WITH_POSTGRESQL)
  target_compile_definitions(steadfast-framework PRIVATE SF_WITH_POSTGRESQL)
endif()

if(SF_STATIC)
  include(cmake/Static.cmake)
endif()

file(GLOB_RECURSE queries CONFIGURE_DEPENDS src/*.sql)
steadfast_queries(steadfast-framework ${queries})
steadfast_embed(steadfast-framework sf_core_files help migrations static templates)
_steadfast_embed(steadfast-framework sf_forms_files "migrations|static|templates" forms)
_steadfast_embed(steadfast-framework sf_events_files static events)
steadfast_embed(steadfast-framework sf_openapi_files src/dispatch/components.json)

if(SF_HAVE_cmocka)
  add_subdirectory(testing)
endif()
