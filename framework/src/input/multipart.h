/* A parser of multipart/form-data that takes a body in pieces, split anywhere. */
#ifndef SF_INPUT_MULTIPART_H
#define SF_INPUT_MULTIPART_H

#include "input/input.h"

typedef struct sf_multipart sf_multipart;

typedef struct sf_multipart_options {
    sf_sent *sent; /* receives the fields */
    int64_t cap;   /* on all bytes that are not the content of a file */

    /* Takes the next piece of a file, and an empty one at its end. It may set the descriptor. */
    sf_fault (*store)(void *context, sf_upload *file, sf_span piece);
    void *context;
} sf_multipart_options;

/* `parameters` are those of the media type. NULL if they have no boundary, or memory ran out. */
sf_multipart *sf_multipart_new(sf_multipart_options options, sf_span parameters);

/* These return the first fault so far. */
sf_fault sf_multipart_feed(sf_multipart *parser, sf_span piece);
sf_fault sf_multipart_end(sf_multipart *parser);

/* Whether the backslashes of a file's name part folders, as in C:\a, \\host\a and ..\a. */
bool sf_is_windows_path(sf_span name);

#endif
