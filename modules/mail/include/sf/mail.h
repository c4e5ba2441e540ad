/* Mail through the durable queue: to the SMTP server or the folder that SF_MAIL_URL names. */
#ifndef SF_MAIL_H
#define SF_MAIL_H

#include <sf/sf.h>

SF_BEGIN_DECLS

extern const sf_module sf_mail_module;

typedef struct sf_mail {
    const char *to; /* one address */
    const char *subject;
    const char *body;     /* plain UTF-8 text */
    const char *language; /* for Content-Language, or NULL */
    int64_t expiresAt;    /* by sf_app_now: from then on it is given up, not sent. 0 for never. */
    int priority;         /* from -10 to 10; the highest goes first, and sign-in's mail has 10 */
} sf_mail;

/*
 * Whether the app can send mail. It cannot in production with no SF_MAIL_URL, or without
 * sf_mail_module. Ask before you offer something that depends on a mail.
 */
bool sf_mail_available(const sf_app *app);

/*
 * Puts the message in the queue through `db`, so that inside a transaction it is sent only if
 * that commits. SF_INVALID for a bad address, for text that is not UTF-8, or if the app lacks
 * sf_mail_module. In production with no SF_MAIL_URL it queues nothing, logs an error and gives
 * SF_UNAVAILABLE.
 */
sf_status sf_mail_send(sf_app *app, sf_db *db, const sf_mail *mail, sf_error *error);

/*
 * Deletes all mail to this address that waits in the queue or was dropped in a folder. It reads all
 * that waits, so call it from a job, and outside a transaction.
 */
sf_status sf_mail_forget(const sf_task *task, const char *address, sf_error *error);

SF_END_DECLS

#endif
