/* The parts of the mail module. */
#ifndef SF_MAIL_MAILER_H
#define SF_MAIL_MAILER_H

#include <sf/mail.h>
#include <sf/queue.h>

typedef struct sf_smtp sf_smtp;

/* The module's state. */
typedef struct sf_mailer {
    const char *from_name; /* may be empty */
    const char *from_address;
    const sf_smtp *smtp; /* at most one of these two is set */
    const char *folder;  /* absolute, or within the data folder */
} sf_mailer;

#define SF_MAIL_NO_URL "SF_MAIL_URL is not set, so in production the app sends no mail"

/* A message on its way out. */
typedef struct sf_letter {
    sf_mail mail;
    int64_t number; /* its id in the queue */
    int64_t queued_at;
    const char *token; /* makes its Message-ID, which is the same in every attempt */
} sf_letter;

typedef enum sf_mail_outcome {
    SF_MAIL_SENT,
    SF_MAIL_REFUSED,  /* this message will never be taken */
    SF_MAIL_DEFERRED, /* this message may be taken later */
    SF_MAIL_STALLED   /* the fault seems to be the server's or ours, so it is never given up */
} sf_mail_outcome;

/* One try at delivering a letter. */
typedef struct sf_mail_attempt {
    const sf_task *task;
    const sf_mailer *mailer;
    sf_letter letter;
    const sf_attempt *job; /* a slow transport asks every second or so whether it is cancelled */
    bool recipient_named;  /* to the server, so that a failure may be this message's alone */
    sf_error cause;        /* of any outcome but SF_MAIL_SENT */
} sf_mail_attempt;

extern const sf_queue_job sf_mail_job;

/* Checks the mail, and makes the encrypted text that a queue keeps. */
sf_status sf_mail_seal(sf_app *app, sf_arena *arena, const sf_mail *mail, const char **sealed,
                       sf_error *error);

/* Tries once to deliver that text. The caller gives the letter's `number` and `queued_at`. */
sf_mail_outcome sf_mail_hand_over(sf_mail_attempt *attempt, const char *sealed);

static inline bool sf_mail_has_expired(const sf_mail_attempt *attempt)
{
    int64_t expiry = attempt->letter.mail.expiresAt;
    return expiry && sf_app_now(attempt->task->app) >= expiry;
}

/* Returns the letter as RFC 5322 text. With `eight_bit` its body is left as UTF-8 if it can be. */
const char *sf_mail_compose(sf_arena *arena, const sf_mailer *mailer, const sf_letter *letter,
                            bool eight_bit);

sf_mail_outcome sf_mail_drop(sf_mail_attempt *attempt);

/* The periodic job that removes old dropped mail, and what a crash left half written. */
sf_status sf_mail_sweep(const sf_task *task, sf_error *error);

/* Removes the dropped mail to this address, whole or half written; or with NULL, what is old. */
sf_status sf_mail_remove_dropped(const sf_task *task, const char *address, sf_error *error);

/* Whether the two are one address, however each is spelled. */
bool sf_mail_same_address(sf_arena *arena, const char *a, const char *b);

/* The recipient of a text from sf_mail_seal, or NULL if it cannot be opened. */
const char *sf_mail_recipient(const sf_task *task, const char *sealed);

/* The host of SF_BASE_URL, in the app's arena. An IPv6 address keeps its brackets. */
const char *sf_mail_site_host(sf_app *app);

/* Reads the settings of SMTP into the app's arena. No message quotes the URL. */
sf_status sf_smtp_configure(sf_app *app, const char *text, const sf_smtp **smtp, sf_error *error);

sf_mail_outcome sf_smtp_send(sf_mail_attempt *attempt);

/* Judges a 4xx or 5xx reply to the recipient, or else to the message's text. */
sf_mail_outcome sf_smtp_verdict(const char *reply, bool to_recipient);

#endif
