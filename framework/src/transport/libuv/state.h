/* A connection from the inside. connection.c runs it, receive.c and respond.c hold its stages. */
#ifndef SF_TRANSPORT_LIBUV_STATE_H
#define SF_TRANSPORT_LIBUV_STATE_H

#include "base/arena.h"
#include "transport/leftovers.h"
#include "transport/libuv/connection.h"
#include "transport/libuv/duplex.h"
#include "transport/libuv/parser.h"

#include <netinet/in.h>

enum { SF_INPUT_SIZE = 48 * 1024 };

/* What exists only from a request's head to the end of its response. */
typedef struct sf_call {
    sf_exchange exchange;
    int64_t run_deadline; /* 0 unless it has had to wait for the scheduler */
    bool admitting;
    sf_body tail; /* of the response, held back until `before_end` has been called */
    sf_spare spare;
    sf_arena_room room;
} sf_call;

typedef struct sf_conn sf_conn;

/* A stage returns true to have the next one run, which it has set, and false to end the turn. */
typedef bool sf_stage(sf_conn *self);

struct sf_conn {
    sf_loop_slot slot;
    sf_service *service;
    sf_duplex duplex;
    char peer[INET6_ADDRSTRLEN];
    sf_stage *stage;
    sf_stage *after_response; /* where a response that went out whole leads */
    sf_need need;
    int64_t deadline; /* of the present wait */
    unsigned causes;  /* of this turn */
    int rounds;       /* of requests or pieces in this turn */
    bool fresh;       /* it has not been answered yet */

    /* Unparsed input. It is in the worker's `scratch` during a turn, and else on the heap. */
    char *input, *scratch;
    size_t input_size;
    size_t scratch_used;
    sf_parser parser;

    sf_call *call;
    sf_ticket ticket;
    sf_framing framing;
    size_t content;   /* bytes at the start of the input that are decoded body */
    int64_t progress; /* of the body since the deadline was set */
    bool reading;     /* the body has been asked for */
    int body_failure; /* 0 or one of SF_READ_* */

    sf_leftovers leftovers;

    sf_output output;
    sf_chunk_frame frame;
    sf_pace pace;
    sf_source *source;
    sf_piece_kind last_piece;
    int64_t pause_ms;
    int awaited;   /* the source's descriptor, while the connection waits for it */
    bool watching; /* the source is an event stream that may wake the slot */
    sf_ending ending;
};

/* In connection.c. */

/* Ends the turn, to go on with the same stage. Returns false. */
bool sf_conn_wait(sf_conn *self, int ready_for, int64_t deadline);

/* Whether this turn has had its share. If so it has been ended, and the stage must return false. */
bool sf_conn_yields(sf_conn *self);

/* Adds to the input, and returns as sf_duplex_read does. */
ssize_t sf_conn_read(sf_conn *self);

void sf_conn_consume(sf_conn *self, size_t count);

/* Whether the server is stopping, and when what is in flight has to be done. */
bool sf_conn_stopping(const sf_conn *self);
int64_t sf_conn_stop_deadline(const sf_conn *self);

/* The time one timeout from now. */
int64_t sf_conn_timeout(const sf_conn *self);

/* Whether the connection can carry another request, as far as this one's body goes. */
bool sf_conn_may_skip_body(const sf_conn *self);

sf_stage sf_stage_linger, sf_stage_close;

/* In respond.c. */
sf_stage sf_stage_run, sf_stage_out_of_memory;

#endif
