#include "audit.h"

#include "audit.sql.h"

void sf_auth_audit_task(const sf_task *task, const char *event, const char *email,
                        const char *address, const char *detail)
{
    sf_db_query(task->db, SQL_ADD_EVENT, sf_app_now(task->app), event, email, address, detail);
}

void sf_auth_audit(sf_request *req, const char *event, const char *email, const char *detail)
{
    sf_task task = sf_auth_task(req);
    sf_auth_audit_task(&task, event, email, sf_request_client(req), detail);
}
