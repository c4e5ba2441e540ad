# Each pattern is looked for here and in the folder of each feature.
function(find_in_features result)
  set(patterns "")
  foreach(folder "" accounts/ flows/ links/ notices/ password/ recovery/ sessions/ throttle/ totp/)
    list(TRANSFORM ARGN PREPEND "${folder}" OUTPUT_VARIABLE more)
    list(APPEND patterns ${more})
  endforeach()
  file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${patterns})
  set(${result} ${files} PARENT_SCOPE)
endfunction()

find_in_features(sources *.c email/*.c deletion/*.c)
steadfast_library(auth ${sources})
target_include_directories(steadfast-auth PRIVATE .)
target_link_libraries(steadfast-auth PUBLIC steadfast::framework steadfast::mail)
steadfast_load(steadfast-auth qrcodegen HEADERS qrcodegen/qrcodegen.h
  FUNCTIONS qrcodegen_encodeText qrcodegen_getModule qrcodegen_getSize)
steadfast_load(steadfast-auth zxcvbn HEADERS zxcvbn.h
  FUNCTIONS ZxcvbnFreeInfo ZxcvbnMatch)

find_in_features(queries *.sql)
steadfast_queries(steadfast-auth ${queries})

# Two tables, so that an app without the pages gets no links to them. A feature's folder is no part
# of a template's name.
find_in_features(files migrations/*.sql templates/mail/*.txt)
find_in_features(pages templates/*.html templates/auth/*.html templates/auth/slots/*.html)
_steadfast_embed(steadfast-auth sf_auth_files templates ${files})
_steadfast_embed(steadfast-auth sf_auth_page_files templates ${pages} static)

# These are modules of their own. They need no further library, so they share this one.
_steadfast_embed(steadfast-auth sf_auth_email_files templates email/templates/mail)
_steadfast_embed(steadfast-auth sf_auth_email_page_files templates email/templates/auth)
_steadfast_embed(steadfast-auth sf_auth_deletion_page_files templates deletion/templates)

# A folder with a CMakeLists.txt is a module of its own, in a library that an app may leave out.
file(GLOB parts CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(part IN LISTS parts)
  cmake_path(GET part PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
