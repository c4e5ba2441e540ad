/* Files compiled into the program by CMake's steadfast_embed(). */
#ifndef SF_FILE_H
#define SF_FILE_H

#include <sf/common.h>

SF_BEGIN_DECLS

/*
 * One embedded file. A table of them is sorted by path and ends with a NULL path. A file under
 * static/ that compresses well is there a second time, under gzip/static/.
 */
typedef struct sf_file {
    const char *path; /* such as "templates/login.html" */
    const char *data; /* followed by a NUL */
    size_t size;
    const char *etag; /* a digest of the data, in quotes */
} sf_file;

SF_END_DECLS

#endif
