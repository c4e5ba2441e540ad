/* The part of an app that its requests use. */
#ifndef SF_HTTP_SITE_H
#define SF_HTTP_SITE_H

#include "base/scope.h"
#include "db/database.h"
#include "http/spool.h"
#include "limit/refusals.h"
#include "net/client.h"
#include "template/template.h"

#include <sf/app.h>

typedef struct sf_site {
    sf_app *app;
    sf_app_options options;
    const sf_module **modules; /* in loading order, ending in NULL */
    sf_logger logger;
    const sf_catalogues *catalogues;
    const sf_templates *templates;
    const sf_client_rules *client_rules;
    sf_database *database;
    sf_limit_service *limits;
    sf_refusals *refusals;
    sf_spool spool;
    const struct sf_wrapper *wrapper; /* NULL in an app without pages */
    struct sf_claims *claims;         /* likewise */

    const char *_Atomic base_url; /* changes once, if the port is only known after listening */
    const char *base_path;        /* of that URL, such as "/app"; a proxy takes it off requests */
    const char *cookie_prefix;    /* `__Host-` with https, and then SF_COOKIE_PREFIX */
    bool https;
    const char *const *trusted_origins; /* ends in NULL */
    const char *sign_in_path;
    const char *download_path;
    bool always_limit_headers;
    bool limits_opt_in; /* SF_TEST_RATE_LIMIT_MODE */

    sf_log_gate refusal_lines;
    sf_log_gate failure_lines;
} sf_site;

#endif
