#include "base/logger.h"

#include "base/clock.h"
#include "base/log_output.h"

#include <stdio.h>

enum { LINES_A_SECOND = 10 };

void sf_logger_write(const sf_logger *logger, sf_log_level level, const char *message,
                     const sf_log_field *fields)
{
    if (level < logger->level || level > SF_LOG_ERROR)
        return;

    sf_log_line line;
    sf_log_line_format(&line, logger->json, sf_clock_wall(NULL), level, message, fields);
    if (logger->sink.write) {
        line.text[line.size - 1] = '\0';
        logger->sink.write(logger->sink.data, level, line.text);
    } else {
        sf_log_output_write(&line, level >= SF_LOG_WARN);
    }
}

void sf_logger_vprintf(const sf_logger *logger, sf_log_level level, const sf_log_field *fields,
                       const char *format, va_list args)
{
    char message[SF_LOG_VALUE_CAP];
    if (level < logger->level)
        return;
    vsnprintf(message, sizeof message, format, args);
    sf_logger_write(logger, level, message, fields);
}

void sf_logger_printf(const sf_logger *logger, sf_log_level level, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    sf_logger_vprintf(logger, level, NULL, format, args);
    va_end(args);
}

bool sf_log_gate_pass(sf_log_gate *gate, int64_t now_ms, int64_t *skipped)
{
    int64_t second = now_ms / 1000;
    if (gate->second != second && atomic_exchange(&gate->second, second) != second)
        gate->lines = 0;
    if (gate->lines++ >= LINES_A_SECOND) {
        gate->skipped++;
        return false;
    }
    *skipped = atomic_exchange(&gate->skipped, 0);
    return true;
}
