cmake_minimum_required(VERSION 3.21)
project(starter C)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
endif()

# An installed Steadfast is used if it is recent enough. Otherwise, or for a static program, it is
# built with the app.
if(NOT SF_STATIC)
  find_package(steadfast @version@ QUIET)
endif()
if(NOT steadfast_FOUND)
  include(FetchContent)
  FetchContent_Declare(steadfast @source@)
  FetchContent_MakeAvailable(steadfast)
endif()

enable_testing()
add_compile_options(-Wall -Wextra -Wfloat-conversion -Wno-unused-parameter "-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=")

# All but main() is a library, so that tests can run the app in their own process.
file(GLOB_RECURSE routes CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} routes/*.c)
add_library(app-code STATIC app.c ${routes})
target_include_directories(app-code PUBLIC .)
target_link_libraries(app-code PUBLIC steadfast::auth)
steadfast_queries(app-code queries/bookmarks.sql)
steadfast_embed(app-code app_files migrations static templates)

add_executable(app main.c)
set_target_properties(app PROPERTIES OUTPUT_NAME ${PROJECT_NAME})
target_link_libraries(app PRIVATE app-code)
steadfast_catalogues(app locales)
steadfast_install(app)

if(SF_STATIC)
  return() # The test kit does not link statically.
endif()

file(GLOB tests CONFIGURE_DEPENDS tests/*_test.c)
foreach(source IN LISTS tests)
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE app-code steadfast::testing)
  add_dependencies(${name} app-catalogues)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# A route that no module lists would compile and never be served, so each file has a test.
foreach(route IN LISTS routes)
  add_test(NAME app.c-lists-${route} COMMAND app routes)
  set_tests_properties(app.c-lists-${route} PROPERTIES PASS_REGULAR_EXPRESSION " [./]*${route}:[0-9]")
endforeach()
