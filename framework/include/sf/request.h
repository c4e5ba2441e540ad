/* Reading a request. Every result lives until the response is sent, and nothing needs freeing. */
#ifndef SF_REQUEST_H
#define SF_REQUEST_H

#include <sf/arena.h>
#include <sf/db.h>
#include <sf/limiter.h>

SF_BEGIN_DECLS

/*
 * Whom a request comes from, as a module's `authenticate` tells it. A feature is a named
 * permission, such as "admin", which a route asks for with `requireFeatures`.
 */
typedef struct sf_user {
    const char *id;    /* never NULL; the key of SF_BY_USER limits */
    const char *email; /* what an account signs in with, so with SF_USERNAMES its user name */
    const char *const *features; /* ends in NULL, or is NULL */
} sf_user;

/*
 * A file that came with the request. It is on disk if the route has `.upload`, and otherwise in
 * memory, within `maxBody`.
 *
 * In `filename` a browser's `%22` is a quote again. A backslash ends a folder only in a Windows
 * path, such as `C:\a` or `..\a`. A name from a path parameter comes as it was sent, so look a file
 * up by sf_text_nfc and sf_text_nfd of it too.
 */
typedef struct sf_upload {
    const char *filename; /* as its user sees it, in NFC and without folders; do not trust it */
    const char *type;     /* the media type that the client claims */
    sf_bytes content;     /* empty if the file is on disk */
    int64_t size;
    int descriptor;     /* of the file on disk, for pread; -1 if it is in memory */
    const char *sha256; /* in lower-case hex, if the route has `.upload.sha256`; else NULL */
} sf_upload;

/* The app that serves the request. */
sf_app *sf_request_app(const sf_request *req);

/* The arena that owns the request, for whatever the handler allocates. */
sf_arena *sf_request_arena(const sf_request *req);

/* The request's database handle, never NULL. */
sf_db *sf_request_db(sf_request *req);

/* The method as it was sent, so "HEAD" on a GET route too. */
const char *sf_request_method(const sf_request *req);

/* The path as it was sent, not decoded and without the query. */
const char *sf_request_path(const sf_request *req);

/* A header by its name in any case, trimmed, with repeated lines joined. NULL if it is absent. */
const char *sf_request_header(sf_request *req, const char *name);

/* The token of `Authorization: Bearer`, or NULL. */
const char *sf_request_bearer(sf_request *req);

/* A cookie by the name that sf_reply_cookie was given, or NULL. */
const char *sf_request_cookie(sf_request *req, const char *name);

/* A browser may send several cookies with one name. This gives each, from 0, and then NULL. */
const char *sf_request_cookie_at(sf_request *req, const char *name, size_t index);

/* The client as limits count it: an IPv4 address, an IPv6 network, or "global" if there is none. */
const char *sf_request_client(sf_request *req);

/* The signed-in user, or NULL. Never NULL in the handler of a route with requireAuth. */
const sf_user *sf_request_user(sf_request *req);

/* The signed-in user's id as a number, or 0 for no user. An id that is no number is a mistake. */
int64_t sf_request_user_id(sf_request *req);

/*
 * Returns a copy of the user and its texts in the arena, for an authenticator to return. NULL if
 * the user's id is NULL.
 */
const sf_user *sf_user_copy(sf_arena *arena, sf_user user);

/* Whether the user has the feature. False for NULL. */
bool sf_user_has_feature(const sf_user *user, const char *feature);

/*
 * A place in each request for one value of a type, through which middleware, an authenticator or an
 * authorizer passes data to the handler. A slot is identified by its address, so two modules' slots
 * never collide. Define it once, as `const sf_slot team_slot = SF_SLOT(struct team);`.
 */
typedef struct sf_slot {
    size_t size;
} sf_slot;

/* Initialises a slot for values of `type`. */
/* clang-format off */
#define SF_SLOT(type) { .size = sizeof(type) }
/* clang-format on */

/* Copies a value of the slot's type into the request, in place of any earlier. NULL empties it. */
void sf_request_put(sf_request *req, const sf_slot *slot, const void *value);

/*
 * Returns the value that sf_request_put stored in the slot, or NULL. Authenticators run only when
 * the user is first asked for, so call sf_request_user before you read a slot that one of them
 * fills.
 */
void *sf_request_get(sf_request *req, const sf_slot *slot);

/* How a request ended. */
typedef struct sf_outcome {
    int status;
    bool cut; /* the response could not be sent whole */
} sf_outcome;

/*
 * What sf_request_after calls. It can read the request and its slots. Keep it short, since it holds
 * the request's worker, and nothing runs it again after a crash.
 */
typedef sf_status sf_after_hook(sf_request *req, sf_outcome outcome, sf_error *error);

/*
 * Arranges for `hook` to run once the response has been sent, whatever its status. For an event
 * stream, it runs once the head has been sent. Hooks run in the order given. In each, sf_request_db
 * gives a fresh handle, which works even if the request's own had failed. A hook's failure is
 * logged.
 */
void sf_request_after(sf_request *req, sf_after_hook *hook);

/*
 * A request's language is that of its `locale` cookie, or else the best match in `Accept-Language`,
 * or else English. A translated response carries `Content-Language` and `Vary`, and the machine
 * needs no system locale. Catalogues are matched like this:
 *
 *     Asked for           Gets                      Because
 *     de-AT               de, de_DE or de_CH        a region falls back to its language, then to
 *                                                   another region
 *     zh-HK, zh-Hant-TW   zh_TW, and never zh_CN    scripts must match, unless one has none
 *     sr-Latn, sh         sr@latin                  that is gettext's name for the script
 *     iw, no, tl          he, nb, fil               these are other names of the same languages
 *
 * The app's catalogue is searched before Steadfast's. A program finds its catalogues in
 * SF_LOCALE_DIR, or else in `../share/PROGRAM/locale` or `locale` from its own folder, and one that
 * does not load stops start-up. Scripts, directions and the other names of languages come from the
 * Unicode CLDR, under the terms in CLDR-LICENSE among Steadfast's CMake files.
 */

/* The request's language, such as "de". */
const char *sf_request_language(sf_request *req);

/* Changes the language for the rest of this request, if the app has `language`. */
void sf_request_use_language(sf_request *req, const char *language);

/* Returns the sentence in the request's language, or as it is if no catalogue has it. */
__attribute__((format_arg(2))) const char *sf_translate(sf_request *req, const char *sentence);

/* The same for a sentence whose form depends on `count`. */
__attribute__((format_arg(2), format_arg(3))) const char *
sf_translate_plural(sf_request *req, const char *one, const char *many, int64_t count);

/* A count of bytes for people to read, such as "512 bytes" or "1.5 MiB". It is rounded down. */
const char *sf_translate_size(sf_request *req, int64_t bytes);

/*
 * The functions below read a declared field or a path parameter. Dots lead into objects and lists:
 * "address.city", "tags.0". A field that is absent or invalid gives NULL, 0 or false. It is a
 * mistake to read one that is not declared, or with the function for another type.
 */

/* A field of a text type. */
const char *sf_request_field(sf_request *req, const char *name);

/* An SF_INTEGER field, or text that is a whole number. */
int64_t sf_request_int(sf_request *req, const char *name);

/* An SF_NUMBER field. */
double sf_request_number(sf_request *req, const char *name);

/* An SF_BOOLEAN field. */
bool sf_request_bool(sf_request *req, const char *name);

/* An SF_UPLOAD field. With a NULL name, the raw body of a route that declares `upload`. */
const sf_upload *sf_request_upload(sf_request *req, const char *name);

/*
 * Whether the field has a value. For a `nullable` field, a null that the client sent counts as one.
 */
bool sf_request_has(sf_request *req, const char *name);

/*
 * Any field as a parameter for sf_db_query: SQL's NULL if it is null or absent, and JSON text for a
 * list, an SF_OBJECT or SF_ANY_JSON.
 */
sf_value sf_request_value(sf_request *req, const char *name);

/* Any field as JSON. An SF_OBJECT holds declared members only. */
json_t *sf_request_json(sf_request *req, const char *name);

/* The body as it was sent, such as for checking a signature. Empty if it could not be read. */
sf_bytes sf_request_body(sf_request *req);

/*
 * For a route with deferBody: reads the body and checks the fields. Returns NULL if all is well, or
 * else the finished refusal. That is a 400, 413, 415 or 422 for bad input, a 408 for a body that
 * came too slowly, a 507 for an upload that met a full disk, or a 500.
 *
 * The handler may read fields before this call. One at fault is then absent, and so are all if the
 * body cannot be parsed. An object keeps its good members, while a list with a bad item is absent
 * as a whole.
 */
SF_MUST_USE sf_response *sf_request_validate(sf_request *req);

/*
 * Spends the cost of `limit`, by default a point. Returns the finished refusal, or NULL to go on.
 * The limit needs a key prefix. With a NULL `key` its own `key` and `by` decide, so by default the
 * client's address. If the request ends in a 503, it gets the points back.
 */
SF_MUST_USE sf_response *sf_request_enforce(sf_request *req, const sf_limit *limit,
                                            const char *key);

/*
 * Says what the request really costs under a limit that its route or sf_request_enforce has spent,
 * and charges or gives back the difference, even past the limit. `cost` is the total, so a producer
 * may say it after each piece, or a hook once at the end. Returns the count as it then stands.
 * Points of a fixed window that has ended meanwhile are not given back.
 */
sf_decision sf_request_set_cost(sf_request *req, const char *key_prefix, int64_t cost);

/*
 * The key under which a route with `limit` would count this request, for the sf_limiter functions.
 * For a limit with a `key` function it is a digest of that function's text.
 */
const char *sf_request_limit_key(sf_request *req, const sf_limit *limit);

/*
 * The limiter for `limit`, or for the one that it chooses. For a client on the allowlist it allows
 * all and counts nothing. An invalid limit is logged and gives NULL, and the request ends in a 500.
 */
sf_limiter *sf_request_limiter(sf_request *req, const sf_limit *limit);

/* Turns a decision of `limiter` into the finished 429, 413 or 503, or NULL if it allowed. */
SF_MUST_USE sf_response *sf_request_refusal(sf_request *req, const sf_limiter *limiter,
                                            sf_decision decision);

SF_END_DECLS

#endif
