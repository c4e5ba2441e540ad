#include "support/direct.h"

#include "app/app.h"

#include <string.h>

static ssize_t read_body(void *transport, char *buffer, size_t size)
{
    sf_bytes *rest = transport;
    size = size < rest->size ? size : rest->size;
    memcpy(buffer, rest->data, size);
    *rest = (sf_bytes){ (const char *)rest->data + size, rest->size - size };
    return (ssize_t)size;
}

int dispatch_directly(sf_app *target, sf_incoming in, sf_bytes body)
{
    in.peer = "192.0.2.1";
    in.body_size = (int64_t)body.size;
    in.read = read_body;
    in.transport = &body;
    sf_arena *arena = sf_arena_new();
    sf_outgoing out = { .status = 500 };
    if (arena)
        sf_dispatch(&target->dispatcher, arena, &in, &out);
    int status = arena && !sf_arena_failed(arena) ? out.status : 500;
    sf_arena_free(arena);
    return status;
}
