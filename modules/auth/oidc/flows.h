/* The trip to a provider and back, and the identities that an account has linked. */
#ifndef SF_AUTH_OIDC_FLOWS_H
#define SF_AUTH_OIDC_FLOWS_H

#include "oidc/providers.h"
#include "sessions/owner.h"
#include "sessions/sign_in.h"

#include <sf/oauth.h>

/* clang-format off */
#define SF_OIDC_SIGN_IN_RULES SF_AUTH_RULES("sf.oidc-calls", "sf.oidc-start")
#define SF_OIDC_CONFIRM_RULES SF_AUTH_MANAGES_ACCOUNT, SF_OIDC_SIGN_IN_RULES
#define SF_OIDC_LINK_RULES SF_AUTH_OWNER_RULES("sf.oidc-calls", "account-password")
#define SF_OIDC_FINISH_RULES SF_AUTH_RULES("sf.oidc-calls", "sf.oidc-return", "sf.oidc-signup")
#define SF_OIDC_UNLINK_RULES SF_AUTH_OWNER_RULES("account-password")
#define SF_OIDC_PASSWORD_FIELD SF_AUTH_FIELD("password", SF_PASSWORD)
/* clang-format on */

extern const sf_limit *const sf_oidc_limits[];
extern const sf_auth_method sf_oidc_method;
extern const sf_auth_fault sf_oidc_no_provider, sf_oidc_no_identity;

/* The provider that the path's `:provider` names, or NULL. Each flow refuses NULL. */
sf_oidc_provider *sf_oidc_provider_in(sf_request *req);

/*
 * A handler calls this before it starts or finishes a trip, so that a slow provider cannot hold
 * every worker. As a route's limit it would be taken before the body is read, and a few clients
 * that sent none could keep everyone from signing in. Returns the refusal, or NULL.
 */
SF_MUST_USE sf_response *sf_oidc_take_place(sf_request *req);

typedef enum sf_oidc_intent { SF_OIDC_SIGN_IN, SF_OIDC_LINK, SF_OIDC_CONFIRM } sf_oidc_intent;

typedef struct sf_oidc_trip {
    sf_oidc_intent intent;
    const char *next;     /* a path on this site, or NULL */
    const char *password; /* for linking */
} sf_oidc_trip;

/* Gives the address to send the browser to. Unlike other flows it sets a cookie, sf/oauth.h's. */
SF_MUST_USE sf_auth_result sf_oidc_start(sf_request *req, sf_oidc_provider *provider,
                                         sf_oidc_trip trip, const char **url);

/*
 * Does what the trip was started for. Its route declares SF_OAUTH_FIELDS. `trip` is filled in once
 * the state is found right, also for a refusal, and `entry` by a sign-in or a confirmation.
 */
SF_MUST_USE sf_auth_result sf_oidc_finish(sf_request *req, sf_oidc_provider *provider,
                                          sf_oidc_trip *trip, sf_auth_entry *entry);

SF_MUST_USE sf_auth_result sf_oidc_unlink(sf_request *req, const char *id, const char *password);

/*
 * Gives [{ id, provider, label, issuer, subject, email, createdAt }], which the request owns. For
 * an issuer that the settings do not name, `provider` is null and `label` is the issuer.
 */
json_t *sf_oidc_identities(sf_request *req, const sf_auth_user *user);

/* The first of the list whose member `name` is `text`, or NULL. */
json_t *sf_oidc_find(const json_t *list, const char *name, const char *text);

#endif
