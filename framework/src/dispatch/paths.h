/* Finding the route for a method and a path. */
#ifndef SF_DISPATCH_PATHS_H
#define SF_DISPATCH_PATHS_H

#include "http/request.h"

typedef struct sf_route_limit {
    sf_limit limit;      /* as it was declared, but with a prefix if it has numbers */
    sf_limiter *limiter; /* NULL if only `choose` gives it numbers */
    bool after_auth;
} sf_route_limit;

/* A route, made ready at start-up. */
typedef struct sf_entry {
    const sf_route *route;
    size_t index;
    bool needs_user;
    const sf_middleware **middleware; /* the global ones first; ends in NULL */
    sf_route_limit *limits;
    size_t limit_count;
    bool limits_after_auth; /* some of them come after sign-in */
    const char *parameters[SF_PARAMETER_CAP];
    size_t parameter_count;
} sf_entry;

enum { SF_METHOD_COUNT = 7 };

/* A tree with one level for each segment of a path. Zeroed is empty. */
typedef struct sf_paths {
    sf_span segment;
    struct sf_paths *siblings[2]; /* a parent's `literals` branch by the bits of their hashes */
    struct sf_paths *literals;    /* tried first */
    struct sf_paths *parameter;   /* then `:name` */
    struct sf_paths *wildcard;    /* then `*name` */
    const sf_entry *entries[SF_METHOD_COUNT];
} sf_paths;

/* Adds the entry, and fills in its parameters. SF_INVALID for a bad or duplicate route. */
sf_status sf_paths_add(sf_paths *paths, sf_arena *arena, sf_entry *entry, sf_error *error);

/* Whether two patterns match the same paths, whatever their parameters are named. */
bool sf_paths_alike(const char *a, const char *b);

/* Returns the entry, with its `parameters` filled in, or NULL. HEAD falls back to GET. */
const sf_entry *sf_paths_match(const sf_paths *paths, const char *method, const char *path,
                               sf_parameters *parameters);

/* The methods that match the path, as the Allow header lists them; "" if none does. */
const char *sf_paths_allowed(const sf_paths *paths, sf_arena *arena, const char *path);

#endif
