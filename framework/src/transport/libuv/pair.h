/* A certificate chain and its key, which an SSL_CTX holds. */
#ifndef SF_TRANSPORT_LIBUV_PAIR_H
#define SF_TRANSPORT_LIBUV_PAIR_H

#include "transport/server.h"

#include <openssl/types.h>

typedef enum sf_pair_flaw {
    SF_PAIR_SOUND,
    SF_PAIR_NO_MEMORY,
    SF_PAIR_BAD_CERTIFICATE,
    SF_PAIR_BAD_KEY,
    SF_PAIR_WRONG_KEY,
    SF_PAIR_WEAK,
    SF_PAIR_NOT_FOR_SERVERS,
    SF_PAIR_EXPIRED,
    SF_PAIR_NOT_YET_VALID
} sf_pair_flaw;

/* A context with the server's settings and no pair. NULL without memory. */
SSL_CTX *sf_pair_new_context(void);

/* Reads two PEM files into the context. OpenSSL's queue of errors has the cause of a flaw. */
sf_pair_flaw sf_pair_read(SSL_CTX *context, const char *chain_path, const char *key_path);

/* Whether the certificate holds at `now`, in milliseconds since 1970. */
sf_pair_flaw sf_pair_check_dates(const SSL_CTX *context, int64_t now);

/*
 * Writes the pair as one private file, atomically and durably. Returns 0 or an errno, which without
 * `replace` may be EEXIST.
 */
int sf_pair_save(SSL_CTX *context, const char *path, bool replace);

/*
 * Checks a pair in PEM text, and its dates unless `now` is 0. If it is sound, it is saved at
 * `path`, and `cause` is what sf_pair_save gave.
 */
sf_pair_flaw sf_pair_take(const char *chain, const char *key, int64_t now, const char *path,
                          int *cause);

/*
 * Gives the context the self-signed pair in `options->tls_cert`. That is made if it is missing or
 * damaged, and signed anew if it lacks one of the server's names, or the address `reached`, which
 * may be NULL.
 */
sf_status sf_pair_self_sign(SSL_CTX *context, const sf_server_options *options, const char *reached,
                            sf_error *error);

#endif
