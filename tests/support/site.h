/* A small app around a test's own routes, in the test's process. */
#ifndef SUPPORT_SITE_H
#define SUPPORT_SITE_H

#include "support/support.h"

#define ROUTES(...) .routes = ((const sf_route *const[]){ __VA_ARGS__, NULL })
#define ROUTE(...) (&(const sf_route){ __VA_ARGS__ })

extern sf_test *site;
extern sf_test_client *visitor;

/* Options for an app of this module, in which the bearer of "ada" or "root" is signed in. */
const sf_app_options *site_options(sf_module module);

/* Starts that app as `site`, which lasts until exit, and connects `visitor`. */
void site_start(sf_module module, const char *const *settings);

/* Fails the test unless the app refuses to start, with `part` in its message. */
void assert_site_refused(sf_module module, const char *const *settings, const char *part);

/* A request of the visitor's. `headers` and `body` may be NULL. */
const sf_test_response *ask(const char *method, const char *path, const char *const *headers,
                            const char *body);

/* A handler that answers 200. */
sf_handler say_ok;

#endif
