#include "webhook.h"

#include "webhook.sql.h"

#include <sf/auth.h>
#include <sf/fetch.h>
#include <sf/queue.h>
#include <string.h>

#define PURPOSE "sample-webhook"

extern const sf_file webhook_files[];

static sf_response *set_webhook(sf_request *req)
{
    sf_app *app = sf_request_app(req);
    sf_arena *arena = sf_request_arena(req);
    const char *url = sf_request_field(req, "url");
    if (!sf_fetch_is_url(arena, url))
        return sf_reply_invalid(req, "url",
                                "Enter a web address that starts with http:// or https://.");

    const char *secret = sf_random_token(arena);
    sf_db_query(sf_request_db(req), SQL_SET_WEBHOOK, sf_request_user(req)->id,
                sf_app_seal(app, arena, PURPOSE, url), sf_app_seal(app, arena, PURPOSE, secret));
    return sf_reply(req, 200, SF_JSON("url", url, "secret", secret));
}

static const sf_route set_route = {
    SF_PUT("/api/webhook", set_webhook),
    .summary = "Have new notes posted to a URL, signed with a new secret",
    .requireAuth = true,
    .rateLimit = { .limit = 60, .window = "1h", .by = SF_BY_USER },
    .fields = SF_FIELDS({ .name = "url", .type = SF_URL, .required = true, .max = 2000 }),
};

static sf_response *delete_webhook(sf_request *req)
{
    sf_db_query(sf_request_db(req), SQL_DELETE_WEBHOOK, sf_request_user(req)->id);
    return sf_reply_empty(req, 204);
}

static const sf_route delete_route = {
    SF_DELETE("/api/webhook", delete_webhook),
    .summary = "Stop posting new notes",
    .requireAuth = true,
};

/* Each attempt reads the webhook afresh, so correcting its URL rescues the notes that wait. */
static sf_status post_note(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    const char *user = json_string_value(json_object_get(attempt->payload, "user"));
    sf_rows *hook = sf_db_query(task->db, SQL_FIND_WEBHOOK, user);
    if (!sf_rows_count(hook))
        return SF_OK;
    const char *url = sf_app_unseal(task->app, task->arena, PURPOSE, sf_rows_text(hook, 0, "url"));
    const char *key =
        sf_app_unseal(task->app, task->arena, PURPOSE, sf_rows_text(hook, 0, "secret"));
    if (!url || !key)
        return sf_fail(error, SF_FAILED, "the webhook of user %s cannot be unsealed", user);

    const char *body =
        sf_json_text(task->arena, SF_DATA(json_object_get(attempt->payload, "note")));
    const char *mac = sf_hmac_sha256(task->arena, key, strlen(key), body, strlen(body));
    const sf_fetch_request call = {
        .url = url,
        .body = body,
        .headers = SF_NAMES(sf_arena_printf(task->arena, "X-Signature: %s", mac ? mac : "")),
    };
    return sf_fetch(task->app, task->db, &call, NULL, error);
}

/* It has workers of its own, so that a slow receiver holds up no other kind of job. */
static const sf_queue_job post_job = { .name = "post-note", .run = post_note, .workers = 4 };

/* With the port, and without the path, which may be a secret. */
static const char *host_in(sf_arena *arena, const char *url)
{
    const char *host = url ? strstr(url, "//") : NULL;
    return host ? sf_arena_printf(arena, "%.*s", (int)strcspn(host + 2, "/?#"), host + 2) : NULL;
}

void webhook_send_note(sf_request *req, const sf_rows *note)
{
    sf_db *db = sf_request_db(req);
    const char *user = sf_request_user(req)->id;
    const sf_rows *hook = sf_db_query(db, SQL_FIND_WEBHOOK, user);
    if (!sf_rows_count(hook))
        return;
    sf_app *app = sf_request_app(req);
    const char *url =
        sf_app_unseal(app, sf_request_arena(req), PURPOSE, sf_rows_text(hook, 0, "url"));
    sf_queue_add_with(
        app, db, &post_job, SF_JSON("user", user, "note", json_array_get(sf_rows_json(note), 0)),
        (sf_queue_options){ .owner = user, .destination = host_in(sf_request_arena(req), url) });
}

/* With this list, `secret rotate` seals them anew. */
static const sf_sealed sealed[] = {
    { .name = "webhook URLs", .find = SQL_FIND_SEALED_URLS, .replace = SQL_RESEAL_URL },
    { .name = "webhook secrets", .find = SQL_FIND_SEALED_SECRETS, .replace = SQL_RESEAL_SECRET },
    { 0 },
};

const sf_module webhook_module = {
    .name = "sample-webhook",
    .needs =
        (const sf_module *const[]){ &sf_auth_module, &sf_fetch_module, &sf_queue_module, NULL },
    .routes = (const sf_route *const[]){ &set_route, &delete_route, NULL },
    .queue = SF_QUEUE(&post_job),
    .sealed = sealed,
    .files = webhook_files,
};
