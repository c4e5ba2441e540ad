if(NOT SF_WITH_WEBSOCKET)
  return()
endif()
add_executable(websocket-app app.c)
target_link_libraries(websocket-app PRIVATE steadfast::websocket steadfast::auth)
add_dependencies(websocket-app sf-app) # for the catalogues
add_dependencies(tsan-tests websocket-app)
add_dependencies(benchmarks websocket-app)
sf_add_test(websocket-concurrent "browser;tsan" ${CMAKE_CURRENT_SOURCE_DIR}/../browser/run ../websocket/sockets.mjs
            $<TARGET_FILE:websocket-app>)
