#include "accounts/audit.h"

#include "audit.sql.h"
#include "notices/notices.h"

void sf_auth_audit_task(const sf_task *task, const char *address, const sf_auth_user *user,
                        const char *event, const char *detail)
{
    sf_db_query(task->db, SQL_ADD_EVENT, sf_app_now(task->app), event, user->id,
                user->id ? user->email : NULL, address, detail);
}

void sf_auth_audit(sf_request *req, const sf_auth_user *user, const char *event, const char *detail)
{
    sf_task task = sf_request_task(req);
    sf_auth_audit_task(&task, sf_request_client(req), user, event, detail);
}

void sf_auth_record_change(const sf_task *task, sf_request *req, const sf_auth_user *user,
                           const char *event, const char *detail)
{
    sf_auth_audit_task(task, req ? sf_request_client(req) : NULL, user, event, detail);
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    if (req)
        auth->changed_by_request(req, user);
    sf_auth_notice_change(task, req, user, event, detail);
}
