# Every unit/**/NAME_test.c and integration/NAME_test.c is a cmocka program, named and labelled by
# its folder. A file whose name has one of the features below, such as "redis", needs that option.
steadfast_find(cmocka cmocka.h libcmocka-dev)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

set(optional_features REDIS POSTGRESQL SMTP FETCH PASSKEYS IMPORT OIDC)
function(drop_unbuilt_features list)
  foreach(feature IN LISTS optional_features)
    string(TOLOWER ${feature} word)
    if(NOT SF_WITH_${feature})
      list(FILTER ${list} EXCLUDE REGEX "${word}[^/]*$")
    endif()
  endforeach()
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# sf_add_test(NAME LABEL COMMAND...) registers a test with the environment that all of them share.
function(sf_add_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 300 SKIP_RETURN_CODE 77 ENVIRONMENT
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
  SF_BUILT_EVENTS=$<BOOL:${SF_WITH_EVENTS}>)
target_link_libraries(test-support PUBLIC
  sample steadfast::auth steadfast::mail steadfast::quota steadfast::testing steadfast::dep_ssl)

foreach(domain shop steadfast)
  _steadfast_compile(test-catalogues-${domain} ${domain} ${CMAKE_CURRENT_SOURCE_DIR}/data/locales/${domain}
                     ${CMAKE_CURRENT_BINARY_DIR}/shop-locale)
endforeach()
add_dependencies(test-catalogues-shop test-catalogues-steadfast)
add_dependencies(test-support sf-app sf-conduit sf-metered sf-replay test-catalogues-shop)

# The tests with "concurrent" in their names are the ones that ThreadSanitizer runs.
add_custom_target(concurrent-tests)

file(GLOB_RECURSE tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     unit/*_test.c integration/*_test.c)
drop_unbuilt_features(tests)
if(NOT SF_WITH_EVENTS)
  list(FILTER tests EXCLUDE REGEX "/event_transport/")
endif()

# These run again on the event transport. Under ThreadSanitizer only the unit tests among them do.
set(doubled "^(unit-transport-|integration-)")
if(SF_SANITIZE STREQUAL thread)
  set(doubled "^unit-transport-")
endif()
set(never_doubled "event_transport|backup|command|hosts|opt_in|redis|releases|replay|shared|smtp")

# These run again on PostgreSQL. The sanitizers meet its driver in the rest, and need not repeat the
# sign-in flows or the uploads, whose time goes into hashing and copying.
set(on_postgresql "^(unit-(app-bans|queue|quota-ledger|dispatch-forms)|integration-(queue|quota|limited))")
if(NOT SF_SANITIZE)
  string(APPEND on_postgresql "|^(unit-auth-flows|integration-(conduit|unlimited|opt_in|streaming_files))")
endif()

foreach(source IN LISTS tests)
  string(REGEX REPLACE "_test\\.c$" "" name ${source})
  string(REPLACE "/" "-" name ${name})
  string(REGEX MATCH "^[a-z]+" label ${name})
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE test-support)
  sf_add_test(${name} ${label} ${name})
  if(SF_WITH_POSTGRESQL AND name MATCHES "${on_postgresql}")
    sf_add_test(${name}-on-postgresql ${label} env TEST_DATABASE=postgresql $<TARGET_FILE:${name}>)
  endif()
  if(SF_WITH_POSTGRESQL AND NOT SF_SANITIZE AND name MATCHES "^integration-queue")
    sf_add_test(${name}-on-pgbouncer ${label} env TEST_DATABASE=pgbouncer $<TARGET_FILE:${name}>)
  endif()
  if(SF_WITH_EVENTS AND SF_WITH_CIVETWEB AND name MATCHES "${doubled}" AND NOT name MATCHES "${never_doubled}")
    sf_add_test(${name}-on-events ${label} env TEST_TRANSPORT=events
                ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:${name}>)
  endif()
  if(name MATCHES concurrent)
    add_dependencies(concurrent-tests ${name})
  endif()
endforeach()

# A folder with a CMakeLists.txt of its own holds tests that are built or run another way.
file(GLOB others CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(other IN LISTS others)
  cmake_path(GET other PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

# Some of what release 0.2.0 stored is read by a feature that depends on an option.
foreach(feature FETCH IMPORT OIDC PASSKEYS)
  target_compile_definitions(integration-releases_0_2_0 PRIVATE BUILT_${feature}=$<BOOL:${SF_WITH_${feature}}>)
endforeach()
