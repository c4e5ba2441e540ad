/*
 * Making a response. The request owns it, and no function here returns NULL: a mistake such as a
 * bad format or a line break in a header is logged, and the client gets a 500. A response that
 * depends on who asks gets `Cache-Control: no-store`.
 */
#ifndef SF_REPLY_H
#define SF_REPLY_H

#include <sf/data.h>
#include <sf/page.h>

SF_BEGIN_DECLS

/* JSON, as in `sf_reply(req, 200, SF_JSON("ok", true))`. */
SF_MUST_USE sf_response *sf_reply(sf_request *req, int status, sf_data data);

/*
 * The first row as a JSON object, or 404 if there is none. A violated NOT NULL or CHECK is a 422,
 * and any other violated constraint is a 409.
 */
SF_MUST_USE sf_response *sf_reply_row(sf_request *req, int status, const sf_rows *rows);

/* No body, as for 204. */
SF_MUST_USE sf_response *sf_reply_empty(sf_request *req, int status);

/* A copy of `content`, with the media type `type`. It is sandboxed, as by sf_reply_file. */
SF_MUST_USE sf_response *sf_reply_bytes(sf_request *req, int status, const char *type,
                                        sf_bytes content);

/* A copy of `content`, which a browser saves as `filename`. It is sandboxed too. */
SF_MUST_USE sf_response *sf_reply_download(sf_request *req, const char *filename, sf_bytes content);

/*
 * A 303 to `location`. A path that starts with one slash is the app's own, and gets the path of
 * SF_BASE_URL in front. Check a location that came from the client with sf_path_is_local.
 */
SF_MUST_USE sf_response *sf_reply_redirect(sf_request *req, const char *location);

/*
 * The embedded file `static/PATH`, or 404. Every app serves these under /static/, so call this only
 * for another path. A folder gives its index.html, after a redirect that adds a missing slash.
 *
 * Ranges and conditions are answered as by sf_reply_file, by the ETag, since an embedded file has
 * no date. A client that accepts it gets gzip where that saves a tenth, or the Brotli of a
 * `PATH.br` that your bundler made. Under the URL from a template's `{{static/PATH}}` a browser
 * keeps the file for a year, and under any other it checks the ETag.
 */
SF_MUST_USE sf_response *sf_reply_static(sf_request *req, const char *path);

/*
 * For a single-page app in the embedded folder `static/FOLDER`: its file `path` or, if there is
 * none and the client asks for a page, its index.html. A missing script or image is 404.
 */
SF_MUST_USE sf_response *sf_reply_single_page(sf_request *req, const char *folder,
                                              const char *path);

/*
 * The file `path` under `folder` on disk, of any size, with the media type of its extension. The
 * path may come from the client: one that is NULL, or would leave the folder, follow a symbolic
 * link or name a dot file is 404.
 *
 * The response has an `ETag` and `Last-Modified`, and conditions and ranges are answered as RFC
 * 9110 describes, with 304, 412, 206 or 416. A malformed range, more than 16, or ranges that add up
 * to more than the file get the whole file. A HEAD ignores ranges.
 *
 * The file may be a user's, so unless the route has `ownPages` it is sandboxed. HTML, SVG and XML
 * run no script and send no form, by a `Content-Security-Policy: sandbox` that a policy of your own
 * does not replace. A PDF goes without that, so that browsers can show it. A script or a style
 * sheet goes out as plain text, so that no page can load it.
 */
SF_MUST_USE sf_response *sf_reply_file(sf_request *req, const char *folder, const char *path);

/* The same as `application/octet-stream`: a browser saves it as `filename`, and never runs it. */
SF_MUST_USE sf_response *sf_reply_attachment(sf_request *req, const char *folder, const char *path,
                                             const char *filename);

/*
 * An error, as JSON or, on a page, as HTML. It translates `sentence`. `code` is a word for programs
 * to test, such as "wrong_code", or NULL. The JSON is `{"error": SENTENCE, "code": CODE}`, and a
 * 422 adds `fieldErrors`, with a sentence for each field.
 */
SF_MUST_USE sf_response *sf_reply_error(sf_request *req, int status, const char *code,
                                        const char *sentence);

/*
 * Adds the members of an SF_JSON to the JSON body of an error, and returns that error. An HTML page
 * leaves them out.
 */
SF_MUST_USE sf_response *sf_reply_error_with(sf_request *req, sf_response *error, sf_data members);

/* A 422 that names one field as wrong. It translates `sentence` if a catalogue has it. */
SF_MUST_USE sf_response *sf_reply_invalid(sf_request *req, const char *field, const char *sentence);

/* A 503 with `Retry-After: 1`. */
SF_MUST_USE sf_response *sf_reply_unavailable(sf_request *req);

/* The status of a response, such as one that another handler has returned. 0 for NULL. */
int sf_response_status(const sf_response *response);

/*
 * Names the version of what the response shows, which is a digest of the first of `rows`. On a page
 * every form carries it, and any other response gets it as its ETag. With no row it does nothing.
 */
void sf_reply_version(sf_request *req, const sf_rows *rows);

/*
 * Refuses a request that started from another version than that of `rows`, which must have the same
 * columns as sf_reply_version was given. So an older tab or client cannot overwrite a newer change.
 * NULL lets it go on, as it does if the request names no version or there is no row.
 *
 * A request whose If-Match differs gets a 412, and a form a 409, both with the code `outdated`. The
 * route's `form` is then drawn with the typed text in `form` and the row in `sf.newer`. Show both,
 * since sending that form replaces the row. Lock the row first, in the transaction that changes it:
 *
 * ```c
 * static sf_response *save_motto(sf_request *req)
 * {
 *     sf_db *db = sf_request_db(req);
 *     sf_db_begin(db);
 *     sf_rows *old = sf_db_query(db, "UPDATE mottos SET text = text WHERE id = 1 RETURNING text");
 *     sf_response *refusal = sf_request_check_version(req, old);
 *     if (refusal)
 *         return refusal;
 *     sf_db_query(db, "UPDATE mottos SET text = $1 WHERE id = 1", sf_request_field(req, "text"));
 *     sf_db_commit(db);
 *     return sf_reply_redirect(req, "/motto");
 * }
 * ```
 */
SF_MUST_USE sf_response *sf_request_check_version(sf_request *req, const sf_rows *rows);

/* Adds a header to whichever response the request gets, in place of a default with that name. */
void sf_reply_header(sf_request *req, const char *name, const char *value);

/*
 * A cookie. It is always SameSite=Lax and for the whole site. When SF_BASE_URL is https, it is also
 * Secure and its name gets the prefix `__Host-`.
 */
typedef struct sf_cookie {
    const char *name;
    const char *value; /* any text; NULL deletes the cookie */
    int64_t maxAge;    /* seconds; 0 lasts until the browser closes */
    bool forScripts;   /* leaves out HttpOnly */
} sf_cookie;

/* Sets a cookie on whichever response the request gets, unless the request fails. */
void sf_reply_cookie(sf_request *req, const sf_cookie *cookie);

/*
 * Whether a redirect to `path` stays within this app. The path must start with exactly one slash,
 * and have no backslash, no character below a space and no ".." segment, even a percent-encoded
 * one. False for NULL.
 */
bool sf_path_is_local(const char *path);

SF_END_DECLS

#endif
