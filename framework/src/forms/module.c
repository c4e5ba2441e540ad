/*
 * Draws pages with their forms. sf_reply_template shares this file with the module, so that a
 * program which draws a page has the module too, and app/modules.c then loads it.
 */
#include "app/app.h"
#include "base/arena.h"
#include "forms/forms.h"
#include "http/fields.h"
#include "http/wrapper.h"

#include "forms.sql.h"

#include <sf/crypto.h>

extern const sf_file sf_forms_files[];

/* The page's forms go on from the version that the writer started with, until that is refused. */
static void show_version(sf_request *req, json_t *own)
{
    const sf_answer *answer = req->answer;
    sf_form_origin *origin = &req->form->origin;
    if (answer->version && (!origin->version || answer->outdated)) {
        origin->version = answer->version;
        origin->replacing = answer->outdated;
    }
    if (origin->replacing && sf_secret_equal(origin->version, answer->version))
        sf_json_set(req->arena, own, "newer",
                    json_incref(json_array_get(sf_rows_json(answer->versioned), 0)));
}

/* The cap on a form that posts to this page's own path, or 0 if the script need not hold to one. */
static int64_t body_cap(sf_request *req)
{
    const sf_entry *entry = sf_paths_match(&req->site->app->dispatcher.table.paths, "POST",
                                           req->in->path, &(sf_parameters){ 0 });
    return entry && entry->route->form && !entry->route->upload.max ? sf_body_cap(entry->route) : 0;
}

/* Adds the script, and the form that gives up a draft, so that no template has to. */
static sf_bytes add_ending(sf_request *req, sf_bytes html, json_t *data, bool error_page)
{
    const sf_form *form = req->form;
    bool redrawn = !error_page && !sf_method_is_safe(req->in->method) && req->has_page &&
                   (req->answer->refusal || form->switching);
    int64_t cap = body_cap(req);
    if (!(redrawn || cap || form->origin.draft || form->origin.version) ||
        !(strstr(html.data, "<form") || strcasestr(html.data, "<form")))
        return html;
    sf_json_set(req->arena, json_object_get(data, "sf"), "script",
                json_incref(sf_json_make(req->arena, SF_JSON("redrawn", redrawn, "maxBody", cap))));
    sf_bytes ending = sf_page_render(req, "forms-end.html", data);

    const char *start = html.data, *end = start + html.size, *at = end;
    while (at && strncmp(at, "</body>", 7) != 0)
        at = memrchr(start, '<', (size_t)(at - start));
    at = at ? at : end;
    sf_buffer all = { .arena = req->arena };
    sf_buffer_reserve(&all, html.size + ending.size);
    sf_buffer_add(&all, start, (size_t)(at - start));
    sf_buffer_add(&all, ending.data, ending.size);
    sf_buffer_add(&all, at, (size_t)(end - at));
    return (sf_bytes){ sf_buffer_text(&all), all.size };
}

/*
 * Any part of a page may ask whether it has a main form, which only the finished page can tell. So
 * it is drawn on a guess, and once more if that was wrong.
 */
static sf_bytes render_knowing_main_form(sf_request *req, const char *name, json_t *data)
{
    /* Users' text cannot be mistaken for this attribute, since its quotes are escaped. */
    static const char attribute[] = " id=\"" SF_MAIN_FORM "\"";
    json_t *own = json_object_get(data, "sf");
    bool guess = sf_template_has_text(req->site->templates, name, attribute);
    if (guess)
        sf_json_set(req->arena, own, "mainForm", json_string(SF_MAIN_FORM));
    sf_bytes html = sf_page_render(req, name, data);
    if ((strstr(html.data, attribute) != NULL) == guess)
        return html;
    sf_json_set(req->arena, own, "mainForm", guess ? json_null() : json_string(SF_MAIN_FORM));
    return sf_page_render(req, name, data);
}

static sf_bytes render(sf_request *req, const char *name, json_t *data, bool error_page)
{
    json_t *own = json_object_get(data, "sf");
    if (!own || !sf_form_of(req))
        return (sf_bytes){ "", 0 };
    if (req->answer->refusal)
        sf_json_set(req->arena, data, "form", json_incref(sf_fields_echo(req)));
    sf_draft_show(req, data, error_page);
    sf_flash_show_saved(req, own, error_page);
    if (!error_page) {
        sf_flash_show(req, own);
        sf_flash_carry_wait(req, data);
        show_version(req, own);
    }

    sf_bytes html =
        error_page ? sf_page_render(req, name, data) : render_knowing_main_form(req, name, data);
    return sf_form_add_tokens(req, add_ending(req, html, data, error_page));
}

static sf_bytes render_error(sf_request *req, json_t *data)
{
    return render(req, "error.html", data, true);
}

sf_response *sf_reply_template(sf_request *req, int status, const char *name, sf_data data)
{
    json_t *object = sf_json_make_for_template(req->arena, data, &req->page_parts.tables);
    if (!name || !json_is_object(object))
        return sf_request_mistake(req, "a page needs a template's name, and an object as its data");

    const sf_response *refusal = req->answer->refusal;
    sf_response *response = sf_response_new(req, refusal ? refusal->status : status);
    if (refusal)
        sf_headers_add_all(&response->headers, refusal->headers.items, refusal->headers.count);
    sf_request_user(req); /* the top of every page says who is signed in */
    sf_page_send(req, response, render(req, name, sf_page_data(req, object), false));
    return response;
}

static sf_status sweep(const sf_task *task, sf_error *error)
{
    sf_db_query(task->db, SQL_SWEEP_CLAIMS, sf_app_now(task->app));
    sf_db_query(task->db, SQL_SWEEP_RESULTS, sf_app_now(task->app));
    sf_db_query(task->db, SQL_SWEEP_DRAFTS, sf_app_now(task->app));
    return sf_db_status(task->db, error);
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    static const sf_wrapper wrapper = {
        .admit = sf_post_admit,
        .run = sf_post_run,
        .redraws = sf_post_redraws,
        .settle = sf_post_settle,
        .render_error = render_error,
        .add_tokens = sf_form_add_tokens,
    };
    (void)error;
    sf_claims *claims = app->site.claims = state;
    claims->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    app->site.wrapper = &wrapper;
    return SF_OK;
}

const sf_module sf_forms_module = {
    .name = "sf-forms",
    .replaceable = true,
    .jobs = (const sf_job[]){ { "sf-forms-sweep", "5m", sweep },
                              { "sf-forms-renew", "500ms", sf_once_renew },
                              { 0 } },
    .files = sf_forms_files,
    .stateSize = sizeof(sf_claims),
    .configure = configure,
};
