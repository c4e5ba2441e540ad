#include "throttle/turns.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CHALLENGE_SECONDS = 120, LONGEST_PROOF = 128, SALT_LENGTH = 16 };

const sf_limit sf_auth_turns_limit = {
    .keyPrefix = "sf.hash-turns",
    .points = SF_AUTH_FAIR_USES,
    .duration = 600,
    .onStoreError = SF_FAIL_OPEN,
};

/*
 * A key outlives its challenge even where the hosts' clocks differ. While the store is away, a
 * proof is good once in each process, since refusing all would shut newcomers out.
 */
const sf_limit sf_auth_proofs_limit = {
    .keyPrefix = "sf.proofs",
    .points = 1,
    .duration = 2 * (int64_t)CHALLENGE_SECONDS,
    .onStoreError = SF_FAIL_OPEN,
};

static const sf_slot offer_slot = SF_SLOT(json_t *);
static const sf_slot bits_slot = SF_SLOT(int);

/* One subscriber may have a whole IPv6 /48, so that counts as one network. */
static const char *network_of(sf_request *req)
{
    sf_arena *arena = sf_request_arena(req);
    const char *client = sf_request_client(req);
    const char *address = sf_arena_copy(arena, client, strcspn(client, "/"));
    unsigned char bytes[16];
    if (!address || inet_pton(AF_INET6, address, bytes) != 1)
        return client;
    return sf_arena_printf(arena, "%02x%02x:%02x%02x:%02x%02x::/48", bytes[0], bytes[1], bytes[2],
                           bytes[3], bytes[4], bytes[5]);
}

static int64_t count_use(sf_request *req, const char *key)
{
    sf_decision count = sf_limiter_charge(sf_request_limiter(req, &sf_auth_turns_limit), key, 1);
    return count.limit - count.remaining;
}

/*
 * Right passwords count as wrong ones do. More accounts do not lower the network's count, more
 * networks do not lower an account's, and more devices lower neither.
 */
static int64_t recent_uses(sf_request *req, int64_t account)
{
    return count_use(req, network_of(req)) +
           count_use(req, sf_arena_printf(sf_request_arena(req), "account-%" PRId64, account));
}

/* A challenge is BITS.EXPIRY.SALT.SIGNATURE, whose signature covers the client's address too. */
static const char *signed_challenge(sf_request *req, const char *terms)
{
    sf_arena *arena = sf_request_arena(req);
    const char *signature =
        sf_app_sign(sf_request_app(req), arena, "sf work",
                    sf_arena_printf(arena, "%s %s", terms, sf_request_client(req)));
    return signature ? sf_arena_printf(arena, "%s.%s", terms, signature) : NULL;
}

static void offer_work(sf_request *req, sf_auth_hash_queue *queue)
{
    sf_arena *arena = sf_request_arena(req);
    int64_t now = sf_app_now(sf_request_app(req));
    int bits = sf_auth_hash_queue_bits(queue, now);
    const char *salt = sf_random_token(arena);
    if (!salt)
        return;
    const char *terms = sf_arena_printf(arena, "%d.%" PRId64 ".%.*s", bits,
                                        now / 1000 + CHALLENGE_SECONDS, SALT_LENGTH, salt);
    json_t *offer =
        sf_json_make(arena, SF_JSON("challenge", signed_challenge(req, terms), "bits", bits));
    sf_request_put(req, &offer_slot, (const void *)&offer);
}

json_t *sf_auth_work_offered(sf_request *req)
{
    json_t **offer = (json_t **)sf_request_get(req, &offer_slot);
    return offer ? *offer : NULL;
}

static bool starts_with_zeros(sf_arena *arena, const char *proof, long bits)
{
    const char *hex = sf_sha256(arena, proof, strlen(proof));
    const char *start = hex ? sf_arena_copy(arena, hex, 8) : NULL;
    return start && strtoul(start, NULL, 16) >> (32 - bits) == 0;
}

/* Uses up the request's proof, and gives its bits. 0 if it has none that is good. */
static int spend_proof(sf_request *req, sf_auth_hash_queue *queue, int64_t now)
{
    sf_arena *arena = sf_request_arena(req);
    const char *proof = sf_request_header(req, "X-Proof-Of-Work");
    const char *colon = proof && strlen(proof) <= LONGEST_PROOF ? strchr(proof, ':') : NULL;
    if (!colon || !colon[1] || colon[1 + strspn(colon + 1, "0123456789")])
        return 0;

    /* A bit of grace lets a client finish during a rise. Stored proofs are stale after two. */
    char *rest;
    long bits = strtol(proof, &rest, 10);
    if (*rest != '.' || bits < sf_auth_hash_queue_bits(queue, now) - 1 ||
        bits > SF_AUTH_MOST_BITS || strtoll(rest + 1, NULL, 10) <= now / 1000 ||
        !starts_with_zeros(arena, proof, bits))
        return 0;

    const char *challenge = sf_arena_copy(arena, proof, (size_t)(colon - proof));
    const char *dot = challenge ? strrchr(challenge, '.') : NULL;
    const char *terms = dot ? sf_arena_copy(arena, challenge, (size_t)(dot - challenge)) : NULL;
    if (!terms || !sf_secret_equal(challenge, signed_challenge(req, terms)))
        return 0;
    sf_limiter *used =
        sf_limiter_for(sf_app_limits(sf_request_app(req)), &sf_auth_proofs_limit, NULL);
    return sf_limiter_consume(used, terms).allowed ? (int)bits : 0;
}

/* A proof serves its whole request, which takes two turns to change a password. */
static int proven_bits(sf_request *req, sf_auth_hash_queue *queue, int64_t now)
{
    const int *earlier = sf_request_get(req, &bits_slot);
    if (earlier)
        return *earlier;
    int bits = spend_proof(req, queue, now);
    sf_request_put(req, &bits_slot, &bits);
    return bits;
}

sf_auth_turn sf_auth_turn_take(const sf_task *task, sf_request *req, int64_t known_to)
{
    sf_auth_hash_queue *queue = &sf_auth_state_of(task->app)->queue;
    sf_auth_priority priority = { .known_to = known_to, .now = sf_app_now(task->app) };
    if (req) {
        priority.uses = known_to ? recent_uses(req, known_to) : 0;
        priority.bits = proven_bits(req, queue, priority.now);
    }
    sf_auth_turn turn = sf_auth_hash_queue_enter(queue, priority);
    if (req && !turn.lane)
        offer_work(req, queue);
    return turn;
}

bool sf_auth_turn_is_hopeless(sf_request *req)
{
    return sf_auth_hash_queue_is_full(&sf_auth_state_of(sf_request_app(req))->queue) &&
           !sf_request_header(req, "X-Proof-Of-Work");
}

void sf_auth_turn_deny(sf_request *req)
{
    sf_app *app = sf_request_app(req);
    sf_auth_hash_queue *queue = &sf_auth_state_of(app)->queue;
    sf_auth_hash_queue_note_refusal(queue, sf_app_now(app));
    offer_work(req, queue);
}
