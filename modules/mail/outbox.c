/* Mail as a job in the queue. */
#include "mailer.h"

#include "sealed.sql.h"

#include <inttypes.h>
#include <string.h>

/* How long a server that is up may put one message off. */
enum { DEFERRAL_MS = 5 * 24 * 3600 * 1000 };

static sf_status deliver(const sf_task *task, const sf_attempt *job, sf_error *error)
{
    /* A message from the outbox of release 0.1.0 keeps its number, which names its file. */
    const json_t *number = json_object_get(job->payload, "number");
    sf_mail_attempt attempt = {
        .task = task,
        .mailer = sf_app_state(task->app, &sf_mail_module),
        .letter = { .number = number ? json_integer_value(number) : job->id,
                    .queued_at = job->addedAt },
        .job = job,
    };
    sf_mail_outcome outcome =
        sf_mail_hand_over(&attempt, json_string_value(json_object_get(job->payload, "message")));
    bool stale = sf_app_now(task->app) - job->addedAt > DEFERRAL_MS;

    /* Any visitor can choose a recipient, so nothing that follows from one may pause the others. */
    if (outcome == SF_MAIL_STALLED && !attempt.recipient_named)
        sf_attempt_pause_others(job);
    if (outcome == SF_MAIL_STALLED || (outcome == SF_MAIL_DEFERRED && !stale))
        return sf_fail(error, SF_UNAVAILABLE, "%s", attempt.cause.message);
    if (outcome != SF_MAIL_SENT)
        sf_app_log(task->app, SF_LOG_ERROR, "mail %" PRId64 " was given up: %s", job->id,
                   attempt.cause.message);
    return SF_OK;
}

/*
 * With workers of its own, a slow server holds up no other job, and no other job holds up mail. Of
 * two, a recipient gets one at a time, so one at whom the server hangs leaves the other free.
 */
const sf_queue_job sf_mail_job = {
    .name = "sf-mail",
    .run = deliver,
    .attempts = -1,
    .longestRetry = "5m",
    .workers = 2,
};

bool sf_mail_available(const sf_app *app)
{
    const sf_mailer *mailer = sf_app_state(app, &sf_mail_module);
    return mailer && (mailer->smtp || mailer->folder);
}

sf_status sf_mail_send(sf_app *app, sf_db *db, const sf_mail *mail, sf_error *error)
{
    const sf_mailer *mailer = sf_app_state(app, &sf_mail_module);
    if (!mailer)
        return sf_fail(error, SF_INVALID, "add sf_mail_module to the app's modules to send mail");
    if (!sf_mail_available(app)) {
        sf_app_log(app, SF_LOG_ERROR, "a mail was refused: %s", SF_MAIL_NO_URL);
        return sf_fail(error, SF_UNAVAILABLE, "%s", SF_MAIL_NO_URL);
    }
    sf_arena *arena = sf_arena_new();
    if (!arena)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");

    const char *sealed;
    sf_status status = sf_mail_seal(app, arena, mail, &sealed, error);
    if (status == SF_OK) {
        const sf_queue_options options = { .priority = mail->priority,
                                           .destination =
                                               mailer->smtp ? mail->to : mailer->folder };
        sf_queue_add_with(app, db, &sf_mail_job, SF_JSON("message", sealed), options);
        status = sf_db_status(db, error);
    }
    sf_arena_free(arena);
    return status;
}

typedef struct search {
    const char *address;
    int64_t after; /* the last id so far */
    bool more;
} search;

/* Recipients are sealed with their mail, so each has to be opened. */
static sf_status forget_some(const sf_task *task, void *data, sf_error *error)
{
    search *this = data;
    const sf_rows *rows = sf_db_query(task->db, SQL_FIND_QUEUED_MAIL, this->after);
    for (size_t i = 0; i < sf_rows_count(rows); i++) {
        const char *text = sf_rows_text(rows, i, "sealed");
        const json_t *payload = sf_json_parse(task->arena, text, strlen(text), NULL);
        const char *to =
            sf_mail_recipient(task, json_string_value(json_object_get(payload, "message")));
        this->after = sf_rows_int(rows, i, "id");
        if (sf_mail_same_address(task->arena, to, this->address))
            sf_db_query(task->db, SQL_DROP_QUEUED_MAIL, this->after);
    }
    this->more = sf_rows_count(rows);
    return this->more ? SF_OK : sf_mail_remove_dropped(task, this->address, error);
}

sf_status sf_mail_forget(const sf_task *task, const char *address, sf_error *error)
{
    if (!address || !sf_text_is_email(address))
        return sf_fail(error, SF_INVALID, "sf_mail_forget needs a valid address");
    if (sf_db_in_transaction(task->db))
        return sf_fail(error, SF_INVALID, "sf_mail_forget was called inside a transaction");
    sf_status status = SF_OK;
    search all = { .address = address, .more = sf_app_state(task->app, &sf_mail_module) };
    while (all.more && status == SF_OK)
        status = sf_app_run_task(task->app, "sf-mail-forget", forget_some, &all, error);
    return status;
}
