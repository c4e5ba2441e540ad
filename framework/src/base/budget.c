#include "base/budget.h"

#include <search.h>
#include <stdlib.h>

enum { BURST_BYTES = 512 * 1024 };

typedef struct sf_account {
    uint64_t client; /* first, so that an account is its own key */
    int charges;     /* under the budget's lock */
    _Atomic int64_t held[SF_RESOURCES];
} sf_account;

static int compare(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

/* Most requests hold too little to be counted, so a charge looks its account up only when needed.
 */
static sf_account *account_of(sf_charge *charge)
{
    sf_budget *budget = charge->budget;
    if (charge->account || !budget)
        return charge->account;

    pthread_mutex_lock(&budget->lock);
    sf_account **found = tfind(&charge->client, &budget->accounts, compare);
    sf_account *account = found ? *found : malloc(sizeof *account);
    if (account && !found) {
        *account = (sf_account){ .client = charge->client };
        if (!tsearch(account, &budget->accounts, compare)) {
            free(account);
            account = NULL;
        }
    }
    if (account)
        account->charges++;
    pthread_mutex_unlock(&budget->lock);
    return charge->account = account;
}

void sf_budget_add(sf_budget *budget, int64_t bytes)
{
    int64_t held = budget && bytes ? atomic_fetch_add(&budget->held[SF_MEMORY], bytes) + bytes : 0;
    if (held && held > budget->peak)
        budget->peak = held;
}

/* If the heap has no room even for an account, nothing is counted. */
void sf_charge_add(sf_charge *charge, sf_resource resource, int64_t amount)
{
    sf_account *account = amount ? account_of(charge) : NULL;
    if (!account)
        return;
    charge->held[resource] += amount;
    account->held[resource] += amount;
    if (resource != SF_MEMORY)
        charge->budget->held[resource] += amount;
    else if (!charge->shared)
        sf_budget_add(charge->budget, amount);
}

/* It counts first and looks afterwards, so two threads cannot both get the last of the room. */
bool sf_charge_take(sf_charge *charge, sf_resource resource, int64_t amount)
{
    sf_budget *budget = charge->budget;
    sf_charge_add(charge, resource, amount);
    if (!charge->account || !budget->limit[resource])
        return true;
    int64_t own = charge->account->held[resource];
    int64_t left = budget->limit[resource] - budget->held[resource];
    if (own <= left || (resource != SF_MEMORY && own == amount && left >= 0))
        return true;
    sf_charge_add(charge, resource, -amount);
    budget->refusals++;
    return false;
}

void sf_charge_end(sf_charge *charge)
{
    sf_account *account = charge->account;
    if (!account)
        return;
    for (sf_resource each = 0; each < SF_RESOURCES; each++)
        sf_charge_add(charge, each, -charge->held[each]);
    charge->account = NULL;

    pthread_mutex_lock(&charge->budget->lock);
    if (--account->charges == 0) {
        tdelete(account, &charge->budget->accounts, compare);
        free(account);
    }
    pthread_mutex_unlock(&charge->budget->lock);
}

void sf_charge_set_client(sf_charge *charge, uint64_t client)
{
    const sf_charge before = *charge;
    sf_charge_end(charge);
    charge->client = client;
    for (sf_resource each = 0; before.account && each < SF_RESOURCES; each++)
        sf_charge_add(charge, each, before.held[each]);
}

static bool is_short(const sf_budget *budget, int64_t leaving)
{
    return budget && budget->limit[SF_MEMORY] &&
           budget->held[SF_MEMORY] - leaving > budget->limit[SF_MEMORY] / 4 * 3;
}

bool sf_charge_must_yield(sf_charge *charge)
{
    const sf_budget *budget = charge->budget;
    const sf_account *account = is_short(budget, 0) ? account_of(charge) : NULL;
    int64_t own = account ? account->held[SF_MEMORY] : 0;
    return own && own > budget->limit[SF_MEMORY] - budget->held[SF_MEMORY];
}

/* Whoever keeps less than a quarter is not the cause, and would only hurt clients that are modest.
 */
bool sf_budget_wants_room(const sf_budget *budget, int64_t waiting, int64_t leaving)
{
    return is_short(budget, leaving) && waiting > budget->limit[SF_MEMORY] / 4;
}

bool sf_budget_has_drained(sf_budget *budget)
{
    int64_t held = budget->held[SF_MEMORY];
    if (budget->peak - held < BURST_BYTES || held > budget->peak / 2)
        return false;
    budget->peak = held;
    return true;
}
