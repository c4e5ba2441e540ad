#include "transport/libuv/tls.h"

#include "base/clock.h"
#include "base/status.h"
#include "loaded/ssl.h"
#include "transport/endpoint.h"
#include "transport/libuv/pair.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <string.h>
#include <unistd.h>

enum { RENEWAL_PAUSE_MS = 10000 };

static sf_status read_files(SSL_CTX *context, const sf_server_options *options, const char *chain,
                            const char *key, sf_error *error)
{
    sf_pair_flaw flaw = sf_pair_read(context, chain, key);
    if (!flaw && sf_pair_check_dates(context, sf_clock_wall(NULL)) == SF_PAIR_EXPIRED)
        sf_logger_printf(options->logger, SF_LOG_WARN, "the certificate in %s has expired", chain);
    if (!flaw)
        return SF_OK;

    unsigned long code = ERR_peek_error();
    const char *cause =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    bool of_key = flaw == SF_PAIR_BAD_KEY || flaw == SF_PAIR_WRONG_KEY;
    return sf_fail(error, SF_INVALID, "Cannot use %s (%s) as %s: %s.", of_key ? key : chain,
                   of_key ? "SF_TLS_KEY" : "SF_TLS_CERT",
                   of_key ? "the certificate's key, in PEM form and without a passphrase"
                          : "a certificate in PEM form",
                   cause ? cause : "OpenSSL gives no reason");
}

/* NULL if there is none. A damaged one must not keep the owner from reaching the device. */
static SSL_CTX *read_installed(const sf_server_options *options)
{
    const char *path = options->installed_cert;
    SSL_CTX *context = path && access(path, F_OK) == 0 ? sf_pair_new_context() : NULL;
    if (!context)
        return NULL;
    if (read_files(context, options, path, path, NULL) == SF_OK) {
        sf_logger_printf(options->logger, SF_LOG_INFO, "using the certificate installed in %s",
                         path);
        return context;
    }
    sf_logger_printf(options->logger, SF_LOG_WARN, "%s is damaged, so SF_TLS_CERT is used", path);
    SSL_CTX_free(context);
    return NULL;
}

/* The caller holds the lock. */
static sf_status load(sf_certificate *self, const char *reached, sf_error *error)
{
    const sf_server_options *options = self->options;
    SSL_CTX *context = read_installed(options);
    bool self_signed = !context && options->self_signed;
    sf_status status = SF_OK;
    if (!context && !(context = sf_pair_new_context()))
        status = sf_no_memory(error);
    else if (self_signed)
        status = sf_pair_self_sign(context, options, reached, error);
    else if (!SSL_CTX_get0_certificate(context))
        status = read_files(context, options, options->tls_cert, options->tls_key, error);
    ERR_clear_error();

    SSL_CTX_free(status == SF_OK ? self->context : context);
    if (status == SF_OK) {
        self->context = context;
        self->self_signed = self_signed;
    }
    return status;
}

sf_status sf_certificate_load(sf_certificate *self, const sf_server_options *options,
                              sf_error *error)
{
    pthread_mutex_lock(&self->lock);
    self->options = options;
    sf_status status = load(self, NULL, error);
    pthread_mutex_unlock(&self->lock);
    return status;
}

/* The first client to reach a new address tells of it, so nothing has to watch the network. */
static void follow_address(sf_certificate *self, int socket)
{
    sf_endpoint local = { .size = sizeof local.address };
    char text[SF_ENDPOINT_TEXT_SIZE];
    if (getsockname(socket, &local.address.any, &local.size) != 0)
        return;
    const char *reached = sf_endpoint_host(&local, text);
    if (strncmp(reached, "::ffff:", 7) == 0 && strchr(reached, '.'))
        reached += 7;
    int64_t now = sf_clock_monotonic(NULL);
    if (now < self->renew_after ||
        X509_check_ip_asc(SSL_CTX_get0_certificate(self->context), reached, 0) != 0)
        return;
    self->renew_after = now + RENEWAL_PAUSE_MS;
    sf_error error;
    if (load(self, reached, &error) != SF_OK)
        sf_logger_printf(self->options->logger, SF_LOG_ERROR, "%s", error.message);
}

SSL *sf_certificate_accept(sf_certificate *self, int socket)
{
    pthread_mutex_lock(&self->lock);
    if (self->self_signed)
        follow_address(self, socket);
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
    if (self->context)
        SSL_CTX_free(self->context);
}
