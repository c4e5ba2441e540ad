/*
 * The client's side of OAuth 2.0's code flow, with PKCE and a state that is bound to the browser.
 * The app must load sf_fetch_module. No error holds a code, a token or a secret.
 */
#ifndef SF_OAUTH_H
#define SF_OAUTH_H

#include <sf/fetch.h>

SF_BEGIN_DECLS

/* A provider, and what the app is registered as there. */
typedef struct sf_oauth_client {
    const char *authorizeUrl; /* may have a query, such as "?scope=email" */
    const char *tokenUrl;
    const char *id;
    const char *secretSetting; /* the variable that holds the secret, for sf_setting_secret */
    const char *returnPath;    /* where the browser comes back; each provider needs its own */
    bool secretInBody;         /* for a provider that does not take HTTP Basic */
} sf_oauth_client;

/* All of it is in the request's arena. */
typedef struct sf_oauth_grant {
    json_t *tokens;   /* the provider's answer, which has `access_token` */
    const char *note; /* what sf_oauth_start was given */
} sf_oauth_grant;

/* The fields that sf_oauth_finish reads, for SF_FIELDS. `source` is SF_QUERY or SF_BODY. */
/* clang-format off */
#define SF_OAUTH_FIELDS(source) \
    { .name = "code", .in = (source) }, { .name = "state", .in = (source) }, { .name = "error", .in = (source) }, \
    { .name = "error_description", .in = (source) }
/* clang-format on */

/*
 * Starts a sign-in. It returns the address to send the browser to, and sets a cookie that lasts ten
 * minutes. `note` is NULL or up to 2,500 bytes of your own text, which waits encrypted in that
 * cookie for sf_oauth_finish. Several may be under way in one browser, until their cookies
 * fill 4 KiB and the oldest gives way.
 */
const char *sf_oauth_start(sf_request *req, const sf_oauth_client *client, const char *note);

/*
 * Checks the state and exchanges the code for tokens. Call it outside a transaction. SF_NOT_FOUND
 * if this browser did not start this sign-in or was too slow, SF_CONFLICT if the user declined, and
 * SF_FAILED, with the provider's own words, if it reports any other fault. Other results are as for
 * sf_fetch. `grant->note` is filled for every result but SF_NOT_FOUND.
 */
SF_MUST_USE sf_status sf_oauth_finish(sf_request *req, const sf_oauth_client *client,
                                      sf_oauth_grant *grant, sf_error *error);

/* Gets JSON with the grant's access token. NULL on failure. */
json_t *sf_oauth_get(sf_request *req, const sf_oauth_grant *grant, const char *url,
                     sf_error *error);

SF_END_DECLS

#endif
