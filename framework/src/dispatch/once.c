#include "dispatch/once.h"

#include "base/clock.h"
#include "http/fields.h"
#include "http/forms.h"
#include "i18n/text.h"

#include "forms.sql.h"

#include <time.h>

#define RESULT_PURPOSE "sf form result"

enum {
    KEPT_MS = 60 * 1000,
    REFUSAL_KEPT_MS = 3 * 1000, /* outlasts a double click, but not a second try */
    LONGEST_WAIT_US = 15 * 1000 * 1000,
    POLL_NS = 25 * 1000 * 1000,
    MOST_WAITING = 32, /* each holds a worker */
    LARGEST_BODY = 64 << 10,
    LIMITED_COST = 30,
};

/* The fields are compared and not the bytes, since a multipart body gets a new boundary each time.
 */
static const char *post_id(sf_request *req)
{
    sf_buffer post = { .arena = req->arena };
    sf_buffer_printf(&post, "%s ", req->in->query ? req->in->query : "");
    sf_json_write(&post, sf_fields_posted(req));
    return sf_form_row_id(req, sf_buffer_text(&post));
}

/*
 * A claim has to come before the route's limits, or a repeat would spend them. So claims have a
 * limit of their own, which a client soon uses up once the route's limits refuse it.
 */
static bool may_claim(sf_request *req, int64_t cost)
{
    return sf_form_may_write(
        req, sf_arena_printf(req->arena, "%s %s", sf_request_client(req), req->route->path), cost);
}

static json_t *pack_headers(const sf_headers *headers, sf_arena *arena)
{
    json_t *list = sf_json_keep(arena, json_array());
    for (size_t i = 0; i < headers->count; i++)
        if (sf_text_is_valid(sf_span_of(headers->items[i].value)))
            sf_json_push(arena, list,
                         SF_JSON("name", headers->items[i].name, "value", headers->items[i].value));
    return list;
}

static const char *text_in(const json_t *object, const char *name)
{
    return json_string_value(json_object_get(object, name));
}

static void unpack_headers(sf_headers *headers, const json_t *list)
{
    for (size_t i = 0; i < json_array_size(list); i++)
        sf_headers_add(headers, text_in(json_array_get(list, i), "name"),
                       text_in(json_array_get(list, i), "value"));
}

/* The response's body if it is a short text, which is all that is kept; else NULL. */
static const char *short_body(sf_request *req, const sf_response *response)
{
    sf_span body = { response->body.bytes.data, response->body.bytes.size };
    bool kept = !response->body.file.size && !response->body.source && body.size <= LARGEST_BODY &&
                sf_text_is_valid(body);
    return kept ? sf_arena_copy(req->arena, body.data, body.size) : NULL;
}

static const char *pack(sf_request *req, const sf_response *response, const char *body)
{
    sf_arena *arena = req->arena;
    sf_buffer text = { .arena = arena };
    /* clang-format off */
    sf_json_write_data(&text, SF_JSON(
        "status", response->status,
        "type", response->type,
        "body", body,
        "sandboxed", response->sandboxed,
        "headers", pack_headers(&response->headers, arena),
        "answer", pack_headers(&req->answer->headers, arena)));
    /* clang-format on */
    return sf_app_seal(req->site->app, arena, RESULT_PURPOSE, sf_buffer_text(&text));
}

/* After a sign-out, Back and a resend must not show the next person what the last one was shown. */
static bool owner_has_left(sf_request *req)
{
    if (sf_form_was_drawn_for(req, ""))
        return false;
    const sf_user *user = sf_request_user(req);
    return !user || !sf_form_was_drawn_for(req, user->id);
}

static sf_response *unpack(sf_request *req, const char *sealed)
{
    const char *text = sf_app_unseal(req->site->app, req->arena, RESULT_PURPOSE, sealed);
    json_t *result = text ? sf_json_parse(req->arena, text, strlen(text), NULL) : NULL;
    const char *body = text_in(result, "body");
    req->answer->personal = true;
    int status = (int)json_integer_value(json_object_get(result, "status"));
    bool left = owner_has_left(req), withheld = status < 300 && left;
    if (!withheld)
        unpack_headers(&req->answer->headers, json_object_get(result, "answer"));
    if (left)
        sf_flash_withhold_text(req);
    if (!body || withheld) {
        req->post.showable = false; /* nothing is unsent, so the error page shows no text */
        return sf_reply_error(req, 409, NULL, SF_MSG("This form has already been sent."));
    }

    sf_response *response = sf_response_new(req, status);
    response->type = text_in(result, "type");
    response->sandboxed = json_is_true(json_object_get(result, "sandboxed"));
    response->body.bytes = (sf_bytes){ body, strlen(body) };
    unpack_headers(&response->headers, json_object_get(result, "headers"));
    return response;
}

/* Pauses, unless too many requests are pausing already. */
static bool pause_briefly(sf_site *site)
{
    bool has_room = atomic_fetch_add(&site->waiting_repeats, 1) < MOST_WAITING;
    if (has_room)
        nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
    atomic_fetch_sub(&site->waiting_repeats, 1);
    return has_room;
}

sf_response *sf_once_claim(sf_request *req)
{
    const char *id = req->post.token ? post_id(req) : NULL;
    if (!id)
        return NULL;

    sf_db *db = sf_database_handle(req->site->database, req->arena);
    int64_t deadline = sf_clock_microseconds() + LONGEST_WAIT_US;
    do {
        int64_t now = sf_app_now(req->site->app);
        sf_rows *found = sf_db_query(db, SQL_FIND_RESULT, id, now);
        if (sf_rows_text(found, 0, "result"))
            return unpack(req, sf_rows_text(found, 0, "result"));
        if (sf_rows_count(found))
            continue;
        if (!may_claim(req, 1))
            return NULL;
        if (sf_rows_changed(sf_db_query(db, SQL_CLAIM_RESULT, id, now, now + KEPT_MS))) {
            req->post.claim = id;
            return NULL;
        }
    } while (sf_form_db_works(req, db) && sf_clock_microseconds() < deadline &&
             pause_briefly(req->site));
    return sf_reply_unavailable(req);
}

/* It uses a handle of its own: the request's may have failed, and work that is done stays done. */
void sf_once_settle(sf_request *req, const sf_response *response, bool succeeded)
{
    if (!req->post.claim)
        return;
    sf_db *db = sf_database_handle(req->site->database, req->arena);
    const char *body = short_body(req, response);
    /* The handler's refusal may have cost a guess, which a double click must not pay twice. */
    bool refused = req->post.handled && body && response->status < 500 && response->status != 429;
    if (succeeded || refused)
        sf_db_query(db, SQL_KEEP_RESULT, req->post.claim, pack(req, response, body),
                    sf_app_now(req->site->app) + (succeeded ? KEPT_MS : REFUSAL_KEPT_MS));
    else
        sf_db_query(db, SQL_DROP_RESULT, req->post.claim);
    sf_form_db_works(req, db);
    if (response->status == 429)
        may_claim(req, LIMITED_COST);
}
