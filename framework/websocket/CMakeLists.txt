steadfast_library(websocket frames.c handshake.c socket.c)
target_include_directories(steadfast-websocket PRIVATE ../src)
target_link_libraries(steadfast-websocket
  PUBLIC steadfast::framework
  PRIVATE steadfast::dep_wslay steadfast::dep_crypto steadfast::dep_sodium)
