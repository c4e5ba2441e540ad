#include "commands/commands.h"

#include "audit.sql.h"
#include "users.h"
#include "users.sql.h"

#include <stdio.h>
#include <time.h>

enum { LATEST_EVENTS = 1000 };

static void print_time(int64_t ms)
{
    time_t seconds = ms / 1000;
    struct tm parts;
    char text[32] = "-";
    if (gmtime_r(&seconds, &parts))
        strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    fputs(text, stdout);
}

static const char *cell(const sf_rows *rows, size_t row, const char *column)
{
    const char *text = sf_rows_text(rows, row, column);
    return text && *text ? text : "-";
}

sf_status sf_auth_command_list(const sf_task *task, sf_error *error)
{
    sf_rows *users = sf_db_query(task->db, SQL_LIST_USERS);
    for (size_t i = 0; i < sf_rows_count(users); i++) {
        printf("%s\t%s\t%s\t", cell(users, i, "email"),
               sf_rows_int(users, i, "disabled") ? "disabled" : "active",
               sf_rows_text(users, i, "totp_secret") ? "2fa" : "-");
        print_time(sf_rows_int(users, i, "created_at"));
        printf("\t%s\n", cell(users, i, "features"));
    }
    return sf_db_status(task->db, error);
}

sf_status sf_auth_command_audit(const sf_task *task, sf_error *error)
{
    const char *email = task->argc ? sf_text_canonical(task->arena, task->argv[0]) : NULL;
    sf_rows *events =
        task->argc
            ? sf_db_query(task->db, SQL_LATEST_EVENTS_OF,
                          sf_auth_user_find(task->db, task->arena, email).email, LATEST_EVENTS)
            : sf_db_query(task->db, SQL_LATEST_EVENTS, LATEST_EVENTS);
    for (size_t i = sf_rows_count(events); i-- > 0;) {
        print_time(sf_rows_int(events, i, "at"));
        printf("\t%s\t%s\t%s\t%s\n", cell(events, i, "event"), cell(events, i, "email"),
               cell(events, i, "address"), cell(events, i, "detail"));
    }
    return sf_db_status(task->db, error);
}
