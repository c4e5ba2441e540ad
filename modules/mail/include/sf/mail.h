/*
 * Mail through the durable queue. A message is stored encrypted while it waits, and deleted once it
 * is sent. SF_MAIL_URL says where it goes:
 *
 *     unset                            .eml files in the data folder's mail/, except in production
 *     file:PATH                        .eml files in that folder, made if its parent exists;
 *                                      a relative path starts at the data folder
 *     smtp://USER:PASSWORD@HOST:587    SMTP with STARTTLS, which only loopback may go without
 *     smtps://USER:PASSWORD@HOST:465   SMTP over TLS
 *
 * A dropped file is deleted after 30 days, and other files in its folder are left alone. In
 * production with no URL, mail that is already queued waits until there is one.
 *
 * Percent-encode the user and the password. Certificates are verified against the system's
 * authorities or SSL_CERT_FILE, but smtp:// to loopback with no user takes any, unless
 * SF_MAIL_STARTTLS=required. Start-up stops if that setting could send a password unencrypted
 * beyond loopback. EHLO names the host of SF_BASE_URL, or else the URL's path if it has one. A
 * domain is sent in punycode, and other characters than ASCII before the @ need a server with
 * SMTPUTF8.
 *
 * Each process sends two messages at a time, and only one to a recipient. As RFC 5321 asks, it
 * waits 5 minutes for a greeting and 10 for each later reply, but shutting down interrupts that.
 *
 * - If the server is unreachable, refuses the greeting, the password, the sender or relaying, or
 *   has used up its daily quota (5.4.5), the message is tried again without end: after 2 s, and
 *   then twice as long each time, up to 5 minutes.
 * - If it defers this message, or refuses it for no clear reason, the same goes on for 5 days.
 * - If it refuses the recipient, the size or the content, the message is logged and dropped.
 * - If the app stops or dies while sending, the message goes again with the same Message-ID, so it
 *   may arrive twice.
 *
 * A failure before the server has heard the recipient also pauses all other mail for 2 s. No later
 * one does, since any visitor can choose a recipient.
 */
#ifndef SF_MAIL_H
#define SF_MAIL_H

#include <sf/sf.h>

SF_BEGIN_DECLS

/*
 * List it in the `needs` of a module that sends mail. Its job, `sf-mail`, has workers of its own.
 */
extern const sf_module sf_mail_module;

/* A message. To make its body from a template, use sf_app_render. */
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
