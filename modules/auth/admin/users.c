/* What an administrator reads about accounts, and does to them. */
#include "admin.h"

#include "flows/flows.h"
#include "password/password.h"

#include <inttypes.h>
#include <string.h>

/* clang-format off */
#define ID { .name = "id", .type = SF_INTEGER, .required = true }
#define FEATURE { .name = "feature", .required = true, .max = 200 }
/* clang-format on */

static int64_t number(const sf_auth_call *call, const char *name)
{
    return json_integer_value(json_object_get(call->values, name));
}

/* A full page may have another after it. */
static bool is_full(const sf_rows *rows)
{
    return sf_rows_count(rows) == SF_AUTH_PAGE_SIZE;
}

static sf_auth_result search(sf_auth_call *call)
{
    sf_arena *arena = call->task.arena;
    const char *text = sf_auth_value(call, "q");
    sf_rows *found = sf_auth_search_users(&call->task, text, sf_auth_value(call, "after"));
    json_t *users = sf_rows_json(found);
    for (size_t i = 0; i < json_array_size(users); i++) {
        const char *const *features = sf_auth_words(arena, sf_rows_text(found, i, "features"));
        json_t *list =
            sf_json_make(arena, SF_DATA(features ? features : (const char *const[]){ NULL }));
        if (json_object_set(json_array_get(users, i), "features", list) != 0)
            return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    }
    const char *last = is_full(found) ? sf_rows_text(found, SF_AUTH_PAGE_SIZE - 1, "name") : NULL;
    if (call->onPage)
        sf_auth_give(call, SF_JSON("q", text, "startsOnly", sf_admin_searches_starts(&call->task)));
    return sf_auth_give(call, SF_JSON("accounts", users, "after", last));
}

static sf_response *draw_search(sf_auth_call *call)
{
    return sf_admin_draw(call, search);
}

static const sf_auth_flow search_flow = {
    SF_AUTH_API("GET", "/api/admin/accounts"),
    .summary = "Search the accounts by name",
    SF_ADMIN_READS,
    .fields = SF_FIELDS({ .name = "q", .in = SF_QUERY, .max = 254 },
                        { .name = "after", .in = SF_QUERY, .max = 254 }),
    .run = search,
    .results = SF_FIELDS(
        { "accounts", SF_OBJECT, .required = true, .many = true,
          .fields = SF_FIELDS({ "id", SF_INTEGER, .required = true }, { "name", .required = true },
                              { "features", .required = true, .many = true },
                              { "disabled", SF_BOOLEAN, .required = true },
                              { "createdAt", .required = true }) },
        { "after", .required = true, .nullable = true }),
    .page = { "/admin/users", "admin/users.html", .draw = draw_search },
};

static sf_auth_result list_events(sf_auth_call *call)
{
    int64_t id = number(call, "account");
    sf_rows *found = sf_auth_list_events(&call->task, id, number(call, "before"));
    json_t *events = sf_rows_json(found);
    for (size_t i = 0; call->onPage && i < json_array_size(events); i++) {
        const char *when = sf_admin_time(call->task.arena, sf_rows_int(found, i, "at"));
        if (json_object_set_new(json_array_get(events, i), "when", json_string(when)) != 0)
            return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    }
    if (is_full(found))
        sf_auth_give(call, SF_JSON("before", sf_rows_int(found, SF_AUTH_PAGE_SIZE - 1, "id")));
    if (call->onPage && id)
        sf_auth_give(call, SF_JSON("account", SF_JSON("id", id, "name",
                                                      sf_auth_user_get(&call->task, id).name)));
    return sf_auth_give(call, SF_JSON("events", events));
}

static sf_response *draw_events(sf_auth_call *call)
{
    return sf_admin_draw(call, list_events);
}

static const sf_auth_flow events_flow = {
    SF_AUTH_API("GET", "/api/admin/events"),
    .summary = "Read the audit log, the newest first",
    SF_ADMIN_READS,
    .fields = SF_FIELDS({ .name = "account", .type = SF_INTEGER, .in = SF_QUERY },
                        { .name = "before", .type = SF_INTEGER, .in = SF_QUERY }),
    .run = list_events,
    .results =
        SF_FIELDS({ "events", SF_OBJECT, .required = true, .many = true,
                    .fields = SF_FIELDS({ "id", SF_INTEGER, .required = true },
                                        { "at", .required = true }, { "event", .required = true },
                                        { "name", .required = true, .nullable = true },
                                        { "address", .required = true, .nullable = true },
                                        { "detail", .required = true, .nullable = true },
                                        { "by", .required = true, .nullable = true }) },
                  { .name = "before", .type = SF_INTEGER }),
    .page = { "/admin/events", "admin/events.html", .draw = draw_events },
};

static sf_auth_result show(sf_auth_call *call)
{
    const sf_auth_account it = sf_auth_user_get(&call->task, number(call, "id"));
    if (!it.id)
        return sf_auth_refuse_with(&sf_auth_no_account);
    /* clang-format off */
    return sf_auth_give(call, SF_JSON("account", SF_JSON(
        "id", it.id,
        "name", it.name,
        "features", it.features,
        "disabled", it.disabled,
        "hasPassword", it.hasPassword,
        "secondFactor", (bool)sf_auth_factors_owed(&call->task, &it, NULL))));
    /* clang-format on */
}

static sf_response *draw_account(sf_auth_call *call)
{
    return sf_admin_draw(call, show);
}

static const sf_auth_flow show_flow = {
    SF_AUTH_API("GET", "/api/admin/accounts/:id"),
    .summary = "Show an account",
    SF_ADMIN_READS,
    .fields = SF_FIELDS(ID),
    .run = show,
    .results = SF_FIELDS(
        { "account", SF_OBJECT, .required = true,
          .fields = SF_FIELDS({ "id", SF_INTEGER, .required = true }, { "name", .required = true },
                              { "features", .required = true, .many = true },
                              { "disabled", SF_BOOLEAN, .required = true },
                              { "hasPassword", SF_BOOLEAN, .required = true },
                              { "secondFactor", SF_BOOLEAN, .required = true }) }),
    .page = { "/admin/users/:id", "admin/user.html", .draw = draw_account },
};

/* Turns what a C function has given into a result. `fault` is for its usual refusal. */
static sf_auth_result result_of(sf_auth_call *call, sf_status status, const sf_error *error,
                                const sf_auth_fault *fault)
{
    if (status == SF_OK)
        return SF_AUTH_DONE;
    if (status == SF_UNAVAILABLE || status == SF_NO_MEMORY ||
        sf_db_status(call->task.db, NULL) != SF_OK)
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    if (strcmp(error->message, sf_auth_last_admin.sentence) == 0)
        return sf_auth_refuse_with(&sf_auth_last_admin);
    if (number(call, "id") && !sf_auth_user_get(&call->task, number(call, "id")).id)
        return sf_auth_refuse_with(&sf_auth_no_account);
    if (fault)
        return sf_auth_refuse_with(fault);
    sf_app_log(call->task.app, SF_LOG_INFO, "an administrator's change was refused: %s",
               error->message);
    return sf_auth_refuse(SF_AUTH_DECLINED);
}

static sf_auth_result vet_feature(const char *field, const char *feature)
{
    return sf_auth_feature_vet(feature, NULL) == SF_OK
               ? SF_AUTH_DONE
               : sf_auth_blame(
                     field,
                     SF_MSG("A feature's name has up to 64 letters, digits and the signs . _ : -"));
}

/* Any run of spaces and commas parts two names. */
static const char *const *typed_features(const sf_auth_call *call)
{
    const char *text = sf_auth_value(call, "features"), *const gaps = " ,\t\r\n";
    sf_buffer names = { .arena = call->task.arena };
    for (size_t size; text && *(text += strspn(text, gaps)); text += size) {
        size = strcspn(text, gaps);
        sf_buffer_printf(&names, "%s%.*s", names.size ? " " : "", (int)size, text);
    }
    return sf_auth_words(call->task.arena, sf_buffer_text(&names));
}

static sf_auth_result add(sf_auth_call *call)
{
    const sf_task *task = &call->task;
    const char *password = sf_auth_value(call, "password");
    password = password && *password ? password : NULL;
    SF_AUTH_TRY(sf_admin_vet_account(call, password));
    const char *const *features = typed_features(call);
    for (const char *const *each = features; each && *each; each++)
        SF_AUTH_TRY(vet_feature("features", *each));

    sf_error error;
    int64_t id = 0;
    sf_status status = password
                           ? sf_auth_add_user(task, call->name, password, features, &id, &error)
                           : sf_auth_add_passwordless_user(task, call->name, features, &id, &error);
    if (status == SF_CONFLICT && sf_auth_user_find(task, call->name).id)
        return sf_auth_refuse(SF_AUTH_NAME_TAKEN);
    SF_AUTH_TRY(result_of(call, status, &error, NULL));
    return sf_auth_give(call, SF_JSON("id", id));
}

static sf_response *draw_add(sf_auth_call *call)
{
    /* The name that this browser has kept is the administrator's own. */
    json_object_del(call->outcome.values, "form");
    return sf_admin_draw(call, NULL);
}

static sf_response *to_account(sf_auth_call *call, sf_auth_result result)
{
    const json_t *added = json_object_get(call->outcome.values, "id");
    int64_t id = added ? json_integer_value(added) : number(call, "id");
    return sf_admin_answer(call, result,
                           sf_arena_printf(call->task.arena, "/admin/users/%" PRId64, id));
}

static const sf_auth_flow add_flow = {
    SF_AUTH_API("POST", "/api/admin/accounts"),
    .summary = "Add an account, with a password or without one",
    SF_ADMIN_CHANGES,
    .named = true,
    .fields =
        SF_FIELDS({ .name = "password", .type = SF_PASSWORD }, { .name = "features", .max = 1000 }),
    .run = add,
    .results = SF_FIELDS({ .name = "id", .type = SF_INTEGER, .required = true }),
    .status = 201,
    .page = { "/admin/new-user", "admin/new-user.html", draw_add, .notice = "added",
              .answer = to_account },
};

static sf_auth_result apply(sf_auth_call *call,
                            sf_status (*change)(const sf_task *, int64_t, sf_error *),
                            const sf_auth_fault *fault)
{
    sf_error error;
    return result_of(call, change(&call->task, number(call, "id"), &error), &error, fault);
}

static sf_auth_result disable(sf_auth_call *call)
{
    return apply(call, sf_auth_disable, NULL);
}

static sf_auth_result enable(sf_auth_call *call)
{
    return apply(call, sf_auth_enable, NULL);
}

static sf_auth_result unlock(sf_auth_call *call)
{
    return apply(call, sf_auth_unlock_user, NULL);
}

static sf_auth_result end_sessions(sf_auth_call *call)
{
    return apply(call, sf_auth_end_sessions, NULL);
}

static sf_auth_result remove_2fa(sf_auth_call *call)
{
    static const sf_auth_fault none = { 409, "no_second_factor",
                                        SF_MSG("This account has no second factor.") };
    return apply(call, sf_auth_remove_2fa, &none);
}

static sf_auth_result delete_account(sf_auth_call *call)
{
    static const sf_auth_fault refused = {
        409, "deletion_refused",
        SF_MSG("The app does not let this account be deleted. You can disable it instead.")
    };
    SF_AUTH_TRY(apply(call, sf_auth_delete_user, &refused));
    call->outcome.signedOut = number(call, "id") == call->account.id;
    return SF_AUTH_DONE;
}

static sf_auth_result grant(sf_auth_call *call)
{
    sf_error error;
    const char *feature = sf_text_trim(call->task.arena, sf_auth_value(call, "feature"));
    SF_AUTH_TRY(vet_feature("feature", feature));
    sf_status status = sf_auth_grant_feature(&call->task, number(call, "id"), feature, &error);
    return result_of(call, status, &error, NULL);
}

static sf_auth_result take_feature(sf_auth_call *call)
{
    static const sf_auth_fault lacks = { 409, "no_such_feature",
                                         SF_MSG("This account does not have that feature.") };
    sf_error error;
    const char *feature = sf_text_trim(call->task.arena, sf_auth_value(call, "feature"));
    sf_status status = sf_auth_revoke_feature(&call->task, number(call, "id"), feature, &error);
    return result_of(call, status, &error, &lacks);
}

static sf_auth_result set_password(sf_auth_call *call)
{
    const char *password = sf_auth_value(call, "password");
    const sf_auth_account account = sf_auth_user_get(&call->task, number(call, "id"));
    SF_AUTH_TRY(sf_auth_password_judge(call->req, password, account.name, "password"));
    sf_error error;
    return result_of(call, sf_auth_set_password(&call->task, account.id, password, &error), &error,
                     NULL);
}

/* A device has no SF_BASE_URL, and its users reach it where its administrator does. */
static const char *as_reached(sf_auth_call *call, const char *link)
{
    const sf_app *app = call->task.app;
    const char *base = sf_app_base_url(app), *host = sf_request_header(call->req, "Host");
    if (!link || !host || sf_setting_text(sf_app_settings(app), "SF_BASE_URL", NULL))
        return link;
    return sf_arena_printf(call->task.arena, "%.*s://%s%s", (int)strcspn(base, ":"), base,
                           sf_text_trim(call->task.arena, host), link + strlen(base));
}

static sf_auth_result make_link(sf_auth_call *call)
{
    static const sf_auth_fault disabled = { 409, "account_disabled",
                                            SF_MSG("Enable this account first.") };
    sf_error error;
    const char *link;
    sf_status status = sf_auth_make_reset_link(&call->task, number(call, "id"), &link, &error);
    SF_AUTH_TRY(result_of(call, status, &error, &disabled));
    return sf_auth_give(call, SF_JSON("link", as_reached(call, link)));
}

static sf_response *show_link(sf_auth_call *call, sf_auth_result result)
{
    if (result.cause || show(call).cause)
        return to_account(call, result);
    return sf_auth_show(call, 200, "admin/link.html");
}

static const sf_auth_flow link_flow = {
    SF_AUTH_API("POST", "/api/admin/accounts/:id/reset-link"),
    .summary = "Make a link that resets a password",
    SF_ADMIN_CHANGES,
    .fields = SF_FIELDS(ID),
    .run = make_link,
    .results = SF_FIELDS({ .name = "link", .required = true }),
    .page = { "/admin/users/:id/reset-link", "admin/user.html", draw_account, .answer = show_link },
};

static sf_response *to_search(sf_auth_call *call, sf_auth_result result)
{
    return sf_admin_answer(call, result, "/admin/users");
}

/* A change to one account. Its page is the account's, so that a refusal is drawn there. */
/* clang-format off */
#define CHANGE(name, action, what, template, answers, ...) (&(const sf_auth_flow){ \
    SF_AUTH_API("POST", "/api/admin/accounts/:id/" name), .summary = (what), SF_ADMIN_CHANGES, \
    .fields = SF_FIELDS(__VA_ARGS__), .run = (action), \
    .page = { "/admin/users/:id/" name, "admin/" template, draw_account, .notice = #action, .answer = (answers) } })

const sf_auth_flow *const sf_admin_user_flows[] = {
    &search_flow,
    &show_flow,
    &events_flow,
    &add_flow,
    CHANGE("disable", disable, "Sign an account out and keep it out", "user.html", to_account, ID),
    CHANGE("enable", enable, "Let a disabled account sign in again", "user.html", to_account, ID),
    CHANGE("grant", grant, "Give an account a feature", "user.html", to_account, ID, FEATURE),
    CHANGE("revoke", take_feature, "Take a feature away", "user.html", to_account, ID, FEATURE),
    CHANGE("unlock", unlock, "Give an account its sign-in budgets back", "user.html", to_account, ID),
    CHANGE("end-sessions", end_sessions, "Sign an account out everywhere", "user.html", to_account, ID),
    CHANGE("remove-2fa", remove_2fa, "Remove an account's second factors", "user.html", to_account, ID),
    &link_flow,
    CHANGE("password", set_password, "Set an account's password, and unlock it", "password.html", to_account,
           ID, { .name = "password", .type = SF_PASSWORD, .required = true }),
    CHANGE("delete", delete_account, "Delete an account", "delete.html", to_search, ID),
    NULL,
};
/* clang-format on */
