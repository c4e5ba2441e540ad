/* Server-sent events in one process. */
/* test: tsan */
#include "support/account.h"
#include "support/site.h"

#include <pthread.h>

static const sf_user *holder; /* of the key that the requests carry */
static int rechecks;

static const sf_user *authenticate(sf_request *req)
{
    rechecks += sf_request_is_recheck(req);
    const char *key = sf_request_header(req, "X-Key");
    return key && strcmp(key, sf_request_field(req, "topic")) == 0 ? holder : NULL;
}

static sf_response *follow(sf_request *req)
{
    const char *topic = sf_request_field(req, "topic");
    sf_response *response = sf_reply_events(req, SF_NAMES(topic, "all", "all"));
    return strcmp(topic, "regret") == 0 ? sf_reply_empty(req, 204) : response;
}

static sf_response *publish(sf_request *req)
{
    const char *how = sf_request_field(req, "how");
    sf_db *db = sf_request_db(req);
    sf_db_begin(db);
    sf_request_publish(req, "all", strcmp(how, "misname") == 0 ? "a\nb" : "said",
                       SF_DATA(strcmp(how, "flood") == 0 ? scratch_repeat("x", 600000) : how));
    if (strcmp(how, "fail") == 0)
        sf_db_query(db, "SELECT * FROM nowhere");
    if (strcmp(how, "undo") == 0)
        sf_db_rollback(db);
    else
        sf_db_commit(db);
    return say_ok(req);
}

static const char *open_topic;

static sf_response *only_open_topic(sf_request *req, const char *argument)
{
    return strcmp(sf_request_field(req, "topic"), open_topic) == 0 ? NULL
                                                                   : sf_reply_empty(req, 403);
}

static const sf_slot gate_slot = SF_SLOT(bool);
static bool gate_open, gate_there;

static sf_response *find_gate(sf_request *req)
{
    sf_request_put(req, &gate_slot, &gate_open);
    const sf_limit once = { .limit = 1, .window = "1h", .keyPrefix = "gate" };
    return gate_there ? sf_request_enforce(req, &once, NULL) : sf_reply_empty(req, 404);
}

static sf_response *only_open_gate(sf_request *req, const char *argument)
{
    return *(bool *)sf_request_get(req, &gate_slot) ? NULL : sf_reply_empty(req, 403);
}

static const sf_middleware gate = { .name = "gate", .run = find_gate };
static const sf_module keys = { .name = "keys", .signIn.authenticate = authenticate };

static const sf_module module = {
    .needs = (const sf_module *const[]){ &sf_events_module, &keys, NULL },
    .middleware = (const sf_middleware *const[]){ &gate, NULL },
    ROUTES(ROUTE(SF_GET("/follow/:topic", follow)), ROUTE(SF_POST("/publish/:how", publish)),
           ROUTE(SF_GET("/open/:topic", follow), .authorize = { .check = only_open_topic }),
           ROUTE(SF_GET("/gate/:topic", follow), .middleware = SF_NAMES("gate")),
           ROUTE(SF_GET("/open-gate/:topic", follow), .middleware = SF_NAMES("gate"),
                 .authorize = { .check = only_open_gate }),
           ROUTE(SF_GET("/staff/:topic", follow), .requireFeatures = SF_NAMES("staff"))),
};

static int start(void **state)
{
    site_start(module, SF_NAMES("SF_THREADS=4", "SF_METRICS_TOKEN=metrics"));
    return 0;
}

static const char *metrics(void)
{
    return ask("GET", "/metrics", SF_NAMES("Authorization: Bearer metrics"), NULL)->body;
}

static void a_stream_gets_each_event_of_its_topics_once(void **state)
{
    const sf_test_response *cats = sf_test_get(visitor, "/follow/cats");
    const sf_test_response *dogs = sf_test_get(visitor, "/follow/dogs");
    sf_assert_header(cats, "Content-Type", "text/event-stream");
    sf_task_publish(sf_test_task(site), "cats", "born", SF_JSON("name", "Tom\nCat"));
    sf_task_publish(sf_test_task(site), "all", NULL, SF_DATA(""));

    const sf_test_event *event = sf_test_take_event(cats);
    assert_string_equal(event->name, "born");
    assert_string_equal(json_string_value(json_object_get(event->json, "name")), "Tom\nCat");
    assert_string_equal(sf_test_take_event(cats)->data, "");
    assert_null(sf_test_take_event(cats));
    assert_null(sf_test_take_event(dogs)->name);
    assert_null(sf_test_take_event(dogs));
}

static void text_with_line_breaks_stays_one_event(void **state)
{
    const sf_test_response *stream = sf_test_get(visitor, "/follow/a");
    sf_task_publish(sf_test_task(site), "a", NULL, SF_DATA(" a\r\n\nevent: b\rc\n"));
    const sf_test_event *event = sf_test_take_event(stream);
    assert_string_equal(event->data, " a\n\nevent: b\nc\n");
    assert_null(event->name);
}

static void an_event_waits_for_its_commit_and_is_lost_without_one(void **state)
{
    const sf_test_response *stream = sf_test_get(visitor, "/follow/a");
    sf_assert_status(ask("POST", "/publish/undo", NULL, NULL), 200);
    sf_assert_status(ask("POST", "/publish/fail", NULL, NULL), 500);
    assert_has(ask("POST", "/publish/misname", NULL, NULL)->log, "must be one line");
    assert_has(ask("POST", "/publish/flood", NULL, NULL)->log, "may have 524288");
    sf_assert_status(ask("POST", "/publish/well", NULL, NULL), 200);
    assert_string_equal(sf_test_take_event(stream)->data, "well");

    const sf_task *task = sf_test_task(site);
    sf_db_begin(task->db);
    sf_task_publish(task, "a", NULL, SF_DATA(7));
    assert_null(sf_test_take_event(stream));
    sf_db_commit(task->db);
    assert_string_equal(sf_test_take_event(stream)->data, "7");
}

enum { EDITORS = 8, EDITS = 10 };

static sf_status edit(const sf_task *task, void *data, sf_error *error)
{
    sf_db_begin(task->db);
    sf_rows *row = sf_db_query(task->db, "UPDATE counter SET n = n + 1 RETURNING n");
    sf_task_publish(task, "a", NULL, SF_DATA(sf_rows_int(row, 0, "n")));
    return sf_db_commit(task->db);
}

static void *keep_editing(void *app)
{
    for (int i = 0; i < EDITS; i++)
        if (sf_app_run_task(app, "edit", edit, NULL, NULL) != SF_OK)
            break;
    return NULL;
}

static void writers_that_share_a_sync_publish_in_the_order_that_they_wrote(void **state)
{
    const sf_test_response *stream = sf_test_get(visitor, "/follow/a");
    const sf_task *task = sf_test_task(site);
    sf_db_query(task->db, "CREATE TABLE counter AS SELECT 0 AS n");
    pthread_t editors[EDITORS];
    for (int i = 0; i < EDITORS; i++)
        pthread_create(&editors[i], NULL, keep_editing, task->app);
    for (int i = 0; i < EDITORS; i++)
        pthread_join(editors[i], NULL);
    for (int n = 1; n <= EDITORS * EDITS; n++) {
        const sf_test_event *event = sf_test_take_event(stream);
        assert_non_null(event);
        assert_string_equal(event->data, scratch_printf("%d", n));
    }
}

static void a_quiet_stream_sends_heartbeats(void **state)
{
    const sf_test_response *stream = sf_test_get(visitor, "/follow/a");
    for (int seconds = 5; seconds <= 30; seconds += 5) {
        sf_test_advance(site, "5s");
        assert_null(sf_test_take_event(stream));
        assert_int_equal(stream->heartbeats, seconds / 15);
    }
}

static void a_reader_that_falls_behind_is_dropped_alone(void **state)
{
    const sf_task *task = sf_test_task(site);
    const sf_test_response *quick = sf_test_get(visitor, "/follow/a");
    const char *texts[] = { "small", scratch_repeat("large", 100000) };
    for (size_t kind = 0; kind < COUNT(texts); kind++) {
        const sf_test_response *slow = sf_test_get(visitor, "/follow/a");
        for (int i = 0; i < (kind ? 10 : 4097); i++) {
            sf_task_publish(task, "a", NULL, SF_DATA(texts[kind]));
            assert_non_null(sf_test_take_event(quick));
        }
        assert_false(sf_test_is_open(slow));
        assert_true(slow->cut);
    }
    assert_int_equal(count_of(sf_test_log(site), "fell too far behind"), 2);
    assert_has(metrics(), "\nsf_event_streams_dropped_total 2\n");
}

static void streams_beyond_half_the_workers_get_503(void **state)
{
    sf_assert_status(sf_test_get(visitor, "/follow/regret"), 204);
    sf_assert_status(ask("HEAD", "/follow/a", NULL, NULL), 200);
    const sf_test_response *first = sf_test_get(visitor, "/follow/a");
    sf_assert_status(sf_test_get(visitor, "/follow/a"), 200);
    sf_assert_status(sf_test_get(visitor, "/follow/a"), 503);
    sf_test_hang_up(first);
    assert_has(metrics(), "\nsf_event_streams 1\n");
    sf_assert_status(sf_test_get(visitor, "/follow/a"), 200);
}

static void a_stream_ends_when_its_user_changes_or_loses_a_feature(void **state)
{
    const sf_user staff = { .id = "1", .features = SF_NAMES("staff") };
    const sf_user *later[] = { NULL, &(sf_user){ .id = "1" },
                               &(sf_user){ .id = "2", .features = staff.features } };
    for (size_t i = 0; i < COUNT(later); i++) {
        holder = &staff;
        rechecks = 0;
        const sf_test_response *stream = ask("GET", "/staff/a", SF_NAMES("X-Key: a"), NULL);
        sf_test_advance(site, "5s");
        assert_true(sf_test_is_open(stream));
        assert_int_equal(rechecks, 1);

        holder = later[i];
        sf_test_advance(site, "5s");
        sf_task_publish(sf_test_task(site), "a", NULL, SF_DATA("secret"));
        assert_null(sf_test_take_event(stream));
        assert_false(sf_test_is_open(stream));
        assert_false(stream->cut);
    }
}

static void a_stream_ends_when_its_authorizer_refuses(void **state)
{
    open_topic = "a";
    const sf_test_response *stream = sf_test_get(visitor, "/open/a");
    sf_test_advance(site, "5s");
    assert_true(sf_test_is_open(stream));
    open_topic = "b";
    sf_test_advance(site, "5s");
    assert_false(sf_test_is_open(stream));
}

static void middleware_runs_again_and_spends_nothing(void **state)
{
    const char *paths[] = { "/gate/a", "/open-gate/a" };
    bool *conditions[] = { &gate_there, &gate_open };
    for (size_t i = 0; i < COUNT(paths); i++) {
        start(state);
        gate_open = gate_there = true;
        const sf_test_response *stream = sf_test_get(visitor, paths[i]);
        sf_assert_status(sf_test_get(visitor, paths[i]), 429);
        sf_test_advance(site, "5s");
        assert_true(sf_test_is_open(stream));
        *conditions[i] = false;
        sf_test_advance(site, "5s");
        assert_false(sf_test_is_open(stream));
        assert_false(stream->cut);
    }
}

static void events_without_their_module_are_a_mistake(void **state)
{
    site_start((sf_module){ ROUTES(module.routes[0]) }, NULL);
    const sf_test_response *response = sf_test_get(visitor, "/follow/a");
    sf_assert_status(response, 500);
    assert_has(response->log, "sf_events_module");
}

static void the_sample_sends_a_users_own_notes_until_sign_out(void **state)
{
    account_start(NULL);
    sf_test_client *ada = owner(), *other = stranger();
    sf_test_sign_in(other, &(sf_user){ .id = "999" });
    const sf_test_response *stream = sf_test_get(ada, "/api/events");
    const sf_test_response *foreign = sf_test_get(other, "/api/events");

    const sf_test_response *made = sf_test_post(ada, "/api/notes", "title=One");
    assert_string_equal(sf_test_take_event(stream)->data, made->body);
    const sf_test_response *changed = sf_test_send(
        ada, &(sf_test_request){ .method = "PATCH", .path = "/api/notes/1", .body = "body=a%0Ab" });
    assert_string_equal(sf_test_take_event(stream)->data, changed->body);
    sf_test_post(ada, "/notes/new", "title=Two");
    assert_has(sf_test_take_event(stream)->data, "Two");
    sf_test_post(ada, "/notes/2", "title=Three");
    assert_has(sf_test_take_event(stream)->data, "Three");
    assert_null(sf_test_take_event(foreign));

    sf_test_post(ada, "/api/logout", "{}");
    sf_test_advance(app, "5s");
    assert_false(sf_test_is_open(stream));
}

static void a_stream_does_not_keep_an_idle_session_alive(void **state)
{
    account_start(SF_NAMES("SF_SESSION_IDLE=30m"));
    const sf_test_response *stream = sf_test_get(owner(), "/api/events");
    for (int minutes = 10; minutes <= 30; minutes += 10) {
        sf_test_advance(app, "10m");
        assert_int_equal(sf_test_is_open(stream), minutes < 30);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_stream_gets_each_event_of_its_topics_once, start),
        cmocka_unit_test_setup(text_with_line_breaks_stays_one_event, start),
        cmocka_unit_test_setup(an_event_waits_for_its_commit_and_is_lost_without_one, start),
        cmocka_unit_test_setup(writers_that_share_a_sync_publish_in_the_order_that_they_wrote,
                               start),
        cmocka_unit_test_setup(a_quiet_stream_sends_heartbeats, start),
        cmocka_unit_test_setup(a_reader_that_falls_behind_is_dropped_alone, start),
        cmocka_unit_test_setup(streams_beyond_half_the_workers_get_503, start),
        cmocka_unit_test_setup(a_stream_ends_when_its_user_changes_or_loses_a_feature, start),
        cmocka_unit_test_setup(a_stream_ends_when_its_authorizer_refuses, start),
        cmocka_unit_test(middleware_runs_again_and_spends_nothing),
        cmocka_unit_test(events_without_their_module_are_a_mistake),
        TEST(the_sample_sends_a_users_own_notes_until_sign_out),
        TEST(a_stream_does_not_keep_an_idle_session_alive),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
