#include "keys.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sf/testing_fetch.h>

enum { NUMBER_SIZE = 32, PRESENT_AND_VERIFIED = 0x05, HAS_KEY = 0x40 };

static const char *base64url(const void *data, size_t size)
{
    char *text = sf_arena_alloc(scratch_arena(), 2 * size + 5);
    EVP_EncodeBlock((unsigned char *)text, data, (int)size);
    text[strcspn(text, "=")] = '\0';
    for (char *c = text; (c = strpbrk(c, "+/"));)
        *c = *c == '+' ? '-' : '_';
    return text;
}

static const char *encoded(const char *text)
{
    return base64url(text, strlen(text));
}

static void release_key(void *key)
{
    EVP_PKEY_free(key);
}

const char *new_key(void)
{
    EVP_PKEY *key = scratch_defer(release_key, EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"));
    unsigned char *der = NULL;
    int size = i2d_PrivateKey(key, &der);
    char hex[512];
    assert_true(OPENSSL_buf2hexstr_ex(hex, sizeof hex, NULL, der, (size_t)size, '\0'));
    OPENSSL_free(der);
    return scratch_printf("%s", hex);
}

static EVP_PKEY *read_key(const char *hex)
{
    long size = 0;
    unsigned char *der = OPENSSL_hexstr2buf(hex, &size);
    EVP_PKEY *key = d2i_AutoPrivateKey(NULL, &(const unsigned char *){ der }, size);
    OPENSSL_free(der);
    return scratch_defer(release_key, key);
}

/* The public point: x, and then y. */
static const unsigned char *point_of(const char *key)
{
    unsigned char *point = sf_arena_alloc(scratch_arena(), 1 + 2 * NUMBER_SIZE);
    assert_true(EVP_PKEY_get_octet_string_param(read_key(key), OSSL_PKEY_PARAM_PUB_KEY, point,
                                                1 + 2 * NUMBER_SIZE, NULL));
    return point + 1;
}

/* An ES256 signature in DER. */
static sf_bytes sign(const char *key, const void *data, size_t size)
{
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    size_t length = 80;
    unsigned char *signature = sf_arena_alloc(scratch_arena(), length);
    assert_true(EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, read_key(key)));
    assert_true(EVP_DigestSign(context, signature, &length, data, size));
    EVP_MD_CTX_free(context);
    return (sf_bytes){ signature, length };
}

static const char *client_data(const char *type, const sf_test_response *options)
{
    sf_assert_status(options, 200);
    return sf_json_text(scratch_arena(),
                        SF_JSON("type", type, "origin", "https://" HOST, "challenge",
                                sf_test_json(options, "publicKey.challenge")));
}

static void add_digest(sf_buffer *data, const char *text)
{
    unsigned char digest[SHA256_DIGEST_LENGTH];
    sf_buffer_add(data, SHA256((const unsigned char *)text, strlen(text), digest), sizeof digest);
}

static sf_buffer authenticator_data(unsigned char flags, unsigned char count)
{
    sf_buffer data = { .arena = scratch_arena() };
    add_digest(&data, HOST);
    sf_buffer_add(&data, (unsigned char[]){ flags, 0, 0, 0, count }, 5);
    return data;
}

test_passkey add_passkey(sf_test_client *client, const char *key, unsigned char count)
{
    const char *id = "the key of Bob's";
    sf_buffer data = authenticator_data(PRESENT_AND_VERIFIED | HAS_KEY, count);
    sf_buffer_add(&data, (char[18]){ [17] = (char)strlen(id) }, 18); /* no AAGUID, and a length */
    sf_buffer_add(&data, id, strlen(id));
    sf_buffer_printf(&data, "\xa5\x01\x02\x03\x26\x20\x01\x21\x58\x20"); /* COSE, up to x */
    sf_buffer_add(&data, point_of(key), NUMBER_SIZE);
    sf_buffer_printf(&data, "\x22\x58\x20");
    sf_buffer_add(&data, point_of(key) + NUMBER_SIZE, NUMBER_SIZE);

    sf_buffer object = { .arena = scratch_arena() };
    sf_buffer_printf(&object, "\243\143fmt\144none\147attStmt\240\150authData\130%c",
                     (int)data.size);
    sf_buffer_add(&object, data.data, data.size);
    const sf_test_response *options =
        sf_test_post(client, "/api/passkeys/options", "password=" PASSWORD);
    const sf_data response =
        SF_JSON("clientDataJSON", encoded(client_data("webauthn.create", options)),
                "attestationObject", base64url(object.data, object.size));
    sf_assert_status(sf_test_post(client, "/api/passkeys", "{\"name\":\"Phone\",\"credential\":%s}",
                                  sf_json_text(scratch_arena(), SF_JSON("response", response))),
                     201);
    return (test_passkey){ key, encoded(id), sf_test_json(options, "publicKey.user.id") };
}

const sf_test_response *use_passkey(test_passkey passkey, unsigned char count)
{
    sf_test_client *user = stranger();
    const char *client =
        client_data("webauthn.get", sf_test_post(user, "/api/passkeys/login/options", "{}"));
    sf_buffer data = authenticator_data(PRESENT_AND_VERIFIED, count);
    const char *authenticator = base64url(data.data, data.size);
    add_digest(&data, client);
    sf_bytes signature = sign(passkey.key, data.data, data.size);
    const sf_data response =
        SF_JSON("clientDataJSON", encoded(client), "authenticatorData", authenticator, "signature",
                base64url(signature.data, signature.size), "userHandle", passkey.handle);
    return sf_test_post(
        user, "/api/passkeys/login", "{\"credential\":%s}",
        sf_json_text(scratch_arena(), SF_JSON("id", passkey.id, "response", response)));
}

static const char *id_token(const char *key, const char *nonce, const char *email)
{
    int64_t now = time_then.wall / 1000;
    const char *claims = sf_json_text(
        scratch_arena(), SF_JSON("iss", ISSUER, "aud", "app", "sub", "7", "iat", now, "exp",
                                 now + 60, "nonce", nonce, "email", email, "email_verified", true));
    const char *start = scratch_printf("%s.%s", encoded("{\"alg\":\"ES256\"}"), encoded(claims));
    sf_bytes der = sign(key, start, strlen(start));
    ECDSA_SIG *pair = d2i_ECDSA_SIG(NULL, &(const unsigned char *){ der.data }, (long)der.size);
    unsigned char raw[64];
    BN_bn2binpad(ECDSA_SIG_get0_r(pair), raw, 32);
    BN_bn2binpad(ECDSA_SIG_get0_s(pair), raw + 32, 32);
    ECDSA_SIG_free(pair);
    return scratch_printf("%s.%s", start, base64url(raw, sizeof raw));
}

static void provide(const char *path, sf_data json)
{
    const sf_fetch_response answer = { .status = 200, .body = sf_json_text(scratch_arena(), json) };
    sf_test_answer(app, scratch_printf(ISSUER "%s", path), &answer);
}

sf_test_client *sign_in_at_provider(const char *key, const char *email)
{
    provide("/.well-known/",
            SF_JSON("issuer", ISSUER, "authorization_endpoint", ISSUER "/auth", "token_endpoint",
                    ISSUER "/token", "jwks_uri", ISSUER "/keys"));
    const sf_fetch_response keys = {
        .status = 200,
        .body = scratch_printf(
            "{\"keys\":[{\"kty\":\"EC\",\"crv\":\"P-256\",\"x\":\"%s\",\"y\":\"%s\"}]}",
            base64url(point_of(key), NUMBER_SIZE),
            base64url(point_of(key) + NUMBER_SIZE, NUMBER_SIZE)),
    };
    sf_test_answer(app, ISSUER "/keys", &keys);

    sf_test_client *client = stranger();
    const char *url = sf_test_json(sf_test_post(client, "/api/oidc/id/login", "{}"), "url");
    provide("/token", SF_JSON("access_token", "token", "id_token",
                              id_token(key, value_after(url, "&nonce="), email)));
    sf_assert_status(sf_test_post(client, "/api/oidc/id/callback", "code=code&state=%s",
                                  value_after(url, "&state=")),
                     200);
    return client;
}
