# Steadfast's own tests. `./dev test` runs them in each build. Plain ctest works too, and skips a
# test whose server is missing, unless SF_TEST_STRICT=1. The tests start their own Redis, PostgreSQL,
# nginx, HAProxy, mail server and Chromium on loopback. Debian starts a system service with some of
# those packages, so a container is the tidiest place for them.
#
#   unit/           in one process, laid out as the source is; one fails if it starts a process or listens
#   integration/    with a server or another program, such as the real binary
#   browser/        the pages in Chromium, also by keyboard, without JavaScript and under axe-core;
#                   SF_SCREENSHOTS=FOLDER saves a picture of each
#   console/        the appliance in Chromium
#   websocket/      WebSockets with real clients
#   package/        installing, a new project, and the tutorial's steps
#   releases/       what each release stored, and the program that makes those fixtures
#   docs/           the examples and links of the manual, and the headers' comments
#   faults/, fuzz/, bench/              failing allocations, fuzz targets, and benchmarks
#   support/, node/, preload/, data/    what tests share; data/releases/ has what each release stored
#
# Every NAME_test.c under unit/ and integration/ is a cmocka program, named and labelled by its
# folder, and runs once in each build but tsan and static. To ask for more, or to name what it needs,
# it has a line such as "/* test: tsan on-events needs-redis */" under its first comment:
#
#   tsan                           also under ThreadSanitizer, which a test that starts threads needs
#   on-events                      again on the event transport
#   on-postgresql, on-pgbouncer    again on PostgreSQL, directly or through PgBouncer
#   needs-redis                    not in a build without SF_WITH_REDIS, and likewise for each option
#
# A fuzz target names its needs in the same way. An "on-" word may end in ":no-tsan" or
# ":no-sanitizer", which spares those builds a slow second run. Every second run is labelled
# `integration`, so `ctest -L unit` starts no server.
steadfast_find(cmocka cmocka.h libcmocka-dev)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(optional_features REDIS POSTGRESQL SMTP FETCH PASSKEYS IMPORT OIDC)

# Sets `words` to those of the source's line, and `buildable` to whether this build has what it needs.
function(read_test_line source)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
  file(READ ${source} text)
  set(words "")
  if(text MATCHES "(^|\n)/\\* test: ([^\n]*) \\*/\n")
    string(REPLACE " " ";" words "${CMAKE_MATCH_2}")
  endif()
  set(buildable TRUE)
  foreach(word IN LISTS words)
    string(REGEX REPLACE "^needs-" "SF_WITH_" option ${word})
    string(TOUPPER ${option} option)
    if(word MATCHES "^needs-" AND DEFINED ${option})
      if(NOT ${option})
        set(buildable FALSE)
      endif()
    elseif(NOT word MATCHES "^(tsan|on-(events|postgresql|pgbouncer)(:no-tsan|:no-sanitizer)?)$")
      message(SEND_ERROR "${source} has the unknown word \"${word}\". See tests/CMakeLists.txt.")
    endif()
  endforeach()
  if(text MATCHES "(pthread_create|thrd_create|run_query_suite|run_migration_suite)\\(" AND NOT "tsan" IN_LIST words)
    message(SEND_ERROR "${source} starts threads, so it needs the line /* test: tsan */ near its top.")
  endif()
  set(words ${words} PARENT_SCOPE)
  set(buildable ${buildable} PARENT_SCOPE)
endfunction()

# sf_add_test(NAME LABELS COMMAND...) registers a test with the environment that all of them share.
function(sf_add_test name labels)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${labels}" TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT
    "SF_LOCALE_DIR=${PROJECT_BINARY_DIR}/locale")
  # A cmocka program that misses a server is skipped only if no "[  FAILED" or "[  ERROR" came first.
  set_property(TEST ${name} PROPERTY SKIP_REGULAR_EXPRESSION
    "^([^[]*\\[([^ ]| [^ ]|  [^FE]))*[^[]*Skipped for lack of")
  # The longest start first, so that they do not end the run alone.
  if(name MATCHES "^(browser|package|faults)")
    set_tests_properties(${name} PROPERTIES COST 100 TIMEOUT 600)
  elseif(name MATCHES "^integration|-on-")
    set_tests_properties(${name} PROPERTIES COST 10)
  endif()
endfunction()

file(GLOB support CONFIGURE_DEPENDS support/*.c)
add_library(test-support STATIC ${support})
target_include_directories(test-support PUBLIC . ../framework ../framework/src ../modules ../modules/auth ../app)
target_compile_options(test-support PUBLIC -Wall -Wextra -Wno-unused-parameter
  $<$<BOOL:${SF_WERROR}>:-Werror>)
target_compile_definitions(test-support PUBLIC _FILE_OFFSET_BITS=64
  SOURCE_DIR="${PROJECT_SOURCE_DIR}" BUILD_DIR="${PROJECT_BINARY_DIR}"
  SF_BUILT_REDIS=$<BOOL:${SF_WITH_REDIS}> SF_BUILT_POSTGRESQL=$<BOOL:${SF_WITH_POSTGRESQL}>
  SF_BUILT_SMTP=$<BOOL:${SF_WITH_SMTP}> SF_BUILT_CIVETWEB=$<BOOL:${SF_WITH_CIVETWEB}>
  SF_BUILT_EVENTS=$<BOOL:${SF_WITH_EVENTS}> SF_BUILT_FETCH=$<BOOL:${SF_WITH_FETCH}>
  SF_BUILT_IMPORT=$<BOOL:${SF_WITH_IMPORT}> SF_BUILT_OIDC=$<BOOL:${SF_WITH_OIDC}>
  SF_BUILT_PASSKEYS=$<BOOL:${SF_WITH_PASSKEYS}>)
target_link_libraries(test-support PUBLIC
  sample steadfast::auth steadfast::mail steadfast::quota steadfast::testing steadfast::dep_ssl)

foreach(domain shop steadfast)
  _steadfast_compile(test-catalogues-${domain} ${domain} ${CMAKE_CURRENT_SOURCE_DIR}/data/locales/${domain}
                     ${CMAKE_CURRENT_BINARY_DIR}/shop-locale)
endforeach()
add_dependencies(test-catalogues-shop test-catalogues-steadfast)
add_dependencies(test-support sf-app sf-conduit sf-metered sf-replay test-catalogues-shop)

add_custom_target(tsan-tests)

add_library(unit-guard OBJECT unit/guard.c)
target_compile_options(unit-guard PRIVATE ${SF_WARNINGS})
target_link_libraries(unit-guard PUBLIC ${CMAKE_DL_LIBS})

# Runs the program `name` again with `setting`, if its `words` ask for that in this build.
function(run_again where setting)
  if(on-${where} IN_LIST words
     OR (on-${where}:no-tsan IN_LIST words AND NOT SF_SANITIZE STREQUAL thread)
     OR (on-${where}:no-sanitizer IN_LIST words AND NOT SF_SANITIZE))
    sf_add_test(${name}-on-${where} "integration;${tsan}" env ${setting}
                ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${name}>)
  endif()
endfunction()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     unit/*_test.c integration/*_test.c)
foreach(source IN LISTS tests)
  read_test_line(${source})
  if(NOT buildable)
    continue()
  endif()
  string(REGEX REPLACE "_test\\.c$" "" name ${source})
  string(REPLACE "/" "-" name ${name})
  string(REGEX MATCH "^[a-z]+" label ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test-support)
  if(label STREQUAL unit)
    target_link_libraries(${name} PRIVATE unit-guard)
  endif()
  set(tsan "")
  if("tsan" IN_LIST words)
    set(tsan tsan)
    add_dependencies(tsan-tests ${name})
  endif()
  sf_add_test(${name} "${label};${tsan}" ${name})
  if(SF_WITH_POSTGRESQL)
    run_again(postgresql TEST_DATABASE=postgresql)
    run_again(pgbouncer TEST_DATABASE=pgbouncer)
  endif()
  if(SF_WITH_EVENTS AND SF_WITH_CIVETWEB)
    run_again(events TEST_TRANSPORT=events)
  endif()
endforeach()

# A folder with a CMakeLists.txt of its own holds tests that are built or run another way.
file(GLOB others CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(other IN LISTS others)
  cmake_path(GET other PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
