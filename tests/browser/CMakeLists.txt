foreach(name flow forgiving languages live)
  sf_add_test(browser-${name} browser ${CMAKE_CURRENT_SOURCE_DIR}/run ${name}.mjs $<TARGET_FILE:sf-app>)
endforeach()
