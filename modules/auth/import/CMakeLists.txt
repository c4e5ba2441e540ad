if(NOT SF_WITH_IMPORT)
  return()
endif()

steadfast_library(auth-import hashes.c locks.c module.c sheet.c)
target_include_directories(steadfast-auth-import PRIVATE ..)
target_link_libraries(steadfast-auth-import PUBLIC steadfast::auth)
steadfast_load(steadfast-auth-import csv HEADERS csv.h
  FUNCTIONS csv_error csv_free csv_init csv_parse csv_set_delim)
steadfast_load(steadfast-auth-import crypt HEADERS crypt.h
  FUNCTIONS crypt_r)
steadfast_load(steadfast-auth-import crypto HEADERS openssl/crypto.h openssl/evp.h
  FUNCTIONS CRYPTO_memcmp EVP_DecodeBlock EVP_EncodeBlock EVP_MD_get_size EVP_sha1 EVP_sha256
    PKCS5_PBKDF2_HMAC)
steadfast_queries(steadfast-auth-import import.sql)
