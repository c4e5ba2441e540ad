/*
 * How a flow ends, and the one place where that becomes a response.
 *
 * A flow is something that a person does, such as signing in. Its JSON route and its page both call
 * it. It takes the request for the client's address and the database, and all else as values. It
 * reads no field, sets no cookie and makes no response. It spends its limits before it looks at its
 * values, so a route has .deferBody and passes NULL for a field that is absent or invalid.
 */
#ifndef SF_AUTH_RESULT_H
#define SF_AUTH_RESULT_H

#include <sf/sf.h>

/* A reason to refuse, as sf_reply_error takes it. Each feature defines its own. */
typedef struct sf_auth_fault {
    int status;
    const char *code;
    const char *sentence; /* SF_MSG */
} sf_auth_fault;

extern const sf_auth_fault sf_auth_bad_input;   /* a value is NULL, and validation tells why */
extern const sf_auth_fault sf_auth_unavailable; /* the database, or the hashing queue is full */
extern const sf_auth_fault sf_auth_limited;

typedef struct sf_auth_result {
    const sf_auth_fault *fault; /* NULL for a success */
    const char *field;          /* these two come from sf_auth_blame */
    const char *sentence;
    const sf_limiter *limiter; /* these two come with sf_auth_limited */
    sf_decision decision;
} sf_auth_result;

#define SF_AUTH_DONE ((sf_auth_result){ 0 })

/* Returns from a flow if this step refuses. */
#define SF_AUTH_TRY(step)                                                                          \
    do {                                                                                           \
        sf_auth_result tried_ = (step);                                                            \
        if (tried_.fault)                                                                          \
            return tried_;                                                                         \
    } while (0)

sf_auth_result sf_auth_refuse(const sf_auth_fault *fault);

/* The same after undoing the open transaction. */
sf_auth_result sf_auth_undo(sf_db *db, const sf_auth_fault *fault);

/* A 422 for the value that routes call `field`. */
sf_auth_result sf_auth_blame(const char *field, const char *sentence);

/* Commits the open transaction, and refuses unless all of it is stored. */
SF_MUST_USE sf_auth_result sf_auth_commit(sf_db *db);

/* The refusal, as JSON or on a page as HTML. NULL for a success. */
SF_MUST_USE sf_response *sf_auth_refusal(sf_request *req, sf_auth_result result);

/* The refusal, or else `{"ok":true}`. */
SF_MUST_USE sf_response *sf_auth_reply_ok(sf_request *req, sf_auth_result result);

/* What the route and the page of a flow both declare: the prefix of each limit that it spends. */
/* clang-format off */
#define SF_AUTH_RULES(...) .maxBody = 16384, .deferBody = true, .handlerLimits = SF_NAMES(__VA_ARGS__)
#define SF_AUTH_FIELD(field, kind) { .name = (field), .type = (kind), .required = true }
/* The spelling tells apart two accounts that release 0.1.0 made for one address. */
#define SF_AUTH_EMAIL_FIELD { .name = "email", .type = SF_EMAIL, .required = true, .keepSpelling = true }
/* clang-format on */

#endif
