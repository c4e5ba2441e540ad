file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
steadfast_library(auth ${sources})
target_include_directories(steadfast-auth PRIVATE .)
target_link_libraries(steadfast-auth
  PUBLIC steadfast::framework steadfast::mail
  PRIVATE steadfast::dep_qrcodegen)

file(GLOB_RECURSE queries CONFIGURE_DEPENDS *.sql)
list(FILTER queries EXCLUDE REGEX "/migrations/[^/]*$")
steadfast_queries(steadfast-auth ${queries})

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     migrations/* templates/* static/*)
steadfast_embed(steadfast-auth sf_auth_files ${files})
