if(NOT SF_WITH_PASSKEYS)
  return()
endif()

steadfast_library(auth-passkeys challenges.c module.c webauthn.c)
target_link_libraries(steadfast-auth-passkeys
  PUBLIC steadfast::auth
  PRIVATE steadfast::dep_cbor steadfast::dep_crypto steadfast::dep_sodium)
steadfast_queries(steadfast-auth-passkeys passkeys.sql)
steadfast_embed(steadfast-auth-passkeys sf_auth_passkeys_files migrations)
steadfast_embed(steadfast-auth-passkeys sf_auth_passkeys_page_files static templates)
