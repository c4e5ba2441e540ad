/*
 * The forms of pages, as browsers post them. Each drawing of a form carries a token of its own,
 * which names the user who saw it, and each browser has a random cookie.
 */
#ifndef SF_HTTP_FORMS_H
#define SF_HTTP_FORMS_H

#include "http/request.h"

#define SF_MAIN_FORM "sf-form" /* the id of the form that a language switch posts */

/* forms.c */

/* Whether this posts to a route with `form` or `once`, and comes from a browser. */
bool sf_form_is_posted(sf_request *req);

/* Whether the body may be a form of one of our pages, whatever the route declares. */
bool sf_form_may_be_posted(sf_request *req, bool needs_user);

/* Whether the body is small enough to read for a request that the guards may refuse. */
bool sf_form_is_small(const sf_request *req);

/* Reads the body, takes the token into `req->post`, and switches to the language that it asks for.
 */
void sf_form_read(sf_request *req);

/* Gives the browser its cookie, unless it has one. */
void sf_form_mark_browser(sf_request *req);

/* Returns the HTML with a new token in each form that posts to this site. */
sf_bytes sf_form_add_tokens(sf_request *req, sf_bytes html);

/* Whether the posted token, which must be there, names this user's id, or with "" a visitor. */
bool sf_form_was_drawn_for(sf_request *req, const char *id);

/* A row's id: a keyed digest of this browser, the request's path and `text`. NULL with no cookie.
 */
const char *sf_form_row_id(sf_request *req, const char *text);

/* Spends `cost` points of what `key` may have us write for forms. False if none were left. */
bool sf_form_may_write(sf_request *req, const char *key, int64_t cost);

/* Whether all is well with a handle of the forms' own. It logs why not. */
bool sf_form_db_works(sf_request *req, const sf_db *db);

/* The job that deletes expired results and drafts. */
sf_status sf_forms_sweep(const sf_task *task, sf_error *error);

/* The request's address if a browser can come back to it, else NULL. */
const char *sf_page_address(sf_request *req);

/* "?next=..." with that address, or "" unless the request can be repeated after signing in. */
const char *sf_page_next_query(sf_request *req);

/* drafts.c */

/* Sends a stranger to sign in. For a post it says why, and keeps the text for the form's owner. */
sf_response *sf_draft_to_sign_in(sf_request *req);

/* Refuses a form that would act for a user whom it was not drawn for, and keeps its text; or NULL.
 */
sf_response *sf_draft_check_owner(sf_request *req, bool needs_user);

/* Drops the draft of a form that has been sent with success. */
void sf_draft_drop(sf_request *req);

/* Adds what was posted, or else a draft, to a page's `form`; on an error page, as `sf.unsent`. */
void sf_draft_show(sf_request *req, json_t *data, bool error_page);

#endif
