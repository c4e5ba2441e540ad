file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
steadfast_library(auth ${sources})
target_include_directories(steadfast-auth PRIVATE .)
target_link_libraries(steadfast-auth
  PUBLIC steadfast::framework steadfast::mail
  PRIVATE steadfast::dep_qrcodegen)

file(GLOB_RECURSE queries CONFIGURE_DEPENDS *.sql)
list(FILTER queries EXCLUDE REGEX "/migrations/[^/]*$")
steadfast_queries(steadfast-auth ${queries})

# Two tables, so that an app without the pages gets no links to them.
file(GLOB_RECURSE mail CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} templates/*.txt)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} templates/*.html)
steadfast_embed(steadfast-auth sf_auth_files migrations ${mail})
steadfast_embed(steadfast-auth sf_auth_page_files ${pages})
