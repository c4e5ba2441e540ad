/* What a mail server's objection means for the message. */
#include "mailer.h"

#include <string.h>

static bool starts_with_any(const char *text, const char *const *starts)
{
    for (; *starts; starts++)
        if (strncasecmp(text, *starts, strlen(*starts)) == 0)
            return true;
    return false;
}

/* An address that the server quotes, in angle brackets or not, is not among its own words. */
static bool mentions_any(const char *text, const char *const *words)
{
    while (*text) {
        size_t size = *text == '<' ? strcspn(text, ">") : 1 + strcspn(text + 1, " <");
        bool quoted = *text == '<' || memchr(text, '@', size);
        for (const char *end = text + size; text < end; text++)
            if (!quoted && starts_with_any(text, words))
                return true;
    }
    return false;
}

/*
 * Servers also report a bad greeting, a bad sender or a spent quota as a 5xx to the recipient or to
 * the text. So a message is refused only by a reply that is known to be about it (RFC 3463).
 */
sf_mail_outcome sf_smtp_verdict(const char *reply, bool to_recipient)
{
    if (*reply != '5')
        return strncmp(reply, "421", 3) == 0 ? SF_MAIL_STALLED : SF_MAIL_DEFERRED;

    const char *status = reply + strnlen(reply, strlen("550 "));
    if (starts_with_any(status, SF_NAMES("5.1.1", "5.1.2", "5.1.3", "5.1.6", "5.2.1", "5.2.3",
                                         "5.3.4", "5.6.")))
        return SF_MAIL_REFUSED;
    if (starts_with_any(reply, SF_NAMES("530")) ||
        starts_with_any(status, SF_NAMES("5.1.7", "5.1.8", "5.4.5")) ||
        mentions_any(status, SF_NAMES("helo", "ehlo", "sender", "relay", "authenticat")))
        return SF_MAIL_STALLED;
    if (mentions_any(status, SF_NAMES("quota", "rate limit")))
        return SF_MAIL_DEFERRED;

    bool plain = !starts_with_any(status, SF_NAMES("5."));
    bool refused = to_recipient ? plain && starts_with_any(reply, SF_NAMES("550", "551", "553"))
                                : (plain && starts_with_any(reply, SF_NAMES("552"))) ||
                                      mentions_any(status, SF_NAMES("content", "spam", "virus"));
    return refused ? SF_MAIL_REFUSED : SF_MAIL_DEFERRED;
}
