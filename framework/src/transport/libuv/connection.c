#include "transport/libuv/state.h"

#include "base/clock.h"

#include <stdlib.h>

enum { ROUNDS_IN_A_TURN = 16 };

bool sf_conn_wait(sf_conn *self, int ready_for, int64_t deadline)
{
    self->need = (sf_need){ .ready_for = ready_for, .deadline = deadline };
    return false;
}

void sf_conn_wake(sf_ticket *ticket)
{
    sf_loop_wake(&SF_OWNER(ticket, sf_conn, ticket)->slot);
}

bool sf_conn_yields(sf_conn *self)
{
    if (++self->rounds <= ROUNDS_IN_A_TURN)
        return false;
    sf_loop_wake(&self->slot);
    return !sf_conn_wait(self, self->need.ready_for, self->need.deadline);
}

int64_t sf_conn_stop_deadline(const sf_conn *self)
{
    return self->service->loop->stop_deadline;
}

bool sf_conn_stopping(const sf_conn *self)
{
    return sf_conn_stop_deadline(self) != SF_NEVER;
}

int64_t sf_conn_timeout(const sf_conn *self)
{
    return sf_clock_monotonic(NULL) + self->service->loop->options->timeout_ms;
}

ssize_t sf_conn_read(sf_conn *self)
{
    if (self->causes & SF_TURN_DROPPED)
        return 0;
    if (self->input_size)
        memmove(self->scratch, self->input, self->input_size);
    self->input = self->scratch;
    ssize_t count = sf_duplex_read(&self->duplex, self->input + self->input_size,
                                   SF_INPUT_SIZE - self->input_size);
    self->input_size += count > 0 ? (size_t)count : 0;
    if (self->input_size > self->scratch_used)
        self->scratch_used = self->input_size;
    return count;
}

void sf_conn_consume(sf_conn *self, size_t count)
{
    self->input += count;
    self->input_size -= count;
}

bool sf_conn_may_skip_body(const sf_conn *self)
{
    int64_t unread = self->parser.unread;
    bool coming = self->reading || !self->framing.expects_continue;
    return !self->body_failure &&
           (!unread || (coming && unread > 0 && unread <= SF_MAX_SKIPPED_BODY));
}

bool sf_stage_close(sf_conn *self)
{
    sf_duplex_shut(&self->duplex, !self->ending);
    self->input_size = 0;
    self->need = (sf_need){ .over = true };
    return false;
}

bool sf_stage_linger(sf_conn *self)
{
    self->input_size = 0;
    if (sf_conn_yields(self))
        return false;
    ssize_t count = sf_conn_read(self);
    int64_t patience_ms = sf_conn_stopping(self) ? 0 : self->service->loop->options->timeout_ms;
    if (!count || !sf_leftovers_count(&self->leftovers, count > 0 ? count : 0, patience_ms))
        self->stage = sf_stage_close;
    else if (count == SF_DUPLEX_BLOCKED)
        return sf_conn_wait(self, UV_READABLE, self->leftovers.deadline);
    return true;
}

static void take_input(sf_conn *self, char *scratch)
{
    if (self->input_size) {
        memcpy(scratch, self->input, self->input_size);
        explicit_bzero(self->input, self->input_size);
        free(self->input);
    }
    self->input = self->scratch = scratch;
    self->scratch_used = self->input_size;
}

/* Moves what is left of the input to the heap. False if there is no room for it there. */
static bool keep_input(sf_conn *self)
{
    char *kept = self->input_size ? malloc(self->input_size) : NULL;
    if (self->input_size && !kept)
        return false;
    self->input = kept ? memcpy(kept, self->input, self->input_size) : NULL;
    return true;
}

sf_need sf_conn_take_turn(sf_loop_slot *slot, unsigned causes)
{
    sf_conn *self = SF_OWNER(slot, sf_conn, slot);
    char scratch[SF_INPUT_SIZE];
    take_input(self, scratch);
    self->causes = causes | (self->causes & SF_TURN_DROPPED);
    for (;;) {
        self->rounds = 0;
        while (self->stage(self))
            continue;
        if (keep_input(self))
            break;
        self->causes |= SF_TURN_DROPPED;
    }
    explicit_bzero(scratch, self->scratch_used);
    self->scratch = NULL;

    self->need.bytes = (int64_t)self->input_size + sf_duplex_buffered(&self->duplex);
    self->need.charged = 0;
    if (self->call) {
        sf_arena *arena = self->call->exchange.arena;
        self->need.bytes += (int64_t)(sizeof *self->call + sf_arena_size(arena));
        self->need.charged = sf_arena_charge(arena)->held[SF_MEMORY];
    }
    return self->need;
}
