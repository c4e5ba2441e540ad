/* What is wrong with a request, as a code. http/faults.c has the status and sentence of each. */
#ifndef SF_INPUT_FAULT_H
#define SF_INPUT_FAULT_H

#include <sf/common.h>

typedef enum sf_fault_code {
    SF_FAULT_NONE,

    /* In the head. A transport still passes the request on, to get a translated answer. */
    SF_FAULT_HEADER_FLOOD,
    SF_FAULT_HEAD_TOO_LARGE,
    SF_FAULT_BAD_HEADER,
    SF_FAULT_NO_HOST,
    SF_FAULT_BAD_FRAMING,

    /* In the body or the query, so that no field can be read. */
    SF_FAULT_BODY_TOO_LARGE,
    SF_FAULT_BODY_TIMED_OUT,
    SF_FAULT_BODY_INCOMPLETE,
    SF_FAULT_COMPRESSED,
    SF_FAULT_MEDIA_TYPE,
    SF_FAULT_NOT_TEXT,
    SF_FAULT_TOO_MANY_FIELDS,
    SF_FAULT_REPEATED_FIELD,
    SF_FAULT_BAD_MULTIPART,
    SF_FAULT_BAD_JSON,
    SF_FAULT_JSON_TOO_DEEP,
    SF_FAULT_JSON_REPEATS_NAME,
    SF_FAULT_JSON_OVERFLOW,
    SF_FAULT_JSON_NOT_OBJECT,

    /* In an upload to disk. The number of the last two is an errno. */
    SF_FAULT_UPLOAD_TOO_LARGE,
    SF_FAULT_OVER_QUOTA,
    SF_FAULT_FORM_TOO_LARGE,
    SF_FAULT_TOO_MANY_FILES,
    SF_FAULT_PARTIAL_UPLOAD,
    SF_FAULT_DISK_FULL,
    SF_FAULT_DISK_FAILED,

    /* In one field. */
    SF_FAULT_REQUIRED,
    SF_FAULT_REQUIRED_BLANK,
    SF_FAULT_BLANK,
    SF_FAULT_TOO_MANY_ITEMS,
    SF_FAULT_NEEDS_LIST,
    SF_FAULT_NEEDS_OBJECT,
    SF_FAULT_NEEDS_JSON,
    SF_FAULT_NEEDS_TEXT,
    SF_FAULT_NEEDS_EMAIL,
    SF_FAULT_NEEDS_URL,
    SF_FAULT_NEEDS_CHOICE,
    SF_FAULT_NEEDS_INTEGER,
    SF_FAULT_NEEDS_NUMBER,
    SF_FAULT_NEEDS_BOOLEAN,
    SF_FAULT_NEEDS_FILE,
    SF_FAULT_TOO_SHORT,
    SF_FAULT_TOO_LONG,
    SF_FAULT_TOO_LOW,
    SF_FAULT_TOO_HIGH,
    SF_FAULT_BELOW_RANGE,
    SF_FAULT_ABOVE_RANGE,
    SF_FAULT_FILE_TOO_SMALL,
    SF_FAULT_FILE_TOO_LARGE
} sf_fault_code;

typedef struct sf_fault {
    sf_fault_code code;
    int64_t number;   /* the cap or bound that was passed, or a line */
    int64_t column;   /* in that line */
    const char *text; /* a field's name, or the choices */
} sf_fault;

#define SF_FAULT(name) ((sf_fault){ .code = SF_FAULT_##name })
#define SF_FAULT_AT(name, bound) ((sf_fault){ .code = SF_FAULT_##name, .number = (int64_t)(bound) })

#endif
