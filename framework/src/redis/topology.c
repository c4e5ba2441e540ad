/*
 * A survey asks one server how things stand. It has no thread: the first caller who finds it due
 * makes it, while the others go on with what is known. The nodes are listed in the order in which
 * they are asked, and one that fails goes to the end.
 */
#include "redis/topology.h"

#include "base/clock.h"
#include "base/status.h"
#include "base/waiting.h"
#include "loaded/hiredis.h"
#include "redis/slot.h"

#include <stdlib.h>

enum {
    FIRST_LOOKUP_MS = 10000,

    /* Pauses between surveys. A primary that the sentinels have replaced may not know it. */
    SENTINEL_PAUSE_MS = 1000,
    CLUSTER_PAUSE_MS = 10000,
    OUTDATED_PAUSE_MS = 250,
};

struct sf_redis_topology {
    sf_redis_url url;
    sf_tls *tls;
    int64_t timeout_ms;

    pthread_mutex_t lock;
    sf_redis_node *nodes;
    sf_redis_node *primary; /* outside a cluster, once it is known */
    sf_redis_node **owners; /* of each slot, in a cluster */
    int first_unowned;

    pthread_cond_t surveyed;
    bool surveying;
    unsigned surveys;
    int64_t surveyed_at;
    bool outdated;                  /* a node has failed or a slot has moved since then */
    bool doubted;                   /* a node has failed, and the informant may not have heard */
    const sf_redis_node *informant; /* it answered last, and may have been freed since */
    sf_error failure;               /* of the last survey, or SF_OK */
};

static bool is_known(const sf_redis_topology *self)
{
    return self->primary || self->owners;
}

static bool is_sentinel(const sf_redis_node *node)
{
    return node->pool.login->to_sentinel;
}

static void move_to_end(sf_redis_topology *self, sf_redis_node *node)
{
    sf_redis_node **at = &self->nodes;
    while (*at) {
        if (*at == node)
            *at = node->next;
        else
            at = &(*at)->next;
    }
    node->next = NULL;
    *at = node;
}

/* NULL if there is no memory. */
static sf_redis_node *add_node(sf_redis_topology *self, const sf_redis_address *address,
                               const sf_redis_login *login)
{
    sf_redis_node *node = malloc(sizeof *node);
    if (!node)
        return NULL;
    *node = (sf_redis_node){ .address = *address, .first_slot = -1 };
    const sf_peer peer = { .host = node->address.host,
                           .port = address->port,
                           .tls = self->tls,
                           .timeout_ms = self->timeout_ms };
    sf_redis_pool_open(&node->pool, peer, login);
    move_to_end(self, node);
    return node;
}

/* The node that another has named. An empty host means that other's own. NULL on failure. */
static sf_redis_node *node_named(sf_redis_topology *self, const sf_redis_node *by, sf_span host,
                                 int64_t port)
{
    sf_redis_address address;
    if (!sf_redis_address_set(&address, host.size ? host : sf_span_of(by->address.host), port))
        return NULL;
    for (sf_redis_node *each = self->nodes; each; each = each->next)
        if (!is_sentinel(each) && sf_redis_address_equal(&each->address, &address))
            return each;

    /* Nodes tend to announce addresses, and to share a certificate for the name in the URL. */
    sf_redis_node *node = add_node(self, &address, &self->url.login);
    if (node)
        node->pool.peer.other_name = self->url.hosts[0].host;
    return node;
}

static void free_node(sf_redis_node *node)
{
    sf_redis_pool_close(&node->pool);
    free(node);
}

static void drop_unlisted(sf_redis_topology *self)
{
    for (sf_redis_node **at = &self->nodes, *node; (node = *at);) {
        if (node->listed || node->in_url || node->users) {
            at = &node->next;
        } else {
            *at = node->next;
            free_node(node);
        }
    }
}

/* An element of a list. What is not there reads as nil, which is also 0 and an empty list. */
static const redisReply *part(const redisReply *list, size_t index)
{
    static const redisReply nil = { .type = REDIS_REPLY_NIL };
    return index < list->elements ? list->element[index] : &nil;
}

static sf_span text_of(const redisReply *reply)
{
    return (sf_span){ reply->str, reply->len };
}

static sf_status take_primary(sf_redis_topology *self, const sf_redis_node *sentinel,
                              const redisReply *reply, sf_error *error)
{
    if (!reply->elements)
        return sf_fail(error, SF_INVALID, "this sentinel knows no primary named \"%s\"",
                       self->url.primary_name);
    int64_t port;
    sf_redis_node *primary = sf_span_to_int(text_of(part(reply, 1)), &port)
                                 ? node_named(self, sentinel, text_of(part(reply, 0)), port)
                                 : NULL;
    if (!primary)
        return sf_fail(error, SF_UNAVAILABLE, "this sentinel gave no usable address");
    for (sf_redis_node *each = self->nodes; each; each = each->next)
        each->listed = each == primary;
    self->primary = primary;
    return SF_OK;
}

static sf_status become_cluster(sf_redis_topology *self, sf_error *error)
{
    if (!self->owners && !(self->owners = calloc(SF_REDIS_SLOTS, sizeof(sf_redis_node *))))
        return sf_no_memory(error);
    self->primary = NULL;
    return SF_OK;
}

static void give_slot(sf_redis_topology *self, int slot, sf_redis_node *node)
{
    self->owners[slot] = node;
    if (node->first_slot < 0 || slot < node->first_slot)
        node->first_slot = slot;
}

/* A run of slots is its first and last slot, its primary and its replicas, each as [host, port,
 * ...]. */
static void take_slot_run(sf_redis_topology *self, const sf_redis_node *from,
                          const redisReply *slots)
{
    long long first = part(slots, 0)->integer, last = part(slots, 1)->integer;
    for (size_t i = 2; i < slots->elements; i++) {
        const redisReply *named = part(slots, i);
        sf_redis_node *node =
            node_named(self, from, text_of(part(named, 0)), part(named, 1)->integer);
        if (!node)
            continue;
        node->listed = true;
        if (i == 2 && first >= 0 && last < SF_REDIS_SLOTS)
            for (long long slot = first; slot <= last; slot++)
                give_slot(self, (int)slot, node);
    }
}

static sf_status take_slots(sf_redis_topology *self, const sf_redis_node *from,
                            const redisReply *reply, sf_error *error)
{
    if (!reply->elements)
        return sf_fail(error, SF_UNAVAILABLE, "its cluster has given no slot to any node");
    SF_TRY(become_cluster(self, error));
    memset((void *)self->owners, 0, SF_REDIS_SLOTS * sizeof(sf_redis_node *));
    for (sf_redis_node *each = self->nodes; each; each = each->next) {
        each->listed = false;
        each->first_slot = -1;
    }
    for (size_t i = 0; i < reply->elements; i++)
        take_slot_run(self, from, reply->element[i]);
    self->first_unowned = 0;
    while (self->first_unowned < SF_REDIS_SLOTS - 1 && self->owners[self->first_unowned])
        self->first_unowned++;
    return SF_OK;
}

/* Called with the lock, which it gives up meanwhile, as do the functions down to `survey`. */
static redisReply *ask(sf_redis_topology *self, sf_redis_node *node, const char *const *words,
                       sf_error *error)
{
    pthread_mutex_unlock(&self->lock);
    redisReply *reply = sf_redis_pool_ask(&node->pool, words, false, error);
    pthread_mutex_lock(&self->lock);
    return reply;
}

/* A user who may not ask for INFO learns of a cluster from its first MOVED. */
static sf_status ask_for_mode(sf_redis_topology *self, sf_redis_node *node, bool *is_cluster,
                              sf_error *error)
{
    redisReply *reply = ask(self, node, SF_NAMES("INFO", "server"), error);
    if (!reply)
        return error->status;
    const char *info = reply->str ? reply->str : "";
    bool watches = strstr(info, "_mode:sentinel"), alone = strstr(info, "_mode:standalone");
    *is_cluster = strstr(info, "_mode:cluster") || self->url.host_count > 1;
    freeReplyObject(reply);

    if (watches)
        return sf_fail(error, SF_INVALID,
                       "it is a sentinel, so write REDIS_URL as redis+sentinel://HOST:PORT/NAME");
    if (alone && self->url.host_count > 1)
        return sf_fail(error, SF_INVALID,
                       "it is no node of a cluster, so REDIS_URL must name it alone");
    return SF_OK;
}

static sf_status consult(sf_redis_topology *self, sf_redis_node *node, sf_error *error)
{
    const char *name = self->url.primary_name;
    bool is_cluster = self->owners;
    if (!name && !is_cluster)
        SF_TRY(ask_for_mode(self, node, &is_cluster, error));
    if (!name && !is_cluster) {
        self->primary = node;
        return SF_OK;
    }

    redisReply *reply = ask(self, node,
                            name ? SF_NAMES("SENTINEL", "GET-MASTER-ADDR-BY-NAME", name)
                                 : SF_NAMES("CLUSTER", "SLOTS"),
                            error);
    if (!reply)
        return error->status;
    sf_status status = sf_redis_status(reply, error);
    if (status == SF_OK)
        status = (name ? take_primary : take_slots)(self, node, reply, error);
    freeReplyObject(reply);
    return status;
}

static void name_node(const sf_redis_node *node, sf_error *error)
{
    sf_fail(error, error->status, "%s at %s port %d: %s", is_sentinel(node) ? "Sentinel" : "Redis",
            node->address.host, node->address.port, error->message);
}

static bool can_inform(const sf_redis_topology *self, const sf_redis_node *node)
{
    return is_sentinel(node) || !self->url.primary_name;
}

/* The URL's own hosts are never dropped, so there is one. */
static sf_redis_node *next_informant(const sf_redis_topology *self)
{
    sf_redis_node *node = self->nodes;
    while (node->next && !can_inform(self, node))
        node = node->next;
    return node;
}

/* Asks one server after another until one answers or `deadline` has passed. */
static sf_error consult_in_turn(sf_redis_topology *self, int64_t deadline)
{
    size_t left = 0;
    for (const sf_redis_node *each = self->nodes; each; each = each->next)
        left += can_inform(self, each);

    sf_error failure = { 0 };
    for (; left && (!failure.status || sf_clock_monotonic(NULL) < deadline); left--) {
        sf_redis_node *node = next_informant(self);
        sf_error error;
        if (consult(self, node, &error) == SF_OK) {
            self->informant = node;
            drop_unlisted(self);
            return (sf_error){ 0 };
        }
        name_node(node, &error);
        move_to_end(self, node);
        if (failure.status != SF_INVALID) /* a mistake in the settings matters most */
            failure = error;
    }
    return failure;
}

static void await_survey(sf_redis_topology *self)
{
    unsigned surveys = self->surveys;
    pthread_mutex_unlock(&self->lock);
    sf_thread_will_wait();
    pthread_mutex_lock(&self->lock);
    while (self->surveys == surveys)
        pthread_cond_wait(&self->surveyed, &self->lock);
}

/* Makes a survey, or waits for the one that is under way. */
static void survey(sf_redis_topology *self, int64_t deadline)
{
    if (self->surveying) {
        await_survey(self);
        return;
    }
    if (self->doubted && next_informant(self) == self->informant)
        move_to_end(self, next_informant(self));
    self->surveying = true;
    self->outdated = self->doubted = false;
    self->failure = consult_in_turn(self, deadline);
    self->surveyed_at = sf_clock_monotonic(NULL);
    self->surveying = false;
    self->surveys++;
    pthread_cond_broadcast(&self->surveyed);
}

static bool is_survey_due(const sf_redis_topology *self)
{
    if (self->surveying || !(self->owners || self->url.primary_name))
        return false;
    int pause = self->outdated || self->failure.status ? OUTDATED_PAUSE_MS
                : self->owners                         ? CLUSTER_PAUSE_MS
                                                       : SENTINEL_PAUSE_MS;
    return sf_clock_monotonic(NULL) - self->surveyed_at >= pause;
}

sf_status sf_redis_topology_prepare(sf_redis_topology *self, sf_error *error)
{
    int64_t deadline = sf_clock_monotonic(NULL) + FIRST_LOOKUP_MS;
    for (sf_redis_node *each = self->nodes; each; each = each->next) {
        int64_t left = deadline - sf_clock_monotonic(NULL);
        sf_peer_look_up(&each->pool.peer, left > 0 ? left : 0, NULL);
    }
    pthread_mutex_lock(&self->lock);
    survey(self, INT64_MAX);
    *error = self->failure;
    pthread_mutex_unlock(&self->lock);
    return error->status;
}

sf_redis_node *sf_redis_topology_find(sf_redis_topology *self, const char *key, sf_error *error)
{
    pthread_mutex_lock(&self->lock);
    if (!is_known(self) || is_survey_due(self))
        survey(self, sf_clock_monotonic(NULL) + self->timeout_ms);

    sf_redis_node *node = self->primary;
    if (self->owners && !(key && (node = self->owners[sf_redis_slot(key)])))
        node = self->nodes;
    if (node)
        node->users++;
    else
        *error = self->failure;
    pthread_mutex_unlock(&self->lock);
    return node;
}

/* A redirection reads "MOVED 3999 HOST:PORT", where an IPv6 address has no brackets. */
sf_redis_node *sf_redis_topology_follow(sf_redis_topology *self, const sf_redis_node *from,
                                        const char *redirection, sf_error *error)
{
    sf_span rest = sf_span_of(redirection);
    bool moved = sf_span_is(sf_span_cut(&rest, ' '), "MOVED");
    int64_t slot, port;
    bool has_slot = sf_span_to_int(sf_span_cut(&rest, ' '), &slot) && slot >= 0 &&
                    slot < SF_REDIS_SLOTS && rest.data;
    const char *colon = has_slot ? strrchr(rest.data, ':') : NULL;

    pthread_mutex_lock(&self->lock);
    sf_redis_node *node = NULL;
    if (colon && sf_span_to_int(sf_span_of(colon + 1), &port) && !self->url.primary_name &&
        become_cluster(self, error) == SF_OK)
        node = node_named(self, from, (sf_span){ rest.data, (size_t)(colon - rest.data) }, port);
    if (node)
        node->users++;
    if (node && moved) {
        give_slot(self, (int)slot, node);
        self->outdated = true;
    }
    pthread_mutex_unlock(&self->lock);
    if (!node)
        sf_fail(error, SF_UNAVAILABLE, "cannot follow %s", redirection);
    return node;
}

bool sf_redis_topology_replace(sf_redis_topology *self, const sf_redis_node *former)
{
    if (!self->url.primary_name)
        return false;
    pthread_mutex_lock(&self->lock);
    if (self->primary == former) {
        self->doubted = true;
        survey(self, sf_clock_monotonic(NULL) + self->timeout_ms);
    }
    pthread_mutex_unlock(&self->lock);
    return true;
}

void sf_redis_topology_blame(sf_redis_topology *self, sf_redis_node *node, sf_error *error)
{
    name_node(node, error);
    pthread_mutex_lock(&self->lock);
    move_to_end(self, node);
    self->outdated = self->doubted = true;
    if (self->failure.status)
        sf_fail(error, error->status, "%s; and asking for a successor failed: %s", error->message,
                self->failure.message);
    pthread_mutex_unlock(&self->lock);
}

size_t sf_redis_topology_shard(sf_redis_topology *self, const char *key)
{
    size_t shard = 0;
    pthread_mutex_lock(&self->lock);
    if (self->owners) {
        const sf_redis_node *owner = self->owners[sf_redis_slot(key)];
        shard = 1 + (size_t)(owner ? owner->first_slot : self->first_unowned);
    }
    pthread_mutex_unlock(&self->lock);
    return shard;
}

static void release(void *data)
{
    sf_redis_topology *self = data;
    for (sf_redis_node *each = self->nodes, *next; each; each = next) {
        next = each->next;
        free_node(each);
    }
    free((void *)self->owners);
}

sf_redis_topology *sf_redis_topology_new(sf_arena *arena, const sf_redis_url *url,
                                         int64_t timeout_ms, sf_error *error)
{
    if (sf_library_load(&libhiredis, error) != SF_OK)
        return NULL;
    sf_redis_topology *self = sf_arena_alloc(arena, sizeof *self);
    if (!self || !sf_arena_defer(arena, release, self)) {
        sf_no_memory(error);
        return NULL;
    }
    *self = (sf_redis_topology){ .url = *url,
                                 .timeout_ms = timeout_ms,
                                 .lock = PTHREAD_MUTEX_INITIALIZER,
                                 .surveyed = PTHREAD_COND_INITIALIZER };
    if (url->tls && !(self->tls = sf_tls_prepare(arena, error)))
        return NULL;

    for (size_t i = 0; i < url->host_count; i++) {
        sf_redis_node *node = add_node(
            self, &url->hosts[i], url->primary_name ? &self->url.sentinel_login : &self->url.login);
        if (!node) {
            sf_no_memory(error);
            return NULL;
        }
        node->in_url = true;
    }
    return self;
}
