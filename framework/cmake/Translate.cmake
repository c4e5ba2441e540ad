# Brings LOCALES/DOMAIN.pot and the .po files beside it in step with the C files and templates under
# the folders SOURCES. With CHECK it changes nothing, and fails unless all is in step and translated.
# For an app, FRAMEWORK is the framework's own LOCALES. SCRATCH is a folder to work in.
cmake_minimum_required(VERSION 3.21)

# Sorted and without places or dates, so that a file changes only when a sentence does.
set(layout --no-wrap --no-location --sort-output --force-po)

function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${SCRATCH} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# The files under SOURCES that match `pattern`, apart from those in build trees and tests.
function(find_sources result pattern)
  set(all "")
  foreach(folder IN LISTS SOURCES)
    file(GLOB_RECURSE files RELATIVE ${folder} ${folder}/*)
    set(caches ${files})
    list(FILTER caches INCLUDE REGEX "./CMakeCache\\.txt$")
    list(FILTER files INCLUDE REGEX "${pattern}")
    list(FILTER files EXCLUDE REGEX "(^|/)(\\.|tests/|CMakeFiles/)|~$")
    foreach(file IN LISTS files)
      set(built OFF)
      foreach(cache IN LISTS caches)
        cmake_path(GET cache PARENT_PATH tree)
        cmake_path(IS_PREFIX tree ${file} built)
        if(built)
          break()
        endif()
      endforeach()
      if(NOT built)
        list(APPEND all ${folder}/${file})
      endif()
    endforeach()
  endforeach()
  set(${result} ${all} PARENT_SCOPE)
endfunction()

# Appends the {{#t}} sections of a template to templates.pot, unwrapped as template.c does it.
function(extract_template file)
  file(READ ${file} rest)
  while(rest MATCHES "{{[ \t]*(!|#[ \t]*t[ \t]*}})(.*)")
    set(rest "${CMAKE_MATCH_2}")
    if(CMAKE_MATCH_1 STREQUAL "!")
      string(FIND "${rest}" "}}" end)
    else()
      string(REGEX MATCH "{{[ \t]*/[ \t]*t[ \t]*}}" closer "${rest}")
      if(NOT closer)
        message(FATAL_ERROR "${file}: {{#t}} is never closed")
      endif()
      string(FIND "${rest}" "${closer}" end)
      string(SUBSTRING "${rest}" 0 ${end} sentence)
      string(REGEX REPLACE "[ \t\r]*\n[ \t\r\n]*" " " sentence "${sentence}")
      string(STRIP "${sentence}" sentence)
      string(REGEX REPLACE "([\\\"])" "\\\\\\1" sentence "${sentence}")
      if(NOT sentence STREQUAL "")
        file(APPEND ${SCRATCH}/templates.pot "\nmsgid \"${sentence}\"\nmsgstr \"\"\n")
      endif()
    endif()
    if(end LESS 0)
      message(FATAL_ERROR "${file}: a comment is never closed")
    endif()
    string(SUBSTRING "${rest}" ${end} -1 rest)
  endwhile()
endfunction()

function(extract output)
  file(WRITE ${SCRATCH}/templates.pot
       "msgid \"\"\nmsgstr \"\"\n\"Project-Id-Version: ${DOMAIN}\\n\"\n\"MIME-Version: 1.0\\n\"\n"
       "\"Content-Type: text/plain; charset=UTF-8\\n\"\n\"Content-Transfer-Encoding: 8bit\\n\"\n")
  find_sources(templates "(^|/)templates/")
  foreach(template IN LISTS templates)
    extract_template(${template})
  endforeach()
  run(msguniq --force-po --use-first -o templates.pot templates.pot)

  find_sources(code "\\.(c|h|cc|cpp)$")
  run(xgettext --from-code=UTF-8 --force-po --add-comments=Translators: -o code.pot --keyword
      --keyword=SF_MSG --keyword=sf_translate:2 --keyword=sf_translate_plural:2,3
      --keyword=sf_reply_error:4 --keyword=sf_reply_invalid:3 --language=C /dev/null ${code})

  # A sentence that both have comes from C, which may give it a plural. Only C's header has dates.
  run(xgettext --force-po --exclude-file=code.pot -o rest.pot templates.pot)
  run(msgcat --use-first ${layout} -o both.pot code.pot rest.pot)
  file(READ ${SCRATCH}/templates.pot header)
  string(REGEX REPLACE "\n\n.*" "\n" header "${header}")
  file(READ ${SCRATCH}/both.pot entries)
  string(REGEX MATCH "\n\n.*" entries "${entries}")
  string(REGEX REPLACE "\n$" "" header "${header}")
  file(WRITE ${SCRATCH}/${output} "${header}\n${entries}")
  run(msgcat ${layout} -o ${output} ${output})
endfunction()

# Writes wanted.pot: the sentences that the catalogue of `language` is to hold.
function(list_wanted language)
  set(own ${DOMAIN}.pot)
  string(REGEX REPLACE "_.*" "" base ${language})
  if(NOT FRAMEWORK)
    run(msgcat --force-po -o wanted.pot ${own})
    return()
  endif()
  run(msgcat --use-first --force-po -o wanted.pot ${own} ${FRAMEWORK}/steadfast.pot)

  # Where another catalogue or the English stands behind this one, it keeps what it rewords.
  run(msgcomm --force-po --more-than=1 -o reworded.pot wanted.pot ${language}.po)
  if(base STREQUAL "en" OR (NOT base STREQUAL language AND EXISTS ${LOCALES}/${base}.po))
    file(RENAME ${SCRATCH}/reworded.pot ${SCRATCH}/wanted.pot)
  elseif(EXISTS ${FRAMEWORK}/${base}.po)
    run(msgcat --use-first --force-po -o wanted.pot ${own} reworded.pot)
  endif()
endfunction()

# Shows the entries of a catalogue that msgattrib's options pick, and sets `unfinished`.
function(show file label)
  execute_process(COMMAND msgattrib --no-wrap ${ARGN} ${file} WORKING_DIRECTORY ${SCRATCH}
                  OUTPUT_VARIABLE entries COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "\n(#~ )?msgid \"[^\"][^\n]*" entries "${entries}")
  string(REGEX REPLACE ";?\n(#~ )?msgid" "\n " entries "${entries}")
  if(entries)
    message("${LOCALES}/${file}, ${label}:${entries}")
    set(unfinished ON PARENT_SCOPE)
  endif()
endfunction()

file(REMOVE_RECURSE ${SCRATCH})
file(MAKE_DIRECTORY ${SCRATCH})
extract(${DOMAIN}.pot)

file(GLOB catalogues RELATIVE ${LOCALES} ${LOCALES}/[a-z]*.po)
foreach(catalogue IN LISTS catalogues)
  cmake_path(GET catalogue STEM language)
  file(READ ${LOCALES}/${catalogue} text)
  if(text MATCHES "msgid")
    file(COPY_FILE ${LOCALES}/${catalogue} ${SCRATCH}/${catalogue})
  else()
    # An empty file starts a language. msginit knows its plural forms.
    execute_process(COMMAND msginit --no-translator --no-wrap -l ${language}.UTF-8 -i ${DOMAIN}.pot -o -
                    WORKING_DIRECTORY ${SCRATCH} OUTPUT_VARIABLE text COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX REPLACE "\n\n.*" "\n" text "${text}")
    string(REGEX REPLACE "\n\"(PO-Revision-Date|Last-Translator|Language-Team)[^\n]*" "" text "${text}")
    file(WRITE ${SCRATCH}/${catalogue} "${text}")
  endif()

  list_wanted(${language})
  run(msgmerge --quiet ${layout} -o ${catalogue} ${catalogue} wanted.pot)
  show(${catalogue} "untranslated" --untranslated --no-obsolete)
  show(${catalogue} "fuzzy" --only-fuzzy --no-obsolete)
  show(${catalogue} "no longer used" --only-obsolete)
  run(msgattrib --no-obsolete ${layout} -o ${catalogue} ${catalogue})
endforeach()

if(NOT CHECK)
  file(MAKE_DIRECTORY ${LOCALES})
  foreach(file ${DOMAIN}.pot ${catalogues})
    file(COPY_FILE ${SCRATCH}/${file} ${LOCALES}/${file} ONLY_IF_DIFFERENT)
  endforeach()
  return()
endif()
execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files --ignore-eol ${SCRATCH}/${DOMAIN}.pot
                        ${LOCALES}/${DOMAIN}.pot RESULT_VARIABLE stale)
if(stale OR unfinished)
  message(FATAL_ERROR "${LOCALES} is out of step or not all translated. Build the target `translate`.")
endif()
