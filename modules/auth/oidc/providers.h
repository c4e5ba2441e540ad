/* The providers that the settings name, what they publish, and the ID tokens that they sign. */
#ifndef SF_AUTH_OIDC_PROVIDERS_H
#define SF_AUTH_OIDC_PROVIDERS_H

#include <pthread.h>
#include <sf/auth_flow.h>
#include <sf/auth_oidc.h>

/* JSON that a provider publishes, as it was last fetched. */
typedef struct sf_oidc_document {
    pthread_mutex_t lock; /* held during a fetch, so that others wait for its result */
    char *text;           /* from malloc, or NULL */
    int64_t fresh_until;
    int64_t no_retry_until;   /* after a failure */
    int64_t no_refetch_until; /* after a fetch that was asked for while it was fresh */
    sf_error failure;
} sf_oidc_document;

typedef struct sf_oidc_provider {
    struct sf_oidc_provider *next;
    const char *name; /* in lower case, as paths have it */
    const char *label;
    const char *issuer; /* without a slash at its end */
    const char *client_id;
    const char *secret_setting;
    const char *auth_method; /* how the secret is sent; NULL to go by the metadata */
    sf_oidc_document metadata;
    sf_oidc_document keys;
} sf_oidc_provider;

/* Reads the settings into a list sorted by name. The module's state points to its first. */
sf_status sf_oidc_providers_configure(sf_app *app, void *state, sf_error *error);

sf_oidc_provider *sf_oidc_providers(const sf_app *app);

/* Each gives NULL if there is none, and takes NULL. */
sf_oidc_provider *sf_oidc_provider_named(const sf_app *app, const char *name);
sf_oidc_provider *sf_oidc_provider_of(const sf_app *app, const char *issuer);

/* Whether it is an https URL without a fragment, or such an http URL on this machine. */
bool sf_oidc_url_is_safe(sf_arena *arena, const char *url);

/* A member that is text, or NULL. */
const char *sf_oidc_text(const json_t *object, const char *name);

/* Whether the value is `text`, or a list that has it. */
bool sf_oidc_includes(const json_t *value, const char *text);

/* Gives the provider's metadata, with its issuer and endpoints checked. NULL on failure. */
json_t *sf_oidc_metadata(const sf_task *task, sf_oidc_provider *provider, sf_error *error);

/* Gives its list of keys, or NULL. With `again` they are fetched anew, once a minute at most. */
json_t *sf_oidc_keys(const sf_task *task, sf_oidc_provider *provider, const json_t *metadata,
                     bool again, sf_error *error);

/* Gives the claims of an ID token that is the provider's, for us and for now. NULL if not. */
json_t *sf_oidc_verify(const sf_task *task, sf_oidc_provider *provider, const json_t *metadata,
                       const char *token, const char *nonce, sf_error *error);

extern const sf_auth_method sf_oidc_method;

/* Whether the call's account has an identity at the provider. */
bool sf_oidc_has_linked(const sf_auth_call *call, const sf_oidc_provider *provider);

/* The flows of visits.c and confirm_link.c. */
extern const sf_auth_extension sf_oidc_visits, sf_oidc_confirm_link;

/* How far a provider's clock may differ from ours. */
enum { SF_OIDC_SKEW_SECONDS = 60 };

#endif
