#include "redis/url.h"

#include "base/status.h"
#include "net/percent.h"

#define HOST_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-._:%"

bool sf_redis_address_set(sf_redis_address *address, sf_span host, int64_t port)
{
    if (!host.size || host.size >= sizeof address->host || port < 1 || port > 65535)
        return false;
    sf_redis_address made = { .port = (int)port };
    memcpy(made.host, host.data, host.size);
    if (strspn(made.host, HOST_CHARACTERS) < host.size)
        return false;
    *address = made;
    return true;
}

bool sf_redis_address_equal(const sf_redis_address *a, const sf_redis_address *b)
{
    return a->port == b->port && strcmp(a->host, b->host) == 0;
}

/* False if the text holds a NUL. Empty text gives NULL. */
static bool decode(sf_arena *arena, sf_span encoded, const char **out)
{
    sf_span decoded = encoded.size ? sf_percent_decode(arena, encoded, false) : (sf_span){ 0 };
    *out = decoded.data;
    return !decoded.data || strlen(decoded.data) == decoded.size;
}

static bool read_credentials(sf_redis_login *login, sf_arena *arena, sf_span rest)
{
    sf_span first = sf_span_cut(&rest, ':');
    if (!rest.data) /* a lone word is the password, as redis-cli reads it */
        return decode(arena, first, &login->password);
    return decode(arena, first, &login->user) && decode(arena, rest, &login->password);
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

/* This and the functions below return what is wrong with the URL, or NULL. */
static const char *read_address(sf_redis_address *address, sf_span rest, int port)
{
    sf_span host;
    if (rest.size && *rest.data == '[') {
        rest = (sf_span){ rest.data + 1, rest.size - 1 };
        host = sf_span_cut(&rest, ']');
        if (!rest.data || sf_span_cut(&rest, ':').size)
            return "has a malformed IPv6 address";
    } else {
        host = sf_span_cut(&rest, ':');
    }
    if (!read_number(rest, 1, 65535, &port))
        return "has a port that is not from 1 to 65535";
    return sf_redis_address_set(address, host, port) ? NULL : "has no valid host";
}

static const char *read_hosts(sf_redis_url *url, sf_span rest, int port)
{
    const char *fault = NULL;
    while (rest.data && !fault) {
        if (url->host_count == SF_REDIS_HOSTS_MAX)
            return "has more than 16 hosts";
        fault = read_address(&url->hosts[url->host_count++], sf_span_trim(sf_span_cut(&rest, ',')),
                             port);
    }
    return fault;
}

static const char *read_sentinel_options(sf_redis_login *login, sf_arena *arena, sf_span rest)
{
    while (rest.size) {
        sf_span value = sf_span_cut(&rest, '&');
        sf_span name = sf_span_cut(&value, '=');
        const char **option = sf_span_is(name, "sentinel_username")   ? &login->user
                              : sf_span_is(name, "sentinel_password") ? &login->password
                                                                      : NULL;
        if (!option)
            return "takes no options but sentinel_username and sentinel_password";
        if (!decode(arena, value, option))
            return "has a NUL in its user or password";
    }
    return NULL;
}

static const char *read_url(sf_redis_url *url, sf_arena *arena, const char *text)
{
    if (!text)
        return "is not set, but the redis store needs it";
    const char *start = strstr(text, "://");
    if (!start)
        return "has no scheme";

    sf_span variant = { text, (size_t)(start - text) };
    sf_span scheme = sf_span_cut(&variant, '+');
    bool sentinel = url->sentinel_login.to_sentinel = sf_span_is(variant, "sentinel");
    url->tls = sf_span_is(scheme, "rediss");
    if ((!url->tls && !sf_span_is(scheme, "redis")) || (variant.data && !sentinel))
        return "has an unknown scheme";

    start += strlen("://");
    const char *at = strrchr(start, '@'); /* the last, since people leave passwords unencoded */
    if (at && !read_credentials(&url->login, arena, (sf_span){ start, (size_t)(at - start) }))
        return "has a NUL in its user or password";

    sf_span options = sf_span_of(at ? at + 1 : start);
    if (!sentinel && strpbrk(options.data, "?#"))
        return "takes no options";
    sf_span path = sf_span_cut(&options, '?');
    sf_span hosts = sf_span_cut(&path, '/');
    if (sentinel &&
        (!decode(arena, sf_span_cut(&path, '/'), &url->primary_name) || !url->primary_name))
        return "lacks the name by which the sentinels know the primary";
    url->login.to_primary = sentinel;
    if (!read_number(path, 0, INT32_MAX, &url->login.database))
        return "has a database that is no number";
    const char *fault = read_sentinel_options(&url->sentinel_login, arena, options);
    return fault ? fault : read_hosts(url, hosts, sentinel ? 26379 : 6379);
}

sf_status sf_redis_url_parse(sf_redis_url *url, sf_arena *arena, const char *text, sf_error *error)
{
    *url = (sf_redis_url){ 0 };
    const char *fault = read_url(url, arena, text);
    if (sf_arena_failed(arena))
        return sf_no_memory(error);
    if (!fault)
        return SF_OK;
    return sf_fail(
        error, SF_INVALID, "REDIS_URL %s; write %s", fault,
        url->sentinel_login.to_sentinel
            ? "redis+sentinel://[[USER]:PASSWORD@]HOST[:PORT][,...]/NAME[/DATABASE][?sentinel_password=PASSWORD], with the passwords percent-encoded"
            : "redis://[[USER]:PASSWORD@]HOST[:PORT][/DATABASE], rediss:// for TLS, or redis+sentinel:// for Sentinel");
}
