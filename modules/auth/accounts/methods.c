#include "accounts/methods.h"

#include "accounts/audit.h"

static const sf_auth_fault last_way_in = {
    409, "last_way_in", SF_MSG("This is your only way to sign in. Add another one first.")
};

static const sf_auth_fault last_factor = {
    409, "last_second_factor",
    SF_MSG("This site requires two-factor sign-in, so you cannot remove your only second factor.")
};

sf_status sf_auth_method_register(sf_app *app, const sf_auth_method *method, sf_error *error)
{
    sf_auth_state *auth = sf_auth_state_of(app);
    if (auth->method_count == SF_AUTH_MOST_METHODS)
        return sf_fail(error, SF_INVALID, "there is no room for the sign-in method %s",
                       method->name);
    auth->methods[auth->method_count++] = method;
    return SF_OK;
}

const char *const *sf_auth_factors_owed(const sf_task *task, const sf_auth_user *user,
                                        const sf_auth_method *first)
{
    if (first && first->both_factors)
        return NULL;
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    sf_buffer names = { .arena = task->arena };
    for (size_t i = 0; i < auth->method_count; i++) {
        const sf_auth_method *method = auth->methods[i];
        if (method != first && method->second_factor && method->held_by(task, user))
            sf_buffer_printf(&names, "%s%s", names.size ? " " : "", method->name);
    }
    /* If memory ran out this is NULL, but then the database handle stores no session. */
    return sf_auth_words(task->arena, sf_buffer_text(&names));
}

bool sf_auth_must_enrol(const sf_task *task, const sf_auth_user *user)
{
    return sf_auth_state_of(task->app)->factor_required && !sf_auth_factors_owed(task, user, NULL);
}

sf_auth_result sf_auth_vet_removal(const sf_task *task, const sf_auth_user *user,
                                   const sf_auth_method *removed)
{
    sf_auth_user_lock(task->db, user->id);
    sf_auth_user now = sf_auth_user_get(task, user->id);
    if (removed->second_factor && sf_auth_must_enrol(task, &now))
        return sf_auth_undo(task->db, &last_factor);
    if (!removed->way_in)
        return SF_AUTH_DONE;
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    for (size_t i = 0; i < auth->method_count; i++)
        if (auth->methods[i]->way_in && auth->methods[i]->held_by(task, &now))
            return SF_AUTH_DONE;
    return sf_auth_undo(task->db, &last_way_in);
}

bool sf_auth_remove_second_factors(const sf_task *task, const sf_auth_user *user)
{
    const sf_auth_state *auth = sf_auth_state_of(task->app);
    bool any = false;
    for (size_t i = 0; i < auth->method_count; i++) {
        const sf_auth_method *method = auth->methods[i];
        if (method->second_factor && method->held_by(task, user)) {
            method->remove(task, user);
            any = true;
        }
    }
    if (any)
        sf_auth_record_change(task, NULL, user, "2fa-off", NULL);
    return any;
}
