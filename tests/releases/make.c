#include "make.h"

#include "keys.h"
#include "totp/totp.h"

#include <sf/bans.h>

#define TASK sf_test_task(app)
#define OK(call) assert_int_equal(call, SF_OK)
#define BCRYPT_OF_HUNTER2 "$2b$04$xyb0IfwNdEgak0w0gAaGnePGazmtVBAoqVbr2wscJ61LXyMaK21Oy"

static json_t *all_held;

static void hold(const char *name, const char *value)
{
    assert_non_null(value);
    json_object_set_new(all_held, name, json_string(value));
}

static const char *seal(const char *text)
{
    return sf_app_seal(TASK->app, scratch_arena(), SEAL_PURPOSE, text);
}

/* Returns the account's id. */
static int64_t add_user(const char *name, const char *const *features)
{
    int64_t id = 0;
    OK(sf_auth_add_user(TASK, scratch_printf("%s@example.com", name), PASSWORD, features, &id,
                        NULL));
    return id;
}

static sf_test_client *signed_in(const char *name, const char *address)
{
    sf_test_client *client = sf_test_connect(app, address);
    sf_assert_status(log_in_as(client, name, PASSWORD), 200);
    return client;
}

static const sf_test_response *send_as(sf_test_client *client, const char *method, const char *path,
                                       const char *type, const char *body)
{
    const sf_test_request request = { .method = method, .path = path, .type = type, .body = body };
    const sf_test_response *response = sf_test_send(client, &request);
    if (response->status >= 300)
        sf_assert_status(response, 200);
    return response;
}

static void rotate_the_secret(const char *folder, const char *url)
{
    use_data(folder, url, url ? SF_NAMES("SF_SECRET=the secret from before") : NULL);
    start_at(MADE_MS - 2 * MINUTE_MS);
    hold("sealedBefore", seal("From before"));
    account_stop(NULL);
    if (url)
        use_data(folder, url, SF_NAMES("SF_SECRET_PREVIOUS=the secret from before"));
    else
        run_command(0, SF_NAMES("secret", "renew"));
    run_command(0, SF_NAMES("secret", "rotate"));
    fake_clock_advance(&time_then, MINUTE_MS);
    assert_has(run_command(0, SF_NAMES("secret", "rotate")), "finished");
    if (!url)
        assert_int_equal(unlink(scratch_printf("%s/secret.previous", folder)), 0);
    use_data(folder, url, NULL);
}

/* Loads the form of a new note in a new tab, and returns what that would post. */
static const char *fill_in_note(sf_test_client *client, const char *fields)
{
    const sf_test_response *page = sf_test_get(client, "/notes/new");
    return scratch_printf("sf_form=%s&%s", value_after(page->body, "\"sf_form\" value=\""), fields);
}

/* Ada posts one tab's note, and two more after her session has ended, which become drafts. */
static void write_notes(sf_test_client *ada)
{
    const char *posted = fill_in_note(ada, "title=Łódź&body=Kept");
    const char *first = fill_in_note(ada, "title=Half a thought");
    const char *second = fill_in_note(ada, "title=The other half");
    assert_redirect(sf_test_post(ada, "/notes/new", "%s", posted), "/notes");
    hold("adaPostedForm", posted);

    send_as(ada, "POST", "/api/logout", NULL, "{}");
    sf_assert_status(sf_test_post(ada, "/notes/new", "%s", first), 303);
    const sf_test_response *sent_on = sf_test_post(ada, "/notes/new", "%s", second);
    hold("adaSecondDraft", value_after(sf_test_header(sent_on, "Location"), "sf_draft%3D"));
    sf_assert_status(log_in(ada, PASSWORD), 200);
}

static const char *code_at(const char *secret, int64_t time)
{
    char code[SF_AUTH_TOTP_DIGITS + 1];
    assert_true(sf_auth_totp_code(secret, time / SF_AUTH_TOTP_STEP_MS, code));
    return scratch_printf("%s", code);
}

static void turn_codes_on(sf_test_client *ada)
{
    const char *secret =
        sf_test_json(sf_test_post(ada, "/api/2fa/enrol", "password=" PASSWORD), "secret");
    const sf_test_response *on =
        sf_test_post(ada, "/api/2fa/confirm", "code=%s", code_at(secret, MADE_MS));
    hold("adaRecoveryCode", sf_test_json(on, "recoveryCodes.0"));
    hold("adaCode", code_at(secret, MADE_MS + MINUTE_MS));
}

/* Makes so many that the last one's notice is held back, and returns that key's path. */
static const char *make_keys(sf_test_client *ada)
{
    const sf_test_response *made = NULL;
    for (int i = 1; i <= 4; i++) {
        made = sf_test_post(ada, "/api/keys", "{\"name\":\"Key %d\",\"features\":[\"admin\"]}", i);
        if (i == 1)
            hold("adaKey", sf_test_json(made, "key"));
    }
    return scratch_printf("/api/keys/%s", sf_test_json(made, "id"));
}

static const char *cookie(sf_test_client *client, const char *name)
{
    const char *whole = scratch_printf("__Host-%s", name), *value = sf_test_cookie(client, whole);
    assert_non_null(value);
    return scratch_printf("%s=%s", whole, value);
}

static void set_webhook(sf_test_client *ada)
{
    hold("webhookSecret",
         sf_test_json(send_as(ada, "PUT", "/api/webhook", NULL, "url=" WEBHOOK), "secret"));
}

/* The webhook's receiver is down, so the note's job waits for another try. */
static sf_test_client *make_ada(void)
{
    add_user("ada", SF_NAMES("admin"));
    sf_test_client *ada = signed_in("ada", ADAS_ADDRESS);
    set_webhook(ada);
    write_notes(ada);
    send_as(ada, "PUT", "/api/files/plan.txt", "text/plain", "A plan\n");
    turn_codes_on(ada);
    hold("adaSession", session_of(ada));
    hold("adaDevice", cookie(ada, "sf_device"));
    hold("adaCookies", scratch_printf("%s; %s; %s", cookie(ada, "sf_session"),
                                      cookie(ada, "sf_browser"), cookie(ada, "sf_draft")));
    return ada;
}

/* Bob has a pending email and a passkey. */
static void make_bob(const char *key)
{
    add_user("bob", NULL);
    sf_test_client *bob = signed_in("bob", BOBS_ADDRESS);
    send_as(bob, "POST", "/api/email", NULL, "email=robert@example.com&password=" PASSWORD);
    hold("bobEmailToken", token_in(mail_with("/email/confirm")));
    test_passkey passkey = add_passkey(bob, key, 5);
    hold("bobPasskey", passkey.id);
    hold("bobHandle", passkey.handle);
    hold("bobSession", session_of(bob));
}

/* Carol is imported, Dan has no password, Eve an identity, Fay a known device, and Gus is disabled.
 */
static void make_plain_accounts(const char *key)
{
    const char *csv = "email,password_hash\ncarol@example.com," BCRYPT_OF_HUNTER2 "\n";
    run_command(0, SF_NAMES("user", "import", scratch_write(scratch_folder(), "users.csv", csv)));
    OK(sf_auth_add_passwordless_user(TASK, "dan@example.com", NULL, NULL, NULL));
    sign_in_at_provider(key, "eve@example.com");
    add_user("fay", NULL);
    signed_in("fay", BOBS_ADDRESS);
    OK(sf_auth_set_disabled(TASK, add_user("gus", NULL), true, NULL));
}

static void add_delivery(int64_t user, const char *text, const char *after)
{
    const sf_queue_options options = { .owner = scratch_printf("%lld", (long long)user),
                                       .after = after };
    OK(sf_queue_add_with(TASK->app, TASK->db, &delivery_job, SF_JSON("text", seal(text)), options));
}

/* Hal has changed his password, Ivy has deleted her account, and Joe has asked for a link. */
static void make_accounts_with_links(void)
{
    int64_t id = add_user("hal", NULL);
    add_delivery(id, "Hal's first", NULL);
    add_delivery(id, "Hal's second", "10d");
    sf_test_client *hal = signed_in("hal", "198.51.100.3");
    send_as(hal, "POST", "/api/password", NULL,
            "currentPassword=" PASSWORD "&newPassword=" NEW_PASSWORD);
    hold("halSession", session_of(hal));
    hold("halRecovery", token_in(mail_with("/account/recover")));

    add_delivery(add_user("ivy", NULL), "Ivy's", "10d");
    send_as(signed_in("ivy", "198.51.100.4"), "POST", "/api/account/delete", NULL,
            "password=" PASSWORD);
    hold("ivyRecovery", token_in(mail_with("/account/recover")));

    add_user("joe", NULL);
    send_as(stranger(), "POST", "/api/login/link", NULL, "email=joe@example.com");
    hold("joeLink", token_in(mail_with("/login/link/confirm")));
}

void make_counts(void)
{
    for (const char *const *key = SF_NAMES("1", ADAS_ADDRESS); *key; key++) {
        OK(sf_limiter_charge(limiter_of(&fixed_limit), *key, 3).status);
        OK(sf_limiter_charge(limiter_of(&smooth_limit), *key, 4).status);
    }
}

static void make_limits(void)
{
    make_counts();
    assert_in_range(guess_from_everywhere(ADA, 21), 1, 20);
    OK(sf_ban_add(TASK, SF_ALL_LIMITS, "203.0.113.128/25", "30d", NULL));
    OK(sf_limit_override_set(TASK, "ping", "203.0.113.8", 2, "1h", NULL));
    for (const char *const *prefix = SF_NAMES("ping", "reports"); *prefix; prefix++) {
        OK(sf_ban_add(TASK, *prefix, BLOCKED_ADDRESS, "1h", NULL));
        sf_test_client *blocked = sf_test_connect(app, BLOCKED_ADDRESS);
        sf_assert_status(sf_test_get(blocked, scratch_printf("/api/%s", *prefix)), 429);
    }
}

static void make_quota(void)
{
    const sf_task *task = TASK;
    OK(sf_quota_settle(task, sf_quota_reserve(task, &words_quota, "team", 50), 60, NULL));
    OK(sf_quota_override_set(task, &words_quota, "big team", 500, NULL));
    run_command(128 + SIGKILL, SF_NAMES("reserve-and-die", "team", "30"));
}

json_t *make_data(const char *folder, const char *url)
{
    all_held = sf_json_keep(scratch_arena(), json_object());
    delivery_fails = true;
    rotate_the_secret(folder, url);
    start_at(MADE_MS);

    const char *key = new_key();
    hold("privateKey", key);
    sf_test_client *ada = make_ada();
    const char *last_key = make_keys(ada);
    make_bob(key);
    make_plain_accounts(key);
    make_accounts_with_links();
    make_limits();
    make_quota();
    while (sf_test_take_mail(app))
        continue;
    assert_string_equal(announced, "[50]");

    /* No job runs after this, so a notice and a request for a link stay in the queue. */
    send_as(ada, "DELETE", last_key, NULL, NULL);
    set_webhook(ada); /* which has ended with the key */
    send_as(stranger(), "POST", "/api/reset", NULL, "email=dan@example.com");
    account_stop(NULL);
    return all_held;
}
