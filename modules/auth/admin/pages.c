/* What the flows and pages for administrators share. */
#include "admin.h"

#include "flows/flows.h"
#include "password/password.h"

#include <string.h>

const sf_limit sf_admin_limit = SF_AUTH_LIMIT("sf.admin", 300, "1m");

const char *sf_admin_time(sf_arena *arena, int64_t ms)
{
    const char *iso = sf_time_text(arena, ms);
    return iso && *iso ? sf_arena_printf(arena, "%.10s %.8s UTC", iso, iso + 11) : "";
}

static bool has_page(const sf_auth_flow *flow, const char *path)
{
    return flow->page.path && strcmp(flow->page.path, path) == 0;
}

sf_response *sf_admin_draw(sf_auth_call *call, sf_auth_action *read)
{
    sf_auth_call own = { .task = call->task, .req = call->req };
    bool ready = !sf_auth_require_session(&own).cause && sf_auth_confirmed_recently(&own);
    sf_auth_give(
        call,
        SF_JSON("confirmFirst", (bool)!ready, "backQuery",
                sf_auth_next_query(call->task.arena, sf_request_path(call->req)), "factoryReset",
                (bool)sf_auth_find_flow(call->task.app, has_page, "/admin/factory-reset")));
    return read ? sf_auth_refusal(call->req, read(call)) : NULL;
}

sf_response *sf_admin_answer(sf_auth_call *call, sf_auth_result result, const char *path)
{
    if (result.cause != SF_AUTH_CONFIRMATION_NEEDED)
        return result.cause ? NULL : sf_auth_go(call, path, call->flow->page.notice);
    call->next = sf_request_path(call->req);
    return sf_auth_go(call, sf_auth_address(call, "/account/confirm"), NULL);
}

sf_auth_result sf_admin_vet_account(sf_auth_call *call, const char *password)
{
    SF_AUTH_TRY(sf_auth_vet_username(call, call->name));
    return password ? sf_auth_password_judge(call->req, password, call->name, "password")
                    : SF_AUTH_DONE;
}
