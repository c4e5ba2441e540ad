if(SF_WITH_OIDC)
  steadfast_library(auth-oidc confirm_link.c discovery.c id_token.c module.c providers.c visits.c)
  target_link_libraries(steadfast-auth-oidc PRIVATE steadfast::fetch)
  steadfast_load(steadfast-auth-oidc cjose HEADERS cjose/cjose.h
    FUNCTIONS cjose_jwk_get_keysize cjose_jwk_import cjose_jwk_release cjose_jws_get_plaintext
      cjose_jws_get_protected cjose_jws_import cjose_jws_release cjose_jws_verify)
  steadfast_load(steadfast-auth-oidc crypto HEADERS openssl/err.h
    FUNCTIONS ERR_clear_error)
  steadfast_embed(steadfast-auth-oidc sf_auth_oidc_files migrations templates)
else()
  steadfast_library(auth-oidc no_cjose.c)
endif()
target_link_libraries(steadfast-auth-oidc PUBLIC steadfast::auth)
