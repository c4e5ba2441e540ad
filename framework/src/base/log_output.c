#include "base/log_output.h"

#include "base/clock.h"
#include "base/reclaim.h"
#include "base/waiting.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BATCH_SIZE = 256 * 1024, GATHER_MS = 5, PATIENCE_MS = 1000 };

/* Callers fill one while the writer writes the other. Only the pages in use take memory. */
static char batches[2][BATCH_SIZE];

static struct {
    pthread_mutex_t lock;
    pthread_cond_t work;     /* for the writer */
    pthread_cond_t progress; /* for callers that wait for room, or for their line to be out */
    pthread_t thread;
    bool json;
    atomic_bool running;
    _Atomic int64_t dropped;
    /* The rest changes under the lock. */
    int filling;    /* which batch */
    size_t size;    /* of that batch */
    size_t largest; /* of any batch, since their pages were given back */
    bool idle;      /* the writer sleeps until it is woken */
    bool hurry;     /* it is to write without gathering more */
    bool stopping;
    atomic_bool lagging;
    _Atomic uint64_t queued, written; /* bytes, in all */
} output = { .lock = PTHREAD_MUTEX_INITIALIZER };

/* Returns false once `due_us`, a time of sf_clock_microseconds, has passed. */
static bool wait_until(pthread_cond_t *condition, int64_t due_us)
{
    const struct timespec due = sf_timespec(due_us);
    return pthread_cond_timedwait(condition, &output.lock, &due) == 0;
}

static int64_t in_ms(int64_t ms)
{
    return sf_clock_microseconds() + ms * 1000;
}

/* Returns how many lines it failed to write. Each write is of whole lines, and atomic in a pipe. */
static int64_t write_lines(const char *text, size_t size)
{
    const char *end = text + size;
    while (text < end) {
        size_t piece = end - text < SF_LOG_LINE_CAP ? (size_t)(end - text) : SF_LOG_LINE_CAP;
        while (text[piece - 1] != '\n')
            piece--;
        ssize_t sent = write(STDERR_FILENO, text, piece);
        if (sent > 0)
            text += sent;
        else if (sent < 0 && errno == EAGAIN)
            sf_log_output_ready(STDERR_FILENO);
        else
            break;
    }

    int64_t lost = 0;
    for (; text < end; text++)
        lost += *text == '\n';
    return lost;
}

static void report_dropped(void)
{
    static int64_t reported;
    int64_t dropped = output.dropped;
    if (dropped == reported)
        return;

    sf_log_line line;
    sf_log_line_format(
        &line, output.json, sf_clock_wall(NULL), SF_LOG_WARN,
        "log lines were dropped, because standard error did not take them",
        (const sf_log_field[]){ { .name = "dropped", .number = dropped - reported }, { 0 } });
    if (write_lines(line.text, line.size) == 0)
        reported = dropped;
}

/* Lets go of the lock while it writes. */
static void write_batch(void)
{
    const char *batch = batches[output.filling];
    size_t size = output.size;
    output.largest = size > output.largest ? size : output.largest;
    output.filling = !output.filling;
    output.size = 0;
    output.hurry = false;
    pthread_cond_broadcast(&output.progress);
    pthread_mutex_unlock(&output.lock);

    output.dropped += write_lines(batch, size);
    report_dropped();

    pthread_mutex_lock(&output.lock);
    output.written += size;
    if (output.size < BATCH_SIZE / 2)
        output.lagging = false;
    pthread_cond_broadcast(&output.progress);
}

/* Once the log has been quiet for a while, the batches give back what a burst has filled. */
static void await_line(void)
{
    if (output.largest <= SF_LOG_LINE_CAP) {
        pthread_cond_wait(&output.work, &output.lock);
    } else if (!wait_until(&output.work, in_ms(PATIENCE_MS)) && !output.size) {
        sf_reclaim_pages(batches, sizeof batches);
        output.largest = 0;
    }
}

/* A line after a quiet time is written at once. Those that follow it closely are gathered. */
static void *run_writer(void *unused)
{
    pthread_mutex_lock(&output.lock);
    while (output.size || !output.stopping) {
        output.idle = !output.size;
        if (output.idle) {
            await_line();
            continue;
        }
        write_batch();
        for (int64_t due = in_ms(GATHER_MS); !output.hurry && wait_until(&output.work, due);)
            continue;
    }
    output.running = false;
    pthread_mutex_unlock(&output.lock);
    return unused;
}

static void hurry_writer(void)
{
    output.hurry = true;
    pthread_cond_signal(&output.work);
}

/* Returns false if the reader is not worth waiting for. */
static bool await_progress(int64_t due_us)
{
    if (!output.lagging && !wait_until(&output.progress, due_us))
        output.lagging = true;
    return !output.lagging;
}

static void await_written(void)
{
    uint64_t goal = output.queued;
    hurry_writer();
    for (int64_t due = in_ms(PATIENCE_MS); output.written < goal && await_progress(due);)
        continue;
}

static bool await_room(size_t size)
{
    if (output.size + size <= BATCH_SIZE)
        return true;
    hurry_writer();
    for (int64_t due = in_ms(PATIENCE_MS); output.size + size > BATCH_SIZE;)
        if (!await_progress(due))
            return false;
    return true;
}

/* Returns false if there is no writer. */
static bool enqueue(const sf_log_line *line, bool urgent)
{
    pthread_mutex_lock(&output.lock);
    bool room = await_room(line->size);
    bool running = output.running;
    if (running && room) {
        memcpy(batches[output.filling] + output.size, line->text, line->size);
        output.size += line->size;
        output.queued += line->size;
        if (urgent)
            await_written();
        else if (output.idle && output.size == line->size)
            pthread_cond_signal(&output.work);
    } else if (running) {
        output.dropped++;
    }
    pthread_mutex_unlock(&output.lock);
    return running;
}

void sf_log_output_write(const sf_log_line *line, bool urgent)
{
    if (!output.running || !enqueue(line, urgent))
        fwrite(line->text, 1, line->size, stderr);
}

void sf_log_output_flush(void)
{
    uint64_t goal = output.queued;
    for (int64_t due = in_ms(PATIENCE_MS);
         output.running && output.written < goal && sf_clock_microseconds() < due;)
        poll(NULL, 0, 1);
}

bool sf_log_output_ready(int descriptor)
{
    return poll(&(struct pollfd){ .fd = descriptor, .events = POLLOUT }, 1, PATIENCE_MS) > 0;
}

int64_t sf_log_output_dropped(void)
{
    return output.dropped;
}

static void forget_writer(void)
{
    output.running = false;
}

static void set_up_process(void)
{
    sf_condition_init(&output.work);
    sf_condition_init(&output.progress);
    /* An app may call exit, and a child that it forks has no writer. */
    atexit(sf_log_output_flush);
    pthread_atfork(NULL, NULL, forget_writer);
}

sf_status sf_log_output_start(bool json, sf_error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (output.running)
        return SF_OK;
    pthread_once(&once, set_up_process);
    output.json = json;
    output.stopping = false;

    int failure = sf_thread_start(&output.thread, NULL, run_writer, NULL);
    output.running = !failure;
    return failure ? sf_fail(error, SF_FAILED, "cannot start a thread for the log: %s",
                             strerror(failure))
                   : SF_OK;
}

void sf_log_output_stop(void)
{
    if (!output.running)
        return;
    pthread_mutex_lock(&output.lock);
    await_written();
    bool done = output.written == output.queued;
    output.stopping = done;
    hurry_writer();
    pthread_mutex_unlock(&output.lock);
    if (done)
        pthread_join(output.thread, NULL);
}
