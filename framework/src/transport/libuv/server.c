#include "transport/transport.h"

#include "base/status.h"
#include "transport/libuv/listener.h"
#include "transport/libuv/redirect.h"

#include <stdlib.h>

typedef struct libuv_server {
    sf_server base;
    sf_loop loop;
    sf_scheduler scheduler;
    sf_certificate tls;
    sf_redirect redirect;
    sf_service plain, secure, redirecting;
    bool started;
    size_t listening;
    sf_listener listeners[SF_MAX_ENDPOINTS];
} libuv_server;

static void stop_accepting(sf_loop *loop)
{
    libuv_server *self = SF_OWNER(loop, libuv_server, loop);
    for (size_t i = 0; i < self->listening; i++)
        sf_listener_close(&self->listeners[i], self->started);
}

static sf_status open_listeners(libuv_server *self, sf_error *error)
{
    sf_endpoints *endpoints = &self->base.endpoints;
    for (sf_endpoint *each = endpoints->items; each < endpoints->items + endpoints->count; each++) {
        sf_listener *listener = &self->listeners[self->listening];
        sf_service *service = each->redirects ? &self->redirecting
                              : each->secure  ? &self->secure
                                              : &self->plain;
        SF_TRY(sf_listener_open(listener, each, service, error));
        self->listening++;
        *each = listener->endpoint;
    }
    self->redirect = (sf_redirect){ self->base.options.base_url, sf_server_port(&self->base) };
    return SF_OK;
}

static sf_status start(sf_server *server, sf_error *error)
{
    libuv_server *self = (libuv_server *)server;
    const sf_server_options *options = &server->options;
    sf_loop *loop = &self->loop;
    loop->options = options;
    loop->take_turn = sf_conn_take_turn;
    loop->stop_accepting = stop_accepting;
    pthread_mutex_init(&self->tls.lock, NULL);
    sf_scheduler_open(&self->scheduler, options->threads, sf_conn_wake);
    self->plain = (sf_service){ .loop = loop,
                                .scheduler = &self->scheduler,
                                .responder = options->responder };
    self->secure = self->redirecting = self->plain;
    self->secure.tls = &self->tls;
    self->redirecting.responder = sf_redirect_responder(&self->redirect);

    SF_TRY(sf_loop_open(loop, error));
    sf_status status = options->tls_cert ? sf_certificate_load(&self->tls, options, error) : SF_OK;
    if (status == SF_OK)
        status = open_listeners(self, error);
    self->started = status == SF_OK;
    if (self->started && (status = sf_loop_start(loop, error)) == SF_OK)
        return SF_OK;
    self->started = false;
    sf_loop_close(loop);
    sf_certificate_close(&self->tls);
    return status;
}

static sf_status reload(sf_server *server, sf_error *error)
{
    return sf_certificate_load(&((libuv_server *)server)->tls, &server->options, error);
}

static void stop(sf_server *server)
{
    libuv_server *self = (libuv_server *)server;
    sf_loop_stop(&self->loop);
    sf_loop_close(&self->loop);
    sf_scheduler_close(&self->scheduler);
    sf_certificate_close(&self->tls);
}

const sf_transport sf_libuv_transport = { sizeof(libuv_server), start, reload, stop };
