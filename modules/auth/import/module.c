/*
 * `user import` checks the whole file, and then stores it in one transaction. It does for a batch
 * of accounts what sf_auth_user_create does for one, in a few statements.
 */
#include "accounts/accounts.h"
#include "import.sql.h"
#include "import/hashes.h"
#include "import/locks.h"
#include "loaded/crypt.h"
#include "loaded/csv.h"
#include "password/password.h"

#include <errno.h>
#include <sf/auth_import.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ACCOUNTS = 1000000, MOST_FEATURES = 100, MOST_SHOWN = 20, BATCH = 50 };

typedef struct import_row {
    int64_t id;
    const char *email;
    const char *password_hash; /* NULL if it has no password */
    const char *features;      /* with spaces between */
    bool disabled;
} import_row;

typedef struct account {
    size_t line;
    const char *ascii_email;
    import_row user;
} account;

typedef struct import_state {
    const sf_task *task;
    sf_auth_further_column *further;
    sf_buffer accounts;
    size_t bad_rows;
    size_t locked;
    int64_t now;
    sf_buffer sql; /* these three are reused by each statement */
    sf_buffer tuples;
    sf_buffer values;
} import_state;

static size_t count_of(const import_state *import)
{
    return import->accounts.size / sizeof(account);
}

static void report(import_state *import, size_t line, sf_error *fault)
{
    for (char *c = fault->message; *c; c++)
        if ((unsigned char)*c < ' ')
            *c = ' ';
    if (import->bad_rows++ < MOST_SHOWN)
        fprintf(stderr, "line %zu: %s\n", line, fault->message);
}

/* Returns the text inside a pair of these marks, or NULL if it is not in one. */
static const char *inside(sf_arena *arena, const char *text, const char *marks)
{
    size_t size = text ? strlen(text) : 0;
    for (; size >= 2 && *marks; marks += 2)
        if (text[0] == marks[0] && text[size - 1] == marks[1])
            return sf_arena_copy(arena, text + 1, size - 2);
    return NULL;
}

/*
 * Takes "a b", "a, b", PostgreSQL's "{a,b}" and JSON's ["a","b"]. Spaces separate only where
 * nothing else does, so that "{super admin}" is refused and does not grant `admin`.
 */
static sf_status read_features(sf_buffer *features, const char *cell, sf_error *error)
{
    sf_arena *arena = features->arena;
    const char *list = inside(arena, cell, "{}[]");
    const char *separators = list || strpbrk(cell, ",;|") ? ",;|" : " \t\n";
    if (!list)
        list = strcmp(cell, "NULL") == 0 || strcmp(cell, "\\N") == 0 ? "" : cell;

    sf_buffer_add(features, " ", 1);
    char *rest = sf_arena_copy(arena, list, strlen(list));
    for (size_t count = 0; rest;) {
        const char *item = sf_text_trim(arena, strsep(&rest, separators));
        const char *unquoted = inside(arena, item, "\"\"''");
        const char *name = unquoted ? unquoted : item;
        if (!name || !*name)
            continue;
        if (sf_auth_feature_vet(name, error) != SF_OK)
            return SF_INVALID;
        if (++count > MOST_FEATURES)
            return sf_fail(error, SF_INVALID, "it has more than %d features", MOST_FEATURES);
        if (!strstr(sf_buffer_text(features), sf_arena_printf(arena, " %s ", name)))
            sf_buffer_printf(features, "%s ", name);
    }
    return SF_OK;
}

/* No cell but a feature is quoted in a message, since a shifted column may hold a hash. */
static sf_status read_user(const sf_app *app, const sf_auth_sheet_row *row, sf_arena *scratch,
                           import_row *user, sf_error *error)
{
    const char *email = sf_text_canonical(scratch, row->cells[SF_AUTH_NAME_COLUMN]);
    const char *hash = sf_text_trim(scratch, row->cells[SF_AUTH_HASH_COLUMN]);
    const char *cell = sf_text_trim(scratch, row->cells[SF_AUTH_FEATURES_COLUMN]);
    if (row->too_wide)
        return sf_fail(
            error, SF_INVALID,
            "it has more cells than the header; a cell with a comma in it, such as an Argon2 hash, needs quotes");
    if (!email || !hash || !cell)
        return sf_fail(error, SF_INVALID, "it is not UTF-8 text; save the file as CSV in UTF-8");
    if (!sf_auth_is_name(app, scratch, email))
        return sf_auth_names_are_emails(app)
                   ? sf_fail(error, SF_INVALID, "the email is %s",
                             *email ? "no address" : "missing")
                   : sf_fail(error, SF_INVALID,
                             "the user name must be 1 to %d letters, digits and . _ -",
                             SF_AUTH_LONGEST_USERNAME);
    if (!*hash)
        return sf_fail(error, SF_INVALID,
                       "the password hash is missing; write ! for an account without a password");

    /*
     * `passwd -l` locks an account by an exclamation mark before its hash. Django marks an account
     * without a password by one before random letters.
     */
    bool locked = *hash == '!' && strchr(hash, '$');
    hash += locked ? strspn(hash, "!") : 0;
    bool has_password = *hash != '!';
    sf_buffer features = { .arena = scratch };
    if ((has_password && sf_auth_import_vet_hash(hash, error) != SF_OK) ||
        read_features(&features, cell, error) != SF_OK)
        return SF_INVALID;
    *user = (import_row){ .email = sf_text_email_unicode(scratch, email),
                          .password_hash = has_password ? hash : NULL,
                          .disabled = locked,
                          .features = sf_text_trim(scratch, sf_buffer_text(&features)) };
    return SF_OK;
}

static sf_status take_row(const sf_auth_sheet_row *row, sf_arena *scratch, void *data,
                          sf_error *error)
{
    import_state *import = data;
    sf_arena *arena = import->task->arena;
    if (count_of(import) + import->bad_rows == MOST_ACCOUNTS)
        return sf_fail(error, SF_INVALID, "it has more than %d rows; split it", MOST_ACCOUNTS);

    import_row user = { 0 };
    sf_error fault;
    sf_status status = read_user(import->task->app, row, scratch, &user, &fault);
    if (status == SF_OK)
        status = sf_auth_import_read_lock(import->further, scratch, &user.disabled, &fault);
    const char *ascii_email = sf_text_email_ascii(scratch, user.email);
    if (sf_arena_failed(scratch))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    if (status != SF_OK) {
        report(import, row->line, &fault);
        return SF_OK;
    }
    account kept = { .line = row->line,
                     .ascii_email = sf_arena_printf(arena, "%s", ascii_email),
                     .user.email = sf_arena_printf(arena, "%s", user.email),
                     .user.disabled = user.disabled,
                     .user.features = sf_arena_printf(arena, "%s", user.features) };
    if (user.password_hash)
        kept.user.password_hash = sf_arena_printf(arena, SF_AUTH_IMPORTED "%s", user.password_hash);
    import->locked += user.disabled;
    sf_buffer_add(&import->accounts, &kept, sizeof kept);
    return sf_db_status(import->task->db, error);
}

static int by_line(const void *a, const void *b)
{
    size_t left = ((const account *)a)->line;
    size_t right = ((const account *)b)->line;
    return (left > right) - (left < right);
}

static int by_email(const void *a, const void *b)
{
    int order = strcmp(((const account *)a)->user.email, ((const account *)b)->user.email);
    return order ? order : by_line(a, b);
}

static void report_repeats(import_state *import, account *all, size_t count)
{
    qsort(all, count, sizeof *all, by_email);
    for (size_t i = 1; i < count; i++) {
        if (strcmp(all[i].user.email, all[i - 1].user.email) != 0)
            continue;
        sf_error fault;
        sf_fail(&fault, SF_CONFLICT, "%s is also on line %zu", all[i].user.email, all[i - 1].line);
        report(import, all[i].line, &fault);
    }
    qsort(all, count, sizeof *all, by_line);
}

static sf_value text(const char *value)
{
    return (sf_value){ .type = SF_VALUE_TEXT, .text = value };
}

static sf_value integer(int64_t value)
{
    return (sf_value){ .type = SF_VALUE_INT, .integer = value };
}

/* Adds one tuple to the list of the next statement. */
static void add_tuple(import_state *import, const sf_value *values, size_t count)
{
    size_t before = import->values.size / sizeof *values;
    for (size_t i = 0; i < count; i++)
        sf_buffer_printf(&import->tuples, "%s$%zu", i ? "," : before ? "),(" : "(", before + i + 1);
    sf_buffer_add(&import->values, values, count * sizeof *values);
}

/* Runs the statement with the tuples that were added in place of its %s. */
static sf_rows *run(import_state *import, const char *sql)
{
    const char *gap = strstr(sql, "%s");
    import->sql.size = 0;
    sf_buffer_printf(&import->sql, "%.*s%s)%s", (int)(gap - sql), sql,
                     sf_buffer_text(&import->tuples), gap + 2);
    sf_rows *rows = sf_db_run(import->task->db, sf_buffer_text(&import->sql),
                              (void *)import->values.data, import->values.size / sizeof(sf_value));
    import->tuples.size = import->values.size = 0;
    return rows;
}

static sf_rows *run_on_emails(import_state *import, const char *sql, const account *batch,
                              size_t count)
{
    for (size_t i = 0; i < count; i++) {
        add_tuple(import, (sf_value[]){ text(batch[i].user.email) }, 1);
        if (strcmp(batch[i].ascii_email, batch[i].user.email) != 0)
            add_tuple(import, (sf_value[]){ text(batch[i].ascii_email) }, 1);
    }
    return run(import, sql);
}

/* The account of the batch that a row is about. The rows come in no promised order. */
static account *account_in(const sf_rows *rows, size_t row, account *batch, size_t count)
{
    const char *email = sf_rows_text(rows, row, "email");
    size_t i = 0;
    while (i + 1 < count && strcmp(batch[i].user.email, email) != 0 &&
           strcmp(batch[i].ascii_email, email) != 0)
        i++;
    return &batch[i];
}

static sf_status report_taken(import_state *import, account *batch, size_t count, sf_error *error)
{
    sf_rows *taken = run_on_emails(import, SQL_FIND_TAKEN, batch, count);
    for (size_t row = 0; row < sf_rows_count(taken); row++) {
        const account *it = account_in(taken, row, batch, count);
        sf_error fault;
        sf_fail(&fault, SF_CONFLICT, "%s already has an account", it->user.email);
        report(import, it->line, &fault);
    }
    return sf_db_status(import->task->db, error);
}

static void add_event(import_state *import, const import_row *user, const char *event,
                      const char *detail)
{
    const sf_value row[] = { integer(import->now), text(event), integer(user->id),
                             text(user->email), text(detail) };
    if (import->values.size >= BATCH * sizeof row)
        run(import, SQL_ADD_EVENTS);
    add_tuple(import, row, sizeof row / sizeof *row);
}

static void audit(import_state *import, const account *batch, size_t count)
{
    for (const account *it = batch; it < batch + count; it++) {
        add_event(import, &it->user, "user-added", "import");
        if (it->user.disabled)
            add_event(import, &it->user, "user-disabled", "import");
        const char *const *feature = sf_auth_words(import->task->arena, it->user.features);
        for (; feature && *feature; feature++)
            add_event(import, &it->user, "feature-granted", *feature);
    }
    run(import, SQL_ADD_EVENTS);
}

static void store_passwords(import_state *import, const account *batch, size_t count)
{
    for (const account *it = batch; it < batch + count; it++) {
        const sf_value row[] = { integer(it->user.id), text(sf_auth_password_method.name),
                                 text(it->user.password_hash), integer(import->now) };
        if (it->user.password_hash)
            add_tuple(import, row, sizeof row / sizeof *row);
    }
    if (import->values.size)
        run(import, SQL_ADD_PASSWORDS);
}

static sf_status store(import_state *import, account *batch, size_t count, sf_error *error)
{
    for (const account *it = batch; it < batch + count; it++) {
        const sf_value row[] = { text(it->user.email), text(it->user.features),
                                 integer(import->now), integer(it->user.disabled) };
        add_tuple(import, row, sizeof row / sizeof *row);
    }
    sf_rows *added = run(import, SQL_ADD_USERS);
    if (sf_rows_status(added) == SF_CONFLICT)
        return sf_fail(error, SF_CONFLICT, "an account of lines %zu to %zu violates %s",
                       batch->line, batch[count - 1].line, sf_rows_violation(added).name);
    for (size_t row = 0; row < sf_rows_count(added); row++)
        account_in(added, row, batch, count)->user.id = sf_rows_int(added, row, "id");
    store_passwords(import, batch, count);
    run_on_emails(import, SQL_END_SIGNUPS, batch, count);
    run_on_emails(import, SQL_ADD_CHANGES, batch, count);
    audit(import, batch, count);

    for (const account *it = batch; it < batch + count; it++) {
        sf_error reason;
        sf_auth_account shown =
            sf_auth_account_of(import->task->arena, it->user.id, it->user.email, it->user.features);
        shown.disabled = it->user.disabled;
        shown.hasPassword = it->user.password_hash != NULL;
        sf_status status = sf_auth_run_hooks(import->task, &shown, SF_AUTH_CREATED, &reason);
        if (status != SF_OK)
            return sf_fail(error, status, "line %zu: %s", it->line, reason.message);
    }
    return SF_OK;
}

static sf_status in_batches(import_state *import,
                            sf_status (*step)(import_state *, account *, size_t, sf_error *),
                            sf_error *error)
{
    account *all = (void *)import->accounts.data;
    sf_status status = SF_OK;
    for (size_t done = 0, count = count_of(import); status == SF_OK && done < count; done += BATCH)
        status = step(import, all + done, count - done < BATCH ? count - done : BATCH, error);
    return status;
}

static sf_status check_file(import_state *import, const char *path, sf_error *error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return sf_fail(error, SF_INVALID, "%s", strerror(errno));
    sf_status status = sf_auth_sheet_read(file, sf_auth_name_field(import->task->app),
                                          import->further, take_row, import, error);
    fclose(file);
    if (status == SF_OK)
        status = sf_auth_import_expect_columns(import->further, error);
    if (status == SF_OK && count_of(import)) {
        report_repeats(import, (void *)import->accounts.data, count_of(import));
        status = in_batches(import, report_taken, error);
    }
    if (status != SF_OK || !import->bad_rows)
        return status;
    return sf_fail(error, SF_INVALID, "it has %zu bad row%s%s", import->bad_rows,
                   import->bad_rows == 1 ? "" : "s",
                   import->bad_rows > MOST_SHOWN ? ", of which the first are shown" : "");
}

static sf_status import_file(const sf_task *task, sf_error *error)
{
    import_state import = { .task = task, .now = sf_app_now(task->app) };
    import.accounts.arena = import.sql.arena = import.tuples.arena = import.values.arena =
        task->arena;
    const char *path;
    import.further = sf_auth_import_read_arguments(task, &path, error);
    if (!import.further)
        return SF_INVALID;

    sf_error cause;
    sf_status status = check_file(&import, path, &cause);
    if (status == SF_OK) {
        sf_db_begin(task->db);
        status = in_batches(&import, store, &cause);
    }
    if (status != SF_OK) {
        sf_db_rollback(task->db);
        return sf_fail(error, status, "nothing was imported from %.100s: %s", path, cause.message);
    }
    if (sf_db_commit(task->db) == SF_OK)
        printf("Imported %zu account%s%s\n", count_of(&import), count_of(&import) == 1 ? "" : "s",
               import.locked ? sf_arena_printf(task->arena, ", %zu disabled", import.locked) : "");
    return sf_db_status(task->db, error);
}

static sf_status configure(sf_app *app, void *state, sf_error *error)
{
    (void)state;
    sf_auth_state_of(app)->check_imported = sf_auth_import_check;
    sf_status status = sf_library_check(&libcsv, error);
    return status == SF_OK ? sf_library_check(&libcrypt, error) : status;
}

const sf_module sf_auth_import_module = {
    .name = "sf-auth-import",
    .replaceable = true,
    .needs = (const sf_module *const[]){ &sf_auth_module, NULL },
    .commands =
        (const sf_command[]){ { "user import", "FILE [--locked|--active|--drop COLUMN]...",
                                "Add the accounts of a CSV file, with their password hashes", 1, -1,
                                import_file },
                              { 0 } },
    .configure = configure,
};
