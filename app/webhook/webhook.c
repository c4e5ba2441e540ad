/*
 * A user sends a `url` to PUT /api/webhook, and gets a new `secret`. Each new note is then posted
 * to that URL as JSON through the queue, and retried until it gets a 2xx. `X-Signature` holds the
 * HMAC-SHA-256 of the body under the secret, in hex. A receiver on your own machine needs
 * SF_HTTP_ALLOW=127.0.0.1.
 *
 * A thief could set a webhook too. So /account shows it, each change is mailed, and securing the
 * account removes it.
 */
#include "webhook.h"

#include "webhook.sql.h"

#include <sf/auth_flow.h>
#include <sf/fetch.h>
#include <sf/mail.h>
#include <sf/queue.h>
#include <stdlib.h>
#include <string.h>

#define PURPOSE "sample-webhook"

extern const sf_file webhook_files[];

/* With the port, and without the path, which may be a secret. */
static const char *host_in(sf_arena *arena, const char *url)
{
    const char *host = url ? strstr(url, "//") : NULL;
    return host ? sf_arena_printf(arena, "%.*s", (int)strcspn(host + 2, "/?#"), host + 2) : NULL;
}

/* The mail does not quote the URL, which a thief may have chosen. */
static void tell_owner(const sf_task *task, const char *email, bool set)
{
    if (!sf_text_is_email(email) || !sf_mail_available(task->app))
        return;
    sf_mail mail = { .to = email, .language = task->req ? sf_request_language(task->req) : NULL };
    sf_buffer text = { .arena = task->arena };
    sf_app_render(task->app, &text, "mail/webhook.txt", mail.language,
                  sf_json_make(task->arena, SF_JSON("set", set, "app", sf_app_name(task->app),
                                                    "site", sf_app_base_url(task->app))),
                  NULL);
    const char *whole = sf_buffer_text(&text), *end = whole ? strchr(whole, '\n') : NULL;
    if (!end)
        return;
    mail.subject = sf_arena_copy(task->arena, whole, (size_t)(end - whole));
    mail.body = end + 1;
    sf_mail_send(task->app, task->db, &mail, NULL);
}

static void drop(const sf_task *task, int64_t user, const char *email)
{
    if (sf_rows_changed(sf_db_query(task->db, SQL_DELETE_WEBHOOK, user)))
        tell_owner(task, email, false);
}

/* Whoever had the password, a session or a key could set the webhook, so it ends when they do. */
static sf_status drop_when_secured(const sf_task *task, const sf_auth_account *account,
                                   sf_error *error)
{
    sf_db_query(task->db, SQL_NEXT_ROUND, account->id);
    drop(task, account->id, account->email);
    return sf_db_status(task->db, error);
}

/*
 * A request is signed in before its body is read, so a thief could hold one open until the hook has
 * run. The round in which it was let in must still be on when it stores the webhook.
 */
static const sf_slot first_round = SF_SLOT(int64_t);

static int64_t round_of(sf_request *req)
{
    return sf_rows_int(sf_db_query(sf_request_db(req), SQL_LOCK_ROUND, sf_request_user(req)->id), 0,
                       "number");
}

static sf_response *note_round(sf_request *req, const char *argument)
{
    (void)argument;
    sf_request_put(req, &first_round, &(int64_t){ round_of(req) });
    return NULL;
}

static sf_response *set_webhook(sf_request *req)
{
    sf_app *app = sf_request_app(req);
    sf_arena *arena = sf_request_arena(req);
    const char *url = sf_request_field(req, "url");
    if (!sf_fetch_is_url(arena, url))
        return sf_reply_invalid(req, "url",
                                "Enter a web address that starts with http:// or https://.");

    const char *secret = sf_random_token(arena);
    const sf_task task = sf_request_task(req);
    sf_db_begin(task.db);
    const int64_t *round = sf_request_get(req, &first_round);
    if (!round || *round != round_of(req)) {
        sf_db_rollback(task.db);
        return sf_reply_error(req, 401, NULL, SF_MSG("You need to sign in."));
    }
    sf_db_query(task.db, SQL_SET_WEBHOOK, sf_request_user(req)->id,
                sf_app_seal(app, arena, PURPOSE, url), sf_app_seal(app, arena, PURPOSE, secret));
    tell_owner(&task, sf_request_user(req)->email, true);
    sf_db_commit(task.db);
    return sf_reply(req, 200, SF_JSON("url", url, "secret", secret));
}

static const sf_route set_route = {
    SF_PUT("/api/webhook", set_webhook),
    .summary = "Have new notes posted to a URL, signed with a new secret",
    .requireAuth = true,
    .authorize = { .check = note_round },
    .rateLimit = { .limit = 60, .window = "1h", .by = SF_BY_USER },
    .fields = SF_FIELDS({ .name = "url", .type = SF_URL, .required = true, .max = 2000 }),
};

static sf_response *delete_webhook(sf_request *req)
{
    const sf_task task = sf_request_task(req);
    sf_db_begin(task.db);
    drop(&task, strtoll(sf_request_user(req)->id, NULL, 10), sf_request_user(req)->email);
    sf_db_commit(task.db);
    return sf_request_route(req)->page ? sf_reply_redirect(req, "/account#webhook")
                                       : sf_reply_empty(req, 204);
}

static const sf_route delete_route = {
    SF_DELETE("/api/webhook", delete_webhook),
    .summary = "Stop posting new notes",
    .requireAuth = true,
};

static const sf_route delete_page = {
    SF_POST("/account/webhook/remove", delete_webhook),
    .requireAuth = true,
    .page = true,
};

static void draw_card(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    sf_rows *hook = sf_db_query(task->db, SQL_FIND_WEBHOOK, call->account.id);
    const char *url = sf_app_unseal(task->app, task->arena, PURPOSE, sf_rows_text(hook, 0, "url"));
    sf_auth_give(call, SF_JSON("webhook", url));
}

static const sf_auth_part parts[] = { { SF_AUTH_ON_ACCOUNT, "account-webhook.html", draw_card },
                                      { 0 } };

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

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    return sf_auth_add_hooks(app, &(sf_auth_hooks){ .secured = drop_when_secured }, error);
}

const sf_module webhook_module = {
    .name = "sample-webhook",
    .needs = (const sf_module *const[]){ &sf_fetch_module, NULL },
    .auth = SF_AUTH_EXTEND(&(const sf_auth_extension){ .parts = parts }),
    .routes = (const sf_route *const[]){ &set_route, &delete_route, &delete_page, NULL },
    .queue = SF_QUEUE(&post_job),
    .sealed = sealed,
    .files = webhook_files,
    .configure = configure,
};
