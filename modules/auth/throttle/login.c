#include "throttle/login.h"

#include <inttypes.h>
#include <string.h>

/*
 * Whether a budget that may be this client's is spent: the strangers', or a known client's own, as
 * mark_spent_budget has noted. The key of the address and email ends in the strangers' key.
 */
static bool may_wait_longer(sf_request *req, const char *pair)
{
    return pair &&
           (!sf_auth_peek(req, &sf_auth_login_account_limit, strrchr(pair, ':') + 1).allowed ||
            !sf_auth_peek(req, &sf_auth_login_account_limit, pair).allowed);
}

/* The key of a known client's budget takes a lookup, so this marks a key that takes none. */
static void mark_spent_budget(const sf_auth_guess *guess)
{
    if (!guess->client.known || !guess->pair)
        return;
    sf_request *req = guess->gate.req;
    sf_decision next = sf_auth_peek(req, &sf_auth_login_account_limit, guess->client.key);
    if (!next.allowed)
        sf_limiter_block(sf_request_limiter(req, &sf_auth_login_account_limit), guess->pair,
                         next.waitMs / 1000 + 1);
}

/*
 * In place of the address's two layers, a device has a budget of its own, and one that it shares
 * with the account's other devices at that address, so that more devices bring no more logins. The
 * shared one comes last, so that a stolen cookie stops draining it once its own failures are spent.
 * No success refills either, or right passwords would have no limit.
 */
static void spend_as_device(sf_auth_guess *guess)
{
    sf_auth_gate *gate = &guess->gate;
    sf_arena *arena = sf_request_arena(gate->req);
    const char *shared =
        sf_arena_printf(arena, "%s/%" PRId64 "@%s", sf_auth_account_key(arena, &guess->user),
                        guess->user.generation, sf_request_client(gate->req));
    guess->pair = NULL;
    sf_auth_gate_spend(gate, &sf_auth_login_limit, guess->client.key);
    sf_auth_gate_spend(gate, &sf_auth_login_account_limit, guess->client.key);
    sf_auth_gate_spend(gate, &sf_auth_login_limit, shared);
    if (gate->refuser)
        sf_auth_gate_refund(gate);
}

sf_auth_result sf_auth_guess_admit(sf_request *req, const char *email, const char *password,
                                   sf_auth_guess *guess)
{
    *guess = (sf_auth_guess){ .gate.req = req };
    sf_auth_gate *gate = &guess->gate;
    guess->pair = sf_auth_gate_enter(gate, &sf_auth_login_ip_limit, &sf_auth_login_limit, email);
    if (!gate->refuser && (!email || !password))
        return sf_auth_refuse(&sf_auth_bad_input);

    /* A refusal stays away from the database, unless what is there could change it. */
    bool stands = gate->refuser && !may_wait_longer(req, gate->layers[1].key);
    if (stands && !(email && password && sf_request_cookie(req, SF_AUTH_DEVICE_COOKIE)))
        return sf_auth_gate_result(gate);

    sf_task task = sf_request_task(req);
    guess->user = sf_auth_user_find(&task, email);
    bool as_device = password && sf_auth_gate_excuse_device(gate, &guess->user);
    if (stands && !as_device)
        return sf_auth_gate_result(gate);
    guess->client = sf_auth_client_of(req, &guess->user);
    if (sf_db_status(task.db, NULL) != SF_OK)
        return sf_auth_refuse(&sf_auth_unavailable);

    if (as_device)
        spend_as_device(guess);
    else
        sf_auth_gate_spend(gate, &sf_auth_login_account_limit, guess->client.key);
    if (gate->refuser)
        mark_spent_budget(guess);
    return sf_auth_gate_result(gate);
}

void sf_auth_guess_settle(sf_auth_guess *guess, sf_status verdict)
{
    sf_request *req = guess->gate.req;
    if (verdict == SF_INVALID) {
        mark_spent_budget(guess);
    } else if (verdict != SF_OK) {
        sf_auth_gate_refund(&guess->gate);
    } else {
        if (guess->client.known)
            sf_auth_check_forget(req, &sf_auth_login_account_limit, guess->client.key);
        else
            sf_auth_refund(req, &sf_auth_login_account_limit, guess->client.key);
        sf_auth_check_forget(req, &sf_auth_login_limit, guess->pair);
    }
}
