#include "throttle/login.h"

#include "throttle/turns.h"

#include <inttypes.h>
#include <string.h>

static const char *email_of(const char *pair)
{
    return strrchr(pair, ':') + 1;
}

/*
 * Whether a budget that may be this client's is marked as spent: the strangers', or a known
 * client's own. The budget itself takes a lookup to find, and by default a read of a file.
 */
static bool may_wait_longer(sf_request *req, const char *pair)
{
    sf_limiter *marks = pair ? sf_request_limiter(req, &sf_auth_login_spent_limit) : NULL;
    return marks &&
           (!sf_limiter_get(marks, email_of(pair)).allowed || !sf_limiter_get(marks, pair).allowed);
}

/* `next` is what the client's next guess would get. */
static void mark_if_spent(const sf_auth_guess *guess, sf_decision next)
{
    if (guess->pair && !next.allowed && !next.banned)
        sf_limiter_block(sf_request_limiter(guess->req, &sf_auth_login_spent_limit),
                         guess->client.known ? guess->pair : email_of(guess->pair),
                         next.waitMs / 1000 + 1);
}

static sf_decision next_guess(const sf_auth_guess *guess)
{
    return sf_limiter_get(sf_request_limiter(guess->req, &sf_auth_login_account_limit),
                          guess->client.key);
}

/*
 * In place of the address's two layers, a device has a budget of its own, and one that it shares
 * with the account's other devices at that address, so that more devices bring no more logins. The
 * shared one comes last, so that a stolen cookie stops draining it once its own failures are spent.
 * No success refills either, or right passwords would have no limit.
 */
static void spend_as_device(sf_auth_guess *guess)
{
    sf_request *req = guess->req;
    sf_arena *arena = sf_request_arena(req);
    const char *shared =
        sf_arena_printf(arena, "%s/%" PRId64 "@%s", sf_auth_account_key(req, &guess->user),
                        guess->user.client_generation, sf_request_client(req));
    guess->pair = NULL;
    sf_auth_spend_layer(req, &sf_auth_login_limit, guess->client.key);
    sf_auth_spend_layer(req, &sf_auth_login_account_limit, guess->client.key);
    if (sf_auth_spend_layer(req, &sf_auth_login_limit, shared))
        return;
    sf_auth_refund(req, &sf_auth_login_limit);
    sf_auth_refund(req, &sf_auth_login_account_limit);
}

sf_auth_result sf_auth_guess_admit(sf_request *req, const char *email, const char *password,
                                   sf_auth_guess *guess)
{
    sf_auth_layers first =
        sf_auth_spend_layers(req, &sf_auth_login_ip_limit, &sf_auth_login_limit, email);
    *guess = (sf_auth_guess){ .req = req, .pair = first.pair_counted ? first.pair : NULL };
    if (first.allowed && (!email || !password))
        return sf_auth_refuse(SF_AUTH_INVALID);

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
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);

    /* Most of a spray ends here, and is spared a point that would only be given back. */
    if (first.allowed && !guess->client.known && sf_auth_turn_is_hopeless(req) &&
        next_guess(guess).allowed) {
        sf_auth_turn_deny(req);
        return sf_auth_refuse(SF_AUTH_UNAVAILABLE);
    }

    if (as_device)
        spend_as_device(guess);
    else
        sf_auth_spend_layer(req, &sf_auth_login_account_limit, guess->client.key);
    sf_auth_result result = sf_auth_verdict(req);

    /* Marks that are kept in memory may be lacking, after a restart or in another process. */
    if (result.fault && first.allowed && !sf_limit_service_is_shared(sf_app_limits(task.app)))
        mark_if_spent(guess, result.decision);
    return result;
}

void sf_auth_guess_was_wrong(const sf_auth_guess *guess)
{
    sf_gate_keep(guess->req);
    mark_if_spent(guess, next_guess(guess));
}

void sf_auth_guess_was_right(const sf_auth_guess *guess)
{
    if (guess->client.known)
        sf_auth_check_forget(guess->req, &sf_auth_login_account_limit, guess->client.key);
    else
        sf_auth_refund(guess->req, &sf_auth_login_account_limit);
    sf_auth_check_forget(guess->req, &sf_auth_login_limit, guess->pair);
}
