#include "auth/state.h"
#include "support/account.h"

static sf_auth_hash_queue *queue;
static _Atomic int turns;

typedef struct waiter {
    pthread_t thread;
    bool known;
    int turn;
} waiter;

static void *take_a_turn(void *data)
{
    waiter *self = data;
    if (sf_auth_hash_queue_enter(queue, self->known)) {
        self->turn = ++turns;
        sf_auth_hash_queue_leave(queue, self->known);
    }
    return NULL;
}

static void join_the_queue(waiter *self, bool known)
{
    int64_t before = sf_auth_hash_queue_load(queue).waiting;
    self->known = known;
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
    assert_true(sf_auth_hash_queue_enter(queue, false) && sf_auth_hash_queue_enter(queue, true));
    for (int i = 0; i < 32; i++)
        join_the_queue(&waiters[i], false);
    assert_false(sf_auth_hash_queue_enter(queue, false));
    join_the_queue(&waiters[32], true);

    sf_auth_hash_queue_leave(queue, false);
    for (int i = 0; i < 33; i++)
        pthread_join(waiters[i].thread, NULL);
    for (int i = 0; i < 33; i++)
        assert_int_equal(waiters[i].turn, i < 32 ? i + 2 : 1);
}

static void a_full_queue_is_a_503_for_strangers_alone_and_costs_no_point(void **state)
{
    start_busy("SF_THREADS=2");
    sf_test_client *known = owner();
    assert_true(sf_auth_hash_queue_enter(queue, false));
    for (int i = 0; i < 3; i++) {
        const sf_test_response *response = log_in(stranger(), PASSWORD);
        sf_assert_status(response, 503);
        sf_assert_header(response, "Retry-After", "1");
    }
    sf_assert_status(log_in(known, PASSWORD), 200);
    sf_auth_hash_queue_leave(queue, false);
    owner();
}

static void *log_in_late(void *client)
{
    return (void *)log_in(client, PASSWORD);
}

static void a_login_that_is_checking_the_old_password_loses_to_a_reset(void **state)
{
    start_busy("SF_THREADS=256");
    const char *token = reset_token();
    sf_test_client *thief = stranger(), *rightful = stranger();
    pthread_t thread;
    assert_true(sf_auth_hash_queue_enter(queue, false));
    assert_int_equal(pthread_create(&thread, NULL, log_in_late, thief), 0);
    for (int waited = 0; !sf_auth_hash_queue_load(queue).waiting;)
        assert_true(keep_waiting(&waited));

    sf_assert_status(confirm_reset(rightful, token, NEW_PASSWORD), 200);
    sf_auth_hash_queue_leave(queue, false);
    void *response;
    pthread_join(thread, &response);
    sf_assert_status((const sf_test_response *)response, 401);
    assert_null(stored("SELECT 1 AS it FROM auth_sessions"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(known_clients_go_first_and_32_strangers_may_wait),
        TEST(a_full_queue_is_a_503_for_strangers_alone_and_costs_no_point),
        TEST(a_login_that_is_checking_the_old_password_loses_to_a_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
