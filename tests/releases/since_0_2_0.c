/* What release 0.2.0 stored, as each later one does too. */
#include "keys.h"
#include "open.h"

#include <sf/testing_fetch.h>

static void sessions_keys_notes_files_and_drafts_are_there(void **state)
{
    open_release(state);
    for (const char *const *token = SF_NAMES("adaSession", "adaKey"); *token; token++) {
        assert_string_equal(send_with(bearer(*token), "/api/notes/1", NULL)->body,
                            "{\"id\":1,\"title\":\"Łódź\",\"body\":\"Kept\"}");
        sf_assert_json(send_with(bearer(*token), "/api/me", NULL), "features", "[\"admin\"]");
    }
    const char *ada = bearer("adaSession");
    assert_string_equal(send_with(ada, "/api/files/plan.txt", NULL)->body, "A plan\n");
    sf_assert_json(send_with(ada, "/api/sessions", NULL), "sessions.0.address", ADAS_ADDRESS);
    sf_assert_json(send_with(ada, "/api/notes", "title=Next"), "id", "2");
    sf_assert_contains(
        send_with(scratch_printf("Cookie: %s", held("adaCookies")), "/notes/new", NULL),
        "Half a thought");
}

/* Strangers have spent Ada's budget, so she gets in only as a known client. */
static void a_device_an_address_and_codes_let_their_owner_in(void **state)
{
    open_release(state);
    sf_assert_status(log_in(stranger(), PASSWORD), 429);
    const sf_test_response *logins[] = {
        send_with(scratch_printf("Cookie: %s", held("adaDevice")), "/api/login", RIGHT_LOGIN),
        log_in(sf_test_connect(app, ADAS_ADDRESS), PASSWORD),
    };
    const char *codes[] = { held("adaCode"), held("adaRecoveryCode") };
    for (size_t i = 0; i < COUNT(logins); i++) {
        sf_assert_json(logins[i], "twoFactor", "true");
        sf_assert_status(sf_test_post(stranger(), "/api/2fa/verify", "challenge=%s&code=%s",
                                      sf_test_json(logins[i], "challenge"), codes[i]),
                         200);
    }
    sf_assert_json(send_with(bearer("adaSession"), "/api/2fa", NULL), "recoveryCodesLeft", "9");
}

static void links_mail_and_notices_that_waited_arrive(void **state)
{
    open_release(state);
    assert_non_null(mail_with("key of your account was revoked"));

    const char *bob = bearer("bobSession");
    sf_assert_status(
        send_with(bob, "/api/email/confirm", scratch_printf("token=%s", held("bobEmailToken"))),
        200);
    sf_assert_json(send_with(bob, "/api/me", NULL), "email", "robert@example.com");

    assert_null(mail_with("key was made"));
    fake_clock_advance(&time_then, 60 * MINUTE_MS);
    assert_non_null(mail_with("key was made"));
}

static void an_app_that_mailed_no_notices_starts_to(void **state)
{
    open_changed(state, "DROP TABLE auth_notice_devices; DROP TABLE auth_held_notices;"
                        "DELETE FROM sf_migrations WHERE module = 'sf-auth-notices'");
    assert_null(stored("SELECT mark AS it FROM auth_notice_devices"));
    assert_int_equal(status_with(held("bobSession")), 200);
    assert_int_equal(sf_auth_set_password(sf_test_task(app), 2, NEW_PASSWORD, NULL), SF_OK);
    assert_non_null(mail_with("Your password was changed"));
}

static void accounts_keep_their_state_and_their_history(void **state)
{
    open_release(state);
    const char *link = token_in(mail_with("To: dan@example.com"));
    sf_assert_status(log_in_as(stranger(), "dan", NEW_PASSWORD), 401);
    sf_assert_status(confirm_reset(stranger(), link, NEW_PASSWORD), 200);
    sf_assert_status(log_in_as(stranger(), "dan", NEW_PASSWORD), 200);

    sf_assert_status(log_in_as(sf_test_connect(app, BOBS_ADDRESS), "fay", PASSWORD), 200);
    assert_null(mail_with("To: fay@example.com"));
    sf_assert_status(log_in_as(stranger(), "fay", PASSWORD), 200);
    assert_non_null(mail_with("To: fay@example.com"));

    assert_has(run_command(0, SF_NAMES("user", "list")), "gus@example.com\tdisabled");
    const char *audit = run_command(0, SF_NAMES("user", "audit", ADA));
    assert_has(audit, "2fa-on");
    assert_has(audit, "key-created");
}

static void events_of_accounts_that_were_deleted_name_nobody(void **state)
{
    open_changed(state,
                 "INSERT INTO auth_events (at, event, email, address, detail, user_id) VALUES "
                 "(1798286400000, 'key-created', 'gone@example.com', '192.0.2.9', 'Mine', 99), "
                 "(1798286400000, 'login', 'ada@example.com', '192.0.2.9', 'password', NULL), "
                 "(1798286400000, 'user-deleted', 'ada@example.com', NULL, NULL, NULL)");
    assert_string_equal(stored("SELECT count(*) AS it FROM auth_events "
                               "WHERE coalesce(email, address, detail) IS NULL"),
                        "3");
    assert_string_equal(stored("SELECT min(email) AS it FROM auth_events WHERE user_id = 1"), ADA);
}

static void blocks_hold_for_their_hour_and_refusals_are_remembered(void **state)
{
    open_release(state);
    sf_assert_contains(send_with(bearer("adaSession"), "/api/admin/limits/top", NULL),
                       BLOCKED_ADDRESS);
    sf_test_client *blocked = sf_test_connect(app, BLOCKED_ADDRESS);
    for (int minutes = 0; minutes <= 60; minutes += 30) {
        for (const char *const *path = SF_NAMES("/api/ping", "/api/reports"); *path; path++)
            sf_assert_status(sf_test_get(blocked, *path), minutes < 60 ? 429 : 200);
        fake_clock_advance(&time_then, 30 * MINUTE_MS);
    }
}

static void a_job_that_failed_is_tried_again(void **state)
{
    if (!SF_BUILT_FETCH)
        skip();
    open_release(state);
    sf_test_answer(app, WEBHOOK, &(sf_fetch_response){ .status = 204 });
    const sf_fetch_request *call = sf_test_take_call(app);
    assert_non_null(call);
    assert_has(call->body, "Łódź");
    const char *key = held("webhookSecret");
    assert_string_equal(sf_fetch_header(call->headers, "X-Signature"),
                        sf_hmac_sha256(scratch_arena(), key, strlen(key), call->body, call->size));
}

static void a_passkey_signs_in_and_its_counter_is_kept(void **state)
{
    if (!SF_BUILT_PASSKEYS)
        skip();
    open_release(state);
    const test_passkey bobs = { held("privateKey"), held("bobPasskey"), held("bobHandle") };
    sf_assert_json(use_passkey(bobs, 5), "code", "passkey_copied");
    const char *token = sf_test_json(use_passkey(bobs, 6), "token");
    sf_assert_json(send_with(scratch_printf("Authorization: Bearer %s", token), "/api/me", NULL),
                   "email", "bob@example.com");
}

static void an_identity_leads_to_its_account(void **state)
{
    if (!SF_BUILT_OIDC)
        skip();
    open_release(state);
    sf_test_client *eve = sign_in_at_provider(held("privateKey"), "other@example.com");
    sf_assert_json(sf_test_get(eve, "/api/me"), "email", "eve@example.com");
}

static void an_imported_hash_still_takes_its_password(void **state)
{
    if (!SF_BUILT_IMPORT)
        skip();
    open_release(state);
    const char *query = "SELECT user_id AS it FROM auth_credentials WHERE secret LIKE 'imported:%'";
    assert_non_null(stored(query));
    sf_assert_status(log_in_as(stranger(), "carol", "hunter3"), 401);
    sf_assert_status(log_in_as(stranger(), "carol", "hunter2"), 200);
    assert_null(stored(query));
}

const release_check checks_since_0_2_0[] = {
    { CHECK(sessions_keys_notes_files_and_drafts_are_there) },
    { CHECK(a_device_an_address_and_codes_let_their_owner_in) },
    { CHECK(links_mail_and_notices_that_waited_arrive) },
    { CHECK(an_app_that_mailed_no_notices_starts_to), .only = true },
    { CHECK(accounts_keep_their_state_and_their_history) },
    { CHECK(events_of_accounts_that_were_deleted_name_nobody), .only = true },
    { CHECK(blocks_hold_for_their_hour_and_refusals_are_remembered) },
    { CHECK(a_job_that_failed_is_tried_again) },
    { CHECK(a_passkey_signs_in_and_its_counter_is_kept) },
    { CHECK(an_identity_leads_to_its_account) },
    { CHECK(an_imported_hash_still_takes_its_password) },
    { 0 },
};
