/* Other programs. Start them from the main thread; none outlives the test program. */
#ifndef SUPPORT_PROCESS_H
#define SUPPORT_PROCESS_H

#include "support/scratch.h"

#include <signal.h>
#include <sys/types.h>

/* A number from the environment, by which ./dev runs the long form of a test. */
int test_size(const char *name, int in_ci);

/* How long any wait may take before it fails the test. */
enum { PATIENCE_MS = 60000 };

typedef struct test_process {
    pid_t pid;
    bool ended;
    int status; /* once it has ended: the exit status, or 128 plus the signal */
    const char *folder;
} test_process;

/* Paces a loop that waits: sleeps a little, or is false once PATIENCE_MS have gone. Start at 0. */
bool keep_waiting(int *waited_ms);

/* Ends the program. CTest calls it skipped, unless a case has failed or SF_TEST_STRICT=1. */
_Noreturn void skip_for_lack_of(const char *what);

/* The path of a program on PATH or in /usr/sbin. Skips the test program if there is none. */
const char *require_program(const char *name);

/*
 * Starts `argv` (SF_NAMES) with `input` as its standard input. `settings` (SF_NAMES of
 * "NAME=value"; the first with a name wins) join the environment, from which the app's own
 * variables are dropped. Both may be NULL.
 */
test_process *process_start(const char *const *argv, const char *const *settings,
                            const char *input);

/* The same, but waits for it to end. */
test_process *process_run(const char *const *argv, const char *const *settings, const char *input);

/* Runs a script of tests/node, or skips the test program if its packages are not installed. */
test_process *node_run(const char *script, const char *argument, const char *input);

/* Whether it still runs. */
bool process_running(test_process *process);

/* Waits for it to end and returns its status. */
int process_wait(test_process *process);

/* Sends a signal, waits for it to end and returns its status. */
int process_stop(test_process *process, int signal);

/* Its standard output so far. */
const char *process_output(const test_process *process);

/* Its standard error so far. */
const char *process_errors(const test_process *process);

/* Waits for `text` in its standard output or error, and returns all from there on. */
const char *process_await(test_process *process, const char *text);

/* Waits until it accepts connections on this port of 127.0.0.1. */
void process_await_port(test_process *process, int port);

/* Fails the test, printing all that the program wrote, unless it ends with this status. */
void assert_exit(test_process *process, int expected);

/* Fails the test, printing `text`, unless it has `part` in it. */
void assert_has(const char *text, const char *part);

/* How often `part` is in the text. */
int count_of(const char *text, const char *part);

/* A self-signed certificate for `name`, such as "IP:127.0.0.1". Its key is in the same file. */
const char *make_certificate(const char *name);

#endif
