/*
 * An owner's own certificate for HTTPS. `certificate` is PEM text, followed by any chain. `key` is
 * PEM text with no passphrase, or NULL if it is in `certificate` too. For a pair that will not do,
 * the result is SF_INVALID, with a sentence for the owner that sf_reply_invalid can translate.
 */
#ifndef SF_TLS_H
#define SF_TLS_H

#include <sf/error.h>

SF_BEGIN_DECLS

/*
 * Checks that the two belong together, are strong enough and are meant for a server. It checks the
 * dates only if the clock is believable, and never the names or who has signed.
 *
 * Then it stores the pair in the data folder, where it takes the place of SF_TLS_CERT's. This
 * process uses it for new connections at once, and any other after SIGHUP. SF_FAILED if SF_TLS_CERT
 * is not set.
 */
sf_status sf_tls_install(sf_app *app, const char *certificate, const char *key, sf_error *error);

/* Deletes the installed pair, if there is one, and goes back to SF_TLS_CERT's. */
sf_status sf_tls_remove(sf_app *app, sf_error *error);

SF_END_DECLS

#endif
