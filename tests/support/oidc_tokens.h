/* What the tests of OpenID Connect need to play a provider. */
#ifndef TESTS_OIDC_TOKENS_H
#define TESTS_OIDC_TOKENS_H

#include "support/account.h"

#include <cjose/cjose.h>
#include <sf/testing_fetch.h>

static cjose_jwk_t *signer;
static const char *header; /* of the tokens that `signer` signs */

static inline void release_key(void *key)
{
    cjose_jwk_release(key);
}

static inline json_t *parsed(const char *text)
{
    json_t *json = sf_json_parse(scratch_arena(), text, strlen(text), NULL);
    assert_non_null(json);
    return json;
}

static inline long long seconds_from_now(int seconds)
{
    return sf_app_now(sf_test_task(app)->app) / 1000 + seconds;
}

static inline const char *parameter(const char *url, const char *name)
{
    assert_has(url, scratch_printf("%s=", name));
    const char *value = strstr(url, scratch_printf("%s=", name)) + strlen(name) + 1;
    return scratch_printf("%.*s", (int)strcspn(value, "&"), value);
}

static inline const char *sign(const char *claims)
{
    cjose_jws_t *jws = cjose_jws_sign(signer, (cjose_header_t *)parsed(header),
                                      (const uint8_t *)claims, strlen(claims), NULL);
    const char *token;
    assert_true(cjose_jws_export(jws, &token, NULL));
    token = scratch_printf("%s", token);
    cjose_jws_release(jws);
    return token;
}

static inline void assert_refused(const sf_test_response *response, int status, const char *code)
{
    sf_assert_status(response, status);
    sf_assert_json(response, "code", code);
}

/* Takes all of the app's calls, and tells how many went to `path`. */
static inline int calls_to(const char *path)
{
    int count = 0;
    for (const sf_fetch_request *call; (call = sf_test_take_call(app));)
        count += strstr(call->url, path) != NULL;
    return count;
}

#endif
