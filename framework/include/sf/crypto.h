/* Tokens, digests and password hashes. A function that returns text gives NULL on failure. */
#ifndef SF_CRYPTO_H
#define SF_CRYPTO_H

#include <sf/arena.h>
#include <sf/error.h>

SF_BEGIN_DECLS

/* Fills `out` from the system's secure generator. Returns false if that cannot start. */
SF_MUST_USE bool sf_random_bytes(void *out, size_t size);

/* Returns 256 random bits as 43 URL-safe characters. A failure marks the arena as failed. */
const char *sf_random_token(sf_arena *arena);

/* Returns the SHA-256 of the bytes in lower-case hex. A failure marks the arena as failed. */
const char *sf_sha256(sf_arena *arena, const void *data, size_t size);

/*
 * Returns the HMAC-SHA-256 of the bytes in lower-case hex. Compare it with sf_secret_equal. A NULL
 * or empty key gives NULL, so a secret that was never set matches nothing.
 *
 * To receive a signed webhook, check the bytes as they were sent, before you parse them. Whoever
 * has seen a message can send it again, so store each event's id under a unique constraint.
 *
 * ```c
 * #include <string.h>
 *
 * static bool is_signed(sf_request *req, const char *key)
 * {
 *     sf_bytes body = sf_request_body(req);
 *     const char *mac = sf_hmac_sha256(sf_request_arena(req), key, key ? strlen(key) : 0,
 *                                      body.data, body.size);
 *     return sf_secret_equal(mac, sf_request_header(req, "X-Signature"));
 * }
 * ```
 */
const char *sf_hmac_sha256(sf_arena *arena, const void *key, size_t key_size, const void *data,
                           size_t size);

/* Writes the 20 bytes of HMAC-SHA-1, which one-time codes need. Returns false on failure. */
SF_MUST_USE bool sf_hmac_sha1(const void *key, size_t key_size, const void *data, size_t size,
                              unsigned char out[20]);

/*
 * Whether two texts are equal, in a time that depends on their lengths alone. NULL equals nothing.
 */
bool sf_secret_equal(const char *a, const char *b);

/* How much memory and how many passes Argon2id spends on one password. */
typedef struct sf_password_cost {
    int64_t memoryKib;
    int64_t passes;
} sf_password_cost;

/* Returns a salted Argon2id hash in the PHC format. A failure marks the arena as failed. */
const char *sf_password_hash(sf_arena *arena, const char *password, sf_password_cost cost);

/* SF_OK if the password is right, SF_INVALID if not, SF_NO_MEMORY if it could not be checked. */
SF_MUST_USE sf_status sf_password_verify(const char *hash, const char *password);

/* Whether the hash was made with less memory or fewer passes than `cost`. */
bool sf_password_outdated(const char *hash, sf_password_cost cost);

SF_END_DECLS

#endif
