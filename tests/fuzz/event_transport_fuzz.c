/*
 * Raw bytes through a real socket, once whole and once split at random. Both must be read as the
 * same requests. The parser gets the splits directly too, since the system may join the pieces.
 */
/* test: needs-events */
#include "fuzz.h"

#include "base/arena.h"
#include "support/echo.h"
#include "transport/libuv/parser.h"
#include "transport/writer.h"

#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>

/* How many bytes come next. A seed of 0 gives all that are left. */
static size_t next_piece(unsigned *seed, size_t left)
{
    size_t size = *seed ? 1 + (size_t)rand_r(seed) % (left < 512 ? 16 : left / 4) : left;
    return size < left ? size : left;
}

static void describe_head(sf_buffer *story, const sf_incoming *in)
{
    sf_buffer_printf(story, "\n%s %s?%s fault %d\n", in->method, in->path,
                     in->query ? in->query : "", in->fault.code);
    for (size_t i = 0; i < in->header_count; i++) {
        REQUIRE(sf_is_token(in->headers[i].name) && !strpbrk(in->headers[i].value, "\r\n"));
        sf_buffer_printf(story, "%s: %s\n", in->headers[i].name, in->headers[i].value);
    }
}

static sf_span parse(sf_arena *arena, sf_span input, unsigned seed)
{
    char *bytes = sf_arena_copy(arena, input.data, input.size);
    sf_buffer story = { .arena = arena };
    sf_parser parser = { 0 };
    size_t start = 0, end = 0, body_start = 0;
    for (bool last = false; end < input.size;) {
        end += next_piece(&seed, input.size - end);
        for (size_t used; start < end && (parser.unread || !last); start += used) {
            sf_head head;
            sf_incoming in = { 0 };
            if (parser.unread) {
                ssize_t count = sf_parse_body(&parser, bytes + start, end - start, &used);
                if (count < 0)
                    return (sf_span){ story.data, body_start };
                sf_buffer_add(&story, bytes + start, (size_t)count);
            } else if (sf_parse_head(&parser, (sf_span){ bytes + start, end - start }, &head)) {
                last = sf_parser_begin(&parser, &head, arena, &in).last;
                if (in.fault.code)
                    sf_buffer_add_text(&story, "\nrefused");
                else
                    describe_head(&story, &in);
                body_start = story.size;
                used = head.text.size;
            } else {
                break;
            }
        }
    }
    return (sf_span){ story.data, story.size };
}

static void stop(void *server)
{
    sf_server_stop(server);
}

/* Returns how many responses came. */
static int converse(sf_arena *arena, sf_span input, unsigned seed)
{
    static struct sockaddr_un address = { .sun_family = AF_UNIX };
    if (!*address.sun_path) {
        snprintf(address.sun_path, sizeof address.sun_path, "%s/socket", scratch_folder());
        const sf_server_options options = { .listen = scratch_printf("unix:%s", address.sun_path),
                                            .threads = 4,
                                            .timeout_ms = PATIENCE_MS };
        echo *server = echo_start_with(options);
        server->released = true;
        scratch_defer(stop, server->server);
    }
    int client = socket(AF_UNIX, SOCK_STREAM, 0);
    REQUIRE(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    for (size_t sent = 0, size; sent < input.size; sent += size) {
        size = next_piece(&seed, input.size - sent);
        send(client, input.data + sent, size, MSG_NOSIGNAL);
        sched_yield();
    }
    shutdown(client, SHUT_WR);

    sf_buffer text = { .arena = arena };
    char piece[4096];
    for (ssize_t count; (count = recv(client, piece, sizeof piece, 0)) > 0;)
        sf_buffer_add(&text, piece, (size_t)count);
    close(client);
    REQUIRE(!text.size || strncmp(text.data, "HTTP/1.1 ", 9) == 0);

    /* A refusal echoes as much of a broken body as had come, which depends on the splits. */
    int responses = 0;
    for (char *at = text.data, *end = at ? at + text.size : NULL; at < end; responses++) {
        if (strncmp(at, SF_CONTINUE, strlen(SF_CONTINUE)) == 0)
            at += strlen(SF_CONTINUE); /* it has no length, and is no answer */
        char *length = strstr(at, "Content-Length: "), *body = strstr(at, "\r\n\r\n");
        REQUIRE(length && body);
        at = body + 4 + strtol(length + strlen("Content-Length: "), NULL, 10);
    }
    return responses;
}

static void fuzz(sf_arena *arena, sf_span input)
{
    unsigned seed = 1;
    for (size_t i = 0; i < input.size; i++)
        seed = seed * 31 + (unsigned char)input.data[i];
    sf_span whole = parse(arena, input, 0);
    for (unsigned i = 0; i < 4; i++)
        REQUIRE(sf_span_equal(whole, parse(arena, input, (seed + 2 * i) | 1)));

    /* Nothing reads while this writes, and the answer to a HEAD cannot be told by its length. */
    if (input.size <= 4096 && !memmem(input.data, input.size, "HEAD", 4))
        REQUIRE(converse(arena, input, 0) == converse(arena, input, seed | 1));
}
