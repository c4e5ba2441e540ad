file(GLOB sources CONFIGURE_DEPENDS *.c)
steadfast_library(testing ${sources})
target_include_directories(steadfast-testing PRIVATE ../src)
target_link_libraries(steadfast-testing PUBLIC steadfast::framework steadfast::dep_cmocka)
