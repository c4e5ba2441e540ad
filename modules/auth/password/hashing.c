#include "password/password.h"

#include "throttle/turns.h"

#include <string.h>

const char *sf_auth_password_hash(const sf_task *task, sf_request *req, const char *password,
                                  int64_t known_to)
{
    sf_auth_state *auth = sf_auth_state_of(task->app);
    password = sf_text_nfc(task->arena, password);
    sf_auth_turn turn = password ? sf_auth_turn_take(task, req, known_to) : (sf_auth_turn){ 0 };
    if (!turn.lane)
        return NULL;
    const char *hash = sf_password_hash(task->arena, password, auth->cost);
    sf_auth_hash_queue_leave(&auth->queue, turn);
    return hash;
}

sf_status sf_auth_password_check(const sf_task *task, sf_request *req, const char *hash,
                                 const char *password, int64_t known_to, const char **renewed)
{
    if (!hash)
        return sf_auth_password_hash(task, req, password, known_to) ? SF_INVALID : SF_UNAVAILABLE;

    sf_auth_state *auth = sf_auth_state_of(task->app);
    bool imported = strncmp(hash, SF_AUTH_IMPORTED, strlen(SF_AUTH_IMPORTED)) == 0;
    if (imported && !auth->check_imported) {
        sf_app_log(
            task->app, SF_LOG_ERROR,
            "an account still has the password hash that `user import` gave it, so it cannot "
            "sign in unless the app loads sf_auth_import_module");
        return SF_UNAVAILABLE;
    }

    const char *normal = sf_text_nfc(task->arena, password);
    sf_auth_turn turn = normal ? sf_auth_turn_take(task, req, known_to) : (sf_auth_turn){ 0 };
    if (!turn.lane)
        return SF_UNAVAILABLE;
    sf_status verdict =
        imported ? auth->check_imported(task->arena, hash + strlen(SF_AUTH_IMPORTED), password)
                 : sf_password_verify(hash, normal);
    if (verdict == SF_OK && renewed && (imported || sf_password_outdated(hash, auth->cost)))
        *renewed = sf_password_hash(task->arena, normal, auth->cost);
    sf_auth_hash_queue_leave(&auth->queue, turn);
    return verdict;
}
