set(check python3 ${CMAKE_CURRENT_SOURCE_DIR}/check.py)
sf_add_test(docs-examples docs ${check} examples ${CMAKE_C_COMPILER} -I${SF_jansson_INCLUDE}
            -I${SF_cmocka_INCLUDE})
sf_add_test(docs-types docs ${check} types ${CMAKE_C_COMPILER} -I${SF_jansson_INCLUDE})
sf_add_test(docs-links docs ${check} links)
sf_add_test(docs-reference docs ${check} reference)
sf_add_test(docs-settings docs ${check} settings)

# The store in stores.md is a whole test program, so it is run too.
set(page ${PROJECT_SOURCE_DIR}/docs/stores.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
file(READ ${page} text)
string(REGEX MATCH "```c\n([^`]*)```" text "${text}")
file(CONFIGURE OUTPUT store.c CONTENT "@CMAKE_MATCH_1@" @ONLY)
add_executable(docs-store ${CMAKE_CURRENT_BINARY_DIR}/store.c)
target_link_libraries(docs-store PRIVATE steadfast::testing)
sf_add_test(docs-store docs docs-store)
