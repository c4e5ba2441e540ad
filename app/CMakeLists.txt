# All but main() is a library, so that tests can run the app in their own process.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS routes/*.c middleware/*.c)
add_library(sample STATIC sample.c files.c notes.c ${sources})
target_include_directories(sample PUBLIC .)
target_compile_options(sample PRIVATE ${SF_WARNINGS})
add_subdirectory(webhook)
target_link_libraries(sample PUBLIC sample-webhook steadfast::auth steadfast::auth-keys steadfast::auth-login-link
                      steadfast::auth-admin steadfast::auth-oidc steadfast::framework)
if(SF_WITH_PASSKEYS)
  target_link_libraries(sample PUBLIC steadfast::auth-passkeys)
  target_compile_definitions(sample PRIVATE WITH_PASSKEYS)
endif()
if(SF_WITH_IMPORT)
  target_link_libraries(sample PUBLIC steadfast::auth-import)
  target_compile_definitions(sample PRIVATE WITH_IMPORT)
endif()
steadfast_queries(sample queries/files.sql queries/notes.sql queries/users.sql)
steadfast_embed(sample sample_files migrations static templates)

add_executable(sf-app main.c)
target_link_libraries(sf-app PRIVATE sample)
steadfast_catalogues(sf-app locales)

add_subdirectory(conduit)
