/* A ring of links that are members of what they list. The list itself is one more link. */
#ifndef SF_TRANSPORT_LIBUV_RING_H
#define SF_TRANSPORT_LIBUV_RING_H

#include <stdbool.h>
#include <stddef.h>

typedef struct sf_ring {
    struct sf_ring *next, *previous;
} sf_ring;

/* The struct of this type that has `pointer` as its `member`. */
#define SF_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

static inline void sf_ring_init(sf_ring *list)
{
    list->next = list->previous = list;
}

static inline bool sf_ring_is_empty(const sf_ring *list)
{
    return list->next == list;
}

static inline void sf_ring_append(sf_ring *list, sf_ring *node)
{
    *node = (sf_ring){ list, list->previous };
    list->previous = list->previous->next = node;
}

/* The node is then an empty list, so removing it again is harmless. */
static inline sf_ring *sf_ring_remove(sf_ring *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
    sf_ring_init(node);
    return node;
}

#endif
