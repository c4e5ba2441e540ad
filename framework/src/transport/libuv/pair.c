#include "transport/libuv/pair.h"

#include "loaded/ssl.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <unistd.h>

/* For TLS 1.2: forward secrecy and authenticated encryption, which is all that 1.3 has. */
#define CIPHERS "ECDHE+AESGCM:ECDHE+CHACHA20"

enum { LEAST_SECURITY_BITS = 112 }; /* RSA with 2,048 bits */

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

SSL_CTX *sf_pair_new_context(void)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());
    if (!context || !SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) ||
        !SSL_CTX_set_cipher_list(context, CIPHERS)) {
        SSL_CTX_free(context);
        return NULL;
    }
    SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_CIPHER_SERVER_PREFERENCE |
                                     SSL_OP_PRIORITIZE_CHACHA | SSL_OP_IGNORE_UNEXPECTED_EOF);
    SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF); /* tickets take no memory here */
    SSL_CTX_set_alpn_select_cb(context, choose_protocol, NULL);
    return context;
}

/* These two free their source. The empty passphrase keeps OpenSSL from asking on the terminal. */

static sf_pair_flaw read_chain(SSL_CTX *context, BIO *source)
{
    X509 *certificate = source ? PEM_read_bio_X509_AUX(source, NULL, NULL, "") : NULL;
    sf_pair_flaw flaw = !certificate                                    ? SF_PAIR_BAD_CERTIFICATE
                        : SSL_CTX_use_certificate(context, certificate) ? SF_PAIR_SOUND
                                                                        : SF_PAIR_WEAK;
    X509_free(certificate);
    while (!flaw && (certificate = PEM_read_bio_X509(source, NULL, NULL, ""))) {
        if (!SSL_CTX_add1_chain_cert(context, certificate))
            flaw = SF_PAIR_WEAK;
        X509_free(certificate);
    }
    if (!flaw && ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
        flaw = SF_PAIR_BAD_CERTIFICATE;
    if (!flaw)
        ERR_clear_error();
    BIO_free(source);
    return flaw;
}

static sf_pair_flaw read_key(SSL_CTX *context, BIO *source)
{
    EVP_PKEY *key = source ? PEM_read_bio_PrivateKey(source, NULL, NULL, "") : NULL;
    bool fits = key && SSL_CTX_use_PrivateKey(context, key) && SSL_CTX_check_private_key(context);
    sf_pair_flaw flaw = fits ? SF_PAIR_SOUND : key ? SF_PAIR_WRONG_KEY : SF_PAIR_BAD_KEY;
    EVP_PKEY_free(key);
    BIO_free(source);
    return flaw;
}

sf_pair_flaw sf_pair_read(SSL_CTX *context, const char *chain_path, const char *key_path)
{
    ERR_clear_error();
    sf_pair_flaw flaw = read_chain(context, BIO_new_file(chain_path, "re"));
    return flaw ? flaw : read_key(context, BIO_new_file(key_path, "re"));
}

/* A struct tm is the same whatever size of time_t OpenSSL was built with. */
static int64_t milliseconds_of(const ASN1_TIME *time)
{
    struct tm utc = { 0 };
    return ASN1_TIME_to_tm(time, &utc) ? (int64_t)timegm(&utc) * 1000 : 0;
}

sf_pair_flaw sf_pair_check_dates(const SSL_CTX *context, int64_t now)
{
    const X509 *certificate = SSL_CTX_get0_certificate(context);
    return now > milliseconds_of(X509_get0_notAfter(certificate))    ? SF_PAIR_EXPIRED
           : now < milliseconds_of(X509_get0_notBefore(certificate)) ? SF_PAIR_NOT_YET_VALID
                                                                     : SF_PAIR_SOUND;
}

static bool write_pair(SSL_CTX *context, int descriptor)
{
    STACK_OF(X509) *chain = NULL;
    SSL_CTX_get0_chain_certs(context, &chain);
    BIO *file = BIO_new_fd(descriptor, BIO_NOCLOSE);
    bool written = file && PEM_write_bio_X509(file, SSL_CTX_get0_certificate(context));
    for (int i = 0; written && i < sk_X509_num(chain); i++)
        written = PEM_write_bio_X509(file, sk_X509_value(chain, i));
    written = written && PEM_write_bio_PrivateKey(file, SSL_CTX_get0_privatekey(context), NULL,
                                                  NULL, 0, NULL, NULL);
    int cause = errno;
    BIO_free(file);
    errno = cause;
    return written;
}

int sf_pair_save(SSL_CTX *context, const char *path, bool replace)
{
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.XXXXXX", path) >= (int)sizeof draft)
        return ENAMETOOLONG;
    int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return errno;
    errno = ENOSPC; /* a short write sets none */
    bool written = write_pair(context, file) && fsync(file) == 0;
    int cause = written && (replace ? rename(draft, path) : link(draft, path)) == 0 ? 0 : errno;
    close(file);
    unlink(draft);
    if (cause)
        return cause;
    int folder = open(dirname(draft), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder >= 0) {
        fsync(folder);
        close(folder);
    }
    return 0;
}

static sf_pair_flaw check_use(SSL_CTX *context)
{
    if (EVP_PKEY_get_security_bits(SSL_CTX_get0_privatekey(context)) < LEAST_SECURITY_BITS)
        return SF_PAIR_WEAK;
    return X509_check_purpose(SSL_CTX_get0_certificate(context), X509_PURPOSE_SSL_SERVER, 0) == 1
               ? SF_PAIR_SOUND
               : SF_PAIR_NOT_FOR_SERVERS;
}

sf_pair_flaw sf_pair_take(const char *chain, const char *key, int64_t now, const char *path,
                          int *cause)
{
    ERR_clear_error();
    SSL_CTX *context = sf_pair_new_context();
    sf_pair_flaw flaw =
        context ? read_chain(context, BIO_new_mem_buf(chain, -1)) : SF_PAIR_NO_MEMORY;
    if (!flaw)
        flaw = read_key(context, BIO_new_mem_buf(key, -1));
    if (!flaw)
        flaw = check_use(context);
    if (!flaw && now)
        flaw = sf_pair_check_dates(context, now);
    *cause = flaw ? 0 : sf_pair_save(context, path, true);
    SSL_CTX_free(context);
    ERR_clear_error();
    return flaw;
}
