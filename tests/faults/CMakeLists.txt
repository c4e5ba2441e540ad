add_executable(faults-allocations allocations_test.c)
target_link_libraries(faults-allocations PRIVATE test-support)
target_link_options(faults-allocations PRIVATE
  LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=aligned_alloc,--wrap=mmap)
sf_add_test(faults-allocations unit faults-allocations)
