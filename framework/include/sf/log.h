/* The log. Control characters in a message are escaped, so one call is always one line. */
#ifndef SF_LOG_H
#define SF_LOG_H

#include <sf/common.h>

SF_BEGIN_DECLS

/* Lines below SF_LOG_LEVEL are dropped. */
typedef enum sf_log_level { SF_LOG_DEBUG, SF_LOG_INFO, SF_LOG_WARN, SF_LOG_ERROR } sf_log_level;

/* Where lines go in place of standard error. Any thread may call `write`. */
typedef struct sf_log_sink {
    void (*write)(void *data, sf_log_level level, const char *line);
    void *data;
} sf_log_sink;

/* Logs a line for the app. Never fails; a line is cut at 2 KiB. */
SF_PRINTF(3) void sf_app_log(sf_app *app, sf_log_level level, const char *format, ...);

/* The same, with the request's id. */
SF_PRINTF(3) void sf_request_log(sf_request *req, sf_log_level level, const char *format, ...);

SF_END_DECLS

#endif
