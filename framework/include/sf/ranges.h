/* Lists of IP addresses and CIDR ranges, such as a setting may hold. */
#ifndef SF_RANGES_H
#define SF_RANGES_H

#include <sf/arena.h>
#include <sf/error.h>

SF_BEGIN_DECLS

/* A list that has been read. It never changes, so any thread may use it. */
typedef struct sf_ranges sf_ranges;

/*
 * Reads addresses and ranges between commas; NULL text is an empty list. Returns NULL on failure,
 * with an error that starts with `name`.
 */
const sf_ranges *sf_ranges_parse(sf_arena *arena, const char *name, const char *text,
                                 sf_error *error);

/*
 * Whether the address is in the list. An IPv4 address and its IPv4-mapped form are one address.
 * False for a NULL list, and for text that is no address.
 */
bool sf_ranges_hold(const sf_ranges *ranges, const char *address);

SF_END_DECLS

#endif
