#include "auth/state.h"
#include "support/account.h"

static sf_auth_hash_queue *queue;
static _Atomic int turns;

typedef struct waiter {
    pthread_t thread;
    int64_t known_to;
    int turn;
} waiter;

static void *take_a_turn(void *data)
{
    waiter *self = data;
    sf_auth_turn turn = sf_auth_hash_queue_enter(queue, self->known_to);
    if (turn.lane) {
        self->turn = ++turns;
        sf_auth_hash_queue_leave(queue, turn);
    }
    return NULL;
}

static void join_the_queue(waiter *self, int64_t known_to)
{
    int64_t before = sf_auth_hash_queue_load(queue).waiting;
    self->known_to = known_to;
    assert_int_equal(pthread_create(&self->thread, NULL, take_a_turn, self), 0);
    for (int waited = 0; sf_auth_hash_queue_load(queue).waiting == before;)
        assert_true(keep_waiting(&waited));
}

static void start_busy(const char *threads)
{
    account_start(SF_NAMES("SF_PASSWORD_HASHERS=2", threads, "RATE_LIMIT_LOGIN_ACCOUNT_POINTS=1"));
    queue = &sf_auth_state_of(sf_test_task(app)->app)->queue;
    turns = 0;
}

static void known_clients_go_first_and_32_strangers_may_wait(void **state)
{
    start_busy("SF_THREADS=256");
    waiter waiters[33] = { 0 };
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, 0);
    assert_non_null(sf_auth_hash_queue_enter(queue, 1).lane);
    for (int i = 0; i < 32; i++)
        join_the_queue(&waiters[i], 0);
    assert_null(sf_auth_hash_queue_enter(queue, 0).lane);
    join_the_queue(&waiters[32], 2);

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
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, 0);
    assert_non_null(sf_auth_hash_queue_enter(queue, 9).lane);
    for (int i = 0; i < 36; i++)
        join_the_queue(&waiters[i], 1);
    assert_null(sf_auth_hash_queue_enter(queue, 1).lane);
    join_the_queue(&waiters[36], 2);

    sf_auth_hash_queue_leave(queue, held);
    for (int i = 0; i < 37; i++)
        pthread_join(waiters[i].thread, NULL);
    assert_int_equal(waiters[36].turn, 5);
}

static void a_full_queue_is_a_503_for_strangers_alone_and_costs_no_point(void **state)
{
    start_busy("SF_THREADS=2");
    sf_test_client *known = owner();
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, 0);
    for (int i = 0; i < 3; i++) {
        const sf_test_response *response = log_in(stranger(), PASSWORD);
        sf_assert_status(response, 503);
        sf_assert_header(response, "Retry-After", "1");
    }
    sf_assert_status(log_in(known, PASSWORD), 200);
    sf_auth_hash_queue_leave(queue, held);
    owner();
}

static void *log_in_late(void *client)
{
    return (void *)log_in(client, PASSWORD);
}

/* Has a right login wait for its hash until `meanwhile` is done. It must then get no session. */
static void overtake_a_login(void (*meanwhile)(void))
{
    pthread_t thread;
    sf_auth_turn held = sf_auth_hash_queue_enter(queue, 0);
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
    stored("UPDATE auth_users SET totp_secret = 'sealed'");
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(known_clients_go_first_and_32_strangers_may_wait),
        TEST(a_full_queue_is_a_503_for_strangers_alone_and_costs_no_point),
        TEST(a_login_that_is_checking_the_old_password_loses_to_a_reset),
        TEST(one_account_cannot_fill_the_known_lane),
        TEST(a_login_under_way_does_not_skip_a_new_second_factor),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
