if(SF_WITH_WEBSOCKET)
  sf_add_test(browser-console browser ${CMAKE_CURRENT_SOURCE_DIR}/../browser/run ../console/journey.mjs
              $<TARGET_FILE:sf-console>)
endif()
