# The functions that an app's CMakeLists.txt calls. It gets them, and the libraries steadfast::NAME,
# from find_package(steadfast), or from FetchContent, which builds neither the tests nor the sample.
#
# The libraries are static, and each brings those that it needs:
#
#   steadfast::framework         sf/sf.h                    routes, limits, database, pages, server
#   steadfast::limiter           sf/limiter.h               limits alone, with no HTTP or database
#   steadfast::queue             sf/queue.h                 queued jobs
#   steadfast::quota             sf/quota.h                 quotas
#   steadfast::mail              sf/mail.h                  mail
#   steadfast::fetch             sf/fetch.h, sf/oauth.h     calls to other servers
#   steadfast::websocket         sf/websocket.h             WebSockets
#   steadfast::auth              sf/auth.h, sf/auth_flow.h  sign-in and its pages
#   steadfast::auth-admin        sf/auth_admin.h            the first run, pages for administrators
#   steadfast::auth-import       sf/auth_import.h           importing accounts
#   steadfast::auth-keys         sf/auth_keys.h             API keys
#   steadfast::auth-login-link   sf/auth_login_link.h       sign-in by mailed link
#   steadfast::auth-oidc         sf/auth_oidc.h             OpenID Connect
#   steadfast::auth-passkeys     sf/auth_passkeys.h         passkeys
#   steadfast::testing           sf/testing.h               the test kit
#
# Without CMake, link with `pkg-config --cflags --libs steadfast-auth`, and run the program with
# SF_LOCALE_DIR set to what `pkg-config --variable=localedir steadfast-auth` prints.

# steadfast_embed(TARGET SYMBOL PATH...) compiles files and folders into `const sf_file SYMBOL[]`.
# Each file keeps its path from the current source folder. A module's `files` are its migrations/,
# templates/ and static/.
function(steadfast_embed target symbol)
  _steadfast_embed(${target} ${symbol} "" ${ARGN})
endfunction()

# A path that leads through a folder named `root` is embedded from that folder on.
function(_steadfast_embed target symbol root)
  set(files "")
  foreach(path IN LISTS ARGN)
    if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${path})
      file(GLOB_RECURSE path CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${path}/*)
    endif()
    list(APPEND files ${path})
  endforeach()
  list(FILTER files EXCLUDE REGEX "(^|/)\\.|~$")
  list(SORT files)

  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Embed.cmake)
  set(output ${CMAKE_CURRENT_BINARY_DIR}/generated/${symbol}.c)
  file(CONFIGURE OUTPUT ${output}.list CONTENT "${files}")
  add_custom_command(OUTPUT ${output}
                     COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DROOT=${root} -DOUTPUT=${output} -P ${script}
                     DEPENDS ${files} ${output}.list ${script}
                     WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} VERBATIM)
  target_sources(${target} PRIVATE ${output})
endfunction()

# steadfast_queries(TARGET FILE.sql...) makes a header FILE.sql.h for each file. In it the statement
# under each line `-- name: find_user` is the string SQL_FIND_USER.
function(steadfast_queries target)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Queries.cmake)
  set(folder ${CMAKE_CURRENT_BINARY_DIR}/generated/${target})
  foreach(file IN LISTS ARGN)
    get_filename_component(input ${file} ABSOLUTE)
    get_filename_component(name ${file} NAME)
    add_custom_command(OUTPUT ${folder}/${name}.h
                       COMMAND ${CMAKE_COMMAND} -DINPUT=${input} -DOUTPUT=${folder}/${name}.h -P ${script}
                       DEPENDS ${input} ${script} VERBATIM)
    target_sources(${target} PRIVATE ${folder}/${name}.h)
  endforeach()
  target_include_directories(${target} PRIVATE ${folder})
endfunction()

# steadfast_catalogues(TARGET FOLDER) compiles FOLDER/LANGUAGE.po and the framework's catalogues into
# locale/ beside the program TARGET, where it finds them. The target `translate` refreshes FOLDER
# from the current source folder, and the test TARGET-translations checks that it is complete.
# en.po, and a regional catalogue such as de_CH.po, need only the sentences that they reword.
function(steadfast_catalogues target folder)
  get_filename_component(folder ${folder} ABSOLUTE)
  get_property(framework GLOBAL PROPERTY STEADFAST_LOCALES)
  get_target_property(output ${target} RUNTIME_OUTPUT_DIRECTORY)
  if(NOT output)
    get_target_property(output ${target} BINARY_DIR)
  endif()
  set_target_properties(${target} PROPERTIES STEADFAST_LOCALE_DIR ${output}/locale)
  _steadfast_compile(${target}-catalogues ${target} ${folder} ${output}/locale)
  _steadfast_compile(${target}-framework-catalogues steadfast ${framework} ${output}/locale)
  add_dependencies(${target}-catalogues ${target}-framework-catalogues)
  add_dependencies(${target} ${target}-catalogues)
  _steadfast_translate(${target} ${folder} ${CMAKE_CURRENT_SOURCE_DIR} ${framework})
  if(SF_STATIC)
    _steadfast_pack(${target} ${output}/locale)
  endif()
endfunction()

# Compiles the catalogues in `folder` into the program, as the table sf_packed_catalogues.
function(_steadfast_pack target folder)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Embed.cmake)
  set(stem ${CMAKE_CURRENT_BINARY_DIR}/generated/${target})
  add_custom_command(OUTPUT ${stem}-packed.c
                     COMMAND ${CMAKE_COMMAND} -DSYMBOL=sf_packed_catalogues -DFOLDER=${folder}
                             -DOUTPUT=${stem}-packed.c -P ${script}
                     DEPENDS ${stem}-catalogues.done ${stem}-framework-catalogues.done ${script}
                     WORKING_DIRECTORY ${folder} VERBATIM)
  target_sources(${target} PRIVATE ${stem}-packed.c)
  set_target_properties(${target} PROPERTIES STEADFAST_LOCALE_DIR "")
endfunction()

# steadfast_install(TARGET) installs a program, and its catalogues where it finds them.
function(steadfast_install target)
  install(TARGETS ${target} RUNTIME DESTINATION bin)
  get_target_property(catalogues ${target} STEADFAST_LOCALE_DIR)
  if(catalogues)
    install(DIRECTORY ${catalogues} DESTINATION share/$<TARGET_FILE_NAME:${target}>)
  endif()
endfunction()

function(_steadfast_compile name domain folder output)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Catalogues.cmake)
  set(stamp ${CMAKE_CURRENT_BINARY_DIR}/generated/${name})
  file(GLOB catalogues CONFIGURE_DEPENDS ${folder}/[a-z]*.po)
  file(CONFIGURE OUTPUT ${stamp}.list CONTENT "${catalogues}")
  add_custom_command(OUTPUT ${stamp}.done
                     COMMAND ${CMAKE_COMMAND} -DDOMAIN=${domain} -DLOCALES=${folder}
                             -DOUTPUT=${output} -P ${script}
                     COMMAND ${CMAKE_COMMAND} -E touch ${stamp}.done
                     DEPENDS ${catalogues} ${stamp}.list ${script} VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${stamp}.done)
endfunction()

function(_steadfast_translate domain folder sources framework)
  list(JOIN sources $<SEMICOLON> sources)
  set(scratch ${CMAKE_CURRENT_BINARY_DIR}/generated/${domain})
  set(command ${CMAKE_COMMAND} -DDOMAIN=${domain} -DLOCALES=${folder} -DSOURCES=${sources}
              -DFRAMEWORK=${framework})
  set(script -P ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/Translate.cmake)
  add_custom_target(${domain}-translate
                    COMMAND ${command} -DSCRATCH=${scratch}-translate ${script} VERBATIM)
  if(NOT TARGET translate)
    add_custom_target(translate)
  endif()
  add_dependencies(translate ${domain}-translate)
  if(TARGET steadfast-translate AND framework)
    add_dependencies(${domain}-translate steadfast-translate)
  endif()
  add_test(NAME ${domain}-translations
           COMMAND ${command} -DSCRATCH=${scratch}-check -DCHECK=ON ${script})
  set_tests_properties(${domain}-translations PROPERTIES LABELS translations)
endfunction()
