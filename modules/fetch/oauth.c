#include <sf/oauth.h>

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define COOKIE "sf_oauth"
#define STATE_DIGITS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"

enum { LIFETIME_SECONDS = 600, LONGEST_NOTE = 2500, LONGEST_REASON = 350 };

/* For all of a browser's attempts together, since nginx refuses a Cookie header of 8 KiB. */
enum { MOST_COOKIE_BYTES = 4096 };

/*
 * Each attempt has a cookie of its own, ENDS_AT.SEALED, so that tabs do not disturb each
 * other. The seal holds the last three of these, with spaces between.
 */
typedef struct attempt {
    int64_t ends_at;
    const char *state;
    const char *verifier;
    const char *note;
} attempt;

static const char *encoded(sf_arena *arena, const char *text)
{
    const char *result = sf_text_url_encode(arena, text);
    return result ? result : "";
}

static const char *base64(sf_arena *arena, const void *data, size_t size, int variant)
{
    size_t capacity = sodium_base64_encoded_len(size, variant);
    char *text = sf_arena_alloc(arena, capacity);
    return text ? sodium_bin2base64(text, capacity, data, size, variant) : "";
}

/* A cookie opens only at its own provider's path, so no provider gets another's code. */
static const char *purpose_of(sf_arena *arena, const sf_oauth_client *client, int64_t ends_at)
{
    return sf_arena_printf(arena, "sf-oauth %s %" PRId64, client->returnPath, ends_at);
}

static const char *return_url(sf_request *req, const sf_oauth_client *client)
{
    sf_arena *arena = sf_request_arena(req);
    return encoded(arena, sf_arena_printf(arena, "%s%s", sf_app_base_url(sf_request_app(req)),
                                          client->returnPath));
}

/* A state's first character names its cookie, so there are few names to look for. */
static const char *cookie_name(sf_arena *arena, const char *state)
{
    return sf_arena_printf(arena, COOKIE "_%c", *state);
}

static const char *cookie_of(sf_request *req, const char *state)
{
    return sf_request_cookie(req, cookie_name(sf_request_arena(req), state));
}

/* Draws a state whose cookie is free. A browser that sends every name has one replaced. */
static const char *new_state(sf_request *req)
{
    const char *state = sf_random_token(sf_request_arena(req));
    for (int tries = 0; state && tries < 16 && cookie_of(req, state); tries++)
        state = sf_random_token(sf_request_arena(req));
    return state;
}

/* Deletes the oldest attempts until a cookie of `size` bytes fits beside the rest. */
static void make_room(sf_request *req, size_t size)
{
    const char *cookies[sizeof STATE_DIGITS - 1];
    const size_t count = sizeof cookies / sizeof *cookies;
    for (size_t i = 0; i < count; i++) {
        cookies[i] = cookie_of(req, &STATE_DIGITS[i]);
        size += cookies[i] ? strlen(cookies[i]) : 0;
    }
    while (size > MOST_COOKIE_BYTES) {
        size_t oldest = count;
        for (size_t i = 0; i < count; i++)
            if (cookies[i] && (oldest == count ||
                               strtoll(cookies[i], NULL, 10) < strtoll(cookies[oldest], NULL, 10)))
                oldest = i;
        if (oldest == count)
            return;
        size -= strlen(cookies[oldest]);
        cookies[oldest] = NULL;
        sf_reply_cookie(
            req, &(sf_cookie){ .name = cookie_name(sf_request_arena(req), &STATE_DIGITS[oldest]) });
    }
}

const char *sf_oauth_start(sf_request *req, const sf_oauth_client *client, const char *note)
{
    sf_task task = sf_request_task(req);
    sf_arena *arena = task.arena;
    const char *state = new_state(req);
    const char *verifier = sf_random_token(arena);
    if (!state || !verifier)
        return "/";
    if (note && strlen(note) > LONGEST_NOTE)
        sf_mistake(arena, "sf_oauth_start takes a note of at most %d bytes", LONGEST_NOTE);

    int64_t ends_at = sf_app_now(task.app) + LIFETIME_SECONDS * INT64_C(1000);
    const char *kept = sf_arena_printf(arena, "%s %s %s", state, verifier, note ? note : "");
    const char *sealed = sf_app_seal(task.app, arena, purpose_of(arena, client, ends_at), kept);
    const char *value = sealed ? sf_arena_printf(arena, "%" PRId64 ".%s", ends_at, sealed) : "";
    make_room(req, strlen(value));
    sf_reply_cookie(req, &(sf_cookie){ .name = cookie_name(arena, state),
                                       .value = value,
                                       .maxAge = LIFETIME_SECONDS });
    sf_reply_header(req, "Cache-Control", "no-store");

    unsigned char digest[crypto_hash_sha256_BYTES];
    crypto_hash_sha256(digest, (const unsigned char *)verifier, strlen(verifier));
    return sf_arena_printf(
        arena,
        "%s%cresponse_type=code&client_id=%s&redirect_uri=%s&state=%s"
        "&code_challenge_method=S256&code_challenge=%s",
        client->authorizeUrl, strchr(client->authorizeUrl, '?') ? '&' : '?',
        encoded(arena, client->id), return_url(req, client), state,
        base64(arena, digest, sizeof digest, sodium_base64_VARIANT_URLSAFE_NO_PADDING));
}

/* Its `state` is NULL if the request has no cookie of this client's in the place of that state. */
static attempt attempt_of(sf_request *req, const sf_oauth_client *client, const char *state)
{
    sf_arena *arena = sf_request_arena(req);
    const sf_app *app = sf_request_app(req);
    const char *cookie = state ? cookie_of(req, state) : NULL;
    attempt it = { 0 };
    if (!cookie)
        return it;
    char *sealed;
    it.ends_at = strtoll(cookie, &sealed, 10);
    const char *kept =
        *sealed == '.'
            ? sf_app_unseal_recent(app, arena, purpose_of(arena, client, it.ends_at), sealed + 1)
            : NULL;
    char *rest = kept ? sf_arena_copy(arena, kept, strlen(kept)) : NULL;
    it.state = strsep(&rest, " ");
    it.verifier = strsep(&rest, " ");
    it.note = rest && *rest ? rest : NULL;
    return it;
}

/* The provider's words as one line of ASCII, without the `secrets` that it may have quoted. */
static const char *reason_of(sf_arena *arena, const char *code, const char *description,
                             const char *const *secrets)
{
    const char *whole = sf_arena_printf(arena, "%s%s%s", code ? code : "no reason",
                                        description ? ": " : "", description ? description : "");
    char *text = sf_arena_copy(arena, whole, strlen(whole));
    if (!text)
        return "";
    for (; secrets && *secrets; secrets++) {
        size_t size = strlen(*secrets);
        for (char *at = text; size && (at = strstr(at, *secrets)); at += size)
            memset(at, '*', size);
    }
    text[strnlen(text, LONGEST_REASON)] = '\0';
    for (char *c = text; *c; c++)
        if (*c < ' ' || *c > '~' || *c == '"')
            *c = ' ';
    return text;
}

/* Whether an error on the way back is the visitor's doing. Any other is ours or the provider's. */
static bool is_visitors_choice(const char *code)
{
    for (const char *const *each = SF_NAMES("access_denied", "login_required", "consent_required",
                                            "interaction_required", "account_selection_required");
         code && *each; each++)
        if (strcmp(code, *each) == 0)
            return true;
    return !code || strncmp(code, "user_cancel", strlen("user_cancel")) == 0;
}

static sf_status exchange(sf_request *req, const sf_oauth_client *client, const char *code,
                          const char *verifier, json_t **tokens, sf_error *error)
{
    sf_task task = sf_request_task(req);
    sf_arena *arena = task.arena;
    const char *id = encoded(arena, client->id);
    const char *plain_secret = sf_setting_secret(sf_app_settings(task.app), client->secretSetting);
    const char *secret = encoded(arena, plain_secret);
    if (!*secret)
        return sf_fail(error, SF_INVALID, "%s is not set", client->secretSetting);

    sf_buffer body = { .arena = arena };
    sf_buffer_printf(&body,
                     "grant_type=authorization_code&code=%s&redirect_uri=%s&code_verifier=%s",
                     encoded(arena, code), return_url(req, client), verifier);
    const char *headers[] = { "Accept: application/json", NULL, NULL };
    const char *pair = sf_arena_printf(arena, "%s:%s", id, secret);
    const char *basic = base64(arena, pair, strlen(pair), sodium_base64_VARIANT_ORIGINAL);
    if (client->secretInBody)
        sf_buffer_printf(&body, "&client_id=%s&client_secret=%s", id, secret);
    else
        headers[1] = sf_arena_printf(arena, "Authorization: Basic %s", basic);

    const sf_fetch_request call = { .url = client->tokenUrl,
                                    .headers = headers,
                                    .body = sf_buffer_text(&body) };
    sf_fetch_response answer = { 0 };
    sf_status status = sf_fetch(task.app, task.db, &call, &answer, error);
    if (status != SF_OK && status != SF_FAILED)
        return status;
    /* Some providers refuse with a 200. */
    json_t *json = sf_json_parse(arena, answer.body, answer.size, NULL);
    if (status == SF_OK && json_is_string(json_object_get(json, "access_token"))) {
        *tokens = json;
        return SF_OK;
    }
    return sf_fail(
        error, SF_FAILED, "the provider gave no token, with status %d and \"%s\"", answer.status,
        reason_of(arena, json_string_value(json_object_get(json, "error")),
                  json_string_value(json_object_get(json, "error_description")),
                  SF_NAMES(basic, plain_secret, secret, verifier, code, encoded(arena, code))));
}

sf_status sf_oauth_finish(sf_request *req, const sf_oauth_client *client, sf_oauth_grant *grant,
                          sf_error *error)
{
    *grant = (sf_oauth_grant){ 0 };
    sf_arena *arena = sf_request_arena(req);
    const char *state = sf_request_field(req, "state");
    attempt it = attempt_of(req, client, state);
    if (!it.state || !sf_secret_equal(it.state, state) ||
        it.ends_at <= sf_app_now(sf_request_app(req)))
        return sf_fail(error, SF_NOT_FOUND, "this browser has no such sign-in under way");

    /* The cookie outlives a wrong state, or any link could end somebody's sign-in. */
    sf_reply_cookie(req, &(sf_cookie){ .name = cookie_name(arena, it.state) });
    grant->note = it.note;
    const char *code = sf_request_field(req, "code");
    if (code && *code)
        return exchange(req, client, code, it.verifier, &grant->tokens, error);
    const char *refusal = sf_request_field(req, "error");
    return sf_fail(error, is_visitors_choice(refusal) ? SF_CONFLICT : SF_FAILED,
                   "the provider gave no code, with \"%s\"",
                   reason_of(arena, refusal, sf_request_field(req, "error_description"), NULL));
}

json_t *sf_oauth_get(sf_request *req, const sf_oauth_grant *grant, const char *url, sf_error *error)
{
    sf_task task = sf_request_task(req);
    const char *token = json_string_value(json_object_get(grant->tokens, "access_token"));
    const sf_fetch_request call = {
        .url = url,
        .headers =
            SF_NAMES("Accept: application/json",
                     sf_arena_printf(task.arena, "Authorization: Bearer %s", token ? token : "")),
    };
    sf_fetch_response answer;
    if (sf_fetch(task.app, task.db, &call, &answer, error) != SF_OK)
        return NULL;
    json_t *json = sf_json_parse(task.arena, answer.body, answer.size, NULL);
    if (!json)
        sf_fail(error, SF_FAILED, "the provider's answer is not JSON");
    return json;
}
