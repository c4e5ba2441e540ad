/* Formats one log line, for a terminal or as JSON. */
#ifndef SF_BASE_LOG_LINE_H
#define SF_BASE_LOG_LINE_H

#include <sf/log.h>

/* A line fits in PIPE_BUF, so the lines of processes that share a pipe do not mix. */
enum { SF_LOG_VALUE_CAP = 2048, SF_LOG_LINE_CAP = 4096 };

/* One named value of a line: `text`, or `number` if that is NULL. A list ends with a NULL name. */
typedef struct sf_log_field {
    const char *name;
    const char *text;
    int64_t number;
} sf_log_field;

/* Made on the stack, so that running out of memory can be logged too. */
typedef struct sf_log_line {
    size_t size;
    char text[SF_LOG_LINE_CAP];
} sf_log_line;

/* The line ends in a newline and no NUL. `fields` may be NULL. A signal handler may call it. */
void sf_log_line_format(sf_log_line *out, bool json, int64_t wall_ms, sf_log_level level,
                        const char *message, const sf_log_field *fields);

#endif
