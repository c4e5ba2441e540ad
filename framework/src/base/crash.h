/* The last line of a process that crashes: the signal, and what its thread was running. */
#ifndef SF_BASE_CRASH_H
#define SF_BASE_CRASH_H

#include <stdbool.h>

/* Handles the signals of a crash, except those that the app or a sanitizer handles already. */
void sf_crash_report_install(bool json);

/*
 * A thread that runs the app's code calls this when it starts, so that an overflow of its stack is
 * reported too. What it sets up is released when the thread ends.
 */
void sf_crash_report_add_thread(void);

#endif
