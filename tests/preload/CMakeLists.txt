# It is loaded into Debian's redis-server, which has no sanitizer runtime.
add_library(fake-time MODULE fake_time.c)
set_target_properties(fake-time PROPERTIES COMPILE_OPTIONS "" LINK_OPTIONS "")
add_dependencies(test-support fake-time)
