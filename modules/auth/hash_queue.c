#include "hash_queue.h"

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

bool sf_auth_hash_queue_enter(sf_auth_hash_queue *queue, bool known)
{
    sf_auth_lane *lane = known ? &queue->known : &queue->strangers;
    pthread_mutex_lock(&queue->lock);
    bool full = is_full(queue, lane);
    if (full) {
        lane->refused++;
    } else {
        int64_t ticket = lane->arrived++;
        while (ticket != lane->started || !has_slot(queue, lane))
            pthread_cond_wait(&queue->moved, &queue->lock);
        lane->started++;
        pthread_cond_broadcast(&queue->moved);
    }
    pthread_mutex_unlock(&queue->lock);
    return !full;
}

void sf_auth_hash_queue_leave(sf_auth_hash_queue *queue, bool known)
{
    pthread_mutex_lock(&queue->lock);
    (known ? &queue->known : &queue->strangers)->finished++;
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
