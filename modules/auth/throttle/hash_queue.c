#include "throttle/hash_queue.h"

void sf_auth_hash_queue_init(sf_auth_hash_queue *queue, int64_t slots, int64_t workers)
{
    *queue = (sf_auth_hash_queue){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .moved = PTHREAD_COND_INITIALIZER,
        .slots = slots,
        .most_strangers = workers > 1 ? workers * 3 / 4 : 1,
    };
}

static int64_t waiting(const sf_auth_lane *lane)
{
    return lane->arrived - lane->started;
}

static int64_t running(const sf_auth_lane *lane)
{
    return lane->started - lane->finished;
}

static bool is_full(const sf_auth_hash_queue *queue, const sf_auth_lane *lane)
{
    return waiting(lane) >= SF_AUTH_QUEUE_BOUND ||
           (lane == &queue->strangers && waiting(lane) + running(lane) >= queue->most_strangers);
}

static bool has_slot(const sf_auth_hash_queue *queue, const sf_auth_lane *lane)
{
    if (running(&queue->known) + running(&queue->strangers) >= queue->slots)
        return false;
    return lane == &queue->known ||
           (waiting(&queue->known) == 0 && running(lane) < queue->slots - 1);
}

/* A free place in the known lane. NULL for a stranger, and for an account that has its share. */
static int64_t *find_place(sf_auth_hash_queue *queue, int64_t account)
{
    int64_t *vacant = NULL;
    int held = 0;
    for (int64_t i = 0; account && i < SF_AUTH_QUEUE_BOUND + queue->slots; i++) {
        held += queue->places[i] == account;
        vacant = queue->places[i] ? vacant : &queue->places[i];
    }
    return held < SF_AUTH_PLACES_AN_ACCOUNT ? vacant : NULL;
}

sf_auth_turn sf_auth_hash_queue_enter(sf_auth_hash_queue *queue, int64_t known_to)
{
    pthread_mutex_lock(&queue->lock);
    int64_t *place = find_place(queue, known_to);
    sf_auth_lane *lane = place ? &queue->known : &queue->strangers;
    bool full = is_full(queue, lane);
    if (full) {
        lane->refused++;
    } else {
        if (place)
            *place = known_to;
        int64_t ticket = lane->arrived++;
        while (ticket != lane->started || !has_slot(queue, lane))
            pthread_cond_wait(&queue->moved, &queue->lock);
        lane->started++;
        pthread_cond_broadcast(&queue->moved);
    }
    pthread_mutex_unlock(&queue->lock);
    return (sf_auth_turn){ full ? NULL : lane, place };
}

void sf_auth_hash_queue_leave(sf_auth_hash_queue *queue, sf_auth_turn turn)
{
    pthread_mutex_lock(&queue->lock);
    turn.lane->finished++;
    if (turn.place)
        *turn.place = 0;
    pthread_cond_broadcast(&queue->moved);
    pthread_mutex_unlock(&queue->lock);
}

sf_auth_hash_load sf_auth_hash_queue_load(sf_auth_hash_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    sf_auth_hash_load load = {
        .running = running(&queue->known) + running(&queue->strangers),
        .waiting = waiting(&queue->known) + waiting(&queue->strangers),
        .finished = queue->known.finished + queue->strangers.finished,
        .refused = queue->known.refused + queue->strangers.refused,
    };
    pthread_mutex_unlock(&queue->lock);
    return load;
}
