/* A passkey and an identity provider. A `key` is a private P-256 key, as DER in hex. */
#ifndef RELEASES_KEYS_H
#define RELEASES_KEYS_H

#include "app.h"

typedef struct test_passkey {
    const char *key;
    const char *id;     /* in Base64 */
    const char *handle; /* the user's, in Base64 */
} test_passkey;

const char *new_key(void);

/* Adds a passkey, whose counter says `count`, to the client's account. */
test_passkey add_passkey(sf_test_client *client, const char *key, unsigned char count);

/* Signs in with it, from a new address. */
const sf_test_response *use_passkey(test_passkey passkey, unsigned char count);

/* The provider signs with `key`, and says that its subject 7 has `email`. */
sf_test_client *sign_in_at_provider(const char *key, const char *email);

#endif
