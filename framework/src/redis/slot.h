/* How Redis Cluster spreads keys. */
#ifndef SF_REDIS_SLOT_H
#define SF_REDIS_SLOT_H

#include <stdbool.h>
#include <string.h>

enum { SF_REDIS_SLOTS = 16384 };

/* The CRC-16/XMODEM of the key, or of its hash tag: what stands between its first { and next }. */
static inline int sf_redis_slot(const char *key)
{
    const char *open = strchr(key, '{'), *close = open ? strchr(open, '}') : NULL;
    bool tagged = close && close > open + 1;
    const char *end = tagged ? close : key + strlen(key);
    unsigned crc = 0;
    for (const char *at = tagged ? open + 1 : key; at < end; at++) {
        unsigned top = (crc >> 8 ^ (unsigned char)*at) & 0xff;
        top ^= top >> 4;
        crc = crc << 8 ^ top << 12 ^ top << 5 ^ top;
    }
    return (int)(crc % SF_REDIS_SLOTS);
}

#endif
