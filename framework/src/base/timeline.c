#include "base/timeline.h"

#include "base/clock.h"

#include <string.h>

#define DAY_MS INT64_C(86400000)
#define WILD_MS (300 * DAY_MS)             /* a mistyped year is a little more */
#define EARLIEST_MS INT64_C(1735689600000) /* 2025; a clock that shows less has not been set */

/* A time that is ahead of a clock that has been set loses one part in this many until they meet. */
enum { SLOWING = 32 };

static bool is_set(sf_reading read)
{
    return read.wall >= EARLIEST_MS;
}

sf_timeline sf_timeline_begin(sf_reading read)
{
    return (
        sf_timeline){ .now = read.wall, .read = read, .first_set = is_set(read) ? read.wall : 0 };
}

/* When the list is full, the smallest of those in it makes room. */
static void note_jump(sf_timeline *line, sf_jump jump)
{
    size_t smallest = 0;
    for (size_t i = 1; i < SF_TIMELINE_JUMPS; i++)
        if (line->jumps[i].size <= line->jumps[smallest].size)
            smallest = i;
    memmove(line->jumps + 1, line->jumps, smallest * sizeof jump);
    line->jumps[0] = jump;
}

/* Jumps that ended after the clock's time are undone. What remains of them is one jump to it. */
static void go_back(sf_timeline *line)
{
    int64_t wall = line->read.wall, without = line->now;
    while (line->jumps[0].size && line->jumps[0].to > wall) {
        without -= line->jumps[0].size;
        memmove(line->jumps, line->jumps + 1, sizeof line->jumps - sizeof *line->jumps);
        line->jumps[SF_TIMELINE_JUMPS - 1] = (sf_jump){ 0 };
    }
    if (wall - without >= DAY_MS)
        note_jump(line, (sf_jump){ wall, wall - without });
    if (line->first_set > wall)
        line->first_set = wall;
    line->now = wall;
    line->returns++;
}

/*
 * Whether the clock has been put right after a wild jump: it shows a time that would be possible
 * without that jump. A device that boots at the date of its firmware does not, after its first day.
 */
static bool is_corrected(const sf_timeline *line)
{
    int64_t wall = line->read.wall, without = line->now;
    if (!is_set(line->read) || line->now - wall < WILD_MS)
        return false;
    for (const sf_jump *jump = line->jumps; jump < line->jumps + SF_TIMELINE_JUMPS; jump++) {
        without -= jump->size;
        if (jump->size >= WILD_MS && without >= EARLIEST_MS && wall >= without - DAY_MS)
            return true;
    }
    return line->first_set - wall > SF_TEN_YEARS_MS; /* its very first date was the wild one */
}

/* Counting whole parts of the monotonic time keeps many short steps from rounding the loss away. */
static int64_t slowed(int64_t from, int64_t to)
{
    return to - from - (to / SLOWING - from / SLOWING);
}

/* `elapsed` is known to have passed, and the time moves on by `least` of it in any case. */
static void move(sf_timeline *line, sf_reading read, int64_t elapsed, int64_t least)
{
    int64_t unseen = read.wall - line->now - elapsed;
    if (unseen >= DAY_MS)
        note_jump(line, (sf_jump){ read.wall, unseen });
    line->now = read.wall > line->now + least ? read.wall : line->now + least;
    line->read = read;
    if (!line->first_set && is_set(read))
        line->first_set = read.wall;
    if (is_corrected(line))
        go_back(line);
}

void sf_timeline_advance(sf_timeline *line, sf_reading read)
{
    int64_t from = line->read.monotonic;
    int64_t elapsed = read.monotonic > from ? read.monotonic - from : 0;
    /* Close behind, the clock is waited for. That also hides the monotonic clock's coarse ticks. */
    int64_t least = !is_set(read) ? elapsed : slowed(from, from + elapsed);
    if (is_set(read) && line->now + least - read.wall <= 1000)
        least = 0;
    move(line, read, elapsed, least);
}

void sf_timeline_resume(sf_timeline *line, sf_reading read)
{
    int64_t on_clock = read.wall - line->read.wall;
    if (is_set(read) && is_set(line->read) && on_clock > -SF_TIMELINE_MARGIN_MS) {
        /* The clock has run on, so a lead over it shrinks as if the app had run too. */
        int64_t lead = line->now - line->read.wall;
        move(line, read, 0, lead > 1000 && on_clock > 0 ? slowed(line->read.wall, read.wall) : 0);
        return;
    }
    /* Whether or not the machine has booted since, at least this much has passed. */
    int64_t from = read.monotonic >= line->read.monotonic ? line->read.monotonic : 0;
    int64_t elapsed = read.monotonic - from;
    move(line, read, 0, elapsed > SF_TIMELINE_MARGIN_MS ? elapsed : SF_TIMELINE_MARGIN_MS);
}

void sf_timeline_trust(sf_timeline *line)
{
    go_back(line);
    line->trusted = line->now;
}

bool sf_timeline_believable(const sf_timeline *line)
{
    const sf_jump *last = line->jumps;
    bool just_jumped = last->size >= WILD_MS && last->to - last->size >= EARLIEST_MS &&
                       line->now - last->to < DAY_MS && line->trusted < last->to;
    return is_set(line->read) && line->now - line->read.wall <= SF_TIMELINE_MARGIN_MS &&
           !just_jumped;
}

int64_t sf_timeline_cutoff(const sf_timeline *line, int64_t age)
{
    int64_t cutoff = line->now - age;
    for (const sf_jump *jump = line->jumps; jump < line->jumps + SF_TIMELINE_JUMPS; jump++)
        if (jump->size && cutoff < jump->to)
            cutoff -= jump->size;
    return cutoff;
}
