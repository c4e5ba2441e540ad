/*
 * Seeded random steps by an owner, a thief who has learnt the password, and a reader of the owner's
 * mail. The owner can always end up alone in the account, and the other two never gain by a link.
 */
/* test: on-postgresql:no-sanitizer */
#include "support/account.h"

#include "totp/totp.h"

enum { SEEDS = 6, STEPS = 70, MOST = 4 * STEPS };
enum { OWNER, THIEF, READER, ACTORS };

#define HOUR INT64_C(3600000)
#define WEEK (168 * HOUR)

typedef struct list {
    const char *items[MOST];
    size_t count;
} list;

typedef struct standing {
    const char *email, *password, *secret;
    bool closed;
} standing;

typedef struct actor {
    list passwords, secrets, links, tokens;
    sf_test_client *browser; /* the one that last signed in */
} actor;

static struct {
    unsigned seed;
    int names;
    actor actors[ACTORS];
    standing now;

    /* The first change that was not the owner's, or that was a reset, and what stood before it. */
    const char *change;
    standing before;
    int64_t changed_at;
} world;

static int recoveries, refusals;

static size_t roll(size_t sides)
{
    world.seed = world.seed * 1103515245 + 12345;
    return (world.seed >> 16) % sides;
}

static void add(list *to, const char *item)
{
    assert_true(to->count < MOST);
    to->items[to->count++] = scratch_printf("%s", item);
}

static bool has(const list *in, const char *item)
{
    for (size_t i = 0; i < in->count; i++)
        if (strcmp(in->items[i], item) == 0)
            return true;
    return false;
}

/* Mostly one of the latest, which are the likeliest to work. */
static const char *any(const list *of)
{
    return of->count ? of->items[of->count - 1 - roll(roll(of->count) + 1)] : "none";
}

static int64_t now(void)
{
    return sf_app_now(sf_test_task(app)->app);
}

static const char *code_of(const char *secret)
{
    char code[SF_AUTH_TOTP_DIGITS + 1];
    if (!secret)
        return "";
    sf_test_advance(app, "30s");
    assert_true(sf_auth_totp_code(secret, now() / SF_AUTH_TOTP_STEP_MS, code));
    return scratch_printf("%s", code);
}

static const char *new_password(int who)
{
    add(&world.actors[who].passwords, scratch_printf("gravel lantern harbour %d", ++world.names));
    return world.actors[who].passwords.items[world.actors[who].passwords.count - 1];
}

static const char *new_address(int who)
{
    return scratch_printf("%s%d@example.com", (const char *[]){ "ada", "thief", "reader" }[who],
                          ++world.names);
}

static bool reads(int who, const char *address)
{
    return who == THIEF ? *address == 't' : who == OWNER ? *address == 'a' : *address != 't';
}

/* Hands each recovery link to those who read its mailbox, and returns the last other token. */
static const char *deliver(void)
{
    const char *other = NULL;
    for (const char *mail; (mail = sf_test_take_mail(app));) {
        const char *to = strstr(mail, "To: ") + 4, *token = strstr(mail, "?token=");
        if (!token)
            continue;
        token = scratch_printf("%.*s", (int)strcspn(token + 7, "\r\n"), token + 7);
        if (!strstr(mail, "/account/recover") || strchr(token, '~')) {
            other = token;
            continue;
        }
        assert_true(reads(OWNER, to));
        add(&world.actors[OWNER].links, token);
        add(&world.actors[READER].links, token);
    }
    return other;
}

static const char *latest_change(void)
{
    return stored("SELECT max(id) AS it FROM auth_changes WHERE user_id = 1");
}

static void note_change(int who, bool by_reset)
{
    if (world.change || (who == OWNER && !by_reset))
        return;
    world.change = scratch_printf("%s", latest_change());
    world.before = world.now;
    world.changed_at = now();
}

static sf_test_client *sign_in(int who)
{
    actor *it = &world.actors[who];
    if (world.now.closed || !has(&it->passwords, world.now.password))
        return NULL;
    sf_test_client *client = stranger();
    const sf_test_response *reply = sf_test_post(client, "/api/login", "email=%s&password=%s",
                                                 world.now.email, world.now.password);
    if (world.now.secret && reply->status == 200 && has(&it->secrets, world.now.secret))
        reply = sf_test_post(client, "/api/2fa/verify", "challenge=%s&code=%s",
                             sf_test_json(reply, "challenge"), code_of(world.now.secret));
    if (!sf_test_json(reply, "token"))
        return NULL;
    add(&it->tokens, sf_test_json(reply, "token"));
    return it->browser = client;
}

static const sf_test_response *confirmed(sf_test_client *client, const char *path, const char *more)
{
    return sf_test_post(client, path, "password=%s&code=%s&%s", world.now.password,
                        code_of(world.now.secret), more);
}

static void change_something(int who)
{
    actor *it = &world.actors[who];
    sf_test_client *client = sign_in(who);
    if (!client)
        return;
    standing next = world.now;
    const sf_test_response *reply;
    size_t kind = roll(who == OWNER ? 6 : 9);
    if (kind < 2) {
        next.password = new_password(who);
        reply = sf_test_post(client, "/api/password", "currentPassword=%s&newPassword=%s",
                             world.now.password, next.password);
    } else if (kind < 4) {
        next.email = new_address(who);
        reply = confirmed(client, "/api/email", scratch_printf("email=%s", next.email));
        const char *token = reply->status == 200 ? deliver() : NULL;
        if (!token)
            return;
        reply = sf_test_post(client, "/api/email/confirm", "token=%s", token);
    } else if (kind < 6 && world.now.secret) {
        next.secret = NULL;
        reply = confirmed(client, "/api/2fa/disable", "");
    } else if (kind < 6) {
        if (!(next.secret = sf_test_json(confirmed(client, "/api/2fa/enrol", ""), "secret")))
            return;
        add(&it->secrets, next.secret);
        reply = sf_test_post(client, "/api/2fa/confirm", "code=%s", code_of(next.secret));
    } else if (kind == 6) {
        next.closed = true;
        reply = confirmed(client, "/api/account/delete", "");
    } else {
        const char *key = sf_test_json(confirmed(client, "/api/keys", "name=key"), "key");
        if (key && world.change)
            add(&it->tokens, key);
        for (int i = 0; kind == 8 && world.change && i < 6; i++)
            sf_test_post(client, "/api/password",
                         "currentPassword=wrong&newPassword=" PASSWORD "s");
        return;
    }
    if (reply->status != 200)
        return;
    if (sf_test_json(reply, "token"))
        add(&it->tokens, sf_test_json(reply, "token"));
    note_change(who, false);
    world.now = next;
}

static void reset(int who)
{
    if (world.now.closed || !reads(who, world.now.email))
        return;
    sf_test_post(stranger(), "/api/reset", "email=%s", world.now.email);
    const char *token = deliver(), *password = new_password(who);
    if (!token)
        return;
    sf_assert_status(confirm_reset(stranger(), token, password), 200);
    note_change(who, true);
    world.now.password = password;
}

/* The reader tries a link with what a reset has given, or has been set under that. */
static void try_link(const char *link, const char *password)
{
    actor *it = &world.actors[READER];
    const sf_test_response *reply =
        sf_test_post(it->browser && roll(2) ? it->browser : stranger(), "/api/account/recover",
                     "token=%s&formerPassword=%s&code=%s&password=" NEW_PASSWORD, link, password,
                     code_of(it->secrets.count ? any(&it->secrets) : NULL));
    if (reply->status != 400 && reply->status != 429)
        sf_assert_json(reply, "code", "wrong_proof");
    refusals += reply->status == 401;
}

static void take_the_freed_address(void)
{
    if (world.change && (world.now.closed || strcmp(world.now.email, world.before.email) != 0))
        sf_auth_add_user(sf_test_task(app), world.before.email, NEW_PASSWORD, NULL, NULL, NULL);
}

/* Any link will do whose page lists the change. */
static const char *find_page(sf_test_client *client)
{
    const list *links = &world.actors[OWNER].links;
    for (size_t i = links->count; i-- > 0;) {
        const char *page = scratch_printf("/account/recover?token=%s", links->items[i]);
        if (strstr(sf_test_get(client, page)->body, scratch_printf("value=\"%s\"", world.change)))
            return page;
    }
    fail_msg("no link offers change %s", world.change);
    return NULL;
}

static void recover(void)
{
    /* By then a notice that was held back is mailed, and the tries that strangers share are back.
     */
    sf_test_advance(app, "61m");
    deliver();
    sf_test_client *ada = stranger();
    standing then = world.before;
    sf_assert_status(sf_test_post(ada, find_page(ada), "change=%s", world.change), 303);
    sf_assert_status(
        sf_test_post(ada, "/account/recover/prove", "formerPassword=%s", then.password), 303);
    if (then.secret)
        sf_assert_status(sf_test_post(ada, "/login/verify", "challenge=%s&code=%s",
                                      sf_test_cookie(ada, "sf_challenge"), code_of(then.secret)),
                         303);
    if (strstr(sf_test_get(ada, "/account/recover/finish")->body, "name=\"email\"")) {
        then.email = new_address(OWNER);
        sf_test_post(ada, "/account/recover/finish", "email=%s", then.email);
        sf_test_post(ada, scratch_printf("/account/recover?token=%s", deliver()), "change=%s",
                     world.change);
    }
    then.password = new_password(OWNER);
    assert_redirect(sf_test_post(ada, "/account/recover/finish", "password=%s", then.password),
                    "/login?next=%2Faccount");
    world.now = then;
    world.change = NULL;
    recoveries++;

    assert_non_null(ada = sign_in(OWNER));
    sf_assert_json(sf_test_get(ada, "/api/me"), "id", "1");
    sf_assert_json(sf_test_get(ada, "/api/2fa"), "enabled", then.secret ? "true" : "false");
    for (actor *other = &world.actors[THIEF]; other < world.actors + ACTORS; other++) {
        while (other->tokens.count)
            assert_int_equal(status_with(other->tokens.items[--other->tokens.count]), 401);
        sf_assert_status(sf_test_post(stranger(), "/api/login", "email=%s&password=%s", then.email,
                                      any(&other->passwords)),
                         401);
    }
}

static void take_a_step(void)
{
    int who = (int)roll(ACTORS);
    const actor *reader = &world.actors[READER];
    const char *password = world.now.password;
    size_t kind = roll(20), links = reader->links.count;
    if (kind < 9) {
        change_something(who);
    } else if (kind < 11) {
        reset(who);
        deliver();
        if (who == READER && roll(2))
            change_something(READER);
        password = world.now.password;
        deliver();
        links = reader->links.count;
        change_something(who);
    } else if (kind < 14) {
        try_link(any(&reader->links), any(&reader->passwords));
    } else if (kind < 16 && has(&world.actors[OWNER].passwords, world.now.password)) {
        add(&world.actors[THIEF].passwords, world.now.password);
        if (world.now.secret && roll(2))
            add(&world.actors[THIEF].secrets, world.now.secret);
        change_something(THIEF);
    } else if (kind == 16) {
        take_the_freed_address();
    } else if (kind == 17 && world.change) {
        recover();
    } else {
        int64_t hours = (int64_t)roll(90) + 1;
        if (world.change && now() + (hours + 4) * HOUR > world.changed_at + WEEK)
            recover();
        sf_test_advance(app, scratch_printf("%dh", (int)hours));
    }
    deliver();

    /* The reader's best chance is a new link, with the password that stood before its change. */
    if (reader->links.count > links && has(&reader->passwords, password))
        try_link(reader->links.items[reader->links.count - 1], password);
}

static void the_owner_always_gets_the_account_back(void **state)
{
    const char *asked = getenv("TEST_SEEDS");
    unsigned seeds = asked ? (unsigned)strtoul(asked, NULL, 10) : SEEDS;
    for (unsigned seed = 1; seed <= seeds; seed++) {
        print_message("seed %u\n", seed);
        account_start(NULL);
        memset(&world, 0, sizeof world);
        world.seed = seed;
        world.now = (standing){ .email = ADA, .password = PASSWORD };
        add(&world.actors[OWNER].passwords, PASSWORD);
        for (int i = 0; i < STEPS; i++)
            take_a_step();
        if (world.change)
            recover();
        account_stop(NULL);
    }
    print_message("%d recoveries, %d proofs refused\n", recoveries, refusals);
    assert_true(recoveries >= (int)seeds && refusals >= (int)seeds);
}

int main(void)
{
    const struct CMUnitTest tests[] = { TEST(the_owner_always_gets_the_account_back) };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
