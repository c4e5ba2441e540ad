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
    sf_request *req = guess->req;
    sf_decision next = sf_auth_peek(req, &sf_auth_login_account_limit, guess->client.key);
    if (!next.allowed && !next.banned)
        sf_limiter_block(sf_request_limiter(req, &sf_auth_login_account_limit), guess->pair,
                         next.waitMs / 1000 + 1);
}

/*
 * In place of the address's two layers, a device has a budget of its own, and one that it shares
 * with the account's other devices at that address, so that more devices bring no more logins. The
 * shared one comes last, so that a stolen cookie stops draining it once its own failures are spent.
 * No success refills either, or right passwords would have no limit.
 */
static bool spend_as_device(sf_auth_guess *guess)
{
    sf_request *req = guess->req;
    sf_arena *arena = sf_request_arena(req);
    const char *shared =
        sf_arena_printf(arena, "%s/%" PRId64 "@%s", sf_auth_account_key(req, &guess->user),
                        guess->user.generation, sf_request_client(req));
    guess->pair = NULL;
    sf_auth_spend_layer(req, &sf_auth_login_limit, guess->client.key);
    sf_auth_spend_layer(req, &sf_auth_login_account_limit, guess->client.key);
    if (sf_auth_spend_layer(req, &sf_auth_login_limit, shared))
        return true;
    sf_auth_refund(req, &sf_auth_login_limit);
    sf_auth_refund(req, &sf_auth_login_account_limit);
    return false;
}

sf_auth_result sf_auth_guess_admit(sf_request *req, const char *email, const char *password,
                                   sf_auth_guess *guess)
{
    sf_auth_layers first =
        sf_auth_spend_layers(req, &sf_auth_login_ip_limit, &sf_auth_login_limit, email);
    *guess = (sf_auth_guess){ .req = req, .pair = first.pair_counted ? first.pair : NULL };
    if (first.allowed && (!email || !password))
        return sf_auth_refuse(&sf_auth_bad_input);

    /* A refusal stays away from the database, unless what is there could change it. */
    bool stands = !first.allowed && !may_wait_longer(req, first.pair);
    if (stands && !(email && password && sf_request_cookie(req, SF_AUTH_DEVICE_COOKIE)))
        return sf_auth_verdict(req);

    sf_task task = sf_request_task(req);
    guess->user = sf_auth_user_find(&task, email);
    bool as_device = !first.allowed && password && sf_auth_excuse_device(req, &guess->user);
    if (stands && !as_device)
        return sf_auth_verdict(req);
    guess->client = sf_auth_client_of(req, &guess->user);
    if (sf_db_status(task.db, NULL) != SF_OK)
        return sf_auth_refuse(&sf_auth_unavailable);

    if (!(as_device ? spend_as_device(guess)
                    : sf_auth_spend_layer(req, &sf_auth_login_account_limit, guess->client.key)))
        mark_spent_budget(guess);
    return sf_auth_verdict(req);
}

void sf_auth_guess_settle(sf_auth_guess *guess, sf_status verdict)
{
    sf_request *req = guess->req;
    if (verdict == SF_INVALID) {
        sf_gate_keep(req);
        mark_spent_budget(guess);
    } else if (verdict == SF_OK) {
        if (guess->client.known)
            sf_auth_check_forget(req, &sf_auth_login_account_limit, guess->client.key);
        else
            sf_auth_refund(req, &sf_auth_login_account_limit);
        sf_auth_check_forget(req, &sf_auth_login_limit, guess->pair);
    }
}
