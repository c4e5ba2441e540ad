/* One message: its stored form, and one try at delivering it. Nothing here knows the queue. */
#include "mailer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define PURPOSE "mail-outbox"

enum { RELEASED_LINK_LIFETIME_MS = 15 * 60 * 1000 };

static sf_status check(sf_arena *arena, const sf_mail *mail, sf_error *error)
{
    static const char tag[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    if (!mail->to || !sf_text_is_email(mail->to))
        return sf_fail(error, SF_INVALID, "a mail must go to one valid address");
    if (mail->language && mail->language[strspn(mail->language, tag)])
        return sf_fail(error, SF_INVALID, "a mail's language must be a tag such as pt-BR");
    if (sf_text_trim(arena, mail->subject) && sf_text_trim(arena, mail->body))
        return SF_OK;
    return sf_arena_failed(arena)
               ? sf_fail(error, SF_NO_MEMORY, "out of memory")
               : sf_fail(error, SF_INVALID, "a mail needs a subject and a body in UTF-8");
}

/*
 * A line each for the recipient, the language, TOKEN.EXPIRY and the subject, and then the body.
 * Mail that release 0.1.0 queued has the token alone.
 */
static const char *seal(sf_app *app, sf_arena *arena, const sf_mail *mail)
{
    const char *token = sf_random_token(arena);
    char *subject = sf_arena_copy(arena, mail->subject, strlen(mail->subject));
    if (!token || !subject)
        return NULL;
    for (char *line_end = subject; (line_end = strchr(line_end, '\n'));)
        *line_end = ' ';
    const char *text = sf_arena_printf(arena, "%s\n%s\n%s.%" PRId64 "\n%s\n%s", mail->to,
                                       mail->language ? mail->language : "", token, mail->expiresAt,
                                       subject, mail->body);
    return sf_arena_failed(arena) ? NULL : sf_app_seal(app, arena, PURPOSE, text);
}

/* The only mail of release 0.1.0 that is known to expire is that with one of sign-in's links. */
static int64_t implied_expiry(const sf_letter *letter)
{
    bool has_link = strstr(letter->mail.body, "/reset/confirm?token=") ||
                    strstr(letter->mail.body, "/signup/confirm?token=");
    return has_link ? letter->queued_at + RELEASED_LINK_LIFETIME_MS : 0;
}

static bool unseal(const sf_task *task, const char *sealed, sf_letter *letter)
{
    const char *text = sf_app_unseal(task->app, task->arena, PURPOSE, sealed);
    char *rest = text ? sf_arena_copy(task->arena, text, strlen(text)) : NULL;
    letter->mail.to = strsep(&rest, "\n");
    const char *language = strsep(&rest, "\n");
    letter->mail.language = language && *language ? language : NULL;
    char *expiry = strsep(&rest, "\n");
    letter->token = strsep(&expiry, ".");
    letter->mail.subject = strsep(&rest, "\n");
    letter->mail.body = rest;
    if (rest)
        letter->mail.expiresAt = expiry ? strtoll(expiry, NULL, 10) : implied_expiry(letter);
    return rest != NULL;
}

const char *sf_mail_recipient(const sf_task *task, const char *sealed)
{
    sf_letter letter = { 0 };
    return unseal(task, sealed, &letter) ? letter.mail.to : NULL;
}

sf_status sf_mail_seal(sf_app *app, sf_arena *arena, const sf_mail *mail, const char **sealed,
                       sf_error *error)
{
    sf_status status = check(arena, mail, error);
    if (status != SF_OK)
        return status;
    *sealed = seal(app, arena, mail);
    return *sealed ? SF_OK : sf_fail(error, SF_NO_MEMORY, "out of memory");
}

sf_mail_outcome sf_mail_hand_over(sf_mail_attempt *attempt, const char *sealed)
{
    if (!unseal(attempt->task, sealed, &attempt->letter)) {
        sf_fail(&attempt->cause, SF_FAILED, "it cannot be decrypted");
        return SF_MAIL_DEFERRED;
    }
    if (sf_mail_has_expired(attempt)) {
        sf_fail(&attempt->cause, SF_FAILED, "it expired before it could be sent");
        return SF_MAIL_REFUSED;
    }
#ifdef SF_WITH_SMTP
    if (attempt->mailer->smtp)
        return sf_smtp_send(attempt);
#endif
    if (attempt->mailer->folder)
        return sf_mail_drop(attempt);
    sf_fail(&attempt->cause, SF_UNAVAILABLE, "%s", SF_MAIL_NO_URL);
    return SF_MAIL_STALLED;
}
