/* Verifies an ID token, as section 3.1.3.7 of OpenID Connect Core asks. */
#include "providers.h"

#include "loaded/cjose.h"
#include "loaded/crypto.h"

#include <cjose/cjose.h>
#include <openssl/err.h>
#include <string.h>

enum { LONGEST_TOKEN = 32 * 1024, LONGEST_SUBJECT = 255, LEAST_RSA_BITS = 2048 };
enum { OLDEST_SECONDS = 600 };

typedef struct algorithm {
    const char *name;
    const char *key_type;
    const char *curve;
} algorithm;

/*
 * cjose would also take an HMAC by a key that the provider has published, which anyone can make.
 * It checks neither a key's curve nor its size.
 */
static const algorithm algorithms[] = {
    { "RS256", "RSA", NULL },   { "RS384", "RSA", NULL },   { "RS512", "RSA", NULL },
    { "PS256", "RSA", NULL },   { "PS384", "RSA", NULL },   { "PS512", "RSA", NULL },
    { "ES256", "EC", "P-256" }, { "ES384", "EC", "P-384" }, { "ES512", "EC", "P-521" },
};

static bool has(const json_t *object, const char *name, const char *text)
{
    return sf_secret_equal(sf_oidc_text(object, name), text);
}

static bool has_or_lacks(const json_t *object, const char *name, const char *text)
{
    return !json_object_get(object, name) || has(object, name, text);
}

static const algorithm *algorithm_of(const json_t *header)
{
    for (size_t i = 0; i < sizeof algorithms / sizeof *algorithms; i++)
        if (has(header, "alg", algorithms[i].name))
            return &algorithms[i];
    return NULL;
}

static bool fits(const json_t *key, const algorithm *used, const char *key_id)
{
    return has(key, "kty", used->key_type) && (!used->curve || has(key, "crv", used->curve)) &&
           has_or_lacks(key, "use", "sig") && has_or_lacks(key, "alg", used->name) &&
           (!key_id || has(key, "kid", key_id));
}

/* Each try has a copy of its own, since cjose keeps what it has computed for a key. */
static bool signed_by(sf_arena *arena, const char *token, const algorithm *used, json_t *key)
{
    const char *text = sf_json_text(arena, SF_DATA(key));
    cjose_jwk_t *jwk = cjose_jwk_import(text, strlen(text), NULL);
    cjose_jws_t *jws = cjose_jws_import(token, strlen(token), NULL);
    bool valid = jwk && jws &&
                 (used->curve || cjose_jwk_get_keysize(jwk, NULL) >= LEAST_RSA_BITS) &&
                 cjose_jws_verify(jws, jwk, NULL);
    cjose_jws_release(jws);
    if (jwk)
        cjose_jwk_release(jwk);
    /* What a failure leaves in OpenSSL's queue would be blamed on this thread's next TLS call. */
    ERR_clear_error();
    return valid;
}

static sf_status check_signature(const sf_task *task, sf_oidc_provider *provider,
                                 const json_t *metadata, const char *token, const json_t *header,
                                 sf_error *error)
{
    const algorithm *used = algorithm_of(header);
    if (!used || json_object_get(header, "crit"))
        return sf_fail(error, SF_INVALID, "its ID token has a refused algorithm or extension");

    /* If no known key has signed it, the provider may have a new one. */
    for (int round = 0; round < 2; round++) {
        json_t *keys = sf_oidc_keys(task, provider, metadata, round > 0, error);
        if (!keys)
            return SF_UNAVAILABLE;
        for (size_t i = 0; i < json_array_size(keys); i++) {
            json_t *key = json_array_get(keys, i);
            if (fits(key, used, sf_oidc_text(header, "kid")) &&
                signed_by(task->arena, token, used, key))
                return SF_OK;
        }
    }
    return sf_fail(error, SF_INVALID, "its ID token is signed by none of its keys");
}

/* Google documents a second spelling of its issuer. */
static bool is_issued_by(const json_t *claims, const char *issuer)
{
    return has(claims, "iss", issuer) || (strcmp(issuer, "https://accounts.google.com") == 0 &&
                                          has(claims, "iss", "accounts.google.com"));
}

/* The name of the first claim that is wrong, or NULL. A time that is absent reads as 1970. */
static const char *wrong_claim(const json_t *claims, const char *issuer, const char *client_id,
                               const char *nonce, double now)
{
    const json_t *audience = json_object_get(claims, "aud");
    const char *subject = sf_oidc_text(claims, "sub");
    double issued = json_number_value(json_object_get(claims, "iat"));
    if (!is_issued_by(claims, issuer))
        return "iss";
    if (!sf_oidc_includes(audience, client_id))
        return "aud";
    if (!(json_array_size(audience) > 1 ? has : has_or_lacks)(claims, "azp", client_id))
        return "azp";
    if (json_number_value(json_object_get(claims, "exp")) <= now - SF_OIDC_SKEW_SECONDS)
        return "exp";
    if (issued > now + SF_OIDC_SKEW_SECONDS || issued < now - OLDEST_SECONDS - SF_OIDC_SKEW_SECONDS)
        return "iat";
    if (json_number_value(json_object_get(claims, "nbf")) > now + SF_OIDC_SKEW_SECONDS)
        return "nbf";
    if (!has(claims, "nonce", nonce))
        return "nonce";
    return !subject || !*subject || strlen(subject) > LONGEST_SUBJECT ? "sub" : NULL;
}

static void release(void *jws)
{
    cjose_jws_release(jws);
}

json_t *sf_oidc_verify(const sf_task *task, sf_oidc_provider *provider, const json_t *metadata,
                       const char *token, const char *nonce, sf_error *error)
{
    if (sf_library_load(&libcjose, error) != SF_OK || sf_library_load(&libcrypto, error) != SF_OK)
        return NULL;
    size_t size = token ? strlen(token) : 0;
    cjose_jws_t *jws = size && size <= LONGEST_TOKEN ? cjose_jws_import(token, size, NULL) : NULL;
    uint8_t *payload;
    if (!jws || !sf_arena_defer(task->arena, release, jws) ||
        !cjose_jws_get_plaintext(jws, &payload, &size, NULL)) {
        sf_fail(error, SF_INVALID, "its ID token is missing, malformed or of an unknown algorithm");
        return NULL;
    }
    const json_t *header = (const json_t *)cjose_jws_get_protected(jws);
    if (check_signature(task, provider, metadata, token, header, error) != SF_OK)
        return NULL;

    json_t *claims = sf_json_parse(task->arena, payload, size, NULL);
    const char *wrong = wrong_claim(claims, sf_oidc_text(metadata, "issuer"), provider->client_id,
                                    nonce, (double)sf_app_system_time(task->app) / 1000);
    if (wrong)
        sf_fail(error, SF_INVALID, "its ID token has a wrong %s", wrong);
    return wrong ? NULL : claims;
}
