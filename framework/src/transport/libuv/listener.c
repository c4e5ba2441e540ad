#include "transport/libuv/listener.h"

#include "loaded/uv.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { ACCEPTS_IN_A_POLL = 32, PAUSE_MS = 10 };

static bool switch_on(int socket, int level, int option)
{
    return setsockopt(socket, level, option, &(int){ 1 }, sizeof(int)) == 0;
}

/* Returns 0, or the errno that ended it before it had taken `most`. */
static int accept_some(sf_listener *self, int most)
{
    for (int i = 0; i < most; i++) {
        sf_endpoint peer = { .size = sizeof peer.address };
        char text[SF_ENDPOINT_TEXT_SIZE];
        int socket =
            accept4(self->socket, &peer.address.any, &peer.size, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (socket >= 0)
            sf_conn_open(self->service, socket, sf_endpoint_host(&peer, text));
        else if (errno != ECONNABORTED)
            return errno;
    }
    return 0;
}

static bool has_callers(const sf_listener *self)
{
    return poll(&(struct pollfd){ .fd = self->socket, .events = POLLIN }, 1, 0) > 0;
}

static void on_pause_end(uv_timer_t *pause);

static void on_callers(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    sf_listener *self = SF_OWNER(poll, sf_listener, poll);
    int failure = accept_some(self, ACCEPTS_IN_A_POLL);
    if (!failure || failure == EAGAIN)
        return;

    /* The socket stays readable, so without a pause this would spin. */
    uv_poll_stop(poll);
    uv_timer_start(&self->pause, on_pause_end, PAUSE_MS, 0);
    if ((failure == EMFILE || failure == ENFILE) && has_callers(self))
        sf_loop_make_room(self->service->loop, "file descriptors (ulimit -n)");
}

static void on_pause_end(uv_timer_t *pause)
{
    uv_poll_start(&SF_OWNER(pause, sf_listener, pause)->poll, UV_READABLE, on_callers);
}

/* A crash leaves the file behind. It is removed only if it is a socket on which nobody listens. */
static void remove_stale_file(const sf_endpoint *endpoint)
{
    const char *path = endpoint->address.local.sun_path;
    struct stat file;
    if (lstat(path, &file) != 0 || !S_ISSOCK(file.st_mode))
        return;
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return;
    if (connect(probe, &endpoint->address.any, endpoint->size) != 0 && errno == ECONNREFUSED)
        unlink(path);
    close(probe);
}

/* Like a port on loopback, a Unix socket is open to every user who can reach its folder. */
static bool bind_to(int socket, const sf_endpoint *endpoint)
{
    int family = endpoint->address.any.sa_family;
    if (family == AF_UNIX)
        remove_stale_file(endpoint);
    return (family == AF_UNIX || switch_on(socket, SOL_SOCKET, SO_REUSEADDR)) &&
           (family != AF_INET6 || switch_on(socket, IPPROTO_IPV6, IPV6_V6ONLY)) &&
           bind(socket, &endpoint->address.any, endpoint->size) == 0 &&
           (family != AF_UNIX || chmod(endpoint->address.local.sun_path, 0666) == 0) &&
           listen(socket, SOMAXCONN) == 0;
}

sf_status sf_listener_open(sf_listener *self, const sf_endpoint *endpoint, sf_service *service,
                           sf_error *error)
{
    int family = endpoint->address.any.sa_family;
    *self = (sf_listener){
        .endpoint = *endpoint,
        .service = service,
        .socket =
            endpoint->passed ? endpoint->passed : socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0),
    };
    bool bound =
        self->socket >= 0 && (endpoint->passed ? fcntl(self->socket, F_SETFD, FD_CLOEXEC) == 0
                                               : bind_to(self->socket, endpoint));
    int failure = bound ? -uv_poll_init(&service->loop->uv, &self->poll, self->socket) : errno;
    if (failure) {
        char text[SF_ENDPOINT_TEXT_SIZE];
        if (self->socket >= 0 && !endpoint->passed)
            close(self->socket);
        return sf_fail(error, SF_FAILED, "Cannot listen on %s (%s): %s.",
                       sf_endpoint_text(endpoint, text), endpoint->setting, strerror(failure));
    }
    if (family != AF_UNIX) {
        switch_on(self->socket, IPPROTO_TCP, TCP_NODELAY); /* connections inherit it */
        getsockname(self->socket, &self->endpoint.address.any, &self->endpoint.size);
    }
    uv_timer_init(&service->loop->uv, &self->pause);
    uv_poll_start(&self->poll, UV_READABLE, on_callers);
    return SF_OK;
}

void sf_listener_close(sf_listener *self, bool last_call)
{
    const sf_endpoint *endpoint = &self->endpoint;
    /* A socket that was passed in stays open, with its queue, for the next start or process. */
    if (!endpoint->passed && endpoint->address.any.sa_family == AF_UNIX)
        unlink(endpoint->address.local.sun_path);
    if (!endpoint->passed && last_call)
        accept_some(self, SOMAXCONN);
    uv_close((uv_handle_t *)&self->pause, NULL);
    uv_close((uv_handle_t *)&self->poll, NULL);
    if (!endpoint->passed)
        close(self->socket);
}
