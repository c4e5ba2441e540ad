#include <sf/error.h>
#include <stdarg.h>
#include <stdio.h>

const char sf_release_ = 0;

sf_status sf_fail(sf_error *error, sf_status status, const char *format, ...)
{
    if (!error)
        return status;

    sf_error fresh = { .status = status };
    va_list args;
    va_start(args, format);
    vsnprintf(fresh.message, sizeof fresh.message, format, args);
    va_end(args);
    *error = fresh;
    return status;
}
