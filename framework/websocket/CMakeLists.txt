steadfast_library(websocket frames.c handshake.c socket.c)
target_include_directories(steadfast-websocket PRIVATE ../src)
target_link_libraries(steadfast-websocket PUBLIC steadfast::framework PRIVATE steadfast::dep_sodium)
steadfast_load(steadfast-websocket wslay HEADERS wslay/wslay.h
  FUNCTIONS wslay_event_config_set_no_buffering wslay_event_context_free wslay_event_context_server_init
    wslay_event_get_close_sent wslay_event_queue_close wslay_event_queue_msg wslay_event_recv wslay_event_send
    wslay_event_set_error)
