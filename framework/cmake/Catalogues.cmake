# Compiles each LOCALES/LANGUAGE.po into OUTPUT/LANGUAGE/LC_MESSAGES/DOMAIN.mo.
cmake_minimum_required(VERSION 3.21)
find_program(msgfmt msgfmt)
if(NOT msgfmt)
  message(FATAL_ERROR "Compiling catalogues needs msgfmt. On Debian, install gettext.")
endif()

# glibc translates only inside a locale, so each language gets the smallest one there is.
find_file(stub SYS_LC_MESSAGES NO_DEFAULT_PATH
          PATHS /usr/lib/locale/C.utf8/LC_MESSAGES /usr/lib/locale/C.UTF-8/LC_MESSAGES)

file(GLOB earlier ${OUTPUT}/*/LC_MESSAGES/${DOMAIN}.mo)
file(GLOB catalogues ${LOCALES}/[a-z]*.po)
file(MAKE_DIRECTORY ${OUTPUT})
foreach(catalogue IN LISTS catalogues)
  cmake_path(GET catalogue STEM language)
  set(folder ${OUTPUT}/${language}/LC_MESSAGES)
  file(MAKE_DIRECTORY ${folder})
  if(stub)
    file(COPY_FILE ${stub} ${folder}/SYS_LC_MESSAGES)
  endif()
  # A running server has the old file mapped, so that is replaced and never written to.
  execute_process(COMMAND ${msgfmt} --check-format -o ${folder}/${DOMAIN}.new ${catalogue}
                  COMMAND_ERROR_IS_FATAL ANY)
  if(EXISTS ${folder}/${DOMAIN}.new)
    file(RENAME ${folder}/${DOMAIN}.new ${folder}/${DOMAIN}.mo)
    list(REMOVE_ITEM earlier ${folder}/${DOMAIN}.mo)
  endif()
endforeach()
if(earlier)
  file(REMOVE ${earlier})
endif()
