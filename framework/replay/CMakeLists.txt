add_executable(sf-replay main.c ../testing/trace.c)
target_include_directories(sf-replay PRIVATE ../src ../testing)
target_compile_options(sf-replay PRIVATE ${SF_WARNINGS})
target_link_libraries(sf-replay PRIVATE steadfast::framework)
