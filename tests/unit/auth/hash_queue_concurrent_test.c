/* test: tsan */
#define OPENSSL_SUPPRESS_DEPRECATED

#include "auth/state.h"
#include "support/account.h"
#include "support/site.h"

#include <openssl/sha.h>

#define STRANGER ((sf_auth_priority){ 0 })
#define KNOWN(account, count) ((sf_auth_priority){ .known_to = (account), .uses = (count) })
#define PROVEN(count) ((sf_auth_priority){ .bits = (count), .now = now() })

static sf_auth_hash_queue *queue;
static _Atomic int turns;

typedef struct waiter {
    pthread_t thread;
    sf_auth_priority priority;
    _Atomic int turn; /* or -1 if it was refused */
} waiter;

static int64_t now(void)
{
    return sf_app_now(sf_test_task(app)->app);
}

static void *take_a_turn(void *data)
{
    waiter *self = data;
    sf_auth_turn turn = sf_auth_hash_queue_enter(queue, self->priority);
    self->turn = turn.lane ? ++turns : -1;
    if (turn.lane)
        sf_auth_hash_queue_leave(queue, turn);
    return NULL;
}

static void join_the_queue(waiter *self, sf_auth_priority priority)
{
    int64_t before = sf_auth_hash_queue_load(queue).waiting;
    self->priority = priority;
    assert_int_equal(pthread_create(&self->thread, NULL, take_a_turn, self), 0);
    for (int waited = 0; sf_auth_hash_queue_load(queue).waiting == before;)
        assert_true(keep_waiting(&waited));
}

static void start_busy(const char *threads)
{
    account_start(SF_NAMES("SF_PASSWORD_HASHERS=2", threads, "RATE_LIMIT_LOGIN_ACCOUNT_POINTS=1",
                           "SF_SIGNUP=open"));
    queue = &sf_auth_state_of(sf_test_task(app)->app)->queue;
    turns = 0;
}

static void known_clients_go_first_and_32_strangers_may_wait(void **state)
{
    start_busy("SF_THREADS=256");
    waiter waiters[33] = { 0 };
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, STRANGER);
    assert_non_null(sf_auth_hash_queue_enter(queue, KNOWN(1, 0)).lane);
    for (int i = 0; i < 32; i++)
        join_the_queue(&waiters[i], STRANGER);
    assert_null(sf_auth_hash_queue_enter(queue, STRANGER).lane);
    join_the_queue(&waiters[32], KNOWN(2, 0));

    sf_auth_hash_queue_leave(queue, held);
    for (int i = 0; i < 33; i++)
        pthread_join(waiters[i].thread, NULL);
    for (int i = 0; i < 33; i++)
        assert_int_equal(waiters[i].turn, i < 32 ? i + 2 : 1);
}

static void one_account_cannot_fill_the_known_lane(void **state)
{
    start_busy("SF_THREADS=256");
    waiter waiters[37] = { 0 };
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, STRANGER);
    assert_non_null(sf_auth_hash_queue_enter(queue, KNOWN(9, 0)).lane);
    for (int i = 0; i < 36; i++)
        join_the_queue(&waiters[i], KNOWN(1, 0));
    assert_null(sf_auth_hash_queue_enter(queue, KNOWN(1, 0)).lane);
    join_the_queue(&waiters[36], KNOWN(2, 0));

    sf_auth_hash_queue_leave(queue, held);
    for (int i = 0; i < 37; i++)
        pthread_join(waiters[i].thread, NULL);
    assert_int_equal(waiters[36].turn, 5);
}

static void a_full_queue_is_a_503_for_strangers_alone_and_costs_no_point(void **state)
{
    start_busy("SF_THREADS=2");
    sf_test_client *known = owner();
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, STRANGER);
    sf_test_client *newcomer = stranger();
    for (int i = 0; i < 25; i++) {
        const sf_test_response *response = log_in(newcomer, PASSWORD);
        sf_assert_status(response, 503);
        sf_assert_header(response, "Retry-After", "1");
        sf_assert_json(response, "work.bits", "16");
    }
    sf_assert_status(log_in(known, PASSWORD), 200);
    sf_auth_hash_queue_leave(queue, held);
    sf_assert_status(log_in(newcomer, PASSWORD), 200);
}

static void a_full_queue_hides_no_spent_budget(void **state)
{
    start_busy("SF_THREADS=2");
    sf_assert_status(log_in(stranger(), "wrong"), 401);
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, STRANGER);
    sf_assert_status(log_in(stranger(), "wrong"), 429);
    sf_auth_hash_queue_leave(queue, held);
}

static void *log_in_late(void *client)
{
    return (void *)log_in(client, PASSWORD);
}

/* Has a right login wait for its hash until `meanwhile` is done. It must then get no session. */
static void overtake_a_login(void (*meanwhile)(void))
{
    pthread_t thread;
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, STRANGER);
    assert_int_equal(pthread_create(&thread, NULL, log_in_late, stranger()), 0);
    for (int waited = 0; !sf_auth_hash_queue_load(queue).waiting;)
        assert_true(keep_waiting(&waited));

    meanwhile();
    sf_auth_hash_queue_leave(queue, held);
    void *response;
    pthread_join(thread, &response);
    sf_assert_status((const sf_test_response *)response, 401);
    assert_null(stored("SELECT 1 AS it FROM auth_sessions"));
}

static void reset_the_password(void)
{
    sf_assert_status(confirm_reset(stranger(), reset_token(), NEW_PASSWORD), 200);
}

static void turn_on_a_second_factor(void)
{
    stored(
        "INSERT INTO auth_credentials (user_id, kind, secret, added_at) VALUES (1, 'totp', 'sealed', 0)");
}

static void a_login_that_is_checking_the_old_password_loses_to_a_reset(void **state)
{
    start_busy("SF_THREADS=256");
    overtake_a_login(reset_the_password);
}

static void a_login_under_way_does_not_skip_a_new_second_factor(void **state)
{
    start_busy("SF_THREADS=256");
    overtake_a_login(turn_on_a_second_factor);
}

static void await_all(waiter *waiters, size_t count)
{
    while (count-- > 0)
        pthread_join(waiters[count].thread, NULL);
}

static void proofs_go_between_known_clients_and_strangers_and_the_greedy_go_last(void **state)
{
    start_busy("SF_THREADS=256");
    const sf_auth_priority arrivals[] = { KNOWN(1, 31), STRANGER,     PROVEN(16),
                                          PROVEN(17),   KNOWN(2, 30), KNOWN(3, 2) };
    waiter waiters[COUNT(arrivals)] = { 0 };
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, STRANGER);
    assert_non_null(sf_auth_hash_queue_enter(queue, KNOWN(9, 0)).lane);
    for (size_t i = 0; i < COUNT(arrivals); i++)
        join_the_queue(&waiters[i], arrivals[i]);
    sf_auth_hash_queue_leave(queue, held);
    await_all(waiters, COUNT(waiters));
    for (size_t i = 0; i < COUNT(arrivals); i++)
        assert_int_equal(waiters[i].turn, COUNT(arrivals) - i);
}

static void *log_in_bob(void *client)
{
    return (void *)sf_test_post(client, "/api/login", "email=bob@example.com&password=" PASSWORD);
}

/* The lane is full of 32 accounts with 10 uses each. A stranger would get a 503. */
static void who_gets_into_a_full_known_lane(sf_test_client *bob, int status)
{
    waiter crowd[32] = { 0 };
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, STRANGER);
    sf_auth_turn reserved = sf_auth_hash_queue_enter(queue, KNOWN(99, 0));
    for (int i = 0; i < 32; i++)
        join_the_queue(&crowd[i], KNOWN(100 + i, 10));

    pthread_t thread;
    int64_t refused = sf_auth_hash_queue_load(queue).refused;
    assert_int_equal(pthread_create(&thread, NULL, log_in_bob, bob), 0);
    for (int waited = 0; sf_auth_hash_queue_load(queue).refused == refused;)
        assert_true(keep_waiting(&waited));
    sf_auth_hash_queue_leave(queue, reserved);
    await_all(crowd, COUNT(crowd));
    void *response;
    pthread_join(thread, &response);
    sf_auth_hash_queue_leave(queue, held);
    sf_assert_status((const sf_test_response *)response, status);
    assert_int_equal(crowd[31].turn < 0, status == 200);
}

static void many_accounts_cannot_crowd_out_a_known_client_of_another_network(void **state)
{
    start_busy("SF_THREADS=2");
    const sf_task *task = sf_test_task(app);
    cheapen_hashing(task->app);
    assert_int_equal(sf_auth_add_user(task, "bob@example.com", PASSWORD, NULL, NULL, NULL), SF_OK);
    sf_test_client *far = sf_test_connect(app, "2001:db8:b::1");
    sf_test_client *near = sf_test_connect(app, "2001:db8:a:ffff::1");
    sf_assert_status((const sf_test_response *)log_in_bob(far), 200);
    sf_assert_status((const sf_test_response *)log_in_bob(near), 200);

    /* Each account has one right login as a known client, from a /64 of its own. */
    for (int i = 0; i < 12; i++) {
        const char *email = scratch_printf("user%d@example.com", i);
        sf_test_client *client = sf_test_connect(app, scratch_printf("2001:db8:a:%x::1", i));
        assert_int_equal(sf_auth_add_user(task, email, PASSWORD, NULL, NULL, NULL), SF_OK);
        for (int again = 0; again < 2; again++)
            sf_assert_status(
                sf_test_post(client, "/api/login", "email=%s&password=" PASSWORD, email), 200);
    }
    who_gets_into_a_full_known_lane(near, 503);
    who_gets_into_a_full_known_lane(far, 200);
}

/* A proof for the challenge in a 503, or with `good` false a nonce that is none. */
static const char *solve(const sf_test_response *refusal, bool good)
{
    sf_assert_status(refusal, 503);
    sf_assert_json(refusal, "work.bits", "16");
    const char *challenge = sf_test_json(refusal, "work.challenge");
    char proof[200];
    unsigned char digest[SHA256_DIGEST_LENGTH];
    for (int nonce = 0;; nonce++) {
        int size = snprintf(proof, sizeof proof, "%s:%d", challenge, nonce);
        SHA256_CTX context;
        SHA256_Init(&context);
        SHA256_Update(&context, proof, (size_t)size);
        SHA256_Final(digest, &context);
        if (digest[0] == 0 && digest[1] == !good) /* a bad one has 15 zero bits */
            return scratch_printf("%s", proof);
    }
}

typedef struct post {
    sf_test_client *client;
    sf_test_request request;
    const sf_test_response *_Atomic response;
} post;

static void *send_post(void *data)
{
    post *self = data;
    self->response = sf_test_send(self->client, &self->request);
    return NULL;
}

/* Posts while the strangers' lane is full, and frees a slot only if the post has got to wait. */
static const sf_test_response *in_a_flood(sf_test_client *client, const char *path,
                                          const char *body, const char *proof)
{
    const char *const *header = SF_NAMES(scratch_printf("X-Proof-Of-Work: %s", proof ? proof : ""));
    post sent = { client, { "POST", path, proof ? header : NULL, .body = body }, NULL };
    pthread_t thread;
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, STRANGER);
    assert_int_equal(pthread_create(&thread, NULL, send_post, &sent), 0);
    for (int waited = 0; !sent.response && !sf_auth_hash_queue_load(queue).waiting;)
        assert_true(keep_waiting(&waited));
    sf_auth_hash_queue_leave(queue, held);
    pthread_join(thread, NULL);
    return sent.response;
}

static const sf_test_response *guess(sf_test_client *client, const char *proof)
{
    static int count;
    return in_a_flood(client, "/api/login",
                      scratch_printf("email=%d@example.com&password=x", ++count), proof);
}

static void assert_challenged_afresh(sf_test_client *client, const char *proof)
{
    const sf_test_response *refusal = guess(client, proof);
    sf_assert_status(refusal, 503);
    assert_null(strstr(proof, sf_test_json(refusal, "work.challenge")));
}

static void a_proof_is_good_once_and_for_its_own_client_while_it_is_fresh(void **state)
{
    start_busy("SF_THREADS=2");
    sf_test_client *client = stranger();
    const sf_test_response *refusal = guess(client, NULL);
    const char *proof = solve(refusal, true), *stale = solve(guess(client, NULL), true);
    for (const char *const *bad =
             SF_NAMES(solve(refusal, false), ":", "x", "16.:1", "-1.9999999999.a.b:1",
                      "99999999999999999999.1:1", scratch_printf("%s%0200d", proof, 0));
         *bad; bad++)
        assert_challenged_afresh(client, *bad);
    assert_challenged_afresh(stranger(), proof);

    sf_test_advance(app, "119s");
    sf_assert_status(in_a_flood(client, "/api/login", RIGHT_LOGIN, proof), 200);
    assert_challenged_afresh(client, proof);
    sf_test_advance(app, "1s");
    assert_challenged_afresh(client, stale);
}

static void a_proof_lifts_no_limit(void **state)
{
    start_busy("SF_THREADS=2");
    sf_test_client *client = stranger();
    const char *proof = solve(guess(client, NULL), true);
    guess_from_everywhere(ADA, 1);
    sf_assert_status(in_a_flood(client, "/api/login", RIGHT_LOGIN, proof), 429);
}

static void signing_up_takes_a_proof_and_its_page_holds_no_password(void **state)
{
    start_busy("SF_THREADS=2");
    sf_test_client *client = stranger();
    sf_assert_status(sf_test_post(client, "/api/signup", "email=bob@example.com"), 200);
    const char *body =
        scratch_printf("token=%s&password=" PASSWORD, token_in(sf_test_take_mail(app)));
    for (int i = 0; i < 6; i++) {
        const sf_test_response *page = in_a_flood(client, "/signup/confirm", body, NULL);
        sf_assert_status(page, 503);
        sf_assert_contains(page, "data-bits=\"16\"");
        assert_null(strstr(page->body, PASSWORD));
    }
    const char *proof = solve(in_a_flood(client, "/api/signup/confirm", body, NULL), true);
    assert_redirect(in_a_flood(client, "/signup/confirm", body, proof), "/account");
}

/* Known clients and strangers find no room, so only a proof gets a turn. */
static void crowd_the_queue(void)
{
    queue->known.most = queue->strangers.most = 0;
}

static const sf_test_response *post_with_proof(sf_test_client *client, const char *path,
                                               const char *body, const char *proof)
{
    const char *const *header = SF_NAMES(scratch_printf("X-Proof-Of-Work: %s", proof));
    return sf_test_send(client, &(sf_test_request){ "POST", path, header, .body = body });
}

static void a_reset_takes_a_proof_and_a_503_costs_it_no_point(void **state)
{
    start_busy("SF_THREADS=2");
    sf_test_client *client = stranger();
    const char *body = scratch_printf("token=%s&password=" NEW_PASSWORD, reset_token());
    crowd_the_queue();
    for (int i = 0; i < 6; i++) {
        const sf_test_response *page = sf_test_post(client, "/reset/confirm", "%s", body);
        sf_assert_status(page, 503);
        sf_assert_contains(page, "data-bits=\"16\"");
        assert_null(strstr(page->body, NEW_PASSWORD));
    }
    const char *proof = solve(sf_test_post(client, "/api/reset/confirm", "%s", body), true);
    assert_redirect(post_with_proof(client, "/reset/confirm", body, proof), "/login");
}

static void a_full_queue_has_the_sign_in_page_offer_the_other_ways(void **state)
{
    start_busy("SF_THREADS=2");
    const char *calm = sf_test_get(stranger(), "/login")->body;
    assert_true(strstr(calm, "have to wait") > strstr(calm, "<template"));
    crowd_the_queue();
    const sf_test_response *page = sf_test_post(stranger(), "/login", RIGHT_LOGIN);
    sf_assert_status(page, 503);
    sf_assert_contains(page, "have to wait");
    assert_true(strstr(page->body, "have to wait") < strstr(page->body, "<template"));
    sf_assert_contains(page, "Email me a sign-in link");
}

static void one_proof_serves_both_hashes_of_a_change_of_password(void **state)
{
    start_busy("SF_THREADS=2");
    sf_test_client *client = owner();
    const char *body = "currentPassword=" PASSWORD "&newPassword=" NEW_PASSWORD;
    crowd_the_queue();
    const char *proof = solve(sf_test_post(client, "/api/password", "%s", body), true);
    sf_assert_status(post_with_proof(client, "/api/password", body, proof), 200);
}

static void the_difficulty_follows_the_load_and_spoils_a_hoard(void **state)
{
    start_busy("SF_THREADS=2");
    sf_test_client *client = stranger();
    const char *cheap = solve(guess(client, NULL), true);
    const char *hoarded = solve(guess(client, NULL), true);
    for (int bits = 17; bits <= 23; bits++) {
        sf_auth_turn held = sf_auth_hash_queue_enter(queue, PROVEN(16));
        waiter next = { 0 };
        join_the_queue(&next, PROVEN(16));
        assert_null(sf_auth_hash_queue_enter(queue, PROVEN(16)).lane);
        sf_auth_hash_queue_leave(queue, held);
        await_all(&next, 1);
        sf_assert_json(guess(client, NULL), "work.bits",
                       scratch_printf("%d", bits < 22 ? bits : 22));
        if (bits == 17)
            sf_assert_status(guess(client, cheap), 401);
        else
            assert_challenged_afresh(client, hoarded);
        sf_test_advance(app, "1s");
    }
    sf_test_advance(app, "19s");
    sf_assert_json(guess(client, NULL), "work.bits", "20");
    sf_test_advance(app, "1h");
    sf_assert_json(guess(client, NULL), "work.bits", "16");
    sf_test_advance(app, "50s");
    sf_assert_json(guess(client, NULL), "work.bits", "14");
}

static void two_hosts_take_a_proof_once_between_them(void **state)
{
    const char *const *shared =
        SF_NAMES("SF_THREADS=2", "SF_SECRET=0123456789abcdef0123456789abcdef0123456789abcdef",
                 "RATE_LIMIT_STRATEGY=sqlite",
                 scratch_printf("RATE_LIMIT_DATABASE=%s/limits.db", scratch_folder()));
    const char *proof = NULL;
    for (int host = 0; host < 3; host++) {
        account_stop(NULL);
        account_start(shared);
        queue = &sf_auth_state_of(sf_test_task(app)->app)->queue;
        sf_test_client *client = sf_test_connect(app, NULL);
        if (host == 0)
            proof = solve(guess(client, NULL), true);
        else
            sf_assert_status(guess(client, proof), host == 1 ? 401 : 503);
    }
}

static sf_status always_fail(void *data, const char *key, sf_step *step, sf_error *error)
{
    return sf_fail(error, SF_FAILED, "it always fails");
}

static void without_its_store_a_process_takes_a_proof_once(void **state)
{
    static const sf_store broken = { .name = "broken", .update = always_fail };
    const sf_module module = { .stores = (const sf_store *[]){ &broken, NULL },
                               .needs = (const sf_module *[]){ &sf_auth_module, NULL } };
    app = sf_test_new(site_options(module), SF_NAMES("RATE_LIMIT_STRATEGY=broken", "SF_THREADS=2"));
    queue = &sf_auth_state_of(sf_test_task(app)->app)->queue;
    sf_test_client *client = stranger();
    const char *proof = solve(guess(client, NULL), true);
    sf_assert_status(guess(client, proof), 401);
    assert_challenged_afresh(client, proof);
}

static void *wait_with_a_proof(void *turn)
{
    *(sf_auth_turn *)turn = sf_auth_hash_queue_enter(queue, (sf_auth_priority){ .bits = 16 });
    return NULL;
}

static void a_stream_of_proofs_does_not_keep_a_stranger_waiting_for_ever(void **state)
{
    start_busy("SF_THREADS=256");
    waiter overtaken = { 0 };
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, STRANGER), next;
    join_the_queue(&overtaken, STRANGER);
    for (int i = 0; i < 33; i++) {
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, wait_with_a_proof, &next), 0);
        for (int waited = 0; sf_auth_hash_queue_load(queue).waiting < 2;)
            assert_true(keep_waiting(&waited));
        sf_auth_hash_queue_leave(queue, held);
        pthread_join(thread, NULL);
        held = next;
    }
    sf_auth_hash_queue_leave(queue, held);
    await_all(&overtaken, 1);
    assert_int_equal(overtaken.turn, -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(known_clients_go_first_and_32_strangers_may_wait),
        TEST(a_full_queue_is_a_503_for_strangers_alone_and_costs_no_point),
        TEST(a_full_queue_hides_no_spent_budget),
        TEST(a_login_that_is_checking_the_old_password_loses_to_a_reset),
        TEST(one_account_cannot_fill_the_known_lane),
        TEST(a_login_under_way_does_not_skip_a_new_second_factor),
        TEST(proofs_go_between_known_clients_and_strangers_and_the_greedy_go_last),
        TEST(many_accounts_cannot_crowd_out_a_known_client_of_another_network),
        TEST(a_proof_is_good_once_and_for_its_own_client_while_it_is_fresh),
        TEST(a_proof_lifts_no_limit),
        TEST(two_hosts_take_a_proof_once_between_them),
        TEST(without_its_store_a_process_takes_a_proof_once),
        TEST(signing_up_takes_a_proof_and_its_page_holds_no_password),
        TEST(a_reset_takes_a_proof_and_a_503_costs_it_no_point),
        TEST(a_full_queue_has_the_sign_in_page_offer_the_other_ways),
        TEST(one_proof_serves_both_hashes_of_a_change_of_password),
        TEST(the_difficulty_follows_the_load_and_spoils_a_hoard),
        TEST(a_stream_of_proofs_does_not_keep_a_stranger_waiting_for_ever),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
