# These sources are built in projects of their own. Compiling them here too lets clang-tidy see them.
file(GLOB_RECURSE examples CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/.dev/starter/*.c limiter/*.c)
add_library(package-examples OBJECT ${examples})
target_include_directories(package-examples PRIVATE ${PROJECT_SOURCE_DIR}/.dev/starter)
target_link_libraries(package-examples PRIVATE steadfast::auth steadfast::testing)
steadfast_queries(package-examples ${PROJECT_SOURCE_DIR}/.dev/starter/queries/bookmarks.sql)

# These build their own copy of the sources, so a sanitizer would change nothing in them.
if(SF_SANITIZE)
  return()
endif()
foreach(way installed fetched)
  sf_add_test(package-${way} package bash ${CMAKE_CURRENT_SOURCE_DIR}/${way}.sh
              -DSF_WITH_REDIS=${SF_WITH_REDIS} -DSF_WITH_POSTGRESQL=${SF_WITH_POSTGRESQL}
              -DSF_WITH_SMTP=${SF_WITH_SMTP} -DSF_WITH_FETCH=${SF_WITH_FETCH})
  set_tests_properties(package-${way} PROPERTIES TIMEOUT 900)
endforeach()
sf_add_test(package-watch package bash ${CMAKE_CURRENT_SOURCE_DIR}/watch.sh ${PROJECT_BINARY_DIR})
sf_add_test(package-translate package bash ${CMAKE_CURRENT_SOURCE_DIR}/translate.sh)
