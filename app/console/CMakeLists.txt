# It is built beside the sample, and uses the catalogues of that.
if(NOT SF_WITH_WEBSOCKET)
  return()
endif()
add_executable(sf-console main.c)
target_compile_options(sf-console PRIVATE ${SF_WARNINGS})
target_link_libraries(sf-console PRIVATE steadfast::auth-admin steadfast::websocket)
steadfast_embed(sf-console console_files static templates)
add_dependencies(sf-console sf-app-catalogues)
