/* The app that the tests and the benchmark of WebSockets talk to. */
#include <sf/auth.h>
#include <sf/sf.h>
#include <sf/websocket.h>
#include <string.h>
#include <time.h>

static _Atomic int64_t skipped_ms;

static int64_t wall(void *data)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * INT64_C(1000) + now.tv_nsec / 1000000 + skipped_ms;
}

static int64_t monotonic(void *data)
{
    return sf_time_monotonic() + skipped_ms;
}

/* The event has the room's sockets look at the clock. */
static sf_response *skip_time(sf_request *req)
{
    skipped_ms += 31000;
    sf_request_publish(req, sf_request_field(req, "room"), NULL, SF_DATA("later"));
    return sf_reply(req, 200, SF_JSON("ok", true));
}

static sf_response *accept_socket(sf_request *req)
{
    return sf_reply_websocket(req, NULL);
}

static sf_response *join_room(sf_request *req)
{
    return sf_reply_websocket(req, SF_NAMES(sf_request_field(req, "room")));
}

static sf_response *blank_page(sf_request *req)
{
    return sf_reply_bytes(req, 200, "text/html", (sf_bytes){ "<p>", 3 });
}

static void echo(sf_request *req, sf_websocket_message message)
{
    if (message.text)
        sf_websocket_send(req, SF_DATA(message.text));
    else
        sf_websocket_send_bytes(req, message.content);
}

static void greet(sf_request *req)
{
    sf_websocket_send(req, SF_JSON("hello", sf_request_user(req)->email));
}

static void chat(sf_request *req, sf_websocket_message message)
{
    if (strcmp(message.text, "bye") == 0) {
        sf_websocket_close(req, 4000, "as you wish");
    } else if (strcmp(message.text, "fail") == 0) {
        sf_websocket_send(req, SF_DATA("stored"));
        sf_db_query(sf_request_db(req), "DELETE FROM no_such_table");
    } else {
        sf_request_publish(req, sf_request_field(req, "room"), "said", SF_DATA(message.text));
    }
}

static const sf_route *const routes[] = {
    &(const sf_route){ SF_GET("/healthz", blank_page), .ownPages = true },
    &(const sf_route){ SF_GET("/echo", accept_socket),
                       .webSocket = SF_WEBSOCKET(.onMessage = echo) },
    &(const sf_route){ SF_GET("/large", accept_socket),
                       .webSocket = SF_WEBSOCKET(.onMessage = echo, .maxMessage = 64 << 20) },
    &(const sf_route){ SF_GET("/deaf", accept_socket), .webSocket = SF_WEBSOCKET(0),
                       .rateLimit = { .limit = 1, .window = "1h" } },
    &(const sf_route){
        SF_GET("/limited", accept_socket),
        .webSocket =
            SF_WEBSOCKET(.onMessage = echo,
                         .rateLimit = { .limit = 3, .window = "1h", .keyPrefix = "messages" }) },
    &(const sf_route){ SF_GET("/rooms/:room", join_room), .requireAuth = true,
                       .webSocket = SF_WEBSOCKET(.onOpen = greet, .onMessage = chat) },
    &(const sf_route){ SF_POST("/rooms/:room/later", skip_time) },
    NULL,
};

static const sf_module sockets = { .name = "sockets", .routes = routes };

int main(int argc, char **argv)
{
    const sf_module *const modules[] = { &sf_auth_module, &sockets, NULL };
    const sf_clock clock = { .wall = wall, .monotonic = monotonic };
    return sf_main(argc, argv,
                   &(sf_app_options){ .name = "sockets", .modules = modules, .clock = &clock });
}
