/* Which addresses a call may connect to. */
#ifndef SF_FETCH_ADDRESSES_H
#define SF_FETCH_ADDRESSES_H

#include <sf/ranges.h>

typedef struct sf_address_rule {
    const sf_ranges *allowed; /* NULL for none */
    bool listed_only;         /* public addresses are refused too */
    const sf_ranges *global;
    const sf_ranges *special;
} sf_address_rule;

/* Fills in the ranges that are the same for every app. */
sf_status sf_address_rule_prepare(sf_address_rule *rule, sf_arena *arena, sf_error *error);

/* Judges an address as inet_ntop writes it. Text that is no address is refused. */
bool sf_address_rule_permits(const sf_address_rule *rule, const char *address);

#endif
