/*
 * The checks of WebAuthn that need no database: who the site is, and what a browser has sent. Bytes
 * travel as URL-safe Base64 here, as they do in WebAuthn's JSON.
 */
#ifndef SF_PASSKEYS_WEBAUTHN_H
#define SF_PASSKEYS_WEBAUTHN_H

#include <sf/auth_flow.h>

/* As COSE numbers them. */
enum { SF_PASSKEY_ES256 = -7, SF_PASSKEY_ED25519 = -8, SF_PASSKEY_RS256 = -257 };

/* The relying party. All is NULL if no browser would allow passkeys at the site's address. */
typedef struct sf_passkey_party {
    const char *id; /* the host */
    const char *origin;
    bool stands_in; /* the host is localhost, in place of a loopback address */
} sf_passkey_party;

sf_passkey_party sf_passkey_party_at(sf_arena *arena, const char *base_url);

/* What a browser claims. None of it is proved before sf_passkey_is_signed_by. */
typedef struct sf_passkey_answer {
    const char *credential_id;
    const char *challenge; /* decoded */
    int64_t sign_count;
    const char *public_key;  /* of a new passkey alone */
    const char *transports;  /* likewise: how the browser reached it, with spaces between */
    const char *user_handle; /* the rest is of an assertion alone, and this may be NULL */
    sf_bytes message;
    sf_bytes signature;
} sf_passkey_answer;

/*
 * Each reads the JSON form of a PublicKeyCredential, from create() or from get(). It refuses one
 * that is malformed, is for another site, or was made without verifying the user.
 */
SF_MUST_USE sf_auth_result sf_passkey_read_new(sf_arena *arena, sf_passkey_party party,
                                               const json_t *credential, sf_passkey_answer *answer);
SF_MUST_USE sf_auth_result sf_passkey_read_assertion(sf_arena *arena, sf_passkey_party party,
                                                     const json_t *credential,
                                                     sf_passkey_answer *answer);

bool sf_passkey_is_signed_by(sf_arena *arena, const sf_passkey_answer *answer,
                             const char *public_key);

/* Returns the bytes in URL-safe Base64, or "" once the arena has failed. */
const char *sf_passkey_encode(sf_arena *arena, const void *data, size_t size);

#endif
