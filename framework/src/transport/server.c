/* Chooses a transport, and passes calls on to it. */
#include "transport/transport.h"

#include "base/arena.h"
#include "base/status.h"

#include <stdlib.h>
#include <unistd.h>

#ifdef SF_WITH_CIVETWEB
#include "loaded/civetweb.h"
#endif
#ifdef SF_WITH_EVENTS
#include "loaded/ssl.h"
#include "loaded/uv.h"
#endif

enum { DEFAULT_CONNECTIONS = 12000 };

/* NULL for one that this build lacks. */
static const sf_transport *const transports[SF_TRANSPORT_EVENTS + 1] = {
#ifdef SF_WITH_CIVETWEB
    [SF_TRANSPORT_CIVETWEB] = &sf_civetweb_transport,
#endif
#ifdef SF_WITH_EVENTS
    [SF_TRANSPORT_EVENTS] = &sf_libuv_transport,
#endif
};

/* What the options ask for that CivetWeb cannot do, or NULL. */
static const char *beyond_civetweb(const sf_server_options *options, const sf_endpoints *endpoints)
{
    int family = endpoints->items->address.any.sa_family;
    return options->passed            ? "A socket that is passed in (LISTEN_FDS)"
           : options->upgrades        ? "A route with .webSocket"
           : options->tls_cert        ? "SF_TLS_CERT"
           : options->proxy_protocol  ? "SF_PROXY_PROTOCOL"
           : options->max_connections ? "SF_MAX_CONNECTIONS"
           : endpoints->count > 1     ? "A list in SF_LISTEN"
           : family == AF_INET6       ? "IPv6 in SF_LISTEN"
           : family == AF_UNIX        ? "A Unix socket in SF_LISTEN"
                                      : NULL;
}

/* Only for what CivetWeb can serve, which is one IPv4 address. */
static bool faces_network(const sf_endpoints *endpoints)
{
    return ntohl(endpoints->items->address.v4.sin_addr.s_addr) >> 24 != IN_LOOPBACKNET;
}

/* Fills in the transport and its caps. Doing so again changes nothing. */
static sf_status settle(sf_server_options *options, sf_endpoints *endpoints, sf_error *error)
{
    SF_TRY(sf_endpoints_read(endpoints, options, error));
    const char *wish = beyond_civetweb(options, endpoints);
    bool exposed = options->transport == SF_TRANSPORT_AUTO && !wish && faces_network(endpoints);
    if (exposed && !transports[SF_TRANSPORT_EVENTS])
        return sf_fail(error, SF_INVALID,
                       "SF_LISTEN faces a network, so it needs the event transport: install "
                       "libuv1-dev and node-llhttp, and build with -DSF_WITH_EVENTS=ON. If only a "
                       "proxy can reach that address, SF_TRANSPORT=civetweb will do.");
    if (options->transport == SF_TRANSPORT_AUTO)
        options->transport = wish || exposed || !transports[SF_TRANSPORT_CIVETWEB]
                                 ? SF_TRANSPORT_EVENTS
                                 : SF_TRANSPORT_CIVETWEB;

    if (options->transport == SF_TRANSPORT_CIVETWEB && wish)
        return sf_fail(error, SF_INVALID, "%s needs SF_TRANSPORT=events, not civetweb.", wish);
    if (options->transport == SF_TRANSPORT_CIVETWEB)
        return transports[SF_TRANSPORT_CIVETWEB]
                   ? SF_OK
                   : sf_fail(error, SF_INVALID,
                             "SF_TRANSPORT names CivetWeb, which this build lacks: install "
                             "libcivetweb-dev and build with -DSF_WITH_CIVETWEB=ON.");
    if (!transports[SF_TRANSPORT_EVENTS])
        return sf_fail(error, SF_INVALID,
                       "%s needs the event transport, which this build lacks: install libuv1-dev "
                       "and node-llhttp, and build with -DSF_WITH_EVENTS=ON.",
                       wish ? wish : "SF_TRANSPORT=events");
    if (!options->max_connections)
        options->max_connections = DEFAULT_CONNECTIONS;
    return SF_OK;
}

/* Checks or loads the libraries of the transport that was settled on. */
static sf_status each_library(const sf_server_options *options,
                              sf_status (*step)(sf_library *, sf_error *), sf_error *error)
{
#ifdef SF_WITH_CIVETWEB
    if (options->transport == SF_TRANSPORT_CIVETWEB)
        SF_TRY(step(&libcivetweb, error));
#endif
#ifdef SF_WITH_EVENTS
    if (options->transport == SF_TRANSPORT_EVENTS)
        SF_TRY(step(&libuv, error));
    if (options->tls_cert)
        SF_TRY(step(&libssl, error));
#endif
    return SF_OK;
}

static sf_status read_certificate(sf_server_options *options, sf_arena *arena,
                                  sf_settings *settings, const char *data_dir, sf_error *error)
{
    const char *certificate = sf_setting_text(settings, "SF_TLS_CERT", NULL);
    const char *key = sf_setting_text(settings, "SF_TLS_KEY", NULL);
    options->self_signed = certificate && strcasecmp(certificate, "self-signed") == 0;
    if (key && (!certificate || options->self_signed))
        return sf_fail(error, SF_INVALID,
                       "SF_TLS_KEY is set, so SF_TLS_CERT must name the file of its certificate.");
    options->tls_cert =
        options->self_signed ? sf_arena_printf(arena, "%s/self-signed.pem", data_dir) : certificate;
    options->installed_cert = sf_arena_printf(arena, "%s/certificate.pem", data_dir);
    options->tls_key = key ? key : options->tls_cert;
    return SF_OK;
}

sf_status sf_server_configure(sf_server_options *options, sf_arena *arena, sf_settings *settings,
                              const char *data_dir, sf_error *error)
{
    options->transport = (sf_transport_kind)sf_setting_choice(
        settings, "SF_TRANSPORT", SF_TRANSPORT_AUTO, SF_NAMES("auto", "civetweb", "events"));
    options->listen = sf_setting_text(settings, "SF_LISTEN", "127.0.0.1:8080");
    options->redirect_listen = sf_setting_text(settings, "SF_REDIRECT_LISTEN", NULL);
    options->threads = (int)sf_setting_int(settings, "SF_THREADS", 256, 1, 16384);
    options->timeout_ms = sf_setting_duration(settings, "SF_REQUEST_TIMEOUT", 10000, 100);
    options->max_connections = (int)sf_setting_int(settings, "SF_MAX_CONNECTIONS", 0, 1, 1000000);
    options->proxy_protocol = sf_setting_bool(settings, "SF_PROXY_PROTOCOL", false);
    if (options->proxy_protocol && !sf_setting_text(settings, "RATE_LIMIT_TRUST_PROXY", NULL))
        return sf_fail(error, SF_INVALID,
                       "SF_PROXY_PROTOCOL is on, so RATE_LIMIT_TRUST_PROXY must list the balancers "
                       "that speak it.");

    /* A child inherits these variables, so the sockets are only for the process that they name. */
    if (sf_setting_int(settings, "LISTEN_PID", 0, 0, INT32_MAX) == getpid()) {
        options->passed = (int)sf_setting_int(settings, "LISTEN_FDS", 0, 0, SF_MAX_ENDPOINTS);
        options->passed_names = sf_setting_text(settings, "LISTEN_FDNAMES", NULL);
    }
    SF_TRY(read_certificate(options, arena, settings, data_dir, error));
    SF_TRY(settle(options, &(sf_endpoints){ 0 }, error));
    return each_library(options, sf_library_check, error);
}

static void add_url(sf_buffer *text, const sf_endpoint *endpoint)
{
    char place[SF_ENDPOINT_TEXT_SIZE];
    if (endpoint->address.any.sa_family != AF_UNIX)
        sf_buffer_add_text(text, endpoint->secure ? "https://" : "http://");
    sf_buffer_add_text(text, sf_endpoint_text(endpoint, place));
}

const char *sf_server_default_url(const sf_server_options *options, sf_arena *arena)
{
    sf_endpoints endpoints;
    sf_buffer text = { .arena = arena };
    if (sf_endpoints_read(&endpoints, options, NULL) != SF_OK ||
        endpoints.items->address.any.sa_family == AF_UNIX)
        return "http://localhost";
    add_url(&text, endpoints.items);
    return sf_buffer_text(&text);
}

sf_server *sf_server_start(const sf_server_options *options, sf_error *error)
{
    sf_server base = { .options = *options };
    if (settle(&base.options, &base.endpoints, error) == SF_OK &&
        each_library(&base.options, sf_library_load, error) == SF_OK)
        base.transport = transports[base.options.transport];
    if (!base.transport)
        return NULL;
    sf_server *server = calloc(1, base.transport->size);
    if (!server) {
        sf_no_memory(error);
        return NULL;
    }
    *server = base;
    if (!options->tally)
        server->options.tally = &server->spare_tally;
    if (base.transport->start(server, error) == SF_OK)
        return server;
    free(server);
    return NULL;
}

int sf_server_port(const sf_server *server)
{
    return sf_endpoint_port(server->endpoints.items);
}

const char *sf_server_place(const sf_server *server, size_t index, sf_arena *arena)
{
    if (index >= server->endpoints.count)
        return NULL;
    sf_buffer text = { .arena = arena };
    add_url(&text, &server->endpoints.items[index]);
    if (server->endpoints.items[index].redirects)
        sf_buffer_add_text(&text, ", which redirects to HTTPS");
    return sf_buffer_text(&text);
}

sf_status sf_server_reload(sf_server *server, sf_error *error)
{
    return server->options.tls_cert ? server->transport->reload(server, error) : SF_OK;
}

void sf_server_stop(sf_server *server)
{
    server->transport->stop(server);
    free(server);
}
