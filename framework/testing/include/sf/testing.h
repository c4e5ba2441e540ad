/*
 * An app in the test's own process, for cmocka. Requests go through the real dispatcher and no
 * socket. Whatever goes wrong fails the test, so nothing here returns an error. Results live until
 * sf_test_free. Use a test from one thread.
 */
#ifndef SF_TESTING_H
#define SF_TESTING_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <sf/sf.h>

SF_BEGIN_DECLS

#include <cmocka.h>

/* An app under test, and one of its clients. */
typedef struct sf_test sf_test;
typedef struct sf_test_client sf_test_client;

/*
 * A request for sf_test_send. Two headers play awkward clients: `Transfer-Encoding: chunked` hides
 * the body's length, and a Content-Length above the body's size disconnects partway.
 */
typedef struct sf_test_request {
    const char *method;         /* NULL for GET */
    const char *path;           /* may have a query */
    const char *const *headers; /* SF_NAMES of "Name: value" */
    const char *type;           /* NULL for JSON if the body starts with "{", else a form */
    const char *body;
    size_t size; /* 0 if the body ends at its NUL */
    bool hold;   /* keeps the request in flight until sf_test_hang_up, as a slow client would */
} sf_test_request;

/* What a client got. */
typedef struct sf_test_response {
    int status;
    const char *head; /* the status line and the headers */
    const char *body;
    size_t size;
    json_t *json;    /* NULL unless the body is JSON */
    const char *log; /* what the app logged during the request */
    sf_arena *arena; /* holds what is read from the response */
    bool cut;        /* the body broke off, so a client would not take it for whole */
    int heartbeats;  /* of an event stream, so far */
    struct sf_test_connection *connection; /* the kit's own */
} sf_test_response;

/* One server-sent event. */
typedef struct sf_test_event {
    const char *name; /* NULL for a plain message */
    const char *data;
    json_t *json; /* NULL unless the data is JSON */
} sf_test_event;

/*
 * Starts the app with a fresh data folder and database, and a clock that stands still. `settings`
 * (SF_NAMES of "NAME=value", or NULL) win over those in `options`. The environment is not read.
 * SF_HTTP_PUBLIC is false, so that a test calls no other server by accident.
 */
sf_test *sf_test_new(const sf_app_options *options, const char *const *settings)
    SF_VERSIONED_(sf_test_new);

/*
 * Tries to start the app, and returns SF_OK if it starts. Otherwise `error` has the sentence with
 * which it refused.
 */
sf_status sf_test_try_start(const sf_app_options *options, const char *const *settings,
                            sf_error *error);

/* Stops the app and deletes its folder. */
void sf_test_free(sf_test *test);

/* The app, an arena and a new database handle, as a job would get them. */
const sf_task *sf_test_task(sf_test *test);

/* Moves the clock on by a duration string. */
void sf_test_advance(sf_test *test, const char *duration);

/*
 * Runs every periodic job once, and again for as long as one wakes another, and all queued jobs
 * that are due by the clock. A queued job that fails is logged and retried, and does not fail the
 * test.
 */
void sf_test_run_jobs(sf_test *test);

/* Runs the jobs, then takes the oldest mail that the app has sent. NULL if there is none. */
const char *sf_test_take_mail(sf_test *test);

/* Everything that the app has logged. */
const char *sf_test_log(sf_test *test);

/* A client at `address` (NULL for 192.0.2.1) with an empty cookie jar. */
sf_test_client *sf_test_connect(sf_test *test, const char *address);

/*
 * Makes the client's requests come from `user`, whatever the authenticators say. NULL ends that. It
 * adds no account, so if your rows refer to auth_users, add one with sf_auth_add_user and use its
 * id.
 */
void sf_test_sign_in(sf_test_client *client, const sf_user *user);

/* A cookie in the client's jar, or NULL. */
const char *sf_test_cookie(sf_test_client *client, const char *name);

/* Sends a request with the client's cookies, and keeps those that the response sets. */
const sf_test_response *sf_test_send(sf_test_client *client, const sf_test_request *request);

/* Sends a GET. */
const sf_test_response *sf_test_get(sf_test_client *client, const char *path);

/* Sends a POST whose body is the formatted text: JSON if it starts with "{", else a form. */
SF_PRINTF(3)
const sf_test_response *sf_test_post(sf_test_client *client, const char *path, const char *format,
                                     ...);

/* Takes an event stream's next event. NULL if there is none by the test's clock. */
const sf_test_event *sf_test_take_event(const sf_test_response *response);

/*
 * Whether a held response or an event stream is still open. A stream counts as open while it has an
 * event left to take.
 */
bool sf_test_is_open(const sf_test_response *response);

/*
 * Ends a held response, whose sf_request_after hooks then run, or an event stream. A response whose
 * producer had to wait ends as a cut.
 */
void sf_test_hang_up(const sf_test_response *response);

/* The first header with this name, or NULL. */
const char *sf_test_header(const sf_test_response *response, const char *name);

/*
 * Returns a member of a JSON body by a path such as "notes.0.id". A string comes as it is, and any
 * other value as JSON text. NULL if it is absent.
 */
const char *sf_test_json(const sf_test_response *response, const char *path);

/*
 * The conformance suite for a rate limit store, or for the memory store if `store` is NULL. It
 * replays the reference traces, compares seeded random operations with a model, and races threads.
 * It uses a fake clock. If the store reads a clock of its own, pass a `set_clock` that sets it, and
 * otherwise NULL.
 */
void sf_test_store(const sf_store *store, void (*set_clock)(int64_t ms));

/* Assertions. Each prints the whole response when it fails. An `expected` of NULL means absent. */
#define sf_assert_status(response, expected) sf_assert_status_(response, expected, SF_HERE_)
#define sf_assert_header(response, name, expected)                                                 \
    sf_assert_header_(response, name, expected, SF_HERE_)
#define sf_assert_json(response, path, expected) sf_assert_json_(response, path, expected, SF_HERE_)
#define sf_assert_contains(response, text) sf_assert_contains_(response, text, SF_HERE_)

#define SF_HERE_ __FILE__, __LINE__
void sf_assert_status_(const sf_test_response *response, int expected, const char *file, int line);
void sf_assert_header_(const sf_test_response *response, const char *name, const char *expected,
                       const char *file, int line);
void sf_assert_json_(const sf_test_response *response, const char *path, const char *expected,
                     const char *file, int line);
void sf_assert_contains_(const sf_test_response *response, const char *text, const char *file,
                         int line);

SF_END_DECLS

#endif
