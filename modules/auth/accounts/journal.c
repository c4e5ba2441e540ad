/*
 * The journal of changes and the audit log, each written in the transaction of what it records. A
 * row of the journal stays for a week. It has the account's name before the change, so with the
 * credentials it tells how the account stood at that moment. Of what a change ends, sessions and
 * links are deleted, and a counter in auth_users ends API keys and known clients.
 */
#include "accounts/accounts.h"

#include "journal.sql.h"

#include <stdlib.h>
#include <string.h>

enum { LONGEST_AGENT = 255, EVENTS_FOR_A_SWEEP = 64, SMALL_DISK = 1 << 30 };

const sf_auth_change sf_auth_email_changed = { "email-changed", true, .ends = SF_AUTH_ENDS_LINKS };

const char *sf_auth_agent_text(sf_request *req)
{
    const char *header = sf_request_header(req, "User-Agent");
    char *agent =
        sf_arena_copy(sf_request_arena(req), header, header ? strnlen(header, LONGEST_AGENT) : 0);
    for (char *c = agent; c && *c; c++)
        if (*c < ' ' || *c > '~')
            *c = '?';
    return agent;
}

static const char *address_of(const sf_auth_call *call)
{
    return call->req ? sf_request_client(call->req) : NULL;
}

/* The account whose request has called one of an operator's functions, or 0. */
static int64_t actor_of(const sf_auth_call *call)
{
    const char *user = call->req ? NULL : sf_db_user_id(call->task.db);
    char *end = NULL;
    int64_t id = user ? strtoll(user, &end, 10) : 0;
    return end && !*end ? id : 0;
}

void sf_auth_audit_from(const sf_auth_call *call, const char *address, const char *event,
                        const char *detail)
{
    /* What was typed for an unknown account is not kept. */
    const sf_auth_account *account = &call->account;
    sf_rows *added =
        sf_db_query(call->task.db, SQL_ADD_EVENT, sf_app_now(call->task.app), event, account->id,
                    account->id ? account->name : NULL, address, detail, actor_of(call));

    /* A small disk could fill between two sweeps. Each session and each change has an event. */
    int64_t id = sf_rows_int(added, 0, "id");
    int64_t disk = id && id % EVENTS_FOR_A_SWEEP == 0 ? sf_db_disk_size(call->task.db) : 0;
    if (disk && disk < SMALL_DISK)
        sf_app_wake(call->task.app, SF_AUTH_SWEEP_JOB);
}

void sf_auth_audit(sf_auth_call *call, const char *event, const char *detail)
{
    sf_auth_audit_from(call, address_of(call), event, detail);
}

static void end(sf_auth_call *call, int ends)
{
    sf_db *db = call->task.db;
    sf_auth_account *account = &call->account;
    if (ends & SF_AUTH_ENDS_SESSIONS) {
        sf_db_query(db, SQL_END_SESSIONS, account->id, call->session ? call->session : "");
        sf_db_query(db, SQL_END_ENROLMENT, account->id);
    }
    if (ends & SF_AUTH_ENDS_LINKS)
        sf_db_query(db, SQL_END_LINKS, account->id);
    if (ends & SF_AUTH_ENDS_KEYS) {
        sf_db_query(db, SQL_END_KEYS, account->id);
        account->key_generation++;
    }
    if (ends & SF_AUTH_ENDS_CLIENTS) {
        sf_db_query(db, SQL_END_DEVICES, account->id);
        sf_db_query(db, SQL_END_ADDRESSES, account->id);
        account->client_generation++;
    }
}

int64_t sf_auth_record(sf_auth_call *call, const sf_auth_change *change, const char *detail)
{
    const sf_auth_account *account = &call->account;
    const char *former_name = change == &sf_auth_email_changed ? detail : account->name;
    sf_rows *entry =
        sf_db_query(call->task.db, SQL_ADD_CHANGE, account->id, sf_app_now(call->task.app),
                    change->name, former_name, account->client_generation, address_of(call),
                    call->req ? sf_auth_agent_text(call->req) : NULL);
    sf_auth_audit(call, change->name, detail);
    end(call, change->ends);
    if (change->mailed)
        sf_auth_notice_change(call, change, sf_rows_int(entry, 0, "id"), former_name);
    if (change->ends & (SF_AUTH_ENDS_SESSIONS | SF_AUTH_ENDS_SETTINGS))
        sf_auth_run_secured_hooks(call);
    return sf_rows_int(entry, 0, "id");
}
