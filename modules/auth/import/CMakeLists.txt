if(NOT SF_WITH_IMPORT)
  return()
endif()

steadfast_library(auth-import hashes.c locks.c module.c sheet.c)
target_include_directories(steadfast-auth-import PRIVATE ..)
target_link_libraries(steadfast-auth-import
  PUBLIC steadfast::auth
  PRIVATE steadfast::dep_csv steadfast::dep_crypt steadfast::dep_crypto)
steadfast_queries(steadfast-auth-import import.sql)
