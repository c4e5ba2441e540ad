/* Searching accounts and reading the audit log, a page at a time and each page through an index. */
#include "admin.h"

#include "lists.sql.h"

#include <string.h>

enum { MOST_READ_WHOLE = 10000 };

/* U+10FFFF, which comes after every character of a name. */
#define LAST_CHARACTER "\xF4\x8F\xBF\xBF"

bool sf_admin_searches_starts(const sf_task *task)
{
    return sf_rows_count(sf_db_query(task->db, SQL_FIND_NTH_USER, MOST_READ_WHOLE));
}

sf_rows *sf_auth_search_users(const sf_task *task, const char *text, const char *after)
{
    const char *part = sf_text_email_unicode(task->arena, sf_text_canonical(task->arena, text));
    part = part ? part : "";
    after = after ? after : "";
    const char *start = *part && sf_admin_searches_starts(task) ? part : "";
    return sf_db_query(task->db, SQL_SEARCH_USERS, strcmp(after, start) > 0 ? after : start,
                       sf_arena_printf(task->arena, "%s" LAST_CHARACTER, start), part, after,
                       SF_AUTH_PAGE_SIZE);
}

sf_rows *sf_auth_list_events(const sf_task *task, int64_t id, int64_t before)
{
    before = before ? before : INT64_MAX;
    return id ? sf_db_query(task->db, SQL_LIST_EVENTS_OF, before, SF_AUTH_PAGE_SIZE, id)
              : sf_db_query(task->db, SQL_LIST_EVENTS, before, SF_AUTH_PAGE_SIZE);
}
