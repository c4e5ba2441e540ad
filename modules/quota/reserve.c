/* A reservation, which lasts as long as the request, job or command that made it. */
#include "state.h"

#include <stdio.h>

struct sf_reservation {
    sf_quotas *quotas;
    char id[SF_RESERVATION_ID_SIZE];
    const char *row;
    sf_hold *hold; /* NULL once it is settled */

    /* Whether it is known to have been in the database, since a transaction may undo it. */
    bool stored;
};

/* The arena may still hold the only writer, so the job does the writing. */
static void give_back(void *data)
{
    sf_reservation *reservation = data;
    if (reservation->hold)
        sf_hold_settle_later(reservation->quotas, reservation->hold, 0);
}

static void mark_stored(void *reservation)
{
    ((sf_reservation *)reservation)->stored = true;
}

static void drop_hold(void *data)
{
    sf_reservation *reservation = data;
    if (reservation->hold)
        sf_hold_free(reservation->quotas, reservation->hold);
    reservation->hold = NULL;
}

static bool draw_id(char id[SF_RESERVATION_ID_SIZE])
{
    unsigned char bytes[SF_RESERVATION_ID_SIZE / 2];
    if (!sf_random_bytes(bytes, sizeof bytes))
        return false;
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(id + i * 2, 3, "%02x", bytes[i]);
    return true;
}

sf_reservation *sf_reservation_make(const sf_task *task, const sf_quota_ask *ask,
                                    sf_quota_usage *usage)
{
    *usage = (sf_quota_usage){ 0 };
    if (ask->estimate < 0 && !sf_quota_expect_cost(task->arena, ask->estimate))
        return NULL;
    sf_quotas *quotas = sf_quotas_of(task->app);
    sf_reservation *reservation =
        sf_arena_defer(task->arena, give_back, sf_arena_alloc(task->arena, sizeof *reservation));
    if (!reservation)
        return NULL;

    reservation->quotas = quotas;
    bool is_command = task->argv != NULL;
    if (draw_id(reservation->id) && (!is_command || sf_holds_start_keeper(quotas)))
        reservation->hold = sf_hold_new(quotas, reservation->id);
    if (!reservation->hold) {
        sf_arena_defer(task->arena, drop_hold, NULL); /* marks the arena as failed */
        return NULL;
    }
    if (!sf_ledger_reserve(task, ask, reservation->id, usage, &reservation->row)) {
        drop_hold(reservation);
        return NULL;
    }
    sf_db_after_commit(task->db, mark_stored, reservation);
    return reservation;
}

void sf_reservation_note_served(sf_reservation *reservation, int64_t served)
{
    sf_hold_note_served(reservation->quotas, reservation->hold, served);
}

void sf_reservation_close(sf_reservation *reservation, int64_t cost)
{
    sf_hold *hold = reservation->hold;
    reservation->hold = NULL;
    sf_hold_settle(reservation->quotas, hold, reservation->row, cost);
}

sf_reservation *sf_quota_reserve(const sf_task *task, const sf_quota *quota, const char *key,
                                 int64_t estimate)
{
    const sf_quota_kind *kind = sf_quota_expect(task, quota, key);
    if (!kind)
        return NULL;
    const sf_quota_ask ask = { kind, key, estimate,
                               .enforced = !sf_quotas_of(task->app)->refuses_nobody };
    return sf_reservation_make(task, &ask, &(sf_quota_usage){ 0 });
}

sf_status sf_quota_settle(const sf_task *task, sf_reservation *reservation, int64_t cost,
                          sf_error *error)
{
    if (!reservation) {
        if (sf_db_status(task->db, NULL) == SF_OK)
            sf_mistake(task->arena, "sf_quota_settle was called for work that was refused");
    } else if (sf_quota_expect_cost(task->arena, cost) && reservation->hold) {
        reservation->stored |= sf_ledger_settle(task, NULL, reservation->id, cost);
        if (!reservation->stored && sf_db_status(task->db, NULL) == SF_OK)
            sf_mistake(task->arena, "a quota's reservation was rolled back before it was settled");
        sf_db_after_commit(task->db, drop_hold, reservation);
    }
    return sf_db_status(task->db, error);
}
