/*
 * Standard error, which all apps of a process share. A line is written directly, unless the writer
 * has been started: that thread writes many lines in one call, and it alone waits for a reader.
 */
#ifndef SF_BASE_LOG_OUTPUT_H
#define SF_BASE_LOG_OUTPUT_H

#include "base/log_line.h"

#include <sf/error.h>

/* Starts the writer. `json` is the format of the line in which it counts dropped lines. */
sf_status sf_log_output_start(bool json, sf_error *error);

/* Writes what is queued and ends the writer. One that is stuck stays, so that no caller blocks. */
void sf_log_output_stop(void);

/*
 * Lines come out in the order of these calls. An urgent one is out when its call returns, and any
 * other within milliseconds. A reader that has held a call up for a second is not waited for again
 * until it has caught up, and meanwhile the lines that find no room are dropped.
 */
void sf_log_output_write(const sf_log_line *line, bool urgent);

/* Waits, for a second at most, until the lines so far are out. A signal handler may call it. */
void sf_log_output_flush(void);

/* Whether a short write to the descriptor would not block, after waiting a second at most. */
bool sf_log_output_ready(int descriptor);

/* How many lines the writer has had no room for, or has failed to write. */
int64_t sf_log_output_dropped(void);

#endif
