#include <sf/oauth.h>

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define COOKIE "sf_oauth"

enum { LIFETIME_SECONDS = 600, LONGEST_NOTE = 2500 };

/* What the cookie holds, with one space after each part but the last. */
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
static const char *purpose_of(sf_arena *arena, const sf_oauth_client *client)
{
    return sf_arena_printf(arena, "sf-oauth %s", client->returnPath);
}

static const char *return_url(sf_request *req, const sf_oauth_client *client)
{
    sf_arena *arena = sf_request_arena(req);
    return encoded(arena, sf_arena_printf(arena, "%s%s", sf_app_base_url(sf_request_app(req)),
                                          client->returnPath));
}

const char *sf_oauth_start(sf_request *req, const sf_oauth_client *client, const char *note)
{
    sf_task task = sf_request_task(req);
    sf_arena *arena = task.arena;
    const char *state = sf_random_token(arena);
    const char *verifier = sf_random_token(arena);
    if (!state || !verifier)
        return "/";
    if (note && strlen(note) > LONGEST_NOTE)
        sf_mistake(arena, "sf_oauth_start takes a note of at most %d bytes", LONGEST_NOTE);

    int64_t ends_at = sf_app_now(task.app) + LIFETIME_SECONDS * INT64_C(1000);
    const char *kept =
        sf_arena_printf(arena, "%" PRId64 " %s %s %s", ends_at, state, verifier, note ? note : "");
    const char *sealed = sf_app_seal(task.app, arena, purpose_of(arena, client), kept);
    /* A seal outlives a rotation of the secret, so a leaked old one could forge that alone. */
    const char *signature = sf_app_sign(task.app, arena, COOKIE, sealed);
    const char *value = signature ? sf_arena_printf(arena, "%s.%s", signature, sealed) : "";
    sf_reply_cookie(req,
                    &(sf_cookie){ .name = COOKIE, .value = value, .maxAge = LIFETIME_SECONDS });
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

/* It is zeroed if the request has no cookie of this client's. */
static attempt attempt_of(sf_request *req, const sf_oauth_client *client)
{
    sf_arena *arena = sf_request_arena(req);
    const sf_app *app = sf_request_app(req);
    const char *cookie = sf_request_cookie(req, COOKIE);
    const char *dot = cookie ? strchr(cookie, '.') : NULL;
    const char *kept = dot && sf_app_verify(app, arena, COOKIE, dot + 1,
                                            sf_arena_copy(arena, cookie, (size_t)(dot - cookie)))
                           ? sf_app_unseal(app, arena, purpose_of(arena, client), dot + 1)
                           : NULL;
    char *rest = kept ? sf_arena_copy(arena, kept, strlen(kept)) : NULL;
    attempt it = { 0 };
    if (!rest)
        return it;
    it.ends_at = strtoll(strsep(&rest, " "), NULL, 10);
    it.state = strsep(&rest, " ");
    it.verifier = strsep(&rest, " ");
    it.note = rest && *rest ? rest : NULL;
    return it;
}

/* An error code is a word, and other text from outside stays out of the log. */
static const char *as_word(const char *text)
{
    size_t size = text ? strspn(text, "abcdefghijklmnopqrstuvwxyz_") : 0;
    return size && size <= 40 && !text[size] ? text : "no reason";
}

static sf_status exchange(sf_request *req, const sf_oauth_client *client, const char *code,
                          const char *verifier, json_t **tokens, sf_error *error)
{
    sf_task task = sf_request_task(req);
    sf_arena *arena = task.arena;
    const char *id = encoded(arena, client->id);
    const char *secret =
        encoded(arena, sf_setting_secret(sf_app_settings(task.app), client->secretSetting));
    if (!*secret)
        return sf_fail(error, SF_INVALID, "%s is not set", client->secretSetting);

    sf_buffer body = { .arena = arena };
    sf_buffer_printf(&body,
                     "grant_type=authorization_code&code=%s&redirect_uri=%s&code_verifier=%s",
                     encoded(arena, code), return_url(req, client), verifier);
    const char *headers[] = { "Accept: application/json", NULL, NULL };
    if (client->secretInBody) {
        sf_buffer_printf(&body, "&client_id=%s&client_secret=%s", id, secret);
    } else {
        const char *pair = sf_arena_printf(arena, "%s:%s", id, secret);
        headers[1] =
            sf_arena_printf(arena, "Authorization: Basic %s",
                            base64(arena, pair, strlen(pair), sodium_base64_VARIANT_ORIGINAL));
    }

    const sf_fetch_request call = { .url = client->tokenUrl,
                                    .headers = headers,
                                    .body = sf_buffer_text(&body) };
    sf_fetch_response answer = { 0 };
    sf_status status = sf_fetch(task.app, task.db, &call, &answer, error);
    if (status != SF_OK && status != SF_FAILED)
        return status;
    /* Some providers refuse with a 200. */
    json_t *json = sf_json_parse(arena, answer.body, answer.size, NULL);
    if (status != SF_OK || !json_is_string(json_object_get(json, "access_token")))
        return sf_fail(error, SF_FAILED, "the provider gave no token, with status %d and %s",
                       answer.status, as_word(json_string_value(json_object_get(json, "error"))));
    *tokens = json;
    return SF_OK;
}

sf_status sf_oauth_finish(sf_request *req, const sf_oauth_client *client, sf_oauth_grant *grant,
                          sf_error *error)
{
    *grant = (sf_oauth_grant){ 0 };
    attempt it = attempt_of(req, client);
    if (!sf_secret_equal(it.state, sf_request_field(req, "state")) ||
        it.ends_at <= sf_app_now(sf_request_app(req)))
        return sf_fail(error, SF_NOT_FOUND, "this browser has no such sign-in under way");

    /* The cookie outlives a wrong state, or any link could end somebody's sign-in. */
    sf_reply_cookie(req, &(sf_cookie){ .name = COOKIE });
    grant->note = it.note;
    const char *code = sf_request_field(req, "code");
    if (!code || !*code)
        return sf_fail(error, SF_CONFLICT, "the provider gave no code, with %s",
                       as_word(sf_request_field(req, "error")));
    return exchange(req, client, code, it.verifier, &grant->tokens, error);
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
