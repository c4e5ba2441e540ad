/* A limit's key, as an operator types it. */
#ifndef SF_APP_LIMIT_KEY_H
#define SF_APP_LIMIT_KEY_H

#include "net/address.h"

#include <sf/module.h>

typedef struct sf_limit_key {
    const char *text;  /* as the limiter has it */
    const char *typed; /* reads back as the same key, and holds nothing that followed "key:" */
    bool is_raw;       /* it was typed with "raw:", so it is taken on trust */
    bool has_range;    /* of one client or more: the key, or the start of a compound one */
    bool is_wide;      /* that range has more than one, so the key has no count */
    sf_range range;
} sf_limit_key;

/* SF_INVALID for text that looks like a mistyped address, or that no list could show. */
sf_status sf_limit_key_read(const sf_task *task, const char *typed, sf_limit_key *key,
                            sf_error *error);

/*
 * A stored rule's `text` as the limiter has it today. One that was stored under a longer
 * RATE_LIMIT_IPV6_PREFIX names a part of a client, and holds for that whole client.
 */
const char *sf_limit_key_widen(const sf_task *task, const char *text);

#endif
