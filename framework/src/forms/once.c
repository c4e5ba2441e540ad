/*
 * A route with `once`. A post claims a row, and renews that claim while it runs, so the claim of a
 * process that was killed soon lapses and a repeat takes it over. The handler's first commit also
 * marks the row as stored, and fails if the claim has been taken over. So of two posts that both
 * run, only one can store anything, and no transaction is open while the handler works.
 */
#include "app/app.h"
#include "base/clock.h"
#include "base/waiting.h"
#include "forms/forms.h"
#include "http/fields.h"
#include "i18n/text.h"

#include "forms.sql.h"

#include <sf/crypto.h>
#include <time.h>

#define RESULT_PURPOSE "sf form result"

enum {
    CLAIM_MS = 2000, /* four periods of the job that renews it */
    RENEWAL_AGE_MS = 400,
    KEPT_MS = 60 * 1000,
    STORED_MS = 24 * 60 * 60 * 1000, /* outlasts a restart, and a user who comes back to the tab */
    REFUSAL_KEPT_MS = 3 * 1000,      /* outlasts a double click, but not a second try */
    LONGEST_WAIT_US = 15 * 1000 * 1000,
    POLL_NS = 25 * 1000 * 1000,
    MOST_WAITING = 32, /* each holds a worker */
    LARGEST_BODY = 64 << 10,
    LIMITED_COST = 30,
};

typedef struct sf_claim {
    struct sf_claim *next;
    struct sf_claim **link; /* what points to it in the process's list */
    const char *row;
    const char *id;
    int64_t made_at;
    bool deferred; /* it has no row until the handler commits */
    sf_value values[5];
    sf_db_companion mark;
} sf_claim;

/* A form's fields are compared, since a multipart body gets a new boundary each time. */
static const char *post_id(sf_request *req)
{
    json_t *fields = sf_fields_posted(req);
    if (!fields && (req->intake.receiver || req->intake.fault.code))
        return NULL; /* its bytes are not at hand either */
    sf_buffer post = { .arena = req->arena };
    sf_buffer_printf(&post, "%s ", req->in->query ? req->in->query : "");
    if (fields)
        sf_json_write(&post, fields);
    else
        sf_buffer_add(&post, req->intake.bytes.data, req->intake.bytes.size);
    /* For a long post, the plain digest is many times quicker than the keyed one. */
    const char *digest = sf_sha256(req->arena, sf_buffer_text(&post), post.size);
    return digest ? sf_form_row_id(req, sf_form_browser(req, false), digest) : NULL;
}

/*
 * A claim has to come before the route's limits, or a repeat would spend them. So claims have a
 * limit of their own, which a client soon uses up once the route's limits refuse it. Past that
 * limit, only a post whose handler stores something gets a row.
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

/* The first post went through, but its answer was lost, is too old, or is another user's. */
static sf_response *refuse_stored(sf_request *req)
{
    req->answer->personal = true;
    req->form->hidden = owner_has_left(req);
    req->form->token = NULL; /* so that the user can choose to send the text as a new form */
    req->form->may_retry = true;
    return sf_reply_error(
        req, 409, "already_sent",
        SF_MSG("This form has already been sent. Check what it saved before you send it again."));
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
    if (!body || withheld)
        return refuse_stored(req);

    sf_response *response = sf_response_new(req, status);
    response->type = text_in(result, "type");
    response->sandboxed = json_is_true(json_object_get(result, "sandboxed"));
    response->body.bytes = (sf_bytes){ body, strlen(body) };
    unpack_headers(&response->headers, json_object_get(result, "headers"));
    return response;
}

/* Pauses, unless too many requests are pausing already. */
static bool pause_briefly(sf_claims *claims)
{
    bool has_room = atomic_fetch_add(&claims->waiting, 1) < MOST_WAITING;
    if (has_room) {
        sf_thread_will_wait();
        nanosleep(&(struct timespec){ .tv_nsec = POLL_NS }, NULL);
    }
    atomic_fetch_sub(&claims->waiting, 1);
    return has_room;
}

static void add_to_list(sf_claims *claims, sf_claim *claim)
{
    pthread_mutex_lock(&claims->lock);
    if ((claim->next = claims->first))
        claim->next->link = &claim->next;
    *(claim->link = &claims->first) = claim;
    pthread_mutex_unlock(&claims->lock);
}

static void take_off_list(sf_claims *claims, sf_claim *claim)
{
    pthread_mutex_lock(&claims->lock);
    if ((*claim->link = claim->next))
        claim->next->link = claim->link;
    pthread_mutex_unlock(&claims->lock);
}

static bool try_claim(sf_request *req, sf_db *db, const char *row, int64_t now)
{
    sf_claim *claim = sf_arena_alloc(req->arena, sizeof *claim);
    const char *id = sf_random_token(req->arena);
    bool deferred = !may_claim(req, 1);
    if (!claim || (!deferred && !sf_rows_changed(sf_db_query(db, SQL_CLAIM_RESULT, row, id, now,
                                                             now + CLAIM_MS))))
        return false;
    *claim = (sf_claim){
        .row = row,
        .id = id,
        .made_at = now,
        .deferred = deferred,
        .values = { sf_text_(row), sf_text_(id), sf_int_(now), sf_int_(now + CLAIM_MS),
                    sf_int_(now + STORED_MS) },
        .mark = { SQL_MARK_STORED, claim->values, SF_COUNT(claim->values),
                  "a repeat of this post has taken its place" },
    };
    add_to_list(req->site->claims, req->form->claim = claim);
    return true;
}

sf_response *sf_once_claim(sf_request *req)
{
    const char *row = req->form->token ? post_id(req) : NULL;
    if (!row)
        return NULL;

    sf_db *db = sf_database_handle(req->site->database, req->arena);
    int64_t deadline = sf_clock_microseconds() + LONGEST_WAIT_US;
    do {
        int64_t now = sf_app_now(req->site->app);
        sf_rows *found = sf_db_query(db, SQL_FIND_RESULT, row);
        bool live = sf_rows_int(found, 0, "expires_at") > now;
        if (live && sf_rows_text(found, 0, "result"))
            return unpack(req, sf_rows_text(found, 0, "result"));
        if (live)
            continue;
        if (sf_rows_int(found, 0, "stored_until") > now)
            return refuse_stored(req);
        if (try_claim(req, db, row, now))
            return NULL;
    } while (sf_form_db_works(req, db) && sf_clock_microseconds() < deadline &&
             pause_briefly(req->site->claims));
    return sf_reply_unavailable(req);
}

void sf_once_join_commit(sf_request *req)
{
    if (req->form->claim)
        sf_db_join_commit(sf_request_db(req), &req->form->claim->mark);
}

/* It uses a handle of its own: the request's may have failed, and work that is done stays done. */
static void end_claim(sf_request *req, const sf_claim *claim, const sf_response *response)
{
    sf_db *db = sf_database_handle(req->site->database, req->arena);
    const char *body = short_body(req, response);
    bool succeeded = req->handled && response->status < 400;
    /* The handler's refusal may have cost a guess, which a double click must not pay twice. */
    bool refused = req->handled && body && response->status < 500 && response->status != 429;
    int64_t kept_ms = succeeded ? KEPT_MS : refused ? REFUSAL_KEPT_MS : 0;
    /* A handler that refuses a post has judged that it may be sent again. A failure has not. */
    int64_t keeps_mark = succeeded || sf_request_failed(req);
    if (kept_ms ||
        !sf_rows_changed(sf_db_query(db, SQL_DROP_CLAIM, claim->row, claim->id, keeps_mark)))
        sf_db_query(db, SQL_END_CLAIM, claim->row, claim->id,
                    kept_ms ? pack(req, response, body) : NULL,
                    sf_app_now(req->site->app) + kept_ms, keeps_mark);
    sf_form_db_works(req, db);
}

void sf_once_settle(sf_request *req, const sf_response *response)
{
    sf_claim *claim = req->form->claim;
    if (!claim)
        return;
    if (!claim->deferred || req->form->saved)
        end_claim(req, claim, response);
    take_off_list(req->site->claims, claim);
    if (response->status == 429 && !claim->deferred)
        may_claim(req, LIMITED_COST);
}

sf_status sf_once_renew(const sf_task *task, sf_error *error)
{
    sf_claims *claims = task->app->site.claims;
    int64_t now = sf_app_now(task->app);
    sf_buffer slow = { .arena = task->arena }; /* a row and an id for each, ending in NULs */
    pthread_mutex_lock(&claims->lock);
    for (const sf_claim *each = claims->first; each; each = each->next) {
        if (now - each->made_at < RENEWAL_AGE_MS)
            continue;
        sf_buffer_add(&slow, each->row, strlen(each->row) + 1);
        sf_buffer_add(&slow, each->id, strlen(each->id) + 1);
    }
    pthread_mutex_unlock(&claims->lock);
    if (!slow.size)
        return SF_OK;

    sf_db_begin(task->db);
    for (sf_span rest = { slow.data, slow.size }; rest.size && !sf_arena_failed(task->arena);) {
        const char *row = sf_span_cut(&rest, '\0').data;
        const char *id = sf_span_cut(&rest, '\0').data;
        sf_db_query(task->db, SQL_RENEW_CLAIM, row, id, sf_app_now(task->app) + CLAIM_MS);
    }
    sf_db_commit(task->db);
    return sf_db_status(task->db, error);
}
