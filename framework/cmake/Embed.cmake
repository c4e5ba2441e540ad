# Writes OUTPUT, a C table named SYMBOL of the files in FOLDER or else those listed in OUTPUT.list. A
# file under static/ that gzip shrinks by a tenth is there a second time, under gzip/static/.
cmake_minimum_required(VERSION 3.21)
if(FOLDER)
  file(GLOB_RECURSE files RELATIVE ${FOLDER} ${FOLDER}/*)
else()
  file(READ ${OUTPUT}.list files)
endif()
set(arrays "")
set(rows "")

function(add_file path hex digest)
  if(ROOT)
    string(REGEX REPLACE "^.*/(${ROOT})/" "\\1/" path ${path})
  endif()
  list(LENGTH rows index)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(SUBSTRING ${digest} 0 20 digest)
  set(arrays "${arrays}static const unsigned char file${index}[] = { ${bytes} 0 };\n" PARENT_SCOPE)
  set(rows ${rows}
      "    { \"${path}\", (const char *)file${index}, sizeof file${index} - 1, \"\\\"${digest}\\\"\" },\n"
      PARENT_SCOPE)
endfunction()

foreach(path IN LISTS files)
  file(READ ${path} hex HEX)
  file(SHA256 ${path} digest)
  add_file(${path} "${hex}" ${digest})

  file(SIZE ${path} size)
  if(NOT path MATCHES "^static/" OR size EQUAL 0)
    continue()
  endif()
  # The raw format takes no symbolic link, so it gets a copy.
  file(COPY_FILE ${path} ${OUTPUT}.plain)
  file(ARCHIVE_CREATE OUTPUT ${OUTPUT}.gz PATHS ${OUTPUT}.plain FORMAT raw COMPRESSION GZip
       COMPRESSION_LEVEL 9)
  file(SIZE ${OUTPUT}.gz packed_size)
  math(EXPR worthwhile "${size} * 9 / 10")
  if(packed_size LESS worthwhile)
    # Bytes 4 to 7 hold the time of the build, which would give the same file another ETag.
    file(READ ${OUTPUT}.gz start LIMIT 4 HEX)
    file(READ ${OUTPUT}.gz rest OFFSET 8 HEX)
    string(SHA256 digest "${rest}")
    add_file(gzip/${path} "${start}00000000${rest}" ${digest})
  endif()
  file(REMOVE ${OUTPUT}.plain ${OUTPUT}.gz)
endforeach()

list(SORT rows)
list(JOIN rows "" table)
file(WRITE ${OUTPUT} "#include <sf/file.h>\n${arrays}const sf_file ${SYMBOL}[] = {\n${table}    { 0 }\n};\n")
