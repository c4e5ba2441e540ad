/* Conditional and partial requests (RFC 9110, sections 13 and 14). */
#ifndef SF_HTTP_CONDITIONS_H
#define SF_HTTP_CONDITIONS_H

#include "http/response.h"

/* One version of a file. */
typedef struct sf_version {
    const char *type;
    const char *etag; /* strong, in quotes */
    int64_t modified; /* seconds since 1970; 0 if unknown */
    sf_body body;     /* bytes or a whole file */
    bool immutable;   /* the URL names this version, so a cache need never ask again */
} sf_version;

/* The 200, 206, 304, 412 or 416 that the request's headers call for. */
sf_response *sf_response_for_version(sf_request *req, sf_version version);

/* Whether a list of entity tags, as in If-Match, has `etag`. */
bool sf_etag_is_listed(const char *list, const char *etag, bool weak_too);

#endif
