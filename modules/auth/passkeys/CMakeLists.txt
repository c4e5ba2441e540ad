if(NOT SF_WITH_PASSKEYS)
  return()
endif()

steadfast_library(auth-passkeys challenges.c module.c webauthn.c)
target_link_libraries(steadfast-auth-passkeys PUBLIC steadfast::auth PRIVATE steadfast::dep_sodium)
steadfast_load(steadfast-auth-passkeys cbor HEADERS cbor.h
  FUNCTIONS cbor_bytestring_handle cbor_bytestring_length cbor_decref cbor_empty_callbacks cbor_get_int
    cbor_isa_bytestring cbor_isa_map cbor_isa_negint cbor_isa_string cbor_isa_uint cbor_load cbor_map_handle
    cbor_map_size cbor_stream_decode cbor_string_handle cbor_string_length)
steadfast_load(steadfast-auth-passkeys crypto HEADERS openssl/err.h openssl/evp.h openssl/param_build.h openssl/sha.h
  FUNCTIONS BN_bin2bn BN_free BN_is_odd BN_is_one BN_num_bits ERR_clear_error EVP_DigestVerify
    EVP_DigestVerifyInit EVP_MD_CTX_free EVP_MD_CTX_new EVP_PKEY_CTX_free EVP_PKEY_CTX_new_from_name
    EVP_PKEY_free EVP_PKEY_fromdata EVP_PKEY_fromdata_init EVP_PKEY_is_a EVP_PKEY_new_raw_public_key
    EVP_sha256 OSSL_PARAM_BLD_free OSSL_PARAM_BLD_new OSSL_PARAM_BLD_push_BN OSSL_PARAM_BLD_to_param
    OSSL_PARAM_construct_end OSSL_PARAM_construct_octet_string OSSL_PARAM_construct_utf8_string
    OSSL_PARAM_free SHA256)
steadfast_queries(steadfast-auth-passkeys passkeys.sql)
steadfast_embed(steadfast-auth-passkeys sf_auth_passkeys_files migrations)
steadfast_embed(steadfast-auth-passkeys sf_auth_passkeys_page_files static templates)
