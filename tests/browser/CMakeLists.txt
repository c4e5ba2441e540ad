foreach(name files flood flow forgiving history languages live login-link owner)
  sf_add_test(browser-${name} browser ${CMAKE_CURRENT_SOURCE_DIR}/run ${name}.mjs $<TARGET_FILE:sf-app>)
endforeach()

if(SF_WITH_PASSKEYS)
  sf_add_test(browser-recovery browser ${CMAKE_CURRENT_SOURCE_DIR}/run recovery.mjs $<TARGET_FILE:sf-app>)
  sf_add_test(browser-passkeys browser ${CMAKE_CURRENT_SOURCE_DIR}/run passkeys.mjs $<TARGET_FILE:sf-app>)
endif()

if(SF_WITH_POSTGRESQL AND SF_WITH_REDIS)
  add_executable(browser-deployed deployed.c)
  target_link_libraries(browser-deployed PRIVATE test-support)
  sf_add_test(browser-deployed browser browser-deployed)
endif()
