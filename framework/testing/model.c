#include "model.h"

static sf_wide at_least_0(sf_wide number)
{
    return number > 0 ? number : 0;
}

static int64_t divide_up(sf_wide a, int64_t b)
{
    return (int64_t)((at_least_0(a) + b - 1) / b);
}

/* A cost of 0 only reads. */
static sf_model_call plainly(sf_model_call call)
{
    if (!call.amount && call.operation <= SF_MODEL_CHARGE && call.operation != SF_MODEL_CONSUME)
        call.operation = SF_MODEL_GET;
    return call;
}

/* The points that the call asks for, or about. */
static int64_t wanted_by(sf_model_call call)
{
    return call.operation == SF_MODEL_TAKE || call.operation == SF_MODEL_FITS ? call.amount : 1;
}

static bool asks(sf_model_call call)
{
    return call.operation == SF_MODEL_CONSUME || call.operation == SF_MODEL_TAKE;
}

static int64_t left_in_window(const sf_model *key, sf_model_call call)
{
    return key->blocked ? 0 : (int64_t)at_least_0(call.points - key->count);
}

static void block_window(sf_model *key, int64_t until)
{
    key->expires = until;
    key->keeps_expiry = true;
    key->blocked = !key->plain_windows;
}

static sf_decision run_window(sf_model *key, sf_model_call call)
{
    if (key->expires <= call.now || call.operation == SF_MODEL_DELETE)
        *key = (sf_model){ .plain_windows = key->plain_windows,
                           .since = call.now,
                           .expires = call.now };
    bool fits = wanted_by(call) <= left_in_window(key, call);
    bool always_counts = call.operation == SF_MODEL_CONSUME && !call.smooth;
    if (always_counts || (asks(call) && fits) || call.operation == SF_MODEL_CHARGE) {
        key->count += asks(call) ? wanted_by(call) : call.amount;
        if (key->expires == call.now)
            key->expires += call.window;
    }

    if (always_counts && key->count == call.points + 1 && call.block && !key->blocked)
        block_window(key, call.now + call.block);
    if (call.operation == SF_MODEL_CHARGE && key->count > call.points)
        key->keeps_expiry = true;
    if (call.operation == SF_MODEL_REWARD) {
        key->count = (int64_t)at_least_0(key->count - call.amount);
        key->blocked = key->blocked && key->count > call.points;
    }
    if (call.operation == SF_MODEL_BLOCK) {
        key->count = call.points + 1;
        block_window(key, call.now + 1000 * call.amount);
    }

    if (!asks(call))
        fits = wanted_by(call) <= left_in_window(key, call);
    bool allowed = fits || call.operation == SF_MODEL_REWARD;
    int64_t wait = call.smooth && allowed ? 0 : key->expires - call.now;
    return (sf_decision){
        .allowed = allowed,
        .found = key->expires > call.now,
        .used = key->count,
        .remaining = left_in_window(key, call),
        .waitMs = wanted_by(call) > call.points ? call.window : wait,
    };
}

static sf_decision run_steady_refill(sf_model *key, sf_model_call call)
{
    const sf_wide window = call.window;
    const sf_wide room = (call.points - wanted_by(call)) * window;
    key->debt = at_least_0(key->debt - (sf_wide)(call.now - key->since) * call.points);
    key->since = call.now;
    bool admitted = asks(call) && key->debt <= room;
    if (admitted)
        key->debt += wanted_by(call) * window;
    if (call.operation == SF_MODEL_CHARGE)
        key->debt += call.amount * window;
    if (call.operation == SF_MODEL_REWARD)
        key->debt = at_least_0(key->debt - call.amount * window);
    if (call.operation == SF_MODEL_BLOCK)
        key->debt = room + (sf_wide)1000 * call.amount * call.points;
    if (call.operation == SF_MODEL_DELETE)
        key->debt = 0;

    int64_t wait = admitted ? 0 : room < 0 ? call.window : divide_up(key->debt - room, call.points);
    int64_t used = divide_up(key->debt, call.window);
    return (sf_decision){
        .allowed = call.operation == SF_MODEL_REWARD || wait == 0,
        .found = key->debt > 0,
        .used = used,
        .remaining = (int64_t)at_least_0(call.points - used),
        .waitMs = wait,
    };
}

sf_decision sf_model_steady(sf_model *key, sf_model_call call)
{
    return (call.smooth ? run_steady_refill : run_window)(key, plainly(call));
}

/* What a smooth record owes under the call's numbers. */
typedef struct owing {
    int64_t hold; /* what is left of a block or an overdraft */
    int64_t debt; /* in `1 / window` of a point */
    int64_t age;
} owing;

static owing owed_by(const sf_model *key, sf_model_call call)
{
    if (!key->smooth || key->expires <= call.now)
        return (owing){ 0 };
    owing owed = { .hold = (int64_t)at_least_0(key->since - call.now),
                   .age = (int64_t)at_least_0(call.now - key->since) };
    if (owed.age < call.window)
        owed.debt = (int64_t)at_least_0(divide_up(key->debt * call.window, key->unit) -
                                        owed.age * call.points);
    return owed;
}

static int64_t time_until(owing owed, sf_model_call call, int64_t most_debt)
{
    int64_t ms = 0;
    while (owed.debt - ms * call.points > most_debt && owed.age + ms < call.window)
        ms++;
    return owed.hold + ms;
}

static void change_debt(owing *owed, sf_model_call call)
{
    const int64_t last_point = (call.points - 1) * call.window;
    const int64_t cost = call.amount * call.window;
    if (asks(call)) {
        owed->debt += wanted_by(call) * call.window;
    } else if (call.operation == SF_MODEL_CHARGE) {
        owed->debt += cost;
        bool overdrawn = owed->hold || owed->debt > last_point + call.window;
        for (int64_t moved = 0; overdrawn && owed->debt > last_point && moved < cost + call.window;
             moved += call.points, owed->hold++)
            owed->debt -= call.points;
    } else if (call.operation == SF_MODEL_REWARD) {
        owed->debt -= cost;
        for (int64_t moved = 0;
             owed->hold && owed->debt + call.points <= last_point && moved < cost;
             moved += call.points, owed->hold--)
            owed->debt += call.points;
    } else {
        bool blocks = call.operation == SF_MODEL_BLOCK;
        *owed = (owing){ .hold = blocks ? 1000 * call.amount : 0, .debt = blocks ? last_point : 0 };
    }
    *owed = (owing){ .hold = owed->hold, .debt = (int64_t)at_least_0(owed->debt) };
}

static sf_decision run_changing_refill(sf_model *key, sf_model_call call)
{
    const int64_t room = (call.points - wanted_by(call)) * call.window;
    owing owed = owed_by(key, call);
    bool admitted = asks(call) && !owed.hold && owed.debt <= room;
    bool rewards_nothing = call.operation == SF_MODEL_REWARD && !owed.hold && !owed.debt;
    if (admitted || (call.operation >= SF_MODEL_CHARGE && !rewards_nothing)) {
        change_debt(&owed, call);
        *key = (sf_model){ .plain_windows = key->plain_windows,
                           .smooth = true,
                           .since = call.now + owed.hold,
                           .expires = call.now + time_until(owed, call, 0),
                           .debt = owed.debt,
                           .unit = call.window };
    } else if (asks(call) && (owed.hold || owed.debt) &&
               call.now + time_until(owed, call, 0) > key->expires) {
        key->expires = call.now + time_until(owed, call, 0);
    }

    int64_t wait = admitted ? 0 : room < 0 ? call.window : time_until(owed, call, room);
    int64_t used = divide_up(owed.debt + owed.hold * call.points, call.window);
    return (sf_decision){
        .allowed = call.operation == SF_MODEL_REWARD || wait == 0,
        .found = owed.hold || owed.debt,
        .used = used,
        .remaining = owed.hold ? 0 : (int64_t)at_least_0(call.points - used),
        .waitMs = wait,
    };
}

/* The key as a window under the call's numbers. */
static sf_model as_window(sf_model key, sf_model_call call)
{
    if (key.expires <= call.now)
        return (sf_model){ .plain_windows = key.plain_windows };
    if (!key.smooth) {
        if (!key.keeps_expiry && !key.plain_windows)
            key.expires = key.since + call.window;
        return key;
    }
    sf_model window = { .plain_windows = key.plain_windows,
                        .since = key.since,
                        .expires = key.since + call.window,
                        .count = divide_up(key.debt, key.unit) };
    if (key.since > call.now) {
        window.count = call.points + 1;
        block_window(&window, key.since);
    }
    return window;
}

sf_decision sf_model_changing(sf_model *key, sf_model_call call)
{
    call = plainly(call);
    sf_model window = as_window(*key, call);
    bool open = window.expires > call.now;
    if (call.smooth && (key->smooth || !open || call.operation >= SF_MODEL_BLOCK))
        return run_changing_refill(key, call);

    /* A call that spends nothing leaves the record alone, unless it is refused for longer. */
    sf_decision decision = run_window(&window, call);
    bool refused =
        asks(call) && !decision.allowed && (call.smooth || call.operation == SF_MODEL_TAKE);
    bool reads = call.operation == SF_MODEL_GET || call.operation == SF_MODEL_FITS ||
                 (call.operation == SF_MODEL_REWARD && !open);
    if (refused ? open && window.expires > key->expires : !reads)
        *key = window;
    return decision;
}
