#include "app/commands.h"

#include "base/clock.h"
#include "base/waiting.h"
#include "facts.sql.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

/*
 * The file holds a timeline's numbers in decimal, padded to one sector. It is overwritten in place,
 * so it needs no room on a full disk.
 */
enum { NUMBERS = sizeof(sf_timeline) / sizeof(int64_t), FILE_SIZE = 512 };
_Static_assert(NUMBERS * 21 < FILE_SIZE, "a timeline must fit");

static sf_reading read_clocks(const sf_time *time)
{
    return (sf_reading){ sf_clock_wall(time->source), sf_clock_monotonic(time->source) };
}

static bool load(int file, sf_timeline *line)
{
    char text[FILE_SIZE + 1] = "", *rest = text;
    int64_t numbers[NUMBERS];
    if (pread(file, text, FILE_SIZE, 0) != FILE_SIZE)
        return false;
    for (size_t i = 0; i < NUMBERS; i++) {
        const char *start = rest;
        numbers[i] = strtoll(start, &rest, 10);
        if (rest == start || numbers[i] > INT64_MAX / 64 || numbers[i] < INT64_MIN / 64)
            return false;
    }
    memcpy(line, numbers, sizeof *line);
    return true;
}

static bool save(int file, const sf_timeline *line)
{
    char text[FILE_SIZE];
    int64_t numbers[NUMBERS];
    memcpy(numbers, line, sizeof numbers);
    size_t size = 0;
    for (size_t i = 0; i < NUMBERS; i++)
        size += (size_t)snprintf(text + size, sizeof text - size, "%" PRId64 " ", numbers[i]);
    memset(text + size, ' ', sizeof text - size);
    text[FILE_SIZE - 1] = '\n';
    return pwrite(file, text, FILE_SIZE, 0) == FILE_SIZE && fdatasync(file) == 0;
}

/* Takes the lock, and brings the timeline up to date. */
static sf_time *enter(const sf_app *app)
{
    sf_time *time = (sf_time *)&app->time;
    pthread_mutex_lock(&time->lock);
    sf_timeline_advance(&time->line, read_clocks(time));
    return time;
}

static sf_timeline present(const sf_app *app)
{
    sf_time *time = enter(app);
    sf_timeline line = time->line;
    pthread_mutex_unlock(&time->lock);
    return line;
}

/* Another process may have taken the time back, as `clock trust` does. Its word then counts. */
static bool exchange(sf_app *app, int file)
{
    sf_timeline stored;
    bool found = load(file, &stored);
    sf_time *time = enter(app);
    if (found && stored.returns > time->line.returns) {
        time->line = stored;
        sf_timeline_resume(&time->line, read_clocks(time));
    }
    sf_timeline line = time->line;
    time->stored_at = line.now;
    pthread_mutex_unlock(&time->lock);
    return (found && stored.returns == line.returns && stored.now > line.now) || save(file, &line);
}

/* Returns 0 or an errno. */
static int store(sf_app *app)
{
    sf_thread_will_wait();
    int file = open(app->time.path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    errno = file < 0 ? errno : ENOSPC; /* a short write sets none */
    int cause = file >= 0 && flock(file, LOCK_EX) == 0 && exchange(app, file) ? 0 : errno;
    if (file >= 0)
        close(file);

    /* An app on PostgreSQL may have no folder at all. */
    sf_time *time = enter(app);
    bool complain = cause && cause != ENOENT && !time->store_failed;
    time->store_failed = cause;
    pthread_mutex_unlock(&time->lock);
    if (complain)
        sf_logger_printf(&app->site.logger, SF_LOG_WARN, "cannot keep the time in %s: %s",
                         time->path, strerror(cause));
    return cause;
}

static int64_t note(sf_app *app, bool always)
{
    sf_time *time = enter(app);
    int64_t now = time->line.now;
    bool due = time->path &&
               (always || now < time->stored_at || now - time->stored_at >= SF_TIMELINE_MARGIN_MS);
    bool believed = due && sf_timeline_believable(&time->line);
    bool news = due && believed != time->believed;
    if (due) {
        time->stored_at = now;
        time->believed = believed;
    }
    pthread_mutex_unlock(&time->lock);
    if (!due)
        return now;

    if (news && believed)
        sf_logger_printf(&app->site.logger, SF_LOG_INFO, "the system's clock is believable again");
    else if (news)
        sf_logger_printf(&app->site.logger, SF_LOG_WARN,
                         "the system's clock is unset, has gone back or has jumped far ahead; the "
                         "command \"clock\" shows more");
    store(app);
    return present(app).now;
}

void sf_time_note(sf_app *app)
{
    note(app, false);
}

static int64_t read_now(void *app)
{
    sf_time *time = enter(app);
    int64_t now = time->line.now;
    pthread_mutex_unlock(&time->lock);
    return now;
}

static int64_t read_monotonic(void *app)
{
    return sf_clock_monotonic(((sf_app *)app)->time.source);
}

void sf_time_init(sf_app *app)
{
    app->time = (sf_time){
        .clock = { read_now, read_monotonic, app },
        .source = app->site.options.clock,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .believed = true,
    };
    app->time.line = sf_timeline_begin(read_clocks(&app->time));
}

void sf_time_start(sf_app *app)
{
    const char *path = sf_arena_printf(app->arena, "%s/clock", app->data_dir);
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NOFOLLOW);
    sf_timeline stored;
    bool found = file >= 0 && flock(file, LOCK_SH) == 0 && load(file, &stored);
    if (file >= 0)
        close(file);

    sf_time *time = enter(app);
    time->path = path;
    if (found) {
        time->line = stored;
        time->stored_at = stored.now;
        sf_timeline_resume(&time->line, read_clocks(time));
    }
    bool changed = !found || time->line.returns != stored.returns;
    pthread_mutex_unlock(&time->lock);
    if (changed)
        note(app, true);
}

void sf_time_stop(sf_app *app)
{
    note(app, true);
}

/* A request may refuse something as expired. Jobs read the time all day, and mostly to no effect.
 */
int64_t sf_app_now(const sf_app *app)
{
    const sf_scope *scope = sf_scope_current();
    return scope && scope->id ? note((sf_app *)app, false) : read_now((sf_app *)app);
}

int64_t sf_app_system_time(const sf_app *app)
{
    return sf_clock_wall(app->time.source);
}

bool sf_app_clock_believable(const sf_app *app)
{
    const sf_timeline line = present(app);
    return sf_timeline_believable(&line);
}

int64_t sf_app_cutoff(const sf_app *app, int64_t age_ms)
{
    const sf_timeline line = present(app);
    return sf_timeline_cutoff(&line, age_ms);
}

sf_status sf_app_trust_clock(sf_app *app, sf_error *error)
{
    sf_time *time = enter(app);
    sf_timeline trusted = time->line;
    sf_timeline_trust(&trusted);
    bool set = sf_timeline_believable(&trusted);
    if (set)
        time->line = trusted;
    pthread_mutex_unlock(&time->lock);
    if (!set)
        return sf_fail(error, SF_INVALID, "the system's clock has not been set");
    int cause = time->path ? store(app) : 0;
    return cause ? sf_fail(error, SF_FAILED, "cannot write %s: %s", time->path, strerror(cause))
                 : SF_OK;
}

sf_status sf_time_follow_database(const sf_task *task, sf_error *error)
{
    const sf_timeline line = present(task->app);
    if (line.now - line.read.wall <= SF_TIMELINE_MARGIN_MS ||
        !sf_database_is_remote(task->app->site.database))
        return SF_OK;
    const sf_rows *theirs = sf_db_query(task->db, SQL_POSTGRESQL_NOW);
    SF_TRY(sf_db_status(task->db, error));

    /* The time goes back even where there is no folder to store it in. */
    if (llabs(sf_rows_int(theirs, 0, "now") - line.read.wall) <= SF_TIMELINE_MARGIN_MS &&
        sf_app_trust_clock(task->app, NULL) != SF_INVALID)
        sf_logger_printf(
            &task->app->site.logger, SF_LOG_INFO,
            "the app's time has gone back to the system's, which the database agrees with");
    return SF_OK;
}

sf_status sf_command_clock(const sf_task *task, sf_error *error)
{
    if (task->argc && strcmp(task->argv[0], "trust") != 0)
        return sf_fail(error, SF_INVALID, "\"clock\" takes nothing, or \"trust\"");
    if (task->argc)
        SF_TRY(sf_app_trust_clock(task->app, error));
    const sf_timeline line = present(task->app);
    const char *system = sf_time_text(task->arena, line.read.wall);
    const char *own = sf_time_text(task->arena, line.now);
    printf("system  %s\napp     %s\n%s\n", system ? system : "?", own ? own : "?",
           sf_timeline_believable(&line)
               ? "The system's clock is believable."
               : "The system's clock is in doubt. Set it, or if it is right, run \"clock trust\".");
    return SF_OK;
}
