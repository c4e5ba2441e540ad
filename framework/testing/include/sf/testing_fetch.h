/* The test kit's stand-in for the servers that an app with sf_fetch_module calls. */
#ifndef SF_TESTING_FETCH_H
#define SF_TESTING_FETCH_H

#include <sf/fetch.h>
#include <sf/testing.h>

SF_BEGIN_DECLS

/*
 * Gives a copy of `response` to each call of sf_fetch whose URL starts with `prefix`. If several
 * prefixes fit, the newest wins. A status of 0 stands for a server that cannot be reached, and a
 * Content-Length above the body's size for one that breaks off. From then on no call reaches the
 * network, and one that fits no prefix fails with SF_INVALID.
 */
void sf_test_answer(sf_test *test, const char *prefix, const sf_fetch_response *response);

/* Runs the jobs, then takes the oldest call made since the first sf_test_answer. NULL if none. */
const sf_fetch_request *sf_test_take_call(sf_test *test);

SF_END_DECLS

#endif
