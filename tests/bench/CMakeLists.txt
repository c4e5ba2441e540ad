# Every NAME.c is the program bench-NAME, which is built only when it is asked for.
file(GLOB benchmarks CONFIGURE_DEPENDS *.c)
drop_unbuilt_features(benchmarks)
foreach(source IN LISTS benchmarks)
  cmake_path(GET source STEM name)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench-${name} PRIVATE test-support)
endforeach()
