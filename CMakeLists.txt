cmake_minimum_required(VERSION 3.21)

file(STRINGS framework/include/sf/common.h version REGEX "#define SF_VERSION ")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(steadfast VERSION ${version} LANGUAGES C
        DESCRIPTION "A C web framework with sign-in and rate limiting built in")

option(SF_BUILD_SAMPLE "Build the sample app" ${PROJECT_IS_TOP_LEVEL})
option(SF_STATIC "Link programs statically, with their catalogues inside" OFF)
include(CMakeDependentOption)
cmake_dependent_option(SF_BUILD_TESTS "Build the tests, which need the sample app"
                       ${PROJECT_IS_TOP_LEVEL} "NOT SF_STATIC" OFF)
option(SF_WERROR "Treat warnings as errors" OFF)
set(SF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-fstack-protector-strong -fno-semantic-interposition -fno-plt
                    -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
if(SF_SANITIZE)
  add_compile_options(-fsanitize=${SF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${SF_SANITIZE})
endif()
set(SF_WARNINGS -Wall -Wextra -Wpedantic -Wconversion -Wshadow $<$<BOOL:${SF_WERROR}>:-Werror>)

include(framework/cmake/Dependencies.cmake)
include(framework/cmake/Helpers.cmake)
include(framework/cmake/Library.cmake)

if(SF_BUILD_TESTS)
  enable_testing()
endif()

set_property(GLOBAL PROPERTY STEADFAST_LOCALES ${PROJECT_SOURCE_DIR}/locales)
if(PROJECT_IS_TOP_LEVEL)
  _steadfast_translate(steadfast ${PROJECT_SOURCE_DIR}/locales
                       "${PROJECT_SOURCE_DIR}/framework;${PROJECT_SOURCE_DIR}/modules" "")
endif()

add_subdirectory(framework)
add_subdirectory(modules/queue)
add_subdirectory(modules/fetch)
add_subdirectory(modules/mail)
add_subdirectory(modules/auth)
if(PROJECT_IS_TOP_LEVEL AND NOT SF_STATIC)
  include(framework/cmake/Install.cmake)
endif()
if(SF_BUILD_SAMPLE)
  add_subdirectory(app)
  add_subdirectory(framework/replay)
endif()
if(SF_BUILD_TESTS AND SF_BUILD_SAMPLE)
  add_subdirectory(tests)
endif()
