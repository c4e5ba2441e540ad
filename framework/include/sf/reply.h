/*
 * Making a response. The request owns it, and no function here returns NULL: a mistake such as a
 * bad format or a line break in a header is logged, and the client gets a 500.
 */
#ifndef SF_REPLY_H
#define SF_REPLY_H

#include <sf/data.h>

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

/* A copy of `content`, which a browser saves as `filename`. */
SF_MUST_USE sf_response *sf_reply_download(sf_request *req, const char *filename, sf_bytes content);

/*
 * A 303 to `location`. A path that starts with one slash is the app's own, and gets the path of
 * SF_BASE_URL in front. Check a location that came from the client with sf_path_is_local.
 */
SF_MUST_USE sf_response *sf_reply_redirect(sf_request *req, const char *location);

/*
 * What forms need: their tokens, a route's `form` and `once`, and drafts. A program that calls
 * sf_reply_template loads it unasked, and any other has none of its code or tables. List it among
 * the app's modules only if its forms are all made some other way.
 */
extern const struct sf_module sf_forms_module;

/*
 * Renders the template `templates/NAME`, with an SF_JSON as its data. The template also sees `app`,
 * `base`, `language`, `languageIs`, `path`, `query`, `signIn` and `user`, and under the reserved
 * name `sf`, `sf.base`, `sf.flash`, `sf.here`, `sf.mainForm` and `sf.nextQuery`.
 *
 * When a route's `form` handler draws it after a refusal, it sees the refusal's `status`, `error`,
 * `wait` and `fieldErrors` too, and the values that were sent as `form`.
 */
SF_MUST_USE sf_response *sf_reply_template(sf_request *req, int status, const char *name,
                                           sf_data data);

/*
 * The embedded file `static/PATH`, or that folder's index.html, or 404. It honours Range, and
 * conditional headers that name its ETag.
 */
SF_MUST_USE sf_response *sf_reply_static(sf_request *req, const char *path);

/*
 * For a single-page app in the embedded folder `static/FOLDER`: its file `path` or, if there is
 * none and the client asks for a page, its index.html. A missing script or image is 404.
 */
SF_MUST_USE sf_response *sf_reply_single_page(sf_request *req, const char *folder,
                                              const char *path);

/*
 * The file `path` under `folder` on disk, of any size. It answers Range and the conditional
 * headers. A path that would leave the folder, follow a symbolic link or name a dot file is 404.
 *
 * Unless the route has `ownPages`, the file is sandboxed: HTML, SVG and XML run no script and send
 * no form, and a script or a style sheet goes out as plain text.
 */
SF_MUST_USE sf_response *sf_reply_file(sf_request *req, const char *folder, const char *path);

/* The same for a file that a user sent: a browser saves it as `filename`, and never runs it. */
SF_MUST_USE sf_response *sf_reply_attachment(sf_request *req, const char *folder, const char *path,
                                             const char *filename);

/*
 * An error, as JSON or, on a page, as HTML. It translates `sentence`. `code` is a word for programs
 * to test, such as "wrong_code", or NULL.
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
 * Refuses a request that started from another version than that of `rows`: 412 for one whose
 * If-Match differs, and 409 for a form. NULL lets it go on, as it does if the request names no
 * version or there is no row. Lock the row first, in the transaction that will change it.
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
 * Leaves a message for the next page that this browser sees within a minute. On that page alone,
 * `sf.flash.NAME` is `text`, or true if `text` is NULL. It travels in a cookie, so keep it short
 * and free of secrets.
 */
void sf_reply_flash(sf_request *req, const char *name, const char *text);

/* The name of the flash that came with the request, or NULL. Drawing a page uses it up. */
const char *sf_request_flash(sf_request *req);

/*
 * Whether a redirect to `path` stays within this app. The path must start with exactly one slash,
 * and have no backslash, no character below a space and no ".." segment, even a percent-encoded
 * one. False for NULL.
 */
bool sf_path_is_local(const char *path);

SF_END_DECLS

#endif
