#include "http/request.h"

#include "base/arena.h"
#include "base/clock.h"
#include "i18n/text.h"
#include "net/percent.h"

enum { DEFAULT_BODY_CAP = 1 << 20 };

sf_app *sf_request_app(const sf_request *req)
{
    return req->site->app;
}

sf_arena *sf_request_arena(const sf_request *req)
{
    return req->arena;
}

sf_db *sf_request_db(sf_request *req)
{
    if (!req->db)
        req->db = sf_database_handle(req->site->database, req->arena);
    return req->db;
}

const char *sf_request_method(const sf_request *req)
{
    return req->in->method;
}

bool sf_method_is_safe(const char *method)
{
    return strcmp(method, "GET") == 0 || strcmp(method, "HEAD") == 0 ||
           strcmp(method, "OPTIONS") == 0;
}

const char *sf_request_path(const sf_request *req)
{
    return req->in->path;
}

bool sf_request_ignores(const sf_request *req, const sf_header *header)
{
    if (!req->foreign)
        return false;
    if (strcasecmp(header->name, "Authorization") != 0)
        return strcasecmp(header->name, "Cookie") == 0;
    sf_span value = sf_span_trim(sf_span_of(header->value)), scheme = sf_span_cut(&value, ' ');
    return sf_span_is(scheme, "Basic") || sf_span_is(scheme, "Digest") ||
           sf_span_is(scheme, "Negotiate") || sf_span_is(scheme, "NTLM");
}

const char *sf_request_header(sf_request *req, const char *name)
{
    sf_buffer joined = { .arena = req->arena };
    sf_span value = { 0 };

    for (size_t i = 0; i < req->in->header_count; i++) {
        const sf_header *header = &req->in->headers[i];
        if (((*header->name ^ *name) & ~0x20) || strcasecmp(header->name, name) != 0 ||
            sf_request_ignores(req, header))
            continue;
        if (value.data) {
            sf_buffer_add(&joined, value.data, value.size);
            sf_buffer_add_text(&joined, strcasecmp(name, "Cookie") == 0 ? "; " : ", ");
        }
        value = sf_span_trim(sf_span_of(header->value));
    }
    /* Most values need no copy, since they come once and have no space at the end. */
    if (!value.data || (!joined.size && !value.data[value.size]))
        return value.data;
    sf_buffer_add(&joined, value.data, value.size);
    return sf_buffer_text(&joined);
}

/* Sec-Fetch-Mode comes over https only. Some libraries ask for text/html, but none for XHTML. */
bool sf_request_is_navigation(sf_request *req)
{
    const char *mode = sf_request_header(req, "Sec-Fetch-Mode");
    const char *accepted = sf_request_header(req, "Accept");
    return (mode && strcmp(mode, "navigate") == 0) ||
           (accepted && strstr(accepted, "application/xhtml+xml"));
}

int64_t sf_body_cap(const sf_route *route)
{
    uint64_t cap = route->maxBody ? route->maxBody : DEFAULT_BODY_CAP;
    return cap < INT64_MAX ? (int64_t)cap : INT64_MAX;
}

bool sf_body_is_compressed(sf_request *req)
{
    const char *encoding = sf_request_header(req, "Content-Encoding");
    return encoding && !sf_span_is(sf_span_of(encoding), "identity");
}

const char *sf_request_bearer(sf_request *req)
{
    sf_span rest = sf_span_of(sf_request_header(req, "Authorization"));
    return sf_span_is(sf_span_cut(&rest, ' '), "Bearer") ? sf_span_trim(rest).data : NULL;
}

/*
 * Over https only a `__Host-` cookie is believed, since a neighbouring host can plant any other.
 * The language is no secret, and whatever else is on the host may share it.
 */
const char *sf_cookie_name(const sf_request *req, const char *name)
{
    const char *prefix = req->site->cookie_prefix;
    return *prefix && strcmp(name, "locale") != 0
               ? sf_arena_printf(req->arena, "%s%s", prefix, name)
               : name;
}

const char *sf_request_cookie_at(sf_request *req, const char *name, size_t index)
{
    sf_span cookies = sf_span_of(sf_request_header(req, "Cookie"));
    if (cookies.data)
        name = sf_cookie_name(req, name);

    while (cookies.data) {
        sf_span value = sf_span_cut(&cookies, ';');
        sf_span found = sf_span_trim(sf_span_cut(&value, '='));
        if (!value.data || !sf_span_equal(found, sf_span_of(name)))
            continue;

        value = sf_span_trim(value);
        if (value.size >= 2 && value.data[0] == '"' && value.data[value.size - 1] == '"')
            value = (sf_span){ value.data + 1, value.size - 2 };
        value = sf_percent_decode(req->arena, value, false);
        if (value.data && sf_text_is_valid(value) && index-- == 0)
            return value.data;
    }
    return NULL;
}

const char *sf_request_cookie(sf_request *req, const char *name)
{
    return sf_request_cookie_at(req, name, 0);
}

const sf_client *sf_request_identify(sf_request *req)
{
    if (*req->client.key)
        return &req->client;

    const sf_client_rules *rules = req->site->client_rules;
    const sf_incoming *in = req->in;
    sf_client_identify(rules, in->peer, sf_request_header(req, sf_client_rules_header(rules)),
                       &req->client);
    for (size_t i = 0; req->client.doubt && i < in->header_count; i++)
        sf_client_warn_of_header(rules, &req->client, in->peer, in->headers[i].name);
    return &req->client;
}

const char *sf_request_client(sf_request *req)
{
    return sf_request_identify(req)->key;
}

const sf_route *sf_request_route(const sf_request *req)
{
    return req->route;
}

const sf_user *sf_request_user(sf_request *req)
{
    if (req->user_known)
        return req->user;

    bool was_shared = req->in_shared_code;
    req->user_known = req->in_shared_code = true;
    req->user = req->in->user;
    for (const sf_module **module = req->site->modules; *module && !req->user; module++)
        if ((*module)->signIn.authenticate)
            req->user = (*module)->signIn.authenticate(req);
    for (const sf_module **module = req->site->modules; *module && !req->user; module++)
        if ((*module)->signIn.authenticateLast)
            req->user = (*module)->signIn.authenticateLast(req);
    req->in_shared_code = was_shared;
    if (req->user && !req->user->id)
        sf_mistake(req->arena, "an authenticator returned a user with no id");
    if (sf_request_failed(req))
        req->user = NULL;
    return req->user;
}

int64_t sf_request_user_id(sf_request *req)
{
    const sf_user *user = sf_request_user(req);
    int64_t id = 0;
    if (!user || sf_span_to_int(sf_span_of(user->id), &id))
        return id;
    sf_mistake(req->arena, "the user's id is no number, so read sf_request_user(req)->id");
    return 0;
}

static const char *copy_text(sf_arena *arena, const char *text)
{
    return text ? sf_arena_copy(arena, text, strlen(text)) : NULL;
}

const sf_user *sf_user_copy(sf_arena *arena, sf_user user)
{
    size_t count = sf_names_count(user.features);
    sf_user *copy = sf_arena_alloc(arena, sizeof *copy);
    const char **features = sf_arena_alloc(arena, (count + 1) * sizeof *features);
    if (!user.id || !copy || !features)
        return NULL;
    for (size_t i = 0; i < count; i++)
        features[i] = copy_text(arena, user.features[i]);
    *copy = (sf_user){ copy_text(arena, user.id), copy_text(arena, user.email), features };
    return sf_arena_failed(arena) ? NULL : copy;
}

bool sf_user_has_feature(const sf_user *user, const char *feature)
{
    return user && sf_names_find(user->features, sf_names_count(user->features), feature);
}

bool sf_route_admits(const sf_route *route, const sf_user *user)
{
    for (const char *const *feature = route->requireFeatures; feature && *feature; feature++)
        if (!sf_user_has_feature(user, *feature))
            return false;
    return true;
}

const char *sf_request_language(sf_request *req)
{
    if (!req->language)
        req->language =
            sf_catalogues_choose(req->site->catalogues, sf_request_cookie(req, "locale"),
                                 sf_request_header(req, "Accept-Language"));
    return req->language;
}

void sf_request_use_language(sf_request *req, const char *language)
{
    req->language = sf_catalogues_choose(req->site->catalogues, language, sf_request_language(req));
}

const char *sf_translate(sf_request *req, const char *sentence)
{
    req->translated = true;
    return sf_catalogues_recall(req->site->catalogues, sf_request_language(req), sentence);
}

const char *sf_translate_plural(sf_request *req, const char *one, const char *many, int64_t count)
{
    req->translated = true;
    return sf_catalogues_plural(req->site->catalogues, sf_request_language(req), one, many, count);
}

void sf_request_log(sf_request *req, sf_log_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sf_scope_vlog(&req->scope, level, format, args);
    va_end(args);
}

bool sf_request_failed(const sf_request *req)
{
    return req->scope.mistake || sf_arena_failed(req->arena) ||
           (req->db && sf_db_status(req->db, NULL) != SF_OK);
}

sf_error sf_request_failure(const sf_request *req)
{
    sf_error cause = { .status = SF_NO_MEMORY, .message = "out of memory" };
    if (sf_arena_failed(req->arena))
        return cause;
    if (req->db)
        sf_db_status(req->db, &cause);
    else if (req->scope.mistake)
        sf_fail(&cause, SF_INVALID, "%s", req->scope.mistake);
    return cause;
}

bool sf_request_may_log_failure(const sf_request *req)
{
    return sf_log_gate_pass(&req->site->failure_lines, sf_clock_monotonic(req->site->options.clock),
                            &(int64_t){ 0 });
}

void sf_request_end_transaction(sf_request *req, bool succeeded)
{
    if (!req->db)
        return;
    if (succeeded)
        sf_db_expect_committed(req->db);
    sf_db_rollback(req->db);
}
