#include "limit/stores/memory_table.h"

#include <sys/mman.h>

/* A table stays between these loads, in percent, so a key costs from 38 to 46 bytes. */
enum { LOAD_LOW = 70, LOAD_HIGH = 85, SLOTS_A_PAGE = 4096 / sizeof(sf_slot) };

bool sf_table_has_room(const sf_table *table, size_t used)
{
    return (used + 1) * 100 <= table->size * LOAD_HIGH;
}

void sf_table_remove(sf_table *table, sf_slot *slot)
{
    sf_slot *slots = table->slots;
    size_t size = table->size;
    size_t gap = (size_t)(slot - slots);

    for (size_t i = gap + 1 < size ? gap + 1 : 0; slots[i].key; i = i + 1 < size ? i + 1 : 0) {
        size_t home = sf_table_home(size, slots[i].key);
        bool passed_the_gap = gap < i ? home <= gap || home > i : home <= gap && home > i;
        if (passed_the_gap) {
            slots[gap] = slots[i];
            gap = i;
        }
    }
    slots[gap] = (sf_slot){ 0 };
}

static bool is_live(const sf_slot *slot, int64_t now)
{
    return slot->key && sf_slot_read(slot).expires > now;
}

/* Keys are spread evenly, so the first page stands for all. */
size_t sf_table_shrink(sf_table *table, size_t used, int64_t now)
{
    const sf_slot *slots = table->slots;
    size_t live = 0;
    for (size_t i = 0; slots && i < SLOTS_A_PAGE; i++)
        live += is_live(&slots[i], now);
    if (table->size > SLOTS_A_PAGE && live < SLOTS_A_PAGE / 8)
        return sf_table_rebuild(table, used, now);
    if (live)
        return used;
    sf_table_release(table);
    return 0;
}

size_t sf_table_rebuild(sf_table *table, size_t used, int64_t now)
{
    const sf_slot *old = table->slots;
    size_t old_size = table->size;
    size_t live = 0;
    for (size_t i = 0; i < old_size; i++)
        live += is_live(&old[i], now);

    size_t size = ((live + 1) * 100 / LOAD_LOW / SLOTS_A_PAGE + 1) * SLOTS_A_PAGE;
    if (live == used && size >= old_size && sf_table_has_room(table, used))
        return used;

    /* Outgrown tables would leave holes in malloc's heap; these go back to the system. */
    sf_slot *slots = mmap(NULL, size * sizeof *slots, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (slots == MAP_FAILED)
        return used;

    const sf_table fresh = { slots, size };
    for (size_t i = 0; i < old_size; i++)
        if (is_live(&old[i], now))
            *sf_table_find(&fresh, old[i].key) = old[i];
    sf_table_release(table);
    table->slots = slots;
    table->size = size;
    return live;
}

void sf_table_release(sf_table *table)
{
    if (table->slots)
        munmap(table->slots, table->size * sizeof(sf_slot));
    table->slots = NULL;
    table->size = 0;
}
