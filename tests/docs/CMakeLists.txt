set(check python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/check.py)
sf_add_test(docs-examples docs ${check} examples ${CMAKE_C_COMPILER} -I${SF_jansson_INCLUDE}
            -I${SF_cmocka_INCLUDE})
sf_add_test(docs-types docs ${check} wrong_types ${CMAKE_C_COMPILER} -I${SF_jansson_INCLUDE})
sf_add_test(docs-links docs ${check} links)
sf_add_test(docs-comments docs ${check} comments)
sf_add_test(docs-reference docs ${check} complete ${PROJECT_BINARY_DIR}/generated/docs/api.md
            ${CMAKE_C_COMPILER} -I${SF_jansson_INCLUDE} -I${SF_cmocka_INCLUDE})
sf_add_test(docs-settings docs ${check} settings)

# Writes `output`, the C block with `word` in it of `page`, which is a path from docs/ to a page or a header.
function(extract_example page word output)
  set(page ${PROJECT_SOURCE_DIR}/docs/${page})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${page})
  file(READ ${page} text)
  if(page MATCHES "\\.h$")
    string(REGEX REPLACE "\n \\* ?" "\n" text "${text}")
  endif()
  if(NOT text MATCHES "```c\n([^`]*${word}[^`]*)```")
    message(SEND_ERROR "${page} has no C example with ${word} in it.")
  endif()
  file(CONFIGURE OUTPUT ${output} CONTENT "@CMAKE_MATCH_1@" @ONLY)
endfunction()

if(SF_WITH_FETCH)
  extract_example(accounts.md oauth_route oauth_recipe.h)
  extract_example(modules.md by_monitor_token monitor_recipe.h)
  add_executable(docs-recipes recipes.c)
  target_include_directories(docs-recipes PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(docs-recipes PRIVATE test-support steadfast::fetch)
  sf_add_test(docs-recipes docs docs-recipes)
endif()

# The store in stores.md is a whole test program, so it is run too.
extract_example(stores.md main store.c)
add_executable(docs-store ${CMAKE_CURRENT_BINARY_DIR}/store.c)
target_link_libraries(docs-store PRIVATE steadfast::testing)
sf_add_test(docs-store docs docs-store)

extract_example(testing.md sf_test_advance testing_example.h)
add_executable(docs-testing testing.c)
target_include_directories(docs-testing PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(docs-testing PRIVATE test-support)
sf_add_test(docs-testing docs docs-testing)
