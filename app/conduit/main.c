/*
 * Conduit, the blogging API that the RealWorld project specifies. Its sign-in routes call
 * sf_auth_run, so they get the limits, second factor and audit log of the built-in ones, and its
 * tokens are ordinary sessions.
 *
 *     SF_DATA_DIR=.data/conduit build/sf-conduit
 *     curl localhost:8080/api/users --json \
 *         '{"user": {"username": "ada", "email": "ada@example.com",
 *                    "password": "harbour lantern gravel"}}'
 *     curl localhost:8080/api/user -H 'Authorization: Token TOKEN'
 *
 * SF_PASSWORD_MIN_LENGTH=8 gives the specification's length. RealWorld's own tests use passwords
 * such as "password123", so they also need SF_PASSWORD_MIN_BITS=0, which no real site should set.
 * Unlike the built-in routes, the specification signs up without proving the email, tells when one
 * is taken, and changes an email or a password without asking for the old password.
 *
 * Where the specification is silent:
 *
 * - An account with a second factor gets a 401 with a `challenge`, and POST /api/users/verify takes
 *   {"user": {"challenge": ..., "code": ...}}. No route enrols a factor.
 * - User names and tags are shown as typed, and compared without regard to case.
 * - A slug has the title's words and a random ending, and changes with the title.
 * - A page has at most 100 articles. Its cost grows with the number that it must count.
 * - The tags are those among the 1,000 that were put on the newest articles, the most used first.
 */
#include "conduit.sql.h"

#include <sf/auth.h>
#include <string.h>

extern const sf_file conduit_files[];

static const sf_slot article_slot = SF_SLOT(int64_t);

/* Every error is {"errors": {SUBJECT: [TEXT]}}, where the subject is a field or a code. */
static sf_response *shape_error(sf_request *req, const sf_problem *problem)
{
    sf_arena *arena = sf_request_arena(req);
    json_t *errors = sf_json_make(arena, SF_JSON());
    for (size_t i = 0; i < problem->fieldCount; i++) {
        const sf_field_problem *field = &problem->fields[i];
        bool blank = strcmp(field->code, "blank") == 0 || strcmp(field->code, "required") == 0;
        const char *const *texts = SF_NAMES(blank ? "can't be blank" : field->sentence);
        json_object_set(errors, field->name, sf_json_make(arena, SF_DATA(texts)));
    }
    if (!problem->fieldCount) {
        const char *subject = problem->code ? problem->code : "request", *text = problem->sentence;
        if (problem->status == 401 && !problem->code)
            subject = "token", text = sf_auth_request_token(req) ? "is invalid" : "is missing";
        json_object_set(errors, subject, sf_json_make(arena, SF_DATA(SF_NAMES(text))));
    }
    json_t *body = sf_json_make(arena, SF_JSON("errors", errors));
    json_object_update(body, (json_t *)problem->members); /* such as the offer of a proof of work */
    return sf_reply(req, problem->status, SF_DATA(body));
}

/* Answers {NAME: the first row}. */
static sf_response *reply_one(sf_request *req, int status, const char *name, const sf_rows *rows)
{
    if (!sf_rows_count(rows))
        return sf_reply_error(req, 404, name, "not found");
    return sf_reply(req, status, SF_JSON(name, json_array_get(sf_rows_json(rows), 0)));
}

static const char *canonical(sf_request *req, const char *field)
{
    return sf_text_canonical(sf_request_arena(req), sf_request_field(req, field));
}

static const char *trimmed(sf_request *req, const char *field)
{
    return sf_text_trim(sf_request_arena(req), sf_request_field(req, field));
}

/* The first words of `text` that ASCII can spell, and a random ending that makes them unique. */
static const char *slug_of(sf_arena *arena, const char *text)
{
    char words[64];
    size_t size = 0;
    for (text = sf_text_canonical(arena, text); text && *text && size < sizeof words - 1; text++) {
        if (strchr("abcdefghijklmnopqrstuvwxyz0123456789", *text))
            words[size++] = *text;
        else if (size && words[size - 1] != '-')
            words[size++] = '-';
    }
    if (size && words[size - 1] != '-')
        words[size++] = '-';
    const char *ending = sf_text_plain_code(arena, sf_random_token(arena));
    return ending ? sf_arena_printf(arena, "%.*s%.10s", (int)size, words, ending) : NULL;
}

/* Users */

/* An account has a profile however it was made, so one from `user add` works too. */
static sf_status add_profile(const sf_task *task, const sf_auth_account *account, sf_error *error)
{
    sf_db_query(task->db, SQL_ADD_PROFILE, account->id, slug_of(task->arena, "user"));
    return sf_db_status(task->db, error);
}

static bool save_username(sf_request *req, int64_t id, void *unused)
{
    (void)unused;
    const char *name = trimmed(req, "user.username");
    return !name || sf_rows_status(sf_db_query(sf_request_db(req), SQL_RENAME_PROFILE, id, name,
                                               canonical(req, "user.username"))) == SF_OK;
}

static bool save_profile(sf_request *req, int64_t id, void *unused)
{
    const char *bio = sf_request_field(req, "user.bio");
    sf_db_query(sf_request_db(req), SQL_DESCRIBE_PROFILE, id, sf_request_has(req, "user.bio"),
                sf_text_is_blank(bio) ? NULL : bio, sf_request_has(req, "user.image"),
                sf_request_field(req, "user.image"));
    return save_username(req, id, unused);
}

static sf_response *reply_user(sf_request *req, int status, int64_t id, const char *token)
{
    return reply_one(req, status, "user",
                     sf_db_query(sf_request_db(req), SQL_SHOW_USER, id, token));
}

static sf_response *reply_outcome(sf_request *req, int status, sf_auth_outcome outcome)
{
    switch (outcome.result.cause) {
    case SF_AUTH_OK:
        break;
    case SF_AUTH_WRONG_PASSWORD:
        return sf_reply_error(req, 401, "credentials", "invalid");
    case SF_AUTH_NAME_TAKEN:
        return sf_reply_error(req, 409, "email", "has already been taken");
    case SF_AUTH_DECLINED:
        return sf_reply_error(req, 409, "username", "has already been taken");
    default:
        return sf_auth_refusal(req, outcome.result);
    }
    if (outcome.challenge)
        return sf_reply_error_with(req, sf_reply_error(req, 401, "code", "is needed"),
                                   SF_JSON("challenge", outcome.challenge));
    return reply_user(req, status, outcome.id,
                      outcome.token ? outcome.token : sf_auth_request_token(req));
}

static sf_response *log_in(sf_request *req)
{
    return reply_outcome(req, 200,
                         sf_auth_run(req, &sf_auth_login_flow,
                                     SF_JSON("email", sf_request_field(req, "user.email"),
                                             "password", sf_request_field(req, "user.password"))));
}

static sf_response *verify(sf_request *req)
{
    return reply_outcome(req, 200,
                         sf_auth_run(req, &sf_auth_verify_flow,
                                     SF_JSON("challenge", sf_request_field(req, "user.challenge"),
                                             "code", sf_request_field(req, "user.code"))));
}

/* Runs a flow that takes an email and a password, with `save` in its transaction. */
static sf_response *save_user(sf_request *req, int status, const sf_auth_flow *flow,
                              sf_auth_step *save)
{
    const char *name = trimmed(req, "user.username");
    if (name && (*name == '.' || strpbrk(name, "/\\?#%\t\r\n")))
        return sf_reply_invalid(req, "user.username", "must fit in the path of a URL");
    return reply_outcome(
        req, status,
        sf_auth_run_with(req, flow,
                         SF_JSON("email", sf_request_field(req, "user.email"), "password",
                                 sf_request_field(req, "user.password")),
                         save, NULL));
}

static sf_response *sign_up(sf_request *req)
{
    return save_user(req, 201, &sf_auth_register_flow, save_username);
}

static sf_response *change_user(sf_request *req)
{
    return save_user(req, 200, &sf_auth_update_flow, save_profile);
}

static sf_response *show_user(sf_request *req)
{
    return reply_user(req, 200, sf_request_user_id(req), sf_auth_request_token(req));
}

static sf_response *show_profile(sf_request *req)
{
    return reply_one(req, 200, "profile",
                     sf_db_query(sf_request_db(req), SQL_SHOW_PROFILE, canonical(req, "username"),
                                 sf_request_user_id(req)));
}

static bool is_post(const sf_request *req)
{
    return strcmp(sf_request_method(req), "POST") == 0;
}

static sf_response *set_following(sf_request *req)
{
    const sf_rows *done = sf_db_query(sf_request_db(req), is_post(req) ? SQL_FOLLOW : SQL_UNFOLLOW,
                                      canonical(req, "username"), sf_request_user_id(req));
    return sf_rows_status(done) == SF_OK ? show_profile(req)
                                         : sf_reply_error(req, 404, "profile", "not found");
}

/* Articles */

/* The refusal, if there is no such row or it must be the user's `own` and is not. */
static sf_response *check_found(sf_request *req, const char *name, const sf_rows *found, bool own)
{
    if (!sf_rows_count(found))
        return sf_reply_error(req, 404, name, "not found");
    if (own && sf_rows_int(found, 0, "author_id") != sf_request_user_id(req))
        return sf_reply_error(req, 403, name, "forbidden");
    return NULL;
}

static sf_response *find_article(sf_request *req, const char *whose)
{
    const sf_rows *found =
        sf_db_query(sf_request_db(req), SQL_FIND_ARTICLE, canonical(req, "slug"));
    sf_request_put(req, &article_slot, &(int64_t){ sf_rows_int(found, 0, "id") });
    return check_found(req, "article", found, strcmp(whose, "own") == 0);
}

static int64_t article_of(sf_request *req)
{
    return *(const int64_t *)sf_request_get(req, &article_slot);
}

static sf_response *reply_article(sf_request *req, int status, int64_t id)
{
    return reply_one(
        req, status, "article",
        sf_db_query(sf_request_db(req), SQL_SHOW_ARTICLE, id, sf_request_user_id(req)));
}

static sf_response *show_article(sf_request *req)
{
    return reply_article(req, 200, article_of(req));
}

/* `key` is the author's id for a new article, and else the article's. */
static sf_response *save_article(sf_request *req, int status, const char *statement, int64_t key)
{
    sf_db *db = sf_request_db(req);
    sf_arena *arena = sf_request_arena(req);
    const char *title = trimmed(req, "article.title");
    sf_db_begin(db);
    const sf_rows *saved = sf_db_query(
        db, statement, key, sf_app_now(sf_request_app(req)), slug_of(arena, title), title,
        sf_request_field(req, "article.description"), sf_request_field(req, "article.body"));
    int64_t id = sf_rows_int(saved, 0, "id");
    const json_t *tags = id ? sf_request_json(req, "article.tagList") : NULL;
    if (tags)
        sf_db_query(db, SQL_DELETE_TAGS, id);
    for (size_t i = 0; i < json_array_size(tags); i++) {
        const char *tag = sf_text_trim(arena, json_string_value(json_array_get(tags, i)));
        sf_db_query(db, SQL_ADD_TAG, id, i, tag, sf_text_canonical(arena, tag));
    }
    sf_db_commit(db);
    return reply_article(req, status, id);
}

static sf_response *add_article(sf_request *req)
{
    return save_article(req, 201, SQL_ADD_ARTICLE, sf_request_user_id(req));
}

static sf_response *change_article(sf_request *req)
{
    return save_article(req, 200, SQL_CHANGE_ARTICLE, article_of(req));
}

static sf_response *delete_article(sf_request *req)
{
    sf_db_query(sf_request_db(req), SQL_DELETE_ARTICLE, article_of(req));
    return sf_reply_empty(req, 204);
}

static sf_response *set_favorite(sf_request *req)
{
    const sf_rows *done =
        sf_db_query(sf_request_db(req), is_post(req) ? SQL_FAVORITE : SQL_UNFAVORITE,
                    article_of(req), sf_request_user_id(req));
    return reply_article(req, 200, sf_rows_status(done) == SF_OK ? article_of(req) : 0);
}

/* One page of the articles that `source` finds by `key`, narrowed by a tag and an author. */
static sf_response *reply_list(sf_request *req, const char *source, const char *key,
                               const char *tag, const char *author)
{
    sf_db *db = sf_request_db(req);
    sf_arena *arena = sf_request_arena(req);
    const char *with =
        sf_arena_printf(arena, "WITH candidates AS (%s), found AS (%s)", source, SQL_NARROWED);
    const sf_rows *count =
        sf_db_query(db, sf_arena_printf(arena, "%s %s", with, SQL_COUNT_FOUND), key, tag, author);
    sf_rows *page = sf_db_query(db, sf_arena_printf(arena, "%s %s", with, SQL_LIST_FOUND), key, tag,
                                author, sf_request_user_id(req), sf_request_int(req, "limit"),
                                sf_request_int(req, "offset"));
    return sf_reply(req, 200,
                    SF_JSON("articles", page, "articlesCount", sf_rows_int(count, 0, "total")));
}

/* A blank filter is no filter. */
static const char *filter(sf_request *req, const char *name)
{
    return sf_text_is_blank(sf_request_field(req, name)) ? NULL : canonical(req, name);
}

static sf_response *list_articles(sf_request *req)
{
    const char *tag = filter(req, "tag"), *author = filter(req, "author"),
               *fan = filter(req, "favorited");
    if (fan)
        return reply_list(req, SQL_BY_FAVORITE, fan, tag, author);
    if (author)
        return reply_list(req, SQL_BY_AUTHOR, author, tag, NULL);
    return reply_list(req, tag ? SQL_BY_TAG : SQL_ALL_ARTICLES, tag, NULL, NULL);
}

static sf_response *list_feed(sf_request *req)
{
    return reply_list(req, SQL_BY_FOLLOWER, sf_request_user(req)->id, NULL, NULL);
}

static sf_response *list_tags(sf_request *req)
{
    return sf_reply_row(req, 200, sf_db_query(sf_request_db(req), SQL_LIST_TAGS));
}

/* Comments */

static sf_response *list_comments(sf_request *req)
{
    return sf_reply_walk_json(req, "comments",
                              sf_walk_query(sf_request_arena(req), "id", SQL_LIST_COMMENTS,
                                            article_of(req), sf_request_user_id(req)));
}

static sf_response *add_comment(sf_request *req)
{
    sf_db *db = sf_request_db(req);
    int64_t article = article_of(req), user = sf_request_user_id(req);
    const sf_rows *added =
        sf_db_query(db, SQL_ADD_COMMENT, article, user, sf_app_now(sf_request_app(req)),
                    sf_request_field(req, "comment.body"));
    if (sf_rows_status(added) == SF_CONFLICT)
        return sf_reply_error(req, 404, "article", "not found");
    return reply_one(req, 201, "comment",
                     sf_db_query(db, SQL_LIST_COMMENTS " AND comments.id = $3", article, user,
                                 sf_rows_int(added, 0, "id")));
}

static sf_response *delete_comment(sf_request *req)
{
    sf_db *db = sf_request_db(req);
    int64_t id = sf_request_int(req, "id");
    sf_response *refusal =
        check_found(req, "comment", sf_db_query(db, SQL_FIND_COMMENT, id, article_of(req)), true);
    if (refusal)
        return refusal;
    sf_db_query(db, SQL_DELETE_COMMENT, id);
    return sf_reply_empty(req, 204);
}

/* clang-format off */
#define ROUTE(...) &(const sf_route){ __VA_ARGS__, .anyOrigin = true }
#define READS .rateLimit = { .keyPrefix = "read", .limit = 600, .window = "1m" }
#define WRITES .requireAuth = true, .rateLimit = { .keyPrefix = "write", .limit = 120, .window = "1m", .by = SF_BY_USER }

/* A body is one object under a name. */
#define BODY(wrapper, ...) .fields = SF_FIELDS( \
    { .name = (wrapper), .type = SF_OBJECT, .required = true, .fields = SF_FIELDS(__VA_ARGS__) })
#define CREDENTIALS(needed) \
    { .name = "email", .type = SF_EMAIL, .required = (needed), .notBlank = true }, \
    { .name = "password", .type = SF_PASSWORD, .required = (needed), .notBlank = true }
#define TEXT(field, needed, most) { .name = (field), .required = (needed), .notBlank = true, .max = (most) }
#define ARTICLE(needed) BODY("article", TEXT("title", needed, 200), TEXT("description", needed, 1000), \
    TEXT("body", needed, 100000), { .name = "tagList", .many = true, .notBlank = true, .max = 60, .maxItems = 20 })
#define PAGING \
    { .name = "limit", .in = SF_QUERY, .type = SF_INTEGER, .min = 1, .max = 100, .fallback = "20" }, \
    { .name = "offset", .in = SF_QUERY, .type = SF_INTEGER, .fallback = "0" }

/* The first three are limited by their flows. With `deferBody`, a malformed guess counts too. */
static const sf_route *const routes[] = {
    ROUTE(SF_POST("/api/users", sign_up), BODY("user", TEXT("username", true, 60), CREDENTIALS(true))),
    ROUTE(SF_POST("/api/users/login", log_in), .deferBody = true, BODY("user", CREDENTIALS(true))),
    ROUTE(SF_POST("/api/users/verify", verify), .deferBody = true,
          BODY("user", TEXT("challenge", true, 200), TEXT("code", true, 200))),
    ROUTE(SF_GET("/api/user", show_user), READS, .requireAuth = true),
    ROUTE(SF_PUT("/api/user", change_user), WRITES,
          BODY("user", TEXT("username", false, 60), CREDENTIALS(false),
               { .name = "bio", .nullable = true, .max = 2000 },
               { .name = "image", .type = SF_URL, .nullable = true, .max = 2000 })),

    ROUTE(SF_GET("/api/profiles/:username", show_profile), READS),
    ROUTE(SF_POST("/api/profiles/:username/follow", set_following), WRITES),
    ROUTE(SF_DELETE("/api/profiles/:username/follow", set_following), WRITES),

    ROUTE(SF_GET("/api/tags", list_tags), READS),
    ROUTE(SF_GET("/api/articles", list_articles), READS,
          .fields = SF_FIELDS(PAGING, { .name = "tag", .in = SF_QUERY }, { .name = "author", .in = SF_QUERY },
                              { .name = "favorited", .in = SF_QUERY })),
    ROUTE(SF_GET("/api/articles/feed", list_feed), READS, .requireAuth = true, .fields = SF_FIELDS(PAGING)),
    ROUTE(SF_POST("/api/articles", add_article), WRITES, ARTICLE(true)),
    ROUTE(SF_GET("/api/articles/:slug", show_article), READS, .authorize = { find_article, "any" }),
    ROUTE(SF_PUT("/api/articles/:slug", change_article), WRITES, .authorize = { find_article, "own" }, ARTICLE(false)),
    ROUTE(SF_DELETE("/api/articles/:slug", delete_article), WRITES, .authorize = { find_article, "own" }),
    ROUTE(SF_POST("/api/articles/:slug/favorite", set_favorite), WRITES, .authorize = { find_article, "any" }),
    ROUTE(SF_DELETE("/api/articles/:slug/favorite", set_favorite), WRITES, .authorize = { find_article, "any" }),

    ROUTE(SF_GET("/api/articles/:slug/comments", list_comments), READS, .authorize = { find_article, "any" }),
    ROUTE(SF_POST("/api/articles/:slug/comments", add_comment), WRITES, .authorize = { find_article, "any" },
          BODY("comment", TEXT("body", true, 5000))),
    ROUTE(SF_DELETE("/api/articles/:slug/comments/:id", delete_comment), WRITES, .authorize = { find_article, "any" },
          .fields = SF_FIELDS({ .name = "id", .in = SF_PATH, .type = SF_INTEGER })),
    NULL,
};
/* clang-format on */

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    const sf_auth_options options = { .withoutRoutes = true, .scheme = "Token" };
    sf_status status = sf_auth_set_options(app, &options, error);
    return status == SF_OK
               ? sf_auth_add_hooks(app, &(sf_auth_hooks){ .created = add_profile }, error)
               : status;
}

static const sf_module conduit_module = {
    .name = "conduit",
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .routes = routes,
    .files = conduit_files,
    .configure = configure,
};

int main(int argc, char **argv)
{
    const sf_app_options options = {
        .name = "Conduit",
        .version = SF_VERSION,
        .modules = (const sf_module *const[]){ &conduit_module, NULL },
        .onError = shape_error,
    };
    return sf_main(argc, argv, &options);
}
