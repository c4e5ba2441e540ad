#include "fuzz.h"

#include "net/address.h"
#include "net/proxy_protocol.h"

static void fuzz(sf_arena *arena, sf_span input)
{
    char source[INET6_ADDRSTRLEN] = "";
    int size = sf_proxy_header_parse(input, source);
    REQUIRE(size <= 0 || (size_t)size <= input.size);
    REQUIRE(!*source || (size > 0 && sf_address_parse(sf_span_of(source), &(sf_address){ 0 })));

    /* However a header is cut, its start is waited on. */
    for (int cut = 0; cut < size; cut++)
        REQUIRE(sf_proxy_header_parse((sf_span){ input.data, (size_t)cut }, source) == 0);
}
