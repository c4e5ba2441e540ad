# The functions that an app's CMakeLists.txt calls.

# steadfast_embed(TARGET SYMBOL PATH...) compiles files and folders into `const sf_file SYMBOL[]`.
# Each file keeps its path from the current source folder.
function(steadfast_embed target symbol)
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
                     COMMAND ${CMAKE_COMMAND} -DSYMBOL=${symbol} -DOUTPUT=${output} -P ${script}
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
