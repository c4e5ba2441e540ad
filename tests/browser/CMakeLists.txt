foreach(name flow languages)
  sf_add_test(browser-${name} browser ${CMAKE_CURRENT_SOURCE_DIR}/run ${name}.mjs $<TARGET_FILE:sf-app>)
  set_tests_properties(browser-${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
