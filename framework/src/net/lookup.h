/* Finding a host's addresses. getaddrinfo has no deadline, so a name is looked up on a thread. */
#ifndef SF_NET_LOOKUP_H
#define SF_NET_LOOKUP_H

#include <netdb.h>
#include <sf/error.h>

typedef struct sf_lookup sf_lookup;

sf_status sf_lookup_start(sf_lookup **out, const char *host, int port, sf_error *error);

/* Whether the lookup ended in time. If not, it goes on, and may be awaited again. */
bool sf_lookup_await(sf_lookup *lookup, int64_t timeout_ms);

/* What a lookup that has ended found, until it is released. NULL if it found nothing. */
const struct addrinfo *sf_lookup_addresses(const sf_lookup *lookup, sf_error *error);

/* Never waits. Takes NULL. */
void sf_lookup_release(sf_lookup *lookup);

#endif
