/* Mail that tells an account's owner of a change, or of a sign-in from a new device. */
#include "notices.sql.h"
#include "recovery/recovery.h"
#include "sessions/agents.h"
#include "throttle/clients.h"

#include <string.h>

#define HELD_FOR (60 * SF_AUTH_MINUTE)

enum { MOST_DEVICES = 50, BATCH = 100 };

const sf_limit sf_auth_notice_limit = SF_AUTH_LIMIT("sf.notice-mail", 3, "1h");

typedef struct notice {
    const char *to;
    const char *event;
    const char *language;
    const char *new_email;
    bool to_earlier; /* `to` is not the account's email */
    int64_t entry;   /* of the change whose recovery link it has, or 0 */
    int64_t unlocks;
    sf_request *req; /* that caused it, or NULL */
    int64_t at;
    int64_t times; /* how many held notices it stands for, or 0 */
} notice;

static bool is(const char *event, const char *name)
{
    return strcmp(event, name) == 0;
}

/* A module's own kind of change, for which mail/notice-subject.txt has no sentence, is "other". */
json_t *sf_auth_notice_event(const sf_task *task, const char *name)
{
    json_t *event = sf_json_make(task->arena, SF_JSON(name, true));
    sf_buffer subject = { .arena = task->arena };
    sf_app_render(task->app, &subject, "mail/notice-subject.txt", NULL,
                  sf_json_make(task->arena, SF_JSON("event", event)), NULL);
    return sf_text_is_blank(sf_buffer_text(&subject))
               ? sf_json_make(task->arena, SF_JSON("other", true))
               : event;
}

const char *sf_auth_notice_address(const char *address)
{
    return address && !is(address, "global") ? address : NULL;
}

/* It holds no text that a client chose, since the client may be the thief whom it reports. */
static void send_notice(const sf_task *task, notice it)
{
    const char *address = it.req ? sf_request_client(it.req) : NULL;
    sf_auth_agent agent = sf_auth_agent_of(it.req ? sf_request_header(it.req, "User-Agent") : NULL);
    bool can_reset = sf_auth_state_of(task->app)->pages && sf_auth_can_mail(task->app) &&
                     !it.to_earlier && !is(it.event, "email-changed") &&
                     !is(it.event, "user-deleted");

    sf_error error;
    /* clang-format off */
    sf_status status = sf_auth_send_mail(task, "mail/notice.txt",
        (sf_mail){ .to = it.to, .language = it.language, .priority = 5 },
        SF_JSON("event", sf_auth_notice_event(task, it.event),
                "newEmail", it.new_email,
                "time", sf_auth_time_text(task->arena, it.at),
                "link", it.entry ? sf_auth_recovery_link(task, it.entry) : NULL,
                "times", it.times,
                "address", sf_auth_notice_address(address),
                "browser", agent.browser,
                "system", agent.system,
                "canReset", can_reset,
                "site", sf_app_base_url(task->app)), &error);
    /* clang-format on */

    /* A fault in the template must not keep an owner from changing a stolen password. */
    if (status != SF_OK && sf_db_status(task->db, NULL) == SF_OK)
        sf_app_log(task->app, SF_LOG_ERROR, "a notice of %s was not mailed: %s", it.event,
                   error.message);
}

static void send_or_hold(const sf_task *task, notice it)
{
    if (!sf_mail_available(task->app) || !strchr(it.to, '@'))
        return;
    it.at = sf_app_now(task->app);
    const char *key =
        sf_arena_printf(task->arena, "%s:%s", sf_auth_digest(task->arena, it.to), it.event);
    if (it.unlocks) /* as by a recovery, which may have ended the links that were mailed */
        key = sf_arena_printf(task->arena, "%s:%lld", key, (long long)it.unlocks);
    if (sf_limiter_consume(sf_limiter_for(sf_app_limits(task->app), &sf_auth_notice_limit, NULL),
                           key)
            .allowed)
        send_notice(task, it);
    else
        sf_db_query(task->db, SQL_HOLD_NOTICE, it.to, it.event, it.language, it.at);
}

sf_status sf_auth_send_held_notices(const sf_task *task, sf_error *error)
{
    if (!sf_mail_available(task->app))
        return SF_OK;
    sf_rows *due =
        sf_db_query(task->db, SQL_LIST_DUE_NOTICES, sf_app_now(task->app) - HELD_FOR, BATCH);
    for (size_t i = 0; i < sf_rows_count(due); i++) {
        notice it = { .to = sf_rows_text(due, i, "email"), .event = sf_rows_text(due, i, "event") };
        sf_db_begin(task->db);
        sf_rows *held = sf_db_query(task->db, SQL_TAKE_HELD_NOTICE, it.to, it.event);
        it.language = sf_rows_text(held, 0, "language");
        it.at = sf_rows_int(held, 0, "first_at");
        it.times = sf_rows_int(held, 0, "times");
        sf_rows *linked = sf_auth_recovery_unmailed(task, it.to, it.event);
        /* Without `times`, another process was first. Each account of the address gets its link. */
        for (size_t k = 0; it.times && (k == 0 || k < sf_rows_count(linked)); k++) {
            it.entry = sf_rows_int(linked, k, "id");
            send_notice(task, it);
        }
        sf_db_commit(task->db);
    }
    if (sf_rows_count(due) == BATCH && sf_db_status(task->db, NULL) == SF_OK)
        sf_app_wake(task->app, SF_AUTH_HELD_NOTICES_JOB);
    return sf_db_status(task->db, error);
}

/* What tells clients apart without a cookie. Digits are left out, so that an update is no news. */
static const char *mark_of(sf_request *req)
{
    sf_buffer text = { .arena = sf_request_arena(req) };
    sf_buffer_printf(&text, "%s ", sf_request_client(req));
    for (const char *c = sf_request_header(req, "User-Agent"); c && *c;) {
        size_t size = strcspn(c, "0123456789");
        sf_buffer_printf(&text, "%.*s", (int)size, c);
        c += size + strspn(c + size, "0123456789");
    }
    return sf_auth_digest(text.arena, sf_buffer_text(&text));
}

typedef struct history {
    const sf_rows *devices; /* the latest first */
    const char *mark;       /* the request's */
    int64_t generation;     /* in which that mark last signed in, or 0 */
    const char *language;   /* the account's, or else the request's */
} history;

static history history_of(const sf_task *task, sf_request *req, const sf_auth_account *user)
{
    history past = { .devices = sf_db_query(task->db, SQL_LIST_DEVICES, user->id) };
    past.language = sf_rows_text(past.devices, 0, "language");
    if (!req)
        return past;
    if (!past.language)
        past.language = sf_request_language(req);
    past.mark = mark_of(req);
    for (size_t i = 0; i < sf_rows_count(past.devices); i++)
        if (is(sf_rows_text(past.devices, i, "mark"), past.mark))
            past.generation = sf_rows_int(past.devices, i, "generation");
    return past;
}

/* Only a client that the account knows may choose it, so that a thief cannot garble the warning. */
static void adopt_language(sf_request *req, const sf_auth_account *user, history *past)
{
    past->language = sf_request_language(req);
    sf_db_query(sf_request_db(req), SQL_SET_LANGUAGE, user->id, past->language);
}

static void note_device(const sf_task *task, const sf_auth_account *user, const history *past)
{
    if (!past->generation && sf_rows_count(past->devices) >= MOST_DEVICES)
        sf_db_query(task->db, SQL_FORGET_DEVICE, user->id,
                    sf_rows_text(past->devices, sf_rows_count(past->devices) - 1, "mark"));
    sf_db_query(task->db, SQL_NOTE_DEVICE, user->id, past->mark, user->client_generation,
                past->language, sf_app_now(task->app));
}

static bool is_familiar(sf_request *req, const sf_auth_account *user, const history *past)
{
    if (sf_rows_count(past->devices))
        return past->generation == user->client_generation || sf_auth_known_device(req, user);
    /* The account is new, or last signed in under a release that kept no devices. */
    return sf_auth_client_of(req, user).known ||
           !sf_rows_count(sf_db_query(sf_request_db(req), SQL_FIND_EARLIER_SIGN_IN, user->id));
}

void sf_auth_notice_sign_in(sf_request *req, const sf_auth_account *user)
{
    sf_task task = sf_request_task(req);
    history past = history_of(&task, req, user);
    if (is_familiar(req, user, &past))
        adopt_language(req, user, &past);
    else
        send_or_hold(&task, (notice){ .to = user->name,
                                      .event = "new-device",
                                      .language = past.language,
                                      .req = req });
    note_device(&task, user, &past);
}

void sf_auth_notice_change(const sf_auth_call *call, const sf_auth_change *change, int64_t entry,
                           const char *former_name)
{
    const sf_task *task = &call->task;
    const sf_auth_account *user = &call->account;
    sf_request *req = call->req;
    history past = history_of(task, req, user);
    /* Without a session, a browser's own language does not outweigh one that was chosen. */
    if (past.generation && (call->session || sf_request_cookie(req, "locale")))
        adopt_language(req, user, &past);
    /* A new password forgets every device but the one that chose it. */
    if (req && (change->ends & SF_AUTH_ENDS_CLIENTS))
        note_device(task, user, &past);

    notice it = { .to = former_name,
                  .event = change->name,
                  .language = past.language,
                  .new_email = !is(former_name, user->name) ? user->name : NULL,
                  .unlocks = user->unlocks,
                  .req = req };
    const char *link_to = change->minor ? NULL : sf_auth_recovery_address(call, entry, former_name);
    bool elsewhere = link_to && !is(link_to, former_name);
    if (elsewhere) {
        notice linked = it;
        linked.to = link_to;
        linked.to_earlier = true;
        linked.entry = entry;
        send_or_hold(task, linked);
    }
    it.entry = link_to && !elsewhere ? entry : 0;
    send_or_hold(task, it);
}
