/*
 * What a route declares. The dispatcher enforces all of it before the handler runs, in this order:
 *
 *     Step                                        Declared by                    Refusal
 *     1  Match the method and path                SF_GET and the like            404, 405
 *     2  Check the origin of an unsafe request    nothing                        403
 *     3  Run global middleware, then the route's  middleware                     its own
 *     4  Check limits by address                  rateLimit, rateLimits          429, 503
 *     5  Require a user, then the features        requireAuth, requireFeatures   401, 403
 *     6  Check limits by user, `key` or `choose`  rateLimit, rateLimits          429, 503
 *     7  Authorize                                authorize                      its own
 *     8  Read the body and check whose form it    maxBody, upload, fields        400, 408, 409,
 *        is, then check the fields                                               413, 415, 507; 422
 *     9  Check limits with a cost function        rateLimit, rateLimits          413, 429, 503
 *     10 Reserve the estimate of a quota          quota                          429, 503
 *
 * A route's limits are spent together, at the last step that checks one of them. Nothing reads the
 * body before step 8, except that a browser's post of up to 1 MiB to a route with `form` or `once`
 * is read after step 2, so that its text can outlive a refusal.
 *
 * Paths are exact and case-sensitive, and a literal segment wins over a parameter. HEAD runs the
 * GET route and shares its limits.
 *
 * Step 2 stops cross-site request forgery, and a request that it refuses counts against no limit.
 * If a POST, PUT, PATCH or DELETE has `Sec-Fetch-Site`, that must be `same-origin` or `none`.
 * Otherwise its `Origin` must match SF_BASE_URL or the `Host` header. A request with neither
 * header, such as curl's, passes. So does an origin in SF_TRUSTED_ORIGINS, which also gets CORS
 * headers that allow credentials.
 *
 * Start-up stops, naming the route's file and line, on a duplicate route, an invalid limit or
 * field, an unknown middleware, or `requireAuth` with no module that authenticates. The `openapi`
 * command describes every route but pages. Paths that differ only in their parameters' names appear
 * there once, as the first route spells them.
 */
#ifndef SF_ROUTE_H
#define SF_ROUTE_H

#include <sf/limiter.h>

SF_BEGIN_DECLS

/* Returns a response made by an sf_reply function. Runs on a worker with a 100 KiB stack. */
typedef sf_response *sf_handler(sf_request *req);

/* What a field holds. Each type has its function in sf/request.h. */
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

/* Where a field comes from. A value in the query never stands in for one of the body. */
typedef enum sf_field_source { SF_BODY, SF_QUERY, SF_PATH } sf_field_source;

/*
 * One input of a route. A body may be JSON, URL-encoded or multipart, and what it has besides the
 * declared fields is ignored. A NUL, text that is not UTF-8, or two values for a field that takes
 * one gets a 400. Any other fault gets a 422 that names up to 100 fields, and an item of a list by
 * its index, such as "items.3".
 *
 * An optional field that is sent with nothing in it is taken like this:
 *
 *     Declared                 JSON's null             A blank in JSON   A blank in a form or query
 *     Text without `choices`   absent                  kept              kept
 *     Any other type           absent                  422               absent
 *     `notBlank`               422 unless `nullable`   422               422
 */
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
     * Bounds on a number's value, on text's length in characters (CR LF is one), or on an upload's
     * size in bytes. A `max` of 0 means no upper bound. A `min` of 0 does count, so negative
     * numbers are refused by default. For a negative or fractional bound, use `range`. Both are
     * whole numbers; their type lets start-up refuse a fraction, which C would otherwise cut off.
     */
    long double min;
    long double max;

    const char *fallback;          /* stands in for an absent value, as a form would send it */
    const char *message;           /* SF_MSG: replaces the sentence for any fault in this field */
    const struct sf_field *fields; /* SF_FIELDS, for SF_OBJECT */

    /*
     * A number's bounds, in place of `min` and `max`: "0.5..2", "-10..0", "-5..", or ".." for any
     * number. Both ends are allowed values.
     */
    const char *range;
} sf_field;

/* Several limits, as SF_LIMITS lists them. */
typedef struct sf_limit_list {
    const sf_limit *items;
    size_t count;
} sf_limit_list;

/*
 * Decides whether this request may use the route, such as by the user's role in a team. It does not
 * imply `requireAuth`, so it can also check a signed link. It passes what it has looked up to the
 * handler in an sf_slot.
 *
 * ```c
 * typedef struct team { int64_t id; const char *plan; } team;
 * const sf_slot team_slot = SF_SLOT(team);
 *
 * static sf_response *team_role(sf_request *req, const char *role)
 * {
 *     sf_rows *found = sf_db_query(sf_request_db(req),
 *         "SELECT id, plan FROM teams JOIN members ON team_id = id"
 *         " WHERE id = $1 AND user_id = $2 AND role = $3",
 *         sf_request_int(req, "team"), sf_request_user(req)->id, role);
 *     if (!sf_rows_count(found))
 *         return sf_reply_error(req, 403, "missing_role", "Your role does not allow this.");
 *     team ours = { sf_rows_int(found, 0, "id"), sf_rows_text(found, 0, "plan") };
 *     sf_request_put(req, &team_slot, &ours);
 *     return NULL;
 * }
 *
 * static sf_response *show_plan(sf_request *req)
 * {
 *     const team *ours = sf_request_get(req, &team_slot);
 *     return sf_reply(req, 200, SF_JSON("plan", ours->plan));
 * }
 *
 * const sf_route plan_route = {
 *     SF_GET("/api/teams/:team/plan", show_plan),
 *     .requireAuth = true,
 *     .authorize = { team_role, "owner" },
 * };
 * ```
 */
typedef struct sf_authorizer {
    sf_response *(*check)(sf_request *req, const char *argument); /* a refusal, or NULL to go on */
    const char *argument; /* may be NULL; `routes` and `openapi` show it */
} sf_authorizer;

/*
 * Has a route's files written to disk and not held in memory. They are the files of its SF_UPLOAD
 * fields, up to 32, or the whole body if it has no such field. Nothing is read until the request
 * has passed its limits, sign-in, `authorize` and the checks of its path and query, so it is a
 * mistake for those to read a field of the body. sf/upload.h tells how to keep a file.
 */
typedef struct sf_upload_rules {
    int64_t max; /* bytes, for all files of a request together; maxBody bounds the rest */

    /*
     * Returns how many bytes this client may still store. An upload past that gets a 413 with the
     * code `over_quota`: before it is read if its length shows that (a form's, if by more than
     * `maxBody`), or else once its bytes do. The function runs again after the body, but two
     * uploads that end together see the same room. For an exact quota, also check in the
     * transaction that records the file, and cap the uploads in flight.
     */
    int64_t (*room)(sf_request *req);

    /*
     * For a form, whose names arrive with the body: the size of the stored file that one of this
     * name would replace, or 0.
     */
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

/* A route. It is served once a module lists it in its `routes`. */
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
     * Scripts on any site may call the route and read its answers, errors included, and their
     * preflights are answered. Only a token that the script sends itself signs such a call in:
     * unless its origin is the app's own or a trusted one, the route sees no cookie and no
     * `Authorization` of the scheme Basic, Digest, Negotiate or NTLM, and sets no cookie. The call
     * does come from the visitor's address, so leave this off a route that trusts callers for being
     * on your network or past a proxy's sign-in. A page cannot have it.
     */
    bool anyOrigin;

    bool page; /* for browsers: errors are HTML, and requireAuth leads to sign-in */
    bool once; /* on a page: a form that is posted twice runs once, as sf/page.h explains */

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

/* The first member of a route's initialiser: `{ SF_GET("/api/lists/:id", show_list), ... }`. */
/* clang-format off */
#define SF_ROUTE(verb, pattern, function) \
    .method = (verb), .path = (pattern), .handler = (function), .file = __FILE__, .line = __LINE__
#define SF_GET(pattern, function) SF_ROUTE("GET", pattern, function)
#define SF_POST(pattern, function) SF_ROUTE("POST", pattern, function)
#define SF_PUT(pattern, function) SF_ROUTE("PUT", pattern, function)
#define SF_PATCH(pattern, function) SF_ROUTE("PATCH", pattern, function)
#define SF_DELETE(pattern, function) SF_ROUTE("DELETE", pattern, function)

/* A route's `fields` and its `rateLimits`, each from initialisers in braces. */
#define SF_FIELDS(...) ((const sf_field[]){ __VA_ARGS__, { 0 } })
#define SF_LIMITS(...) \
    { (const sf_limit[]){ __VA_ARGS__ }, sizeof((const sf_limit[]){ __VA_ARGS__ }) / sizeof(sf_limit) }
/* clang-format on */

SF_END_DECLS

#endif
