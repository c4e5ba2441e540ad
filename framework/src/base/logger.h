/* An app's log: which lines it takes and where they go, and a gate that keeps floods out. */
#ifndef SF_BASE_LOGGER_H
#define SF_BASE_LOGGER_H

#include "base/log_line.h"

#include <stdarg.h>
#include <stdatomic.h>

typedef struct sf_logger {
    sf_log_level level;
    bool json;
    sf_log_sink sink; /* standard error if it has no `write` */
} sf_logger;

/* `fields` may be NULL. */
void sf_logger_write(const sf_logger *logger, sf_log_level level, const char *message,
                     const sf_log_field *fields);

SF_PRINTF(3)
void sf_logger_printf(const sf_logger *logger, sf_log_level level, const char *format, ...);

void sf_logger_vprintf(const sf_logger *logger, sf_log_level level, const sf_log_field *fields,
                       const char *format, va_list args);

/* Lets a few lines of one kind through each second. Zeroed is ready, and threads may share it. */
typedef struct sf_log_gate {
    _Atomic int64_t second;
    _Atomic int64_t lines;
    _Atomic int64_t skipped;
} sf_log_gate;

/* Whether to write this line. If so, `skipped` is how many were held back since the last. */
bool sf_log_gate_pass(sf_log_gate *gate, int64_t now_ms, int64_t *skipped);

#endif
