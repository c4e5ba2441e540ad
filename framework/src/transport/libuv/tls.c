#include "transport/libuv/tls.h"

#include "base/status.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

/* For TLS 1.2: forward secrecy and authenticated encryption, which is all that 1.3 has. */
#define CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"

static sf_status fail_with_cause(sf_error *error, const char *what, const char *path,
                                 const char *setting)
{
    unsigned long code = ERR_peek_error();
    const char *cause =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return sf_fail(error, SF_INVALID, "Cannot use %s (%s) as %s: %s.", path, setting, what,
                   cause ? cause : "OpenSSL gives no reason");
}

static int choose_protocol(SSL *ssl, const unsigned char **chosen, unsigned char *size,
                           const unsigned char *offered, unsigned offered_size, void *data)
{
    (void)ssl, (void)data;
    static const unsigned char ours[] = "\x08http/1.1\x08http/1.0";
    return SSL_select_next_proto((unsigned char **)chosen, size, ours, sizeof ours - 1, offered,
                                 offered_size) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_ALERT_FATAL;
}

static sf_status configure(SSL_CTX *context, const sf_server_options *options, sf_error *error)
{
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        !SSL_CTX_set_cipher_list(context, CIPHERS))
        return sf_no_memory(error);
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE |
                                     SSL_OP_PRIORITIZE_CHACHA | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF); /* tickets take no memory here */
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
    SSL_CTX_set_default_passwd_cb_userdata(context, ""); /* or it would ask on the terminal */

    if (!SSL_CTX_use_certificate_chain_file(context, options->tls_cert))
        return fail_with_cause(error, "a certificate in PEM form", options->tls_cert,
                               "SF_TLS_CERT");
    if (!SSL_CTX_use_PrivateKey_file(context, options->tls_key, SSL_FILETYPE_PEM) ||
        !SSL_CTX_check_private_key(context))
        return fail_with_cause(error, "the certificate's key, in PEM form and without a passphrase",
                               options->tls_key, "SF_TLS_KEY");
    if (X509_cmp_current_time(X509_get0_notAfter(SSL_CTX_get0_certificate(context))) < 0)
        sf_logger_printf(options->logger, SF_LOG_WARN, "the certificate in %s has expired",
                         options->tls_cert);
    return SF_OK;
}

sf_status sf_certificate_load(sf_certificate *self, const sf_server_options *options,
                              sf_error *error)
{
    if (options->self_signed)
        SF_TRY(sf_self_sign(options->tls_cert, options->base_url, error));
    ERR_clear_error();
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    sf_status status = configure(context, options, error);
    if (status == SF_OK) {
        pthread_mutex_lock(&self->lock);
        SSL_CTX *before = self->context;
        self->context = context;
        context = before;
        pthread_mutex_unlock(&self->lock);
    }
    SSL_CTX_free(context);
    return status;
}

SSL *sf_certificate_accept(sf_certificate *self, int socket)
{
    pthread_mutex_lock(&self->lock);
    SSL *ssl = SSL_new(self->context);
    pthread_mutex_unlock(&self->lock);
    if (ssl && SSL_set_fd(ssl, socket)) {
        SSL_set_accept_state(ssl);
        return ssl;
    }
    SSL_free(ssl);
    ERR_clear_error();
    return NULL;
}

void sf_certificate_close(sf_certificate *self)
{
    SSL_CTX_free(self->context);
}
