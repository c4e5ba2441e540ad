/*
 * The forms of pages, as browsers post them. Each drawing of a form carries a token of its own,
 * which names the user who saw it, and each browser has a random cookie.
 */
#ifndef SF_FORMS_FORMS_H
#define SF_FORMS_FORMS_H

#include "http/page.h"

#include <pthread.h>

#define SF_MAIN_FORM "sf-form"       /* the id of the form that a language switch posts */
#define SF_DISCARD_FORM "sf-discard" /* and of the one that gives up a draft */

/* What a token passes on from a page to its post, and from there to the page that is drawn next. */
typedef struct sf_form_origin {
    const char *draft;   /* the name of the draft that filled the form, or NULL */
    const char *version; /* of the row that the writer started from, or NULL */
    bool replacing;      /* that row came later than the writer's text, and was shown beside it */
} sf_form_origin;

/* What is known of the request's form: the one that was posted, or else the one being drawn. */
typedef struct sf_form {
    bool read_first; /* it is read before the guards, so that its text outlives their refusal */
    bool hidden;     /* no page may show its text, which may be another user's */
    bool ended;      /* its response has been drawn, or is not the route's to draw */
    bool switching;  /* it only asks for the form in another language */
    bool may_retry;  /* it was refused, but will pass as the error page draws it */
    bool saved;      /* its handler has committed a change */
    const char *discard_to; /* set if it only gives up its draft: where to go then, or "" */

    const char *token; /* NULL unless it carries one */
    const char *owner; /* a user's id or "", from the token; NULL if its seal does not open */
    bool proved;       /* no earlier secret, which may have leaked, made that seal */
    sf_form_origin origin;

    const char *new_browser; /* the id that this response gives the browser */
    struct sf_claim *claim;  /* on the row that awaits its result */
} sf_form;

/* The module's state: the claims of the posts that this process is running. */
typedef struct sf_claims {
    pthread_mutex_t lock;
    struct sf_claim *first;
    atomic_int waiting; /* repeats */
} sf_claims;

/* token.c */

/* The request's form, which starts zeroed. NULL if memory has run out. */
sf_form *sf_form_of(sf_request *req);

/* Whether the request's Content-Type is this one, whatever its parameters. */
bool sf_form_has_type(sf_request *req, const char *type);

/* Whether the body is small enough to read for a request that the guards may refuse. */
bool sf_form_is_small(const sf_request *req);

/* The first value that was posted under this name, or NULL. */
const char *sf_form_text(sf_request *req, const char *name);

/* The value of the last "name=..." among the pieces, not decoded; NULL if that is empty. */
const char *sf_form_value_among(sf_arena *arena, sf_span pieces, char separator, const char *name);

/* Reads the body, and takes its token into `req->form`. */
void sf_form_read_token(sf_request *req);

/* Whether the posted token, which must be there, names this user's id, or with "" a visitor. */
bool sf_form_was_drawn_for(sf_request *req, const char *id);

/* Returns the HTML with a new token in each form that posts to this site. */
sf_bytes sf_form_add_tokens(sf_request *req, sf_bytes html);

/* The random id that the browser keeps in this cookie, or NULL. */
const char *sf_form_id_in_cookie(sf_request *req, const char *name);

/* The browser's id, or NULL if it has none. With `give`, it gets one. */
const char *sf_form_browser(sf_request *req, bool give);

/*
 * A row's id: a digest of the request's path and `text`, keyed with a browser's id. The app's
 * secret has no part in it, so the row outlasts a rotation. NULL if `browser` is.
 */
const char *sf_form_row_id(sf_request *req, const char *browser, const char *text);

/* Spends `cost` points of what `key` may have us write for forms. False if none were left. */
bool sf_form_may_write(sf_request *req, const char *key, int64_t cost);

/* Whether all is well with a handle of the forms' own. It logs why not. */
bool sf_form_db_works(sf_request *req, const sf_db *db);

/* post.c: the hooks of sf_wrapper that surround the phases. */

sf_response *sf_post_admit(sf_request *req);
sf_response *sf_post_run(sf_request *req);
bool sf_post_redraws(const sf_request *req, const sf_response *refusal);
void sf_post_settle(sf_request *req, const sf_response *response);

/* once.c: the first post of a form claims a row, and its repeats get what it leaves there. */

/* For a form that has been read: the first post's result if this is a repeat, or NULL to go on. */
sf_response *sf_once_claim(sf_request *req);

/* Has the first change that the handler commits mark the request's claim, if it holds one. */
void sf_once_join_commit(sf_request *req);

/* If the request holds a claim, keeps its response for the repeats, or else gives the claim up. */
void sf_once_settle(sf_request *req, const sf_response *response);

/* The job that keeps the claims of slow posts from lapsing. */
sf_status sf_once_renew(const sf_task *task, sf_error *error);

/* drafts.c */

/* Sends a post whose session has ended to sign in, says why, and keeps the text for its owner. */
sf_response *sf_draft_to_sign_in(sf_request *req);

/* Keeps the text for the form's owner, if it has both. Returns the refusal if that fails. */
sf_response *sf_draft_keep(sf_request *req);

/* Drops the drafts of a form that has been saved or cancelled. */
void sf_draft_drop(sf_request *req);

/* Adds what was posted, or else a draft, to a page's `form`; on an error page, as `sf.unsent`. */
void sf_draft_show(sf_request *req, json_t *data, bool error_page);

/* flash.c: what one response leaves in cookies for a later page. */

/* Adds the request's flash to a page's `sf`, and uses it up. */
void sf_flash_show(sf_request *req, json_t *own);

/* Takes a flash that has a text out of the answer. */
void sf_flash_withhold_text(sf_request *req);

/* Notes that a form was saved, in case the page that it leads to is refused. */
void sf_flash_note_saved(sf_request *req);

/* Tells of that on such an error page. Any other page makes the note needless. */
void sf_flash_show_saved(sf_request *req, json_t *own, bool error_page);

/* Notes the wait that a page states, and states it again when the language changes. */
void sf_flash_carry_wait(sf_request *req, json_t *data);

#endif
