/*
 * What passes between a transport and the dispatcher: one request in, one response out. An exchange
 * holds no thread between calls, so it can wait for its client, and any thread may make the next.
 */
#ifndef SF_HTTP_EXCHANGE_H
#define SF_HTTP_EXCHANGE_H

#include "http/headers.h"
#include "input/fault.h"

#include <sf/request.h>
#include <sys/types.h>

enum { SF_BODY_CHUNKED = -1 };

enum { SF_READ_BROKEN = -1, SF_READ_TIMED_OUT = -2 };

typedef struct sf_incoming {
    const char *method;
    const char *path;  /* not decoded */
    const char *query; /* not decoded; NULL if there is none */
    const char *peer;
    const sf_header *headers;
    size_t header_count;
    sf_fault fault;    /* in the head */
    int64_t body_size; /* as declared, or SF_BODY_CHUNKED */

    /*
     * Waits for more of the body, when the app asks for what has not been fed. Returns the count,
     * 0 at the end, or one of SF_READ_*.
     */
    ssize_t (*read)(void *transport, char *buffer, size_t size);
    bool (*has_left)(void *transport); /* whether the client has hung up; may be NULL */
    void *transport;

    const sf_user *user; /* set by the test kit alone, in place of the authenticators */
    bool recheck;        /* set by an event stream alone, when it has its user checked again */
} sf_incoming;

/* How a response ended. Any but the first is a cut: the client must not take it for whole. */
typedef enum sf_ending {
    SF_ENDED_WHOLE,
    SF_ENDED_CLIENT_GONE,
    SF_ENDED_TOO_SLOW,
    SF_ENDED_STOPPING, /* the server was shutting down */
    SF_ENDED_FAILED    /* the file or the source let it down */
} sf_ending;

typedef enum sf_piece_kind {
    SF_PIECE_MORE,   /* ask again once these bytes are sent */
    SF_PIECE_PAUSE,  /* ask again after a wake or `pause_ms`, once these bytes are sent */
    SF_PIECE_AWAIT,  /* no bytes: ask again when `descriptor` is readable, or after `pause_ms` */
    SF_PIECE_LAST,   /* these bytes end the body */
    SF_PIECE_FAILED, /* cut the connection */
} sf_piece_kind;

typedef struct sf_piece {
    sf_piece_kind kind;
    sf_bytes bytes; /* perhaps none; good until the next call to the source */
    int64_t pause_ms;
    int descriptor; /* the source's own, or -1; open until the next call or the exchange's end */
} sf_piece;

/* A body of unknown length. One thread at a time calls it. */
typedef struct sf_source {
    /* It runs the app's code, so it may block. A client that leaves while it awaits is a cut. */
    sf_piece (*next)(struct sf_source *source);

    /*
     * Set for an event stream alone, which owes nothing to its exchange: the transport finishes
     * that once the head is sent, and may free it. Only such a source pauses. The transport calls
     * `watch` before the first `next`, and from then until `close` returns any thread may call
     * `wake`, which must not block. It calls `close` once, also if it never sent the head, and
     * ends the stream as a whole one when the client leaves or the server stops.
     */
    void (*watch)(struct sf_source *source, void (*wake)(void *data), void *data);
    void (*close)(struct sf_source *source, sf_ending ending);

    /* An event stream may have this: whether `next` would fail. `wake` tells of a change. */
    bool (*has_failed)(struct sf_source *source);

    /* The dispatcher's own: it calls this as it hands an event stream to the transport. */
    void (*detach)(struct sf_source *source, sf_request *req);

    /*
     * Set for a WebSocket alone, which is an event stream that also listens, and whose pieces go
     * out as they are. During a pause the transport hands over what the client has sent, and then
     * calls `next`. It returns how many bytes it took, and may block in the app's code. NULL data
     * says that the server is going away.
     */
    size_t (*receive)(struct sf_source *source, sf_bytes bytes);
    void (*sent)(struct sf_source *source); /* the last piece is out, so it may be freed */
    bool has_more;                          /* `receive` wants a call even without bytes */
    const void *route;                      /* the transport's, from the exchange */
    uint64_t client;
} sf_source;

typedef struct sf_file_part {
    int descriptor; /* the arena closes it */
    int64_t offset;
    int64_t size; /* 0 for no file */
} sf_file_part;

/* The bytes come first, and then the file or the source, if there is one. */
typedef struct sf_body {
    sf_bytes bytes;
    sf_file_part file;
    sf_source *source;
} sf_body;

typedef struct sf_outgoing {
    int status;
    sf_headers headers; /* without Date, Connection and those that frame the body */
    sf_body body;
    bool head_only; /* describe the body, and send none of it */
} sf_outgoing;

/* The transport owns it, and fills in the arena and `in`. */
typedef struct sf_exchange {
    sf_arena *arena;
    sf_incoming in;
    sf_outgoing out;
    sf_request *request; /* the responder's */
    bool finish_blocks;  /* set by `run`; a body with a source may add hooks later still */

    /*
     * Set by `run` if the request holds what its client's next one may need. The transport calls it
     * just before it writes the last bytes, since that request can arrive sooner than `finish`.
     */
    void (*before_end)(struct sf_exchange *exchange);

    /* For a transport that shares its workers out among routes and clients. */
    const void *route; /* set by `admit` if a handler is to run; only ever compared */
    uint64_t client;   /* set with it; the same */
    bool turned_away;  /* set before `run`, which then answers 503 in the handler's place */
} sf_exchange;

/* A transport calls `admit`, `run` and `finish` once each, in order. The first two may block. */
typedef struct sf_responder {
    /* Makes the checks that need no body. Returns whether `run` will want the rest of the body. */
    bool (*admit)(void *context, sf_exchange *exchange);

    /*
     * Hands over what `in.read` would give, so that `run` need not wait for it: `count` bytes, 0
     * for the end, or one of SF_READ_*. Returns whether more is wanted. It runs none of the app's
     * code, but may write to a file. A transport with a thread for each client never has to call
     * it.
     */
    bool (*feed)(sf_exchange *exchange, const char *data, ssize_t count);

    /* Fills in `out`, also without memory. Until the head is sent nothing else can fail. */
    void (*run)(sf_exchange *exchange);

    /*
     * Records how the response ended, and may block in the app's hooks if `finish_blocks` is set.
     * The transport frees the arena afterwards.
     */
    void (*finish)(sf_exchange *exchange, sf_ending ending);

    void *context;
} sf_responder;

/* The 500 that needs no memory. */
extern const sf_outgoing sf_out_of_memory;

#endif
