/* Replaces curl.c in a build without libcurl, where an app with the module cannot start. */
#include "wire.h"

sf_status sf_wire_check(sf_error *error)
{
    return sf_fail(error, SF_INVALID,
                   "sf_fetch_module needs libcurl, which this build lacks: install "
                   "libcurl4-openssl-dev and build with -DSF_WITH_FETCH=ON");
}

sf_status sf_wire_start(sf_error *error)
{
    return sf_wire_check(error);
}

int64_t sf_wire_date_parse(const char *text)
{
    (void)text;
    return -1;
}

bool sf_wire_url_parse(sf_arena *arena, const char *base, const char *text, sf_wire_url *url)
{
    (void)arena, (void)base, (void)text, (void)url;
    return false;
}

sf_wire_exchange *sf_wire_open(const sf_wire *wire, const sf_fetch_request *request,
                               int64_t timeout_ms, sf_wire_answer *answer)
{
    (void)wire, (void)request, (void)timeout_ms;
    answer->ended = true;
    sf_wire_check(&answer->failure);
    return NULL;
}

void sf_wire_step(sf_wire_exchange *exchange)
{
    (void)exchange;
}

void sf_wire_close(void *exchange)
{
    (void)exchange;
}
