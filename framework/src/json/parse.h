/* Parsing within the caps of json.h, with the cause of a failure. */
#ifndef SF_JSON_PARSE_H
#define SF_JSON_PARSE_H

#include "json/json.h"

typedef enum sf_json_flaw {
    SF_JSON_SOUND,
    SF_JSON_MALFORMED,
    SF_JSON_NESTED_TOO_DEEP,
    SF_JSON_TOO_MANY_VALUES,
    SF_JSON_REPEATS_NAME,
    SF_JSON_NOT_TEXT,
    SF_JSON_OVERFLOW,
    SF_JSON_OPEN_STRING /* only within the parser, which reports it as malformed */
} sf_json_flaw;

typedef struct sf_json_fault {
    sf_json_flaw flaw;
    int line, column;
} sf_json_fault;

/* Parses text into a value that the arena owns, or gives NULL and the fault. */
json_t *sf_json_read(sf_arena *arena, sf_span text, sf_json_fault *fault);

#endif
