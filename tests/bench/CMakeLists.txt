# Every NAME.c is the program bench-NAME, which is built only when it is asked for.
add_custom_target(benchmarks DEPENDS sf-app)
file(GLOB sources CONFIGURE_DEPENDS *.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_executable(bench-${name} EXCLUDE_FROM_ALL ${source})
  target_link_libraries(bench-${name} PRIVATE test-support)
  add_dependencies(benchmarks bench-${name})
endforeach()

# The soak's short form checks statuses and descriptors, and leaves memory to the long one.
sf_add_test(soak-short soak python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/soak.py ${PROJECT_BINARY_DIR} 3)
if(SF_WITH_EVENTS)
  sf_add_test(soak-short-on-events soak python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/soak.py ${PROJECT_BINARY_DIR} 3 events)
endif()
