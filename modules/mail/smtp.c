#include "mailer.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <stdio.h>
#include <string.h>

enum { CONNECT_SECONDS = 15, TOTAL_SECONDS = 60 };

struct sf_smtp {
    const char *url;
    const char *trusted; /* a file of certificates, or NULL for the system's */
    long tls;
};

typedef struct conversation {
    sf_mail_attempt *attempt;
    const char *unsent;
    size_t unsent_size;
    char objection[200]; /* the server's first reply of 4xx or 5xx since it last agreed to anything
                          */
    char failure[CURL_ERROR_SIZE];
} conversation;

static void end_curl(void *unused)
{
    (void)unused;
    curl_global_cleanup();
}

/* Empty if the URL has no such part. */
static const char *url_part(sf_arena *arena, CURLU *url, CURLUPart part)
{
    char *text = NULL;
    const char *copy = sf_arena_printf(arena, "%s", curl_url_get(url, part, &text, 0) ? "" : text);
    curl_free(text);
    return copy;
}

/* Empty if the URL is bad. A raw "/", "?" or "#" in a password would make its start the port. */
static const char *url_host(sf_arena *arena, const char *text)
{
    CURLU *url = curl_url();
    bool good = url && curl_url_set(url, CURLUPART_URL, text, 0) == CURLUE_OK &&
                (strncasecmp(text, "smtp://", 7) == 0 || strncasecmp(text, "smtps://", 8) == 0) &&
                !strpbrk(text, "?#") && !strchr(url_part(arena, url, CURLUPART_PATH), '@');
    const char *host = good ? url_part(arena, url, CURLUPART_HOST) : "";
    curl_url_cleanup(url);
    return strchr(host, '@') ? "" : host;
}

static bool is_loopback(const char *host)
{
    unsigned char address[4];
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "[::1]") == 0 ||
           (inet_pton(AF_INET, host, address) == 1 && address[0] == 127);
}

sf_status sf_smtp_configure(sf_app *app, const char *url, const sf_smtp **smtp, sf_error *error)
{
    static const long modes[] = { CURLUSESSL_ALL, CURLUSESSL_TRY, CURLUSESSL_NONE };
    sf_arena *arena = sf_app_arena(app);
    sf_settings *settings = sf_app_settings(app);

    sf_smtp *made = sf_arena_alloc(arena, sizeof *made);
    if (!made || curl_global_init(CURL_GLOBAL_DEFAULT) || !sf_arena_defer(arena, end_curl, made))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    const char *host = url_host(arena, url);
    if (!*host)
        return sf_fail(error, SF_INVALID,
                       "SF_MAIL_URL must be smtp://USER:PASSWORD@HOST:PORT or smtps://... In a "
                       "user or password, write \"@\" as %%40, \"/\" as %%2F, \"?\" as %%3F and "
                       "\"#\" as %%23");

    made->url = url;
    made->trusted = sf_setting_text(settings, "SSL_CERT_FILE", NULL);
    made->tls = modes[sf_setting_choice(settings, "SF_MAIL_STARTTLS", is_loopback(host) ? 1 : 0,
                                        SF_NAMES("required", "optional", "off"))];
    *smtp = made;
    return SF_OK;
}

static size_t give_text(char *out, size_t size, size_t count, void *data)
{
    conversation *talk = data;
    size = size * count < talk->unsent_size ? size * count : talk->unsent_size;
    memcpy(out, talk->unsent, size);
    talk->unsent += size;
    talk->unsent_size -= size;
    return size;
}

static size_t hear_reply(char *line, size_t size, size_t count, void *data)
{
    conversation *talk = data;
    int length = (int)(size * count);
    bool farewell = length > 2 && strncmp(line, "221", 3) == 0;
    while (length && (line[length - 1] == '\r' || line[length - 1] == '\n'))
        length--;
    if (length && *line < '4' && !farewell)
        *talk->objection = '\0';
    else if (!farewell && !*talk->objection)
        snprintf(talk->objection, sizeof talk->objection, "%.*s", length, line);
    return size * count;
}

static int on_progress(void *data, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    return !sf_mail_keep_trying(((conversation *)data)->attempt);
}

static CURLcode converse(CURL *curl, conversation *talk, struct curl_slist *recipients)
{
    const sf_mailer *mailer = talk->attempt->mailer;
    const sf_smtp *smtp = mailer->smtp;
    if (curl_easy_setopt(curl, CURLOPT_URL, smtp->url) ||
        curl_easy_setopt(curl, CURLOPT_PROXY, "") ||
        curl_easy_setopt(curl, CURLOPT_MAIL_FROM, mailer->from_address) ||
        (smtp->trusted && curl_easy_setopt(curl, CURLOPT_CAINFO, smtp->trusted)))
        return CURLE_OUT_OF_MEMORY;
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
    curl_easy_setopt(curl, CURLOPT_USE_SSL, smtp->tls);
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, give_text);
    curl_easy_setopt(curl, CURLOPT_READDATA, talk);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, hear_reply);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, talk);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, talk);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, talk->failure);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L); /* so that QUIT is within the time limit */
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl_easy_setopt(curl, CURLOPT_TIMEOUT, (long)TOTAL_SECONDS);
    return curl_easy_perform(curl);
}

/* Only an objection to the recipient or to the text is about this one message. */
static sf_mail_outcome judge(const conversation *talk)
{
    const char *reply = talk->objection;
    bool about_recipient = strncmp(talk->failure, "RCPT", 4) == 0;
    if (!*reply || (!about_recipient && talk->unsent_size) || strncmp(reply, "421", 3) == 0)
        return SF_MAIL_STALLED;

    /* "Authentication required" and "relaying denied" are for the operator to mend. */
    bool policy =
        strncmp(reply, "530", 3) == 0 || strstr(reply, "5.7.") || strcasestr(reply, "relay");
    return *reply == '5' && !(about_recipient && policy) ? SF_MAIL_REFUSED : SF_MAIL_DEFERRED;
}

sf_mail_outcome sf_smtp_send(sf_mail_attempt *attempt)
{
    sf_arena *arena = attempt->task->arena;
    const char *text = sf_mail_compose(arena, attempt->mailer, &attempt->letter, false);
    conversation talk = { .attempt = attempt, .unsent = text, .unsent_size = strlen(text) };

    CURL *curl = curl_easy_init();
    struct curl_slist *recipients = curl_slist_append(NULL, attempt->letter.mail.to);
    CURLcode code = curl && recipients && !sf_arena_failed(arena)
                        ? converse(curl, &talk, recipients)
                        : CURLE_OUT_OF_MEMORY;
    curl_easy_cleanup(curl);
    curl_slist_free_all(recipients);
    if (code == CURLE_OK)
        return SF_MAIL_SENT;

    if (*talk.objection)
        sf_fail(&attempt->cause, SF_UNAVAILABLE, "the mail server said %s", talk.objection);
    else
        sf_fail(&attempt->cause, SF_UNAVAILABLE, "%s",
                *talk.failure ? talk.failure : curl_easy_strerror(code));
    return judge(&talk);
}
