/* Fetches what a provider publishes when it is first needed, so that one may be down at start. */
#include "providers.h"

#include <sf/fetch.h>
#include <stdlib.h>
#include <string.h>

enum { FRESH_MS = 3600 * 1000, REFETCH_MS = 60 * 1000, RETRY_MS = 5 * 1000 };

typedef sf_status document_check(sf_arena *arena, const sf_oidc_provider *provider,
                                 const json_t *json, sf_error *error);

typedef struct source {
    const sf_oidc_provider *provider;
    const char *url;
    document_check *check;
} source;

const char *sf_oidc_text(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

bool sf_oidc_includes(const json_t *value, const char *text)
{
    for (size_t i = 0; i < json_array_size(value); i++)
        if (sf_secret_equal(json_string_value(json_array_get(value, i)), text))
            return true;
    return sf_secret_equal(json_string_value(value), text);
}

/* A failure leaves the document as it was. */
static sf_status fetch(const sf_task *task, sf_oidc_document *document, source from,
                       sf_error *error)
{
    const sf_fetch_request call = { .url = from.url, .timeout = "5s", .maxSize = 1 << 18 };
    sf_fetch_response answer;
    sf_status status = sf_fetch(task->app, task->db, &call, &answer, error);
    if (status != SF_OK)
        return status;
    status = from.check(task->arena, from.provider,
                        sf_json_parse(task->arena, answer.body, answer.size, NULL), error);
    if (status != SF_OK)
        return status;
    char *text = strdup(answer.body);
    if (!text)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    free(document->text);
    document->text = text;
    document->fresh_until = sf_app_now(task->app) + FRESH_MS;
    return SF_OK;
}

static json_t *read_document(const sf_task *task, sf_oidc_document *document, source from,
                             bool again, sf_error *error)
{
    pthread_mutex_lock(&document->lock);
    int64_t now = sf_app_now(task->app);
    bool due = now >= document->fresh_until && now >= document->no_retry_until;
    if (again && now >= document->no_refetch_until) {
        document->no_refetch_until = now + REFETCH_MS;
        due = true;
    }
    if (due && fetch(task, document, from, &document->failure) != SF_OK)
        document->no_retry_until = sf_app_now(task->app) + RETRY_MS;

    json_t *json = NULL;
    if (now < document->fresh_until)
        json = sf_json_parse(task->arena, document->text, strlen(document->text), error);
    else
        *error = document->failure;
    pthread_mutex_unlock(&document->lock);
    return json;
}

static sf_status check_metadata(sf_arena *arena, const sf_oidc_provider *provider,
                                const json_t *json, sf_error *error)
{
    const char *issuer = sf_oidc_text(json, "issuer");
    if (!issuer)
        return sf_fail(error, SF_INVALID, "its metadata is not JSON with an issuer");
    if (strcmp(issuer, provider->issuer) != 0 &&
        strcmp(issuer, sf_arena_printf(arena, "%s/", provider->issuer)) != 0)
        return sf_fail(error, SF_INVALID, "its metadata names another issuer, %.120s", issuer);

    const char *const *endpoints =
        SF_NAMES("authorization_endpoint", "token_endpoint", "jwks_uri",
                 json_object_get(json, "userinfo_endpoint") ? "userinfo_endpoint" : NULL);
    for (; *endpoints; endpoints++)
        if (!sf_oidc_url_is_safe(arena, sf_oidc_text(json, *endpoints)))
            return sf_fail(error, SF_INVALID, "its %s is no https address", *endpoints);
    return SF_OK;
}

json_t *sf_oidc_metadata(const sf_task *task, sf_oidc_provider *provider, sf_error *error)
{
    const char *url =
        sf_arena_printf(task->arena, "%s/.well-known/openid-configuration", provider->issuer);
    return read_document(task, &provider->metadata, (source){ provider, url, check_metadata },
                         false, error);
}

static sf_status check_keys(sf_arena *arena, const sf_oidc_provider *provider, const json_t *json,
                            sf_error *error)
{
    (void)arena, (void)provider;
    return json_is_array(json_object_get(json, "keys"))
               ? SF_OK
               : sf_fail(error, SF_INVALID, "its jwks_uri gives no list of keys");
}

json_t *sf_oidc_keys(const sf_task *task, sf_oidc_provider *provider, const json_t *metadata,
                     bool again, sf_error *error)
{
    const source from = { provider, sf_oidc_text(metadata, "jwks_uri"), check_keys };
    return json_object_get(read_document(task, &provider->keys, from, again, error), "keys");
}
