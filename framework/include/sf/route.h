/* What a route declares. The dispatcher enforces all of it before the handler runs. */
#ifndef SF_ROUTE_H
#define SF_ROUTE_H

#include <sf/limiter.h>

SF_BEGIN_DECLS

/* Returns a response made by an sf_reply function. Runs on a worker with a 100 KiB stack. */
typedef sf_response *sf_handler(sf_request *req);

typedef enum sf_field_type {
    SF_TEXT,     /* kept as it was sent */
    SF_PASSWORD, /* text in which spaces count, and which no form shows again */
    SF_EMAIL,    /* trimmed, lower-cased, in NFC, and with its domain in Unicode */
    SF_URL,      /* http or https, trimmed */
    SF_INTEGER,
    SF_NUMBER,
    SF_BOOLEAN,
    SF_UPLOAD,  /* a file in a multipart body */
    SF_OBJECT,  /* a JSON object with `fields` of its own */
    SF_ANY_JSON /* any JSON value, unchecked; a form or query sends it as JSON text */
} sf_field_type;

typedef enum sf_field_source { SF_BODY, SF_QUERY, SF_PATH } sf_field_source;

typedef struct sf_field {
    const char *name;
    sf_field_type type;
    sf_field_source in;
    bool required;     /* present and not blank */
    bool many;         /* a JSON array, or a name that a form or query repeats */
    bool keepSpelling; /* for SF_EMAIL: a domain sent in punycode stays so */

    /*
     * Lets the client clear a value. It sends JSON's null, or in a form a blank for a field such as
     * a number, an email or a URL. sf_request_has is then true, while it is false for a field that
     * was left out.
     */
    bool nullable;

    /*
     * The field may be left out, but not sent blank, nor as null unless it is `nullable`. A list
     * may be empty, but no item of it may be blank.
     */
    bool notBlank;
    size_t maxItems; /* for a list; 0 for no cap of its own */

    const char *const *choices; /* SF_NAMES: the only texts allowed, in any case */

    /*
     * Bounds on a number's value, on text's length in characters, or on an upload's size in bytes.
     * A `max` of 0 means no upper bound. A `min` of 0 does count, so negative numbers are refused
     * by default. For a negative or fractional bound, use `range`. Both are whole numbers; their
     * type lets start-up refuse a fraction, which C would otherwise cut off.
     */
    long double min;
    long double max;

    const char *fallback;          /* stands in for an absent value, as a form would send it */
    const char *message;           /* SF_MSG: replaces the sentence for any fault in this field */
    const struct sf_field *fields; /* SF_FIELDS, for SF_OBJECT */

    /* A number's bounds, in place of `min` and `max`: "0.5..2", "-10..0", "-5..", or "..". */
    const char *range;
} sf_field;

typedef struct sf_limit_list {
    const sf_limit *items;
    size_t count;
} sf_limit_list;

/* Decides whether this request may use the route, such as by the user's role in a team. */
typedef struct sf_authorizer {
    sf_response *(*check)(sf_request *req, const char *argument); /* a refusal, or NULL to go on */
    const char *argument; /* may be NULL; `routes` and `openapi` show it */
} sf_authorizer;

/*
 * Has a route's files written to disk and not held in memory. They are the files of its SF_UPLOAD
 * fields or, if it has no such field, the whole body.
 */
typedef struct sf_upload_rules {
    int64_t max; /* bytes, for all files of a request together; maxBody bounds the rest */

    /* Returns how many bytes this client may still store. It runs before and after the body. */
    int64_t (*room)(sf_request *req);

    /* For a form: the size of the stored file that one of this name would replace, or 0. */
    int64_t (*replaces)(sf_request *req, const char *filename);

    bool sha256; /* works out each file's SHA-256 as it arrives */
} sf_upload_rules;

/* What a route is billed to. sf/quota.h has the quota itself, and the rules for keys and costs. */
typedef struct sf_route_quota {
    const struct sf_quota *quota;
    const char *(*key)(sf_request *req); /* whom it counts against; NULL for the signed-in user */

    /* Estimates the cost, and may read the fields. The handler then calls sf_request_settle. */
    int64_t (*reserve)(sf_request *req);
    int64_t cost; /* in place of `reserve`: what each success costs; 0 for 1 */
} sf_route_quota;

/* A route's sockets, and the module that runs them. SF_WEBSOCKET in sf/websocket.h fills it. */
typedef struct sf_route_websocket {
    const struct sf_module *runner; /* loaded as if the route's module needed it */
    const struct sf_websocket_rules *rules;
} sf_route_websocket;

typedef struct sf_route {
    /*
     * SF_GET, SF_POST and the like fill these five. In a path, `:name` matches one segment, and a
     * final `*name` matches the rest.
     */
    const char *method;
    const char *path;
    sf_handler *handler;
    const char *file;
    int line;

    const char *summary; /* for the OpenAPI document */
    bool requireAuth;
    const char *const *requireFeatures; /* SF_NAMES: the user needs all; implies requireAuth */
    sf_limit rateLimit;
    sf_limit_list rateLimits;      /* SF_LIMITS: several, of which a request spends all or none */
    bool limitHeaders;             /* every answer tells what is left of them */
    const char *const *middleware; /* SF_NAMES */
    const sf_field *fields;        /* SF_FIELDS */
    size_t maxBody;                /* bytes; 0 for 1 MiB */
    bool deferBody;                /* the handler calls sf_request_validate when it is ready */

    /*
     * The key prefixes (SF_NAMES) of the limits that the handler spends itself, which `routes` and
     * `openapi` then show. It is a mistake for the handler to spend one that is not listed, or to
     * answer with a success without having used any.
     */
    const char *const *handlerLimits;

    /*
     * Scripts on any site may call the route and read its answers. Their requests neither carry nor
     * set cookies, so only a token signs them in.
     */
    bool anyOrigin;

    bool page; /* for browsers: errors are HTML, and requireAuth leads to sign-in */
    bool once; /* on a page: a form that is posted twice gets its first result again */

    /*
     * What the handler sends with sf_reply_file, sf_reply_bytes or sf_reply_produced is the app's
     * own pages, scripts and styles, and never a user's. Without this it is sandboxed.
     */
    bool ownPages;

    /*
     * On a page that takes a post: the handler that draws its form. When the post is refused, that
     * handler is called, so that the user sees the form again with the error and what they had
     * typed.
     */
    sf_handler *form;

    /* SF_MSG: what a user is told when the request fails on our side, in place of the usual. */
    const char *failure;

    sf_authorizer authorize; /* runs after sign-in and the limits, and before the body is read */
    sf_upload_rules upload;
    sf_route_websocket webSocket;
    sf_route_quota quota; /* reserved last, once the fields are valid */

    /* For the OpenAPI document alone; nothing enforces these. */
    const sf_field *replyFields; /* SF_FIELDS: the JSON object that a success holds */

    /*
     * The name of a header with a secret that the handler checks itself, such as "X-Signature".
     * "Authorization" means a bearer token.
     */
    const char *authHeader;
} sf_route;

/* clang-format off */
#define SF_ROUTE(verb, pattern, function) \
    .method = (verb), .path = (pattern), .handler = (function), .file = __FILE__, .line = __LINE__
#define SF_GET(pattern, function) SF_ROUTE("GET", pattern, function)
#define SF_POST(pattern, function) SF_ROUTE("POST", pattern, function)
#define SF_PUT(pattern, function) SF_ROUTE("PUT", pattern, function)
#define SF_PATCH(pattern, function) SF_ROUTE("PATCH", pattern, function)
#define SF_DELETE(pattern, function) SF_ROUTE("DELETE", pattern, function)

#define SF_FIELDS(...) ((const sf_field[]){ __VA_ARGS__, { 0 } })
#define SF_LIMITS(...) \
    { (const sf_limit[]){ __VA_ARGS__ }, sizeof((const sf_limit[]){ __VA_ARGS__ }) / sizeof(sf_limit) }
/* clang-format on */

SF_END_DECLS

#endif
