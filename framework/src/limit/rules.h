/*
 * An operator's rules: bans, and overrides that give one key other numbers. A process holds a copy
 * of them, which is replaced whole, and which a decision reads without a lock.
 */
#ifndef SF_LIMIT_RULES_H
#define SF_LIMIT_RULES_H

#include <sf/error.h>

#include <stdalign.h>
#include <stdatomic.h>

/* Each thread counts on one of several cache lines, so that counting does not slow decisions. */
enum { SF_STRIPES = 16 };

static inline unsigned sf_own_stripe(void)
{
    static atomic_uint threads;
    static _Thread_local unsigned thread;
    if (!thread)
        thread = ++threads;
    return thread % SF_STRIPES;
}

/* What holds for a key. A member that is 0 changes nothing. */
typedef struct sf_ruling {
    int64_t banned_until; /* in milliseconds since 1970, which may have passed */
    int64_t points;
    int64_t window_ms;
} sf_ruling;

typedef struct sf_rule {
    const char *prefix; /* "*" for every limit */
    const char *key;    /* if sf_clients_key wrote it, the rule is for every address in it */
    sf_ruling ruling;
} sf_rule;

/* All zero is an empty set. */
typedef struct sf_rules {
    struct sf_rule_index *_Atomic index; /* NULL while there are none */
    struct {
        alignas(64) atomic_int count;
    } readers[SF_STRIPES];
} sf_rules;

/* Puts a copy of `list` in force. It cannot fail with a count of 0, which frees everything. */
sf_status sf_rules_replace(sf_rules *rules, const sf_rule *list, size_t count, sf_error *error);

static inline bool sf_rules_exist(const sf_rules *rules)
{
    return atomic_load_explicit(&rules->index, memory_order_relaxed);
}

/*
 * The longest ban and the narrowest override for the key. A rule for "*" holds under any prefix if
 * it names addresses, or is "global". Other text means one thing to one limit and another to the
 * next, so such a rule is found only under the prefix "*".
 */
sf_ruling sf_rules_find(sf_rules *rules, const char *prefix, const char *key);

#endif
