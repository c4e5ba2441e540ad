#include "net/proxy_protocol.h"

#include <arpa/inet.h>

enum { LONGEST_LINE = 107, FIXED_PART = 16 };
enum { LOCAL = 0x20, PROXY = 0x21, TCP4 = 0x11, TCP6 = 0x21 };

static const sf_span text_signature = { "PROXY ", 6 };
static const sf_span binary_signature = { "\r\n\r\n\0\r\nQUIT\n", 12 };

static bool may_start_with(sf_span input, sf_span signature)
{
    return memcmp(input.data, signature.data,
                  input.size < signature.size ? input.size : signature.size) == 0;
}

static bool read_address(int family, sf_span text, struct in6_addr *address)
{
    char bare[INET6_ADDRSTRLEN] = "";
    if (!text.size || text.size >= sizeof bare || memchr(text.data, '\0', text.size))
        return false;
    memcpy(bare, text.data, text.size);
    return inet_pton(family, bare, address) == 1;
}

static bool is_port(sf_span text)
{
    int64_t port;
    return text.size && *text.data >= '0' && sf_span_to_int(text, &port) && port <= UINT16_MAX;
}

/* "PROXY TCP4 SOURCE DESTINATION PORT PORT\r\n", or "PROXY UNKNOWN ...\r\n". */
static int parse_text(sf_span input, char *source)
{
    const char *end =
        memmem(input.data, input.size < LONGEST_LINE ? input.size : LONGEST_LINE, "\r\n", 2);
    if (!end)
        return input.size < LONGEST_LINE ? 0 : -1;
    int size = (int)(end - input.data) + 2;
    sf_span rest = { input.data, (size_t)size - 2 };
    sf_span_cut(&rest, ' ');
    sf_span protocol = sf_span_cut(&rest, ' ');
    if (sf_span_equal(protocol, sf_span_of("UNKNOWN")))
        return size;

    int family = sf_span_equal(protocol, sf_span_of("TCP4"))   ? AF_INET
                 : sf_span_equal(protocol, sf_span_of("TCP6")) ? AF_INET6
                                                               : AF_UNSPEC;
    struct in6_addr from, to;
    if (!read_address(family, sf_span_cut(&rest, ' '), &from) ||
        !read_address(family, sf_span_cut(&rest, ' '), &to) || !is_port(sf_span_cut(&rest, ' ')) ||
        !is_port(rest))
        return -1;
    inet_ntop(family, &from, source, INET6_ADDRSTRLEN);
    return size;
}

/* The signature, a command, a protocol, the length of the rest, the addresses, and extras. */
static int parse_binary(sf_span input, char *source)
{
    if (input.size < FIXED_PART)
        return 0;
    const unsigned char *bytes = (const unsigned char *)input.data;
    int command = bytes[12], protocol = bytes[13], length = bytes[14] << 8 | bytes[15];
    int needed = command != PROXY ? 0 : protocol == TCP4 ? 12 : protocol == TCP6 ? 36 : 0;
    bool is_assigned = protocol >> 4 <= 3 && (protocol & 0xf) <= 2;
    if (!(command == LOCAL || (command == PROXY && is_assigned)) || length < needed ||
        FIXED_PART + length > SF_PROXY_HEADER_MAX)
        return -1;
    if (input.size < (size_t)FIXED_PART + (size_t)length)
        return 0;
    if (needed) {
        struct in6_addr from;
        memcpy(&from, bytes + FIXED_PART, protocol == TCP4 ? 4 : 16);
        inet_ntop(protocol == TCP4 ? AF_INET : AF_INET6, &from, source, INET6_ADDRSTRLEN);
    }
    return FIXED_PART + length;
}

int sf_proxy_header_parse(sf_span input, char source[static INET6_ADDRSTRLEN])
{
    if (!input.size)
        return 0;
    return may_start_with(input, text_signature)     ? parse_text(input, source)
           : may_start_with(input, binary_signature) ? parse_binary(input, source)
                                                     : -1;
}
