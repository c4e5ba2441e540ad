#include "redis/url.h"

#include "base/status.h"
#include "net/percent.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._:%"

static sf_status malformed(sf_error *error, const char *fault)
{
    return sf_fail(
        error, SF_INVALID,
        "REDIS_URL %s; write redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], or rediss:// for TLS",
        fault);
}

/* False if the text holds a NUL. Empty text gives NULL. */
static bool decode(sf_arena *arena, sf_span encoded, const char **out)
{
    sf_span decoded = encoded.size ? sf_percent_decode(arena, encoded, false) : (sf_span){ 0 };
    *out = decoded.data;
    return !decoded.data || strlen(decoded.data) == decoded.size;
}

static bool read_credentials(sf_redis_url *url, sf_arena *arena, sf_span rest)
{
    sf_span first = sf_span_cut(&rest, ':');
    if (!rest.data) /* a lone word is the password, as redis-cli reads it */
        return decode(arena, first, &url->password);
    return decode(arena, first, &url->user) && decode(arena, rest, &url->password);
}

/* Leaves `out` as it is if there is no text. */
static bool read_number(sf_span text, int min, int max, int *out)
{
    int64_t number = *out;
    if (text.size && (!sf_span_to_int(text, &number) || number < min || number > max))
        return false;
    *out = (int)number;
    return true;
}

static sf_status read_server(sf_redis_url *url, sf_arena *arena, sf_span rest, sf_error *error)
{
    sf_span host;
    if (rest.size && *rest.data == '[') {
        rest = (sf_span){ rest.data + 1, rest.size - 1 };
        host = sf_span_cut(&rest, ']');
        if (!rest.data || sf_span_cut(&rest, ':').size)
            return malformed(error, "has a malformed IPv6 address");
    } else {
        host = sf_span_cut(&rest, ':');
    }
    if (!host.size || strspn(host.data, HOST_CHARACTERS) < host.size)
        return malformed(error, "has no valid host");
    if (!read_number(rest, 1, 65535, &url->port))
        return malformed(error, "has a port that is not from 1 to 65535");
    url->host = sf_arena_copy(arena, host.data, host.size);
    return sf_arena_failed(arena) ? sf_no_memory(error) : SF_OK;
}

static bool mentions(sf_span scheme, const char *word)
{
    const char *found = strcasestr(scheme.data, word);
    return found && found < scheme.data + scheme.size;
}

sf_status sf_redis_url_parse(sf_redis_url *url, sf_arena *arena, const char *text, sf_error *error)
{
    if (!text)
        return malformed(error, "is not set, but the redis store needs it");
    const char *start = strstr(text, "://");
    if (!start)
        return malformed(error, "has no scheme");

    sf_span scheme = { text, (size_t)(start - text) };
    start += strlen("://");
    const char *at = strrchr(start, '@'); /* the last, since people leave passwords unencoded */
    sf_span rest = sf_span_of(at ? at + 1 : start);
    if (mentions(scheme, "sentinel") || mentions(scheme, "cluster") || strchr(rest.data, ','))
        return sf_fail(
            error, SF_INVALID,
            "REDIS_URL must name one primary server: Redis Sentinel and Redis Cluster are not supported");

    *url = (sf_redis_url){ .tls = sf_span_is(scheme, "rediss"), .port = 6379 };
    if (!url->tls && !sf_span_is(scheme, "redis"))
        return malformed(error, "has an unknown scheme");
    if (strpbrk(rest.data, "?#"))
        return malformed(error, "takes no options");
    if (at && !read_credentials(url, arena, (sf_span){ start, (size_t)(at - start) }))
        return malformed(error, "has a NUL in its user or password");

    sf_span server = sf_span_cut(&rest, '/');
    if (!read_number(rest, 0, INT32_MAX, &url->database))
        return malformed(error, "has a database that is no number");
    return read_server(url, arena, server, error);
}
