/*
 * A program against the API of release 0.2.0. Later releases must build and run it unchanged.
 * BUILT_FETCH, BUILT_PASSKEYS and BUILT_IMPORT are 1 or 0, as the options of those names are.
 */
#include <sf/auth.h>
#include <sf/auth_keys.h>
#include <sf/auth_oidc.h>
#include <sf/mail.h>
#include <sf/oauth.h>
#include <sf/queue.h>
#include <sf/sf.h>
#include <sf/testing.h>
#include <sf/testing_fetch.h>
#if BUILT_PASSKEYS
#include <sf/auth_passkeys.h>
#endif
#if BUILT_IMPORT
#include <sf/auth_import.h>
#endif
#include <string.h>

#define ADA "ada@example.com"
#define PASSWORD "harbour lantern gravel"
#define PAGE "{{flash}}:{{sf.flash.saved}}:{{> form.html}}"
#define MODULES(...) ((const sf_module *const[]){ __VA_ARGS__, NULL })
#define ROUTES(...) ((const sf_route *const[]){ __VA_ARGS__, NULL })
#define ROUTE(...) (&(const sf_route){ __VA_ARGS__ })
#define assert_ok(status) assert_int_equal(status, SF_OK)

static sf_test *test;
static sf_test_client *client;
static sf_app *app;
static sf_arena *arena;

/* What the hooks and jobs below have seen. */
static struct {
    sf_outcome outcome;
    int64_t created, deleted, failures, nights, tries;
} seen;

/* Routes */

static const sf_slot team_slot = SF_SLOT(int);

static const sf_user *by_header(sf_request *req)
{
    const sf_user user = { .id = sf_request_header(req, "X-Member"), .email = "m@example.com" };
    return user.id ? sf_user_copy(sf_request_arena(req), user) : NULL;
}

static sf_response *refuse_guest(sf_request *req, const sf_route *route)
{
    if (!sf_request_header(req, "X-Guest"))
        return NULL;
    return sf_reply_error_with(req, sf_reply_error(req, 403, "guest", "Guests may not."),
                               SF_JSON("path", route->path));
}

static sf_response *in_team(sf_request *req, const char *role)
{
    if (strcmp(sf_request_user(req)->id, role) != 0)
        return sf_reply_error(req, 403, "role", sf_request_is_recheck(req) ? "No more." : "No.");
    sf_request_put(req, &team_slot, &(int){ 42 });
    return NULL;
}

static sf_status note_outcome(sf_request *req, sf_outcome outcome, sf_error *error)
{
    seen.outcome = outcome;
    return sf_db_status(sf_request_db(req), error);
}

static sf_response *add_item(sf_request *req)
{
    sf_after_hook *hook = note_outcome;
    sf_request_after(req, hook);
    sf_rows *item = sf_db_query(sf_request_db(req), "INSERT INTO items VALUES ($1, $2) RETURNING *",
                                sf_request_value(req, "id"), sf_request_value(req, "extra"));
    if (sf_rows_violation(item).kind == SF_CONSTRAINT_UNIQUE)
        return sf_reply_invalid(req, "id", "This is taken.");
    sf_request_publish(req, "items", "added", SF_DATA(item));
    const int *team = sf_request_get(req, &team_slot);
    return sf_reply(req, 201,
                    SF_JSON("team", *team, "items", item, "noted", sf_request_has(req, "note"),
                            "to", sf_request_field(req, "to"), "second",
                            sf_request_cookie_at(req, "twice", 1)));
}

static const sf_route add_route = {
    SF_POST("/items", add_item),
    .requireAuth = true,
    .authorize = { .check = in_team, .argument = "editor" },
    .fields =
        SF_FIELDS({ .name = "id", .type = SF_INTEGER, .range = "-5..5", .required = true },
                  { .name = "extra", .type = SF_ANY_JSON }, { .name = "note", .nullable = true },
                  { .name = "to", .type = SF_EMAIL, .keepSpelling = true }),
    .replyFields = SF_FIELDS({ .name = "team", .type = SF_INTEGER, .required = true }),
};

static sf_response *go_wrong(sf_request *req)
{
    sf_mistake(sf_request_arena(req), "mistake number %d", 7);
    return sf_reply(req, 200, SF_JSON());
}

static sf_response *follow(sf_request *req)
{
    return sf_reply_events(req, SF_NAMES("items"));
}

static sf_response *export_json(sf_request *req)
{
    return sf_reply_walk_json(
        req, "items",
        sf_walk_query(sf_request_arena(req), "id", "SELECT id FROM items WHERE id > $1", 1));
}

static sf_response *export_csv(sf_request *req)
{
    return sf_reply_walk_csv(
        req, sf_walk_prepare(sf_request_arena(req), "id", "SELECT id FROM items", NULL, 0));
}

static bool count_down(sf_request *req, sf_buffer *out, void *state)
{
    int *left = state;
    sf_csv_add_row(out, SF_NAMES(sf_arena_printf(sf_request_arena(req), "%d", *left), "a,b"), 2);
    return --*left > 0;
}

static sf_response *produce(sf_request *req)
{
    sf_producer *producer = count_down;
    return sf_reply_produced(req, "text/csv", producer, &(int){ 2 }, sizeof(int));
}

static int64_t room(sf_request *req)
{
    return sf_request_header(req, "X-Full") ? 1 : 100;
}

static const char *shelf(sf_request *req)
{
    return sf_arena_printf(sf_request_arena(req), "%s/shelf", sf_app_data_dir(sf_request_app(req)));
}

static sf_response *keep_file(sf_request *req)
{
    const sf_upload *upload = sf_request_upload(req, NULL);
    const sf_data facts = SF_JSON("size", upload->size, "onDisk", (bool)(upload->descriptor >= 0));
    sf_response *refusal = sf_upload_keep(req, upload, shelf(req), "kept");
    return refusal ? refusal : sf_reply(req, 201, facts);
}

static const sf_route file_route = { SF_PUT("/file", keep_file),
                                     .upload = { .max = 100, .room = room } };

static sf_response *send_file(sf_request *req)
{
    return sf_reply_attachment(req, shelf(req), "kept", "plan.txt");
}

static sf_response *show_page(sf_request *req)
{
    sf_request_use_language(req, "en");
    return sf_reply_template(req, 200, "page.html", SF_JSON("flash", sf_request_flash(req)));
}

static sf_response *post_page(sf_request *req)
{
    sf_reply_flash(req, "saved", sf_arena_printf(sf_request_arena(req), "%d", (int)++seen.tries));
    return sf_reply_redirect(req, "/page");
}

/* Accounts */

static sf_response *check_and_sign_in(sf_request *req)
{
    int64_t id;
    sf_response *refusal = sf_auth_check_password(req, ADA, sf_request_field(req, "password"), &id);
    return refusal ? refusal : sf_auth_sign_in(req, id, "own");
}

static sf_response *sign_in_by_page(sf_request *req)
{
    const sf_task task = sf_request_task(req);
    sf_auth_account ada;
    sf_auth_find_user(&task, ADA, &ada, NULL);
    return sf_auth_sign_in_page(req, ada.id, "own", "/page");
}

static sf_response *guarded(sf_request *req)
{
    sf_response *refusal = sf_auth_confirm_user(req, "password");
    return refusal ? refusal : sf_reply_empty(req, 204);
}

static sf_response *show_key(sf_request *req)
{
    return sf_reply(req, 200, SF_JSON("key", sf_auth_key_id(req)));
}

static sf_status created(const sf_task *task, const sf_auth_account *account, sf_error *error)
{
    seen.created = account->id;
    return sf_db_in_transaction(task->db) ? SF_OK : sf_fail(error, SF_FAILED, "no transaction");
}

static sf_status deleting(const sf_task *task, const sf_auth_account *account, sf_error *error)
{
    seen.deleted = account->id;
    return sf_db_status(task->db, error);
}

static sf_status attack(const sf_task *task, bool started, int64_t failures, sf_error *error)
{
    seen.failures = started ? failures : 0;
    return sf_db_status(task->db, error);
}

static sf_status configure(sf_app *configured, void *state, sf_error *error)
{
    sf_settings *settings = sf_app_settings(configured);
    *(int64_t *)state = sf_setting_lifetime(settings, "SHOP_KEEP", 1000, 1, 86400000);
    sf_auth_hook *on_creation = created;
    const sf_auth_hooks hooks = { .created = on_creation, .deleting = deleting, .attack = attack };
    return sf_auth_add_hooks(configured, &hooks, error);
}

/* Jobs */

static sf_status deliver(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    seen.tries++;
    if (attempt->number == 1 || sf_attempt_cancelled(attempt)) {
        sf_attempt_pause_others(attempt);
        return sf_fail(error, SF_UNAVAILABLE, "not yet");
    }
    sf_task_publish(task, "items", NULL,
                    SF_JSON("id", attempt->id, "payload", attempt->payload, "waited",
                            sf_app_now(task->app) - attempt->addedAt));
    return SF_OK;
}

static sf_status count_night(const sf_task *task, const sf_attempt *attempt, sf_error *error)
{
    seen.nights += attempt->number;
    return sf_db_status(task->db, error);
}

static const sf_queue_job deliver_job = { .name = "deliver",
                                          .run = deliver,
                                          .attempts = 3,
                                          .firstRetry = "10s",
                                          .longestRetry = "1m",
                                          .workers = 1,
                                          .transaction = true };
static const sf_queue_job night_job = {
    .name = "night", .run = count_night, .daily = "03:30", .polled = true
};

static const sf_module library = { .name = "library",
                                   .replaceable = true,
                                   .routes = ROUTES(ROUTE(SF_GET("/counted", go_wrong))) };

static const sf_module shop = {
    .name = "shop",
    .needs = MODULES(&library, &sf_auth_keys_module, &sf_events_module, &sf_mail_module),
    .routes = ROUTES(
        &add_route,
        ROUTE(SF_GET("/wrong", go_wrong), .failure = "The shop is closed.", .authHeader = "X-Own"),
        ROUTE(SF_GET("/events", follow)), ROUTE(SF_GET("/items.json", export_json)),
        ROUTE(SF_GET("/items.csv", export_csv)),
        ROUTE(SF_GET("/counted", produce), .rateLimit = { .inFlight = 1, .keyPrefix = "counted" }),
        &file_route, ROUTE(SF_GET("/file", send_file)),
        ROUTE(SF_GET("/page", show_page), .page = true),
        ROUTE(SF_POST("/page", post_page), .page = true, .once = true),
        ROUTE(SF_POST("/own", check_and_sign_in),
              .fields = SF_FIELDS({ .name = "password", .type = SF_PASSWORD })),
        ROUTE(SF_POST("/own-page", sign_in_by_page), .page = true),
        ROUTE(SF_POST("/guarded", guarded), .requireAuth = true,
              .fields = SF_FIELDS({ .name = "password", .type = SF_PASSWORD })),
        ROUTE(SF_GET("/key", show_key), .requireAuth = true)),
    .authenticateLast = by_header,
    .refuseStranger = refuse_guest,
    .queue = SF_QUEUE(&deliver_job, &night_job),
    .sealed = (const sf_sealed[]){ { .name = "extras",
                                     .find = "SELECT id, 'extra' AS purpose, extra AS sealed FROM "
                                             "items WHERE id > $1 ORDER BY id LIMIT 100",
                                     .replace =
                                         "UPDATE items SET extra = $3 WHERE id = $1 AND extra = $2",
                                     .member = "sealed" },
                                   { 0 } },
    .stateSize = sizeof(int64_t),
    .configure = configure,
    .files =
        (const sf_file[]){ { .path = "migrations/001-items.sql",
                             .data = "CREATE TABLE items (id BIGINT NOT NULL UNIQUE "
                                     "CHECK (id < 9), extra TEXT)" },
                           { .path = "templates/page.html", .data = PAGE, .size = sizeof PAGE - 1 },
                           { 0 } },
};

/* Calls to other servers */

static const sf_oauth_client provider = { .authorizeUrl = "https://id.example.com/auth",
                                          .tokenUrl = "https://id.example.com/token",
                                          .id = "shop",
                                          .secretSetting = "SHOP_SECRET",
                                          .returnPath = "/back",
                                          .secretInBody = true };

static sf_response *set_out(sf_request *req)
{
    return sf_reply_redirect(req, sf_oauth_start(req, &provider, "a note"));
}

static sf_response *come_back(sf_request *req)
{
    sf_oauth_grant grant;
    if (sf_oauth_finish(req, &provider, &grant, NULL) != SF_OK)
        return sf_reply_empty(req, 400);
    json_t *me = sf_oauth_get(req, &grant, "https://id.example.com/me", NULL);
    return sf_reply(req, 200, SF_JSON("note", grant.note, "tokens", grant.tokens, "me", me));
}

static const sf_module caller = {
    .name = "caller",
    .needs = MODULES(&sf_fetch_module),
    .routes =
        ROUTES(ROUTE(SF_GET("/out", set_out)),
               ROUTE(SF_GET("/back", come_back), .fields = SF_FIELDS(SF_OAUTH_FIELDS(SF_QUERY)))),
};

static sf_status echo(void *data, sf_arena *memory, const sf_fetch_request *request,
                      sf_fetch_response *response, sf_error *error)
{
    (void)error;
    const char *body = sf_arena_printf(memory, "%s %s %s", (const char *)data, request->method,
                                       sf_fetch_header(request->headers, "content-type"));
    *response = (sf_fetch_response){ .status = 200, .body = body, .size = strlen(body) };
    return SF_OK;
}

static const sf_module *const modules[] = {
    &sf_auth_notices_module,
    &sf_auth_email_module,
    &sf_auth_email_pages_module,
    &sf_auth_deletion_module,
    &sf_auth_deletion_pages_module,
    &sf_auth_keys_pages_module,
    &sf_auth_oidc_module,
#if BUILT_PASSKEYS
    &sf_auth_passkeys_module,
    &sf_auth_passkeys_pages_module,
#endif
#if BUILT_IMPORT
    &sf_auth_import_module,
#endif
    &shop,
    BUILT_FETCH ? &caller : NULL,
    NULL,
};

static const sf_app_options options = { .name = "Shop", .edition = 2, .modules = modules };

/* Tests */

static int set_up(void **state)
{
    (void)state;
    memset(&seen, 0, sizeof seen);
    test = sf_test_new(&options, SF_NAMES("SF_THREADS=8", "SF_ATTACK_FAILURES=1", "SHOP_KEEP=2d",
                                          "SHOP_SECRET=hush"));
    client = sf_test_connect(test, NULL);
    app = sf_test_task(test)->app;
    arena = sf_test_task(test)->arena;
    return 0;
}

static int tear_down(void **state)
{
    (void)state;
    sf_test_free(test);
    return 0;
}

static const sf_test_response *ask(const char *method, const char *path, const char *header,
                                   const char *body)
{
    const sf_test_request request = { .method = method,
                                      .path = path,
                                      .headers = SF_NAMES(header, "Cookie: twice=1; twice=2"),
                                      .body = body };
    return sf_test_send(client, &request);
}

static void values_and_text(void **state)
{
    (void)state;
    json_t *list = sf_json_make(arena, SF_DATA(SF_NAMES("a")));
    sf_json_push(arena, list, SF_JSON("yes", true, "half", 0.5, "none", NULL));
    sf_json_push(arena, list, SF_DATA(sf_json_parse(arena, "[1]", 3, NULL)));
    assert_string_equal(sf_json_text(arena, SF_DATA(list)),
                        "[\"a\",{\"yes\":true,\"half\":0.5,\"none\":null},[1]]");

    assert_true(sf_text_is_blank(" \t"));
    assert_string_equal(sf_text_plain_code(arena, "AB-12 3"), "ab123");
    assert_string_equal(sf_text_email_ascii(arena, "jo@bücher.example"),
                        "jo@xn--bcher-kva.example");
    assert_string_equal(sf_text_email_unicode(arena, "jo@xn--bcher-kva.example"),
                        "jo@bücher.example");
    assert_true(sf_file_name_is_safe("plan.txt") && !sf_file_name_is_safe("../plan.txt"));
    const sf_ranges *ranges = sf_ranges_parse(arena, "OFFICE", "192.0.2.0/24", NULL);
    assert_true(sf_ranges_hold(ranges, "192.0.2.9") && !sf_ranges_hold(ranges, "192.0.3.9"));

    /* The second test case of RFC 4231. */
    assert_string_equal(sf_hmac_sha256(arena, "Jefe", 4, "what do ya want for nothing?", 28),
                        "5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    const char *signature = sf_app_sign(app, arena, "label", "text");
    assert_true(sf_app_verify(app, arena, "label", "text", signature));
    assert_false(sf_app_verify(app, arena, "label", "other", signature));
}

static sf_status try_constraints(const sf_task *task, void *data, sf_error *error)
{
    sf_violation *found = data;
    const char *insert = "INSERT INTO items (id) VALUES ($1)";
    found[0] = sf_rows_violation(sf_db_query(task->db, insert, 1ULL));
    found[1] = sf_rows_violation(sf_db_query(task->db, insert, 9));
    found[2] = sf_rows_violation(sf_db_query(task->db, insert, NULL));
    found[2].name = sf_arena_printf(arena, "%s", found[2].name);
    return sf_db_arena(task->db) == task->arena ? SF_OK : sf_fail(error, SF_FAILED, "no arena");
}

static void the_app_and_its_database(void **state)
{
    (void)state;
    assert_int_equal(sf_app_edition(app), 2);
    assert_int_equal(sf_app_threads(app), 8);
    assert_false(sf_app_production(app) || sf_app_serving(app));
    const sf_authorizer *authorizer = &add_route.authorize;
    const sf_upload_rules *rules = &file_route.upload;
    assert_true(authorizer->check == in_team && rules->room == room);
    const sf_queue_list *queue = &shop.queue;
    assert_ptr_equal(queue->jobs[0], &deliver_job);
    assert_ptr_equal(queue->runner, &sf_queue_module);
    int found = 0;
    for (const sf_module *const *module = sf_app_modules(app); *module; module++)
        found += *module == &shop || *module == &sf_queue_module;
    assert_int_equal(found, 2);

    assert_int_equal(*(int64_t *)sf_app_state(app, &shop), 2 * 86400000LL);
    assert_string_equal(sf_setting_secret(sf_app_settings(app), "SHOP_SECRET"), "hush");
    const char *name;
    for (size_t i = 0; (name = sf_setting_name_at(sf_app_settings(app), i)); i++)
        if (strcmp(name, "SHOP_KEEP") == 0)
            break;
    assert_non_null(name);

    sf_violation violations[3];
    assert_ok(sf_app_run_task(app, "constraints", try_constraints, violations, NULL));
    const sf_constraint expected[] = { SF_CONSTRAINT_NONE, SF_CONSTRAINT_CHECK,
                                       SF_CONSTRAINT_NOT_NULL, SF_CONSTRAINT_FOREIGN_KEY,
                                       SF_CONSTRAINT_OTHER };
    for (int i = 0; i < 3; i++)
        assert_int_equal(violations[i].kind, expected[i]);
    assert_string_equal(violations[2].name, "items.id");

    sf_walk *walk = sf_walk_query(arena, "id", "SELECT id FROM items");
    assert_int_equal(sf_rows_count(sf_walk_next(walk, sf_test_task(test)->db)), 1);
    assert_int_equal(sf_rows_count(sf_walk_next(walk, sf_test_task(test)->db)), 0);
}

static void guarded_routes_and_their_events(void **state)
{
    (void)state;
    const char *item =
        "{\"id\":-2,\"extra\":[1],\"note\":null,\"to\":\"jo@xn--bcher-kva.example\"}";
    sf_assert_json(ask("POST", "/items", "X-Guest: yes", item), "path", "/items");
    sf_assert_json(ask("POST", "/items", "X-Member: reader", item), "code", "role");
    sf_assert_status(ask("POST", "/items", "X-Member: editor", "id=-6"), 422);

    const sf_test_response *stream = sf_test_get(client, "/events");
    const sf_test_response *added = ask("POST", "/items", "X-Member: editor", item);
    assert_string_equal(added->body,
                        "{\"team\":42,\"items\":[{\"id\":-2,\"extra\":\"[1]\"}],\"noted\":true,"
                        "\"to\":\"jo@xn--bcher-kva.example\",\"second\":\"2\"}");
    assert_true(seen.outcome.status == 201 && !seen.outcome.cut);
    sf_assert_status(ask("POST", "/items", "X-Member: editor", item), 422);

    const sf_test_event *event = sf_test_take_event(stream);
    assert_string_equal(event->name, "added");
    assert_non_null(strstr(event->data, "\"id\":-2"));
    assert_int_equal(json_array_size(event->json), 1);
    sf_test_advance(test, "30s");
    assert_null(sf_test_take_event(stream));
    assert_true(sf_test_is_open(stream) && stream->heartbeats > 0);
    sf_test_hang_up(stream);
    assert_false(sf_test_is_open(stream));

    const sf_test_response *failed = sf_test_get(client, "/wrong");
    sf_assert_json(failed, "error", "The shop is closed.");
    assert_non_null(strstr(failed->log, "mistake number 7"));
}

static void streams_files_and_pages(void **state)
{
    (void)state;
    sf_db_query(sf_test_task(test)->db, "INSERT INTO items (id) VALUES (1), (2)");
    assert_string_equal(sf_test_get(client, "/items.json")->body, "{\"items\":[{\"id\":2}]}");
    sf_assert_contains(sf_test_get(client, "/items.csv"), "id\r\n1\r\n2\r\n");
    const sf_test_response *counted = sf_test_get(client, "/counted");
    assert_string_equal(counted->body, "2,\"a,b\"\r\n1,\"a,b\"\r\n");
    assert_false(counted->cut);

    sf_assert_status(ask("PUT", "/file", "X-Full: yes", "A plan"), 413);
    assert_string_equal(ask("PUT", "/file", "X-Any: yes", "A plan")->body,
                        "{\"size\":6,\"onDisk\":true}");
    assert_string_equal(sf_test_get(client, "/file")->body, "A plan");

    const sf_test_response *form = sf_test_get(client, "/page");
    sf_assert_contains(form, "value=\"");
    const char *token = strstr(form->body, "value=\"") + strlen("value=\"");
    int length = (int)strcspn(token, "\"");
    for (int click = 0; click < 2; click++)
        sf_assert_status(sf_test_post(client, "/page", "sf_form=%.*s", length, token), 303);
    sf_assert_contains(sf_test_get(client, "/page"), "saved:1:");
}

static void limits_and_refusals(void **state)
{
    (void)state;
    const sf_test_response *held =
        sf_test_send(client, &(sf_test_request){ .path = "/counted", .hold = true });
    sf_assert_status(sf_test_get(client, "/counted"), 429);
    sf_test_hang_up(held);
    sf_assert_status(sf_test_get(client, "/counted"), 200);
    sf_test_run_jobs(test);
    const sf_rows *top = sf_top_refusals(sf_test_task(test), SF_REFUSAL_MINUTES);
    assert_string_equal(sf_rows_text(top, 0, "limit"), "counted");
    assert_string_equal(sf_rows_text(top, 0, "client"), "192.0.2.1");
    assert_int_equal(sf_rows_int(top, 0, "refusals"), 1);

    const sf_limit limit = { .limit = 10, .window = "1m", .keyPrefix = "own" };
    sf_decision decision =
        sf_limiter_consume(sf_limiter_for(sf_app_limits(app), &limit, NULL), "k");
    assert_true(decision.enforced);
    assert_int_equal(decision.limit, 10);
    assert_int_equal(decision.windowMs, 60000);
    assert_int_equal(decision.refillMs, 6000);
}

static void jobs_and_mail(void **state)
{
    (void)state;
    sf_db *db = sf_test_task(test)->db;
    const sf_test_response *stream = sf_test_get(client, "/events");
    assert_ok(sf_queue_add(app, db, &deliver_job, SF_JSON("parcel", 7)));
    sf_test_run_jobs(test);
    assert_int_equal(seen.tries, 1);
    sf_test_advance(test, "20s");
    sf_test_run_jobs(test);
    assert_non_null(strstr(sf_test_take_event(stream)->data, "{\"parcel\":7},\"waited\":20000"));
    sf_test_hang_up(stream);

    const sf_queue_options later[] = { { .after = "1h", .priority = 5 },
                                       { .at = sf_app_now(app) + 3600000 } };
    int64_t nights = seen.nights;
    for (int i = 0; i < 2; i++)
        assert_ok(sf_queue_add_with(app, db, &night_job, SF_JSON(), later[i]));
    sf_test_run_jobs(test);
    assert_int_equal(seen.nights, nights);

    const sf_mail mails[] = {
        { .to = ADA, .subject = "Stale", .body = "1", .expiresAt = sf_app_now(app) + 1000 },
        { .to = ADA, .subject = "Usual", .body = "2" },
        { .to = ADA, .subject = "Urgent", .body = "3", .priority = 10 },
    };
    for (int i = 0; i < 3; i++)
        assert_ok(sf_mail_send(app, db, &mails[i], NULL));
    sf_test_advance(test, "1d");
    sf_buffer sent = { .arena = arena };
    for (const char *mail; (mail = sf_test_take_mail(test));)
        sf_buffer_printf(&sent, "%s", mail);
    assert_non_null(strstr(sf_buffer_text(&sent), "Urgent"));
    assert_non_null(strstr(sf_buffer_text(&sent), "Usual"));
    assert_null(strstr(sf_buffer_text(&sent), "Stale"));
    assert_int_equal(seen.nights, nights + 3);
}

static void accounts(void **state)
{
    (void)state;
    const sf_task *task = sf_test_task(test);
    int64_t id;
    sf_auth_account ada;
    assert_ok(sf_auth_add_passwordless_user(task, "old@example.com", SF_NAMES("old"), &id, NULL));
    assert_int_equal(seen.created, id);
    assert_ok(sf_auth_set_email(task, id, ADA, NULL));
    assert_ok(sf_auth_grant_feature(task, id, "new", NULL));
    assert_ok(sf_auth_revoke_feature(task, id, "old", NULL));
    assert_ok(sf_auth_set_disabled(task, id, true, NULL));
    assert_ok(sf_auth_get_user(task, id, &ada, NULL));
    assert_string_equal(ada.email, ADA);
    assert_string_equal(ada.features[0], "new");
    assert_true(ada.disabled && !ada.hasPassword);
    assert_ok(sf_auth_set_disabled(task, id, false, NULL));
    assert_ok(sf_auth_set_password(task, id, PASSWORD, NULL));

    sf_assert_status(sf_test_post(client, "/own", "password=wrong"), 401);
    sf_test_run_jobs(test);
    assert_int_equal(seen.failures, 1);
    sf_assert_status(sf_test_post(client, "/own", "password=" PASSWORD), 200);
    sf_assert_status(sf_test_post(client, "/guarded", "password=wrong"), 422);
    sf_assert_status(sf_test_post(client, "/guarded", "password=" PASSWORD), 204);
    sf_assert_header(sf_test_post(sf_test_connect(test, NULL), "/own-page", "go=1"), "Location",
                     "/page");

    const sf_test_response *key = sf_test_post(client, "/api/keys", "name=Script");
    const char *bearer =
        sf_arena_printf(arena, "Authorization: Bearer %s", sf_test_json(key, "key"));
    sf_assert_json(ask("GET", "/key", bearer, NULL), "key", sf_test_json(key, "id"));
    for (const char *const *page = SF_NAMES("/account/email", "/account/delete", "/account/keys",
                                            BUILT_PASSKEYS ? "/account/passkeys/new" : NULL);
         *page; page++)
        sf_assert_status(sf_test_get(client, *page), 200);

    assert_ok(sf_auth_delete_user(task, id, NULL));
    assert_int_equal(seen.deleted, id);
    assert_int_equal(sf_auth_find_user(task, ADA, &ada, NULL), SF_NOT_FOUND);
}

static void calls_to_other_servers(void **state)
{
    (void)state;
    if (!BUILT_FETCH)
        skip();
    const sf_fetch_response tokens = { .status = 200,
                                       .headers = SF_NAMES("Content-Type: application/json"),
                                       .body = "{\"access_token\":\"granted\"}" };
    sf_test_answer(test, provider.tokenUrl, &tokens);
    sf_test_answer(test, "https://id.example.com/me",
                   &(sf_fetch_response){ .status = 200, .body = "{\"id\":7}" });
    const char *sent = strstr(sf_test_header(sf_test_get(client, "/out"), "Location"), "state=");
    const sf_test_response *back = sf_test_get(
        client, sf_arena_printf(arena, "/back?code=c&%.*s", (int)strcspn(sent, "&"), sent));
    assert_string_equal(
        back->body,
        "{\"note\":\"a note\",\"tokens\":{\"access_token\":\"granted\"},\"me\":{\"id\":7}}");
    assert_non_null(strstr(sf_test_take_call(test)->body, "client_secret=hush"));

    sf_fetch_peer *peer = echo;
    assert_ok(sf_fetch_stand_in(app, peer, "Got", NULL));
    const sf_fetch_request call = { .url = "https://example.com/",
                                    .method = "PUT",
                                    .headers = SF_NAMES("X-Own: yes"),
                                    .type = "text/plain",
                                    .body = "Hello",
                                    .size = 5,
                                    .timeout = "5s",
                                    .maxSize = 100 };
    assert_true(sf_fetch_is_url(arena, call.url));
    sf_fetch_response answer;
    assert_ok(sf_fetch(app, sf_test_task(test)->db, &call, &answer, NULL));
    assert_string_equal(answer.body, "Got PUT text/plain");
}

static void it_runs_inside_another_program(void **state)
{
    (void)state;
    sf_app_options inner = options;
    inner.settings = SF_NAMES("SF_LISTEN=127.0.0.1:0", "SF_THREADS=8", "SF_LOG_LEVEL=error",
                              sf_arena_printf(arena, "SF_DATA_DIR=%s/inner", sf_app_data_dir(app)));
    sf_error error;
    sf_app *running = sf_start(&inner, &error);
    if (!running)
        fail_msg("%s", error.message);
    assert_true(sf_app_serving(running));
    sf_stop(running);
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        TEST(values_and_text),
        TEST(the_app_and_its_database),
        TEST(guarded_routes_and_their_events),
        TEST(streams_files_and_pages),
        TEST(limits_and_refusals),
        TEST(jobs_and_mail),
        TEST(accounts),
        TEST(calls_to_other_servers),
        TEST(it_runs_inside_another_program),
    };
    return argc > 1 ? sf_main(argc, argv, &options) : cmocka_run_group_tests(tests, NULL, NULL);
}
