#include "sessions/required.h"

#include <string.h>

static const sf_auth_fault factor_required = {
    403, "second_factor_required", SF_MSG("Set up two-factor sign-in before you go on.")
};

/* The id of the request's account, if that must enrol. */
static const sf_slot enrolling = SF_SLOT(int64_t);

static bool is_among(const char *path, const char *const *paths)
{
    while (paths && *paths && strcmp(*paths, path) != 0)
        paths++;
    return paths && *paths;
}

static bool serves_enrolment(const sf_auth_state *auth, const char *path)
{
    for (size_t i = 0; i < auth->method_count; i++)
        if (is_among(path, auth->methods[i]->enrol_paths))
            return true;
    return is_among(path, SF_NAMES("/api/logout", "/logout", "/account/confirm"));
}

bool sf_auth_holds_back(sf_request *req, int64_t id, bool by_session)
{
    const sf_auth_state *auth = sf_auth_state_of(sf_request_app(req));
    if (!auth->factor_required)
        return false;
    sf_task task = sf_request_task(req);
    sf_auth_user user = sf_auth_user_get(&task, id);
    if (!sf_auth_must_enrol(&task, &user))
        return false;
    sf_request_put(req, &enrolling, &id);
    return !by_session || !serves_enrolment(auth, sf_request_path(req));
}

bool sf_auth_just_enrolled(sf_request *req, const sf_auth_user *user)
{
    const int64_t *id = sf_request_get(req, &enrolling);
    sf_task task = sf_request_task(req);
    if (!id || *id != user->id)
        return false;
    sf_auth_user now = sf_auth_user_get(&task, user->id);
    return !sf_auth_must_enrol(&task, &now);
}

bool sf_auth_is_held_back(sf_request *req)
{
    return !sf_request_user(req) && sf_request_get(req, &enrolling);
}

sf_response *sf_auth_ask_to_enrol(sf_request *req, const sf_route *route)
{
    if (!sf_auth_is_held_back(req))
        return NULL;
    /*
     * A page goes the way of any stranger, which keeps its address and its draft, and the sign-in
     * page leads on. A key is held back there too, so it would go in a circle.
     */
    if (route->page && sf_auth_state_of(sf_request_app(req))->has_pages && !sf_request_bearer(req))
        return NULL;
    return sf_auth_refusal(req, sf_auth_refuse(&factor_required));
}
