/* The file format is TZif (RFC 8536): a table of changes, and a yearly rule for all later times. */
#include "zone.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    HEADER_SIZE = 44,
    TYPE_SIZE = 6,
    LARGEST_FILE = 64 << 10,
    HOUR = 3600,
    LARGEST_OFFSET = 26 * HOUR,
};

/* When in each year the clocks change. */
typedef struct yearly {
    char form; /* 'M' for a weekday of a month; 'J' and 'D' for a day of the year */
    int month;
    int week; /* 5 is the last */
    int day;
    int64_t time; /* by the clock that runs until then */
} yearly;

struct sf_zone {
    size_t count;                 /* of changes */
    const unsigned char *times;   /* 8 bytes for each change */
    const unsigned char *indexes; /* the type that each changes to */
    const unsigned char *types;   /* each starts with its offset, in 4 bytes */

    bool has_summer; /* after the last change; if not, that change's offset stays */
    int64_t winter;
    int64_t summer;
    yearly changes[2]; /* to summer time, and back */
};

int64_t sf_days_of_date(int year, int month, int day)
{
    /* Counted from March, a year has its leap day last, and its months follow one pattern. */
    int64_t months = (int64_t)year * 12 + month - 3, years = months / 12;
    return years * 365 + years / 4 - years / 100 + years / 400 + (months % 12 * 153 + 2) / 5 + day -
           719469;
}

static int64_t big_endian(const unsigned char *bytes, size_t size)
{
    uint64_t value = bytes[0] & 0x80 ? UINT64_MAX : 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return (int64_t)value;
}

static int64_t time_of_change(const sf_zone *zone, size_t change)
{
    return big_endian(zone->times + change * 8, 8);
}

static int64_t offset_of_type(const sf_zone *zone, size_t type)
{
    return big_endian(zone->types + type * TYPE_SIZE, 4);
}

/* The functions that take a piece of a rule move `*text` past it, and say whether it was there. */

static bool take(const char **text, char expected)
{
    bool found = **text == expected;
    *text += found;
    return found;
}

static bool take_number(const char **text, int least, int most, int *number)
{
    const char *start = *text;
    for (*number = 0; **text >= '0' && **text <= '9' && *number <= most; ++*text)
        *number = *number * 10 + (**text - '0');
    return *text > start && *number >= least && *number <= most;
}

static bool take_name(const char **text)
{
    bool quoted = take(text, '<');
    size_t size = quoted ? strcspn(*text, ">") : strspn(*text, LETTERS);
    *text += size;
    return size > 0 && (!quoted || take(text, '>'));
}

static bool take_time(const char **text, int most_hours, int64_t *time)
{
    int hours, minutes = 0, seconds = 0;
    int sign = !take(text, '+') && take(text, '-') ? -1 : 1;
    bool sound = take_number(text, 0, most_hours, &hours) &&
                 (!take(text, ':') || take_number(text, 0, 59, &minutes)) &&
                 (!take(text, ':') || take_number(text, 0, 59, &seconds));
    *time = (int64_t)sign * (hours * HOUR + minutes * 60 + seconds);
    return sound;
}

/* A rule counts its offsets westwards. */
static bool take_offset(const char **text, int64_t *offset)
{
    bool sound = take_time(text, 24, offset);
    *offset = -*offset;
    return sound;
}

static bool take_yearly(const char **text, yearly *change)
{
    if (!take(text, ','))
        return false;
    change->form = (char)(take(text, 'M') ? 'M' : take(text, 'J') ? 'J' : 'D');
    change->time = INT64_C(2) * HOUR;
    bool sound = change->form != 'M'
                     ? take_number(text, change->form == 'J', 365, &change->day)
                     : take_number(text, 1, 12, &change->month) && take(text, '.') &&
                           take_number(text, 1, 5, &change->week) && take(text, '.') &&
                           take_number(text, 0, 6, &change->day);
    return sound && (!take(text, '/') || take_time(text, 167, &change->time));
}

/* Such as "CET-1CEST,M3.5.0,M10.5.0/3", between line breaks. */
static bool read_rule(sf_zone *zone, const char *text)
{
    if (!take(&text, '\n'))
        return false;
    if (*text != '\n' && !(take_name(&text) && take_offset(&text, &zone->winter)))
        return false;
    if (*text == '\n')
        return true;
    zone->has_summer = true;
    zone->summer = zone->winter + HOUR;
    return take_name(&text) && (*text == ',' || take_offset(&text, &zone->summer)) &&
           take_yearly(&text, &zone->changes[0]) && take_yearly(&text, &zone->changes[1]) &&
           *text == '\n';
}

/* A file has two blocks, of which the first is for readers with 32-bit times. */
typedef struct block {
    size_t leap_seconds;
    size_t changes;
    size_t types;
    size_t size; /* with its header; 0 if there is no such block */
} block;

static block measure(const unsigned char *bytes, size_t size, size_t time_size)
{
    size_t counts[6];
    if (size < HEADER_SIZE || memcmp(bytes, "TZif", 4) != 0)
        return (block){ 0 };
    for (size_t i = 0; i < 6; i++) {
        counts[i] = (uint32_t)big_endian(bytes + 20 + i * 4, 4);
        if (counts[i] > LARGEST_FILE)
            return (block){ 0 };
    }
    size_t whole = HEADER_SIZE + counts[0] + counts[1] + counts[2] * (time_size + 4) +
                   counts[3] * (time_size + 1) + counts[4] * TYPE_SIZE + counts[5];
    return (block){ counts[2], counts[3], counts[4], whole <= size ? whole : 0 };
}

const sf_zone *sf_zone_parse(sf_arena *arena, sf_bytes file)
{
    size_t skipped = measure(file.data, file.size, 4).size;
    const unsigned char *bytes = (const unsigned char *)file.data + skipped;
    block found = measure(bytes, file.size - skipped, 8);
    sf_zone *zone = sf_arena_alloc(arena, sizeof *zone);
    /* The app's clock does not count leap seconds, so a zone that does would be off. */
    if (!zone || !skipped || !found.size || !found.types || found.leap_seconds)
        return NULL;

    zone->count = found.changes;
    zone->times = bytes + HEADER_SIZE;
    zone->indexes = zone->times + found.changes * 8;
    zone->types = zone->indexes + found.changes;
    for (size_t i = 0; i < found.changes; i++)
        if (zone->indexes[i] >= found.types ||
            (i && time_of_change(zone, i - 1) >= time_of_change(zone, i)))
            return NULL;
    for (size_t i = 0; i < found.types; i++)
        if (offset_of_type(zone, i) < -LARGEST_OFFSET || offset_of_type(zone, i) > LARGEST_OFFSET)
            return NULL;
    const char *rule = sf_arena_copy(arena, bytes + found.size, file.size - skipped - found.size);
    return rule && read_rule(zone, rule) ? zone : NULL;
}

sf_status sf_zone_load(sf_arena *arena, const char *folder, const char *name, const sf_zone **zone,
                       sf_error *error)
{
    *zone = NULL;
    if (!name || strcmp(name, "UTC") == 0)
        return SF_OK;

    /* "localtime" is a file too, but would give each host periods of its own. */
    bool named = strspn(name, LETTERS) && !name[strspn(name, LETTERS "0123456789/_+-")] &&
                 strcmp(name, "localtime") != 0;
    FILE *file = named ? fopen(sf_arena_printf(arena, "%s/%s", folder, name), "rbe") : NULL;
    if (!file && named && errno != ENOENT && errno != ENOTDIR)
        return sf_fail(error, SF_FAILED, "cannot read the time zone \"%s\" in %s: %s", name, folder,
                       strerror(errno));
    sf_buffer content = { .arena = arena };
    char piece[4096];
    for (size_t size = sizeof piece; file && size == sizeof piece && content.size < LARGEST_FILE;) {
        size = fread(piece, 1, sizeof piece, file);
        sf_buffer_add(&content, piece, size);
    }
    if (file)
        fclose(file);

    *zone = sf_zone_parse(arena, (sf_bytes){ sf_buffer_text(&content), content.size });
    if (sf_arena_failed(arena))
        return sf_fail(error, SF_NO_MEMORY, "out of memory");
    return *zone ? SF_OK
                 : sf_fail(error, SF_INVALID,
                           "\"%s\" is not a time zone in %s; use a name such as \"Europe/Berlin\", "
                           "and install the package tzdata",
                           name, folder);
}

static int64_t day_of_change(const yearly *change, int year)
{
    /* The form 'J' counts from 1, and never counts the 29th of February. */
    if (change->form == 'J')
        return change->day < 60 ? sf_days_of_date(year, 1, change->day)
                                : sf_days_of_date(year, 3, change->day - 59);
    if (change->form == 'D')
        return sf_days_of_date(year, 1, change->day + 1);

    /* Sunday is 0, and 1970 began on a Thursday. */
    int64_t first = sf_days_of_date(year, change->month, 1);
    int64_t day = first + ((change->day - first - 4) % 7 + 7) % 7 + INT64_C(7) * (change->week - 1);
    return day < sf_days_of_date(year, change->month + 1, 1) ? day : day - 7;
}

static sf_zone_offset offset_by_rule(const sf_zone *zone, int64_t time)
{
    /* The estimate is within a year of the truth, and a change may reach into the year beside. */
    const int64_t mean_year = 31556952;
    int year = 1970 + (int)(time / mean_year);
    sf_zone_offset offset = { zone->winter, INT64_MAX };
    int64_t latest = INT64_MIN;
    for (int i = 0; i < 10; i++) {
        bool to_summer = i % 2 == 0;
        const yearly *change = &zone->changes[i % 2];
        int64_t at = day_of_change(change, year - 2 + i / 2) * SF_DAY_SECONDS + change->time -
                     (to_summer ? zone->winter : zone->summer);
        if (at > time && at < offset.until) {
            offset.until = at;
        } else if (at <= time && at >= latest) {
            latest = at;
            offset.seconds = to_summer ? zone->summer : zone->winter;
        }
    }
    return offset;
}

sf_zone_offset sf_zone_offset_at(const sf_zone *zone, int64_t time)
{
    if (!zone)
        return (sf_zone_offset){ 0, INT64_MAX };
    size_t past = 0;
    for (size_t end = zone->count; past < end;) {
        size_t middle = (past + end) / 2;
        if (time_of_change(zone, middle) <= time)
            past = middle + 1;
        else
            end = middle;
    }
    if (past == zone->count && zone->has_summer)
        return offset_by_rule(zone, time);
    return (sf_zone_offset){ offset_of_type(zone, past ? zone->indexes[past - 1] : 0),
                             past < zone->count ? time_of_change(zone, past) : INT64_MAX };
}
