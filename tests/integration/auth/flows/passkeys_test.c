/* Passkeys through their JSON routes, with an authenticator made of OpenSSL. */
/* test: on-postgresql:no-sanitizer needs-passkeys */
#include "auth/passkeys/webauthn.h"
#include "auth/state.h"
#include "sample.h"
#include "support/account.h"
#include "support/postgresql.h"
#include "support/site.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/sha.h>
#include <sf/auth_passkeys.h>

#define ORIGIN "https://example.com"
#define BASE "SF_BASE_URL=" ORIGIN "/app"
#define BOB "bob@example.com"

enum { PRESENT = 0x01, VERIFIED = 0x04, SYNCED = 0x10, HAS_KEY = 0x40 };

/* A test spoils a copy of one of these to make the browser or the authenticator misbehave. */
typedef struct passkey {
    EVP_PKEY *key;
    const char *id;     /* as bytes */
    const char *handle; /* in Base64 */
    const char *origin;
    const char *host;
    const char *more_client_data;
    const char *transports; /* JSON, or NULL */
    unsigned char flags;
    uint32_t count;
    const char *path; /* of its own routes, once it is added */
} passkey;

static sf_arena *arena;

static void release_key(void *key)
{
    EVP_PKEY_free(key);
}

static passkey holding(EVP_PKEY *key)
{
    return (passkey){ .key = scratch_defer(release_key, key),
                      .id = sf_random_token(arena),
                      .origin = ORIGIN,
                      .host = "example.com",
                      .more_client_data = "",
                      .flags = PRESENT | VERIFIED };
}

static passkey fresh(void)
{
    return holding(EVP_PKEY_Q_keygen(NULL, NULL, "EC", "P-256"));
}

static const char *base64(const void *data, size_t size)
{
    return sf_passkey_encode(arena, data, size);
}

#define ADD(buffer, literal) sf_buffer_add(buffer, literal, sizeof(literal) - 1)

static void add_sized(sf_buffer *out, const void *data, size_t size)
{
    sf_buffer_add(out, (unsigned char[]){ (unsigned char)(size >> 8), (unsigned char)size }, 2);
    sf_buffer_add(out, data, size);
}

/* Appends a COSE label and, as a string of bytes, a number of the key. */
static void add_number(sf_buffer *out, char label, const EVP_PKEY *key, const char *name, int size)
{
    BIGNUM *number = NULL;
    unsigned char bytes[512];
    assert_true(EVP_PKEY_get_bn_param(key, name, &number));
    assert_int_equal(BN_bn2binpad(number, bytes, size), size);
    BN_free(number);
    sf_buffer_add(out, (char[]){ label, 0x59 }, 2);
    add_sized(out, bytes, (size_t)size);
}

static sf_buffer authenticator_data(const passkey *it, unsigned char more_flags)
{
    unsigned char data[37];
    SHA256((const unsigned char *)it->host, strlen(it->host), data);
    data[32] = it->flags | more_flags;
    for (int i = 0; i < 4; i++)
        data[36 - i] = (unsigned char)(it->count >> 8 * i);
    sf_buffer out = { .arena = arena };
    sf_buffer_add(&out, data, sizeof data);
    return out;
}

static const char *client_data(const passkey *it, const char *type, const sf_test_response *options)
{
    sf_assert_status(options, 200);
    return scratch_printf("{\"type\":\"webauthn.%s\",\"challenge\":\"%s\",\"origin\":\"%s\"%s}",
                          type, sf_test_json(options, "publicKey.challenge"), it->origin,
                          it->more_client_data);
}

static const char *wrap_attestation(const passkey *it, const sf_test_response *options,
                                    sf_buffer object)
{
    const char *client = client_data(it, "create", options);
    json_t *transports =
        it->transports ? sf_json_parse(arena, it->transports, strlen(it->transports), NULL) : NULL;
    return sf_json_text(
        arena, SF_JSON("response", SF_JSON("clientDataJSON", base64(client, strlen(client)),
                                           "attestationObject", base64(object.data, object.size),
                                           "transports", transports)));
}

/* What navigator.credentials.create() gives. */
static const char *create(passkey *it, const sf_test_response *options)
{
    sf_buffer data = authenticator_data(it, HAS_KEY);
    sf_buffer_add(&data, (char[16]){ 0 }, 16);
    add_sized(&data, it->id, strlen(it->id));
    if (EVP_PKEY_is_a(it->key, "RSA")) {
        ADD(&data, "\xa4\x01\x03\x03\x39\x01\x00");
        add_number(&data, 0x20, it->key, OSSL_PKEY_PARAM_RSA_N, EVP_PKEY_get_size(it->key));
        add_number(&data, 0x21, it->key, OSSL_PKEY_PARAM_RSA_E, 3);
    } else if (EVP_PKEY_is_a(it->key, "ED25519")) {
        unsigned char point[32];
        assert_true(EVP_PKEY_get_raw_public_key(it->key, point, &(size_t){ sizeof point }));
        ADD(&data, "\xa4\x01\x01\x03\x27\x20\x06\x21\x59");
        add_sized(&data, point, sizeof point);
    } else {
        ADD(&data, "\xa5\x01\x02\x03\x26\x20\x01");
        add_number(&data, 0x21, it->key, OSSL_PKEY_PARAM_EC_PUB_X, 32);
        add_number(&data, 0x22, it->key, OSSL_PKEY_PARAM_EC_PUB_Y, 32);
    }
    sf_buffer object = { .arena = arena };
    ADD(&object, "\243\143fmt\144none\147attStmt\240\150authData\131");
    add_sized(&object, data.data, data.size);
    it->handle = scratch_printf("%s", sf_test_json(options, "publicKey.user.id"));
    return wrap_attestation(it, options, object);
}

/* What navigator.credentials.get() gives. */
static const char *get(const passkey *it, const sf_test_response *options)
{
    const char *client = client_data(it, "get", options);
    sf_buffer data = authenticator_data(it, 0);
    const char *encoded = base64(data.data, data.size);
    unsigned char digest[SHA256_DIGEST_LENGTH], signature[512];
    SHA256((const unsigned char *)client, strlen(client), digest);
    sf_buffer_add(&data, digest, sizeof digest);

    size_t size = sizeof signature;
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    const EVP_MD *function = EVP_PKEY_is_a(it->key, "ED25519") ? NULL : EVP_sha256();
    assert_true(EVP_DigestSignInit(context, NULL, function, NULL, it->key));
    assert_true(EVP_DigestSign(context, signature, &size, (unsigned char *)data.data, data.size));
    EVP_MD_CTX_free(context);
    /* clang-format off */
    return sf_json_text(arena, SF_JSON("id", base64(it->id, strlen(it->id)), "response", SF_JSON(
        "clientDataJSON", base64(client, strlen(client)),
        "authenticatorData", encoded,
        "signature", base64(signature, size),
        "userHandle", it->handle)));
    /* clang-format on */
}

#define assert_refused(response, status, code)                                                     \
    do {                                                                                           \
        const sf_test_response *refusal = (response);                                              \
        sf_assert_status(refusal, status);                                                         \
        sf_assert_json(refusal, "code", code);                                                     \
    } while (0)

static const sf_test_response *add_options(sf_test_client *client)
{
    return sf_test_post(client, "/api/passkeys/options", "password=" PASSWORD);
}

static const sf_test_response *submit(sf_test_client *client, const char *path,
                                      const char *credential)
{
    return sf_test_post(client, path, "{\"name\":\" Phone \",\"credential\":%s}", credential);
}

static const sf_test_response *try_to_add(sf_test_client *client, passkey it)
{
    return submit(client, "/api/passkeys", create(&it, add_options(client)));
}

static passkey add(sf_test_client *client, passkey it)
{
    const sf_test_response *added =
        submit(client, "/api/passkeys", create(&it, add_options(client)));
    sf_assert_status(added, 201);
    it.path = scratch_printf("/api/passkeys/%s", sf_test_json(added, "id"));
    return it;
}

static const sf_test_response *take_away(sf_test_client *client, passkey it, const char *password)
{
    return sf_test_post(client, scratch_printf("%s/remove", it.path), "password=%s", password);
}

static const sf_test_response *rename_to(sf_test_client *client, passkey it, const char *name)
{
    return sf_test_send(client, &(sf_test_request){ .method = "PATCH",
                                                    .path = it.path,
                                                    .body = scratch_printf("name=%s", name) });
}

static const sf_test_response *login_options(sf_test_client *client)
{
    return sf_test_post(client, "/api/passkeys/login/options", "{}");
}

static const sf_test_response *sign_in(sf_test_client *client, passkey it)
{
    return submit(client, "/api/passkeys/login", get(&it, login_options(client)));
}

static const sf_test_response *verify_options(sf_test_client *client, const char *pending)
{
    return sf_test_post(client, "/api/passkeys/verify/options", "challenge=%s", pending);
}

static const sf_test_response *verify(sf_test_client *client, const char *pending,
                                      const char *credential)
{
    return sf_test_post(client, "/api/passkeys/verify", "{\"challenge\":\"%s\",\"credential\":%s}",
                        pending, credential);
}

static const sf_test_response *confirm(sf_test_client *client, passkey it)
{
    return submit(client, "/api/passkeys/confirm",
                  get(&it, sf_test_post(client, "/api/passkeys/confirm/options", "{}")));
}

static sf_test_client *bob(void)
{
    assert_int_equal(sf_auth_add_user(sf_test_task(app), BOB, PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_test_client *client = stranger();
    sf_assert_status(sf_test_post(client, "/api/login", "email=" BOB "&password=" PASSWORD), 200);
    return client;
}

/* Returns ADA's client. */
static sf_test_client *start(void)
{
    account_start(SF_NAMES(BASE));
    sf_password_cost cost = sf_auth_state_of(sf_test_task(app)->app)->cost;
    stored(scratch_printf("UPDATE auth_credentials SET secret = '%s' WHERE kind = 'password'",
                          sf_password_hash(arena, PASSWORD, cost)));
    return owner();
}

static bool was_mailed(const char *sentence)
{
    bool found = false;
    for (const char *mail; (mail = sf_test_take_mail(app));)
        found |= strstr(mail, sentence) != NULL;
    return found;
}

static void an_ed25519_key_signs_in_and_its_transports_come_back(void **state)
{
    sf_test_client *ada = start();
    passkey key = holding(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));
    key.transports = "[\"usb\",7,\"two words\",\"\",\"smart-card\"]";
    key = add(ada, key);
    add(ada, fresh());
    const sf_test_response *options = sf_test_post(ada, "/api/passkeys/confirm/options", "{}");
    sf_assert_json(options, "publicKey.allowCredentials.0.transports", "[\"usb\",\"smart-card\"]");
    assert_null(strstr(sf_test_json(options, "publicKey.allowCredentials.1"), "transports"));
    sf_assert_status(sign_in(stranger(), key), 200);

    key.key = holding(EVP_PKEY_Q_keygen(NULL, NULL, "ED25519")).key;
    assert_refused(sign_in(stranger(), key), 401, "wrong_passkey");
    const unsigned char neutral[32] = { 1 };
    assert_refused(
        try_to_add(ada, holding(EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, neutral, 32))),
        400, "unsupported_passkey");
}

static void an_owner_adds_uses_renames_and_removes_passkeys(void **state)
{
    sf_test_client *ada = start();
    sf_assert_status(sf_test_post(ada, "/api/passkeys/options", "password=wrong"), 422);
    sf_assert_json(add_options(ada), "publicKey.rp.id", "example.com");
    passkey phone = add(ada, fresh());
    assert_true(was_mailed("A passkey was added"));
    sf_test_advance(app, "1s");
    passkey laptop = add(ada, holding(EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)2048)));
    sf_assert_json(add_options(ada), "publicKey.excludeCredentials.0.id",
                   base64(phone.id, strlen(phone.id)));
    sf_assert_json(sf_test_get(ada, "/api/passkeys"), "passkeys.0.usedAt", "null");

    for (int i = 0; i < 2; i++) {
        sf_test_client *client = stranger();
        sf_assert_status(sign_in(client, i ? laptop : phone), 200);
        sf_assert_json(sf_test_get(client, "/api/me"), "email", ADA);
    }
    sf_assert_status(rename_to(ada, laptop, "<Laptop>"), 200);
    sf_assert_status(rename_to(ada, laptop, "+"), 422);
    sf_assert_status(rename_to(ada, laptop, scratch_repeat("x", 61)), 422);
    const sf_test_response *list = sf_test_get(ada, "/api/passkeys");
    sf_assert_json(list, "passkeys.0.name", "Phone");
    sf_assert_json(list, "passkeys.1.name", "<Laptop>");
    assert_string_not_equal(sf_test_json(list, "passkeys.0.usedAt"), "null");
    sf_assert_contains(sf_test_get(ada, "/account"), "&lt;Laptop&gt;");

    sf_assert_status(take_away(ada, phone, "wrong"), 422);
    sf_assert_status(take_away(ada, phone, PASSWORD), 200);
    assert_true(was_mailed("A passkey was removed"));
    assert_refused(sign_in(stranger(), phone), 401, "wrong_passkey");

    assert_int_equal(sf_auth_set_disabled(sf_test_task(app), 1, true, NULL), SF_OK);
    assert_refused(sign_in(stranger(), laptop), 403, "account_disabled");
    assert_int_equal(sf_auth_delete_user(sf_test_task(app), 1, NULL), SF_OK);
    assert_string_equal(
        stored("SELECT count(*) AS it FROM auth_credentials WHERE kind = 'passkey'"), "0");
}

static void a_wrong_site_or_an_unverified_user_is_refused(void **state)
{
    sf_test_client *ada = start();
    passkey good = add(ada, fresh());
    passkey bad[] = { good, good, good, good, good, good, good, good };
    bad[0].origin = "https://example.com.evil.example";
    bad[1].origin = "http://example.com";
    bad[2].origin = ORIGIN ":8443";
    bad[3].host = "evil.example";
    bad[4].more_client_data = ",\"crossOrigin\":true";
    bad[5].flags = PRESENT;
    bad[6].flags = VERIFIED;
    bad[7].flags |= SYNCED;
    for (size_t i = 0; i < COUNT(bad); i++) {
        const char *code = i < 5   ? "wrong_origin"
                           : i < 7 ? "user_not_verified"
                                   : "malformed_passkey";
        assert_refused(sign_in(stranger(), bad[i]), 400, code);
        bad[i].id = "another";
        assert_refused(try_to_add(ada, bad[i]), 400, code);
    }

    passkey forged = good;
    forged.key = fresh().key;
    assert_refused(sign_in(stranger(), forged), 401, "wrong_passkey");
    assert_refused(try_to_add(ada, holding(EVP_PKEY_Q_keygen(NULL, NULL, "RSA", (size_t)1024))),
                   400, "unsupported_passkey");
    assert_refused(try_to_add(ada, holding(EVP_PKEY_Q_keygen(NULL, NULL, "EC", "secp256k1"))), 400,
                   "unsupported_passkey");
    sf_assert_status(sign_in(stranger(), good), 200);

    /* A count, once there is one, must rise. */
    static const struct {
        uint32_t count;
        int status;
    } uses[] = { { 0, 200 }, { 7, 200 }, { 7, 401 }, { 6, 401 }, { 0, 401 }, { UINT32_MAX, 200 } };
    for (size_t i = 0; i < COUNT(uses); i++) {
        good.count = uses[i].count;
        sf_assert_status(sign_in(stranger(), good), uses[i].status);
    }
    assert_string_equal(
        stored("SELECT count(*) AS it FROM auth_events WHERE detail = 'passkey-copied'"), "3");
}

static void hostile_cbor_is_refused(void **state)
{
    sf_test_client *ada = start();
    passkey it = fresh();
    const sf_test_response *options = add_options(ada);
    const char *const objects[] = {
        "\x9a\x7f\xff\xff\xff",                 /* a list of two billion items */
        "\xbb\x01\xff\xff\xff\xff\xff\xff\xff", /* a map of more */
        "\x5b\xff\xff\xff\xff\xff\xff\xff\xff", /* as many bytes as a size can hold */
        scratch_printf("%s\x01", scratch_repeat("\x81", 2000)),
        scratch_repeat("\x9f", 9000),
        scratch_printf("%s\x01", scratch_repeat("\xc1", 9000)),
        "\241\150authData\101x",
    };
    for (size_t i = 0; i < COUNT(objects); i++) {
        sf_buffer object = { .arena = arena };
        sf_buffer_add(&object, objects[i], strlen(objects[i]));
        assert_refused(submit(ada, "/api/passkeys", wrap_attestation(&it, options, object)), 400,
                       "malformed_passkey");
    }
    assert_refused(submit(stranger(), "/api/passkeys/login", "[1]"), 400, "malformed_passkey");
    sf_assert_status(sf_test_post(stranger(), "/api/passkeys/login", "{}"), 422);
}

static void release_app(void *test)
{
    sf_test_free(test);
}

static void a_challenge_works_once_in_any_process_and_is_stored_only_then(void **state)
{
    const char *const *settings =
        with_test_database(SF_NAMES(BASE, scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    app = sf_test_new(&sample_options, settings);
    sf_test *other = sf_arena_defer(sf_test_task(app)->arena, release_app,
                                    sf_test_new(&sample_options, settings));
    cheapen_hashing(sf_test_task(app)->app);
    sf_test_client *client = bob();
    passkey it = fresh();
    const sf_test_response *options = add_options(client);
    const char *made = create(&it, options);
    sf_test_client *elsewhere = stranger();
    sf_test_post(elsewhere, "/api/login", "email=" BOB "&password=" PASSWORD);
    assert_refused(submit(elsewhere, "/api/passkeys", made), 400, "passkey_expired");
    sf_assert_status(submit(client, "/api/passkeys", made), 201);
    passkey second = fresh();
    assert_refused(submit(client, "/api/passkeys", create(&second, options)), 400,
                   "passkey_expired");

    const char *answer = get(&it, login_options(stranger()));
    sf_assert_status(submit(sf_test_connect(other, NULL), "/api/passkeys/login", answer), 200);
    assert_refused(submit(stranger(), "/api/passkeys/login", answer), 400, "passkey_expired");

    answer = get(&it, login_options(stranger()));
    assert_refused(submit(client, "/api/passkeys/confirm", answer), 400, "passkey_expired");
    sf_test_advance(app, "10m");
    assert_refused(submit(stranger(), "/api/passkeys/login", answer), 400, "passkey_expired");

    sf_test_client *asker = stranger();
    for (int i = 0; i < 120; i++)
        sf_assert_status(login_options(asker), 200);
    sf_assert_status(login_options(asker), 429);
    const char *count = "SELECT count(*) AS it FROM auth_passkey_spent_challenges";
    assert_string_equal(stored(count), "2");
    assert_string_equal(stored("SELECT count(*) AS it FROM auth_tokens"), "0");
    sf_test_advance(app, "1h");
    sf_test_run_jobs(app);
    assert_string_equal(stored(count), "0");
}

static void a_passkey_serves_its_own_account_alone(void **state)
{
    sf_test_client *ada = start(), *other = bob(), *client = stranger();
    passkey hers = add(ada, fresh()), his = add(other, fresh());
    const sf_test_response *first = log_in(client, PASSWORD);
    sf_assert_json(first, "factors", "[\"passkey\"]");
    const char *pending = sf_test_json(first, "challenge");
    const sf_test_response *options = verify_options(client, pending);

    passkey as_hers = his, nameless = his;
    as_hers.handle = hers.handle;
    nameless.handle = NULL;
    const passkey offers[] = { his, as_hers, nameless };
    for (size_t i = 0; i < COUNT(offers); i++) {
        assert_refused(verify(client, pending, get(&offers[i], options)), 401, "wrong_passkey");
        assert_refused(confirm(ada, offers[i]), 401, "wrong_passkey");
    }
    assert_refused(sign_in(client, as_hers), 401, "wrong_passkey");
    assert_refused(sign_in(client, nameless), 401, "wrong_passkey");
    assert_refused(try_to_add(other, hers), 409, "passkey_exists");
    sf_assert_status(rename_to(other, hers, "Mine"), 404);
    sf_assert_status(take_away(other, hers, PASSWORD), 404);
    sf_assert_status(sf_test_get(client, "/api/me"), 401);

    hers.handle = NULL;
    sf_assert_status(verify(client, pending, get(&hers, options)), 200);
    sf_assert_json(sf_test_get(client, "/api/me"), "email", ADA);
    assert_refused(verify_options(client, pending), 400, "invalid_challenge");
}

static void a_neighbour_cannot_keep_a_device_from_its_passkey(void **state)
{
    sf_test_client *ada = start(), *ghost = stranger();
    passkey it = add(ada, fresh());
    const char *pending = sf_test_json(log_in(ada, PASSWORD), "challenge");
    for (int i = 0; i < 120; i++) {
        login_options(ada);
        login_options(ghost);
        verify(ada, "none", "{}");
    }
    sf_assert_status(login_options(ada), 429);
    sf_assert_status(verify(ada, "none", "{}"), 429);
    sf_assert_status(verify_options(ghost, pending), 429);
    sf_assert_status(verify(ada, pending, get(&it, verify_options(ada, pending))), 200);
}

/* Turns one-time codes on for ADA, and returns one of her recovery codes. */
static const char *turn_codes_on(sf_test_client *ada)
{
    const char *secret =
        sf_test_json(sf_test_post(ada, "/api/2fa/enrol", "password=" PASSWORD), "secret");
    const char *now =
        scratch_printf("--now=@%lld", (long long)sf_app_now(sf_test_task(app)->app) / 1000);
    const test_process *code = process_run(
        SF_NAMES(require_program("oathtool"), "--totp", "--base32", now, secret), NULL, NULL);
    return sf_test_json(sf_test_post(ada, "/api/2fa/confirm", "code=%.6s", process_output(code)),
                        "recoveryCodes.0");
}

static void guessing_the_password_or_a_code_never_blocks_a_passkey(void **state)
{
    sf_test_client *ada = start(), *shared = stranger();
    passkey it = add(ada, fresh());
    const char *recovery = turn_codes_on(ada);
    const sf_test_response *page = sf_test_get(ada, "/account/2fa/off");
    sf_assert_status(page, 200);
    assert_null(strstr(page->body, "Your password alone"));
    sf_assert_contains(add_options(ada), "Enter a code");
    const char *fields = "password=" PASSWORD "&code=";
    sf_assert_status(sf_test_post(ada, "/api/passkeys/options", "%swrong", fields), 422);
    sf_assert_status(sf_test_post(ada, "/api/passkeys/options", "%s%s", fields, recovery), 200);

    const char *pending = sf_test_json(log_in(shared, PASSWORD), "challenge");
    int status = 0;
    for (int i = 0; i < 12; i++)
        status = sf_test_post(shared, "/api/2fa/verify", "challenge=%s&code=0", pending)->status;
    assert_int_equal(status, 429);
    assert_true(guess_from_everywhere(ADA, 25) < 25);
    for (int i = 0; i < 25; i++)
        status = log_in(shared, "wrong")->status;
    assert_int_equal(status, 429);

    /* The address goes on to other emails, until it may try none at all. */
    status = 0;
    for (int i = 0; i < 1000 && status != 429; i++)
        status = sf_test_post(shared, "/api/login", "email=%d@example.com&password=x", i)->status;
    assert_int_equal(status, 429);
    sf_assert_contains(sf_test_get(shared, "/login"), "data-passkey=\"login\"");

    sf_auth_hash_queue *queue = &sf_auth_state_of(sf_test_task(app)->app)->queue;
    sf_auth_hash_load before = sf_auth_hash_queue_load(queue);
    sf_assert_status(verify(shared, pending, get(&it, verify_options(shared, pending))), 200);
    assert_non_null(sf_test_json(sign_in(shared, it), "token"));
    assert_non_null(sf_test_json(sign_in(stranger(), it), "token"));
    sf_auth_hash_load after = sf_auth_hash_queue_load(queue);
    assert_int_equal(after.finished + after.refused, before.finished + before.refused);
}

static void a_session_and_the_password_do_not_change_the_second_factors(void **state)
{
    sf_test_client *ada = start();
    passkey it = add(ada, fresh());
    sf_assert_status(add_options(ada), 200); /* making the passkey counts as using it */

    sf_test_advance(app, "10m");
    assert_refused(add_options(ada), 403, "confirmation_needed");
    assert_refused(take_away(ada, it, PASSWORD), 403, "confirmation_needed");
    for (const char *const *path = SF_NAMES("/api/2fa/enrol", "/api/account/delete"); *path; path++)
        assert_refused(sf_test_post(ada, *path, "password=" PASSWORD), 403, "confirmation_needed");
    const char *const pages[] = { "/account/passkeys/new", "/account/2fa", "/account/delete",
                                  scratch_printf("/account%s/remove", it.path + strlen("/api")) };
    for (size_t i = 0; i < COUNT(pages); i++)
        sf_assert_contains(sf_test_get(ada, pages[i]), "/app/account/confirm?next=");

    sf_assert_status(confirm(ada, it), 200);
    for (size_t i = 0; i < COUNT(pages); i++)
        assert_null(strstr(body_of_200(sf_test_get(ada, pages[i])), "/account/confirm"));
    const char *recovery = turn_codes_on(ada);

    /* While codes are on, one of them is the factor. A refusal does not use it up. */
    sf_assert_contains(sf_test_get(ada, pages[3]), "name=\"code\"");
    sf_assert_contains(take_away(ada, it, PASSWORD), "Enter a code");
    sf_assert_status(take_away(ada, it, PASSWORD "&code=wrong"), 422);
    const char *both = scratch_printf(PASSWORD "&code=%s", recovery);
    sf_assert_status(take_away(ada, (passkey){ .path = "/api/passkeys/none" }, both), 404);
    sf_assert_status(take_away(ada, it, both), 200);
    sf_assert_json(sf_test_get(ada, "/api/2fa"), "recoveryCodesLeft", "9");
}

static void without_a_password_a_passkey_confirms_and_the_last_one_stays(void **state)
{
    sf_test_client *ada = start();
    passkey first = add(ada, fresh());
    stored("DELETE FROM auth_credentials WHERE kind = 'password'");
    sf_test_advance(app, "11m");
    assert_refused(sf_test_post(ada, "/api/passkeys/options", "{}"), 403, "confirmation_needed");
    assert_refused(take_away(ada, first, ""), 403, "confirmation_needed");
    sf_assert_status(confirm(ada, first), 200);
    assert_refused(take_away(ada, first, ""), 409, "last_way_in");
    passkey second = add(ada, fresh());
    sf_assert_status(take_away(ada, first, ""), 200);
    assert_refused(take_away(ada, second, ""), 409, "last_way_in");

    for (int held = 1; held < 20; held++) {
        sf_test_advance(app, "10s");
        add(ada, fresh());
    }
    assert_refused(add_options(ada), 409, "too_many_passkeys");
}

static void a_passkey_meets_the_requirement_of_a_second_factor(void **state)
{
    const char *const *settings = with_test_database(SF_NAMES(
        BASE, "SF_SECOND_FACTOR=required", scratch_printf("SF_DATA_DIR=%s", scratch_folder())));
    account_start(settings);
    sf_test_client *ada = owner();
    assert_refused(sf_test_get(ada, "/api/me"), 403, "second_factor_required");
    sf_assert_contains(sf_test_get(ada, "/account/2fa?next=/notes"),
                       "/app/account/passkeys/new?next=%2Fnotes");
    sf_assert_contains(sf_test_get(ada, "/account/passkeys/new?next=/notes"),
                       "href=\"/app/account/2fa?next=%2Fnotes\"");
    const char *copy = session_of(ada);
    passkey it = add(ada, fresh());
    assert_int_equal(status_with(copy), 401);
    sf_assert_status(sf_test_get(ada, "/api/me"), 200);
    assert_refused(take_away(ada, it, PASSWORD), 409, "last_second_factor");

    passkey second = fresh();
    assert_redirect(
        submit(ada, "/account/passkeys/new?next=/notes", create(&second, add_options(ada))),
        "/app/notes");

    assert_int_equal(sf_auth_add_passwordless_user(sf_test_task(app), BOB, NULL, NULL, NULL),
                     SF_OK);
    const char *list = process_output(app_command(SF_NAMES("user", "list"), settings, NULL));
    assert_has(list, ADA "\tactive\t2fa\t");
    assert_has(list, BOB "\tactive\t-\t");
}

static void the_site_is_known_by_its_base_url(void **state)
{
    static const char *const cases[][3] = {
        { "https://a.example:8443/app", "a.example", "https://a.example:8443" },
        { "http://localhost:8080", "localhost", "http://localhost:8080" },
        { "http://app.localhost", "app.localhost", "http://app.localhost" },
        { "http://127.0.0.1:8080/a", "localhost", "http://localhost:8080" },
        { "https://[::1]:8443", "localhost", "https://localhost:8443" },
        { "http://example.com", "", "" },
        { "https://192.0.2.7", "", "" },
        { "https://[2001:db8::1]/a", "", "" },
    };
    for (size_t i = 0; i < COUNT(cases); i++) {
        sf_passkey_party party = sf_passkey_party_at(arena, cases[i][0]);
        assert_string_equal(party.id ? party.id : "", cases[i][1]);
        assert_string_equal(party.origin ? party.origin : "", cases[i][2]);
    }

    app = sf_test_new(&sample_options, SF_NAMES("SF_BASE_URL=https://192.0.2.7"));
    sf_test_run_jobs(app);
    assert_has(sf_test_log(app), "passkeys cannot work at https://192.0.2.7");
    sf_assert_contains(sf_test_get(stranger(), "/login"), "need an https address");
    assert_refused(login_options(stranger()), 409, "passkeys_unavailable");
}

static void confirming_leaves_no_copy_of_the_session_alive(void **state)
{
    account_start(SF_NAMES(BASE));
    sf_test_client *ada = owner();
    passkey it = add(ada, fresh());
    const char *copy = session_of(ada);
    const sf_test_response *confirmed = confirm(ada, it);
    sf_assert_json(confirmed, "token", session_of(ada));
    assert_int_equal(status_with(copy), 401);
    assert_int_equal(status_with(session_of(ada)), 200);
}

static void a_synced_passkey_works_on_every_device_with_a_count_of_zero(void **state)
{
    enum { MAY_SYNC = 0x08 };
    sf_test_client *ada = start();
    passkey made = fresh();
    made.flags |= MAY_SYNC;
    passkey it = add(ada, made);

    /* It is backed up later, and that may be undone. */
    for (int i = 0; i < 4; i++) {
        it.flags ^= SYNCED;
        sf_test_client *device = stranger();
        sf_assert_status(sign_in(device, it), 200);
        sf_assert_status(confirm(device, it), 200);
        const char *pending = sf_test_json(log_in(device, PASSWORD), "challenge");
        sf_assert_status(verify(device, pending, get(&it, verify_options(device, pending))), 200);
    }
    made = fresh();
    made.flags |= MAY_SYNC | SYNCED;
    passkey synced = add(ada, made);
    const char *answer = get(&synced, login_options(stranger()));
    sf_assert_status(submit(stranger(), "/api/passkeys/login", answer), 200);
    assert_refused(submit(stranger(), "/api/passkeys/login", answer), 400, "passkey_expired");
}

static void removing_a_passkey_ends_the_sessions_that_used_or_added_it(void **state)
{
    sf_test_client *ada = start(), *before = owner();
    passkey kept = add(ada, fresh());
    assert_int_equal(status_with(session_of(before)), 401);
    sf_test_client *adder = stranger(), *confirmer = stranger(), *other = stranger();
    sf_test_client *direct = stranger(), *second = stranger();
    sf_assert_status(sign_in(adder, kept), 200);
    sf_assert_status(sign_in(confirmer, kept), 200);
    sf_assert_status(sign_in(other, kept), 200);
    passkey lost = add(adder, fresh());
    sf_assert_status(confirm(confirmer, lost), 200);
    sf_assert_status(confirm(confirmer, kept), 200);
    sf_assert_status(sign_in(direct, lost), 200);
    const char *pending = sf_test_json(log_in(second, PASSWORD), "challenge");
    sf_assert_status(verify(second, pending, get(&lost, verify_options(second, pending))), 200);
    sf_assert_status(confirm(second, kept), 200);
    sf_assert_contains(sf_test_get(ada, "/account"), "UTC · Passkey · Phone<");

    sf_assert_status(take_away(ada, lost, PASSWORD), 200);
    sf_test_client *const clients[] = { ada, other, adder, confirmer, direct, second };
    for (size_t i = 0; i < COUNT(clients); i++)
        assert_int_equal(status_with(session_of(clients[i])), i < 2 ? 200 : 401);
}

static const char *key_of(sf_test_client *client)
{
    return sf_test_json(sf_test_post(client, "/api/keys", "name=k&password=" PASSWORD), "key");
}

static void removing_a_passkey_ends_the_keys_that_were_made_under_it(void **state)
{
    sf_test_client *ada = start(), *phone = stranger(), *second = stranger(), *other = stranger();
    const char *before = key_of(ada);
    passkey kept = add(ada, fresh());
    const char *under_several_before = (add(ada, fresh()), key_of(ada));
    sf_test_advance(app, "1m");
    passkey lost = add(ada, fresh());
    sf_assert_status(sign_in(other, kept), 200);
    sf_assert_status(sign_in(phone, lost), 200);
    const char *pending = sf_test_json(log_in(second, PASSWORD), "challenge");
    sf_assert_status(verify(second, pending, get(&lost, verify_options(second, pending))), 200);
    const char *const keys[] = { before,        under_several_before, key_of(other),
                                 key_of(phone), key_of(second),       key_of(ada) };
    sf_assert_status(sf_test_post(phone, "/api/logout", "{}"), 200);

    sf_assert_status(take_away(other, lost, PASSWORD), 200);
    for (size_t i = 0; i < COUNT(keys); i++)
        assert_int_equal(status_with(keys[i]), i < 3 ? 200 : 401);
}

static void recovery_codes_stand_in_for_a_lost_only_passkey(void **state)
{
    sf_test_client *ada = start(), *client = stranger();
    passkey lost = fresh();
    const sf_test_response *added = submit(ada, "/api/passkeys", create(&lost, add_options(ada)));
    lost.path = scratch_printf("/api/passkeys/%s", sf_test_json(added, "id"));
    const char *code = sf_test_json(added, "recoveryCodes.0");
    assert_redirect(sf_test_post(client, "/login", "email=" ADA "&password=" PASSWORD),
                    "/app/login/verify");
    const sf_test_response *page = sf_test_get(client, "/login/verify");
    sf_assert_contains(page, "Use recovery code");
    assert_null(strstr(page->body, "Six-digit code"));
    const char *pending = sf_test_json(log_in(client, PASSWORD), "challenge");
    sf_assert_status(sf_test_post(client, "/api/2fa/verify", "challenge=%s&code=%s", pending, code),
                     200);

    sf_test_advance(app, "10m");
    assert_refused(take_away(client, lost, PASSWORD), 403, "confirmation_needed");
    page = sf_test_get(client, "/account/confirm");
    sf_assert_contains(page, "Use recovery code");
    assert_null(strstr(page->body, "Sign out and sign in again"));
    assert_refused(sf_test_post(client, "/api/2fa/confirm-session", "code=%s", code), 401,
                   "wrong_code");
    assert_redirect(sf_test_post(client, "/account/confirm?next=/notes", "code=%s",
                                 sf_test_json(added, "recoveryCodes.1")),
                    "/app/notes");
    const sf_test_response *renewed =
        sf_test_post(client, "/api/2fa/recovery-codes", "password=" PASSWORD);
    assert_non_null(sf_test_json(renewed, "recoveryCodes.9"));
    sf_assert_status(take_away(client, lost, PASSWORD), 200);
    sf_assert_json(sf_test_get(client, "/api/2fa"), "recoveryCodesLeft", "0");
    assert_non_null(sf_test_json(log_in(stranger(), PASSWORD), "token"));
}

static void a_recovery_takes_the_owners_passkey_and_drops_the_thiefs(void **state)
{
    for (int as_second_factor = 0; as_second_factor < 2; as_second_factor++) {
        sf_test_client *stolen = start(), *ada = stranger();
        passkey own = add(stolen, fresh()), theirs = add(stolen, fresh());
        sf_assert_status(take_away(stolen, own, PASSWORD), 200);
        sf_assert_status(sf_test_post(stolen, "/api/account/delete", "password=" PASSWORD), 200);
        stored("UPDATE auth_changes SET event = 'theft' WHERE id = "
               "(SELECT max(id) FROM auth_changes WHERE event = 'passkey-added')");

        begin_recovery(ada, "theft");
        assert_refused(sign_in(ada, theirs), 401, "wrong_passkey");
        if (as_second_factor) {
            sf_test_post(ada, "/account/recover/prove", "formerPassword=" PASSWORD);
            assert_redirect(sf_test_get(ada, "/account/recover/finish"),
                            "/app/account/recover/prove");
            sf_assert_status(verify(ada, "any", get(&own, verify_options(ada, "any"))), 200);
        } else {
            sf_assert_status(sign_in(ada, own), 200);
        }
        sf_assert_status(sf_test_get(ada, "/api/me"), 401);
        sf_assert_status(sf_test_post(ada, "/account/recover/finish", "password=" NEW_PASSWORD),
                         303);
        assert_refused(sign_in(stolen, theirs), 401, "wrong_passkey");
        assert_int_equal(status_with(sf_test_json(sign_in(ada, own), "token")), 200);
        account_stop(NULL);
    }
}

static void a_recovery_takes_a_recovery_code_of_that_time_for_a_passkey(void **state)
{
    sf_test_client *stolen = start(), *ada = stranger();
    passkey lost = fresh();
    const char *code = sf_test_json(
        submit(stolen, "/api/passkeys", create(&lost, add_options(stolen))), "recoveryCodes.0");
    const char *theirs = sf_test_json(
        sf_test_post(stolen, "/api/2fa/recovery-codes", "password=" PASSWORD), "recoveryCodes.0");

    begin_recovery(ada, "recovery-codes-renewed");
    sf_assert_status(sf_test_post(ada, "/api/2fa/verify", "challenge=any&code=%s", code), 400);
    sf_test_post(ada, "/account/recover/prove", "formerPassword=" PASSWORD);
    sf_assert_contains(sf_test_get(ada, "/login/verify"), "Use recovery code");
    sf_assert_status(sf_test_post(ada, "/login/verify", "challenge=any&code=%s", theirs), 401);
    assert_redirect(sf_test_post(ada, "/login/verify", "challenge=any&code=%s", code),
                    "/app/account/recover/finish");
    sf_assert_status(sf_test_post(ada, "/account/recover/finish", "password=" NEW_PASSWORD), 303);
    sf_assert_status(sf_test_get(stolen, "/api/me"), 401);
    sf_assert_status(sign_in(ada, lost), 200);
    sf_assert_json(sf_test_get(ada, "/api/2fa"), "recoveryCodesLeft", "9");
}

int main(void)
{
    arena = scratch_arena();
    const struct CMUnitTest tests[] = {
        TEST(an_ed25519_key_signs_in_and_its_transports_come_back),
        TEST(a_recovery_takes_the_owners_passkey_and_drops_the_thiefs),
        TEST(an_owner_adds_uses_renames_and_removes_passkeys),
        TEST(a_wrong_site_or_an_unverified_user_is_refused),
        TEST(hostile_cbor_is_refused),
        TEST(a_synced_passkey_works_on_every_device_with_a_count_of_zero),
        TEST(removing_a_passkey_ends_the_sessions_that_used_or_added_it),
        TEST(removing_a_passkey_ends_the_keys_that_were_made_under_it),
        TEST(a_recovery_takes_a_recovery_code_of_that_time_for_a_passkey),
        TEST(recovery_codes_stand_in_for_a_lost_only_passkey),
        TEST(a_neighbour_cannot_keep_a_device_from_its_passkey),
        TEST(a_challenge_works_once_in_any_process_and_is_stored_only_then),
        TEST(a_passkey_serves_its_own_account_alone),
        TEST(guessing_the_password_or_a_code_never_blocks_a_passkey),
        TEST(a_session_and_the_password_do_not_change_the_second_factors),
        TEST(without_a_password_a_passkey_confirms_and_the_last_one_stays),
        TEST(a_passkey_meets_the_requirement_of_a_second_factor),
        TEST(the_site_is_known_by_its_base_url),
        TEST(confirming_leaves_no_copy_of_the_session_alive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
