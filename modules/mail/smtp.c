#include "mailer.h"

#include "loaded/curl.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/*
 * RFC 5321, 4.5.3.2. libcurl has one limit for all replies, so each gets the longest, which is that
 * for the acknowledgement. Giving up on that one too soon sends the message twice.
 */
enum { GREETING_SECONDS = 5 * 60, REPLY_SECONDS = 10 * 60 };

/* Once the message is accepted, nothing depends on the reply to QUIT. */
enum { FAREWELL_SECONDS = 3 };

struct sf_smtp {
    const char *url;
    const char *trusted; /* a file of certificates, or NULL for the system's */
    long tls;
    bool verify;
};

typedef struct conversation {
    sf_mail_attempt *attempt;
    const char *unsent;
    size_t unsent_size;
    time_t accepted_at;  /* 0 until the server acknowledges the text */
    char objection[200]; /* its first 4xx or 5xx reply since it last agreed to anything */
    char failure[CURL_ERROR_SIZE];
} conversation;

/* What start-up needs to know of SF_MAIL_URL. Asking libcurl would load it long before any mail. */
typedef struct mail_url {
    const char *host; /* an IPv6 address keeps its brackets */
    bool secure, signs_in, has_path;
} mail_url;

/* Reads "[ADDRESS]" or "[ADDRESS%ZONE]". */
static bool read_ipv6(sf_arena *arena, const char *host, struct in6_addr *address)
{
    const char *bare = sf_arena_printf(arena, "%.*s", (int)strcspn(host + 1, "%]"), host + 1);
    return host[strlen(host) - 1] == ']' && inet_pton(AF_INET6, bare, address) == 1;
}

/* Only the letters of an international name may be percent-encoded. */
static bool is_name(const char *host)
{
    for (const char *at = host; (at = strchr(at, '%')); at++)
        if (!strspn(at + 1, "89abcdefABCDEF"))
            return false;
    return !strpbrk(host, "!\"$&'()*+,;<=>[\\]^`{|}");
}

/* Whether "USER:PASSWORD;OPTIONS@", of which each part may be missing, has one of the first two. */
static bool has_login(const char *text)
{
    const char *colon = text + strcspn(text, ":@");
    return !strchr(":;@", *text) || (*colon == ':' && !strchr(";@", colon[1]));
}

/*
 * Refuses whatever could be read in two ways, so that libcurl finds the same host. In a password,
 * a raw "/", "?" or "#" would make its start the port.
 */
static bool parse_url(sf_arena *arena, const char *text, mail_url *url)
{
    for (const char *each = text; *each; each++)
        if ((unsigned char)*each <= ' ' || strchr("?#\x7f", *each))
            return false;
    url->secure = strncasecmp(text, "smtps://", 8) == 0;
    if (!url->secure && strncasecmp(text, "smtp://", 7) != 0)
        return false;

    const char *start = strchr(text, '/') + 2;
    start += *start == '/'; /* libcurl forgives a third slash */
    const char *path = start + strcspn(start, "/");
    const char *at = memchr(start, '@', (size_t)(path - start)), *host = at ? at + 1 : start;
    size_t size = *host == '[' ? strcspn(host, "]/") : strcspn(host, ":/");
    size += host[size] == ']';
    url->host = sf_arena_printf(arena, "%.*s", (int)size, host);
    url->signs_in = at && has_login(start);
    url->has_path = strlen(path) > 1;

    const char *port = host + size + (host[size] == ':');
    return *url->host && !strchr(host, '@') &&
           (*host == '[' ? read_ipv6(arena, url->host, &(struct in6_addr){ 0 })
                         : is_name(url->host)) &&
           (host + size == path ||
            (host[size] == ':' && port + strspn(port, "0123456789") == path &&
             strtol(port, NULL, 10) <= UINT16_MAX));
}

/* An address has many spellings, such as 127.1. */
static bool is_loopback(sf_arena *arena, const char *host)
{
    struct in_addr v4;
    struct in6_addr v6;
    if (*host == '[')
        return read_ipv6(arena, host, &v6) && IN6_IS_ADDR_LOOPBACK(&v6);
    return strcasecmp(host, "localhost") == 0 ||
           (inet_aton(host, &v4) && ntohl(v4.s_addr) >> 24 == IN_LOOPBACKNET);
}

/* The host of SF_BASE_URL as EHLO takes it: a domain in ASCII, or an address in brackets. */
static const char *greeting_name(sf_app *app)
{
    sf_arena *arena = sf_app_arena(app);
    const char *host = sf_mail_site_host(app);
    if (*host == '[')
        return sf_arena_printf(arena, "[IPv6:%s", host + 1);
    if (strcasecmp(host, "localhost") == 0 || !*host)
        return "[127.0.0.1]";
    if (!host[strspn(host, "0123456789.")])
        return sf_arena_printf(arena, "[%s]", host);
    const char *address = sf_text_email_ascii(arena, sf_arena_printf(arena, "a@%s", host));
    return *address ? address + strlen("a@") : "";
}

static sf_status choose_tls(sf_app *app, const mail_url *url, sf_smtp *smtp, sf_error *error)
{
    static const long modes[] = { CURLUSESSL_ALL, CURLUSESSL_TRY, CURLUSESSL_NONE };
    sf_settings *settings = sf_app_settings(app);
    bool local = is_loopback(sf_app_arena(app), url->host);

    smtp->trusted = sf_setting_text(settings, "SSL_CERT_FILE", NULL);
    smtp->tls = modes[sf_setting_choice(settings, "SF_MAIL_STARTTLS", local ? 1 : 0,
                                        SF_NAMES("required", "optional", "off"))];
    bool required = smtp->tls == CURLUSESSL_ALL || url->secure;
    /* A loopback port that wants a password may well be a tunnel to another machine. */
    smtp->verify = required || !local || url->signs_in;
    if (required || local || !url->signs_in)
        return SF_OK;

    return sf_fail(error, SF_INVALID,
                   "SF_MAIL_STARTTLS lets the password in SF_MAIL_URL go to another machine in "
                   "the clear: set it to \"required\", or use smtps://");
}

/* If this fails, curl_easy_init tries again, and fails in its turn. */
static void start_curl(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

static sf_status load_curl(sf_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    sf_status status = sf_library_load(&libcurl, error);
    if (status == SF_OK)
        pthread_once(&once, start_curl);
    return status;
}

sf_status sf_smtp_configure(sf_app *app, const char *text, const sf_smtp **smtp, sf_error *error)
{
    sf_arena *arena = sf_app_arena(app);
    sf_smtp *made = sf_arena_alloc(arena, sizeof *made);
    if (!made)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    mail_url url;
    if (!parse_url(arena, text, &url))
        return sf_fail(error, SF_INVALID,
                       "SF_MAIL_URL must be smtp://USER:PASSWORD@HOST:PORT or smtps://... In a "
                       "user or password, write \"@\" as %%40, \"/\" as %%2F, \"?\" as %%3F and "
                       "\"#\" as %%23");

    /* libcurl greets with the URL's path, or else with the machine's bare name. */
    made->url = text;
    if (!url.has_path) {
        const char *name = sf_text_url_encode(arena, greeting_name(app));
        made->url = sf_arena_printf(arena, "%s%s%s", text, text[strlen(text) - 1] == '/' ? "" : "/",
                                    name ? name : "");
    }
    *smtp = made;
    sf_status status = choose_tls(app, &url, made, error);
    if (status != SF_OK)
        return status;
    /* Before 7.84, libcurl may be started only while no other thread uses it. */
    return LIBCURL_VERSION_NUM < 0x075400 ? load_curl(error) : sf_library_check(&libcurl, error);
}

static size_t give_text(char *out, size_t size, size_t count, void *data)
{
    conversation *talk = data;
    /* A slow server can take minutes to get this far. */
    if (sf_mail_has_expired(talk->attempt))
        return CURL_READFUNC_ABORT;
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
    if (length && *line == '2' && !farewell && !talk->unsent_size && !*talk->objection)
        talk->accepted_at = time(NULL);
    if (length && *line < '4' && !farewell)
        *talk->objection = '\0';
    else if (!farewell && !*talk->objection)
        snprintf(talk->objection, sizeof talk->objection, "%.*s", length, line);
    return size * count;
}

/* This is the only way in which libcurl tells what it has sent. */
static int hear_command(CURL *curl, curl_infotype kind, char *text, size_t size, void *data)
{
    (void)curl;
    conversation *talk = data;
    if (kind == CURLINFO_HEADER_OUT && size >= 4 && memcmp(text, "RCPT", 4) == 0)
        talk->attempt->recipient_named = true;
    return 0;
}

static int on_progress(void *data, curl_off_t a, curl_off_t b, curl_off_t c, curl_off_t d)
{
    (void)a, (void)b, (void)c, (void)d;
    conversation *talk = data;
    if (talk->accepted_at && time(NULL) - talk->accepted_at > FAREWELL_SECONDS)
        return 1;
    return sf_attempt_cancelled(talk->attempt->job);
}

static CURLcode converse(CURL *curl, conversation *talk, const sf_mailer *mailer,
                         struct curl_slist *recipients)
{
    const sf_smtp *smtp = mailer->smtp;
    if (curl_easy_setopt(curl, CURLOPT_URL, smtp->url) ||
        curl_easy_setopt(curl, CURLOPT_PROXY, "") ||
        curl_easy_setopt(curl, CURLOPT_MAIL_FROM, mailer->from_address) ||
        (smtp->trusted && curl_easy_setopt(curl, CURLOPT_CAINFO, smtp->trusted)))
        return CURLE_OUT_OF_MEMORY;
    curl_easy_setopt(curl, CURLOPT_MAIL_RCPT, recipients);
    curl_easy_setopt(curl, CURLOPT_USE_SSL, smtp->tls);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYPEER, smtp->verify ? 1L : 0L);
    curl_easy_setopt(curl, CURLOPT_SSL_VERIFYHOST, smtp->verify ? 2L : 0L);
    curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
    curl_easy_setopt(curl, CURLOPT_READFUNCTION, give_text);
    curl_easy_setopt(curl, CURLOPT_READDATA, talk);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, hear_reply);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, talk);
    if (curl_easy_setopt(curl, CURLOPT_DEBUGFUNCTION, hear_command) == CURLE_OK)
        curl_easy_setopt(curl, CURLOPT_VERBOSE, 1L);
    curl_easy_setopt(curl, CURLOPT_DEBUGDATA, talk);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, talk);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, talk->failure);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_FORBID_REUSE, 1L); /* so that shutdown can interrupt QUIT */
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)GREETING_SECONDS);
    curl_easy_setopt(curl, CURLOPT_SERVER_RESPONSE_TIMEOUT, (long)REPLY_SECONDS);
    /* This ends an upload that stands still. It counts the wait for a reply as one, too. */
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)REPLY_SECONDS);
    return curl_easy_perform(curl);
}

static sf_mail_outcome judge(const conversation *talk)
{
    bool to_recipient = strncmp(talk->failure, "RCPT", 4) == 0;
    if (!*talk->objection || (!to_recipient && talk->unsent_size))
        return SF_MAIL_STALLED;
    return sf_smtp_verdict(talk->objection, to_recipient);
}

sf_mail_outcome sf_smtp_send(sf_mail_attempt *attempt)
{
    if (load_curl(&attempt->cause) != SF_OK)
        return SF_MAIL_STALLED;

    sf_arena *arena = attempt->task->arena;
    sf_mailer mailer = *attempt->mailer;
    sf_letter letter = attempt->letter;
    mailer.from_address = sf_text_email_ascii(arena, mailer.from_address);
    letter.mail.to = sf_text_email_ascii(arena, letter.mail.to);
    const char *text = sf_mail_compose(arena, &mailer, &letter, false);
    conversation talk = { .attempt = attempt, .unsent = text, .unsent_size = strlen(text) };

    CURL *curl = curl_easy_init();
    struct curl_slist *recipients = curl_slist_append(NULL, letter.mail.to);
    CURLcode code = curl && recipients && !sf_arena_failed(arena)
                        ? converse(curl, &talk, &mailer, recipients)
                        : CURLE_OUT_OF_MEMORY;
    curl_easy_cleanup(curl);
    curl_slist_free_all(recipients);
    if (code == CURLE_OK || talk.accepted_at)
        return SF_MAIL_SENT;

    if (*talk.objection)
        sf_fail(&attempt->cause, SF_UNAVAILABLE, "the mail server said %s", talk.objection);
    else
        sf_fail(&attempt->cause, SF_UNAVAILABLE, "%s",
                *talk.failure ? talk.failure : curl_easy_strerror(code));
    return judge(&talk);
}
