/* The `user` commands, and `sessions end-all`. */
#include "accounts/accounts.h"
#include "accounts/admin.h"
#include "journal.sql.h"
#include "sessions.sql.h"
#include "users.sql.h"

#include <sf/auth_admin.h>
#include <stdio.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

/* Well past the longest password in any form, so the policy refuses whatever is cut here. */
enum { LONGEST_LINE = 8192 };

static sf_status parse(const sf_task *task, const char **email, const char **features,
                       sf_error *error)
{
    for (int i = 0; i < task->argc; i++) {
        const char *argument = task->argv[i];
        if (strncmp(argument, "--feature=", strlen("--feature=")) == 0)
            *features++ = strchr(argument, '=') + 1;
        else if (strcmp(argument, "--feature") == 0 && i + 1 < task->argc)
            *features++ = task->argv[++i];
        else if (strncmp(argument, "--", 2) != 0 && !*email)
            *email = argument;
        else
            return sf_fail(error, SF_INVALID,
                           "\"%.80s\" does not fit: give EMAIL [--feature NAME]..., and the "
                           "password on standard input",
                           argument);
    }
    return *email ? SF_OK : sf_fail(error, SF_INVALID, "give the new user's email");
}

static void read_line(sf_buffer *line)
{
    struct termios usual;
    bool terminal = tcgetattr(STDIN_FILENO, &usual) == 0;
    if (terminal) {
        struct termios quiet = usual;
        quiet.c_lflag = (quiet.c_lflag & ~(tcflag_t)ECHO) | ECHONL;
        tcsetattr(STDIN_FILENO, TCSANOW, &quiet);
        fputs("Password: ", stderr);
    }
    /* Unbuffered, so that the only copy is in the arena, which wipes it. */
    char c;
    for (int i = 0; i < LONGEST_LINE && read(STDIN_FILENO, &c, 1) == 1 && c != '\n'; i++)
        sf_buffer_add(line, &c, 1);
    if (terminal)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
}

/* What an editor puts around a line is no part of the password, but spaces are. */
static sf_status read_password(sf_arena *arena, const char **password, sf_error *error)
{
    sf_buffer line = { .arena = arena };
    read_line(&line);
    if (line.size == 0)
        return sf_fail(error, SF_INVALID, "give the password on standard input");
    if (strlen(line.data) != line.size)
        return sf_fail(error, SF_INVALID, "the password is not UTF-8 text");
    if (line.data[line.size - 1] == '\r')
        line.data[line.size - 1] = '\0';
    bool marked = strncmp(line.data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
    *password = line.data + (marked ? strlen(BYTE_ORDER_MARK) : 0);
    return SF_OK;
}

static sf_status command_add(const sf_task *task, sf_error *error)
{
    const char *email = NULL;
    const char *password = NULL;
    const char **features =
        sf_arena_alloc(task->arena, ((size_t)task->argc + 1) * sizeof *features);
    if (!features)
        return sf_fail(error, SF_NO_MEMORY, "out of memory");

    sf_status status = parse(task, &email, features, error);
    if (status == SF_OK)
        status = read_password(task->arena, &password, error);
    if (status == SF_OK)
        status = sf_auth_add_user(task, email, password, features, NULL, error);
    if (status == SF_OK)
        printf("Added %s\n", email);
    return status;
}

enum { LATEST_EVENTS = 1000 };

/* ISO 8601, to the second. */
static void print_time(const sf_task *task, int64_t ms)
{
    const char *text = sf_time_text(task->arena, ms);
    printf("%.19s%s", text ? text : "-", text ? "Z" : "");
}

static const char *cell(const sf_rows *rows, size_t row, const char *column)
{
    const char *text = sf_rows_text(rows, row, column);
    return text && *text ? text : "-";
}

typedef struct listing {
    sf_walk *walk;
    bool ended;
} listing;

static sf_status list_batch(const sf_task *task, void *data, sf_error *error)
{
    listing *list = data;
    const sf_rows *users = sf_walk_next(list->walk, task->db);
    list->ended = sf_rows_count(users) == 0;
    for (size_t i = 0; i < sf_rows_count(users); i++) {
        printf("%s\t%s\t%s\t", cell(users, i, "email"),
               sf_rows_int(users, i, "disabled") ? "disabled" : "active", cell(users, i, "factor"));
        print_time(task, sf_rows_int(users, i, "created_at"));
        printf("\t%s\n", cell(users, i, "features"));
    }
    return sf_db_status(task->db, error);
}

/* Each batch is a task of its own, which releases its rows. */
static sf_status command_list(const sf_task *task, sf_error *error)
{
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    sf_buffer held = { .arena = task->arena };
    for (const sf_auth_method *const *each = auth->methods; *each; each++)
        if ((*each)->secondFactor)
            sf_buffer_printf(&held, "%s'%s'", held.size ? ", " : "", (*each)->name);
    const char *sql = sf_arena_printf(task->arena, SQL_LIST_USERS, sf_buffer_text(&held));

    listing list = { .walk = sf_walk_query(task->arena, "email", sql) };
    sf_status status = SF_OK;
    while (status == SF_OK && !list.ended)
        status = sf_app_run_task(task->app, "user list", list_batch, &list, error);
    return status;
}

static sf_rows *events_of(const sf_task *task, const char *email)
{
    sf_auth_account user = sf_auth_user_find(task, sf_text_canonical(task->arena, email));
    return sf_db_query(task->db, SQL_LATEST_EVENTS_OF, user.id, user.name, LATEST_EVENTS);
}

static sf_status command_audit(const sf_task *task, sf_error *error)
{
    sf_rows *events = task->argc ? events_of(task, task->argv[0])
                                 : sf_db_query(task->db, SQL_LATEST_EVENTS, LATEST_EVENTS);
    for (size_t i = sf_rows_count(events); i-- > 0;) {
        print_time(task, sf_rows_int(events, i, "at"));
        printf("\t%s\t%s\t%s\t%s\n", cell(events, i, "event"), cell(events, i, "email"),
               cell(events, i, "address"), cell(events, i, "detail"));
    }
    return sf_db_status(task->db, error);
}

typedef sf_status account_change(const sf_task *task, int64_t id, sf_error *error);

/* Makes a change to the account that the first argument names, and then says that it is `done`. */
static sf_status apply(const sf_task *task, account_change *change, const char *done,
                       sf_error *error)
{
    sf_auth_account user;
    sf_status status = sf_auth_find_user(task, task->argv[0], &user, error);
    if (status != SF_OK)
        return status;
    sf_db_begin(task->db);
    if ((status = change(task, user.id, error)) != SF_OK)
        return status;
    if (sf_db_commit(task->db) == SF_OK)
        printf("%s %s\n", done, user.name);
    return sf_db_status(task->db, error);
}

static sf_status command_disable(const sf_task *task, sf_error *error)
{
    return apply(task, sf_auth_disable, "Disabled", error);
}

static sf_status command_enable(const sf_task *task, sf_error *error)
{
    return apply(task, sf_auth_enable, "Enabled", error);
}

/* It also makes the deletion of closed accounts at that address final, and waits for all of it. */
static sf_status command_delete(const sf_task *task, sf_error *error)
{
    sf_auth_account user = sf_auth_user_find(task, sf_text_canonical(task->arena, task->argv[0]));
    sf_db_begin(task->db);
    bool closed = sf_auth_hasten_deletions(task, user.name);
    if (!user.id && !closed && sf_db_status(task->db, NULL) == SF_OK)
        return sf_fail(error, SF_NOT_FOUND, "%.254s has no account", task->argv[0]);
    sf_status status = user.id ? sf_auth_delete_user(task, user.id, error) : SF_OK;
    if (status != SF_OK)
        return status;
    if (sf_db_commit(task->db) == SF_OK)
        printf("Deleted %s\n", user.name);
    return sf_auth_finish_deletions(task, error);
}

static sf_status grant_each(const sf_task *task, int64_t id, sf_error *error)
{
    sf_status status = SF_OK;
    for (int i = 1; status == SF_OK && i < task->argc; i++)
        status = sf_auth_grant_feature(task, id, task->argv[i], error);
    return status;
}

static sf_status command_grant(const sf_task *task, sf_error *error)
{
    return apply(task, grant_each, "Granted to", error);
}

static sf_status revoke_each(const sf_task *task, int64_t id, sf_error *error)
{
    sf_status status = SF_OK;
    for (int i = 1; status == SF_OK && i < task->argc; i++)
        status = sf_auth_revoke_feature(task, id, task->argv[i], error);
    return status;
}

static sf_status command_revoke(const sf_task *task, sf_error *error)
{
    return apply(task, revoke_each, "Revoked from", error);
}

static sf_status command_reset_link(const sf_task *task, sf_error *error)
{
    sf_auth_account user;
    const char *link = NULL;
    sf_status status = sf_auth_find_user(task, task->argv[0], &user, error);
    if (status == SF_OK)
        status = sf_auth_make_reset_link(task, user.id, &link, error);
    if (link)
        puts(link);
    return status;
}

/* No transaction is open while the password is typed and hashed. */
static sf_status command_password(const sf_task *task, sf_error *error)
{
    sf_auth_account user;
    const char *password = NULL;
    sf_status status = sf_auth_find_user(task, task->argv[0], &user, error);
    if (status == SF_OK)
        status = read_password(task->arena, &password, error);
    if (status == SF_OK)
        status = sf_auth_set_password(task, user.id, password, error);
    if (status == SF_OK)
        printf("Set the password of %s\n", user.name);
    return status;
}

static sf_status command_unlock(const sf_task *task, sf_error *error)
{
    return apply(task, sf_auth_unlock_user, "Unlocked", error);
}

static sf_status command_remove_2fa(const sf_task *task, sf_error *error)
{
    return apply(task, sf_auth_remove_2fa, "Removed the second factor of", error);
}

static sf_status command_end_sessions(const sf_task *task, sf_error *error)
{
    return apply(task, sf_auth_end_sessions, "Signed out", error);
}

static sf_status command_end_all(const sf_task *task, sf_error *error)
{
    /* Challenges go first, so that a session which one of them is just opening is seen after. */
    sf_db_begin(task->db);
    sf_db_query(task->db, SQL_END_ALL_TOKENS);
    size_t ended = sf_rows_changed(sf_db_query(task->db, SQL_END_ALL_SESSIONS));
    sf_auth_audit(&(sf_auth_call){ .task = *task }, "all-sessions-ended", NULL);
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    if (sf_db_commit(task->db) != SF_OK)
        return sf_db_status(task->db, error);
    printf("Sessions ended: %zu\nAll mailed links and sign-ins under way have ended too.\n", ended);
    for (size_t i = 0; auth->extensions[i]; i++)
        if (auth->extensions[i]->afterEndAll)
            auth->extensions[i]->afterEndAll(task);
    /* A thief may have signed out, so an account without a session is secured too. */
    sf_status status = sf_db_status(task->db, error);
    return status == SF_OK ? sf_auth_secure_accounts(task, SQL_LIST_ALL_ACCOUNTS, error) : status;
}

/* clang-format off */
const sf_command sf_auth_commands[] = {
    { "user add", "EMAIL [--feature NAME]...", "Add an account, with the password from standard input", 1, -1, command_add },
    { "user list", "", "List the accounts", 0, 0, command_list },
    { "user disable", "EMAIL", "Sign an account out everywhere and keep it out", 1, 1, command_disable },
    { "user enable", "EMAIL", "Let a disabled account sign in again", 1, 1, command_enable },
    { "user delete", "EMAIL", "Delete an account", 1, 1, command_delete },
    { "user grant", "EMAIL FEATURE...", "Give an account features", 2, -1, command_grant },
    { "user revoke", "EMAIL FEATURE...", "Take features away", 2, -1, command_revoke },
    { "user reset-link", "EMAIL", "Print a link that resets the password", 1, 1, command_reset_link },
    { "user password", "EMAIL", "Set the password from standard input, and unlock the account", 1, 1, command_password },
    { "user end-sessions", "EMAIL", "Sign an account out everywhere", 1, 1, command_end_sessions },
    { "user unlock", "EMAIL", "Give an account its sign-in budgets back", 1, 1, command_unlock },
    { "user remove-2fa", "EMAIL", "Turn off a second factor that was lost", 1, 1, command_remove_2fa },
    { "sessions end-all", "", "Sign everyone out, and end all mailed links", 0, 0, command_end_all },
    { "user audit", "[EMAIL]", "Print the latest sign-in events", 0, 1, command_audit },
    { 0 },
};
/* clang-format on */
