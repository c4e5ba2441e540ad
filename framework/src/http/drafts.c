/* Typed text that did not reach its handler, and how a page gives it back. */
#include "base/arena.h"
#include "http/fields.h"
#include "http/forms.h"
#include "http/response.h"

#include "forms.sql.h"

#define DRAFT_COOKIE "sf_draft" /* its absence spares every other page a query */
#define DRAFT_PURPOSE "sf form draft"

enum {
    KEPT_SECONDS = 24 * 60 * 60,
    SHOWN_MS = 60 * 1000, /* a browser may ask for a page and never show it, as at a double click */
    DRAFTS_PER_USER = 10,
    DRAFT_COST = 4,
};

/* { form: the values by name, texts: the names of those that are prose }, or NULL if it is empty.
 */
static json_t *typed(sf_request *req)
{
    sf_fields_posted(req);
    json_t *form = sf_fields_echo(req);
    json_t *texts = sf_json_keep(req->arena, json_object());
    for (const sf_field *field = req->route->fields; field && field->name; field++) {
        if (field->in != SF_BODY || field->type == SF_UPLOAD)
            json_object_del(form, field->name);
        else if (field->type == SF_TEXT && !field->choices)
            sf_json_set(req->arena, texts, field->name, json_true());
    }
    return json_object_size(form) ? sf_json_make(req->arena, SF_JSON("form", form, "texts", texts))
                                  : NULL;
}

static bool keep(sf_request *req, json_t *draft)
{
    sf_app *app = req->site->app;
    sf_form_mark_browser(req);
    const char *id = sf_form_row_id(req, req->post.owner);
    const char *owner = sf_app_sign(app, req->arena, DRAFT_PURPOSE, req->post.owner);
    if (!owner || !sf_form_may_write(req, owner, DRAFT_COST))
        return false;

    sf_buffer text = { .arena = req->arena };
    sf_json_write(&text, draft);
    sf_db *db = sf_database_handle(req->site->database, req->arena);
    sf_db_query(db, SQL_KEEP_DRAFT, id, owner, sf_app_now(app) + INT64_C(1000) * KEPT_SECONDS,
                sf_app_seal(app, req->arena, DRAFT_PURPOSE, sf_buffer_text(&text)));
    sf_db_query(db, SQL_TRIM_DRAFTS, owner, id, DRAFTS_PER_USER - 1);
    sf_reply_cookie(req,
                    &(sf_cookie){ .name = DRAFT_COOKIE, .value = "1", .maxAge = KEPT_SECONDS });
    return sf_form_db_works(req, db);
}

/* NULL unless a user loaded the form, and there is a page to which the text can return. */
static json_t *worth_keeping(sf_request *req)
{
    const sf_post *post = &req->post;
    bool keeps = req->route->form || req->route->once;
    return keeps && post->owner && *post->owner && post->has_page ? typed(req) : NULL;
}

sf_response *sf_draft_to_sign_in(sf_request *req)
{
    json_t *draft = worth_keeping(req);
    req->answer->personal = true;
    if (draft && !keep(req, draft))
        return sf_reply_unavailable(req);
    if (!sf_method_is_safe(req->in->method))
        sf_reply_flash(req, draft ? "draftKept" : "signInAgain", NULL);
    return sf_reply_redirect(
        req, sf_arena_printf(req->arena, "%s%s", req->site->sign_in_path, sf_page_next_query(req)));
}

/* A visitor's form, such as the one to sign in, may still go to a route that is open to all. */
static sf_response *check_visitors_form(sf_request *req, bool needs_user)
{
    if (!needs_user || !sf_request_user(req))
        return NULL;
    req->post.token = NULL; /* so that the error page's form is drawn for this user */
    req->answer->may_retry = true;
    return sf_reply_error(req, 409, "other_account",
                          SF_MSG("This form was opened before you signed in. Send it again."));
}

sf_response *sf_draft_check_owner(sf_request *req, bool needs_user)
{
    if (!req->post.token)
        return NULL;
    if (sf_form_was_drawn_for(req, ""))
        return check_visitors_form(req, needs_user);
    const sf_user *user = sf_request_user(req);
    if (!user || sf_form_was_drawn_for(req, user->id))
        return NULL;

    json_t *draft = worth_keeping(req);
    if (draft && !keep(req, draft))
        return sf_reply_unavailable(req);
    req->post.showable = false;
    return sf_reply_error(
        req, 409, "other_account",
        SF_MSG("This form was opened in another account. Sign in to that one and open it again."));
}

/* The id that a draft of this user's would have here, or NULL if there can be none. */
static const char *draft_id(sf_request *req)
{
    return req->user && sf_request_cookie(req, DRAFT_COOKIE) ? sf_form_row_id(req, req->user->id)
                                                             : NULL;
}

void sf_draft_drop(sf_request *req)
{
    const char *id = draft_id(req);
    if (!id)
        return;
    sf_db *db = sf_database_handle(req->site->database, req->arena);
    sf_db_query(db, SQL_DROP_DRAFT, id);
    sf_form_db_works(req, db);
}

static json_t *take_draft(sf_request *req)
{
    sf_app *app = req->site->app;
    const char *id = sf_request_failed(req) ? NULL : draft_id(req);
    if (!id)
        return NULL;

    int64_t now = sf_app_now(app);
    sf_rows *found = sf_db_query(sf_request_db(req), SQL_FIND_DRAFT, id, now);
    const char *text =
        sf_app_unseal(app, req->arena, DRAFT_PURPOSE, sf_rows_text(found, 0, "draft"));
    if (sf_rows_int(found, 0, "expires_at") > now + SHOWN_MS)
        sf_db_query(sf_request_db(req), SQL_SHORTEN_DRAFT, id, now + SHOWN_MS);
    return text ? sf_json_parse(req->arena, text, strlen(text), NULL) : NULL;
}

/* The draft as a list of { name, value, isText }, for a page that does not know the form. */
static json_t *list_fields(sf_request *req, json_t *draft)
{
    json_t *list = sf_json_keep(req->arena, json_array());
    const char *name;
    json_t *values;
    json_object_foreach (json_object_get(draft, "form"), name, values) {
        bool is_text = json_object_get(json_object_get(draft, "texts"), name);
        for (size_t i = 0; i < (json_is_array(values) ? json_array_size(values) : 1); i++) {
            json_t *value = json_is_array(values) ? json_array_get(values, i) : values;
            sf_json_push(req->arena, list,
                         SF_JSON("name", name, "value", value, "isText", is_text));
        }
    }
    return list;
}

/* A password or a file cannot be put back into a page, so its form cannot be sent again. */
static bool can_retry(const sf_request *req)
{
    int status = req->answer->refusal->status;
    for (const sf_field *field = req->route->fields; field && field->name; field++)
        if (field->type == SF_PASSWORD || field->type == SF_UPLOAD)
            return false;
    return req->post.showable && (status >= 500 || status == 429 || req->answer->may_retry);
}

static void show_unsent(sf_request *req, json_t *own, json_t *draft)
{
    json_t *unsent = sf_json_make(req->arena, SF_JSON("fields", list_fields(req, draft), "retry",
                                                      can_retry(req), "token", req->post.token));
    sf_json_set(req->arena, own, "unsent", json_incref(unsent));
    if (!sf_method_is_safe(req->in->method))
        sf_json_set(req->arena, own, "mainForm", json_string(SF_MAIN_FORM));
}

/* The handler's own `form` may be shared, so the typed values go into a copy. */
static void show_in_form(sf_request *req, json_t *data, json_t *draft)
{
    json_t *form = sf_json_keep(req->arena, json_object());
    json_t *given = json_object_get(data, "form");
    if ((json_is_object(given) && json_object_update(form, given) != 0) ||
        json_object_update(form, json_object_get(draft, "form")) != 0)
        sf_arena_fail(req->arena);
    sf_json_set(req->arena, data, "form", json_incref(form));
}

void sf_draft_show(sf_request *req, json_t *data, bool error_page)
{
    json_t *own = json_object_get(data, "sf");
    json_t *draft = NULL;
    if (sf_method_is_safe(req->in->method)) {
        /* A limit or a failure passes, and the draft should outlast it. */
        int status = error_page ? req->answer->refusal->status : 200;
        draft = status < 500 && status != 429 ? take_draft(req) : NULL;
        if (draft)
            sf_json_set(req->arena, own, "draftRestored", json_true());
    } else if (req->post.showable && req->route->form && sf_form_is_small(req) &&
               (req->answer->refusal || req->post.switching)) {
        draft = typed(req);
    }
    if (draft && error_page)
        show_unsent(req, own, draft);
    else if (draft)
        show_in_form(req, data, draft);
}
