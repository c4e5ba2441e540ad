/* Typed text that did not reach its handler, and how a page gives it back. */
#include "app/app.h"
#include "base/arena.h"
#include "dispatch/phases.h"
#include "forms/forms.h"
#include "http/fields.h"

#include "forms.sql.h"

#include <sf/crypto.h>

/* It has the browser's id, and outlasts its closing. Its absence spares each page a query. */
#define DRAFT_COOKIE "sf_draft"
#define DRAFT_PARAMETER "sf_draft" /* names one of the several drafts of a page */
#define DRAFT_PURPOSE "sf form draft"

enum { KEPT_SECONDS = 7 * 24 * 60 * 60, DRAFTS_PER_USER = 10, DRAFT_COST = 4 };

/* Where a user's drafts of the request's page lie, in this browser. */
typedef struct place {
    const char *browser;
    const char *id; /* NULL if the browser has no id */
    const char *owner;
} place;

static place place_of(sf_request *req, const char *user)
{
    const char *browser = sf_form_id_in_cookie(req, DRAFT_COOKIE), *app = req->site->app->id;
    browser = browser ? browser : sf_form_browser(req, false);
    return (place){ browser, sf_form_row_id(req, browser, user),
                    sf_hmac_sha256(req->arena, app, strlen(app), user, strlen(user)) };
}

static const char *draft_id(sf_request *req, place at, const char *name)
{
    return sf_arena_printf(req->arena, "%s%s", at.id, name);
}

/* The drafts at that place, the oldest first. */
static sf_rows *list_drafts(sf_request *req, sf_db *db, place at)
{
    return sf_db_query(db, SQL_LIST_DRAFTS, at.owner, at.id, sf_app_now(req->site->app));
}

/* Each tab has a token of its own, and so a draft of its own. */
static const char *name_of_post(sf_request *req)
{
    const char *digest = sf_sha256(req->arena, req->form->token, strlen(req->form->token));
    return sf_arena_printf(req->arena, "%.16s", digest ? digest : "");
}

/* { form: the values by name, texts: the names of those that are prose, version }, or NULL. */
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
    const char *version = req->form->origin.version;
    return json_object_size(form)
               ? sf_json_make(req->arena, SF_JSON("form", form, "texts", texts, "version", version))
               : NULL;
}

/* Stores the draft in place of the one that filled its form. `first` says if it is the oldest. */
static bool store(sf_request *req, json_t *draft, bool *first)
{
    sf_app *app = req->site->app;
    sf_form_browser(req, true);
    place at = place_of(req, req->form->owner);
    if (!at.id || !at.owner || !sf_form_may_write(req, at.owner, DRAFT_COST))
        return false;

    sf_db *db = sf_database_handle(req->site->database, req->arena);
    const char *name = name_of_post(req), *id = draft_id(req, at, name);
    const char *sealed =
        sf_app_seal(app, req->arena, DRAFT_PURPOSE, sf_json_text(req->arena, SF_DATA(draft)));
    sf_db_begin(db);
    if (req->form->origin.draft)
        sf_db_query(db, SQL_DROP_DRAFT, draft_id(req, at, req->form->origin.draft));
    sf_rows *others = list_drafts(req, db, at);
    size_t count = sf_rows_count(others);
    int64_t now = sf_app_now(app), end = now + INT64_C(1000) * KEPT_SECONDS;
    int64_t latest = count ? sf_rows_int(others, count - 1, "expires_at") : 0;
    sf_db_query(db, SQL_KEEP_DRAFT, id, at.owner, end > latest ? end : latest + 1, sealed, now);
    sf_db_query(db, SQL_TRIM_DRAFTS, at.owner, id, DRAFTS_PER_USER - 1);
    sf_db_commit(db);
    *first = !count || sf_secret_equal(sf_rows_text(others, 0, "name"), name);
    sf_reply_cookie(
        req, &(sf_cookie){ .name = DRAFT_COOKIE, .value = at.browser, .maxAge = KEPT_SECONDS });
    return sf_form_db_works(req, db);
}

/* NULL unless a user loaded the form, and there is a page to which the text can return. */
static json_t *worth_keeping(sf_request *req)
{
    const sf_form *form = req->form;
    bool keeps = (req->route->form || req->route->once) && req->has_page;
    return keeps && form->token && !sf_form_was_drawn_for(req, "") ? typed(req) : NULL;
}

sf_response *sf_draft_keep(sf_request *req)
{
    json_t *draft = req->form->proved ? worth_keeping(req) : NULL;
    bool first;
    return draft && !store(req, draft, &first) ? sf_reply_unavailable(req) : NULL;
}

/* The page's address, naming this draft or with NULL none. */
static const char *address_with(sf_request *req, const char *name)
{
    sf_span query = sf_span_of(sf_page_address(req)), path = sf_span_cut(&query, '?');
    if (!path.data)
        return NULL;
    sf_buffer address = { .arena = req->arena };
    sf_buffer_add(&address, path.data, path.size);
    while (query.size) {
        sf_span pair = sf_span_cut(&query, '&'), value = pair;
        if (!sf_span_is(sf_span_cut(&value, '='), DRAFT_PARAMETER))
            sf_buffer_printf(&address, "%c%.*s", address.size > path.size ? '&' : '?',
                             (int)pair.size, pair.data);
    }
    if (name)
        sf_buffer_printf(&address, "%c" DRAFT_PARAMETER "=%s", address.size > path.size ? '&' : '?',
                         name);
    return sf_buffer_text(&address);
}

/* Anyone with a leaked old secret could make its token, so the text goes into nobody's drafts. */
static sf_response *hand_back(sf_request *req)
{
    req->form->may_retry = true;
    return sf_reply_error(
        req, 401, NULL,
        SF_MSG("Your session has ended. Sign in again in another tab, and then send this form."));
}

sf_response *sf_draft_to_sign_in(sf_request *req)
{
    json_t *draft = worth_keeping(req);
    bool first = true;
    if (draft && !req->form->proved)
        return hand_back(req);
    if (draft && !store(req, draft, &first))
        return sf_reply_unavailable(req);
    sf_reply_flash(req, draft ? "draftKept" : "signInAgain", NULL);
    return sf_page_to_sign_in(
        req, req->form->token ? address_with(req, first ? NULL : name_of_post(req)) : NULL);
}

static bool may_have_draft(sf_request *req)
{
    return req->user && sf_request_cookie(req, DRAFT_COOKIE);
}

void sf_draft_drop(sf_request *req)
{
    place at =
        may_have_draft(req) && req->form->token ? place_of(req, req->user->id) : (place){ 0 };
    if (!at.id)
        return;
    sf_db *db = sf_database_handle(req->site->database, req->arena);
    sf_rows *drafts = list_drafts(req, db, at);
    for (size_t i = 0; i < sf_rows_count(drafts); i++) {
        const char *name = sf_rows_text(drafts, i, "name");
        if (sf_secret_equal(name, req->form->origin.draft) ||
            sf_secret_equal(name, name_of_post(req)))
            sf_db_query(db, SQL_DROP_DRAFT, draft_id(req, at, name));
    }
    sf_form_db_works(req, db);
}

/* Release 0.2.0 kept one draft for a page, under a signed id, and set the cookie to "1". */
static void adopt_signed_draft(sf_request *req, place at)
{
    const char *signed_id = sf_app_sign(
        req->site->app, req->arena, "sf form row",
        sf_arena_printf(req->arena, "%s %s %s", at.browser, req->in->path, req->user->id));
    sf_db *db = sf_request_db(req);
    if (sf_rows_count(sf_db_query(db, SQL_FIND_DRAFT, signed_id, sf_app_now(req->site->app))))
        sf_rows_status(
            sf_db_query(db, SQL_MOVE_DRAFT, signed_id, draft_id(req, at, "0"), at.owner));
}

/* The draft that the address names, or else the page's oldest. */
static json_t *find_draft(sf_request *req)
{
    place at = may_have_draft(req) && !sf_request_failed(req) ? place_of(req, req->user->id)
                                                              : (place){ 0 };
    if (!at.id)
        return NULL;
    adopt_signed_draft(req, at);

    sf_app *app = req->site->app;
    const char *wanted =
        sf_form_value_among(req->arena, sf_span_of(req->in->query), '&', DRAFT_PARAMETER);
    sf_rows *drafts = list_drafts(req, sf_request_db(req), at);
    size_t i = 0;
    while (wanted && i < sf_rows_count(drafts) &&
           !sf_secret_equal(wanted, sf_rows_text(drafts, i, "name")))
        i++;
    const char *name = sf_rows_text(drafts, i, "name");
    if (!name)
        return NULL;
    sf_rows *found =
        sf_db_query(sf_request_db(req), SQL_FIND_DRAFT, draft_id(req, at, name), sf_app_now(app));
    const char *text =
        sf_app_unseal(app, req->arena, DRAFT_PURPOSE, sf_rows_text(found, 0, "draft"));
    json_t *draft = text ? sf_json_parse(req->arena, text, strlen(text), NULL) : NULL;
    if (draft)
        req->form->origin =
            (sf_form_origin){ .draft = name,
                              .version = json_string_value(json_object_get(draft, "version")) };
    return draft;
}

/* A page may show posted text if that is this user's, and from this site. */
static bool may_show(const sf_request *req)
{
    return req->phase > SF_PHASE_ORIGIN && !req->form->hidden;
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
    return may_show(req) && (status >= 500 || status == 429 || req->form->may_retry);
}

static void show_unsent(sf_request *req, json_t *own, json_t *draft)
{
    json_t *unsent = sf_json_make(req->arena, SF_JSON("fields", list_fields(req, draft), "retry",
                                                      can_retry(req), "token", req->form->token));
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
        draft = status < 500 && status != 429 ? find_draft(req) : NULL;
        if (draft)
            sf_json_set(req->arena, own, "draftRestored", json_true());
    } else if (may_show(req) && req->route->form && sf_form_is_small(req) &&
               (req->answer->refusal || req->form->switching)) {
        draft = typed(req);
    }
    if (req->form->origin.draft && may_show(req))
        sf_json_set(req->arena, own, "discardForm", json_string(SF_DISCARD_FORM));
    if (draft && error_page)
        show_unsent(req, own, draft);
    else if (draft)
        show_in_form(req, data, draft);
}
