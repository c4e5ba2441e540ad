#include "throttle/hash_queue.h"

enum { RISE_MS = 1000, FALL_MS = 10000, CALM_MS = 60000 };

/* The lowest rank goes first. A known client's is its uses, unless it has had more than is fair. */
enum {
    PROVEN_RANK = SF_AUTH_FAIR_USES + 1,
    STRANGER_RANK = PROVEN_RANK + SF_AUTH_MOST_BITS,
    GREEDY_RANK = STRANGER_RANK + 1
};

/* It lives on the stack of the thread that waits. */
typedef struct sf_auth_waiter {
    struct sf_auth_waiter *next;
    pthread_cond_t called;
    sf_auth_turn turn; /* loses its lane if the waiter is sent away */
    int64_t rank;
    int overtaken; /* by so many proofs */
    bool waits;
} waiter;

void sf_auth_hash_queue_init(sf_auth_hash_queue *queue, int64_t slots, int64_t workers)
{
    *queue = (sf_auth_hash_queue){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .slots = slots,
        .known.most = INT64_MAX,
        .proven.most = workers > 8 ? workers / 8 : 1,
        .strangers.most = workers > 1 ? workers * 3 / 4 : 1,
    };
}

/* Ends the wait of `*link`, and takes it off the list. */
static void call(waiter **link)
{
    waiter *self = *link;
    *link = self->next;
    self->turn.lane->waiting--;
    self->waits = false;
    pthread_cond_signal(&self->called);
}

static void send_away(waiter **link)
{
    waiter *self = *link;
    call(link);
    if (self->turn.place)
        *self->turn.place = 0;
    self->turn = (sf_auth_turn){ 0 };
}

/* Proofs could keep a stranger waiting for ever, who is better off with a challenge of its own. */
static void note_overtaking(sf_auth_hash_queue *queue)
{
    for (waiter **link = &queue->waiters; *link;) {
        /* One who has a proof may first have to see a whole lane of them go. */
        const sf_auth_lane *lane = (*link)->turn.lane;
        int most = lane == &queue->proven ? 2 * SF_AUTH_QUEUE_BOUND : SF_AUTH_QUEUE_BOUND;
        if (lane != &queue->known && ++(*link)->overtaken > most)
            send_away(link);
        else
            link = &(*link)->next;
    }
}

static bool has_slot(const sf_auth_hash_queue *queue, const sf_auth_lane *lane)
{
    int64_t others = queue->proven.running + queue->strangers.running;
    return queue->known.running + others < queue->slots &&
           (lane == &queue->known || others < queue->slots - 1);
}

/* One arrival or departure frees at most one slot, so this starts at most one turn. */
static void start_next(sf_auth_hash_queue *queue)
{
    waiter **link = &queue->waiters;
    while (*link && !has_slot(queue, (*link)->turn.lane))
        link = &(*link)->next;
    if (!*link)
        return;
    sf_auth_lane *lane = (*link)->turn.lane;
    lane->running++;
    call(link);
    if (lane == &queue->proven)
        note_overtaking(queue);
}

static bool has_room(const sf_auth_lane *lane)
{
    return lane->waiting < SF_AUTH_QUEUE_BOUND && lane->waiting + lane->running < lane->most;
}

static bool make_room(sf_auth_hash_queue *queue, const sf_auth_lane *lane, int64_t rank)
{
    if (has_room(lane))
        return true;
    waiter **last = NULL;
    for (waiter **link = &queue->waiters; *link; link = &(*link)->next)
        last = (*link)->turn.lane == lane ? link : last;
    if (!last || (*last)->rank <= rank)
        return false;
    send_away(last);
    return true;
}

static sf_auth_turn wait_for(sf_auth_hash_queue *queue, sf_auth_turn turn, int64_t rank)
{
    waiter **link = &queue->waiters;
    while (*link && (*link)->rank <= rank)
        link = &(*link)->next;
    waiter self = { *link, PTHREAD_COND_INITIALIZER, turn, rank, .waits = true };
    *link = &self;
    turn.lane->waiting++;
    start_next(queue);
    while (self.waits)
        pthread_cond_wait(&self.called, &queue->lock);
    pthread_cond_destroy(&self.called);
    return self.turn; /* NOLINT(clang-analyzer-core.StackAddressEscape): `call` has unlisted it */
}

static sf_auth_turn wait_as_known(sf_auth_hash_queue *queue, sf_auth_priority priority)
{
    int held = 0;
    for (int64_t i = 0; i < SF_AUTH_QUEUE_BOUND + queue->slots; i++)
        held += queue->places[i] == priority.known_to;
    int64_t rank = priority.uses + (priority.uses > SF_AUTH_FAIR_USES ? GREEDY_RANK : 0);
    if (held >= SF_AUTH_PLACES_AN_ACCOUNT || !make_room(queue, &queue->known, rank))
        return (sf_auth_turn){ 0 };

    int64_t *place = queue->places;
    while (*place)
        place++;
    *place = priority.known_to;
    return wait_for(queue, (sf_auth_turn){ &queue->known, place }, rank);
}

static sf_auth_turn wait_in(sf_auth_hash_queue *queue, sf_auth_lane *lane, int64_t rank)
{
    return make_room(queue, lane, rank) ? wait_for(queue, (sf_auth_turn){ .lane = lane }, rank)
                                        : (sf_auth_turn){ 0 };
}

static int bits_at(const sf_auth_hash_queue *queue, int64_t now)
{
    int64_t fall = now > queue->set_at ? (now - queue->set_at) / FALL_MS : 0;
    return fall < queue->bits - SF_AUTH_LEAST_BITS ? queue->bits - (int)fall : SF_AUTH_LEAST_BITS;
}

static void follow_load(sf_auth_hash_queue *queue, int64_t now)
{
    const sf_auth_lane *lane = &queue->proven;
    if (2 * lane->waiting < SF_AUTH_QUEUE_BOUND && 2 * (lane->waiting + lane->running) < lane->most)
        return;
    queue->bits = bits_at(queue, now);
    queue->set_at = now;
    if (queue->bits < SF_AUTH_MOST_BITS && now - queue->raised_at >= RISE_MS) {
        queue->bits++;
        queue->raised_at = now;
    }
}

/* The first refusal after a calm begins a flood, of which nobody knows yet whether it solves
 * proofs. */
static void note_refusal(sf_auth_hash_queue *queue, int64_t now)
{
    if (now - queue->refused_at >= CALM_MS && bits_at(queue, now) <= SF_AUTH_FIRST_BITS) {
        queue->bits = SF_AUTH_FIRST_BITS;
        queue->set_at = now;
    }
    queue->refused_at = now;
    queue->refused++;
}

sf_auth_turn sf_auth_hash_queue_enter(sf_auth_hash_queue *queue, sf_auth_priority priority)
{
    sf_auth_turn turn = { 0 };
    pthread_mutex_lock(&queue->lock);
    if (priority.known_to)
        turn = wait_as_known(queue, priority);
    if (!turn.lane && priority.bits) {
        follow_load(queue, priority.now);
        turn = wait_in(queue, &queue->proven, PROVEN_RANK + SF_AUTH_MOST_BITS - priority.bits);
    }
    if (!turn.lane)
        turn = wait_in(queue, &queue->strangers, STRANGER_RANK);
    if (!turn.lane)
        note_refusal(queue, priority.now);
    pthread_mutex_unlock(&queue->lock);
    return turn;
}

bool sf_auth_hash_queue_is_full(sf_auth_hash_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    bool full = !has_room(&queue->strangers);
    pthread_mutex_unlock(&queue->lock);
    return full;
}

bool sf_auth_hash_queue_is_flooded(sf_auth_hash_queue *queue, int64_t now)
{
    pthread_mutex_lock(&queue->lock);
    bool flooded =
        !has_room(&queue->strangers) || (queue->refused && now - queue->refused_at < CALM_MS);
    pthread_mutex_unlock(&queue->lock);
    return flooded;
}

void sf_auth_hash_queue_note_refusal(sf_auth_hash_queue *queue, int64_t now)
{
    pthread_mutex_lock(&queue->lock);
    note_refusal(queue, now);
    pthread_mutex_unlock(&queue->lock);
}

void sf_auth_hash_queue_leave(sf_auth_hash_queue *queue, sf_auth_turn turn)
{
    pthread_mutex_lock(&queue->lock);
    turn.lane->running--;
    queue->finished++;
    if (turn.place)
        *turn.place = 0;
    start_next(queue);
    pthread_mutex_unlock(&queue->lock);
}

int sf_auth_hash_queue_bits(sf_auth_hash_queue *queue, int64_t now)
{
    pthread_mutex_lock(&queue->lock);
    int bits = bits_at(queue, now);
    pthread_mutex_unlock(&queue->lock);
    return bits;
}

sf_auth_hash_load sf_auth_hash_queue_load(sf_auth_hash_queue *queue)
{
    pthread_mutex_lock(&queue->lock);
    sf_auth_hash_load load = {
        .running = queue->known.running + queue->proven.running + queue->strangers.running,
        .waiting = queue->known.waiting + queue->proven.waiting + queue->strangers.waiting,
        .finished = queue->finished,
        .refused = queue->refused,
    };
    pthread_mutex_unlock(&queue->lock);
    return load;
}
