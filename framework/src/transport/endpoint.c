#include "transport/endpoint.h"

#include "base/status.h"
#include "net/address.h"

#include <arpa/inet.h>
#include <stdio.h>

enum { FIRST_PASSED = 3 };

static bool parse_path(sf_span path, sf_endpoint *endpoint)
{
    struct sockaddr_un *local = &endpoint->address.local;
    if (!path.size || path.size >= sizeof local->sun_path)
        return false;
    local->sun_family = AF_UNIX;
    memcpy(local->sun_path, path.data, path.size);
    endpoint->size = sizeof *local;
    return true;
}

static bool parse(sf_span entry, sf_endpoint *endpoint)
{
    if (entry.size >= 5 && sf_span_is((sf_span){ entry.data, 5 }, "unix:"))
        return parse_path((sf_span){ entry.data + 5, entry.size - 5 }, endpoint);

    char text[SF_ENDPOINT_TEXT_SIZE];
    snprintf(text, sizeof text, "%.*s", (int)entry.size, entry.data);
    char *colon = strrchr(text, ':');
    int64_t port;
    if (!colon || colon[1] < '0' || !sf_span_to_int(sf_span_of(colon + 1), &port) || port > 65535)
        return false;
    *colon = '\0';
    if (*text == '[' && colon[-1] == ']') {
        struct sockaddr_in6 *v6 = &endpoint->address.v6;
        *v6 = (struct sockaddr_in6){ .sin6_family = AF_INET6, .sin6_port = htons((uint16_t)port) };
        endpoint->size = sizeof *v6;
        colon[-1] = '\0';
        return inet_pton(AF_INET6, text + 1, &v6->sin6_addr) == 1;
    }
    struct sockaddr_in *v4 = &endpoint->address.v4;
    *v4 = (struct sockaddr_in){ .sin_family = AF_INET, .sin_port = htons((uint16_t)port) };
    endpoint->size = sizeof *v4;
    endpoint->named = strcasecmp(text, "localhost") == 0;
    return inet_pton(AF_INET, endpoint->named ? "127.0.0.1" : text, &v4->sin_addr) == 1;
}

static int rank(const sf_endpoint *endpoint)
{
    return endpoint->redirects ? 2 : endpoint->address.any.sa_family == AF_UNIX;
}

static sf_status add(sf_endpoints *endpoints, const sf_endpoint *endpoint, sf_error *error)
{
    if (endpoints->count == SF_MAX_ENDPOINTS)
        return sf_fail(error, SF_INVALID, "%s gives more than %d places to listen on.",
                       endpoint->setting, SF_MAX_ENDPOINTS);
    size_t place = endpoints->count++;
    for (; place && rank(&endpoints->items[place - 1]) > rank(endpoint); place--)
        endpoints->items[place] = endpoints->items[place - 1];
    endpoints->items[place] = *endpoint;
    return SF_OK;
}

static sf_status add_listed(sf_endpoints *endpoints, const char *setting, const char *list,
                            bool redirects, sf_error *error)
{
    for (sf_span rest = sf_span_of(list); rest.data;) {
        sf_endpoint endpoint = { .setting = setting, .redirects = redirects };
        sf_span entry = sf_span_trim(sf_span_cut(&rest, ','));
        if (!parse(entry, &endpoint))
            return sf_fail(
                error, SF_INVALID,
                "%s must be an address and a port, such as 127.0.0.1:8080 or [::1]:8080, "
                "or unix:PATH, or several with commas between, not \"%.*s\".",
                setting, (int)entry.size, entry.data);
        SF_TRY(add(endpoints, &endpoint, error));
    }
    return SF_OK;
}

static int socket_option(int socket, int name)
{
    int value = 0;
    getsockopt(socket, SOL_SOCKET, name, &value, &(socklen_t){ sizeof value });
    return value;
}

static sf_status add_passed(sf_endpoints *endpoints, const sf_server_options *options,
                            sf_error *error)
{
    sf_span names = sf_span_of(options->passed_names);
    for (int socket = FIRST_PASSED; socket < FIRST_PASSED + options->passed; socket++) {
        sf_endpoint endpoint = {
            .size = sizeof endpoint.address,
            .setting = "LISTEN_FDS",
            .passed = socket,
            .redirects = sf_span_is(sf_span_cut(&names, ':'), "redirect"),
        };
        if (!socket_option(socket, SO_ACCEPTCONN) ||
            socket_option(socket, SO_TYPE) != SOCK_STREAM ||
            getsockname(socket, &endpoint.address.any, &endpoint.size) != 0)
            return sf_fail(error, SF_INVALID,
                           "LISTEN_FDS passes descriptor %d, which is no listening socket. The "
                           "socket unit needs ListenStream= and Accept=no.",
                           socket);
        SF_TRY(add(endpoints, &endpoint, error));
    }
    return SF_OK;
}

sf_status sf_endpoints_read(sf_endpoints *endpoints, const sf_server_options *options,
                            sf_error *error)
{
    endpoints->count = 0;
    SF_TRY(add_passed(endpoints, options, error));
    if (!endpoints->count || endpoints->items->redirects)
        SF_TRY(add_listed(endpoints, "SF_LISTEN", options->listen, false, error));
    SF_TRY(add_listed(endpoints, "SF_REDIRECT_LISTEN", options->redirect_listen, true, error));

    for (sf_endpoint *each = endpoints->items; each < endpoints->items + endpoints->count; each++) {
        each->secure = options->tls_cert && rank(each) == 0;
        if (each->redirects && !endpoints->items->secure)
            return sf_fail(error, SF_INVALID,
                           "%s has a port that redirects to HTTPS, which needs SF_TLS_CERT and a "
                           "port in SF_LISTEN.",
                           each->setting);
        if (each->redirects && options->base_url && strncmp(options->base_url, "https:", 6) != 0)
            return sf_fail(error, SF_INVALID,
                           "%s has a port that redirects to SF_BASE_URL, which must therefore "
                           "start with https://.",
                           each->setting);
    }
    return SF_OK;
}

int sf_endpoint_port(const sf_endpoint *endpoint)
{
    int family = endpoint->address.any.sa_family;
    return family == AF_INET    ? ntohs(endpoint->address.v4.sin_port)
           : family == AF_INET6 ? ntohs(endpoint->address.v6.sin6_port)
                                : 0;
}

const char *sf_endpoint_host(const sf_endpoint *endpoint, char text[SF_ENDPOINT_TEXT_SIZE])
{
    int family = endpoint->address.any.sa_family;
    const void *address = family == AF_INET ? (const void *)&endpoint->address.v4.sin_addr
                                            : &endpoint->address.v6.sin6_addr;
    return inet_ntop(family, address, text, SF_ENDPOINT_TEXT_SIZE) ? text : SF_UNIX_PEER;
}

const char *sf_endpoint_text(const sf_endpoint *endpoint, char text[SF_ENDPOINT_TEXT_SIZE])
{
    char host[SF_ENDPOINT_TEXT_SIZE];
    int family = endpoint->address.any.sa_family;
    if (family == AF_UNIX)
        snprintf(text, SF_ENDPOINT_TEXT_SIZE, "unix:%.107s", endpoint->address.local.sun_path);
    else
        snprintf(text, SF_ENDPOINT_TEXT_SIZE, family == AF_INET6 ? "[%.64s]:%d" : "%.64s:%d",
                 endpoint->named ? "localhost" : sf_endpoint_host(endpoint, host),
                 sf_endpoint_port(endpoint));
    return text;
}
