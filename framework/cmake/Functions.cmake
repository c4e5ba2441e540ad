# The libraries that the framework loads at their first use, and what it calls in each.
steadfast_load(steadfast-framework crypto HEADERS openssl/evp.h openssl/hmac.h openssl/sha.h
  FUNCTIONS EVP_CIPHER_CTX_ctrl EVP_CIPHER_CTX_free EVP_CIPHER_CTX_new EVP_CipherFinal EVP_CipherInit
    EVP_CipherUpdate EVP_aes_256_gcm EVP_sha1 HMAC SHA1_Final SHA1_Init SHA1_Update SHA256_Final SHA256_Init
    SHA256_Update)
steadfast_load(steadfast-framework idn2 HEADERS idn2.h
  FUNCTIONS idn2_free idn2_to_ascii_8z idn2_to_unicode_8z8z)

if(SF_WITH_CIVETWEB)
  steadfast_load(steadfast-framework civetweb HEADERS civetweb.h
    FUNCTIONS mg_disable_connection_keep_alive mg_exit_library mg_get_context mg_get_header
      mg_get_request_info mg_get_server_ports mg_get_thread_pointer mg_get_user_data mg_init_library mg_read
      mg_start mg_stop mg_write)
endif()

if(SF_WITH_EVENTS)
  steadfast_load(steadfast-framework uv HEADERS uv.h
    FUNCTIONS uv_async_init uv_async_send uv_available_parallelism uv_close uv_loop_close uv_loop_init
      uv_poll_init uv_poll_start uv_poll_stop uv_run uv_stop uv_strerror uv_timer_init uv_timer_start
      uv_timer_stop uv_translate_sys_error)
endif()

if(SF_WITH_REDIS)
  steadfast_load(steadfast-framework hiredis HEADERS hiredis/hiredis.h
    FUNCTIONS freeReplyObject redisReaderCreate redisReaderFeed redisReaderFree redisReaderGetReply)
endif()

if(SF_WITH_POSTGRESQL)
  steadfast_load(steadfast-framework pq HEADERS libpq-fe.h
    FUNCTIONS PQbackendPID PQclear PQcmdStatus PQcmdTuples PQconnectdbParams PQconninfoFree PQconninfoParse
      PQconsumeInput PQenterPipelineMode PQerrorMessage PQexitPipelineMode PQfinish PQflush PQfname PQfreemem
      PQftype PQgetResult PQgetisnull PQgetlength PQgetvalue PQisBusy PQnfields PQnparams PQntuples
      PQparameterStatus PQparamtype PQpipelineStatus PQpipelineSync PQresStatus PQresultErrorField
      PQresultStatus PQsendDescribePrepared PQsendPrepare PQsendQuery PQsendQueryParams PQsendQueryPrepared
      PQsetNoticeProcessor PQsetSingleRowMode PQsetnonblocking PQsocket PQstatus PQtransactionStatus
      PQunescapeBytea)
endif()

# libssl brings libcrypto with it, so this table has all that TLS needs of both.
if(SF_WITH_EVENTS OR SF_WITH_REDIS)
  steadfast_load(steadfast-framework ssl HEADERS openssl/err.h openssl/ssl.h openssl/x509v3.h
    FUNCTIONS ASN1_TIME_set_string_X509 ASN1_TIME_to_tm BIO_ctrl BIO_free BIO_new BIO_new_fd BIO_new_file
      BIO_new_mem_buf BIO_number_read BIO_number_written BIO_s_mem BIO_test_flags BIO_write BN_free BN_new
      BN_rand BN_to_ASN1_INTEGER ERR_clear_error ERR_peek_error ERR_peek_last_error ERR_reason_error_string
      EVP_PKEY_Q_keygen EVP_PKEY_free EVP_PKEY_get_security_bits EVP_sha256 OPENSSL_sk_num OPENSSL_sk_value
      PEM_read_bio_PrivateKey PEM_read_bio_X509 PEM_read_bio_X509_AUX PEM_write_bio_PrivateKey
      PEM_write_bio_X509 SSL_CTX_check_private_key SSL_CTX_ctrl SSL_CTX_free SSL_CTX_get0_certificate
      SSL_CTX_get0_privatekey SSL_CTX_new SSL_CTX_set_alpn_select_cb SSL_CTX_set_cipher_list
      SSL_CTX_set_default_verify_paths SSL_CTX_set_options SSL_CTX_set_verify SSL_CTX_use_PrivateKey
      SSL_CTX_use_cert_and_key SSL_CTX_use_certificate SSL_connect SSL_ctrl SSL_free SSL_get0_param
      SSL_get_error SSL_get_ex_data SSL_get_ex_data_X509_STORE_CTX_idx SSL_get_rbio SSL_get_shutdown
      SSL_get_state SSL_get_verify_result SSL_get_wbio SSL_has_pending SSL_is_init_finished SSL_new SSL_read
      SSL_read_ex SSL_select_next_proto SSL_set1_host SSL_set_accept_state SSL_set_bio SSL_set_ex_data
      SSL_set_fd SSL_shutdown SSL_want SSL_write SSL_write_ex TLS_client_method TLS_server_method
      X509V3_EXT_conf_nid X509_EXTENSION_free X509_NAME_add_entry_by_txt X509_STORE_CTX_get0_cert
      X509_STORE_CTX_get_error X509_STORE_CTX_get_ex_data X509_STORE_CTX_set_error
      X509_VERIFY_PARAM_set1_ip_asc X509_add_ext X509_check_host X509_check_ip_asc X509_check_purpose
      X509_free X509_get0_notAfter X509_get0_notBefore X509_get_serialNumber X509_get_subject_name
      X509_getm_notAfter X509_getm_notBefore X509_new X509_self_signed X509_set_issuer_name X509_set_pubkey
      X509_set_version X509_sign X509_verify_cert_error_string)
endif()
